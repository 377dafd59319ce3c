"""Registers and memory on one path. Every address is an unknown base and a known offset."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from verify.errors import Unsupported
from verify.machine.decode import processor
from verify.machine.elf import BASE, PAGE, ObjectFile
from verify.machine.words import Cells, Words, based, width_of
from verify.terms.graph import Term, const

DEEPEST_STACK = 1 << 16
MARGIN = 256
"""A stray access this near its region is a fault. One further off is not followed."""
_CANARY = "__stack_chk_guard"


class Region(NamedTuple):
    name: str
    span: range
    initial: Term | None = None
    """From offset 0."""
    writable: bool = True


class World:
    """What all paths share."""

    def __init__(self, file: ObjectFile) -> None:
        self.file, self.target, self.words = file, file.target, Words()
        self.processor = processor(file.target)
        self.image = self.words.address(PAGE)
        self.stack = self.words.address(16)
        self.canary = self.words.garbage(64)
        self.regions: dict[Term, Region] = {}

    def at(self, offset: int) -> Term:
        return self.image + const(offset, 64)

    def constant(self, value: int, size: int) -> Term:
        """Where the code is loaded is unknown, so its addresses are not constants."""
        is_address = size == 8 and 0 <= value - BASE <= self.file.size
        return self.at(value - BASE) if is_address else const(value, 8 * size)

    def read_image(self, offset: int, size: int) -> Term | None:
        """None where the contents are not known."""
        file = self.file
        if size == 8 and offset in file.table:
            return self.at(file.table[offset])
        if size == 8 and file.outside.get(offset) == _CANARY:
            return self.canary
        section = file.section_at(offset, size)
        if not section or section.writable or file.unresolved & {*range(offset, offset + size)}:
            if offset in file.outside:
                return None
            raise Unsupported(f"it reads {file.describe(offset)}, whose contents are unknown")
        return const(int.from_bytes(file.image[offset : offset + size], "little"), 8 * size)


@dataclass
class State:
    world: World
    registers: Cells
    memory: dict[Term, Cells]
    unknown_read: str = ""
    """An outside variable that this path has read, such as `stderr`."""

    def copy(self) -> State:
        memory = {base: cells.copy() for base, cells in self.memory.items()}
        return replace(self, registers=self.registers.copy(), memory=memory)

    def __getitem__(self, register: str) -> Term:
        _, offset, size = self.world.processor.registers[register]
        return self.registers.read(offset, size)

    def __setitem__(self, register: str, word: Term) -> None:
        self.registers.write(self.world.processor.registers[register].offset, word)

    def scramble(self, register: str) -> None:
        world = self.world
        if register in world.target.flags:
            self[register] = world.words.join([world.words.garbage(1), const(0, 7)])
        else:
            self[register] = world.words.garbage(8 * world.processor.registers[register].size)

    @property
    def stack_depth(self) -> int:
        """The stack pointer, from its value before the call."""
        base, offset = based(self[self.world.target.stack_pointer])
        if base is not self.world.stack or not -DEEPEST_STACK < offset < MARGIN:
            raise Unsupported("the stack pointer is lost")
        return offset

    def load(self, address: Term, size: int) -> Term:
        base, offset = based(address)
        if base is self.world.image:
            if (known := self.world.read_image(offset, size)) is None:
                self.unknown_read = self.world.file.describe(offset)
            return known or self.world.words.garbage(8 * size)
        return self.memory[base].read(offset, size)

    def store(self, address: Term, word: Term) -> None:
        base, offset = based(address)
        self.memory[base].write(offset, word)

    def trespass(self, address: Term, size: int, writes: bool) -> str:
        """What is wrong with an access, if anything. Comes before each `load` and `store`."""
        (base, offset), verb = based(address), "writes" if writes else "reads"
        if base is self.world.image:
            if writes:
                raise Unsupported(f"it writes to {self.world.file.describe(offset)}")
            return ""
        if not (region := self.world.regions.get(base)):
            raise Unsupported(f"it {verb} memory at a computed address")
        start, stop = region.span.start, region.span.stop
        if start <= offset <= stop - size and (region.writable or not writes):
            return ""
        if not region.writable or not start - MARGIN <= offset <= stop + MARGIN - size:
            raise Unsupported(f"it {verb} memory far from {region.name}")
        # A read that stays in the same aligned unit can't fault, and compilers know that.
        if (
            not writes
            and start <= offset <= stop + -stop % self.world.words.alignments[base] - size
        ):
            return ""
        return f"{verb} outside {region.name}"


def initial_state(world: World, registers: dict[str, Term]) -> State:
    state = State(world, Cells(world.words), {base: Cells(world.words) for base in world.regions})
    for name, word in registers.items():
        assert width_of(word) == 64
        state[name] = word
    for flag in world.target.flags:
        state.scramble(flag)
    for base, region in world.regions.items():
        if region.initial:
            state.store(base + const(max(region.span.start, 0), 64), region.initial)
    return state
