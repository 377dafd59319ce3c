"""Is there a point where a condition holds? Cheap attempts first, bit-blasting last."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice, product
from typing import NamedTuple

from verify.errors import Unsupported
from verify.solve import bitvector
from verify.solve.goals import CONTRADICTION, Goal, Query
from verify.solve.session import Reply, shared
from verify.spec.types import IntType
from verify.terms.evaluate import Point, satisfying
from verify.terms.graph import FALSE, Term, substitute, variables

INTEGERS, BITS, SAMPLING = "integers", "bit-blasting", "sampling"
FIRST_EFFORT = 50_000
_GROWTH = 4
_MOST_SPLITS = 24
_INCREMENTAL = ""
_LINEAR = {"(using-params smt :arith.solver 2)": 8, "smt": 1, "(using-params smt :relevancy 0)": 1}
_NONLINEAR = {"smt": 1, "qfnia": 1}
"""No one configuration of Z3 wins everywhere. Each has a factor that evens out its effort."""
_MOST_SAMPLES = 500
_MOST_REMEMBERED = 4096
_proved: set[str] = set()
"""Scripts that were unsatisfiable earlier in this run."""


@dataclass(frozen=True)
class Budget:
    deadline: float
    """On the monotonic clock."""
    rounds: int = 8
    """After the first, how many rounds of attempts there are, each with more effort."""
    bit_blast: bool = False
    """Skip the integer form."""
    on_proof: Callable[[Term | None, Sequence[Query]], None] | None = None
    """Told of each impossible condition, with the queries that showed it."""

    @property
    def is_spent(self) -> bool:
        return time.monotonic() >= self.deadline


class Answer(NamedTuple):
    point: Point | None = None
    """Where the condition holds, confirmed by evaluating it."""
    impossible: bool = False
    method: str = ""


def ask(
    query: Query, effort: int, budget: Budget, solver: str = "", wanted: Sequence[str] = ()
) -> Reply:
    if query.script in _proved or query.script == CONTRADICTION:
        return Reply("unsat", {})
    names = [*(term.name for term in query.variables), *wanted]
    reply = shared().check(query.script, names, effort, budget.deadline, solver)
    if reply.status == "unsat" and len(query.script) < _MOST_REMEMBERED:
        if len(_proved) > _MOST_REMEMBERED:
            _proved.clear()
        _proved.add(query.script)
    return reply


class Climb:
    """The attempts on one condition's integer form."""

    def __init__(self, condition: Term, budget: Budget, confirms: bool = True) -> None:
        """With symbolic widths a model can't be evaluated, so `confirms` is false."""
        self.condition, self.budget, self.confirms = condition, budget, confirms
        self.whole = Goal(condition)
        self.open: list[Goal] | None = None
        """The cases that are still to be proved."""
        self._splits = 0
        self.proofs: list[Query] = []
        self.near_misses: dict[Goal, tuple[Query, Point]] = {}
        """For each goal, its strongest query that has a model, though not a true one."""

    def first(self) -> Answer:
        """One quick query to the long-lived solver, which settles most claims."""
        query = next(iter(self.whole))
        return self._answer(self.whole, query, FIRST_EFFORT, _INCREMENTAL) or Answer()

    def proves(self, work: int) -> bool:
        """Go on while a round costs at most `work` first attempts."""
        answer, number = self.first(), 0
        while not answer.method and len(self.open or [self.whole]) * _GROWTH**number <= work:
            answer, number = self.round(number), number + 1
        return answer.impossible

    def round(self, number: int) -> Answer:
        """Try each open case, and split those that resist."""
        if self.open is None:
            self.open = self.whole.by_signs() or [self.whole]
        waiting, self.open = self.open, []
        while waiting:
            case = waiting.pop(0)
            if number == 0 and self._splits < _MOST_SPLITS and (parts := case.by_size()):
                self._splits += 1
                waiting[:0] = parts
                continue
            answer = self._attempt(case, number)
            if answer.point is not None or self.budget.is_spent:
                self.open += [case, *waiting]
                return answer if answer.point is not None else Answer()
            if not answer.impossible:
                may_split = self._splits < _MOST_SPLITS * (number + 1)
                if may_split and (parts := case.by_branch()):
                    self._splits += 1
                    waiting[:0] = parts
                else:
                    self.open.append(case)
        if not self.open:
            return Answer(impossible=True, method=INTEGERS)
        # Splitting nearly always helps, so the whole goal gets another turn only late.
        if number < 3 or self.open == [self.whole]:
            return Answer()
        return self._attempt(self.whole, number - 1)

    def _attempt(self, goal: Goal, number: int) -> Answer:
        """Goes on to queries with more facts while there are models, and later a little further."""
        effort, patience = FIRST_EFFORT * _GROWTH**number, number
        for query in goal:
            solvers = _LINEAR if query.logic == "QF_LIA" else _NONLINEAR
            for solver in list(solvers)[: number + (solvers is _LINEAR)]:
                if answer := self._answer(goal, query, effort * solvers[solver], solver):
                    if answer.method:
                        return answer
                    break
            else:
                if (patience := patience - 1) < 0:
                    break
        return Answer()

    def _answer(self, goal: Goal, query: Query, effort: int, solver: str) -> Answer | None:
        """None if the solver gave up; an empty answer if its model is no true one."""
        reply = ask(query, effort, self.budget, solver)
        if reply.status == "unsat":
            self.proofs.append(query)
            return Answer(impossible=True, method=INTEGERS)
        if reply.status != "sat":
            return None
        point = _point(query, reply)
        if self.confirms and satisfying(self.condition, [point]):
            return Answer(point, method=INTEGERS)
        self.near_misses[goal] = query, point
        goal.drop(query)
        return Answer()


