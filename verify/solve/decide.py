"""The verdict on a claim."""

from typing import NamedTuple

from verify.solve import bitvector
from verify.solve.goals import Query
from verify.solve.ladder import BITS, Answer, Budget, ask, boundary_points, search
from verify.solve.session import shared
from verify.spec.claim import Claim, Verdict
from verify.terms.build import all_of, resize
from verify.terms.evaluate import Point, evaluate, satisfying
from verify.terms.graph import FALSE, TRUE, Term, substitute, variables, walk

VACUOUS = "no input meets the precondition", "the source is undefined for every input"
_MOST_INSTANCES = 12


class Decision(NamedTuple):
    verdict: Verdict
    reason: str = ""
    point: Point | None = None
    method: str = ""


def decide(claim: Claim, budget: Budget) -> Decision:
    violated = claim.violated
    answer = search_for_all(violated, claim.choices, budget)
    if answer.point is not None and claim.unknowns.keys() & set(variables(violated)):
        answer = search_for_all(violated, (*claim.choices, *claim.unknowns), budget)
        if answer.point is None:
            names = (claim.unknowns[v] for v in variables(violated) if v in claim.unknowns)
            return Decision(Verdict.UNDECIDED, f"the outcome depends on {', '.join(names)}")
    if answer.point is not None:
        return refuted_at(claim, answer.point, answer.method)
    if not answer.impossible:
        return _no_answer(budget)
    for reason, when in claim.doubts:
        if not search(claim.precondition & when, budget).impossible:
            return Decision(Verdict.UNDECIDED, reason)
    return _vacuity(claim, budget) or Decision(Verdict.PROVED, method=answer.method)


def refuted_at(claim: Claim, point: Point, method: str) -> Decision:
    if shared().holds(claim.violated, [point]) != [True]:
        return Decision(Verdict.UNDECIDED, "Z3 does not confirm the counterexample")
    return Decision(Verdict.REFUTED, fault_at(claim, point), point, method)


def fault_at(claim: Claim, point: Point) -> str:
    values = evaluate((when for _, when in claim.faults), point)
    return next(kind for kind, when in claim.faults if values[when])


def search_for_all(condition: Term, bound: tuple[Term, ...], budget: Budget) -> Answer:
    """A point where the condition holds whatever the `bound` variables are.

    It must then hold for any instance of them, so instances are added until none is left.
    """
    if not bound or not (hidden := [v for v in variables(condition) if v in bound]):
        return search(condition, budget)
    free = [term for term in variables(condition) if term not in hidden]
    instances = [first_instance(hidden, free)]
    for _ in range(_MOST_INSTANCES):
        answer = search(all_of(substitute(condition, each) for each in instances), budget)
        if answer.point is None:
            return answer
        point = {term: answer.point.get(term, 0) for term in free}
        escape = search(substitute(~condition, {t: t.like(point[t]) for t in free}), budget)
        if escape.point is None:
            return Answer(point, method=answer.method) if escape.impossible else Answer()
        instances.append(_generalised(condition, hidden, escape.point, point, len(instances)))
    query = Query(bitvector.formula(condition, hidden), free, logic="BV")
    reply = ask(query, 4 ** max(0, budget.rounds) * 30_000, budget, "bv")
    if reply.status == "sat":
        point = {term: reply.model[term.name] for term in free}
        fixed = substitute(~condition, {term: term.like(point[term]) for term in free})
        return Answer(point, method=BITS) if search(fixed, budget).impossible else Answer()
    return Answer(impossible=reply.status == "unsat", method=BITS)


def first_instance(hidden: list[Term], free: list[Term]) -> dict[Term, Term]:
    """Match each choice with the next choice of the same kind on the other side."""
    instance, unused = {}, list(free)
    for term in hidden:
        kind = term.name.partition(".")[0]
        twins = [v for v in unused if v.name.startswith(kind + ".") and v.width == term.width]
        instance[term] = twins[0] if twins else term.like(0)
        unused = [v for v in unused if v is not instance[term]]
    return instance


def _generalised(
    condition: Term, hidden: list[Term], escape: Point, point: Point, turn: int
) -> dict[Term, Term]:
    """For each hidden variable, a term that has its escaping value at the point."""
    tainted = set(hidden)
    for term in walk([condition]):
        if tainted.intersection(term.args):
            tainted.add(term)
    visible = [term for term in walk([condition]) if term not in tainted and term.op != "const"]
    instance = {}
    for term in hidden:
        wanted = term.like(escape.get(term, 0))
        candidates = [resize(other, term.width, False) for other in reversed(visible)]
        values = evaluate(candidates, point)
        matches = [other for other in candidates if values[other] == wanted.value]
        matches.sort(key=lambda other: other not in visible)
        instance[term] = matches[0] if matches and turn % 3 else wanted
    return instance


def _vacuity(claim: Claim, budget: Budget) -> Decision | None:
    needed = claim.precondition, claim.precondition & claim.meaningful
    for condition, reason in zip(needed, VACUOUS, strict=True):
        if condition is TRUE:
            continue
        if condition is FALSE or not satisfying(
            condition, boundary_points(variables(condition), 9)
        ):
            answer = search(condition, budget)
            if answer.point is None:
                return (
                    Decision(Verdict.UNDECIDED, reason) if answer.impossible else _no_answer(budget)
                )
    return None


def _no_answer(budget: Budget) -> Decision:
    return Decision(Verdict.UNDECIDED, "timed out" if budget.is_spent else "the solver gave up")
