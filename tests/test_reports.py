"""Each format, read back as its consumer would read it."""

import io
import json
import os
import pty
import re
import subprocess
import sys
import tracemalloc
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import jsonschema
import pytest
from markdown_it import MarkdownIt

import verify
from verify.checking.results import Native, Result, Scope
from verify.ir.module import Location
from verify.reports import FORMATS, places, prose
from verify.reports.writing import atomically
from verify.run.tally import Run
from verify.spec.claim import Verdict

SCHEMA = json.loads((Path(__file__).parents[1] / "docs/report.schema.json").read_text())
MIXED = """
    declare i8 @unknown(i8)
    define i8 @u8_add_sat_u8(i8 %a, i8 %b) {
      %r = call i8 @llvm.uadd.sat.i8(i8 %a, i8 %b)
      ret i8 %r
    }
    define i8 @i8_add_i8(i8 %a, i8 %b) !dbg !2 {
      %r = add i8 %a, %b, !dbg !3
      ret i8 %r
    }
    define i8 @i8_neg(i8 %a) {
      %r = call i8 @unknown(i8 %a)
      ret i8 %r
    }
    define void @helper() {
      ret void
    }
    !llvm.dbg.cu = !{!0}
    !llvm.module.flags = !{!4}
    !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: LineTablesOnly)
    !1 = !DIFile(filename: "src/my add.c", directory: "DIRECTORY")
    !2 = distinct !DISubprogram(name: "f", file: !1, line: 1, type: !DISubroutineType(types: !{}),
                                spFlags: DISPFlagDefinition, unit: !0)
    !3 = !DILocation(line: 2, scope: !2)
    !4 = !{i32 2, !"Debug Info Version", i32 3}
"""
AWKWARD = "<b>&|`` ` [x](y) @me {0} 100%0A,a:b\n::error::\x1b[2J\u202e\udcff"


def rendered(format, run, **options):
    out = io.StringIO()
    import_module(f"verify.reports.{format}").write(run, out, **options)
    return out.getvalue()


def run_of(results):
    run = Run()
    for result in results:
        run.add(result)
    return run


def pairs(widths, wrong, scope=Scope.SWEEP):
    types = [f"{sign}{width}" for sign in "iu" for width in widths]
    for a, b in ((a, b) for a in types for b in types):
        verdict = Verdict.REFUTED if wrong(a, b) else Verdict.PROVED
        yield Result("s", f"{a}_add_{b}", verdict, reason="wrong value", types=(a, b), scope=scope)


@pytest.fixture(autouse=True)
def outside_github(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name in "GITHUB_STEP_SUMMARY", "GITHUB_WORKSPACE", "NO_COLOR":
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def mixed(write, tmp_path):
    write("src/my add.c", "char f(char a, char b) {\n  return a + b;\n}\n")
    write("mixed.ll", MIXED.replace("DIRECTORY", str(tmp_path)))
    return "mixed.ll"


@pytest.fixture
def run(mixed):
    return verify.check(mixed, jobs=1, fuzz=100)


@pytest.fixture
def awkward():
    where = Location(AWKWARD, 3)
    return run_of([Result(AWKWARD, AWKWARD, reason=AWKWARD, location=where, command=AWKWARD)])


def closed(schema):
    """The schema, made to reject fields that it does not describe."""
    if not isinstance(schema, dict):
        return schema
    extra = {"additionalProperties": False} if "required" in schema else {}
    return {key: closed(value) for key, value in schema.items()} | extra


def test_json_follows_its_schema(run):
    report = json.loads(rendered("json", run))
    jsonschema.validate(report, closed(SCHEMA))
    assert [report["summary"][each] for each in Verdict] == [1, 1, 1]
    assert [each["passed"] for each in report["results"]] == [True, False, False]
    wrong = report["results"][1]
    assert not -128 <= sum(map(int, wrong["counterexample"]["inputs"])) <= 127
    assert wrong["location"] == {"file": "src/my add.c", "line": 2}
    assert report["passed_over"] == {"mixed.ll": ["helper"]}


def test_junit_fails_the_refuted_and_the_undecided(run):
    (suite,) = ElementTree.fromstring(rendered("junit", run))
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["3", "1", "1"]
    outcomes = {case.get("name"): [each.tag for each in case] for case in suite}
    assert outcomes == {"u8_add_sat_u8": [], "i8_add_i8": ["failure"], "i8_neg": ["error"]}
    assert "outside i8's range" in suite.find("*/failure").text


def test_sarif_points_at_the_source_line(run):
    (log,) = json.loads(rendered("sarif", run))["runs"]
    wrong, undecided = log["results"]
    assert (wrong["ruleId"], undecided["ruleId"]) == ("refuted", "undecided")
    assert wrong["level"] == undecided["level"] == "error"
    place = {"artifactLocation": {"uri": "src/my%20add.c"}, "region": {"startLine": 2}}
    assert wrong["locations"][0]["physicalLocation"] == place
    (step,) = wrong["codeFlows"][0]["threadFlows"][0]["locations"]
    assert step["location"]["message"]["text"].startswith("%r = add i8")


def test_github_annotates_and_appends_a_summary(run, monkeypatch, write, tmp_path):
    summary = write("summary.md", "earlier\n")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary))
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path.parent))
    wrong, undecided, total = rendered("github", run).splitlines()
    assert wrong.startswith(f"::error file={tmp_path.name}/src/my add.c,line=2,title=i8_add_i8%3A")
    assert "%25r = add i8" in wrong
    assert undecided.startswith("::error ")
    assert total.startswith("FAIL: 1 proved, 1 refuted, 1 undecided")
    assert summary.read_text() == "earlier\n" + rendered("markdown", run)


