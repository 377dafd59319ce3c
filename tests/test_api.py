import json

import pytest

import verify
from verify.api import Options, Status, description, report
from verify.run.options import FUNCTIONS, OPTIONS, SELECTION, SETTINGS

WRAPS = """
    define i8 @i8_add_i8(i8 %a, i8 %b) {
      %r = add i8 %a, %b
      ret i8 %r
    }
"""


@pytest.fixture(autouse=True)
def in_an_empty_directory(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


def test_a_run_that_passes_is_true():
    run = verify.check("crystal.bias", op="add", types=["i8", "u64"], fuzz=100, jobs=1, seed=None)
    assert run
    assert (len(run), run.exit_status, repr(run)) == (4, 0, "<Run: 4 proved>")
    assert all(each.status is Status.PROVED and each.native.cases >= 100 for each in run)


def test_a_refuted_run_is_false_and_says_why(write):
    run = verify.check(write("wraps.ll", WRAPS), jobs=1, fuzz=0)
    (result,) = run.results
    assert not run
    assert (run.exit_status, result.verdict) == (1, verify.Verdict.REFUTED)
    assert not -128 <= sum(each.value for each in result.counterexample.arguments) <= 127
    assert "i8_add_i8: missed overflow" in description(result)


def test_an_undecided_run_is_false(write):
    write("loads.ll", "@g = global i8 0" + WRAPS.replace("add i8 %a, %b", "call i8 @g()"))
    run = verify.check("loads.ll", jobs=1, fuzz=0)
    assert not run
    assert run.exit_status == 3


def test_options_win_over_the_configuration(write):
    write("wraps.ll", WRAPS)
    write("verify.toml", 'files = ["*.ll"]\ncontract = "wrapping"\nfuzz = 0\njobs = 1')
    assert verify.check()
    assert not verify.check(contract="saturating")


@pytest.mark.parametrize(
    ("targets", "options", "message"),
    [
        (["crystal.bais"], {}, "did you mean 'crystal.bias'"),
        (["crystal.bias"], {"fuz": 0}, "did you mean 'fuzz'"),
        (["crystal.bias"], {"jobs": 0}, "at least 1"),
        ([["crystal.bias"]], {}, "an argument of its own"),
        ([], {}, "nothing to check"),
    ],
)
def test_a_mistake_is_an_input_error(targets, options, message):
    with pytest.raises(verify.InputError, match=message):
        verify.check(*targets, **options)


def test_reports_go_to_a_file_or_to_standard_output(write, tmp_path, capsys):
    run = verify.check(write("wraps.ll", WRAPS), jobs=1, fuzz=0)
    report(run, "json", "out/report.json")
    assert json.loads((tmp_path / "out/report.json").read_text())["summary"]["refuted"] == 1
    report(run)
    assert "FAIL: 0 proved, 1 refuted" in capsys.readouterr().out
    with pytest.raises(verify.InputError, match="no report format"):
        report(run, "prose")


def test_the_typed_options_are_those_of_the_command():
    assert {*SELECTION, *SETTINGS, *FUNCTIONS} <= {*Options.__annotations__} <= {*OPTIONS}
