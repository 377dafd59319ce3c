"""Lowerings of Crystal's operators that are wrong, each with the types where it is."""

from verify.strategies.crystal import at_64_bits, out_of_range

from verify import (
    Op,
    Type,
    Types,
    Word,
    add,
    convert,
    mul,
    overflowing,
    raise_if,
    require,
    strategy,
    sub,
)


def _before_0_35_is_wrong(op: Op, a: Type, b: Type) -> bool:
    signed, unsigned = (a, b) if a.signed else (b, a)
    if a.signed == b.signed:
        return False
    return not signed.width > unsigned.width


@strategy(ops=[add, sub, mul], types=Types.MIXED, wrong=_before_0_35_is_wrong)
def before_0_35(op: Op, a: Word, b: Word) -> Word:
    """Compute in the wider operand's type, whatever the other's signedness.

    Fixed by crystal-lang/crystal pull request 9403.
    """
    wide = b.type if b.width > a.width else a.type
    exact, overflow = overflowing(op, a.to(wide), b.to(wide))
    raise_if(overflow | out_of_range(exact, a.type))
    return exact.to(a.type)


@strategy(ops=[convert], wrong=lambda op, a, b: a.signed and not b.signed and b.width > a.width)
def convert_before_0_36(a: Word, target: Type) -> Word:
    """Widening a negative value to an unsigned type went untested. Fixed by commit 9f190bc384."""
    if target.width < a.width or (target.width == a.width and a.signed != target.signed):
        raise_if(out_of_range(a, target))
    return a.to(target)


@strategy(ops=[add, sub], types=Types.MIXED, wrong=True)
def widen64_stretched(op: Op, a: Word, b: Word) -> Word:
    """`crystal.widen64` on the other pairs of at most 64 bits, where it has no room to spare."""
    require(a.width <= 64 and b.width <= 64)
    require(a.width == 64 or (b.width == 64 and not b.signed))
    result: Word = at_64_bits(op, a, b)
    return result