@pytest.mark.parametrize(
    ("result", "rule"),
    [
        (Result("s", "n", reason="timed out"), "undecided"),
        (Result("s", "n", Verdict.UNDECIDED, Verdict.REFUTED), "undecided"),
        (Result("s", "n", Verdict.PROVED, Verdict.REFUTED), "unexpected-proof"),
        (Result("s", "n", Verdict.PROVED, native=Native(9, 1)), "native-mismatch"),
        (
            Result("s", "n", Verdict.REFUTED, Verdict.REFUTED, native=Native(9, 1)),
            "native-mismatch",
        ),
    ],
)
def test_no_format_passes_what_the_gate_fails(result, rule):
    run = run_of([result])
    word = "UNDECIDED" if rule == "undecided" else "FAIL"
    assert f"\n{word}: " in rendered("text", run)
    assert rendered("markdown", run).startswith(f"## Overproof: {word}")
    assert f"<title>{word} " in rendered("html", run)
    assert rendered("github", run).startswith("::error ")
    assert re.search("<(failure|error) ", rendered("junit", run))
    assert json.loads(rendered("sarif", run))["runs"][0]["results"][0]["ruleId"] == rule
    assert json.loads(rendered("json", run))["summary"]["exit_status"] != 0


def test_an_expected_refutation_passes():
    run = run_of([Result("s", "n", Verdict.REFUTED, Verdict.REFUTED, "poison")])
    assert "PASS: 0 proved, 1 refuted as expected" in rendered("text", run)
    assert "::error" not in rendered("github", run)
    assert not len(ElementTree.fromstring(rendered("junit", run)).find("*/testcase"))
    assert json.loads(rendered("sarif", run))["runs"][0]["results"] == []


@pytest.mark.parametrize("format", FORMATS)
def test_control_characters_never_reach_a_report(format, awkward):
    text = rendered(format, awkward)
    assert not {*text} & {*"\x1b\u202e\udcff"}
    assert "\n::error::" not in text


def test_users_text_stays_text(awkward):
    shown = prose.printable(AWKWARD)
    case = ElementTree.fromstring(rendered("junit", awkward)).find("*/testcase")
    assert case.get("name") == shown
    assert json.loads(rendered("json", awkward))["results"][0]["name"] == AWKWARD
    assert "<b>&" not in rendered("html", awkward).replace("<b>&lt;", "")

    markup = MarkdownIt("commonmark").enable("table").render(rendered("markdown", awkward))
    page = ElementTree.fromstring(f"<div>{markup}</div>")
    assert not {"a", "b"} & {each.tag for each in page.iter()}
    assert page.find(".//td/code").text == shown

    annotation, _ = rendered("github", awkward).splitlines()
    properties, _, message = annotation.removeprefix("::error ").partition("::")
    assert unquote(dict(each.split("=") for each in properties.split(","))["file"]) == shown
    assert shown in unquote(message)

    text = json.loads(rendered("sarif", awkward))["runs"][0]["results"][0]["message"]["text"]
    assert "{{0}}" in text
    assert "](" not in text


