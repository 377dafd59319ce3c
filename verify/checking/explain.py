"""A point where a claim fails, in the words of its problem."""

from verify.checking.problems import Attempt, Problem
from verify.checking.programs import word_text
from verify.checking.results import Argument, Counterexample
from verify.spec.claim import Fault, Outcome
from verify.spec.operations import convert, neg
from verify.terms.evaluate import Point, evaluate
from verify.terms.graph import variable
from verify.terms.numbers import concrete


def counterexample(problem: Problem, attempt: Attempt, point: Point, kind: str) -> Counterexample:
    given = arguments(problem, point)
    traces = {problem.subject.name: attempt.subject.trace(point)}
    if problem.source and attempt.source:
        traces = {f"{problem.source.name} (source)": attempt.source.trace(point), **traces}
    expected = (
        "never returns" if problem.endless else outcome_text(problem, attempt.expected, point, True)
    )
    actual = (
        "never returns"
        if kind == Fault.ENDLESS
        else outcome_text(problem, attempt.subject.outcome, point)
    )
    return Counterexample(str(kind), given, expected, actual, _exact(problem, given), traces)


def arguments(problem: Problem, point: Point) -> tuple[Argument, ...]:
    found = []
    for each in problem.inputs:
        is_undef = point.get(variable(f"{each.bits.name}.undef", 1))
        state = "poison" if point.get(each.poison) else "undef" if is_undef else ""
        found.append(Argument(each.name, each.type, each.type.wrap(point.get(each.bits, 0)), state))
    return tuple(found)


def outcome_text(problem: Problem, outcome: Outcome, point: Point, is_promise: bool = False) -> str:
    values = evaluate(outcome.terms(), point)
    if values[outcome.undefined]:
        return "poison or undefined behaviour" if is_promise else "undefined behaviour"
    if values[outcome.trap]:
        return "signals (never returns)"
    results = [
        "poison"
        if values[each.poison]
        else value_text(problem, values[each.bits], concrete(each.bits.width))
        for each in outcome.values
        if not (is_promise and values[each.poison])
    ]
    flag = (
        "poison" if values[outcome.flag.poison] else "set" if values[outcome.flag.bits] else "clear"
    )
    return returned_text(results, flag if problem.flagged else "")


def returned_text(results: list[str], flag: str) -> str:
    parts = [f"returns {', '.join(results)}"] * bool(results) + [f"flag {flag}"] * bool(flag)
    return ", ".join(parts) or "returns"


def value_text(problem: Problem, bits: int, width: int) -> str:
    if problem.spec and not problem.spec.op.compares:
        return str(problem.spec.result._replace(width=width).wrap(bits))
    return word_text(bits, width)


def _exact(problem: Problem, given: tuple[Argument, ...]) -> str:
    if not (spec := problem.spec):
        return ""
    operands = [each.value for each in given[: len(spec.operands)]]
    exact = spec.exact(operands)
    # A negative number is bracketed where it follows another sign.
    texts = (f"({x})" if x < 0 and (i or spec.op is neg) else x for i, x in enumerate(operands))
    expression = spec.op.notation.format(*texts)
    if exact is None or spec.op.compares:
        return (
            f"{expression} {'has no result' if exact is None else f'is {str(bool(exact)).lower()}'}"
        )
    place = "inside" if spec.result.min <= exact <= spec.result.max else "outside"
    capped = spec.op.name == "shl" and exact and operands[1] > spec.result.width
    value = " is" if spec.op is convert or capped else f" = {exact},"
    return (
        f"{expression}{value} {place} {spec.result}'s range {spec.result.min} to {spec.result.max}"
    )
