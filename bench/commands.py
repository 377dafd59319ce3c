"""Whole commands, on small and large inputs."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from bench import inputs
from bench.measure import VERIFY, process

_ROOT = Path(__file__).parent.parent
_ONE = _ROOT / "examples/saturating_add.ll"


def startup() -> Iterator[str]:
    floor = process(sys.executable, "-c", "import z3, llvmlite.binding", repeats=9).seconds
    yield f"importing z3 and llvmlite: {floor:.3f} s"
    commands = {
        "--help": ["--help"],
        "one function, --fuzz 0": ["check", _ONE, "--fuzz", 0],
        "one function": ["check", _ONE],
    }
    for label, arguments in commands.items():
        seconds = process(*VERIFY, *arguments, repeats=9).seconds
        yield f"{label}: {seconds:.3f} s, {seconds / floor:.2f} times that"


def every_command() -> Iterator[str]:
    with TemporaryDirectory() as directory:
        commands = [
            "list",
            "show crystal.bias --types i8,u8",
            "check crystal",
            "check crystal.bias crystal.extra_bit crystal.mul --widths any",
            "check crystal.mul --widths 37,91,200",
            f"check crystal.bias --format html -o {directory}/page.html",
            "fuzz crystal.mul --types i64,u128",
            "infer crystal.mul --types i64,u64",
            "mutate crystal.mul --types i64,u64",
            "compare --op add --types i8,u8",
            f"emit --types i32,u32 -o {directory}/checked.ll",
        ]
        if compiler := shutil.which("clang-19"):
            for source in sorted(_ROOT.glob("examples/c/*.c")):
                output = f"{directory}/{source.stem}.ll"
                subprocess.run(
                    [compiler, "-O1", "-S", "-emit-llvm", source, "-o", output], check=True
                )
                commands.append(f"infer {output}")
        for command in commands:
            measured = process(*VERIFY, *command.split())
            label = command.replace(f"{directory}/", "")
            yield f"{measured.seconds:6.2f} s {measured.mebibytes:4.0f} MiB  verify {label}"
    measured = process(sys.executable, "-c", "import verify; assert verify.check('crystal.mul')")
    yield f"{measured.seconds:6.2f} s {measured.mebibytes:4.0f} MiB  verify.check('crystal.mul')"


def scaling() -> Iterator[str]:
    """The large file has other widths, so no formula repeats."""
    with TemporaryDirectory() as directory:
        small, large = Path(directory, "small.ll"), Path(directory, "large.ll")
        small.write_text(inputs.for_us(inputs.additions()))
        large.write_text(inputs.for_us(inputs.additions(widths=range(8, 129, 8))[:4000]))
        a, b = (
            process(*VERIFY, "check", f, "--jobs", 1, "--fuzz", 0, repeats=3)
            for f in (small, large)
        )
    yield f"ten times the functions: {b.seconds / a.seconds:.1f} times as long"
    one, two = (process(*VERIFY, "check", "crystal", "--jobs", n).seconds for n in (1, 2))
    yield f"two workers: {one / two:.2f} times as fast as one"


def sweep() -> Iterator[str]:
    standard = process(*VERIFY, "check", "crystal.bias", "--fuzz", 0, repeats=3)
    swept = process(*VERIFY, "check", "crystal.bias", "--fuzz", 0, "--widths", "8..128")
    yield swept.output.strip().splitlines()[-1]
    each = swept.seconds / (8 * 121 * 121), standard.seconds / 200
    yield f"{1000 * each[0]:.2f} ms each, {each[0] / each[1]:.2f} of the standard widths' time"
    yield f"largest process: {swept.mebibytes:.0f} MiB"
