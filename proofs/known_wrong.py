"""Variants of the catalogue's lowerings that look right, or were once shipped, and are wrong."""

from verify.strategies._parts import double, half_width, halves, magnitude
from verify.strategies.java import multiply_unless_small
from verify.strategies.mlton import transfer

from verify import (
    Checked,
    Type,
    Types,
    Word,
    add,
    mul,
    no_wrap,
    overflowing,
    raise_if,
    require,
    rewrite,
    select,
    strategy,
    sub,
)


@strategy(ops=[mul], types=Types.SIGNED, given=lambda a, b: b == -2, wrong=True)
def mlton_double_then_negate(a: Word, b: Word) -> Word:
    """Multiplying by -2 in the order that the message of MLton's commit a410df47c gives."""
    result: Word = transfer(sub, a.type(0), transfer(add, a, a))
    return result


@strategy(ops=[mul], types=Types.SIGNED, given=lambda a, b: b == 4, wrong=True)
def mlton_shift_for_product(a: Word, b: Word) -> Word:
    """A product by 4 became a shift before fusion, whose overflow flag sees only the last step."""
    raise_if(((a << 1) ^ (a << 2)) < 0)
    return a << 2


@strategy(ops=[mul], types=Types.SIGNED, wrong=True)
def java_half_word_shortcut(a: Word, b: Word) -> Word:
    """`multiplyExact` skipping the division for magnitudes of half a word, one bit too many."""
    result: Word = multiply_unless_small(a, b, half_width(a))
    return result


@strategy(ops=[mul], types=Types.SIGNED, wrong=True)
def java_with_c_division(a: Word, b: Word) -> Word:
    """`multiplyExact` moved to C or LLVM, where its MIN / -1 is undefined."""
    result = a * b
    if (magnitude(a) | magnitude(b)).as_unsigned() >> half_width(a) - 1 != 0:
        raise_if((b != 0 and result / b != a) or (a == a.min and b == -1))
    return result


@strategy(ops=[mul], types=Types.UNSIGNED, wrong=True)
def cert_unguarded_division(a: Word, b: Word) -> Word:
    """INT30-C's example with a variable divisor, which may be zero."""
    raise_if(a > a.max / b)
    return a * b


@strategy(ops=[mul], types=Types.SIGNED, contract="overflowing", wrong=True)
def rt_mulo_signed_product(a: Word, b: Word) -> Checked:
    """`__mulodi4` taken at its word: it forms the result by C's signed multiplication."""
    return no_wrap(mul, a, b), overflowing(mul, a, b)[1]


@strategy(ops=[mul], contract="overflowing", wrong=True)
def llvm_promote_without_flag(a: Word, b: Word) -> Checked:
    """A promoted product that ignores overflow in a type less than twice as wide."""
    wide = Type(a.width + 1, a.signed)
    exact = a.to(wide) * b.to(wide)
    return exact.to(a.type), exact.to(a.type).to(wide) != exact


def _scale(a: Word) -> Word:
    require(a.width % 4 == 0)
    return a.type(3 * a.width // 4)


def _fixed_point_product(a: Word, b: Word) -> Word:
    wide = double(a.type)
    exact = (a.to(wide) * b.to(wide)) >> _scale(a).to(wide)
    return select(exact > a.max.to(wide), a.max, exact.to(a.type))


def _split_fixed_point_product(a: Word, b: Word, quarter: int) -> Word:
    wide = double(a.type)
    product = a.to(wide) * b.to(wide)
    tested = halves(halves(product)[0])[3 - quarter]
    overflow = tested >> (_scale(a) - half_width(a)).to(tested.type) != 0
    return select(overflow, a.max, (product >> _scale(a).to(wide)).to(a.type))


rewrite(
    "llvm_split_fixed_point",
    _fixed_point_product,
    lambda a, b: _split_fixed_point_product(a, b, quarter=2),
    types=Types.UNSIGNED,
    wrong=True,
    doc="LLVM 14 to 22 split `umul.fix.sat` and test the product's third quarter for overflow.",
)
rewrite(
    "llvm_split_fixed_point_repaired",
    _fixed_point_product,
    lambda a, b: _split_fixed_point_product(a, b, quarter=3),
    types=Types.UNSIGNED,
    doc="Testing the top quarter is right.",
)
