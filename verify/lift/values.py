"""What an IR name can hold: an integer, a pointer, or a list of those."""

from typing import NamedTuple

from verify.errors import Unsupported
from verify.spec.claim import Value
from verify.terms.build import ite
from verify.terms.graph import FALSE, Term, permanent

NEVER, FOR_EVER = permanent(0, 32), permanent(1, 32)


class Pointer(NamedTuple):
    block: Term
    """The number of the object pointed into; 0 for none."""
    offset: Term
    poison: Term = FALSE
    no_read: Term = NEVER
    no_write: Term = NEVER
    """The call whose attributes deny that access through this pointer."""


type Datum = Value | Pointer | list[Datum]


def integer(datum: Datum) -> Value:
    if not isinstance(datum, Value):
        raise Unsupported("this operation is supported on integers only")
    return datum


def pointer(datum: Datum) -> Pointer:
    if not isinstance(datum, Pointer):
        raise Unsupported("this operation is supported on pointers only")
    return datum


def leaves(datum: Datum) -> list[Value | Pointer]:
    return [leaf for each in datum for leaf in leaves(each)] if isinstance(datum, list) else [datum]


def merged(condition: Term, a: Datum, b: Datum) -> Datum:
    if a is b:
        return a
    if isinstance(a, Value) and isinstance(b, Value):
        undefs = tuple(dict.fromkeys(a.undefs + b.undefs))
        return Value(ite(condition, a.bits, b.bits), ite(condition, a.poison, b.poison), undefs)
    if isinstance(a, Pointer) and isinstance(b, Pointer):
        return Pointer(*(ite(condition, x, y) for x, y in zip(a, b, strict=True)))
    assert isinstance(a, list) and isinstance(b, list)
    return [merged(condition, x, y) for x, y in zip(a, b, strict=True)]


def poisoned(datum: Datum, when: Term, undefs: tuple[Term, ...] = ()) -> Datum:
    """The datum, poison also `when` that holds, and dependent on `undefs` too."""
    if when is FALSE and not undefs:
        return datum
    if isinstance(datum, list):
        return [poisoned(each, when, undefs) for each in datum]
    if isinstance(datum, Value):
        return Value(datum.bits, datum.poison | when, tuple(dict.fromkeys(datum.undefs + undefs)))
    if undefs:
        raise Unsupported("a pointer that depends on undef is not supported")
    return datum._replace(poison=datum.poison | when)
