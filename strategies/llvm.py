"""LLVM's own forms: instruction flags, intrinsics, the legalizer's expansions and compiler-rt.

Sources: llvm/llvm-project, `TargetLowering.cpp` (e8402c8038), `LegalizeIntegerTypes.cpp`
(3c0c215a53) and `compiler-rt/lib/builtins`.
"""

from verify import (
    Checked,
    Op,
    Overflow,
    Type,
    Types,
    Word,
    absolute,
    add,
    div,
    leading_zeros,
    maximum,
    minimum,
    mul,
    neg,
    no_wrap,
    overflowing,
    plain,
    raise_if,
    rem,
    require,
    saturating,
    select,
    shl,
    strategy,
    sub,
)

from ._parts import double, half_width, halves, joined, sign_mask, top_bit

ARITHMETIC = [add, sub, mul]


def _count_in_range(a: Word, b: Word) -> Word:
    return b.as_unsigned() <= a.width - 1


def _promoted(type: Type) -> Type:
    """Any wider type is a valid promotion. One bit more leaves the least room for error."""
    return Type(type.width + 1, type.signed)


# The five overflow behaviours, and trapping.


@strategy(ops=[*ARITHMETIC, div], contract="wrapping")
def wrapping(op: Op, a: Word, b: Word) -> Word:
    """Two's complement. Division traps on zero, and must step around MIN / -1."""
    if op is div:
        raise_if(b == 0)
        if a.signed and b == -1:
            return -a
    return plain(op, a, b)


@strategy(ops=[*ARITHMETIC, div], contract="undefined", tight=True)
def undefined(op: Op, a: Word, b: Word) -> Word:
    """`nsw`, `nuw` and the bare division: poison or undefined just on overflow or a 0 divisor."""
    return no_wrap(op, a, b)


@strategy(ops=[rem], contract="undefined", policies=["min-rem-signals"], tight=True)
def undefined_rem(a: Word, b: Word) -> Word:
    """The bare remainder, which is also undefined for MIN rem -1, although 0 is in range."""
    return a % b


@strategy(ops=[*ARITHMETIC, div], contract="saturating", name="saturating")
def saturated(op: Op, a: Word, b: Word) -> Word:
    """The `sat` intrinsics. Division has none: it traps on zero, and clamps MIN / -1."""
    if op is not div:
        return saturating(op, a, b)
    raise_if(b == 0)
    return a.max if a.signed and (a == a.min) & (b == -1) else a / b


@strategy(ops=[*ARITHMETIC, div], types=Types.SIGNED)
def trapping(op: Op, a: Word, b: Word) -> Word:
    """As a front end lowers `-ftrapv`: the intrinsic, and a branch to a trap."""
    if op is div:
        raise_if((b == 0) | ((a == a.min) & (b == -1)))
        return a / b
    result, overflow = overflowing(op, a, b)
    raise_if(overflow)
    return result


@strategy(ops=ARITHMETIC, contract="overflowing")
def intrinsic(op: Op, a: Word, b: Word) -> Checked:
    """The `with.overflow` intrinsics."""
    return overflowing(op, a, b)


# Overflow at a legal width.


@strategy(ops=[add, sub], contract="overflowing")
def expand_add(op: Op, a: Word, b: Word) -> Checked:
    """Compare the result with the left operand."""
    result = plain(op, a, b)
    if not a.signed:
        return result, result < a if op is add else result > a
    return result, (result < a) ^ (b < 0 if op is add else b > 0)


@strategy(
    ops=[add],
    types=Types.UNSIGNED,
    contract="overflowing",
    given=lambda a, b: (b == 1) | (b == b.max),
)
def expand_add_constant(a: Word, b: Word) -> Checked:
    """Adding 1 overflows when it gives zero; adding all ones, unless the other operand is zero."""
    result = a + b
    return result, result == 0 if b == 1 else a != 0


@strategy(ops=[add, sub], types=Types.SIGNED, contract="overflowing")
def expand_add_by_saturation(op: Op, a: Word, b: Word) -> Checked:
    """Where saturation is native: overflow is where it differs from wrapping."""
    result = plain(op, a, b)
    return result, result != saturating(op, a, b)


def _log2(b: Word) -> Word:
    return b.width - 1 - leading_zeros(b)


@strategy(ops=[mul], contract="overflowing", given=lambda a, b: b == 1 << _log2(b))
def expand_mul_power_of_two(a: Word, b: Word) -> Checked:
    """Shift left, and see whether shifting back restores the operand."""
    require(a.width >= 2)
    count = _log2(b)
    result = a << count
    if a.signed and b != b.min:
        return result, result >> count != a
    return result, result.as_unsigned() >> count.as_unsigned() != a.as_unsigned()


def _wide_product(a: Word, b: Word) -> tuple[Word, Word]:
    high, low = halves(a.to(double(a.type)) * b.to(double(a.type)))
    return high, low.to(a.type)


