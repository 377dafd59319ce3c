"""Proving through the Python API, against forced bit-blasting."""

from collections.abc import Iterator
from pathlib import Path

import verify

STRATEGIES = sorted(path.stem for path in Path(__file__).parent.parent.glob("strategies/[a-z]*.py"))
_LIMIT = 10
_SAMPLE = "1/11"
"""Bit-blasting every multiplication would take an hour, so it gets an even sample."""


def easy() -> Iterator[str]:
    targets = ("crystal.bias", "crystal.extra_bit")
    ours, blasted = (verify.check(*targets, fuzz=0, jobs=1, bit_blast=b) for b in (False, True))
    yield f"{len(ours)} adds and subs: {1000 * ours.seconds / len(ours):.2f} ms each, all told"
    yield f"bit-blasting takes {blasted.seconds / ours.seconds:.1f} times as long"


def hard() -> Iterator[str]:
    run = verify.check(*STRATEGIES, op="mul", fuzz=0, timeout=_LIMIT)
    yield f"all multiplications: {_share(run)}"
    ours, blasted = (
        verify.check(*STRATEGIES, op="mul", fuzz=0, timeout=_LIMIT, shard=_SAMPLE, bit_blast=b)
        for b in (False, True)
    )
    yield f"a sample: {_share(ours)}"
    yield f"the sample, bit-blasted with {_LIMIT} s each: {_share(blasted)}"
    yield f"ratio: {_seconds(blasted) / _seconds(ours):.0f}"


def slowest() -> Iterator[str]:
    run = verify.check("*")
    yield f"{len(run)} obligations at standard widths, with the native check: {run.seconds:.1f} s"
    for each in sorted(run, key=lambda result: -result.seconds)[:8]:
        yield f"{each.seconds:.2f} s  {each.subject} {each.name}"


def _seconds(run: verify.Run) -> float:
    return sum(each.seconds for each in run)


def _share(run: verify.Run) -> str:
    return f"{run.verdicts[verify.Verdict.PROVED]} of {len(run)} proved in {_seconds(run):.2f} s"
