"""One proof for all widths. The strategy runs on symbolic widths, once for each case it tells apart."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from verify.checking.audit import Audit
from verify.checking.from_python import pose
from verify.checking.pipeline import check
from verify.checking.problems import Problem
from verify.checking.results import CrossCheck, Native, Result
from verify.checking.settings import Settings
from verify.errors import InputError, Unsupported
from verify.language.definitions import Definition
from verify.language.widths import Refinement, Split
from verify.language.words import NotCovered
from verify.solve.decide import first_instance
from verify.solve.goals import Query, integer_queries
from verify.solve.ladder import Budget, Climb, ask
from verify.spec.claim import Verdict
from verify.spec.operations import Op, convert
from verify.spec.types import WIDEST, IntType
from verify.terms import graph
from verify.terms.graph import substitute, variables
from verify.terms.numbers import Number, as_linear, concrete, from_linear, instantiate
from verify.terms.region import Region, combine

VARIABLES = ("n", "m")
_MOST_CASES = 400
_EFFORT = 500_000
_ROUNDS = 2
_MOST_SUSPECTS = 8
"""How many widths are tried one by one, where the general proof leaves room for a fault."""


class Case(NamedTuple):
    types: tuple[IntType, ...]
    region: Region

    def refined(self, refinement: Refinement) -> Case:
        def replaced(number: Number) -> Number:
            return instantiate(number, refinement.substitution)

        constraints = [*self.region.constraints, *refinement.constraints]
        region = Region(as_linear(replaced(from_linear(*each))) for each in constraints)
        case = Case(tuple(t._replace(width=replaced(t.width)) for t in self.types), region)
        # Where the constraints pin a variable, substitute it, so that equal widths are one term.
        for linear, constant in [] if region.is_empty() else region.constraints:
            if linear and region.minimum(combine(linear, (), -1)) == constant:
                for name, factor in linear:
                    if abs(factor) == 1:
                        value = from_linear(linear, constant) * -factor + from_linear(((name, 1),))
                        return case.refined(Refinement(substitution={name: value}))
        return case

    def at(self, widths: Mapping[str, int]) -> tuple[IntType, ...]:
        return tuple(t._replace(width=instantiate(t.width, widths)) for t in self.types)


def symbolic_types(signs: Sequence[bool], mixed: bool) -> tuple[IntType, ...]:
    if mixed and len(signs) > len(VARIABLES):
        raise Unsupported(f"it has more than {len(VARIABLES)} independent widths")
    names = VARIABLES if mixed else VARIABLES[:1] * len(signs)
    return tuple(
        IntType(from_linear(((n, 1),)), sign) for n, sign in zip(names, signs, strict=False)
    )


def cases(
    definition: Definition, op: Op | None, types: tuple[IntType, ...]
) -> Iterator[tuple[Case, tuple[Problem, Verdict] | None]]:
    """Each case with its problem, or None if it is not covered. Its region is assumed meanwhile."""
    waiting = [Case(types, Region(as_linear(type.width - 1) for type in types))]
    for _ in range(_MOST_CASES):
        if not waiting:
            return
        case = waiting.pop()
        if not case.region.is_empty():
            graph.forget()
            with case.region.assumed():
                try:
                    posed = pose(definition, op, case.types)
                except Split as split:
                    waiting += [case.refined(each) for each in reversed(split.cases)]
                    continue
                except NotCovered:
                    posed = None
                yield case, posed
    raise Unsupported(f"the strategy tells more than {_MOST_CASES} cases of widths apart")


def check_all_widths(
    definition: Definition,
    op: Op | None,
    types: tuple[IntType, ...],
    blank: Result,
    settings: Settings,
) -> Result | None:
    """None if no width is covered."""
    audit = Audit(settings)
    budget = Budget(time.monotonic() + settings.timeout, on_proof=audit.on_proof)
    blank = replace(blank, native=Native(skipped="the widths are symbolic"))
    left_out, theorem, assumptions, suspects, doubt = [], "", {}, [], ""
    try:
        for case, posed in cases(definition, op, types):
            if posed is None:
                left_out.append(_described(case, types))
                continue
            theorem = theorem or _theorem(posed[0], types)
            if posed[1] is Verdict.REFUTED:
                blank = replace(blank, expected=Verdict.REFUTED)
            assumptions |= dict.fromkeys(posed[0].assumptions[: not assumptions])
            found, complete = _suspects(case, posed[0], budget)
            suspects += found
            doubt = doubt or (
                "" if complete else f"no general proof where {_described(case, types)}"
            )
    except (Unsupported, InputError) as reason:
        return replace(blank, reason=str(reason))
    if not theorem:
        return None
    for suspect in sorted(
        suspects, key=lambda row: sorted((concrete(t.width) for t in row), reverse=True)
    ):
        graph.forget()
        result = check(pose(definition, op, suspect)[0], blank, replace(settings, fuzz=0))
        if result.verdict is Verdict.REFUTED:
            result = check(pose(definition, op, suspect)[0], blank, settings)
        if result.verdict is not Verdict.PROVED or result.cross_check is CrossCheck.DISAGREED:
            where = ", ".join(map(str, suspect))
            verb = "smallest failure at" if result.verdict is Verdict.REFUTED else "at"
            return replace(
                result, reason=f"{result.reason} ({verb} {where})", types=tuple(map(str, suspect))
            )
    if doubt:
        return replace(blank, reason=doubt)
    exceptions = f", except where {'; or '.join(left_out)}" if left_out else ""
    names = " and ".join(sorted({str(type.width) for type in types}, reverse=True))
    theorem = f"for all widths {names}{exceptions}, {theorem}"
    proved = replace(
        blank,
        verdict=Verdict.PROVED,
        theorem=theorem,
        assumptions=tuple(assumptions),
        method="symbolic widths",
    )
    return audit.finish(proved)


def _theorem(problem: Problem, types: tuple[IntType, ...]) -> str:
    """Worded in the general types, not in those of the case at hand."""
    if spec := problem.spec:
        general = types[spec.op is convert]
        result = IntType(general.width, spec.result.signed)
        return replace(problem, spec=replace(spec, result=result)).theorem
    return problem.theorem


def _suspects(
    case: Case, problem: Problem, budget: Budget
) -> tuple[list[tuple[IntType, ...]], bool]:
    """The smallest widths that need a concrete check, and whether all others are proved.

    The smallest of a case is always among them, which shows that the claim is not vacuous.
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
    first = _smallest(next(integer_queries(graph.TRUE)), case, [], budget)
    if first is None:
        return [], True
    climb = Climb(condition, budget, confirms=False)
    if climb.first().impossible or any(climb.round(n).impossible for n in range(_ROUNDS)):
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