def test_text_quotes_the_source_line(run):
    text = rendered("text", run)
    assert "  at        src/my add.c:2\n            return a + b;\n" in text
    assert "1 function passed over" in text


def test_only_the_projects_source_code_is_quoted(write, tmp_path, monkeypatch):
    outside, notes = write("outside.c", "text\n"), write("project/notes.txt", "text\n")
    (tmp_path / "project/link.c").symlink_to(outside)
    write("project/own.c", "text\n")
    monkeypatch.chdir(notes.parent)
    quoted = [places.source_line(Location(str(f), 1)) for f in (outside, notes, "link.c", "own.c")]
    assert quoted == ["", "", "", "text"]


def test_one_fault_at_many_types_is_told_once():
    results = pairs([8, 16, 32, 64, 128], lambda a, b: a[0] + b[0] == "iu", Scope.STANDARD)
    text = rendered("text", run_of(results))
    assert text.count("wrong value") == 1
    assert "all 25    A_add_B: A in {i8 i16 i32 i64 i128}, B in {u8 u16 u32 u64 u128}" in text
    assert re.search(r"\n +i16( +\+){5}( +X){5}\n", text)


def test_a_sweep_is_told_in_ranges():
    text = rendered("text", run_of(pairs(range(8, 41), lambda a, b: 9 <= int(a[1:]) <= 15)))
    assert "widths 8 to 40 by sweep: proved for all but widths 9 to 15" in text
    assert "A in {i9..i15 u9..u15}, B in {i8..i40 u8..u40}" in text
    assert len(text.splitlines()) < 10


def test_a_width_that_is_wrong_as_expected_is_not_called_proved():
    results = (replace(r, expected=r.verdict) for r in pairs([8, 9, 10], lambda a, b: b == "u9"))
    assert "proved for all but width 9" in rendered("text", run_of(results))


def test_a_general_proof_with_exceptions_is_not_called_whole():
    theorem = "for all widths n, except where n >= 33, it is true"
    run = run_of([Result("s", "iN", Verdict.PROVED, scope=Scope.ANY, theorem=theorem)])
    assert "1 proved, all widths that it covers by a general proof" in rendered("text", run)


def test_a_long_report_ends_with_what_failed():
    passed = (Result(f"good.s{i}", "i8_neg", Verdict.PROVED, op="neg") for i in range(30))
    lines = rendered("text", run_of([Result("bad.s", "n"), *passed])).splitlines()
    assert [line.split()[:3] for line in lines[-4:-2]] == [
        ["ok", "good.*", "30"],
        ["UNDECIDED", "bad.s", "1"],
    ]


def test_grid_on_request_shows_what_is_not_covered():
    run = run_of(pairs([8, 16, 32], lambda a, b: False, Scope.STANDARD))
    assert "A \\ B" not in rendered("text", run)
    assert re.search(r"\n +u8(( +\+){3}( +\.){2}){2}\n", rendered("text", run, grid=True))


@pytest.mark.parametrize(
    ("numbers", "text"),
    [
        ([8, 9, 10, 12, 64], "8 to 10, 12 and 64"),
        (range(8, 129, 2), "8 to 128 in steps of 2"),
        (
            [n for n in range(36) if n % 4 < 2],
            "0 to 1, 4 to 5, 8 to 9, 12 to 13, 16 to 17, 20 to 21",
        ),
    ],
)
def test_ranges(numbers, text):
    assert prose.ranges(numbers).startswith(text)


