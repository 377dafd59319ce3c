"""Attributes and metadata are claims: breaking one gives poison or undefined behaviour."""

from collections.abc import Sequence

from verify.errors import Unsupported
from verify.ir.model import Attributes
from verify.lift import memory
from verify.lift.state import Contents, State
from verify.lift.values import FOR_EVER, NEVER, Datum, Pointer, integer, leaves, poisoned
from verify.spec.claim import Value
from verify.terms.build import any_of, equal, is_zero, less
from verify.terms.graph import FALSE, TRUE, const

_UNMODELLED = frozenset(
    {"byval", "byref", "inalloca", "preallocated", "swifterror", "naked", "returns_twice"}
    | {"prefix", "prologue", "presplitcoroutine", "!invariant.load", "dereferenceable_or_null"}
    | {"!dereferenceable_or_null", "!invariant.group"}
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


def restricted(state: State, datum: Datum, access: str) -> Datum:
    """If it is a pointer, it has only this access until the current call ends."""
    if not isinstance(datum, Pointer):
        return datum
    return datum._replace(
        no_read=datum.no_read if "read" in access else state.denied(datum.no_read),
        no_write=datum.no_write if "write" in access else state.denied(datum.no_write),
    )


def on_entry(state: State, claims: Sequence[Attributes], arguments: Sequence[Datum]) -> None:
    """What a function's pointer parameters claim of one another, and of their memory."""
    pointers = [(c, a) for c, a in zip(claims, arguments, strict=True) if isinstance(a, Pointer)]
    only_read = all("readonly" in each for each, _ in pointers)
    for index, (attributes, pointer) in enumerate(pointers):
        if "initializes" in attributes or ("noalias" in attributes and not only_read):
            others = (other for i, (_, other) in enumerate(pointers) if i != index)
            if memory.reachable(state, others) & {n for _, n in memory.targets(pointer)}:
                name = "initializes" if "initializes" in attributes else "noalias"
                raise Unsupported(f"{name} on one of two pointers into an object is not supported")
        bounds = [int(token) for token in attributes.get("initializes", ()) if token not in "(),"]
        # A byte that is not written first reads as poison, and is left undef.
        blank = None if state.is_source else (Value(const(0, 8), TRUE), 0)
        for start, end in zip(bounds[::2], bounds[1::2], strict=True):
            at = pointer._replace(offset=pointer.offset + pointer.offset.like(start))
            memory.write(state, at, [blank] * memory.check_size(end - start))


def on_return(state: State, attributes: Attributes, argument: Datum, result: Datum) -> None:
    if "returned" in attributes:
        for wanted, got in zip(leaves(argument), leaves(result), strict=True):
            same = equal(wanted[0], got[0])
            if isinstance(wanted, Pointer):
                same &= equal(wanted.offset, got[1])
            broken = ~wanted.poison & (got.poison | ~same)
            if state.is_source:
                state.doubt_if(broken, "it may not return the argument that it says it does")
            state.undefined_if(broken)
    if "dead_on_return" in attributes and isinstance(argument, Pointer):
        for number in {n for _, n in memory.targets(argument)} & state.memory.keys():
            old, alive = state.memory[number]
            reason = f"{state.allocations[number].name} is dead_on_return, so it can't be read"
            state.memory[number] = Contents((reason,) * len(old), alive)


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


def _constrained_pointer(state: State, pointer: Pointer, attributes: Attributes) -> Datum:
    def number(name: str) -> int:
        if f"!{name}" in attributes:
            return int(state.module.metadata(attributes[f"!{name}"][0])[:-1].split()[-1])
        return int(attributes.get(name, ("0",))[0])

    poison = is_zero(pointer.block) if attributes.keys() & {"nonnull", "!nonnull"} else FALSE
    if align := number("align"):
        odd = ~is_zero(pointer.offset & pointer.offset.like(align - 1))
        for when, target in memory.targets(pointer):
            aligned = memory.is_aligned(state, target, align) if target else TRUE
            poison |= when & (odd | ~aligned)
            if (allocation := state.allocations[target]).is_open:
                state.doubt_if(when if aligned is FALSE else when & odd, memory.beyond(allocation))
    pointer = pointer._replace(poison=pointer.poison | poison)
    if size := number("dereferenceable"):
        memory.read(state, pointer._replace(no_read=NEVER), memory.check_size(size))
    if "writable" in attributes:
        state.doubt_if(equal(pointer.no_write, FOR_EVER), "a writable pointer may be to a constant")
    for name, access in ("readnone", ""), ("readonly", "read"), ("writeonly", "write"):
        if name in attributes:
            return restricted(state, pointer, access)
    return pointer
