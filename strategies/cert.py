"""The CERT C rules INT30-C and INT32-C, which test before they operate.

Source: the rules as reproduced in github/codeql-coding-standards, `c/cert/src/rules`.
"""

from verify import (
    Op,
    Overflow,
    Types,
    Word,
    add,
    div,
    mul,
    neg,
    no_wrap,
    plain,
    raise_if,
    rem,
    shl,
    strategy,
    sub,
)

from ._parts import double


@strategy(ops=[add, sub, mul], types=Types.UNSIGNED)
def unsigned(op: Op, a: Word, b: Word) -> Word:
    """INT30-C. Its example divides by a constant; a variable divisor needs the test for zero."""
    if op is mul:
        raise_if(b != 0 and a > a.max / b)
    else:
        raise_if(a.max - a < b if op is add else a < b)
    return plain(op, a, b)


@strategy(ops=[add, sub], types=Types.SIGNED)
def signed_add(op: Op, a: Word, b: Word) -> Word:
    """INT32-C: move the bound by the right operand, on the side where that is safe."""
    if op is add:
        raise_if((b > 0 and a > no_wrap(sub, a.max, b)) or (b < 0 and a < no_wrap(sub, a.min, b)))
    else:
        raise_if((b > 0 and a < no_wrap(add, a.min, b)) or (b < 0 and a > no_wrap(add, a.max, b)))
    return no_wrap(op, a, b)


@strategy(ops=[mul], types=Types.SIGNED)
def signed_mul(a: Word, b: Word) -> Word:
    """INT32-C: one division for each combination of signs."""
    if a > 0:
        raise_if(a > a.max / b if b > 0 else b < a.min / a)
    else:
        raise_if(a < a.min / b if b > 0 else a != 0 and b < a.max / a)
    return no_wrap(mul, a, b)


@strategy(ops=[mul], types=Types.SIGNED)
def signed_mul_widen(a: Word, b: Word) -> Word:
    """INT32-C, where a type of twice the width exists."""
    wide = double(a.type)
    exact = no_wrap(mul, a.to(wide), b.to(wide))
    if exact > a.max.to(wide) or exact < a.min.to(wide):
        raise Overflow
    return exact.to(a.type)


@strategy(ops=[neg], types=Types.SIGNED)
def negate(a: Word) -> Word:
    """INT32-C: only MIN has no negation."""
    raise_if(a == a.min)
    return no_wrap(sub, 0, a)


@strategy(ops=[div, rem], types=Types.SIGNED, policies=["min-rem-signals"])
def divide(op: Op, a: Word, b: Word) -> Word:
    """INT32-C and INT33-C. C leaves MIN % -1 undefined, so that is refused too."""
    raise_if(b == 0 or (a == a.min and b == -1))
    return plain(op, a, b)


@strategy(ops=[shl], types=Types.SIGNED, policies=["negative-shift-signals", "wide-shift-signals"])
def shift_left(a: Word, b: Word) -> Word:
    """INT32-C. As C requires, it refuses a negative receiver and a count of the width or more."""
    raise_if(a < 0 or b < 0 or b.as_unsigned() >= a.width or a > a.max >> b)
    return no_wrap(shl, a, b)
