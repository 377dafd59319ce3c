"""Constructors for terms, beyond the arithmetic and bitwise operators of `Term`."""

from collections.abc import Iterable, Sequence
from functools import reduce

from verify.terms.graph import FALSE, TRUE, Term, apply
from verify.terms.numbers import Number


def binary(op: str, a: Term, b: Term) -> Term:
    return apply(op, a.width, a, b)


def ite(condition: Term, a: Term, b: Term) -> Term:
    return a if a is b else apply("ite", a.width, condition, a, b)


def equal(a: Term, b: Term) -> Term:
    return apply("eq", 1, a, b)


def less(a: Term, b: Term, signed: bool) -> Term:
    return apply("slt" if signed else "ult", 1, a, b)


def is_zero(a: Term) -> Term:
    return equal(a, a.like(0))


def is_negative(a: Term) -> Term:
    return less(a, a.like(0), True)


def extend(a: Term, width: Number, signed: bool) -> Term:
    return a if a.width == width else apply("sext" if signed else "zext", width, a)


def truncate(a: Term, width: Number) -> Term:
    return a if a.width == width else apply("trunc", width, a)


def resize(a: Term, width: Number, signed: bool) -> Term:
    if a.width <= width:
        return extend(a, width, signed)
    # Symbolic widths may have no known order, but their sum is above both.
    return truncate(a if width <= a.width else extend(a, a.width + width, signed), width)


def extract(a: Term, offset: Number, width: Number) -> Term:
    return truncate(binary("lshr", a, a.like(offset)), width)


def concatenate(pieces: Sequence[Term]) -> Term:
    """Join pieces, least significant first."""

    def join(low: Term, high: Term) -> Term:
        width = low.width + high.width
        high = extend(high, width, False)
        return binary("shl", high, high.like(low.width)) | extend(low, width, False)

    return reduce(join, pieces)


def any_of(conditions: Iterable[Term]) -> Term:
    return reduce(Term.__or__, conditions, FALSE)


def all_of(conditions: Iterable[Term]) -> Term:
    return reduce(Term.__and__, conditions, TRUE)
