"""Crystal's checked operators, on every pair of integer types.

Source: crystal-lang/crystal, `src/compiler/crystal/codegen/primitives.cr` and `src/int.cr`.
"""

from verify import (
    Op,
    Type,
    Types,
    Word,
    add,
    convert,
    div,
    eq,
    ge,
    gt,
    le,
    lt,
    ne,
    overflowing,
    plain,
    raise_if,
    rem,
    require,
    select,
    strategy,
    sub,
)
from verify import mul as multiply


@strategy(ops=[add, sub], types=Types.MIXED)
def extra_bit(op: Op, a: Word, b: Word) -> Word:
    """Compute at a width that holds both operands, with an extra bit where signedness differs.

    Crystal 0.35 to 1.16.
    """
    signed = a.signed or b.signed
    width = max(x.width + (signed and not x.signed) for x in (a, b))
    return checked_at(Type(width, signed), op, a, b)


@strategy(ops=[add, sub], types=Types.MIXED)
def bias(op: Op, a: Word, b: Word) -> Word:
    """Flip the receiver's top bit, so that both operands share one signedness.

    Crystal 1.17 and later (pull request 15878).
    """
    if a.signed == b.signed:
        return same_sign(op, a, b)
    return flip(same_sign(op, flip(a), b))


@strategy(ops=[add, sub], types=Types.MIXED)
def widen64(op: Op, a: Word, b: Word) -> Word:
    """Compute at 64 bits, unchecked, then test the range: receivers of up to 32 bits.

    Proposed in the review of pull request 15878; not in Crystal.
    """
    require(a.width <= 32 and (b.width <= 32 or (b.width == 64 and b.signed)))
    return at_64_bits(op, a, b)


@strategy(ops=[multiply], types=Types.MIXED)
def mul(a: Word, b: Word) -> Word:
    """Multiply at the wider width; with mixed signedness, multiply magnitudes."""
    if a.signed == b.signed:
        return product(a, b)
    if b.signed:
        raise_if((a != 0) & (b < 0))
        return product(a, b.as_unsigned())
    negative = a < 0
    magnitude = product(select(negative, -a, a).as_unsigned(), b)
    raise_if(magnitude > a.max.as_unsigned() + negative.to(magnitude.type))
    return select(negative, -magnitude, magnitude).as_signed()


@strategy(ops=[lt, le, gt, ge, eq, ne], types=Types.MIXED)
def compare(op: Op, a: Word, b: Word) -> Word:
    """Widen both operands, and settle mixed signedness by the signed operand's sign."""
    if b.signed and not a.signed:
        op, a, b = {lt: gt, le: ge, gt: lt, ge: le}.get(op, op), b, a
    wide = Type(max(a.width, b.width), a.signed and (b.signed or a.width > b.width))
    x, y = a.to(wide), b.to(wide)
    if a.signed == b.signed:
        return plain(op, x, y)
    if op in (lt, ne):
        return (x.as_signed() < 0) | plain(op, x, y)
    if op is le:
        return (x.as_signed() <= 0) | plain(op, x, y)
    return (x.as_signed() >= 0) & plain(op, x, y)


@strategy(ops=[convert], name="convert")
def checked_convert(a: Word, target: Type) -> Word:
    """Compare with the target's bounds, unless the target holds every value of the source."""
    loses_sign = a.signed and not target.signed
    if target.width < a.width or (
        a.signed != target.signed and (target.width == a.width or loses_sign)
    ):
        raise_if(out_of_range(a, target))
    return a.to(target)


def out_of_range(a: Word, target: Type) -> Word:
    below: Word = compare(lt, a, target.min)
    above: Word = compare(gt, a, target.max)
    return below | above


@strategy(ops=[div, rem])
def divide(op: Op, a: Word, b: Word) -> Word:
    """The library's `tdiv` and `remainder`: both raise on zero, and only `tdiv` on MIN and -1."""
    raise_if(b == 0)
    if a.signed and a == a.min and b == -1:
        raise_if(op is div)
        return a.type(0)
    return plain(op, a, b)


def flip(a: Word) -> Word:
    """Map a type's range onto that of the other signedness, in order."""
    return (a ^ a.as_signed().min.to(a.type)).as_signed(not a.signed)


def same_sign(op: Op, a: Word, b: Word) -> Word:
    if b.width > a.width and a.signed:
        narrowed: Word = checked_convert(plain(op, a.to(b.type), b), a.type)
        return narrowed
    result, overflow = overflowing(op, a, b.to(a.type))
    raise_if(overflow)
    if b.width > a.width:
        raise_if(b > a.max.to(b.type))
    return result


def product(a: Word, b: Word) -> Word:
    return checked_at(Type(max(a.width, b.width), a.signed), multiply, a, b)


def checked_at(wide: Type, op: Op, a: Word, b: Word) -> Word:
    exact, overflow = overflowing(op, a.to(wide), b.to(wide))
    result = exact.to(a.type)
    raise_if(overflow | (result.to(wide) != exact) if wide.width > a.width else overflow)
    return result


def at_64_bits(op: Op, a: Word, b: Word) -> Word:
    wide = Type(64, a.signed)
    exact = plain(op, a.to(wide), b.to(wide))
    raise_if(exact.to(a.type).to(wide) != exact if a.signed else exact > a.max.to(wide))
    return exact.to(a.type)
