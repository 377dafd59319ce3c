"""Attributes and metadata are claims: breaking one gives poison or undefined behaviour."""

from verify.errors import Unsupported
from verify.ir.model import Attributes
from verify.lift import memory
from verify.lift.state import State
from verify.lift.values import Datum, Pointer, integer, poisoned
from verify.spec.claim import Value
from verify.terms.build import any_of, is_zero, less
from verify.terms.graph import FALSE, Term

_UNMODELLED = frozenset(
    {"byval", "byref", "inalloca", "preallocated", "swifterror", "naked", "returns_twice"}
    | {"prefix", "prologue", "presplitcoroutine", "!invariant.load", "dereferenceable_or_null"}
)


def check_modelled(attributes: Attributes) -> None:
    if found := _UNMODELLED.intersection(attributes):
        raise Unsupported(f"the attribute {min(found)} is not supported")


def constrained(state: State, datum: Datum, attributes: Attributes) -> Datum:
    """A parameter, argument, result or loaded value, under its attributes."""
    if not attributes:
        return datum
    check_modelled(attributes)
    if isinstance(datum, Pointer):
        datum = _constrained_pointer(state, datum, attributes)
    elif "range" in attributes:
        _, low, _, high = attributes["range"]
        datum = _within(integer(datum), [low, high])
    if "!range" in attributes:
        text = state.module.metadata(attributes["!range"][0])
        datum = _within(integer(datum), [bound.split()[1] for bound in text[2:-1].split(",")])
    if "noundef" in attributes or "!noundef" in attributes:
        state.require_defined(datum)
    return datum


def restricted(datum: Datum, attributes: Attributes) -> Datum:
    """A pointer parameter, with only the access that its function's `memory` attribute leaves."""
    if not isinstance(datum, Pointer) or "memory" not in attributes:
        return datum
    access = memory_access(attributes, "argmem")
    readable = datum.readable if "read" in access else FALSE
    return datum._replace(
        readable=readable, writable=datum.writable if "write" in access else FALSE
    )


def memory_access(attributes: Attributes, kind: str = "") -> str:
    entries = [
        entry.split(":") for entry in "".join(attributes.get("memory", ["readwrite"])).split(",")
    ]
    table = {entry[0] if len(entry) == 2 else "": entry[-1] for entry in entries}
    return table.get(kind, table.get("", "none"))


def _within(value: Value, texts: list[str]) -> Datum:
    bounds = [value.bits.like(int({"true": 1, "false": 0}.get(text, text))) for text in texts]
    ranges = zip(bounds[::2], bounds[1::2], strict=True)
    return poisoned(
        value, ~any_of(less(value.bits - low, high - low, False) for low, high in ranges)
    )


def _constrained_pointer(state: State, pointer: Pointer, attributes: Attributes) -> Pointer:
    poison: Term = pointer.poison
    if "nonnull" in attributes or "!nonnull" in attributes:
        poison |= is_zero(pointer.block)
    if "align" in attributes:
        align = int(attributes["align"][0])
        poison |= ~is_zero(pointer.offset & pointer.offset.like(align - 1))
        poison |= any_of(
            when & ~memory.is_aligned(state, n, align) for when, n in memory.targets(pointer) if n
        )
    pointer = pointer._replace(poison=poison)
    if "dereferenceable" in attributes:
        size = int(attributes["dereferenceable"][0])
        memory.read(state, pointer._replace(readable=~FALSE), memory.check_size(size))
    if "initializes" in attributes:
        bounds = [int(token) for token in attributes["initializes"] if token not in "(),"]
        for start, end in zip(bounds[::2], bounds[1::2], strict=True):
            at = pointer._replace(offset=pointer.offset + pointer.offset.like(start))
            memory.write(state, at, [None] * memory.check_size(end - start))
    if attributes.keys() & {"writeonly", "readnone"}:
        pointer = pointer._replace(readable=FALSE)
    if attributes.keys() & {"readonly", "readnone"}:
        pointer = pointer._replace(writable=FALSE)
    return pointer
