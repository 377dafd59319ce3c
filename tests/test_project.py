"""The docs match the product, imports run one way, and the wheel stands alone."""

import ast
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from generated_docs import DOCS, PAGES

ROOT = DOCS.parent
TEXTS = {
    path: path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
}
COMMANDS = [
    line
    for text in TEXTS.values()
    for block in re.findall(r"```sh\n(.*?)```", text, re.DOTALL)
    for line in block.replace("\\\n", " ").splitlines()
    if line.startswith("verify ") and not re.match(r"verify all\s*(#|$)", line)
]


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    directory = tmp_path_factory.mktemp("checkout")
    shutil.copytree(ROOT / "examples", directory / "examples")
    return directory


def shell(command, directory):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    options = {"cwd": directory, "env": {**os.environ, "PATH": path}, "text": True}
    return subprocess.run(command, shell=True, capture_output=True, **options)


@pytest.mark.parametrize("command", dict.fromkeys(COMMANDS))
def test_documented_commands_run(checkout, command):
    status = re.search(r"# exit (\d)", command)
    done = shell(command, checkout)
    assert done.returncode == (int(status[1]) if status else 0), done.stdout + done.stderr


def test_the_readme_shows_a_real_counterexample(checkout):
    command, shown = re.search(
        r"```console\n\$ (.*?)\n(.*?)```", TEXTS[ROOT / "README.md"], re.S
    ).groups()
    assert shell(command, checkout).stdout.startswith(shown)


@pytest.mark.parametrize("name", PAGES)
def test_generated_pages_are_current(name):
    assert TEXTS[DOCS / name] == PAGES[name](), "run `make docs`"


def test_python_in_the_tutorials_is_the_example_file():
    example = (ROOT / "examples/my_strategies.py").read_text()
    text = TEXTS[DOCS / "strategies.md"] + TEXTS[DOCS / "rewrites.md"]
    blocks = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    assert [block in example for block in blocks] == [True] * 3


def test_links_lead_somewhere():
    for path, text in TEXTS.items():
        for target in re.findall(r"\]\((?!http)([^)#]+)", text):
            assert (path.parent / target).exists(), f"{path.name}: {target}"


def test_imports_follow_the_architecture_page():
    order = re.findall(r"^\| `(\w+)` \|", TEXTS[DOCS / "architecture.md"], re.MULTILINE)
    assert set(order) == {path.parent.name for path in ROOT.glob("verify/*/__init__.py")}
    for rank, package in enumerate(order):
        for path in ROOT.glob(f"verify/{package}/*.py"):
            for node in ast.walk(ast.parse(path.read_text())):
                if isinstance(node, ast.ImportFrom) and node.module.startswith("verify."):
                    assert node.module.split(".")[1] not in order[rank + 1 :], (
                        f"{path}: {node.module}"
                    )


def test_the_wheel_works_outside_the_checkout(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    for name in ("verify", "strategies", "proofs"):
        shutil.copytree(ROOT / name, source / name)
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", source]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        wheel.extractall(site)
    kept = [path for path in source.glob("verify/**/*") if path.is_file() and path.suffix != ".pyc"]
    assert [path for path in kept if not (site / path.relative_to(source)).exists()] == []
    program = "import verify; print(verify.__file__, verify.check('bugs', 'go', fuzz=100).ok)"
    output = subprocess.check_output([sys.executable, "-c", program], cwd=site, text=True)
    assert output.split() == [str(site / "verify/__init__.py"), "True"]
