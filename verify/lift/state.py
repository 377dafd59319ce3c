"""What is known at a point of a symbolic run, and what the run has gathered so far."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from verify.errors import Unsupported
from verify.ir.model import Function, Instruction
from verify.ir.module import Module
from verify.lift.values import FOR_EVER, NEVER, Datum, Pointer, leaves
from verify.spec.claim import Value
from verify.terms.build import any_of, equal, ite
from verify.terms.graph import FALSE, TRUE, Term, fresh, size, substitute
from verify.terms.numbers import Number

MOST_INSTRUCTIONS = 100_000
MOST_TERMS = 1_000_000
DEEPEST_CALLS = 64

Byte = tuple[Value | Pointer, int] | str | None
"""A byte of a stored value; or why it can't be read; or None if it was never written."""


class TooLarge(Unsupported):
    pass


class Contents(NamedTuple):
    bytes: tuple[Byte, ...]
    alive: Term = TRUE


class Allocation(NamedTuple):
    name: str
    size: int
    align: int
    initial: Contents | None = None
    """Set for a global, which is never written."""
    address: Term | None = None
    """The low bits of its address, if it may be more aligned than `align` promises."""
    is_open: bool = False
    """It may be larger than is known, so a stray access is not certainly undefined."""


class Executed(NamedTuple):
    function: Function
    label: str
    instruction: Instruction
    guard: Term
    result: Datum | None
    undefined: Term


class Signal(NamedTuple):
    function: Function
    instruction: Instruction
    guard: Term
    callees: tuple[str, ...]
    """What it calls from here to its end."""
    given: tuple[Value, ...]
    """The integers that those calls can see."""
    memory: Mapping[int, Contents]


class Carried(NamedTuple):
    """A value that changes around a loop."""

    name: str
    first: Value
    current: Value
    next: Value


class LoopCut(NamedTuple):
    """One arbitrary iteration of a loop, standing for them all."""

    header: str
    entered: Term
    repeats: Term
    undefined: Term
    """Undefined behaviour up to the end of this iteration."""
    carried: list[Carried]
    visible: Mapping[str, Value]
    earlier: int
    """How many loops were finished before this one began."""
    transient: list[Term]
    """The unknowns that are new in each iteration: choices, and the values of inner loops."""


@dataclass(frozen=True)
class Outside:
    """What the user says about the world around a module."""

    noreturn: frozenset[str] = frozenset()
    globals: Mapping[str, int] = field(default_factory=dict)


@dataclass
class State:
    module: Module
    outside: Outside
    unroll: int | None
    """How many times a loop may repeat. None cuts loops for induction."""
    is_source: bool = False
    guard: Term = TRUE
    memory: dict[int, Contents] = field(default_factory=dict)
    undefined: Term = FALSE
    trap: Term = FALSE
    exceeded: Term = FALSE
    has_loops: bool = False
    allocations: list[Allocation] = field(default_factory=lambda: [Allocation("null", 0, 1)])
    globals: dict[str, int] = field(default_factory=dict)
    widest: dict[int, int] = field(default_factory=dict)
    """For each object, the largest access at its start."""
    choices: list[Term] = field(default_factory=list)
    unknowns: dict[Term, str] = field(default_factory=dict)
    cuts: list[LoopCut] = field(default_factory=list)
    trace: list[Executed] = field(default_factory=list)
    signals: list[Signal] = field(default_factory=list)
    doubts: list[tuple[str, Term]] = field(default_factory=list)
    calls: tuple[Term, ...] = (FOR_EVER,)
    """A number for each call in progress. What a call denies a pointer ends with that call."""
    stack: list[Function] = field(default_factory=list)
    fuel: int = MOST_INSTRUCTIONS

    def saved(self) -> dict[str, Any]:
        """Enough to undo a trial run. Lists only grow, so their lengths will do."""
        lists = {name: len(value) for name, value in vars(self).items() if isinstance(value, list)}
        dicts = {name: dict(value) for name, value in vars(self).items() if isinstance(value, dict)}
        return vars(self) | lists | dicts

    def restore(self, saved: dict[str, Any]) -> None:
        for name, value in saved.items():
            if isinstance(grown := getattr(self, name), list):
                del grown[value:]
            elif name != "fuel":
                setattr(self, name, value)

    def spend(self, instructions: int) -> None:
        self.fuel -= instructions
        if self.fuel < 0 or size() > MOST_TERMS:
            raise TooLarge(f"it takes more than {MOST_INSTRUCTIONS:,} instructions to follow")

    def undefined_if(self, condition: Term) -> None:
        if condition is not FALSE:
            self.undefined |= self.guard & condition

    def doubt_if(self, condition: Term, reason: str) -> None:
        """Stop where behaviour may be undefined, but need not be.

        To call that undefined would refute a right subject, and let a source excuse any target.
        """
        if condition is not FALSE:
            self.doubts.append((reason, self.guard & condition & ~self.undefined))
            self.undefined_if(condition)

    @contextmanager
    def calling(self) -> Iterator[None]:
        outer, self.calls = self.calls, (*self.calls, FOR_EVER.like(self.fuel + 2))
        self.spend(1)
        try:
            yield
        finally:
            self.calls = outer

    def in_force(self, denial: Term) -> Term:
        return FALSE if denial is NEVER else any_of(equal(denial, call) for call in self.calls)

    def denied(self, denial: Term, when: Term = TRUE) -> Term:
        """Denied at least until the innermost call ends."""
        return ite(when & ~self.in_force(denial), self.calls[-1], denial)

    def choice(self, kind: str, width: Number) -> Term:
        self.choices.append(fresh(kind, width))
        return self.choices[-1]

    def undef(self, width: Number) -> Value:
        bits = self.choice("undef", width)
        return Value(bits, FALSE, (bits,))

    def used(self, datum: Datum) -> Datum:
        """Each use of a value that depends on `undef` may see another one."""
        if isinstance(datum, list):
            return [self.used(each) for each in datum]
        if isinstance(datum, Pointer) or not datum.undefs:
            return datum
        self.spend(len(datum.undefs))
        new = {old: self.choice("undef", old.width) for old in datum.undefs}
        return Value(
            substitute(datum.bits, new), substitute(datum.poison, new), tuple(new.values())
        )

    def require_defined(self, datum: Datum) -> None:
        for leaf in leaves(datum):
            self.undefined_if(leaf.poison)
            if isinstance(leaf, Value) and leaf.undefs:
                other = self.used(leaf)
                assert isinstance(other, Value)
                self.undefined_if(~equal(leaf.bits, other.bits))
