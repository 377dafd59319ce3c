"""Integer polynomials in normal form, each with an interval that holds its value."""

from verify.errors import Unsupported
from verify.terms.numbers import Number, divide, greatest, least, twos

Monomial = tuple[int, ...]
"""The sorted numbers of the atoms that are multiplied. Empty for the constant term."""
Key = frozenset[tuple[Monomial, Number]]

_MOST_TERMS = 20_000


class Poly:
    __slots__ = ("high", "low", "terms")

    def __init__(self, terms: dict[Monomial, Number], low: Number, high: Number) -> None:
        self.terms = terms
        if len(terms) > 1 or (terms and () not in terms):
            self.low, self.high = low, high
        else:
            self.low = self.high = terms.get((), 0)

    @staticmethod
    def of(number: Number) -> Poly:
        return Poly({(): number} if number != 0 else {}, number, number)

    @property
    def key(self) -> Key:
        return frozenset(self.terms.items())

    @property
    def is_constant(self) -> bool:
        return len(self.terms) <= (() in self.terms)

    def within(self, low: Number, high: Number) -> Poly:
        """The same polynomial, known to lie in this interval too."""
        return Poly(
            self.terms,
            self.low if low <= self.low else low,
            self.high if self.high <= high else high,
        )

    def lies_in(self, low: Number, high: Number) -> bool:
        return low <= self.low and self.high <= high

    def __add__(self, other: Poly) -> Poly:
        terms = dict(self.terms)
        for monomial, coefficient in other.terms.items():
            if (total := terms.pop(monomial, 0) + coefficient) != 0:
                terms[monomial] = total
        return Poly(terms, self.low + other.low, self.high + other.high)

    def __neg__(self) -> Poly:
        return Poly({m: -c for m, c in self.terms.items()}, -self.high, -self.low)

    def __sub__(self, other: Poly) -> Poly:
        return self + -other

    def plus(self, number: Number) -> Poly:
        return self if number == 0 else self + Poly.of(number)

    def shifted(self, count: Number) -> Poly:
        """self · 2^count."""
        terms = {monomial: c << count for monomial, c in self.terms.items()}
        return Poly(terms, self.low << count, self.high << count)

    def __mul__(self, other: Poly) -> Poly:
        if len(self.terms) * len(other.terms) > _MOST_TERMS:
            raise Unsupported("the integer form is too large")
        terms: dict[Monomial, Number] = {}
        for a, c in self.terms.items():
            for b, d in other.terms.items():
                monomial = tuple(sorted(a + b))
                terms[monomial] = terms.get(monomial, 0) + c * d
        if self.low >= 0 and other.low >= 0:
            low, high = self.low * other.low, self.high * other.high
        else:
            low = least(
                least(self.low * other.high, self.high * other.low),
                least(self.low * other.low, self.high * other.high),
            )
            high = greatest(
                greatest(self.low * other.low, self.high * other.high),
                greatest(self.low * other.high, self.high * other.low),
            )
        return Poly({m: c for m, c in terms.items() if c != 0}, low, high)

    def parted(self, count: Number) -> tuple[dict[Monomial, Number], dict[Monomial, Number]]:
        """The terms of `whole` and `rest`, where self = whole · 2^count + rest."""
        whole, rest = {}, {}
        for monomial, coefficient in self.terms.items():
            quotient, remainder = divide(coefficient, count)
            if monomial and remainder != 0:
                quotient, remainder = 0, coefficient
            if quotient != 0:
                whole[monomial] = quotient
            if remainder != 0:
                rest[monomial] = remainder
        return whole, rest

    def twos(self) -> Number:
        """A count k such that 2^k divides every coefficient."""
        counts = [twos(coefficient) for coefficient in self.terms.values()]
        return next((k for k in counts if all(k <= other for other in counts)), 0)


ZERO, ONE = Poly.of(0), Poly.of(1)
