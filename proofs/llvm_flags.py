"""What overflow flags allow an optimiser, and what they don't."""

from collections.abc import Callable
from functools import partial

from verify import Op, Types, Word, add, flagged, mul, plain, require, rewrite, shl, sub


def _with(op: Op, *flags: str) -> Callable[[Word, Word], Word]:
    return lambda a, b: flagged(op, a, b, *flags)


for op in (add, sub, mul, shl):
    for flag, other, types in (("nsw", "nuw", Types.SIGNED), ("nuw", "nsw", Types.UNSIGNED)):
        bare, one, both = partial(plain, op), _with(op, flag), _with(op, flag, other)
        rewrite(f"drop_{flag}_{op}", one, bare, types=types, doc="Dropping a flag is safe.")
        rewrite(
            f"drop_{other}_keep_{flag}_{op}",
            both,
            one,
            types=types,
            doc="So is dropping one of two.",
        )
        rewrite(f"add_{flag}_{op}", bare, one, types=types, wrong=True, doc="Adding a flag is not.")


def _integer_address(base: Word, index: Word) -> Word:
    require(base.width >= 4)
    return base + index * 4


def _element_address(base: Word, index: Word, inbounds: bool) -> Word:
    """The offset arithmetic of `getelementptr i32`, as the LangRef gives it.

    With `inbounds`, the scaled index must not wrap as a signed number, nor the address as an
    unsigned one. That the address must also stay within its object could only add poison.
    """
    if not inbounds:
        return base + (index << 2)
    offset = flagged(mul, index.as_signed(), 4, "nsw").as_unsigned()
    if offset.as_signed() < 0:
        return flagged(sub, base, -offset, "nuw")
    return flagged(add, base, offset, "nuw")


rewrite(
    "raise_to_plain_address",
    _integer_address,
    lambda base, index: _element_address(base, index, inbounds=False),
    types=Types.UNSIGNED,
    doc="Wrapping arithmetic may become a plain `getelementptr`.",
)
rewrite(
    "raise_to_inbounds_address",
    _integer_address,
    lambda base, index: _element_address(base, index, inbounds=True),
    types=Types.UNSIGNED,
    wrong=True,
    doc="It may not become an `inbounds` one.",
)
