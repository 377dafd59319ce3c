"""MLton's optimisations around overflow checks, each beside the near miss that breaks it.

Sources: MLton/mlton, `redundant-tests.fun`, `common-subexp.fun`, `prim.fun`, `amd64-simplify.fun`.
"""

from collections.abc import Callable
from functools import partial

from verify.strategies.mlton import (
    builtin,
    old_test,
    operation_first,
    predicate,
    predicate_first,
    transfer,
)

from verify import (
    Op,
    Types,
    Word,
    add,
    lemma,
    mul,
    overflowing,
    plain,
    raise_if,
    require,
    rewrite,
    sub,
)

Step = Callable[[Callable[[Op, Word, Word], Word], Word], Word]
ml_rewrite = partial(rewrite, noundef=True)
"""Standard ML has no poison."""

# The old primitives and the new ones.

for op in (add, sub, mul):
    types = Types.SIGNED if op is sub else Types.SAME
    new = partial(operation_first.body, op)
    for name, old in (
        ("test", partial(old_test.body, op)),
        ("transfer", partial(transfer.body, op)),
    ):
        ml_rewrite(
            f"new_replaces_old_{name}_{op}",
            old,
            new,
            types=types,
            doc="The `$` form refines the old primitive.",
        )
        ml_rewrite(
            f"old_{name}_replaces_new_{op}",
            new,
            old,
            types=types,
            doc="The old primitive refines the `$` form.",
        )

# RedundantTests: a dominating comparison shows that a step of one can't overflow.

UP: dict[str, Step] = {
    "x_plus_1": lambda do, x: do(add, x, x.type(1)),
    "1_plus_x": lambda do, x: do(add, x.type(1), x),
    "x_minus_minus_1": lambda do, x: do(sub, x, x.type(-1)),
}
DOWN: dict[str, Step] = {
    "x_minus_1": lambda do, x: do(sub, x, x.type(1)),
    "x_plus_minus_1": lambda do, x: do(add, x, x.type(-1)),
    "minus_1_plus_x": lambda do, x: do(add, x.type(-1), x),
}


def _other(word: Word) -> Word:
    return word.as_signed(not word.signed)


def _redundant_tests(name: str, step: Step, up: bool) -> None:
    def before(a: Word, b: Word) -> Word:
        return a < b if up else b < a

    def checked(x: Word, y: Word) -> Word:
        require(x.width >= 2)
        return step(transfer, x)

    facts: dict[str, tuple[Callable[..., Word], str]] = {
        "strictly_inside": (before, ""),
        "inside_a_constant": (lambda x, y: ~before(y, x) & (y != (y.max if up else y.min)), ""),
        "not_strictly": (lambda x, y: ~before(y, x), "The bound may be the type's own."),
        "other_signedness": (lambda x, y: before(_other(x), _other(y)), "The order is another."),
    }
    for fact, (given, flaw) in facts.items():
        ml_rewrite(
            f"{name}_{fact}",
            checked,
            lambda x, y: step(plain, x),
            types=Types.SIGNED if "minus_1" in name and name != "x_minus_1" else Types.SAME,
            given=given,
            wrong=bool(flaw),
            doc=flaw or "A comparison that is known to hold removes the check.",
        )


for steps in (UP, DOWN):
    for name, step in steps.items():
        _redundant_tests(name, step, steps is UP)

# Predicates that fold to false.


def _never(
    name: str,
    op: Op,
    operands: Callable[[Word], tuple[Word | int, Word | int]],
    wrong: bool = False,
) -> None:
    def safe(x: Word) -> Word:
        require(x.width >= 2)
        return ~overflowing(op, *operands(x))[1]

    lemma(f"fold_{name}", safe, wrong=wrong, doc="The predicate is always false.")


_never("x_plus_0", add, lambda x: (x, 0))
_never("0_plus_x", add, lambda x: (0, x))
_never("x_minus_0", sub, lambda x: (x, 0))
_never("x_minus_x", sub, lambda x: (x, x))
_never("x_times_0", mul, lambda x: (x, 0))
_never("0_times_x", mul, lambda x: (0, x))
_never("x_times_1", mul, lambda x: (x, 1))
_never("1_times_x", mul, lambda x: (1, x))
_never("0_minus_x", sub, lambda x: (0, x), wrong=True)
_never("x_times_minus_1", mul, lambda x: (x, -1), wrong=True)

# Common subexpressions.


def _sum_twice(n: Word, m: Word) -> Word:
    result: Word = operation_first(add, operation_first(add, n, m), operation_first(add, n, m))
    return result


def _shared(n: Word, m: Word) -> Word:
    once = operation_first(add, n, m)
    result: Word = operation_first(add, once, once)
    return result


ml_rewrite(
    "share_sum", _sum_twice, _shared, doc="(n + m) + (n + m) needs one sum and one test of it."
)
ml_rewrite(
    "share_sum_without_first_test",
    _sum_twice,
    lambda n, m: operation_first(add, n + m, n + m),
    wrong=True,
    doc="Only the second test of n + m is redundant.",
)

# Order and fusion.


def _in_one_register(op: Op, a: Word, b: Word) -> Word:
    """The operation has overwritten `a` by the time that the predicate reads it."""
    a = plain(op, a, b)
    raise_if(predicate(op, a, b))
    return a


def _fused_on_other_flag(op: Op, a: Word, b: Word) -> Word:
    raise_if(predicate(op, _other(a), _other(b)))
    return plain(op, a, b)


def _fused(op: Op, a: Word, b: Word) -> Word:
    """One instruction that gives the result and sets the flag, as the architecture defines it."""
    result: Word
    result, flag = builtin(op, a, b)
    raise_if(flag)
    return result


for op in (add, sub, mul):
    first, second = partial(operation_first.body, op), partial(predicate_first.body, op)
    aliased, fused = partial(_in_one_register, op), partial(_fused, op)
    ml_rewrite(f"predicate_to_front_{op}", first, second, doc="The predicate may come first.")
    ml_rewrite(f"predicate_to_back_{op}", second, first, doc="The operation may come first.")
    ml_rewrite(f"fuse_{op}", first, fused, doc="One flag-setting instruction does both.")
    ml_rewrite(
        f"fuse_aliased_{op}",
        aliased,
        fused,
        wrong=True,
        doc="Not if the result shares a register with an operand.",
    )
    ml_rewrite(
        f"fuse_other_flag_{op}",
        first,
        partial(_fused_on_other_flag, op),
        wrong=True,
        doc="Carry is for unsigned types, overflow for signed.",
    )


def _increment(x: Word, carry: Word) -> Word:
    """`inc` sets the overflow flag, but leaves the carry as it was."""
    raise_if(x == x.max if x.signed else carry != 0)
    return x + 1


def _add_one(x: Word, carry: Word) -> Word:
    require(x.width >= 2)
    result: Word = operation_first(add, x, x.type(1))
    return result


ml_rewrite(
    "inc_before_overflow",
    _add_one,
    _increment,
    types=Types.SIGNED,
    doc="`inc` may replace `add 1`.",
)
ml_rewrite(
    "inc_before_carry",
    _add_one,
    _increment,
    types=Types.UNSIGNED,
    wrong=True,
    doc="Not if the carry is read next.",
)