def four_limb_product(a: Word, b: Word) -> tuple[Word, Word]:
    """The high and low words of a product, with no type wider than the operands'."""
    half = half_width(a)
    mask = a.type((1 << half) - 1)
    al, bl, ah, bh = a & mask, b & mask, a >> half, b >> half
    t = al * bl
    u = ah * bl + (t.as_unsigned() >> half).to(a.type)
    v = al * bh + (u & mask)
    return ah * bh + (u >> half) + (v >> half), (t & mask) + (v << half)


def _high_word_matters(high: Word, low: Word) -> Word:
    return high != (sign_mask(low) if low.signed else 0)


@strategy(ops=[mul], contract="overflowing")
def expand_mul_wide(a: Word, b: Word) -> Checked:
    """Form the double-width product, and test its high word."""
    high, low = _wide_product(a, b)
    return low, _high_word_matters(high, low)


@strategy(ops=[mul], contract="overflowing")
def expand_mul_limbs(a: Word, b: Word) -> Checked:
    """The same, with the product built from four half-width limbs."""
    high, low = four_limb_product(a, b)
    return low, _high_word_matters(high, low)


@strategy(ops=[mul], types=Types.MIXED, contract="overflowing")
def mixed_mul_widened(a: Word, b: Word) -> Checked:
    """Not shipped: promotion, carried over to mixed operands, to where the product is exact."""
    require(a.type != b.type)
    wide = Type(a.width + b.width, a.signed or b.signed)
    exact = a.to(wide) * b.to(wide)
    return exact.to(a.type), exact.to(a.type).to(wide) != exact


# Overflow at a type that is too narrow or too wide.


@strategy(ops=ARITHMETIC, contract="overflowing")
def promote(op: Op, a: Word, b: Word) -> Checked:
    """Compute in a wider type, and see whether the result survives truncation."""
    wide = _promoted(a.type)
    if op is not mul:
        exact = plain(op, a.to(wide), b.to(wide))
        return exact.to(a.type), exact.to(a.type).to(wide) != exact
    exact, overflow = overflowing(mul, a.to(wide), b.to(wide))
    lost = exact.to(a.type).to(wide) != exact if a.signed else exact >> a.width != 0
    return exact.to(a.type), overflow | lost


@strategy(ops=[add, sub], contract="overflowing")
def split_add_with_carry(op: Op, a: Word, b: Word) -> Checked:
    """Two half-width steps, the second taking the first's carry."""
    (ah, al), (bh, bl) = halves(a), halves(b)
    low, carry = overflowing(op, al, bl)
    # IR has no carry-in instruction, so that step is spelt out with two spare bits.
    step = Type(ah.width + 2, True)
    high = plain(op, plain(op, ah.to(step), bh.to(step)), carry.to(step))
    return joined(high.to(ah.type), low), high.to(ah.type).to(step) != high


@strategy(ops=[add, sub], types=Types.SIGNED, contract="overflowing")
def split_add_by_signs(op: Op, a: Word, b: Word) -> Checked:
    """Without carry instructions: compare the signs of the operands and the result."""
    result = plain(op, a, b)
    return result, top_bit((~(a ^ b) if op is add else a ^ b) & (a ^ result))


@strategy(ops=[mul], types=Types.UNSIGNED, contract="overflowing")
def split_mul(a: Word, b: Word) -> Checked:
    """Three half-width products; the fourth would overflow unless it is zero."""
    (ah, al), (bh, bl) = halves(a), halves(b)
    x, x_overflows = overflowing(mul, ah, bl)
    y, y_overflows = overflowing(mul, bh, al)
    zh, zl = halves(al.to(a.type) * bl.to(a.type))
    high, carry = overflowing(add, zh, x + y)
    return joined(high, zl), ((ah != 0) & (bh != 0)) | x_overflows | y_overflows | carry


# Saturation.


@strategy(ops=[add, sub], types=Types.UNSIGNED, contract="saturating")
def saturate_by_min_max(op: Op, a: Word, b: Word) -> Word:
    """Where umin and umax are native: limit the left operand first."""
    return minimum(a, ~b) + b if op is add else maximum(a, b) - b


@strategy(ops=[add, sub], contract="saturating")
def saturate_by_select(op: Op, a: Word, b: Word) -> Word:
    """Select the bound on overflow. A signed result's wrapped sign tells which bound."""
    result, overflow = overflowing(op, a, b)
    if a.signed:
        return select(overflow, sign_mask(result) ^ a.min, result)
    return select(overflow, a.max if op is add else a.min, result)


@strategy(ops=[add, sub], types=Types.UNSIGNED, contract="saturating")
def saturate_by_mask(op: Op, a: Word, b: Word) -> Word:
    """Where true is all ones: use the flag as a mask."""
    result, overflow = overflowing(op, a, b)
    mask = overflow.as_signed().to(a.type)
    return result | mask if op is add else result & ~mask


