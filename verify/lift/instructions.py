"""The meaning of the instructions and intrinsics that handle memory, aggregates or poison."""

from collections.abc import Callable

from verify.errors import Unsupported
from verify.ir.model import Array, Instruction, Int, Struct, Type
from verify.lift import memory
from verify.lift.state import Allocation, Contents, State
from verify.lift.values import Datum, Pointer, integer, merged, pointer, poisoned
from verify.spec.claim import Value
from verify.terms.build import any_of, equal, is_negative, is_zero, ite, less, resize
from verify.terms.exact import Exact
from verify.terms.graph import FALSE, TRUE, Term, const, substitute
from verify.terms.numbers import concrete

type Meaning = Callable[..., Datum | None]
"""From the state, the instruction and the operands."""
OPERATIONS: dict[str, Meaning] = {}


def _means(*names: str) -> Callable[[Meaning], Meaning]:
    def register(meaning: Meaning) -> Meaning:
        OPERATIONS.update(dict.fromkeys(names, meaning))
        return meaning

    return register


def _alignment(it: Instruction) -> int:
    if it.attributes.keys() & {"volatile", "atomic"}:
        raise Unsupported("volatile and atomic accesses are not supported")
    return int(it.attributes.get("align", ("1",))[0])


def _length(size: Datum) -> int:
    if integer(size).bits.op != "const" or integer(size).poison is not FALSE:
        raise Unsupported("a length that is not constant is not supported")
    return memory.check_size(concrete(integer(size).bits.value))


@_means("select")
def _select(state: State, it: Instruction, condition: Datum, a: Datum, b: Datum) -> Datum:
    bit = integer(condition)
    return poisoned(merged(bit.bits, a, b), bit.poison, bit.undefs)


@_means("freeze")
def _freeze(state: State, it: Instruction, datum: Datum) -> Datum:
    if isinstance(datum, list):
        return [_freeze(state, it, each) or [] for each in datum]
    if isinstance(datum, Pointer) and datum.poison is FALSE:
        return datum
    value = integer(datum)
    fixed = {undef: state.choice("freeze", undef.width) for undef in value.undefs}
    bits, poison = (substitute(term, fixed) for term in value[:2]) if fixed else value[:2]
    return Value(bits if poison is FALSE else ite(poison, state.choice("freeze", bits.width), bits))


@_means("extractvalue")
def _extract(state: State, it: Instruction, datum: Datum) -> Datum:
    for index in it.indices:
        assert isinstance(datum, list)
        datum = datum[index]
    return datum


@_means("insertvalue")
def _insert(state: State, it: Instruction, aggregate: Datum, member: Datum) -> Datum:
    def inserted(into: Datum, indices: tuple[int, ...]) -> Datum:
        if not indices:
            return member
        assert isinstance(into, list)
        at = indices[0]
        return [*into[:at], inserted(into[at], indices[1:]), *into[at + 1 :]]

    return inserted(aggregate, it.indices)


@_means("bitcast")
def _bitcast(state: State, it: Instruction, datum: Datum) -> Datum:
    if it.type != it.operands[0].type:
        raise Unsupported(f"the type {it.type} is not supported")
    return datum


@_means("ptrtoint")
def _address_bits(state: State, it: Instruction, datum: Datum) -> Datum:
    """Only for offsets from null, which is how some compilers spell `sizeof`."""
    address = pointer(datum)
    if is_zero(address.block) is not TRUE or not isinstance(it.type, Int):
        raise Unsupported("turning a pointer into an integer is not supported")
    return Value(resize(address.offset, it.type.width, False), address.poison)


@_means("alloca")
def _alloca(state: State, it: Instruction, *count: Datum) -> Datum:
    size = state.module.layout.size(it.element) * (_length(count[0]) if count else 1)
    return memory.allocate(state, Allocation(it.name, size, _alignment(it)))


@_means("load")
def _load(state: State, it: Instruction, address: Datum) -> Datum:
    return memory.load(state, pointer(address), it.type, _alignment(it))


@_means("store")
def _store(state: State, it: Instruction, datum: Datum, address: Datum) -> None:
    memory.write(state, pointer(address), memory.encoded(state, datum, it.type), _alignment(it))


