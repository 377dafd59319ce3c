"""Mathematical integers, as words that grow so that nothing ever wraps."""

from typing import NamedTuple

from verify.terms import build
from verify.terms.graph import Term, const
from verify.terms.numbers import Number, greatest


class Exact(NamedTuple):
    bits: Term
    signed: bool

    @staticmethod
    def of(value: int) -> Exact:
        return Exact(const(value, value.bit_length() + 1), True)

    def wrapped(self, width: Number) -> Term:
        return build.resize(self.bits, width, self.signed)

    def plus(self, other: Exact) -> Exact:
        a, b, signed = self._beside(other, spare=1)
        return Exact(a + b, signed)

    def minus(self, other: Exact) -> Exact:
        a, b, _ = self._beside(other, spare=1)
        return Exact(a - b, True)

    def times(self, other: Exact) -> Exact:
        width = self.bits.width + other.bits.width
        return Exact(self.wrapped(width) * other.wrapped(width), self.signed or other.signed)

    def divided_by(self, other: Exact) -> Exact:
        """Truncates; 0 for a zero divisor."""
        a, b, signed = self._beside(other, spare=int(self.signed or other.signed))
        return Exact(build.binary("sdiv" if signed else "udiv", a, b), signed)

    def remainder(self, other: Exact) -> Exact:
        a, b, signed = self._beside(other)
        return Exact(build.binary("srem" if signed else "urem", a, b), signed)

    def doubled(self, count: Term, cap: Number) -> Exact:
        """self · 2^min(count, cap), for an unsigned count."""
        width = self.bits.width + cap
        capped = Exact(count, False).below(Exact(const(cap, width), False))
        count = build.ite(capped, build.resize(count, width, False), const(cap, width))
        return Exact(build.binary("shl", self.wrapped(width), count), self.signed)

    def negated(self) -> Exact:
        return Exact(-self.wrapped(self.bits.width + 1), True)

    def magnitude(self) -> Exact:
        negated = self.negated().bits
        return Exact(build.ite(self.is_negative(), negated, self.wrapped(negated.width)), True)

    def is_negative(self) -> Term:
        return build.is_negative(self.bits) if self.signed else const(0, 1)

    def below(self, other: Exact) -> Term:
        return build.less(*self._beside(other))

    def equals(self, other: Exact) -> Term:
        a, b, _ = self._beside(other)
        return build.equal(a, b)

    def outside(self, width: Number, signed: bool) -> Term:
        """Whether the value is out of the range of that integer type."""
        low, high = bounds(width, signed)
        value = self.wrapped(greatest(self.bits.width, width + int(self.signed and not signed)))
        above = build.less(value.like(high), value, self.signed)
        return above | build.less(value, value.like(low), True) if self.signed else above

    def clamped(self, width: Number, signed: bool) -> Term:
        low, high = bounds(width, signed)
        bound = build.ite(self.is_negative(), const(low, width), const(high, width))
        return build.ite(self.outside(width, signed), bound, self.wrapped(width))

    def _beside(self, other: Exact, spare: int = 0) -> tuple[Term, Term, bool]:
        signed = self.signed or other.signed
        widths = (x.bits.width + int(signed and not x.signed) for x in (self, other))
        width = greatest(*widths) + spare
        return self.wrapped(width), other.wrapped(width), signed


def bounds(width: Number, signed: bool) -> tuple[Number, Number]:
    if signed:
        half = 1 << (width - 1)
        return -half, half - 1
    return 0, (1 << width) - 1
