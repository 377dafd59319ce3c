"""Counting loops under each overflow behaviour, for any trip count."""

from collections.abc import Callable
from functools import partial

from verify import (
    Op,
    Type,
    Types,
    Word,
    add,
    le,
    leading_zeros,
    lemma,
    loop,
    lt,
    mul,
    no_wrap,
    overflowing,
    plain,
    raise_if,
    rewrite,
    select,
    strategy,
)

# Induction needs concrete widths, and a sweep of them would take minutes.
loop_rewrite, loop_lemma = partial(rewrite, every_width=False), partial(lemma, every_width=False)


def _trips(test: Op, increment: Callable[[Op, Word, int], Word]) -> Callable[[Word], Word]:
    """How often the body of `for (i = 0; i <test> N; ++i)` runs, counted in a wider type."""

    def count(N: Word) -> Word:
        _, trips = loop(
            lambda i, trips: plain(test, i, N),
            lambda i, trips: (increment(add, i, 1), trips + 1),
            i=N.type(0),
            trips=_counter(N)(0),
        )
        return trips

    return count


def _counter(N: Word) -> Type:
    return Type(N.width + 2, True)


def _n_plus_1(N: Word) -> Word:
    return select(N < 0, _counter(N)(0), N.to(_counter(N)) + 1)


def _checked(op: Op, a: Word, b: int) -> Word:
    result, overflow = overflowing(op, a, b)
    raise_if(overflow)
    return result


loop_rewrite(
    "inclusive_undefined",
    _trips(le, no_wrap),
    _n_plus_1,
    doc="`for (i = 0; i <= N; ++i)` runs N + 1 times when overflow is undefined.",
)
loop_rewrite(
    "inclusive_wrapping", _n_plus_1, _trips(le, plain), wrong=True, doc="Not when it wraps."
)
loop_lemma(
    "inclusive_wrapping_is_endless",
    _trips(le, plain),
    given=lambda N: N.max == N,
    endless=True,
    doc="When overflow wraps, it runs forever at N = MAX.",
)
loop_lemma(
    "inclusive_wrapping_is_always_endless",
    _trips(le, plain),
    endless=True,
    wrong=True,
    doc="But only there.",
)
loop_rewrite(
    "exclusive_needs_no_check",
    lambda N: select(N < 0, _counter(N)(0), N.to(_counter(N))),
    _trips(lt, _checked),
    doc="In `for (i = 0; i < N; ++i)` the increment can't overflow.",
)
loop_rewrite(
    "exclusive_takes_flag",
    _trips(lt, plain),
    _trips(lt, no_wrap),
    doc="So it may be marked as undefined on overflow.",
)
loop_rewrite(
    "inclusive_needs_no_check",
    _n_plus_1,
    _trips(le, _checked),
    wrong=True,
    doc="With `<=` it can overflow.",
)


@strategy(ops=[mul], types=Types.UNSIGNED, contract="wrapping", every_width=False)
def shift_and_add(a: Word, b: Word) -> Word:
    """Multiplication one bit at a time."""
    return loop(
        lambda total, x, y: y != 0,
        lambda total, x, y: (select(y & 1 != 0, total + x, total), x << 1, y >> 1),
        total=a.type(0),
        x=a,
        y=b,
    )[0]


loop_rewrite(
    "leading_zeros_bit_by_bit",
    lambda a: leading_zeros(a),
    lambda a: loop(lambda n, x: x != 0, lambda n, x: (n - 1, x >> 1), n=a.type(a.width), x=a)[0],
    types=Types.UNSIGNED,
    noundef=True,
    doc="Shifting right until nothing is left counts the leading zeros.",
)
