from verify import Overflow, Types, add, mul, no_wrap, rewrite, strategy


@strategy(ops=[add], types=Types.UNSIGNED)
def compare_with_operand(a, b):
    """A sum that wrapped is smaller than its operand."""
    total = a + b
    return total, total < a


@strategy(ops=[mul], types=Types.UNSIGNED)
def divide_first(a, b):
    """Test before multiplying, and never return on overflow."""
    if b != 0 and a > a.max / b:
        raise Overflow
    return a * b


rewrite(
    "cancel_constant",
    lambda x, y, C: no_wrap(mul, x, C) == no_wrap(mul, y, C),
    lambda x, y, C: x == y,
    given=lambda x, y, C: C != 0,
)