@strategy(ops=[add, sub], types=Types.SIGNED, contract="saturating")
def saturate_known_left_sign(op: Op, a: Word, b: Word) -> Word:
    """Where the left operand's sign is known, only one bound can be hit."""
    result, overflow = overflowing(op, a, b)
    return select(overflow, a.max if a >= 0 else a.min, result)


@strategy(ops=[add, sub], types=Types.SIGNED, contract="saturating")
def saturate_known_right_sign(op: Op, a: Word, b: Word) -> Word:
    """Likewise where the right operand's sign is known."""
    result, overflow = overflowing(op, a, b)
    return select(overflow, a.max if (b >= 0 if op is add else b < 0) else a.min, result)


@strategy(ops=[add, sub], contract="saturating")
def saturate_promoted(op: Op, a: Word, b: Word) -> Word:
    """Compute in a wider type, and clamp."""
    wide = _promoted(a.type)
    x, y = a.to(wide), b.to(wide)
    if a.signed:
        return maximum(minimum(plain(op, x, y), a.max.to(wide)), a.min.to(wide)).to(a.type)
    return (minimum(x + y, a.max.to(wide)) if op is add else saturating(sub, x, y)).to(a.type)


@strategy(ops=ARITHMETIC, contract="saturating")
def saturate_promoted_by_shift(op: Op, a: Word, b: Word) -> Word:
    """Move the operands to the top of a wider type, saturate there, and shift back."""
    require(a.signed or op is mul)
    wide = _promoted(a.type)
    gap = wide.width - a.width
    x, y = a.to(wide) << gap, b.to(wide) if op is mul else b.to(wide) << gap
    return (saturating(op, x, y) >> gap).to(a.type)


@strategy(ops=[shl], contract="saturating", given=_count_in_range)
def saturate_shl(a: Word, b: Word) -> Word:
    """Shift, shift back, and select the bound if bits were lost."""
    result = a << b
    return select(result >> b == a, result, select(a < 0, a.min, a.max) if a.signed else a.max)


@strategy(ops=[shl], contract="saturating", given=_count_in_range)
def saturate_shl_promoted(a: Word, b: Word) -> Word:
    """Move the operand to the top of a wider type, saturate there, and shift back."""
    wide = _promoted(a.type)
    gap = wide.width - a.width
    return (saturating(shl, a.to(wide) << gap, b.as_unsigned().to(wide)) >> gap).to(a.type)


@strategy(ops=[mul], contract="saturating")
def saturate_mul_by_flag(a: Word, b: Word) -> Word:
    """From the overflow flag, with the operands' signs choosing the bound."""
    result, overflow = overflowing(mul, a, b)
    return select(overflow, select(top_bit(a ^ b), a.min, a.max) if a.signed else a.max, result)


@strategy(ops=[mul], contract="saturating")
def saturate_mul_by_high_word(a: Word, b: Word) -> Word:
    """From the double-width product, with its sign choosing the bound."""
    high, low = _wide_product(a, b)
    bound = select(high < 0, a.min, a.max) if a.signed else a.max
    return select(_high_word_matters(high, low), bound, low)


# compiler-rt.


def _magnitude(a: Word) -> Word:
    sign = sign_mask(a)
    return no_wrap(sub, a ^ sign, sign)


@strategy(ops=[mul], types=Types.SIGNED, contract="overflowing")
def rt_mulo(a: Word, b: Word) -> Checked:
    """`__mulodi4` and its kin: set MIN aside, then divide a bound by a magnitude."""
    require(a.width >= 3)
    result = a * b
    if a == a.min:
        return result, (b != 0) & (b != 1)
    if b == b.min:
        return result, (a != 0) & (a != 1)
    x, y = _magnitude(a), _magnitude(b)
    if x < 2 or y < 2:
        return result, False
    return result, x > a.max / y if sign_mask(a) == sign_mask(b) else x > a.min / -y


@strategy(ops=[mul], types=Types.SIGNED)
def rt_mulv(a: Word, b: Word) -> Word:
    """`__mulvdi3`: the same tests, then abort."""
    raise_if(rt_mulo(a, b)[1])
    return no_wrap(mul, a, b)


@strategy(ops=[add, sub], types=Types.SIGNED)
def rt_addv(op: Op, a: Word, b: Word) -> Word:
    """`__addvdi3` and `__subvdi3`: the result must move as the right operand's sign says."""
    result = plain(op, a, b)
    if op is add:
        raise_if(result < a if b >= 0 else result >= a)
    else:
        raise_if(result > a if b >= 0 else result <= a)
    return result


@strategy(ops=[neg, absolute], types=Types.SIGNED)
def rt_negv(op: Op, a: Word) -> Word:
    """`__negvdi2` and `__absvdi2`: only MIN overflows."""
    if a == a.min:
        raise Overflow
    return no_wrap(sub, 0, a) if op is neg else _magnitude(a)
