"""Operations as mathematics: on Python integers, and on exact terms."""

import operator
from collections.abc import Callable
from dataclasses import dataclass

from verify.terms.build import is_zero
from verify.terms.exact import Exact
from verify.terms.graph import FALSE, Term
from verify.terms.numbers import Number
from verify.terms.operators import quotient


@dataclass(frozen=True, eq=False, repr=False)
class Op:
    name: str
    notation: str
    on_integers: Callable[..., int | None]
    """From the result's width and the operands. None where there is no exact result."""
    on_terms: Callable[..., Exact]
    has_no_result: Callable[..., Term] = lambda *operands: FALSE
    arity: int = 2
    compares: bool = False

    def __repr__(self) -> str:
        return self.name


def _total(name: str, notation: str, plain: Callable[..., int], exact: Callable[..., Exact]) -> Op:
    arity = notation.count("{")
    return Op(name, notation, lambda w, *xs: plain(*xs), lambda w, *xs: exact(*xs), arity=arity)


def _comparison(name: str, symbol: str, holds: Callable[[Exact, Exact], Term]) -> Op:
    def on_terms(width: Number, a: Exact, b: Exact) -> Exact:
        return Exact(holds(a, b), False)

    plain = getattr(operator, name)
    return Op(
        name, f"{{}} {symbol} {{}}", lambda w, a, b: int(plain(a, b)), on_terms, compares=True
    )


add = _total("add", "{} + {}", operator.add, Exact.plus)
sub = _total("sub", "{} - {}", operator.sub, Exact.minus)
mul = _total("mul", "{} * {}", operator.mul, Exact.times)
neg = _total("neg", "-{}", operator.neg, Exact.negated)
absolute = _total("abs", "|{}|", abs, Exact.magnitude)
convert = _total("to", "{}", lambda a: a, lambda a: a)
div = Op(
    "div",
    "{} / {}",
    lambda w, a, b: quotient(a, b) if b else None,
    lambda w, a, b: a.divided_by(b),
    lambda a, b: is_zero(b.bits),
)
rem = Op(
    "rem",
    "{} rem {}",
    lambda w, a, b: a - b * quotient(a, b) if b else None,
    lambda w, a, b: a.remainder(b),
    lambda a, b: is_zero(b.bits),
)
# Past the result's width, a larger count changes neither the range test nor the low bits.
shl = Op(
    "shl",
    "{} * 2^{}",
    lambda w, a, b: a << min(b, w) if b >= 0 else None,
    lambda w, a, b: a.doubled(b.bits, w),
    lambda a, b: b.is_negative(),
)
lt = _comparison("lt", "<", lambda a, b: a.below(b))
le = _comparison("le", "<=", lambda a, b: ~b.below(a))
gt = _comparison("gt", ">", lambda a, b: b.below(a))
ge = _comparison("ge", ">=", lambda a, b: ~a.below(b))
eq = _comparison("eq", "==", lambda a, b: a.equals(b))
ne = _comparison("ne", "!=", lambda a, b: ~a.equals(b))

OPERATIONS = {op.name: op for op in list(globals().values()) if isinstance(op, Op)}
