"""Widths, constants and bounds: plain integers, or formulas in unknown widths.

A comparison of symbolic numbers is true only when it holds over the whole assumed region.
False means "not known", so code may act on a true comparison, never on a false one.
"""

from collections.abc import Iterable, Mapping
from fractions import Fraction

from verify.errors import Unsupported
from verify.terms.region import Constraint, Linear, combine, current

Scale = tuple[Linear, str]
"""2^exponent × a width variable ("" for none)."""
UNIT: Scale = ((), "")
Coefficient = int | Fraction


class Symbolic:
    """A sum of coefficient × scale, such as 2^(n-1) - 1 or 2n + 1."""

    __slots__ = ("_hash", "parts")

    def __init__(self, parts: dict[Scale, Coefficient]) -> None:
        self.parts = parts
        self._hash = hash(frozenset(parts.items()))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Symbolic) and self.parts == other.parts

    def __add__(self, other: Number) -> Number:
        return from_parts([*self.parts.items(), *parts_of(other).items()])

    def __mul__(self, other: Number) -> Number:
        return from_parts(
            (_product(a, b), c * d)
            for a, c in self.parts.items()
            for b, d in parts_of(other).items()
        )

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Number:
        return self * -1

    def __sub__(self, other: Number) -> Number:
        return self + -other

    def __rsub__(self, other: Number) -> Number:
        return -self + other

    def __lshift__(self, count: Number) -> Number:
        return _shifted(self, count)

    def __rlshift__(self, value: Number) -> Number:
        return _shifted(value, self)

    def __le__(self, other: Number) -> bool:
        return _never_negative(other - self)

    def __ge__(self, other: Number) -> bool:
        return _never_negative(self - other)

    def __lt__(self, other: Number) -> bool:
        return self + 1 <= other

    def __gt__(self, other: Number) -> bool:
        return self - 1 >= other

    def __repr__(self) -> str:
        def show(scale: Scale, coefficient: Coefficient) -> str:
            exponent, name = scale
            if exponent:
                twos = _twos(coefficient)
                name += f"2^({from_linear(exponent, twos)})"
                coefficient /= Fraction(2) ** twos
            prefix = {"1": "", "-1": "-"}.get(str(coefficient)) if name else None
            return (f"{coefficient}{'*' * bool(exponent)}" if prefix is None else prefix) + name

        ordered = sorted(self.parts.items(), reverse=True)
        return " + ".join(show(*part) for part in ordered).replace("+ -", "- ")


type Number = int | Symbolic


def parts_of(number: Number) -> Mapping[Scale, Coefficient]:
    return number.parts if isinstance(number, Symbolic) else {UNIT: number} if number else {}


def from_parts(parts: Iterable[tuple[Scale, Coefficient]]) -> Number:
    total: dict[Scale, Coefficient] = {}
    for scale, coefficient in parts:
        total[scale] = total.get(scale, 0) + coefficient
    total = {scale: c.numerator if c.denominator == 1 else c for scale, c in total.items() if c}
    constant = total.get(UNIT, 0)
    return constant if total.keys() <= {UNIT} and isinstance(constant, int) else Symbolic(total)


def from_linear(linear: Linear, constant: int = 0) -> Number:
    return from_parts([(UNIT, constant), *((((), name), factor) for name, factor in linear)])


def is_linear(number: Number) -> bool:
    return not any(scale[0] or c.denominator > 1 for scale, c in parts_of(number).items())


def as_linear(number: Number) -> Constraint:
    if not is_linear(number):
        raise Unsupported(f"{number} is not linear in the widths")
    parts = parts_of(number)
    linear = tuple(sorted((name, int(c)) for (_, name), c in parts.items() if name))
    return linear, int(parts.get(UNIT, 0))


def concrete(number: Number) -> int:
    if isinstance(number, Symbolic):
        raise Unsupported("this operation needs a concrete width")
    return number


def instantiate(number: Number, widths: Mapping[str, Number]) -> Number:
    """Replace the variables that `widths` names."""

    def value(name: str) -> Number:
        return widths.get(name, from_linear(((name, 1),))) if name else 1

    total: Number = 0
    for (exponent, name), coefficient in parts_of(number).items():
        count = sum((value(variable) * factor for variable, factor in exponent), start=0)
        total += _shifted(from_parts([(UNIT, coefficient)]), count) * value(name)
    return total


