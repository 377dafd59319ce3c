"""Types, instructions and functions. Widths may be symbolic in IR that a strategy built."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from verify.terms.numbers import Number

type Attributes = Mapping[str, tuple[str, ...]]
"""Each attribute, flag or metadata attachment, with the tokens of its arguments."""
NONE: Attributes = {}


class Int(NamedTuple):
    width: Number

    def __str__(self) -> str:
        return f"i{self.width}" if isinstance(self.width, int) else f"i({self.width})"


class Struct(NamedTuple):
    fields: tuple[Type, ...]
    packed: bool = False

    def __str__(self) -> str:
        text = f"{{ {', '.join(map(str, self.fields))} }}"
        return f"<{text}>" if self.packed else text


class Array(NamedTuple):
    length: int
    element: Type

    def __str__(self) -> str:
        return f"[{self.length} x {self.element}]"


type Type = Int | Struct | Array | str
"""Any other type is its text, such as "ptr", "void" or "double"."""
POINTER, VOID = "ptr", "void"


def members(type: Type) -> tuple[Type, ...] | None:
    if isinstance(type, Array):
        return (type.element,) * type.length
    return type.fields if isinstance(type, Struct) else None


class Operand(NamedTuple):
    type: Type
    value: str | Number | list[Operand] | Instruction
    """A name with its sigil, a keyword such as "undef", an integer, an aggregate, an expression."""
    attributes: Attributes = NONE


@dataclass(slots=True, eq=False)
class Instruction:
    opcode: str
    type: Type = VOID
    operands: tuple[Operand, ...] = ()
    attributes: Attributes = field(default_factory=dict)
    name: str = ""
    labels: tuple[str, ...] = ()
    """A terminator's successors, or a phi's predecessors."""
    callee: str = ""
    indices: tuple[int, ...] = ()
    element: Type = VOID
    """What an alloca holds, or a getelementptr steps over."""
    is_tail: bool = False
    text: str = ""
    """As LLVM printed it. Empty where a strategy built it."""


@dataclass(eq=False)
class Function:
    name: str
    returns: Type
    parameters: tuple[Operand, ...]
    attributes: Attributes = field(default_factory=dict)
    """Those of the function and those of its result."""
    blocks: dict[str, list[Instruction]] = field(default_factory=dict)
    """By label, entry first. Empty for a declaration."""
    problem: str = ""
    """Why the body is missing although it was given."""


class Global(NamedTuple):
    type: Type
    initializer: Operand | None
    constant: bool
    align: int
