"""Against Alive2 on the same claims, if `alive-tv` is on the PATH."""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from bench import inputs
from bench.measure import VERIFY, process
from verify.checking.problems import Problem


def easy() -> Iterator[str]:
    return _compared(inputs.additions(), repeats=5)


def hard() -> Iterator[str]:
    return _compared(inputs.multiplications(), repeats=1)


def _compared(problems: Sequence[Problem], repeats: int) -> Iterator[str]:
    with TemporaryDirectory() as directory:
        ours, theirs = Path(directory, "ours.ll"), Path(directory, "theirs.ll")
        ours.write_text(inputs.for_us(problems))
        theirs.write_text(inputs.for_alive2(problems))
        we = process(*VERIFY, "check", ours, "--jobs", 1, "--fuzz", 0, repeats=5)
        yield f"verify: all {len(problems)} proved in {we.seconds:.2f} s"
        if not shutil.which("alive-tv"):
            yield "alive-tv is not on the PATH"
            return
        they = process("alive-tv", "-disable-undef-input", theirs, repeats=repeats, must_pass=False)
    proved = they.output.count("Transformation seems to be correct")
    yield f"alive-tv: {proved} proved in {they.seconds:.2f} s"
    yield f"ratio: {they.seconds / we.seconds:.1f}"
