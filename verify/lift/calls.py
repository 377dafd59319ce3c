"""A function together with how it is called, and the model that lifting it gives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from verify.ir.model import Function, Int, Operand
from verify.ir.module import Module
from verify.lift import memory
from verify.lift.frame import Frame
from verify.lift.state import Allocation, Byte, Outside, Signal, State
from verify.lift.values import NEVER, Datum, Pointer, integer, leaves
from verify.spec.claim import Outcome, Value
from verify.terms.graph import FALSE, TRUE, Term, variable


class Buffer(NamedTuple):
    """Memory that the caller owns, for a pointer parameter."""

    size: int
    contents: Value | None = None
    """At the start of the buffer. The rest is uninitialised."""
    unknown: str = ""
    """Set where nothing promises that it is aligned or writable: a name for those unknowns."""


class Returned(NamedTuple):
    values: Sequence[Value]
    """The function's result, flattened."""
    load: Callable[[int, int, int], Value]
    """From a parameter's position, a byte offset and a width in bits that is whole bytes."""


@dataclass(frozen=True)
class Call:
    module: Module
    function: Function
    arguments: Sequence[Value | list[Value] | Buffer]
    read: Callable[[Returned], Outcome]
    """Picks the values and the flag out of what the function left behind."""
    assumptions: Sequence[str] = ()
    outside: Outside = field(default_factory=Outside)


def lift(call: Call, unroll: int | None, is_source: bool = False) -> tuple[Outcome, State]:
    state = State(call.module, call.outside, unroll, is_source)
    parameters = zip(call.function.parameters, call.arguments, strict=True)
    arguments = [_passed(state, parameter, argument) for parameter, argument in parameters]
    buffers = state.memory
    state.memory = dict(buffers)
    result = Frame(state, call.function).call(arguments)
    undefined, state.guard, state.memory = state.undefined, TRUE, {**buffers, **state.memory}

    def load(position: int, offset: int, width: int) -> Value:
        base = arguments[position]
        assert isinstance(base, Pointer)
        return integer(
            memory.load(state, base._replace(offset=base.offset.like(offset)), Int(width))
        )

    if shared := [n for n in buffers if state.allocations[n].address is not None]:
        state.signals = [_with_memory(state, each, shared) for each in state.signals]
    read = call.read(Returned([integer(leaf) for leaf in leaves(result)], load))
    return Outcome(read.values, read.flag, state.trap, undefined), state


def widest_access(call: Call, position: int) -> int:
    """In bytes, at the start of the buffer that is this argument; 0 if there is none."""
    number = sum(isinstance(each, Buffer) for each in call.arguments[: position + 1])
    return lift(call, 1)[1].widest.get(number, 0) if call.function.blocks else 0


def _with_memory(state: State, signal: Signal, numbers: list[int]) -> Signal:
    """A handler, or whoever catches its exception, can see the caller's memory."""
    data = (byte for number in numbers for byte in signal.memory[number].bytes)
    seen = (integer(memory.decoded(state, [byte], Int(8))) for byte in data)
    return signal._replace(given=(*signal.given, *seen))


def is_constant(unknown: str) -> Term:
    """Whether such a buffer lies in memory that can't be written."""
    return variable(f"{unknown}.constant", 1)


def buffer_alignment(parameter: Operand, size: int) -> int:
    return max(int(parameter.attributes.get("align", ("1",))[0]), min(size & -size, 16))


def _passed(state: State, parameter: Operand, argument: Value | list[Value] | Buffer) -> Datum:
    if not isinstance(argument, Buffer):
        return list(argument) if isinstance(argument, list) else argument
    align = buffer_alignment(parameter, argument.size)
    low_bits = variable(f"{argument.unknown}.address", 32) if argument.unknown else None
    align = 1 if argument.unknown else align
    # The target must be right for the smallest object. The source may be given a larger one.
    is_open = state.is_source and bool(argument.unknown)
    allocation = Allocation(str(parameter.value), argument.size, align, None, low_bits, is_open)
    address = memory.allocate(state, allocation)
    if argument.contents:
        memory.write(state, address, _bytes(state, argument.contents, argument.unknown))
    if argument.unknown:
        return address._replace(no_write=state.denied(NEVER, is_constant(argument.unknown)))
    return address


def _bytes(state: State, contents: Value, name: str) -> list[Byte]:
    """Where the contents are poison, that is so of any choice of their bytes."""
    data = memory.encoded(state, contents, Int(contents.bits.width))
    if contents.poison is FALSE:
        return data
    return [
        (Value(contents.bits, contents.poison & variable(f"{name}.poison.{byte[1]}", 1)), byte[1])
        for byte in data
        if isinstance(byte, tuple)
    ]
