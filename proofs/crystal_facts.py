"""Why biasing works, and that it changed nothing that a program can see."""

from collections.abc import Callable
from functools import partial

from verify.strategies.crystal import bias, extra_bit, flip, widen64

from verify import (
    Op,
    Types,
    Word,
    add,
    i8,
    i16,
    i64,
    lemma,
    raise_if,
    rewrite,
    sub,
    u8,
    u16,
)

lemma(
    "bias_is_its_own_inverse", lambda a: flip(flip(a)) == a, doc="Flipping twice changes nothing."
)
lemma(
    "bias_keeps_order",
    lambda a, b: (flip(a) < flip(b)) == (a < b),
    doc="Flipping maps one signedness onto the other in order.",
)

for op in (add, sub):
    before, after = partial(extra_bit.body, op), partial(bias.body, op)
    rewrite(
        f"bias_replaces_extra_bit_{op}",
        before,
        after,
        types=Types.MIXED,
        doc="The new lowering refines the old one.",
    )
    rewrite(
        f"extra_bit_replaces_bias_{op}",
        after,
        before,
        types=Types.MIXED,
        doc="The old lowering refines the new one.",
    )


def three_sums(lowering: Callable[[Op, Word, Word], Word], *operands: Word) -> Word:
    """(u16 + i8) + (u8 + u16) + (i8 + i16), each sum checked against its receiver's range."""
    first, second, third = (lowering(add, *operands[at : at + 2]) for at in (0, 2, 4))
    return lowering(add, lowering(add, first, second), third)


def _exact_sum(op: Op, a: Word, b: Word) -> Word:
    total = a.to(i64) + b.to(i64)
    raise_if((total < a.min.to(i64)) | (total > a.max.to(i64)))
    return total.to(a.type)


def _expression(lowering: Callable[[Op, Word, Word], Word]) -> Callable[..., Word]:
    return lambda a, b, c, d, e, f: three_sums(lowering, a, b, c, d, e, f)


for lowering in (extra_bit, bias, widen64):
    rewrite(
        f"three_sums_{lowering.name}",
        _expression(_exact_sum),
        _expression(lowering),
        types=[(u16, i8, u8, u16, i8, i16)],
        doc="(u16 + i8) + (u8 + u16) + (i8 + i16), composed from the strategy, is the exact one.",
    )
