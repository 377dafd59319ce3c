"""Java's exact arithmetic. Source: OpenJDK 25, `java/lang/Math.java`."""

from verify import Op, Types, Width, Word, add, mul, plain, raise_if, strategy, sub

from ._parts import double, half_width, magnitude, wrapping_quotient


@strategy(ops=[mul], types=Types.SIGNED)
def multiply_exact(a: Word, b: Word) -> Word:
    """The `long` version: divide back, unless both magnitudes are small."""
    return multiply_unless_small(a, b, half_width(a) - 1)


def multiply_unless_small(a: Word, b: Word, bits: Width) -> Word:
    result = a * b
    if (magnitude(a) | magnitude(b)).as_unsigned() >> bits != 0:
        raise_if((b != 0 and wrapping_quotient(result, b) != a) or (a == a.min and b == -1))
    return result


@strategy(ops=[mul], types=Types.SIGNED)
def multiply_exact_widen(a: Word, b: Word) -> Word:
    """The `int` version: multiply at twice the width, and cast back."""
    wide = double(a.type)
    exact = a.to(wide) * b.to(wide)
    raise_if(exact.to(a.type).to(wide) != exact)
    return exact.to(a.type)


@strategy(ops=[add, sub], types=Types.SIGNED)
def add_exact(op: Op, a: Word, b: Word) -> Word:
    """`addExact` and `subtractExact`: a test of sign bits."""
    r = plain(op, a, b)
    raise_if(((a ^ r) & (b ^ r) if op is add else (a ^ b) & (a ^ r)) < 0)
    return r
