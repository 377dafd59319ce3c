"""Smaller counterexamples."""

from dataclasses import replace

from verify.solve.ladder import Budget, boundary_points, search
from verify.spec.claim import Claim, Input
from verify.terms.evaluate import Point, satisfying
from verify.terms.exact import Exact
from verify.terms.graph import Term, substitute, variables

_MOST_QUERIES = 300


def shrink(claim: Claim, point: Point, budget: Budget) -> Point:
    """Least in magnitude, first input first, as far as quick queries can tell."""
    condition = claim.violated
    if {*claim.choices, *claim.unknowns} & set(variables(condition)):
        return point
    quick = replace(budget, rounds=0, bit_blast=False)
    candidates = [point, *satisfying(condition, boundary_points(variables(condition)))]
    point = min(candidates, key=lambda p: [_size(each, p) for each in claim.inputs])
    queries = _MOST_QUERIES
    for each in claim.inputs:
        if each.poison.op == "var":
            point = _better(condition & ~each.poison, point, quick)
            condition = _fixed(condition, each.poison, point)
        low = 0
        while low < (size := _size(each, point)) and queries > 0 and not budget.is_spent:
            queries -= 1
            # Search the bit length first. Then try just below, as most faults start at an edge.
            bits = (low.bit_length() + size.bit_length()) // 2
            limit = (1 << bits) - 1 if low <= (1 << bits) - 1 < size else (low + size) // 2
            if queries % 8 == 0:
                limit = size - 1
            point = _better(condition & _no_larger(each, limit), point, quick)
            if _size(each, point) > limit:
                low = limit + 1
        condition = _fixed(condition, each.bits, point)
    return point if satisfying(claim.violated, [point]) else candidates[0]


def _fixed(condition: Term, term: Term, point: Point) -> Term:
    return substitute(condition, {term: term.like(point.get(term, 0))})


def _better(condition: Term, point: Point, budget: Budget) -> Point:
    found = search(condition, budget).point
    if found is None:
        return point
    return {**point, **{term: found.get(term, 0) for term in variables(condition)}}


def _size(each: Input, point: Point) -> int:
    return abs(each.type.wrap(point.get(each.bits, 0)))


def _no_larger(each: Input, limit: int) -> Term:
    value = Exact(each.bits, each.type.signed)
    return ~Exact.of(limit).below(value) & ~value.below(Exact.of(-limit))
