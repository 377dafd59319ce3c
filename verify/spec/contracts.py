"""A specification: an operation on types, under a contract and policies."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from verify.spec.claim import Outcome, Value
from verify.spec.operations import OPERATIONS, Op, convert, rem, shl
from verify.spec.types import BOOLEAN, IntType
from verify.terms.exact import Exact
from verify.terms.graph import FALSE, Term, const
from verify.terms.numbers import concrete


class Contract(StrEnum):
    CHECKED = "checked"
    OVERFLOWING = "overflowing"
    PREDICATE = "predicate"
    WRAPPING = "wrapping"
    SATURATING = "saturating"
    UNDEFINED = "undefined"

    @property
    def signals_overflow(self) -> bool:
        return self in (Contract.CHECKED, Contract.OVERFLOWING, Contract.PREDICATE)


PROMISES = {
    Contract.CHECKED: "signals exactly when {e} is outside {R}, and otherwise yields it",
    Contract.OVERFLOWING: "signals exactly when {e} is outside {R}, and always yields it wrapped",
    Contract.PREDICATE: "is true exactly when {e} is outside {R}",
    Contract.WRAPPING: "yields {e} wrapped to {R}",
    Contract.SATURATING: "yields {e} clamped to {R}",
    Contract.UNDEFINED: "yields {e} whenever that is in {R}",
}


class Policy(StrEnum):
    MIN_REM_SIGNALS = "min-rem-signals"
    WIDE_SHIFT_SIGNALS = "wide-shift-signals"
    NEGATIVE_SHIFT_SIGNALS = "negative-shift-signals"


_NAME = re.compile(
    rf"(?:.*_)??(?P<a>[iu]\d+)_(?P<op>{'|'.join(OPERATIONS)})(?P<sat>_sat)?(?:_(?P<b>[iu]\d+))?",
    re.DOTALL,
)


@dataclass(frozen=True)
class Spec:
    op: Op
    operands: tuple[IntType, ...]
    result: IntType
    contract: Contract = Contract.CHECKED
    policies: frozenset[Policy] = frozenset()

    def __post_init__(self) -> None:
        if self.op.compares:  # Its answer is its value, and it can't overflow.
            object.__setattr__(self, "contract", Contract.CHECKED)
            object.__setattr__(self, "result", BOOLEAN)

    @staticmethod
    def of(op: Op, types: Sequence[IntType], contract: Contract = Contract.CHECKED) -> Spec:
        """From the types as a name has them: a conversion's second is its target."""
        result = BOOLEAN if op.compares else types[1 if op is convert else 0]
        return Spec(op, tuple(types[: op.arity]), result, contract)

    @staticmethod
    def from_name(name: str) -> Spec | None:
        """What a name such as `flag_i8_add_u16` states, if anything."""
        match = _NAME.fullmatch(name)
        if not match:
            return None
        op = OPERATIONS[match["op"]]
        if bool(match["b"]) != (op.arity == 2 or op is convert):
            return None
        types = [IntType.parse(text) for text in match.group("a", "b") if text]
        return Spec.of(op, types, Contract.SATURATING if match["sat"] else Contract.CHECKED)

    @property
    def types(self) -> tuple[IntType, ...]:
        return (*self.operands, self.result) if self.op is convert else self.operands

    @property
    def name(self) -> str:
        first, *rest = map(str, self.types)
        return "_".join(
            [first, self.op.name, *["sat"] * (self.contract is Contract.SATURATING), *rest]
        )

    @property
    def promise(self) -> str:
        e = self.op.notation.format(*"ab")
        if self.op.compares:
            return f"is true exactly when {e}"
        policies = "".join(f" ({policy})" for policy in sorted(self.policies))
        return PROMISES[self.contract].format(e=e, R=self.result) + policies

    def outcome(self, inputs: Sequence[Term], flagged: bool) -> Outcome:
        """What is promised. A signal is a flag if `flagged`, otherwise a trap."""
        operands = [Exact(bits, t.signed) for bits, t in zip(inputs, self.operands, strict=True)]
        exact = self.op.on_terms(self.result.width, *operands)
        no_result = self.op.has_no_result(*operands)
        refused = self._refused(operands)
        outside = exact.outside(*self.result)
        if self.contract is Contract.UNDEFINED:
            value = Value(exact.wrapped(self.result.width))
            return Outcome((value,), undefined=outside | no_result | refused)
        signal = no_result | refused | (outside if self.contract.signals_overflow else FALSE)
        if self.contract is Contract.SATURATING:
            bits = exact.clamped(*self.result)
        else:
            bits = exact.wrapped(self.result.width)
        unpromised = signal
        if self.contract is Contract.OVERFLOWING:
            unpromised = no_result | (refused if self.op is shl else FALSE)
        values = () if self.contract is Contract.PREDICATE else (Value(bits, unpromised),)
        if flagged:
            return Outcome(values, flag=Value(signal), may_trap=no_result)
        return Outcome(values, trap=signal)

    def _refused(self, operands: Sequence[Exact]) -> Term:
        a, b = operands[0], operands[-1]
        refused = FALSE
        if self.op is rem and Policy.MIN_REM_SIGNALS in self.policies:
            lowest = Exact(a.bits.like(1 << (a.bits.width - 1)), True)
            refused |= a.equals(lowest) & b.equals(Exact.of(-1))
        if self.op is shl and Policy.WIDE_SHIFT_SIGNALS in self.policies:
            refused |= ~b.below(Exact(const(a.bits.width, a.bits.width), False))
        if self.op is shl and Policy.NEGATIVE_SHIFT_SIGNALS in self.policies:
            refused |= a.is_negative()
        return refused

    def exact(self, operands: Sequence[int]) -> int | None:
        return self.op.on_integers(concrete(self.result.width), *operands)

    def on_integers(self, operands: Sequence[int]) -> tuple[bool | None, int | None]:
        """Whether it must signal, and the value; None where nothing is promised.

        A second reading of the contract, with no terms, that the native check holds to the first.
        """
        exact, (a, b), receiver = (
            self.exact(operands),
            (operands[0], operands[-1]),
            self.operands[0],
        )
        refusals = {
            Policy.MIN_REM_SIGNALS: self.op is rem and b == -1 and -a > receiver.max,
            Policy.WIDE_SHIFT_SIGNALS: self.op is shl and b >= receiver.width,
            Policy.NEGATIVE_SHIFT_SIGNALS: self.op is shl and a < 0,
        }
        if exact is None or any(refusals[policy] for policy in self.policies):
            return None if self.contract is Contract.UNDEFINED else True, None
        if self.result.min <= exact <= self.result.max:
            return False, exact
        return {
            Contract.OVERFLOWING: (True, self.result.wrap(exact)),
            Contract.WRAPPING: (False, self.result.wrap(exact)),
            Contract.SATURATING: (False, self.result.min if exact < 0 else self.result.max),
            Contract.UNDEFINED: (None, None),
        }.get(self.contract, (True, None))
