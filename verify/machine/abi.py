"""A call as the C calling convention makes it: where arguments go, and what must come back."""

from collections.abc import Callable, Iterator

from verify.errors import Unsupported
from verify.ir.layout import Layout
from verify.ir.model import VOID, Attributes, Int, Operand, Type, members
from verify.lift.calls import Buffer, Call, Returned, buffer_alignment
from verify.machine.state import DEEPEST_STACK, Region, State, World
from verify.machine.words import width_of
from verify.spec.claim import Outcome, Value
from verify.terms.build import equal, extend
from verify.terms.graph import FALSE, Term, const
from verify.terms.numbers import concrete

_CANARY_OFFSET = 0x28
_LAYOUT = Layout("e-i64:64-i128:128")
_FOREIGN = ("byval", "inreg", "inalloca", "preallocated", "nest", "swiftself", "swifterror")


class Frame:
    """The machine on entry to a function, and how to read the function's outcome on return."""

    def __init__(self, world: World, call: Call) -> None:
        self._world, self._call, self._words = world, call, world.words
        target, function = world.target, call.function
        _check_convention(call)
        names = dict.fromkeys((*target.general, *target.preserved))
        self.registers = {name: self._words.garbage(64) for name in names}
        self.return_address = self._words.address(2)
        self._free, self._stacked = list(target.arguments), list[Term]()
        self._buffers: dict[int, Term] = {}
        self._leaves = list(_leaves(function.returns, 0))
        self._in_memory: Term | None = None
        if sum(-(-width // 64) for _, width in self._leaves) > len(target.results):
            self._in_memory = self._buffer("the result", Buffer(_LAYOUT.size(function.returns)), 16)
            self._pass_result_address(self._in_memory)
        for position, parameter in enumerate(function.parameters):
            self._pass_parameter(position, parameter)
        stacked = self._words.join(self._stacked) if self._stacked else None
        span = range(-DEEPEST_STACK, 8 * len(self._stacked))
        world.regions[world.stack] = Region("its stack frame", span, stacked)
        self.registers[target.stack_pointer] = world.stack + const(0 if target.link else -8, 64)
        if target.link:
            self.registers[target.link] = self.return_address
        if target.thread_pointer:
            thread = self.registers[target.thread_pointer] = self._words.address(8)
            span = range(_CANARY_OFFSET, _CANARY_OFFSET + 8)
            world.regions[thread] = Region("the canary", span, world.canary, writable=False)

    def outcome(
        self, register: Callable[[str], Term], load: Callable[[Term, int], Term]
    ) -> Outcome:
        """From ways to read a register, and so many bytes of memory."""
        target, words = self._world.target, self._words
        free, values = iter(target.results), []
        for offset, width in self._leaves:
            if self._in_memory:
                whole = load(self._in_memory + const(offset, 64), -(-width // 8))
            else:
                whole = words.join([register(next(free)) for _ in range(-(-width // 64))])
            bits = words.slice(whole, 0, width)
            promised = _extended(bits, self._call.function.attributes, target.extended_result)
            # A caller may read the extension in place of the value, so without it there is none.
            broken = ~equal(words.slice(whole, 0, width_of(promised)), promised)
            values.append(Value(bits, broken))

        def stored(position: int, offset: int, width: int) -> Value:
            return Value(load(self._buffers[position] + const(offset, 64), width // 8))

        return self._call.read(Returned(values, stored))

    def breaches(self, state: State) -> Iterator[tuple[str, Term]]:
        """What a function that returns in this state has failed to keep."""
        target = self._world.target
        kept = {name: self.registers[name] for name in target.preserved}
        kept[target.stack_pointer] = self._world.stack
        for name, before in kept.items():
            if (changed := ~equal(state[name], before)) is not FALSE:
                yield f"{name} is not preserved", changed
        if not target.link and any("sret" in p.attributes for p in self._call.function.parameters):
            name = target.results[0]
            yield f"{name} is not the result's address", ~equal(state[name], self._buffers[0])

    def _pass_parameter(self, position: int, parameter: Operand) -> None:
        argument = self._call.arguments[position]
        if isinstance(argument, Buffer):
            alignment = buffer_alignment(parameter, argument.size)
            address = self._buffer(f"argument {position + 1}", argument, alignment)
            self._buffers[position] = address
            (self._pass_result_address if "sret" in parameter.attributes else self._pass)(address)
            return
        target = self._world.target
        for value in argument if isinstance(argument, list) else [argument]:
            bits = _extended(value.bits, parameter.attributes, target.extended_argument)
            self._pass(extend(bits, 8, False) if bits.width == 1 and target.bytewide_bool else bits)

    def _pass_result_address(self, address: Term) -> None:
        self.registers[self._world.target.indirect_result or self._free.pop(0)] = address

    def _pass(self, bits: Term) -> None:
        target, words, width = self._world.target, self._words, width_of(bits)
        if width > 128:
            raise Unsupported("C has no convention for integers wider than 128 bits")
        pieces = [words.slice(bits, at, min(64, width - at)) for at in range(0, width, 64)]
        if width % 64:
            pieces[-1] = words.join([pieces[-1], words.garbage(-width % 64)])
        if len(pieces) == 2 and target.even_pairs and len(self._free) % 2:
            del self._free[0]
        if len(self._free) >= len(pieces) or target.split_pairs:
            while pieces and self._free:
                self.registers[self._free.pop(0)] = pieces.pop(0)
        if len(pieces) == 2 and len(self._stacked) % 2:
            self._stacked.append(words.garbage(64))
        self._stacked += pieces

    def _buffer(self, name: str, buffer: Buffer, alignment: int) -> Term:
        address = self._words.address(alignment)
        pieces = [buffer.contents.bits] if buffer.contents else []
        if rest := 8 * buffer.size - sum(map(width_of, pieces)):
            pieces.append(self._words.garbage(rest))
        initial = self._words.join(pieces) if pieces else None
        self._world.regions[address] = Region(name, range(buffer.size), initial)
        return address


def _extended(bits: Term, attributes: Attributes, reach: int) -> Term:
    if "signext" not in attributes and "zeroext" not in attributes:
        return bits
    return extend(bits, max(width_of(bits), reach), "signext" in attributes)


def _leaves(type: Type, offset: int) -> Iterator[tuple[int, int]]:
    """The offset and width of each integer in a result."""
    if isinstance(type, Int):
        yield offset, concrete(type.width)
    elif (fields := members(type)) is not None:
        for field, start in zip(fields, _LAYOUT.offsets(type), strict=False):
            yield from _leaves(field, offset + start)
    elif type != VOID:
        raise Unsupported(f"it returns {type}, which is no integer")


def _check_convention(call: Call) -> None:
    function, layout = call.function, call.module.layout
    unusual = [w for w in function.attributes if w.endswith("cc") and w not in ("ccc", "fastcc")]
    unusual += [w for each in function.parameters for w in each.attributes if w in _FOREIGN]
    if unusual:
        raise Unsupported(f"`{unusual[0]}` is not part of the C calling convention as modelled")
    if layout.big_endian or layout.pointer_bytes != 8:
        raise Unsupported("the IR is not for a 64-bit little-endian target")
