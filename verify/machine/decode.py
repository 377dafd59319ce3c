"""Instructions, decoded by Ghidra's SLEIGH into text and p-code."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import pypcode

from verify.errors import Unsupported
from verify.machine.elf import BASE, ObjectFile
from verify.machine.targets import Target

_LONGEST = 16
_ERRORS = (pypcode.BadDataError, pypcode.UnimplError, pypcode.DecoderError, pypcode.LowlevelError)


class Place(NamedTuple):
    """A varnode: `size` bytes in the space "const", "register", "unique" or "ram"."""

    space: str
    offset: int
    size: int


class Operation(NamedTuple):
    code: str
    output: Place | None
    inputs: tuple[Place, ...]


class Instruction(NamedTuple):
    offset: int
    size: int
    text: str
    operations: tuple[Operation, ...] = ()
    traps: bool = False

    @property
    def end(self) -> int:
        return self.offset + self.size

    @property
    def is_branch(self) -> bool:
        """Conditional, and to somewhere else: a conditional move only skips its own rest."""
        places = (each.inputs[0] for each in self.operations if each.code == "CBRANCH")
        return any(to.space == "ram" and to.offset != BASE + self.end for to in places)


class Processor:
    def __init__(self, target: Target) -> None:
        self.context = pypcode.Context(target.language)
        self.registers = {name: _place(node) for name, node in self.context.registers.items()}
        self.names = {place: name for name, place in self.registers.items()}
        named = {*target.general, *target.flags, *target.preserved}
        self.usable = {
            offset
            for name, place in self.registers.items()
            if name in named or re.fullmatch(target.scratch, name)
            for offset in range(place.offset, place.offset + place.size)
        }
        """The bytes of the register space that are plain storage."""
        self.low_halves = {self.registers[name]._replace(size=4) for name in target.zero_extended}


processor = cache(Processor)


def decode(file: ObjectFile, offset: int) -> Instruction:
    section = file.section_at(offset)
    if not section or not section.executable or section.writable:
        raise Unsupported("it runs past the end of its code")
    data = file.image[offset : min(offset + _LONGEST, section.span.stop)]
    for encoding in file.target.traps:
        if data.hex().startswith(encoding):
            return Instruction(offset, len(encoding) // 2, "unimp", traps=True)
    context = processor(file.target).context
    try:
        (found,) = context.disassemble(data, BASE + offset, max_instructions=1).instructions
        steps = context.translate(data, BASE + offset, max_instructions=1).ops
    except (*_ERRORS, ValueError, IndexError):
        raise Unsupported(
            f"Ghidra has no meaning for the bytes {data[:4].hex(' ')} at {file.describe(offset)}"
        ) from None
    if found.length > len(data):
        raise Unsupported("it runs past the end of its code")

    def named(match: re.Match[str]) -> str:
        place = int(match[0], 16) - BASE
        return file.describe(place) if 0 <= place < file.size else match[0]

    operations = tuple(
        Operation(op.opcode.name, op.output and _place(op.output), tuple(map(_place, op.inputs)))
        for op in steps
        if op.opcode.name != "IMARK"
    )
    text = re.sub(r"0x[0-9a-f]{12}\b", named, f"{found.mnem} {found.body}".strip())
    if re.match(file.target.narrow_signed_loads, text):
        operations = _extended_in_two_steps(operations)
    return Instruction(offset, found.length, text, operations, found.mnem in file.target.traps)


def _extended_in_two_steps(operations: tuple[Operation, ...]) -> tuple[Operation, ...]:
    *before, last = operations
    if last.code not in ("INT_SEXT", "INT_ZEXT") or last.inputs[0].size == 4:
        return operations  # Ghidra has this form right.
    half = Place("unique", -4, 4)
    return (
        *before,
        Operation("INT_SEXT", half, last.inputs),
        Operation("INT_ZEXT", last.output, (half,)),
    )


def instructions(file: ObjectFile, name: str) -> Iterator[Instruction]:
    """Those of a function whose size the object states, in order."""
    start, size, _ = file.symbols[name]
    offset = start
    while offset < start + size:
        instruction = decode(file, offset)
        yield instruction
        offset = instruction.end


def _place(node: Any) -> Place:
    return Place(node.space.name, node.offset, node.size)
