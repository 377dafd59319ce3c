"""The pytest plugin, in a pytest of its own."""

import os
import subprocess
import sys

import pytest

FUNCTIONS = """
    declare i8 @unknown(i8)
    define i8 @u8_add_sat_u8(i8 %a, i8 %b) {
      %r = call i8 @llvm.uadd.sat.i8(i8 %a, i8 %b)
      ret i8 %r
    }
    define i8 @i8_add_i8(i8 %a, i8 %b) {
      %r = add i8 %a, %b
      ret i8 %r
    }
    define i8 @i8_neg(i8 %a) {
      %r = call i8 @unknown(i8 %a)
      ret i8 %r
    }
"""


@pytest.fixture
def run_pytest(tmp_path, write):
    write("code.ll", FUNCTIONS)
    write("verify.toml", 'files = ["code.ll"]\nfuzz = 0\njobs = 1')

    def run(*arguments, cwd=tmp_path, only_ours=True):
        ours = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_PLUGINS": "verify.pytest_plugin"}
        command = [sys.executable, "-m", "pytest", "-v", "--strict-markers", *arguments]
        environment = {**os.environ, **(ours if only_ours else {})}
        return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)

    return run


def test_each_obligation_is_a_test(run_pytest):
    done = run_pytest("--verify=verify.toml", only_ours=False)
    assert done.returncode == 1
    for outcome in "u8_add_sat_u8 PASSED", "i8_add_i8 FAILED", "i8_neg FAILED":
        assert f"verify.toml::code.ll::{outcome}" in done.stdout
    assert "outside i8's range -128 to 127" in done.stdout
    assert "i8_neg: undecided" in done.stdout


def test_targets_may_be_set_once_and_chosen_with_k(run_pytest, write):
    write("pytest.ini", "[pytest]\nverify_targets = code.ll")
    test = write("sub/test_own.py", "def test_own(): pass")
    assert "1 passed, 3 deselected" in run_pytest("-k", "sat", cwd=test.parent).stdout
    assert "= 1 passed in" in run_pytest(test).stdout


def test_types_that_are_not_covered_are_skipped(run_pytest, write):
    write("verify.toml", 'types = "i8,i64"\nop = "add"\nfuzz = 0\njobs = 1')
    assert "2 passed, 2 skipped" in run_pytest("--verify=crystal.widen64").stdout


def test_a_bad_target_fails_the_run(run_pytest, write):
    write("test_own.py", "def test_own(): pass")
    done = run_pytest("--verify=missing.ll")
    assert done.returncode == pytest.ExitCode.INTERRUPTED
    assert "missing.ll: No such file" in done.stdout


def test_it_loads_and_collects_nothing_unasked(run_pytest, write):
    write(
        "test_own.py",
        """
        import sys

        def test_own():
            assert "verify.pytest_plugin" in sys.modules
            assert not {"z3", "llvmlite", "click", "verify.run"} & {*sys.modules}
        """,
    )
    assert "= 1 passed in" in run_pytest().stdout