@pytest.mark.parametrize("format", ["text", "json", "junit", "sarif"])
def test_memory_does_not_grow_with_the_results(format, monkeypatch):
    monkeypatch.setattr("verify.run.tally._IN_MEMORY", 20)
    write, peaks = import_module(f"verify.reports.{format}").write, []
    for count in 100, 1000:
        run = run_of(Result("s", f"n{i}", Verdict.PROVED) for i in range(count))
        assert [each.name for each in run] == [f"n{i}" for i in range(count)]
        with open(os.devnull, "w") as out:
            tracemalloc.start()
            write(run, out)
            peaks.append(tracemalloc.get_traced_memory()[1])
            tracemalloc.stop()
    assert peaks[1] < peaks[0] + 200_000


def test_a_file_is_replaced_whole_or_not_at_all(write, tmp_path):
    path = write("report.txt", "old")
    with pytest.raises(KeyboardInterrupt), atomically(path) as file:
        file.write("half")
        raise KeyboardInterrupt
    assert {each.name: each.read_text() for each in tmp_path.iterdir()} == {"report.txt": "old"}


def test_one_run_writes_every_format(cli, mixed, tmp_path):
    reports = [f"--report={each}=out/report.{each}" for each in FORMATS]
    done = cli("check", mixed, "--jobs=1", "--fuzz=0", "--format=JSON", "-o", "main.json", *reports)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("FAIL: ")
    assert json.loads((tmp_path / "main.json").read_text())["schema"] == 1
    written = {each.suffix[1:]: each.read_text() for each in (tmp_path / "out").iterdir()}
    assert written.keys() == {*FORMATS}
    assert all("missed overflow" in text for text in written.values())


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--output=mine.py/report", "mine.py is not a directory"),
        ("--save-tests=mine.py", "mine.py is not a directory"),
        ("--report=junit=.", "it is a directory"),
        ("--output=./mine.py", "it is being checked"),
        ("--output=x --report=json=x", "another report goes there"),
        ("--report=junit", "FORMAT=FILE"),
        ("--format=sarrif", "did you mean 'sarif'"),
    ],
)
def test_a_bad_destination_is_reported_before_the_run(cli, write, option, message):
    write("mine.py", "print('it was loaded')")
    done = cli("check", "mine.py", *option.split())
    assert done.returncode == 2
    assert message in done.stderr
    assert "loaded" not in done.stderr


def on_a_terminal(code, **environment):
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", **environment}
    subprocess.run([sys.executable, "-c", code], stdout=theirs, stderr=theirs, env=environment)
    text = os.read(ours, 1 << 16).decode()
    for each in ours, theirs:
        os.close(each)
    return text


def test_colour_is_for_terminals_that_want_it(run):
    code = "from verify.reports.writing import write_report as w; import verify.run.tally as t; "
    code += "w('text', t.Run())"
    assert "\x1b[32m" in on_a_terminal(code)
    assert on_a_terminal(code, NO_COLOR="1").strip().startswith("PASS")
    assert "\x1b" not in rendered("text", run)


def test_progress_is_a_bar_on_a_terminal_and_lines_in_a_pipe():
    code = (
        "from verify.cli import common\ncommon._QUIET_SECONDS = common._PIPE_SECONDS = 0\n"
        "with common.progress() as update: update(3, lambda: 4)"
    )
    assert "75%" in on_a_terminal(code)
    piped = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (piped.stdout, piped.stderr) == ("", "3 of 4 done\n")


def test_list_tells_what_is_covered(cli, mixed):
    assert re.search(r"crystal.widen64 +checked add sub +mixed \(42 of 100\)", cli("list").stdout)
    assert re.search(r"i8_add_i8 +add +i8 i8 +src/my add.c:1", cli("list", mixed).stdout)


def test_show_gives_each_form_of_one_obligation(cli):
    text = cli("show", "crystal.bias", "--types=i8,u8", "--op=add").stdout
    titles = ["crystal.bias i8_add_u8", "code", "bit-vector formula", "integer form", "assembly"]
    assert re.findall("^== (.*)", text, re.M) == titles
    assert "choose with --types" in cli("show", "crystal.bias").stderr


def test_unrelated_faults_in_a_file_are_each_told(cli, write):
    names = ("i8_to_u8", "i8_neg", "u8_to_i8")
    write("f.ll", "".join(f"define i8 @{name}(i8 %a) {{ ret i8 %a }}\n" for name in names))
    told = cli("check", "f.ll").stdout
    assert (told.count("reproduce"), "also in   u8_to_i8" in told) == (2, True)
