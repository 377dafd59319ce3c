"""Constants, and the globals that they can point to."""

from collections.abc import Callable
from contextlib import suppress

from verify.errors import InputError, Unsupported
from verify.ir.model import POINTER, Array, Int, Operand, Type, members
from verify.ir.module import plain
from verify.lift import memory
from verify.lift.state import Allocation, Byte, Contents, State
from verify.lift.values import Datum, Pointer
from verify.spec.claim import Value
from verify.terms.graph import TRUE, const, variable

_MOST_UNKNOWN_BYTES = 64


def keyword(state: State, type: Type, word: str) -> Datum:
    """undef, poison, null or zeroinitializer."""
    if isinstance(type, Int):
        if word == "undef":
            return state.undef(type.width)
        return Value(const(0, type.width), const(word == "poison", 1))
    if type == POINTER:
        # For an undef pointer, a source gets a better value and a subject a worse one.
        is_poison = word == "poison" or (word == "undef" and not state.is_source)
        return memory.address(state, 0)._replace(poison=const(is_poison, 1))
    if isinstance(type, str):
        raise Unsupported(f"the constant {type} {word} is not supported")
    state.spend(memory.check_size(type.length if isinstance(type, Array) else len(type.fields)))
    return [keyword(state, member, word) for member in members(type) or ()]


def global_address(state: State, name: str, evaluate: Callable[[Operand], Datum]) -> Pointer:
    name = state.module.resolved(name)
    if state.module.may_be_null(name):
        raise Unsupported(f"{name} is extern_weak, so it may be null")
    if name not in state.globals:
        state.globals[name] = number = len(state.allocations)
        state.allocations.append(Allocation(name, 0, 1, Contents(())))
        with suppress(Unsupported):  # A handler may still take its address. Reading it is refused.
            state.allocations[number] = _allocation(state, name, evaluate)
    return memory.address(state, state.globals[name])


def _allocation(state: State, name: str, evaluate: Callable[[Operand], Datum]) -> Allocation:
    layout, definition = state.module.layout, state.module.global_variable(name)
    if definition is None:
        raise Unsupported(f"{name} is no variable")
    size = memory.check_size(layout.size(definition.type))
    if (given := state.outside.globals.get(plain(name))) is not None:
        if not -1 << (8 * size - 1) <= given < 1 << 8 * size:
            raise InputError(f"--global: {given} does not fit in {name}, which has {size} bytes")
        data = _whole_object(state, Value(const(given, 8 * size)), size)
    elif definition.constant and definition.initializer is not None:
        data = _initial_bytes(state, definition.initializer, evaluate)
    elif 0 < size <= _MOST_UNKNOWN_BYTES:
        # Named after the global, so that both sides of a rewrite read the same value.
        unknown = variable(f"global.{plain(name).encode().hex()}", 8 * size)
        state.unknowns[unknown] = f"the mutable global {name}"
        data = _whole_object(state, Value(unknown), size)
    else:
        raise Unsupported(f"{name} is too large")
    data += [None] * (size - len(data))
    align = definition.align or layout.alignment(definition.type)
    is_open = state.is_source or definition.initializer is None
    return Allocation(name, size, align, Contents(tuple(data), TRUE), is_open=is_open)


def _whole_object(state: State, value: Value, size: int) -> list[Byte]:
    return memory.encoded(state, value, Int(8 * size))


def _initial_bytes(
    state: State, operand: Operand, evaluate: Callable[[Operand], Datum]
) -> list[Byte]:
    layout = state.module.layout
    data: list[Byte] = [None] * layout.stored_size(operand.type)
    if isinstance(operand.value, list):
        for member, at in zip(operand.value, layout.offsets(operand.type), strict=True):
            part = _initial_bytes(state, member, evaluate)
            data[at : at + len(part)] = part
        return data
    if operand.value == "undef":
        return data
    if operand.value == "zeroinitializer" and data:
        return _whole_object(state, Value(const(0, 8 * len(data))), len(data))
    if isinstance(operand.value, int) or (operand.value == "poison" and operand.type != POINTER):
        return memory.encoded(state, evaluate(operand), operand.type)
    return [f"reading a constant {operand.type} from a global is not supported"] * len(data)
