"""Go's runtime. Source: golang/go, `src/internal/runtime/math/math.go` (76e7bfbb4e)."""

from verify import Checked, Types, Word, mul, strategy

from ._parts import half_width


@strategy(ops=[mul], types=Types.UNSIGNED, contract="overflowing")
def mul_uintptr(a: Word, b: Word) -> Checked:
    """Skip the division when both factors fit in half a word."""
    if a | b < 1 << half_width(a) or a == 0:
        return a * b, False
    return a * b, b > a.max / a
