"""Rust's compiler-builtins and core library.

Sources: rust-lang/compiler-builtins, `src/int/mul.rs` and `addsub.rs` (6474adc720); Rust 1.95,
`core/src/num/int_macros.rs` and `uint_macros.rs`.
"""

from verify import (
    Checked,
    Op,
    Type,
    Types,
    Word,
    add,
    mul,
    overflowing,
    plain,
    select,
    strategy,
    sub,
)

from ._parts import half_width, halves, magnitude, top_bit


@strategy(ops=[mul], contract="overflowing")
def builtins_mul(a: Word, b: Word) -> Checked:
    """By cases on which high halves are zero; signed operands go through their magnitudes."""
    if not a.signed:
        return _unsigned_product(a, b)
    if a == 0 or b == 0:
        return a.type(0), False
    negative = (a < 0) ^ (b < 0)
    product, overflow = _unsigned_product(magnitude(a).as_unsigned(), magnitude(b).as_unsigned())
    result = select(negative, -product, product).as_signed()
    return result, ((result < 0) != negative) | overflow


def _unsigned_product(a: Word, b: Word) -> Checked:
    a_is_short, b_is_short = halves(a)[0] == 0, halves(b)[0] == 0
    if a_is_short:
        return (a * b, False) if b_is_short else _short_by_long(a, b)
    return _short_by_long(b, a) if b_is_short else (a * b, True)


def _short_by_long(short: Word, long: Word) -> Checked:
    x, (yh, yl), whole = halves(short)[1], halves(long), short.type
    vh, vl = halves(x.to(whole) * yh.to(whole))
    result, carry = overflowing(add, x.to(whole) * yl.to(whole), vl.to(whole) << half_width(short))
    return result, carry | (vh != 0)


@strategy(ops=[add, sub], contract="overflowing")
def builtins_add(op: Op, a: Word, b: Word) -> Checked:
    """The result must move the way that the right operand's sign says."""
    result = plain(op, a, b)
    return result, (b < 0) ^ (result < a if op is add else a < result)


@strategy(ops=[add, sub], types=Types.OPPOSITE, contract="overflowing")
def mixed_sign(op: Op, a: Word, b: Word) -> Checked:
    """`overflowing_add_signed` and kin: the same-type flag, flipped by the operand's top bit."""
    result, overflow = overflowing(op, a, b.to(a.type))
    return result, overflow ^ top_bit(b)


@strategy(ops=[sub], types=Types.UNSIGNED, result=lambda a, b: Type(a.width, True))
def checked_signed_diff(a: Word, b: Word) -> Checked:
    """The signed difference of unsigned operands: its sign must agree with their order."""
    result = (a - b).as_signed()
    return result, (a >= b) == (result < 0)