def least(a: Number, b: Number) -> Number:
    """A lower bound on both: the smaller one, where that is known."""
    if a <= b:
        return a
    return b if b <= a else _negative_part(a) + _negative_part(b)


def greatest(a: Number, b: Number) -> Number:
    return b if a <= b else a if b <= a else -least(-a, -b)


def divide(number: Number, count: Number) -> tuple[Number, Number]:
    """Some q and r with number = q·2^count + r; the usual ones for plain integers."""
    if isinstance(number, int) and isinstance(count, int):
        return number >> count, number & ((1 << count) - 1)
    linear, constant = as_linear(count)

    def divisible(scale: Scale, coefficient: Coefficient) -> bool:
        gap = current().minimum(combine(scale[0], linear, 1, -1))
        return gap is not None and gap + _twos(coefficient) >= constant

    whole = from_parts(part for part in parts_of(number).items() if divisible(*part))
    return _shifted(whole, -count), number - whole


def floor_bounds(low: Number, high: Number, count: Number) -> tuple[Number, Number]:
    """Bounds on ⌊x / 2^count⌋ for low ≤ x ≤ high."""
    if isinstance(low, int) and isinstance(high, int) and isinstance(count, int):
        return low >> count, high >> count
    return _floor_below(low, count), -1 - _floor_below(-1 - high, count)


def _floor_below(number: Number, count: Number) -> Number:
    for step in (1, 0, -1, -2):
        if step << count <= number and number < (step + 1) << count:
            return step
    whole, rest = divide(number, count)
    small = (step for step in (1, 0, -1, -2, -3) if step << count <= rest)
    return whole + next(small, least(rest, 0))


def twos(number: Number) -> Number:
    """A count k such that 2^k divides a number that is not zero."""
    if isinstance(number, int):
        return _twos(number)
    counts = [from_linear(scale[0], _twos(c)) for scale, c in number.parts.items()]
    return next((k for k in counts if k >= 0 and all(k <= other for other in counts)), 0)


def logarithm(number: Number) -> Number | None:
    """The k with number = 2^k, if there plainly is one."""
    if number == 0:
        return None
    count = twos(number)
    return count if 1 << count == number else None


def _twos(coefficient: Coefficient) -> int:
    numerator = coefficient.numerator
    return (numerator & -numerator).bit_length() - coefficient.denominator.bit_length()


def _product(a: Scale, b: Scale) -> Scale:
    if a[1] and b[1]:
        raise Unsupported("a product of widths")
    return combine(a[0], b[0]), a[1] or b[1]


def _shifted(number: Number, count: Number) -> Number:
    exponent, constant = as_linear(count)
    factor = 1 << constant if constant >= 0 else Fraction(1, 1 << -constant)
    return from_parts(
        (_product(scale, (exponent, "")), c * factor) for scale, c in parts_of(number).items()
    )


def _negative_part(number: Number) -> Number:
    return from_parts(part for part in parts_of(number).items() if part[1] < 0)


def _never_negative(number: Number) -> bool:
    """Pay for each negative power of two with positive ones that are known to be as large."""
    if isinstance(number, int):
        return number >= 0
    region = current()
    if any(exponent and name and c < 0 for (exponent, name), c in number.parts.items()):
        return False
    powers = {exponent: c for (exponent, name), c in number.parts.items() if not name}
    linear, _ = as_linear(from_parts(p for p in number.parts.items() if p[0][1] and not p[0][0]))
    if (floor := region.minimum(linear)) is not None:
        powers[()] = powers.get((), 0) + floor
    else:
        for name, factor in linear:
            if factor < 0:
                # n ≤ s·2^(n - s) once n ≥ s ≥ 1.
                start = min(max(region.minimum(((name, 1),)) or 1, 1), 64)
                key = ((name, 1),)
                powers[key] = powers.get(key, 0) + Fraction(factor * start, 1 << start)
    for debt in sorted((e for e, c in powers.items() if c < 0), reverse=True):
        for fund in sorted(e for e, c in powers.items() if c > 0):
            gap = region.minimum(combine(fund, debt, 1, -1))
            if gap is not None and powers[debt] < 0:
                rate = Fraction(2) ** gap
                paid = min(powers[fund] * rate, -powers[debt])
                powers[debt] += paid
                powers[fund] -= paid / rate
        if powers[debt] < 0:
            return False
    return True
