"""What a result carries only on request, because it is large or slow to make."""

from verify.checking.problems import Attempt, Problem
from verify.checking.results import Result
from verify.checking.settings import Settings
from verify.errors import Unsupported
from verify.ir.module import plain
from verify.solve import bitvector
from verify.solve.goals import integer_queries
from verify.terms.evaluate import Point

PICTURE, TEST, NO_TEST = "picture", "regression test", "no regression test"
"""Titles in `Result.details` that are not shown as they are."""


def attachments(
    problem: Problem, attempt: Attempt, point: Point | None, result: Result, settings: Settings
) -> dict[str, str]:
    """`point` is the counterexample, if there is one."""
    found = details(problem, attempt) if settings.details else {}
    if settings.details and point is not None:
        from verify.checking.picture import picture

        if drawn := picture(attempt, point):
            found[PICTURE] = drawn
    if settings.save_tests:
        if point is None and (mismatch := result.native.mismatch):
            pairs = zip(problem.inputs, mismatch.arguments, strict=True)
            point = {each.bits: argument.value for each, argument in pairs}
        try:
            found |= {} if point is None else {TEST: _test(problem, attempt, point, result.name)}
        except Unsupported as reason:
            found[NO_TEST] = str(reason)
    return found


def _test(problem: Problem, attempt: Attempt, point: Point, name: str) -> str:
    from verify.native.regression import program
    from verify.native.subject import IrSubject

    if not isinstance(subject := attempt.subject.runnable(), IrSubject):
        raise Unsupported("it is not LLVM IR")
    if problem.endless or problem.tight or attempt.claim.choices:
        raise Unsupported("its claim names no single right answer")
    # An alias is what the user's build exports, not the body behind it.
    exported = (each for each in subject.call.module.defined() if plain(each) == name)
    symbol = next(exported, problem.subject.name)
    handlers = frozenset(name for each in attempt.subject.handlers for name in each.callees[:1])
    return program(subject, symbol, handlers, attempt.expected, point)


def details(problem: Problem, attempt: Attempt) -> dict[str, str]:
    programs = filter(None, (problem.source, problem.subject))
    found = {"code": "\n".join(program.text() for program in programs)}
    found["bit-vector formula"] = bitvector.formula(attempt.claim.violated)
    try:
        found["integer form"] = next(integer_queries(attempt.claim.violated)).script
    except Unsupported as reason:
        found["integer form"] = f"; {reason}\n"
    return found
