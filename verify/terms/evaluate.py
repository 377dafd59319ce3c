"""The value of terms at given points, in Python integers."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import repeat

from verify.terms.graph import Term, walk
from verify.terms.numbers import concrete
from verify.terms.operators import OPERATORS

Point = Mapping[Term, int]
"""The bits of each variable. One that is missing is 0."""


def evaluate_all(roots: Iterable[Term], points: Sequence[Point]) -> dict[Term, list[int]]:
    """For every term under the roots, its bits at each point."""
    columns: dict[Term, list[int]] = {}
    for term in walk(roots):
        if term.op == "const":
            columns[term] = [concrete(term.value)] * len(points)
            continue
        mask = (1 << concrete(term.width)) - 1
        if term.op == "var":
            columns[term] = [point.get(term, 0) & mask for point in points]
        else:
            operands = [columns[arg] for arg in term.args]
            results = map(OPERATORS[term.op].evaluate, repeat(term.args[0].width), *operands)
            columns[term] = [result & mask for result in results]
    return columns


def evaluate(roots: Iterable[Term], point: Point) -> dict[Term, int]:
    return {term: column[0] for term, column in evaluate_all(roots, [point]).items()}


def satisfying(condition: Term, points: Sequence[Point]) -> list[Point]:
    holds = evaluate_all([condition], points)[condition]
    return [point for point, yes in zip(points, holds, strict=True) if yes]
