"""What checking an obligation gives. Plain data, so that it can cross between processes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from verify.ir.module import Location
from verify.spec.claim import Verdict
from verify.spec.types import IntType


class Scope(StrEnum):
    """How an obligation's widths were chosen."""

    STANDARD = "standard"
    SAMPLE = "sample"
    SWEEP = "sweep"
    ANY = "any"


class Status(StrEnum):
    """What a result means for the gate, from best to worst."""

    PROVED = "proved"
    EXPECTED = "refuted as expected"
    UNDECIDED = "undecided"
    FAILED = "failed"


class CrossCheck(StrEnum):
    """What came of deciding an obligation's queries again."""

    CONFIRMED = "confirmed"
    UNCONFIRMED = "unconfirmed"
    DISAGREED = "disagreed"


class Argument(NamedTuple):
    name: str
    type: IntType
    value: int
    state: str = ""
    """"poison" or "undef", where the value is one."""


class Step(NamedTuple):
    """An instruction on the path taken, and what it gave."""

    text: str
    value: str = ""
    location: Location | None = None


@dataclass(frozen=True)
class Counterexample:
    kind: str
    arguments: tuple[Argument, ...]
    expected: str
    actual: str
    exact: str = ""
    """The mathematical result, and the range that it is held to."""
    traces: Mapping[str, tuple[Step, ...]] = field(default_factory=dict)
    """By function."""
    replay: str = ""
    """What the native code did with these inputs."""

    @property
    def inputs(self) -> list[str]:
        return [each.state or str(each.value) for each in self.arguments]


@dataclass(frozen=True)
class Native:
    cases: int = 0
    mismatches: int = 0
    exhaustive: bool = False
    optimisation: str = ""
    skipped: str = ""
    """Why the native check did not run."""
    mismatch: Counterexample | None = None


@dataclass(frozen=True)
class Result:
    subject: str
    name: str
    verdict: Verdict = Verdict.UNDECIDED
    expected: Verdict = Verdict.PROVED
    reason: str = ""
    op: str = ""
    types: tuple[str, ...] = ()
    scope: Scope = Scope.STANDARD
    theorem: str = ""
    assumptions: tuple[str, ...] = ()
    method: str = ""
    seconds: float = 0.0
    counterexample: Counterexample | None = None
    native: Native = Native()
    cross_check: CrossCheck | None = None
    location: Location | None = None
    command: str = ""
    """Reproduces this one result."""
    details: Mapping[str, str] = field(default_factory=dict)
    """The IR, the formulas and so on, by title. Filled only on request."""

    @property
    def failed(self) -> bool:
        disputed = self.native.mismatches > 0 or self.cross_check is CrossCheck.DISAGREED
        return disputed or self.verdict not in (self.expected, Verdict.UNDECIDED)

    @property
    def passed(self) -> bool:
        return self.verdict is self.expected and not self.failed

    @property
    def status(self) -> Status:
        if self.passed:
            return Status.PROVED if self.verdict is Verdict.PROVED else Status.EXPECTED
        return Status.FAILED if self.failed else Status.UNDECIDED
