"""Solidity's checked arithmetic, for whole bytes up to the EVM's 256-bit word.

Source: ethereum/solidity, `libsolidity/codegen/YulUtilFunctions.cpp` (a83ea40827).
"""

from verify import Op, Type, Word, add, mul, plain, raise_if, require, select, strategy, sub

from ._parts import wrapping_quotient

WORD = 256
WIDTHS = (8, 16, 32, 64, 128, 136, 248, 256)


def _cleaned(a: Word) -> Word:
    require(a.width % 8 == 0 and a.width <= WORD)
    return a.to(Type(WORD, a.signed))


@strategy(ops=[add, sub], widths=WIDTHS)
def checked_add(op: Op, a: Word, b: Word) -> Word:
    """Compare with the type's bounds; at the full word, compare with an operand."""
    x, y = _cleaned(a), _cleaned(b)
    t = plain(op, x, y)
    if a.width < WORD:
        above = t > _cleaned(a.max)
        raise_if((t < _cleaned(a.min)) | above if a.signed else above)
    elif not a.signed:
        raise_if(x > t if op is add else t > x)
    elif op is add:
        raise_if((t < y) ^ (x < 0))
    else:
        raise_if(((y < 0) & (t < x)) | ((y >= 0) & (t > x)))
    return t.to(a.type)


@strategy(ops=[mul], widths=WIDTHS)
def checked_mul(a: Word, b: Word) -> Word:
    """Up to half a word the product is exact; above that, divide it back."""
    x, y = _cleaned(a), _cleaned(b)
    raw = x * y
    product = _cleaned(raw.to(a.type))
    if 2 * a.width <= WORD:
        raise_if(product != raw)
    else:
        if a.signed and a.width == WORD:
            raise_if((x < 0) & (y == y.min))
        # The EVM divides whatever the divisor is, and gives 0 for zero.
        quotient = select(x == 0, x, wrapping_quotient(product, select(x == 0, x.type(1), x)))
        raise_if((x != 0) & (quotient != y))
    return product.to(a.type)
