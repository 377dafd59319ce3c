"""Where a claim about two 8-bit inputs holds, and where it fails."""

from verify.checking.problems import Attempt
from verify.native.table import tabulate
from verify.terms.build import ite
from verify.terms.evaluate import Point
from verify.terms.graph import const, substitute, variables

RIGHT, SIGNALS, UNPROMISED, WRONG = ".", "s", "-", "X"


def picture(attempt: Attempt, point: Point) -> str | None:
    """256 rows of 256 characters, with no breaks: the first input down, the second across.

    Both run from their least value up. Any other variable is as in the counterexample, `point`.
    """
    claim = attempt.claim
    if [each.type.width for each in claim.inputs[:2]] != [8, 8] or claim.choices:
        return None
    (a, b), colour = claim.inputs[:2], const(ord(RIGHT), 8)
    for where, character in (
        (attempt.expected.signals, SIGNALS),
        (~claim.precondition | ~claim.meaningful | claim.doubted, UNPROMISED),
        (claim.violated, WRONG),
    ):
        colour = ite(where, const(ord(character), 8), colour)
    values = {each: each.like(point.get(each, 0)) for each in variables(colour)}
    values |= {each.bits: each.bits ^ each.bits.like(each.type.min) for each in (a, b)}
    return tabulate(substitute(colour, values), a.bits, b.bits).decode()
