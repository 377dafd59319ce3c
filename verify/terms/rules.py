"""The register of trusted rules. None gets in without examples for `verify all` to check it on."""

from collections.abc import Callable
from typing import NamedTuple


class Rule(NamedTuple):
    kind: str
    """"simplify" or "integer"."""
    function: Callable[..., object]
    examples: tuple[str, ...]
    """Terms as Python expressions, such as "trunc(zext(x))", that make the rule apply.

    Operators are those of `OPERATORS`, and `neg` and `inv`. At width w: x, y and z are words,
    p, q and r are conditions, c and d run over constants, k runs over 0 to w, `ones`, `top` and
    `last` are -1, 2^(w-1) and w - 1, and an integer is a constant. Extensions and `trunc` run over
    target widths, or take one as a second argument, as in "zext(x, 2 * w)".
    """


RULES: list[Rule] = []
WIDTHS = range(1, 9)
"""Where every rule is checked."""


def rule[F: Callable[..., object]](kind: str, example: str, *more: str) -> Callable[[F], F]:
    def register(function: F) -> F:
        RULES.append(Rule(kind, function, (example, *more)))
        return function

    return register
