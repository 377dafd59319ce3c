"""Outcomes, and the one kind of claim that is made about them."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from verify.spec.types import IntType
from verify.terms.build import any_of, equal
from verify.terms.graph import FALSE, TRUE, Term, variable


class Verdict(StrEnum):
    PROVED = "proved"
    REFUTED = "refuted"
    UNDECIDED = "undecided"


class Fault(StrEnum):
    UNDEFINED = "undefined behaviour"
    POISON = "poison"
    MISSED = "missed overflow"
    FALSE_ALARM = "false overflow"
    WRONG_SIGNAL = "wrong kind of signal"
    WRONG_VALUE = "wrong value"
    ENDLESS = "never returns"
    RETURNS = "returns"
    DEFINED = "defined outside the range"


class Value(NamedTuple):
    bits: Term
    poison: Term = FALSE
    undefs: tuple[Term, ...] = ()
    """The variables in `bits` that stand for `undef`, and so may differ at each use."""


class Input(NamedTuple):
    name: str
    type: IntType
    bits: Term
    poison: Term = FALSE

    @staticmethod
    def numbered(index: int, name: str, type: IntType, may_be_poison: bool = False) -> Input:
        poison = variable(f"x{index}.poison", 1) if may_be_poison else FALSE
        return Input(name, type, variable(f"x{index}", type.width, type.signed), poison)


@dataclass(frozen=True)
class Outcome:
    """What a program does. As an expectation, poison and `undefined` mean "nothing is promised"."""

    values: tuple[Value, ...]
    flag: Value = field(default=Value(FALSE))
    trap: Term = FALSE
    undefined: Term = FALSE
    may_trap: Term = FALSE
    """Where an expectation accepts a trap in place of the flag."""

    @property
    def signals(self) -> Term:
        return self.trap | self.flag.bits

    def terms(self) -> list[Term]:
        parts = [term for value in (*self.values, self.flag) for term in value[:2]]
        return [*parts, self.trap, self.undefined, self.may_trap]


def faults(expected: Outcome, actual: Outcome) -> list[tuple[Fault, Term]]:
    """The ways in which `actual` can fail to refine `expected`. The first that holds names it."""
    returns = ~actual.trap
    flag_matters = expected.trap | ~expected.flag.poison
    found = [
        (Fault.UNDEFINED, actual.undefined),
        (Fault.POISON, flag_matters & actual.flag.poison & returns),
        (Fault.MISSED, flag_matters & expected.signals & ~actual.signals),
        (Fault.FALSE_ALARM, flag_matters & ~expected.signals & actual.signals),
    ]
    if expected.flag != Value(FALSE) or actual.flag != Value(FALSE):
        found.append((Fault.WRONG_SIGNAL, (expected.trap ^ actual.trap) & ~expected.may_trap))
    for wanted, got in zip(expected.values, actual.values, strict=True):
        promised = returns & ~wanted.poison
        found.append((Fault.POISON, promised & got.poison))
        found.append((Fault.WRONG_VALUE, promised & ~equal(got.bits, wanted.bits)))
    return [(kind, ~expected.undefined & when) for kind, when in found if when is not FALSE]


@dataclass(frozen=True)
class Claim:
    """For all inputs that meet the precondition, no fault and no doubt holds.

    Every variable is universal, except the `choices`.
    """

    inputs: tuple[Input, ...]
    faults: list[tuple[Fault, Term]]
    precondition: Term = TRUE
    doubts: list[tuple[str, Term]] = field(default_factory=list)
    """Where the model stops, and why. A doubt blocks a proof, but refutes nothing."""
    choices: tuple[Term, ...] = ()
    """The source's `freeze` and `undef`: the claim holds if some value of them makes it hold."""
    unknowns: dict[Term, str] = field(default_factory=dict)
    """Outside state. A counterexample counts only if it holds whatever these are."""
    meaningful: Term = TRUE
    """Where something is promised. A claim that promises nothing anywhere is not proved."""

    @property
    def violated(self) -> Term:
        return self.precondition & any_of(when for _, when in self.faults)

    @property
    def doubted(self) -> Term:
        return self.precondition & any_of(when for _, when in self.doubts)
