"""Lifted code as a subject for the native harness: on the processor itself, or in an emulator."""

import weakref

from verify.errors import Unsupported
from verify.machine.elf import PAGE
from verify.machine.native import Loaded, Memory, trampoline
from verify.machine.paths import Lifted
from verify.machine.state import MARGIN
from verify.machine.targets import NATIVE
from verify.machine.words import based, width_of
from verify.native import runtime
from verify.native.emitter import Emitter
from verify.native.harness import Invocation
from verify.spec.claim import Outcome
from verify.terms.build import truncate
from verify.terms.evaluate import Point
from verify.terms.graph import Term, const, substitute, variables

_SIGNAL_STACK = 1 << 16
_MOST_EMULATED = 500
_ENTRY = """
define void @enter() {{
  %status = call i8 inttoptr (i64 {address} to ptr)({arguments})
  store volatile i8 %status, ptr @verify.status
  ret void
}}
"""


class MachineSubject:
    """The harness and the code share one block: registers, garbage, the stack and buffers."""

    faithful = fast = "enter"
    fast_definitions = ""

    def __init__(self, lifted: Lifted) -> None:
        if lifted.stuck:
            raise Unsupported("it was not lifted whole")
        self._frame, self._world = lifted.frame, lifted.world
        world, target = lifted.world, lifted.world.target
        self._regions = {base: region for base, region in world.regions.items() if region.writable}
        self._places: dict[Term, int] = {}
        """In the block: where each region's base is, and where each piece of garbage is kept."""
        given = [self._frame.registers[name] for name in target.general]
        given += filter(None, (region.initial for region in self._regions.values()))
        unknown = set(world.words.unknowns) - world.words.alignments.keys()
        self._garbage = [each for each in variables(*given) if each in unknown]
        end = 8 * len(target.general)
        for each in self._garbage:
            self._places[each], end = end, end + _bytes(each)
        end += _SIGNAL_STACK
        for base, region in sorted(self._regions.items(), key=lambda pair: pair[1].span.start):
            self._places[base] = -(-(end + MARGIN - region.span.start) // PAGE) * PAGE
            end = self._places[base] + region.span.stop + MARGIN
        self._memory = Memory(end)
        self.leave_garbage(None)
        self.most_cases: int | None = None
        if target is NATIVE:
            self._code = Loaded(world.file, runtime.exports()["verify.escape"], lifted.handlers)
            self.how, self._origin, self._return = "the object's own code", self._memory.address, 0
            arguments = f"i64 {self._origin}, i64 {self._code.base + lifted.start}"
            entry = _ENTRY.format(address=trampoline(), arguments=arguments)
        else:
            from verify.machine.emulator import DATA, RETURN_ADDRESS, Emulator

            emulator = Emulator(lifted, self._memory)
            weakref.finalize(self, emulator.close)
            self.how, self._origin, self._return = "emulated by Unicorn", DATA, RETURN_ADDRESS
            self.most_cases = _MOST_EMULATED
            entry = _ENTRY.format(address=emulator.address, arguments="")
        self.definitions = runtime.DECLARATIONS + entry

    def leave_garbage(self, point: Point | None) -> None:
        """As a counterexample has it; or all ones, a pattern that predictions are made for."""
        for each in self._garbage:
            bits = (-1 if point is None else point.get(each, 0)) % (1 << width_of(each))
            self._memory.write(self._places[each], bits.to_bytes(_bytes(each), "little"))

    def invoke(self, emitter: Emitter, invocation: Invocation) -> Outcome:
        general = self._world.target.general

        def pointer(offset: int) -> str:
            return f"ptr inttoptr (i64 {self._memory.address + offset} to ptr), align 1"

        def fetch(offset: int, size: int) -> Term:
            return emitter.computed(8 * size, f"load i{8 * size}, {pointer(offset)}")

        def load(address: Term, size: int) -> Term:
            base, offset = based(address)
            return fetch(self._places[base] + offset, size)

        known = {base: const(self._origin + self._places[base], 64) for base in self._regions}
        known[self._frame.return_address] = const(self._return, 64)
        for each in self._garbage:
            known[each] = truncate(fetch(self._places[each], _bytes(each)), each.width)
        contents = {8 * index: self._frame.registers[name] for index, name in enumerate(general)}
        contents |= {self._places[b]: r.initial for b, r in self._regions.items() if r.initial}
        for offset, word in contents.items():
            emitter.lines.append(
                f"store {emitter.typed(substitute(word, known))}, {pointer(offset)}"
            )
        invocation("void", "void", [])
        return self._frame.outcome(lambda name: fetch(8 * general.index(name), 8), load)


def _bytes(word: Term) -> int:
    return -(-width_of(word) // 8)
