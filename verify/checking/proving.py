"""Deciding a problem, with or without loops."""

from __future__ import annotations

from dataclasses import replace

from verify.checking.induction import by_induction
from verify.checking.problems import Attempt, Problem
from verify.errors import Unsupported
from verify.solve.decide import Decision, decide
from verify.solve.ladder import Budget, boundary_points
from verify.spec.claim import Fault, Verdict
from verify.terms.build import all_of, equal
from verify.terms.evaluate import Point, satisfying
from verify.terms.graph import FALSE
from verify.terms.numbers import concrete

SHALLOW = 4
DEEP = 1100
"""Unrolled this far, a loop is searched for faults by trying inputs, but hardly ever proved."""


def prove(problem: Problem, budget: Budget) -> tuple[Decision, Attempt]:
    shallow = problem.attempt(SHALLOW)
    if all(model.exceeded is FALSE for model in shallow.models):
        return decide(shallow.claim, budget), shallow
    decision = decide(shallow.claim, replace(budget, rounds=1))
    if decision.verdict is not Verdict.UNDECIDED:
        return decision, shallow
    try:
        decision = by_induction(problem, budget)
    except Unsupported as reason:
        decision = Decision(Verdict.UNDECIDED, str(reason))
    if decision.verdict is Verdict.PROVED:
        return decision, shallow
    if (point := _endless_input(problem, shallow, budget)) is not None:
        return Decision(Verdict.REFUTED, Fault.ENDLESS, point, "induction"), shallow
    widest = max((concrete(each.type.width) for each in problem.inputs), default=64)
    for bound, rounds in (widest + 2, 3), (DEEP, 0):
        try:
            attempt = problem.attempt(bound)
        except Unsupported:
            break
        unrolled = decide(attempt.claim, replace(budget, rounds=rounds))
        if unrolled.verdict is not Verdict.UNDECIDED:
            return unrolled._replace(method="unrolling"), attempt
    return decision, shallow


def _endless_input(problem: Problem, shallow: Attempt, budget: Budget) -> Point | None:
    """An input for which a result is promised, and the subject provably never gives one."""
    claim = shallow.claim
    if problem.endless or claim.choices or claim.unknowns or shallow.subject.choices:
        return None
    suspect = claim.precondition & claim.meaningful & shallow.subject.exceeded
    suspect &= ~shallow.source.exceeded if shallow.source else suspect
    inputs = [each.bits for each in problem.inputs]
    for point in satisfying(suspect, boundary_points(inputs))[:12]:
        here = all_of(equal(bits, bits.like(point[bits])) for bits in inputs)
        here &= all_of(~each.poison for each in problem.inputs)
        endless = replace(problem, source=None, spec=None, precondition=here, endless=True)
        try:
            if by_induction(endless, replace(budget, rounds=0)).verdict is Verdict.PROVED:
                return point
        except Unsupported:
            return None
    return None
