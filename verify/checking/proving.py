"""Deciding a problem, with or without loops."""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from verify.checking.induction import INDUCTION, always_fails, by_induction
from verify.checking.problems import Attempt, Problem
from verify.errors import Unsupported
from verify.solve.decide import Decision, decide, refuted_at
from verify.solve.ladder import SAMPLING, Budget, boundary_points
from verify.spec.claim import Claim, Fault, Verdict
from verify.terms.build import all_of, equal
from verify.terms.evaluate import satisfying
from verify.terms.graph import FALSE
from verify.terms.numbers import concrete

SHALLOW = 8
DEEP = 1100
"""Unrolled this far, a loop is searched for faults by trying inputs, but hardly ever proved."""
_MOST_SUSPECTS = 8


class Proof(NamedTuple):
    decision: Decision
    attempt: Attempt
    """The one that the decision is about."""
    unrolled: Attempt
    """One whose formula predicts real runs, for the native check."""


def prove(problem: Problem, budget: Budget) -> Proof:
    shallow = problem.attempt(SHALLOW)
    if all(model.exceeded is FALSE for model in shallow.models):
        return Proof(decide(shallow.claim, budget), shallow, shallow)
    decision = decide(shallow.claim, replace(budget, rounds=-1))
    if decision.verdict is not Verdict.UNDECIDED:
        return Proof(decision, shallow, shallow)
    both_loop = shallow.source and shallow.source.has_loops and shallow.subject.has_loops
    for in_step in (True, False) if both_loop else (False,):
        try:
            decision = by_induction(problem, budget, in_step)
        except Unsupported as reason:
            decision = Decision(Verdict.UNDECIDED, str(reason))
        if decision.verdict is Verdict.PROVED:
            return Proof(decision, shallow, shallow)
    if refutation := _long_run_that_fails(problem, shallow, replace(budget, rounds=0)):
        return Proof(*refutation, shallow)
    widest = max((concrete(each.type.width) for each in problem.inputs), default=64)
    for bound, rounds in (widest + 2, 4), (DEEP, -1):
        try:
            attempt = problem.attempt(bound)
        except Unsupported:
            break
        unrolled = _long_count_that_fails(attempt.claim, bound) or decide(
            attempt.claim, replace(budget, rounds=rounds)
        )
        if unrolled.verdict is not Verdict.UNDECIDED:
            return Proof(unrolled._replace(method="unrolling"), attempt, shallow)
        if budget.is_spent:
            break
    return Proof(decision, shallow, shallow)


def _long_count_that_fails(claim: Claim, bound: int) -> Decision | None:
    """An input may be a trip count, so try each at nearly the most that was unrolled."""
    if claim.choices or claim.unknowns:
        return None
    inputs = [each.bits for each in claim.inputs]
    points = [
        {**point, each: concrete(each.like(bound - 2).value)}
        for point in boundary_points(inputs, 16)
        for each in inputs
    ]
    found = satisfying(claim.violated, points)
    return refuted_at(claim, found[0], SAMPLING) if found else None


def _long_run_that_fails(
    problem: Problem, shallow: Attempt, budget: Budget
) -> tuple[Decision, Attempt] | None:
    """Among boundary inputs, one for which the subject provably never ends, or ends badly."""
    claim, source = shallow.claim, shallow.source
    if problem.endless or claim.choices or claim.unknowns or shallow.subject.choices:
        return None
    suspect = claim.precondition & claim.meaningful & shallow.subject.exceeded
    inputs = [each.bits for each in problem.inputs]
    for point in satisfying(suspect, boundary_points(inputs))[:_MOST_SUSPECTS]:
        here = all_of(equal(x.bits, x.bits.like(point[x.bits])) & ~x.poison for x in problem.inputs)
        endless = replace(problem, source=None, spec=None, precondition=here, endless=True)
        with suppress(Unsupported):
            is_promised = not (source and satisfying(source.exceeded, [point]))
            if is_promised and by_induction(endless, budget).verdict is Verdict.PROVED:
                return Decision(Verdict.REFUTED, Fault.ENDLESS, point, INDUCTION), shallow
            if refutation := always_fails(replace(problem, precondition=here), budget):
                return refutation
    return None