def _described(case: Case, general: tuple[IntType, ...]) -> str:
    """A case's conditions in words."""
    pairs = dict.fromkeys(
        zip((t.width for t in general), (t.width for t in case.types), strict=True)
    )
    renamed = {name: from_linear(((name, 1),)) for name in case.region.variables}
    for name, letter in zip(case.region.variables, "jk", strict=False):
        if (renamed[name], renamed[name]) not in pairs:
            renamed[name] = from_linear(((letter, 1),))
    parts = [f"{old} = {instantiate(new, renamed)}" for old, new in pairs if old != new]
    for index, (linear, constant) in enumerate(case.region.constraints):
        others = Region(case.region.constraints[:index] + case.region.constraints[index + 1 :])
        floor = others.minimum(linear)
        starts_at_one = len(linear) == 1 and linear[0][1] > 0 and constant >= -1
        if not starts_at_one and (floor is None or floor + constant < 0):
            more = from_linear(tuple(part for part in linear if part[1] > 0))
            less = more - from_linear(linear, constant)
            sides = instantiate(more, renamed), instantiate(less, renamed)
            parts.append(
                f"{sides[0]} >= {sides[1]}"
                if more != 0
                else f"{instantiate(from_linear(combine(linear, (), -1)), renamed)} <= {constant}"
            )
    return " and ".join(parts) or "the widths are any"