def search(condition: Term, budget: Budget) -> Answer:
    if condition is FALSE:
        return Answer(impossible=True, method="simplification")
    proofs: list[Query] = []
    answer = _blast(condition, 0, budget) if budget.bit_blast else _climb(condition, budget, proofs)
    if answer.impossible and budget.on_proof:
        budget.on_proof(condition, proofs if answer.method == INTEGERS else [blasted(condition)])
    return answer


def _climb(condition: Term, budget: Budget, proofs: list[Query]) -> Answer:
    climb = None
    for number in range(-1, budget.rounds + 1):
        try:
            if number < 0:
                climb = Climb(condition, budget)
                climb.proofs = proofs
            answer = (
                Answer() if not climb else climb.round(number) if number >= 0 else climb.first()
            )
            if climb and number == 0 and not answer.method:
                answer = _pin(condition, [point for _, point in climb.near_misses.values()], budget)
        except Unsupported:
            climb, answer = None, Answer()  # Too large for integers. The bits may still do.
        if number < 0 and not answer.method:
            answer = _sample(condition)
        if number > 0 and not answer.method:
            answer = _blast(condition, 2 * FIRST_EFFORT * _GROWTH**number, budget)
        if answer.method or budget.is_spent:
            return answer
    return Answer()


def boundary_points(terms: Sequence[Term], most: int = _MOST_SAMPLES) -> list[Point]:
    """Combinations of boundary values. With many variables, each gets fewer."""
    keep = max(2, int((most + 0.5) ** (1 / max(1, sum(term.width != 1 for term in terms)))))
    columns = [IntType(term.width, term.signed).boundary_values()[:keep] for term in terms]
    return [dict(zip(terms, row, strict=True)) for row in islice(product(*columns), most)]


def blasted(condition: Term) -> Query:
    return Query(bitvector.formula(condition), variables(condition), logic="QF_BV")


def _point(query: Query, reply: Reply) -> Point:
    signs = {term: span.sign for term, span in query.spans.items()}
    return {term: reply.model[term.name] * signs.get(term, 1) for term in query.variables}


def _blast(condition: Term, effort: int, budget: Budget) -> Answer:
    """An effort of 0 has no limit but the time."""
    query = blasted(condition)
    reply = ask(query, effort, budget, "qfbv")
    if reply.status == "sat" and satisfying(condition, [_point(query, reply)]):
        return Answer(_point(query, reply), method=BITS)
    return Answer(impossible=True, method=BITS) if reply.status == "unsat" else Answer()


def _sample(condition: Term) -> Answer:
    found = satisfying(condition, boundary_points(variables(condition)))
    return Answer(found[0], method=SAMPLING) if found else Answer()


def _pin(condition: Term, hints: list[Point], budget: Budget) -> Answer:
    """Fix one variable as a near miss had it. A product with a known factor is linear."""
    for hint in hints[-4:]:
        for term in [term for term in hint if term.width != 1][:2]:
            pinned = substitute(condition, {term: term.like(hint[term])})
            if (point := Climb(pinned, budget).first().point) is not None:
                for found in satisfying(condition, [{**point, term: hint[term]}]):
                    return Answer(found, method=INTEGERS)
    return Answer()
