"""Zig's compiler_rt. Source: ziglang/zig, `lib/compiler_rt/mulo.zig` (0e387f8dc2)."""

from verify import Checked, Types, Word, mul, strategy

from ._parts import double


@strategy(ops=[mul], types=Types.SIGNED, contract="overflowing")
def mulo_divide_back(a: Word, b: Word) -> Checked:
    """Divide the wrapped product by one factor, once MIN / -1 is ruled out."""
    result = a * b
    return result, (a < 0 and b == b.min) or (a != 0 and result / a != b)


@strategy(ops=[mul], types=Types.SIGNED, contract="overflowing")
def mulo_widen(a: Word, b: Word) -> Checked:
    """Multiply at twice the width, and compare with the bounds."""
    wide = double(a.type)
    exact = a.to(wide) * b.to(wide)
    return exact.to(a.type), exact < a.min.to(wide) or exact > a.max.to(wide)
