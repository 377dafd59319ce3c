"""Objects as rows of bytes. Each byte remembers the value it came from, so loads rejoin them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from verify.errors import Unsupported
from verify.ir.model import POINTER, Int, Type, members
from verify.lift.state import Allocation, Byte, Contents, State
from verify.lift.values import Datum, Pointer, integer, merged, poisoned
from verify.spec.claim import Value
from verify.terms.build import any_of, concatenate, equal, extend, extract, is_zero, ite, truncate
from verify.terms.graph import FALSE, TRUE, Term, const
from verify.terms.numbers import concrete

LARGEST_OBJECT = 1 << 16
_MOST_OFFSETS = 4096
_DEAD = Contents((), FALSE)


def address(state: State, number: int) -> Pointer:
    return Pointer(const(number, 32), const(0, state.module.layout.index_width))


def check_size(size: int) -> int:
    if size > LARGEST_OBJECT:
        raise Unsupported(f"objects of more than {LARGEST_OBJECT:,} bytes are not supported")
    return size


def allocate(state: State, allocation: Allocation) -> Pointer:
    state.memory[len(state.allocations)] = Contents((None,) * check_size(allocation.size))
    state.allocations.append(allocation)
    return address(state, len(state.allocations) - 1)


def targets(pointer: Pointer) -> Iterator[tuple[Term, int]]:
    """Each object that the pointer may be in, with the condition for that."""
    seen: dict[Term, None] = {}
    waiting = [pointer.block]
    while waiting:
        if (term := waiting.pop()) not in seen:
            seen[term] = None
            waiting += term.args[1:]
    return ((equal(pointer.block, term), concrete(term.value)) for term in seen if not term.args)


def is_aligned(state: State, number: int, align: int) -> Term:
    allocation = state.allocations[number]
    if allocation.align >= align or allocation.address is None:
        return const(allocation.align >= align, 1)
    return is_zero(allocation.address & allocation.address.like(align - 1))


def beyond(allocation: Allocation) -> str:
    return f"it may rely on more size or alignment than {allocation.name} is known to have"


def reachable(state: State, pointers: Iterable[Pointer]) -> set[int]:
    """The objects that these point into, and those that pointers stored there do, and so on."""
    found: set[int] = set()
    waiting = list(pointers)
    while waiting:
        for number in {number for _, number in targets(waiting.pop())} - found:
            found.add(number)
            stored = (byte[0] for byte in _contents(state, number).bytes if isinstance(byte, tuple))
            waiting += {each for each in stored if isinstance(each, Pointer)}
    return found - {0}


def read(state: State, pointer: Pointer, size: int, align: int = 1) -> list[Byte]:
    state.doubt_if(state.in_force(pointer.no_read), "it may read what an attribute says it doesn't")
    for when, number in targets(pointer):
        if number and (alive := _contents(state, number).alive) is not TRUE:
            name = state.allocations[number].name
            state.doubt_if(when & ~alive, f"it may read {name} outside its lifetime")
    result: Sequence[Byte] = (None,) * size
    for index, (when, number, start) in enumerate(_places(state, pointer, size, align)):
        found = _contents(state, number).bytes[start : start + size]
        result = _merged_bytes(state, when, found, result) if index else found
    return list(result)


def write(state: State, pointer: Pointer, data: Sequence[Byte], align: int = 1) -> None:
    state.undefined_if(state.in_force(pointer.no_write))
    places = _places(state, pointer, len(data), align)
    for when, number, start in places:
        if state.allocations[number].initial is not None:
            raise Unsupported(f"writing to {state.allocations[number].name} is not supported")
        old, alive = state.memory[number]
        end = start + len(data)
        new = data if len(places) == 1 else _merged_bytes(state, when, data, old[start:end])
        state.memory[number] = Contents((*old[:start], *new, *old[end:]), alive)


def load(state: State, pointer: Pointer, type: Type, align: int = 1) -> Datum:
    size = check_size(state.module.layout.stored_size(type))
    return decoded(state, read(state, pointer, size, align), type)


def encoded(state: State, datum: Datum, type: Type) -> list[Byte]:
    layout = state.module.layout
    size = check_size(layout.stored_size(type))
    if isinstance(datum, list):
        data: list[Byte] = [None] * size
        for each, member, at in zip(datum, members(type) or (), layout.offsets(type), strict=True):
            part = encoded(state, each, member)
            data[at : at + len(part)] = part
        return data
    if isinstance(datum, Value) and datum.bits.width == 1:
        datum = datum._replace(bits=extend(datum.bits, 8, False))  # As every back end stores it.
    order = range(size)
    return [(datum, index) for index in (reversed(order) if layout.big_endian else order)]


def decoded(state: State, data: Sequence[Byte], type: Type) -> Datum:
    layout = state.module.layout
    if (fields := members(type)) is not None:
        places = zip(fields, layout.offsets(type), strict=True)
        return [decoded(state, data[at : at + layout.stored_size(f)], f) for f, at in places]
    data = data[::-1] if layout.big_endian else data
    whole = _whole(data)
    if type == POINTER:
        if isinstance(whole, Pointer):
            return whole
        raise Unsupported("this loads a pointer from bytes that hold none")
    if not isinstance(type, Int):
        raise Unsupported(f"the type {type} is not supported")
    if isinstance(whole, Value) and whole.bits.width == type.width:
        return whole
    value = _joined(state, data)
    if value.bits.width == type.width:
        return value
    # Bits that were not stored as this odd type are good only if their padding is clear.
    clear = is_zero(extract(value.bits, type.width, value.bits.width - type.width))
    narrow = value._replace(bits=truncate(value.bits, type.width))
    result = narrow if clear is TRUE else merged(clear, narrow, state.undef(type.width))
    return poisoned(result, value.poison)


def merged_memory(
    state: State, condition: Term, a: dict[int, Contents], b: dict[int, Contents]
) -> dict[int, Contents]:
    result = dict(a)
    for number in {**a, **b}:
        x, y = a.get(number, _DEAD), b.get(number, _DEAD)
        if x is not y:
            if x.alive is FALSE or y.alive is FALSE:
                data = (y if x.alive is FALSE and y.bytes else x).bytes
            else:
                data = _merged_bytes(state, condition, x.bytes, y.bytes)
            result[number] = Contents(data, ite(condition, x.alive, y.alive))
    return result


def _contents(state: State, number: int) -> Contents:
    return state.allocations[number].initial or state.memory.get(number, _DEAD)


def _places(state: State, pointer: Pointer, size: int, align: int) -> list[tuple[Term, int, int]]:
    """Where a valid access may fall. Anywhere else it is undefined."""
    places, valid = [], []
    for when, number in targets(pointer):
        allocation, contents = state.allocations[number], _contents(state, number)
        if allocation.initial and not contents.bytes:
            raise Unsupported(f"the contents of {allocation.name} are not known")
        starts: Sequence[int] = range(0, len(contents.bytes) - size + 1, align)
        if pointer.offset.op == "const":
            starts = [concrete(pointer.offset.value)] if pointer.offset.value in starts else []
        if len(starts) > _MOST_OFFSETS:
            raise Unsupported(f"an access with more than {_MOST_OFFSETS:,} possible offsets")
        state.spend(len(starts) * (1 + size // 8))
        here = [
            (when & equal(pointer.offset, pointer.offset.like(at)), number, at) for at in starts
        ]
        inside, aligned = any_of(place[0] for place in here), is_aligned(state, number, align)
        if allocation.is_open:
            known = inside if aligned is not FALSE else FALSE
            state.doubt_if(when & ~pointer.poison & ~known, beyond(allocation))
        if 0 in starts:
            state.widest[number] = max(size, state.widest.get(number, 0))
        places += here
        valid.append(inside & contents.alive & aligned)
    state.undefined_if(pointer.poison | ~any_of(valid))
    return places


def _size_of(datum: Value | Pointer) -> int:
    return (concrete((datum.bits if isinstance(datum, Value) else datum.offset).width) + 7) // 8


def _whole(data: Sequence[Byte]) -> Value | Pointer | None:
    """The value that these bytes, least significant first, are all of."""
    if data and isinstance(first := data[0], tuple) and _size_of(first[0]) == len(data):
        if all(byte == (first[0], index) for index, byte in enumerate(data)):
            return first[0]
    return None


def _source(byte: Byte, position: int) -> object:
    """Equal for neighbours that are consecutive bytes of one value."""
    return (byte[0], byte[1] - position) if isinstance(byte, tuple) else byte


def _joined(state: State, data: Sequence[Byte]) -> Value:
    pieces = []
    for _, group in groupby(enumerate(data), key=lambda item: _source(item[1], item[0])):
        run = [byte for _, byte in group]
        if run[0] is None:
            pieces.append(state.undef(8 * len(run)))
        elif isinstance(run[0], str):
            raise Unsupported(run[0])
        elif isinstance(run[0][0], Pointer):
            raise Unsupported("reading a pointer as an integer is not supported")
        else:
            value, index = run[0][0], run[0][1]
            if padding := -concrete(value.bits.width) % 8:
                value = _concatenated([value, state.undef(padding)])
            pieces.append(value._replace(bits=extract(value.bits, 8 * index, 8 * len(run))))
    return _concatenated(pieces)


def _concatenated(pieces: list[Value]) -> Value:
    undefs = tuple(dict.fromkeys(undef for piece in pieces for undef in piece.undefs))
    poison = any_of(piece.poison for piece in pieces)
    return Value(concatenate([piece.bits for piece in pieces]), poison, undefs)


def _merged_bytes(
    state: State, condition: Term, a: Sequence[Byte], b: Sequence[Byte]
) -> tuple[Byte, ...]:
    """Merge the longest runs that each come from one value on both sides."""
    if big_endian := state.module.layout.big_endian:
        a, b = a[::-1], b[::-1]
    result: list[Byte] = []
    for _, group in groupby(range(len(a)), key=lambda i: (_source(a[i], i), _source(b[i], i))):
        run = list(group)
        x, y = a[run[0] : run[-1] + 1], b[run[0] : run[-1] + 1]
        if x[0] == y[0]:
            result += x
            continue
        first, second = _whole(x), _whole(y)
        try:
            if not (first and second and type(first) is type(second)) or (
                isinstance(first, Value) and first.bits.width != integer(second).bits.width
            ):
                first, second = _joined(state, x), _joined(state, y)
        except Unsupported:
            result += ["these bytes hold a pointer on some paths only"] * len(run)
            continue
        both = merged(condition, first, second)
        assert not isinstance(both, list)
        result += [(both, index) for index in range(len(run))]
    return tuple(result[::-1] if big_endian else result)
