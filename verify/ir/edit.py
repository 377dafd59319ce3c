"""Copies of instructions and functions with one thing changed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from verify.ir.model import Function, Instruction, Operand


class Place(NamedTuple):
    function: Function
    label: str
    position: int

    @property
    def instruction(self) -> Instruction:
        return self.function.blocks[self.label][self.position]


def places(function: Function) -> Iterator[Place]:
    for label, block in function.blocks.items():
        yield from (Place(function, label, position) for position in range(len(block)))


def reprinted(instruction: Instruction, flags: Sequence[str] | None = None) -> Instruction:
    """A copy whose text follows its fields. It has no call attributes and no metadata."""
    if flags is None:
        flags = [] if instruction.callee else [f for f in instruction.attributes if f[0] != "!"]
    operands = tuple(Operand(each.type, each.value) for each in instruction.operands)
    # LLVM wants `samesign` before a comparison's predicate, and `nuw` before `nsw`.
    ordered = sorted(flags, key=lambda flag: flag not in ("samesign", "nuw"))
    return replace(instruction, operands=operands, attributes=dict.fromkeys(ordered, ()), text="")


def edited(place: Place, instructions: Sequence[Instruction]) -> Function:
    """The function, with these in place of one instruction."""
    block = list(place.function.blocks[place.label])
    block[place.position : place.position + 1] = instructions
    return replace(place.function, blocks={**place.function.blocks, place.label: block})
