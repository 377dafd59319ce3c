"""Each example's gate, on what its compiler emits today."""

import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"
COMPILERS = {
    "c": ("CLANG", shutil.which("clang-19") or shutil.which("clang")),
    "rust": ("RUSTC", shutil.which("rustc")),
    "crystal": ("CRYSTAL", shutil.which("crystal")),
}


@pytest.fixture
def gate(tmp_path):
    def run(language, change=("", "")):
        variable, compiler = COMPILERS[language]
        if not compiler:
            pytest.skip(f"there is no compiler for {language}")
        project = tmp_path / language
        shutil.copytree(EXAMPLES / language, project, ignore=shutil.ignore_patterns("build"))
        (source,) = project.glob("checked.*")
        assert change[0] in source.read_text()
        source.write_text(source.read_text().replace(*change))
        command = [
            *("make", f"{variable}={compiler}", f"VERIFY={shlex.quote(sys.executable)} -m verify"),
            "VERIFYFLAGS=--jobs 1 --fuzz 1000 --report json=report.json",
        ]
        done = subprocess.run(command, cwd=project, capture_output=True, text=True)
        assert (project / "report.json").exists(), done.stderr
        return done.returncode, json.loads((project / "report.json").read_text()), source

    return run


@pytest.mark.parametrize(("language", "proved"), [("c", 5), ("rust", 5), ("crystal", 64)])
def test_the_gate_passes(gate, language, proved):
    status, report, source = gate(language)
    assert (status, report["summary"]["proved"]) == (0, proved)
    assert all(each["native"]["cases"] for each in report["results"])
    assert {each["location"]["file"] for each in report["results"]} == {source.name}


@pytest.mark.parametrize(
    ("language", "right", "wrong"),
    [("c", "sum < a ? UINT8_MAX", "sum <= a ? UINT8_MAX"), ("rust", "^ (b < 0)", "^ (b <= 0)")],
)
def test_a_fault_fails_the_gate_at_its_line(gate, language, right, wrong):
    status, report, source = gate(language, (right, wrong))
    (failed,) = (each for each in report["results"] if not each["passed"])
    assert status != 0
    assert wrong in source.read_text().splitlines()[failed["location"]["line"] - 1]


def test_the_workflows_command_runs(cli, write, tmp_path, monkeypatch):
    workflow = (EXAMPLES / "github/verify.yml").read_text().replace("${{ matrix.shard }}", "1")
    command = workflow.partition(">-")[2].partition("- if:")[0].split()
    write("verify.toml", 'files = ["code.ll"]\nfuzz = 0\njobs = 1')
    write("code.ll", "define i8 @i8_neg(i8 %a) {\n ret i8 %a\n}")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary.md"))
    done = cli(*command[1:])
    assert (done.returncode, done.stdout[:8]) == (1, "::error ")
    written = {each.name for each in (tmp_path / "reports").iterdir()}
    assert written == {"junit.xml", "index.html", "tests"}
    assert done.stdout.endswith("(shard 1 of 2)\n")
    assert "FAIL" in (tmp_path / "summary.md").read_text()
