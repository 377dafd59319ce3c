"""What a result carries only on request, because it is large or slow to make."""

from verify.checking.problems import Attempt, Problem
from verify.checking.results import Result
from verify.checking.settings import Settings
from verify.errors import Unsupported
from verify.solve import bitvector
from verify.solve.ladder import integer_queries
from verify.terms.evaluate import Point


def attachments(
    problem: Problem, attempt: Attempt, point: Point | None, result: Result, settings: Settings
) -> dict[str, str]:
    """`point` is the counterexample, if there is one."""
    return details(problem, attempt) if settings.details else {}


def details(problem: Problem, attempt: Attempt) -> dict[str, str]:
    programs = filter(None, (problem.source, problem.subject))
    found = {"code": "\n".join(program.text() for program in programs)}
    found["bit-vector formula"] = bitvector.formula(attempt.claim.violated)
    try:
        found["integer form"] = next(integer_queries(attempt.claim.violated)).script
    except Unsupported as reason:
        found["integer form"] = f"; {reason}\n"
    return found
