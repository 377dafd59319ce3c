"""SQLite's portable 64-bit arithmetic. Source: sqlite/sqlite, `src/util.c` (00c6eca32c)."""

from verify import Types, Word, add, mul, no_wrap, raise_if, require, strategy, sub


def _negated(a: Word) -> Word:
    return no_wrap(sub, 0, a)


@strategy(ops=[add], types=Types.SIGNED)
def add_int64(a: Word, b: Word) -> Word:
    """`sqlite3AddInt64`: only operands of one sign can overflow."""
    require(a.width >= 2)
    if b >= 0:
        raise_if(a > 0 and no_wrap(sub, a.max, a) < b)
    else:
        raise_if(a < 0 and _negated(no_wrap(add, a, a.max)) > no_wrap(add, b, 1))
    return no_wrap(add, a, b)


@strategy(ops=[sub], types=Types.SIGNED)
def sub_int64(a: Word, b: Word) -> Word:
    """`sqlite3SubInt64`: add the negation, except for MIN, which has none."""
    if b == b.min:
        raise_if(a >= 0)
        return no_wrap(sub, a, b)
    result: Word = add_int64(a, _negated(b))
    return result


@strategy(ops=[mul], types=Types.SIGNED)
def mul_int64(a: Word, b: Word) -> Word:
    """`sqlite3MulInt64`: divide a bound, by cases on the signs."""
    if b > 0:
        raise_if(a > a.max / b or a < a.min / b)
    elif b < 0:
        if a > 0:
            raise_if(b < a.min / a)
        elif a < 0:
            raise_if(b == b.min or a == a.min or _negated(a) > a.max / _negated(b))
    return no_wrap(mul, a, b)
