"""One proof for all widths. The strategy runs on symbolic widths, once for each of its cases."""

import time
from collections.abc import Iterator
from dataclasses import replace

from verify.checking.audit import Audit
from verify.checking.from_python import pose
from verify.checking.pipeline import check
from verify.checking.problems import Problem
from verify.checking.results import CrossCheck, Native, Result
from verify.checking.settings import Settings
from verify.checking.width_cases import Case, cases, described
from verify.errors import InputError, Unsupported
from verify.language.definitions import Definition, Strategy
from verify.solve.decide import VACUOUS, first_instance
from verify.solve.goals import Query, integer_queries
from verify.solve.ladder import Budget, Climb, ask
from verify.spec.claim import Verdict
from verify.spec.operations import Op, convert
from verify.spec.types import WIDEST, IntType
from verify.terms import graph
from verify.terms.graph import substitute, variables
from verify.terms.numbers import concrete

_EFFORT = 500_000
_MOST_SUSPECTS = 8
"""How many widths are tried one by one, where the general proof leaves room for a fault."""
Typing = tuple[IntType, ...]


def check_all_widths(
    definition: Definition,
    op: Op | None,
    types: Typing,
    blank: Result,
    settings: Settings,
    work: int,
) -> Result | None:
    """About the widths where `blank`'s verdict is expected; None if there are none.

    `work` bounds the effort on each case: see `Climb.proves`.
    """
    audit = Audit(settings)
    budget = Budget(time.monotonic() + settings.timeout, on_proof=audit.on_proof)
    result = replace(blank, native=Native(skipped="the widths are symbolic"))
    covered: list[str] = []
    left_out: list[str] = []
    suspects: list[Typing] = []
    try:
        for case, posed in cases(definition, op, types):
            if posed is None or posed[1] is not blank.expected:
                left_out.append(described(case, types))
                continue
            covered.append(described(case, types))
            problem = posed[0]
            theorem = result.theorem or _theorem(definition, problem, types)
            assumptions = tuple(dict.fromkeys((*result.assumptions, *problem.assumptions)))
            result = replace(result, theorem=theorem, assumptions=assumptions)
            found, complete = _suspects(case, problem, budget, work)
            suspects += found
            if not complete and not result.reason:
                result = replace(result, reason=f"no general proof where {covered[-1]}")
    except (Unsupported, InputError) as reason:
        result = replace(result, reason=str(reason))
    tried = list(_until_failure(definition, op, suspects, result, settings))
    if tried and not _is_sound(tried[-1]):
        return tried[-1]
    if covered and not tried and not result.reason:
        result = replace(result, reason=", or ".join(VACUOUS))
    if result.reason or not covered:
        return result if result.reason else None
    scope = " and ".join(sorted({str(type.width) for type in types}, reverse=True))
    if left_out:
        ways = f", where {'; or '.join(covered)}", f", except where {'; or '.join(left_out)}"
        scope += min(ways, key=len)
    theorem = f"for all widths {scope}, {result.theorem}"
    return audit.finish(
        replace(result, verdict=Verdict.PROVED, theorem=theorem, method="symbolic widths")
    )


def _is_sound(result: Result) -> bool:
    return result.verdict is Verdict.PROVED and result.cross_check is not CrossCheck.DISAGREED


def _until_failure(
    definition: Definition, op: Op | None, suspects: list[Typing], blank: Result, settings: Settings
) -> Iterator[Result]:
    """From the smallest widths up, without those where nothing is promised."""
    for types in sorted(
        suspects, key=lambda row: sorted((concrete(t.width) for t in row), reverse=True)
    ):
        graph.forget()
        problem, _ = pose(definition, op, types)
        result = check(problem, blank, replace(settings, fuzz=0))
        if result.verdict is Verdict.REFUTED:
            result = check(problem, blank, settings)
        if _is_sound(result):
            yield result
        elif result.reason not in VACUOUS:
            names = tuple(map(str, types))
            where = "smallest failure at" if result.verdict is Verdict.REFUTED else "at"
            reason = f"{result.reason} ({where} {', '.join(names)})"
            yield replace(result, reason=reason, types=names)
            return


def _theorem(definition: Definition, problem: Problem, types: tuple[IntType, ...]) -> str:
    """Worded in the general types, not in those of the case at hand."""
    if spec := problem.spec:
        if isinstance(definition, Strategy) and definition.result:
            return problem.theorem.replace(str(spec.result), "its result type")
        general = types[spec.op is convert]
        result = IntType(general.width, spec.result.signed)
        return replace(problem, spec=replace(spec, result=result)).theorem
    return problem.theorem


def _suspects(
    case: Case, problem: Problem, budget: Budget, work: int
) -> tuple[list[tuple[IntType, ...]], bool]:
    """The smallest widths that need a concrete check, and whether all others are proved.

    The smallest where something may be promised is among them, to show that it is.
    """
    names = case.region.variables
    if not names:
        return [case.types], True
    attempt = problem.attempt(0)
    if any(model.has_loops for model in attempt.models):
        raise Unsupported("it has a loop")
    claim = attempt.claim
    condition = claim.violated | claim.doubted
    if hidden := [v for v in variables(condition) if v in claim.choices]:
        free = [v for v in variables(condition) if v not in hidden]
        condition = substitute(condition, first_instance(hidden, free))
    promised = claim.precondition & (claim.meaningful if attempt.source else graph.TRUE)
    first = _smallest(next(integer_queries(promised)), case, [], budget)
    if first is None:
        return [], True
    climb = Climb(condition, budget, confirms=False)
    if climb.proves(work):
        if budget.on_proof:
            budget.on_proof(None, climb.proofs)
        return [case.at(first)], True
    # A model is no counterexample, as powers of two are known only roughly. It points at widths.
    found = [first]
    try:
        for goal in climb.open or [climb.whole]:
            if goal not in climb.near_misses:
                raise Unsupported("the solver gave up")
            while widths := _smallest(climb.near_misses[goal][0], case, found, budget):
                found.append(widths)
                if len(found) > _MOST_SUSPECTS:
                    raise Unsupported("too many widths are in doubt")
    except Unsupported:
        return [case.at(each) for each in found], False
    return [case.at(each) for each in found], True


def _smallest(
    query: Query, case: Case, excluded: list[dict[str, int]], budget: Budget
) -> dict[str, int] | None:
    """The least widths at which the query is satisfiable, or None if there are none."""
    names = case.region.variables
    script = query.script + "".join(
        f"(assert (not (and {' '.join(f'(= {name} {value})' for name, value in each.items())})))"
        for each in excluded
    )
    best, low, limit = None, 0, None
    while best is None or low < sum(best.values()):
        bound = "" if limit is None else f"(assert (<= (+ 0 {' '.join(names)}) {limit}))"
        reply = ask(
            query._replace(script=script + bound, variables=[]), _EFFORT, budget, "smt", names
        )
        if reply.status == "unknown":
            raise Unsupported("timed out" if budget.is_spent else "the solver gave up")
        if reply.status == "sat":
            best = reply.model
        elif limit is None:
            return None
        else:
            low = limit + 1
        limit = (low + sum((best or {}).values()) - 1) // 2
    if any(type.width > WIDEST for type in case.at(best)):
        raise Unsupported(f"a case starts above {WIDEST} bits")
    return best
