"""The native check: does the code that runs do what its formula says?"""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol, runtime_checkable

from verify.checking import explain
from verify.checking.problems import Attempt, Problem
from verify.checking.programs import Model
from verify.checking.results import Counterexample, Native
from verify.checking.settings import Settings
from verify.errors import Unsupported
from verify.native import jit, runtime
from verify.native.cases import Cases
from verify.native.harness import MOST_OBSERVED, ROWS, Harness, Observation
from verify.solve.ladder import Budget, boundary_points, search
from verify.solve.session import shared
from verify.spec.claim import Outcome, Value, faults
from verify.terms.build import any_of, equal, ite
from verify.terms.evaluate import Point, evaluate_all, satisfying
from verify.terms.exact import Exact
from verify.terms.graph import TRUE, Term, variable, walk
from verify.terms.numbers import concrete

WIDEST = 1024
_MOST_POINTS = 64
_MOST_BRANCHES = 48
_MOST_TRIES = 8
"""Cases outside the precondition don't count. At most this many are tried for each one wanted."""


@runtime_checkable
class MachineCode(Protocol):
    """A subject that was compiled already, and that sees whatever its caller left about."""

    how: str
    most_cases: int | None

    def leave_garbage(self, point: Point | None) -> None: ...


class Differential:
    def __init__(self, problem: Problem, attempt: Attempt, model: Model, use_spec: bool) -> None:
        """The bulk run compares with the specification if `use_spec`, or else the formula."""
        if any(each.type.width > WIDEST for each in problem.inputs):
            raise Unsupported(f"its inputs are wider than {WIDEST} bits")
        self.problem, self.model = problem, model
        self.formula = predicted(model, problem.precondition)
        self.reference = self.formula
        self._unsafe = self.formula.undefined if model.uses_memory else model.exceeded
        if use_spec:
            skipped = ~problem.precondition | attempt.expected.undefined | self._unsafe
            self.reference = replace(attempt.expected, undefined=skipped)
        subject = model.runnable()
        self._machine = subject if isinstance(subject, MachineCode) else None
        self.harness = Harness(problem.inputs, subject, self.reference)

    def replay(self, point: Point) -> str:
        if satisfying(self._unsafe, [point]):
            return ""
        if self._machine:
            self._machine.leave_garbage(point)
        (seen,) = self.harness.observe([point])
        if self._machine:
            self._machine.leave_garbage(None)
        return self._text(seen)

    def run(self, settings: Settings, seed: str, budget: Budget) -> Native:
        inputs = [each.bits for each in self.problem.inputs]
        boundary = boundary_points(inputs, _MOST_POINTS)
        hints = self._hints(boundary, replace(budget, rounds=0, bit_blast=False))
        points = satisfying(~self.formula.undefined, [*boundary, *hints])[:MOST_OBSERVED]
        level = f"code generator O{jit.LEVEL}, no IR passes"
        if self._machine:
            level = self._machine.how
            if most := self._machine.most_cases:
                settings = replace(
                    settings, fuzz=min(settings.fuzz, most), exhaustive_bits=most.bit_length() - 1
                )
        if wrong := self.disagreements(points):
            return Native(len(points), len(wrong), optimisation=level, mismatch=wrong[0])
        exhaustive = sum(concrete(bits.width) for bits in inputs) <= settings.exhaustive_bits
        cases, point = self._bulk(
            Cases(self.harness, self.problem.spec, hints, seed), settings, exhaustive
        )
        native = Native(cases if exhaustive else cases + len(points), 0, exhaustive, level)
        if point is None:
            return native
        wrong = self.disagreements([point]) or [
            self._mismatch(point, "differs in the bulk run only")
        ]
        return replace(native, mismatches=1, exhaustive=False, mismatch=wrong[0])

    def fuzzing_alone_fails(self, settings: Settings, seed: str) -> bool:
        """Whether the bulk run finds a fault with no help from the solver."""
        inputs = [each.bits for each in self.problem.inputs]
        exhaustive = sum(concrete(bits.width) for bits in inputs) <= settings.exhaustive_bits
        cases = Cases(self.harness, self.problem.spec, boundary_points(inputs, _MOST_POINTS), seed)
        return self._bulk(cases, settings, exhaustive)[1] is not None

    def _bulk(self, cases: Cases, settings: Settings, exhaustive: bool) -> tuple[int, Point | None]:
        end = time.monotonic() + settings.fuzz_seconds
        rows = ROWS if settings.fuzz_seconds else min(ROWS, max(1, settings.fuzz // 32))
        ran = tried = 0
        for count in cases.exhaustive() if exhaustive else cases.aimed(rows):
            done, point = self.harness.compare(count)
            ran, tried = ran + done, tried + count
            if point is not None:
                return ran, point
            enough = ran >= settings.fuzz or tried >= _MOST_TRIES * settings.fuzz
            if not exhaustive and (time.monotonic() >= end if settings.fuzz_seconds else enough):
                break
        return ran, None

    def _hints(self, boundary: list[Point], budget: Budget) -> list[Point]:
        """Inputs for each branch and each side of the edge: boundary values, or the solver's."""
        defined = ~self.formula.undefined
        goals = [TRUE, *self.model.branches[:_MOST_BRANCHES], *self._edges()]
        goals = list(dict.fromkeys(goal & defined for goal in goals))
        reached = evaluate_all(goals, boundary)
        hints = [boundary[reached[goal].index(1)] for goal in goals if any(reached[goal])]
        for goal in goals:
            if any(reached[goal]) or satisfying(goal, hints):
                continue
            if (point := search(goal, budget).point) is not None:
                hints.append({each.bits: point.get(each.bits, 0) for each in self.problem.inputs})
        return hints

    def _edges(self) -> list[Term]:
        edges = [self.formula.signals, ~self.formula.signals]
        if (spec := self.problem.spec) and not spec.op.compares:
            operands = [Exact(x.bits, x.type.signed) for x in self.problem.inputs[: spec.op.arity]]
            exact = spec.op.on_terms(spec.result.width, *operands)
            low, high = Exact.of(spec.result.min), Exact.of(spec.result.max)
            edges += [exact.below(low), exact.equals(low), exact.equals(high), high.below(exact)]
        return edges

    def disagreements(self, points: Sequence[Point]) -> list[Counterexample]:
        """Native code, Z3's evaluation of the formula and Python's integers must all agree."""
        if not points:
            return []
        formula, seen = self.formula, self.harness.observe(points)
        status = variable("seen.status", 2)
        values = [
            variable(f"seen.{i}", v.bits.width)
            for i, v in enumerate((formula.flag, *formula.values))
        ]
        trap, crash = (
            equal(status, status.like(code)) for code in (runtime.SIGNALLED, runtime.CRASHED)
        )
        observed = Outcome(tuple(map(Value, values[1:])), Value(values[0]), trap, crash)
        differs = any_of(when for _, when in faults(formula, observed))
        extended = [
            {
                **point,
                status: each.status,
                **dict(zip(values, (each.flag, *each.values), strict=True)),
            }
            for point, each in zip(points, seen, strict=True)
        ]
        ours, z3s = evaluate_all([differs], extended)[differs], shared().holds(differs, extended)
        wrong = []
        for point, each, a, b in zip(points, seen, ours, z3s, strict=True):
            if a or b or not self._as_python_says(point, each):
                wrong.append(self._mismatch(point, self._text(each)))
        return wrong

    def _as_python_says(self, point: Point, seen: Observation) -> bool:
        problem, spec = self.problem, self.problem.spec
        if spec is None or self.reference is self.formula or point.get(problem.earlier_flag):
            return True
        operands = [
            t.wrap(point.get(x.bits, 0))
            for t, x in zip(spec.operands, problem.inputs, strict=False)
        ]
        signals, value = spec.on_integers(operands)
        if signals not in (None, bool(seen.status or seen.flag)):
            return False
        return (
            value is None
            or bool(seen.status)
            or all(spec.result.wrap(v) == value for v in seen.values)
        )

    def _text(self, seen: Observation) -> str:
        if seen.status:
            return "crashes" if seen.status == runtime.CRASHED else "signals (never returns)"
        widths = (concrete(value.bits.width) for value in self.formula.values)
        results = [
            explain.value_text(self.problem, *pair)
            for pair in zip(seen.values, widths, strict=True)
        ]
        return explain.returned_text(
            results, ("set" if seen.flag else "clear") * self.problem.flagged
        )

    def _mismatch(self, point: Point, did: str) -> Counterexample:
        predicted = explain.outcome_text(self.problem, self.formula, point)
        traces = {"formula": self.model.trace(point)}
        return Counterexample(
            "native mismatch", explain.arguments(self.problem, point), predicted, did, "", traces
        )


def predicted(model: Model, precondition: Term) -> Outcome:
    """The model as a prediction. It says nothing of results that depend on `undef` or `freeze`."""
    outcome = model.outcome
    skipped = outcome.undefined | ~precondition | model.exceeded
    if not model.choices:
        return replace(outcome, undefined=skipped)
    unsettled = _dependence(outcome.terms(), set(model.choices))

    def settled(value: Value) -> Value:
        return Value(value.bits, value.poison | unsettled[value.poison] | unsettled[value.bits])

    skipped |= unsettled[outcome.undefined] | unsettled[outcome.trap]
    return Outcome(
        tuple(map(settled, outcome.values)), settled(outcome.flag), outcome.trap, skipped
    )


def _dependence(roots: list[Term], choices: set[Term]) -> dict[Term, Term]:
    """For each term, a condition that holds wherever its value may depend on the choices."""
    found: dict[Term, Term] = {}
    for term in walk(roots):
        depends = [found[arg] for arg in term.args]
        if term.op == "ite":
            found[term] = depends[0] | ite(term.args[0], *depends[1:])
        elif term.op in ("and", "or") and term.width == 1:
            decides = (
                ~d & (x if term.op == "or" else ~x) for x, d in zip(term.args, depends, strict=True)
            )
            found[term] = any_of(depends) & ~any_of(decides)
        else:
            found[term] = TRUE if term in choices else any_of(depends)
    return found