@_means("getelementptr")
def _offset(state: State, it: Instruction, base: Datum, *indices: Datum) -> Datum:
    layout, address = state.module.layout, pointer(base)
    type: Type = Array(0, it.element)
    offsets, poison, wraps = [address.offset], address.poison, FALSE
    for index in map(integer, indices):
        if isinstance(type, Struct):
            step = Exact.of(layout.offsets(type)[concrete(index.bits.value)])
            type = type.fields[concrete(index.bits.value)]
        elif isinstance(type, Array):
            type = type.element
            step = Exact(index.bits, True).times(Exact.of(layout.size(type)))
        else:
            raise Unsupported(f"the type {type} is not supported")
        poison |= pointer(poisoned(address, index.poison, index.undefs)).poison
        offsets.append(offsets[-1] + step.wrapped(layout.index_width))
        wraps |= step.outside(layout.index_width, True)
        if "nuw" in it.attributes:
            wraps |= step.is_negative()
    if "inbounds" in it.attributes:
        moves = any_of(~is_zero(integer(index).bits) for index in indices)
        poison |= wraps | _leaves_object(state, address, offsets, moves & ~poison)
    elif it.attributes.keys() & {"nusw", "nuw"}:
        wraps |= _leaves_object(state, address, offsets, ~poison)
        state.doubt_if(wraps & ~poison, "whether an address wraps depends on where its object lies")
    return address._replace(offset=offsets[-1], poison=poison)


def _leaves_object(state: State, address: Pointer, offsets: list[Term], matters: Term) -> Term:
    found = []
    for when, number in memory.targets(address):
        allocation = state.allocations[number]
        if allocation.initial and not allocation.initial.bytes:
            raise Unsupported(f"the size of {allocation.name} is not known")
        outside = any_of(less(at.like(allocation.size), at, False) for at in offsets)
        found.append(when & matters & outside)
        if allocation.is_open:
            state.doubt_if(found[-1], memory.beyond(allocation))
    return any_of(found)


def compare_pointers(it: Instruction, a: Pointer, b: Pointer) -> Datum:
    """Only where the answer does not depend on where objects lie."""
    plain = all(p.offset.op == "const" and p.offset.value == 0 for p in (a, b))
    with_null = plain and TRUE in (is_zero(a.block), is_zero(b.block))
    if not it.attributes.keys() & {"eq", "ne"} or "samesign" in it.attributes:
        raise Unsupported("ordering pointers is not supported")
    if not (with_null or equal(a.block, b.block) is TRUE):
        raise Unsupported("comparing pointers into different objects is not supported")
    same = equal(a.block, b.block) & equal(a.offset, b.offset)
    return Value(same if "eq" in it.attributes else ~same, a.poison | b.poison)


@_means("llvm.assume")
def _assume(state: State, it: Instruction, condition: Datum) -> None:
    if it.attributes.get("bundles", ('"cold"', "(", ")")) != ('"cold"', "(", ")"):
        raise Unsupported("assumptions in operand bundles are not supported")
    state.require_defined(condition)
    state.undefined_if(~integer(condition).bits)


@_means("llvm.memcpy", "llvm.memcpy.inline", "llvm.memmove")
def _copy(
    state: State, it: Instruction, to: Datum, source: Datum, size: Datum, volatile: Datum
) -> None:
    a, b, length = pointer(to), pointer(source), _length(size)
    if length:
        if "memmove" not in it.callee:
            gap = a.offset - b.offset
            near = less(ite(is_negative(gap), -gap, gap), gap.like(length), False)
            state.undefined_if(equal(a.block, b.block) & near & ~is_zero(gap))
        memory.write(state, a, memory.read(state, b, length))


@_means("llvm.memset", "llvm.memset.inline")
def _fill(
    state: State, it: Instruction, to: Datum, byte: Datum, size: Datum, volatile: Datum
) -> None:
    if length := _length(size):
        memory.write(state, pointer(to), [(integer(byte), 0)] * length)


@_means("llvm.lifetime.start", "llvm.lifetime.end")
def _lifetime(state: State, it: Instruction, address: Datum) -> None:
    set_alive(state, pointer(address), "start" in it.callee)


def set_alive(state: State, address: Pointer, alive: bool) -> None:
    if number := concrete(address.block.value):
        state.memory[number] = Contents((None,) * state.allocations[number].size, const(alive, 1))


@_means("llvm.is.constant")
def _is_constant(state: State, it: Instruction, datum: Datum) -> Datum:
    """The optimiser decides."""
    return Value(state.choice("constant", 1))


@_means("llvm.donothing", "llvm.sideeffect", "llvm.experimental.noalias.scope.decl")
def _nothing(state: State, it: Instruction, *ignored: Datum) -> None:
    return None
