"""Tests after Warren's Hacker's Delight.

Sources: the sign-bit tests as OpenJDK's `Math.java` and Go's `math.go` use them, with the borrow
of unsigned subtraction added by analogy; `multover.c.txt` in hcs0/Hackers-Delight (2bcb559da6).
"""

from verify import (
    Checked,
    Op,
    Types,
    Word,
    add,
    leading_zeros,
    mul,
    plain,
    raise_if,
    require,
    strategy,
    sub,
)

from ._parts import top_bit


@strategy(ops=[add, sub], contract="overflowing")
def sign_bits(op: Op, a: Word, b: Word) -> Checked:
    """Overflow is a bitwise function of the top bits of the operands and the result."""
    r = plain(op, a, b)
    if a.signed:
        return r, top_bit((a ^ r) & (b ^ r) if op is add else (a ^ b) & (a ^ r))
    return r, top_bit((a & b) | ((a | b) & ~r) if op is add else (~a & b) | (~(a ^ b) & r))


@strategy(ops=[mul], types=Types.UNSIGNED)
def mul_by_leading_zeros(a: Word, b: Word) -> Word:
    """Leading zeros settle all but a narrow band, where half the product still fits."""
    require(a.width >= 3)
    raise_if(leading_zeros(a) + leading_zeros(b) <= a.width - 2)
    half = a * (b >> 1)
    raise_if(top_bit(half))
    result = half + half
    if b & 1 != 0:
        result += a
        raise_if(result < a)
    return result
