"""What is known at a point of a symbolic run, and what the run has gathered so far."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from verify.errors import Unsupported
from verify.ir.model import Function, Instruction
from verify.ir.module import Module
from verify.lift.values import Datum, Pointer, leaves
from verify.spec.claim import Value
from verify.terms.build import equal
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


class Executed(NamedTuple):
    function: Function
    label: str
    instruction: Instruction
    guard: Term
    result: Datum | None
    undefined: Term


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
    choices: list[Term] = field(default_factory=list)
    unknowns: dict[Term, str] = field(default_factory=dict)
    cuts: list[LoopCut] = field(default_factory=list)
    trace: list[Executed] = field(default_factory=list)
    signals: list[tuple[Function, Instruction, Term]] = field(default_factory=list)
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
