"""Is there a point where a condition holds? Cheap attempts first, bit-blasting last."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product
from typing import NamedTuple

from verify.errors import Unsupported
from verify.solve import bitvector, lemmas
from verify.solve.integer import IntegerForm
from verify.solve.session import Reply, shared
from verify.spec.types import IntType
from verify.terms.evaluate import Point, satisfying
from verify.terms.graph import FALSE, Term, substitute, variables

INTEGERS, BITS, SAMPLING = "integers", "bit-blasting", "sampling"
_FIRST_EFFORT = 100_000
_MOST_SAMPLES = 500
_MOST_REMEMBERED = 4096
_proved: set[str] = set()
"""Scripts that were unsatisfiable earlier in this run."""


@dataclass(frozen=True)
class Budget:
    deadline: float
    """On the monotonic clock."""
    rounds: int = 6
    """Each round of attempts gets five times the effort of the one before."""
    bit_blast: bool = False
    """Skip the integer form."""

    @property
    def is_spent(self) -> bool:
        return time.monotonic() >= self.deadline


class Answer(NamedTuple):
    point: Point | None = None
    """Where the condition holds, confirmed by evaluating it."""
    impossible: bool = False
    method: str = ""


class Query(NamedTuple):
    script: str
    variables: list[Term]
    tactic: str = "smt"


def integer_queries(condition: Term) -> Iterator[Query]:
    """The integer form with more and more facts. If any is unsatisfiable, so is the condition."""
    form = IntegerForm()
    goal = form.truth(condition)
    if goal == "false":
        yield Query("(assert false)\n", [])
        return
    form.state_region()
    lemmas.state_basics(form)

    def query(*extra: list[str], tactic: str = "smt") -> Query:
        stated = len(form.facts)
        lemmas.state_powers(form)
        facts = [*form.facts, *(fact for more in extra for fact in more), goal]
        del form.facts[stated:]
        return Query(form.render(facts), list(form.variables), tactic)

    yield query()
    if form.products:
        lemmas.state_relations(form)
        yield query()
    tables = lemmas.power_tables(form)
    if tables:
        yield query(tables)
    if form.products:
        yield query(tables, lemmas.product_definitions(form))


def ask(query: Query, effort: int, budget: Budget, also: Sequence[str] = ()) -> Reply:
    if query.script in _proved or query.script == "(assert false)\n":
        return Reply("unsat", {})
    wanted = [*(term.name for term in query.variables), *also]
    reply = shared().check(query.script, wanted, effort, budget.deadline, query.tactic)
    if reply.status == "unsat" and len(query.script) < _MOST_REMEMBERED:
        if len(_proved) > _MOST_REMEMBERED:
            _proved.clear()
        _proved.add(query.script)
    return reply


def search(condition: Term, budget: Budget) -> Answer:
    if condition is FALSE:
        return Answer(impossible=True, method="simplification")
    if budget.bit_blast:
        return _try(condition, _blasted(condition), 0, budget)[0]
    open_queries, hints = [], []
    try:
        for index, query in enumerate(integer_queries(condition)):
            first = query if index else query._replace(tactic="")
            answer, hint = _try(condition, first, _FIRST_EFFORT, budget)
            if answer.method:
                return answer
            if hint is None:
                open_queries.append(query)
            else:
                hints.append(hint)
            if index == 1 and (found := _sample(condition)).method:
                return found
    except Unsupported:
        pass  # Too large for integers. The bits may still do.
    if (found := _sample(condition)).method or (found := _pin(condition, hints, budget)).method:
        return found
    for step in range(1, budget.rounds + 1):
        for query in [*open_queries, _blasted(condition)]:
            answer, hint = _try(condition, query, _FIRST_EFFORT * 5**step, budget)
            if answer.method or budget.is_spent:
                return answer
            if hint is not None and query in open_queries:
                open_queries.remove(query)
    return Answer()


def boundary_points(terms: Sequence[Term], most: int = _MOST_SAMPLES) -> list[Point]:
    """Combinations of boundary values. With many variables, each gets fewer."""
    keep = max(2, int(most ** (1 / max(1, sum(term.width != 1 for term in terms)))))
    columns = [IntType(term.width, term.signed).boundary_values()[:keep] for term in terms]
    return [dict(zip(terms, row, strict=True)) for row in islice(product(*columns), most)]


def _blasted(condition: Term) -> Query:
    return Query(bitvector.formula(condition), variables(condition), "qfbv")


def _try(condition: Term, query: Query, effort: int, budget: Budget) -> tuple[Answer, Point | None]:
    """An answer, or else the model that turned out not to be one."""
    method = BITS if query.tactic == "qfbv" else INTEGERS
    reply = ask(query, effort, budget)
    if reply.status != "sat":
        return Answer(None, True, method) if reply.status == "unsat" else Answer(), None
    point = {term: reply.model[term.name] for term in query.variables}
    return Answer(point, method=method) if satisfying(condition, [point]) else Answer(), point


def _sample(condition: Term) -> Answer:
    found = satisfying(condition, boundary_points(variables(condition)))
    return Answer(found[0], method=SAMPLING) if found else Answer()


def _pin(condition: Term, hints: list[Point], budget: Budget) -> Answer:
    """Fix one variable as a near miss had it. A product with a known factor is linear."""
    for hint in hints[-1:]:
        for term in [term for term in hint if term.width != 1][:4]:
            pinned = substitute(condition, {term: term.like(hint[term])})
            try:
                query = next(integer_queries(pinned))
            except Unsupported:
                continue
            if (point := _try(pinned, query, _FIRST_EFFORT, budget)[0].point) is not None:
                for found in satisfying(condition, [{**point, term: hint[term]}]):
                    return Answer(found, method=INTEGERS)
    return Answer()
