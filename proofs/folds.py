"""Which common folds hold under each overflow behaviour. `docs/folds.md` is this table, proved."""

from collections.abc import Callable
from typing import NamedTuple

from verify import (
    Op,
    Types,
    Word,
    add,
    bit,
    div,
    mul,
    no_wrap,
    plain,
    require,
    rewrite,
    saturating,
    shl,
    sub,
)

Arithmetic = Callable[[Op, Word, Word | int], Word]


def _saturating(op: Op, a: Word, b: Word | int) -> Word:
    """Division by the positive constants used here can't overflow."""
    return a / b if op is div else saturating(op, a, b)


BEHAVIOURS: dict[str, tuple[Arithmetic, Types]] = {
    "wrapping": (plain, Types.SAME),
    "undefined_signed": (no_wrap, Types.SIGNED),
    "undefined_unsigned": (no_wrap, Types.UNSIGNED),
    "saturating_signed": (_saturating, Types.SIGNED),
    "saturating_unsigned": (_saturating, Types.UNSIGNED),
}


class Fold(NamedTuple):
    text: str
    source: Callable[[Arithmetic, Word, Word, Word], Word]
    target: Callable[[Arithmetic, Word, Word, Word], Word]
    holds: str
    """A letter for each behaviour, in order: y or n."""


FOLDS = {
    "commute": Fold(
        "x + y → y + x", lambda o, x, y, z: o(add, x, y), lambda o, x, y, z: o(add, y, x), "yyyyy"
    ),
    "reassociate": Fold(
        "(x + y) + z → x + (y + z)",
        lambda o, x, y, z: o(add, o(add, x, y), z),
        lambda o, x, y, z: o(add, x, o(add, y, z)),
        "ynyny",
    ),
    "add_then_subtract": Fold(
        "(x + y) - y → x", lambda o, x, y, z: o(sub, o(add, x, y), y), lambda o, x, y, z: x, "yyynn"
    ),
    "subtract_then_add": Fold(
        "(x - y) + y → x", lambda o, x, y, z: o(add, o(sub, x, y), y), lambda o, x, y, z: x, "yyynn"
    ),
    "successor_is_greater": Fold(
        "x + 1 > x → true", lambda o, x, y, z: o(add, x, 1) > x, lambda o, x, y, z: bit(1), "nyynn"
    ),
    "successor_is_no_less": Fold(
        "x + 1 ≥ x → true", lambda o, x, y, z: o(add, x, 1) >= x, lambda o, x, y, z: bit(1), "nyyyy"
    ),
    "cancel_in_comparison": Fold(
        "x + z < y + z → x < y",
        lambda o, x, y, z: o(add, x, z) < o(add, y, z),
        lambda o, x, y, z: x < y,
        "nyynn",
    ),
    "distribute": Fold(
        "x * (y + z) → x * y + x * z",
        lambda o, x, y, z: o(mul, x, o(add, y, z)),
        lambda o, x, y, z: o(add, o(mul, x, y), o(mul, x, z)),
        "ynyny",
    ),
    "factor": Fold(
        "x * y + x * z → x * (y + z)",
        lambda o, x, y, z: o(add, o(mul, x, y), o(mul, x, z)),
        lambda o, x, y, z: o(mul, x, o(add, y, z)),
        "ynnny",
    ),
    "double_by_adding": Fold(
        "x * 2 → x + x", lambda o, x, y, z: o(mul, x, 2), lambda o, x, y, z: o(add, x, x), "yyyyy"
    ),
    "multiply_to_shift": Fold(
        "x * 8 → x << 3, which wraps",
        lambda o, x, y, z: o(mul, x, 8),
        lambda o, x, y, z: x << 3,
        "yyynn",
    ),
    "multiply_to_like_shift": Fold(
        "x * 8 → x << 3, with the same behaviour",
        lambda o, x, y, z: o(mul, x, 8),
        lambda o, x, y, z: o(shl, x, 3),
        "yyyyy",
    ),
    "times_8_over_8": Fold(
        "x * 8 / 8 → x", lambda o, x, y, z: o(div, o(mul, x, 8), 8), lambda o, x, y, z: x, "nyynn"
    ),
    "double_negation": Fold(
        "0 - (0 - x) → x",
        lambda o, x, y, z: o(sub, x.type(0), o(sub, x.type(0), x)),
        lambda o, x, y, z: x,
        "yyynn",
    ),
}


def _side(side: Callable[..., Word], arithmetic: Arithmetic) -> Callable[..., Word]:
    def body(x: Word, y: Word, z: Word) -> Word:
        require(x.width >= 5)  # So that 8 is a positive number.
        return side(arithmetic, x, y, z)

    return body


for name, fold in FOLDS.items():
    for (behaviour, (arithmetic, types)), holds in zip(BEHAVIOURS.items(), fold.holds, strict=True):
        source, target = _side(fold.source, arithmetic), _side(fold.target, arithmetic)
        rewrite(
            f"{name}_{behaviour}", source, target, types=types, wrong=holds == "n", doc=fold.text
        )
