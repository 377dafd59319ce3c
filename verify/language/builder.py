"""Builds an IR function by running a Python one, once for each path through its branches."""

import sys
from collections.abc import Callable, Sequence
from itertools import takewhile
from traceback import walk_stack

from verify.errors import InputError
from verify.ir.model import VOID, Function, Instruction, Operand, Type

MOST_PATHS = 512
MOST_INSTRUCTIONS = 50_000
_TOO_MANY_PATHS = f"more than {MOST_PATHS} paths; use select() or loop()"
HANDLER = Function("@overflow", VOID, (), {"noreturn": ()})


class Overflow(Exception):
    """Raise it to signal by a call that never returns."""


class PathEnded(BaseException):
    pass


class Builder:
    """Paths share the instructions that come before they part, so a replay emits nothing twice."""

    def __init__(self) -> None:
        self.blocks: dict[str, list[Instruction]] = {"%entry": []}
        self.label = "%entry"
        self._cursor = 0
        self._count = 0
        self._decisions: list[bool] = []
        self._taken = 0
        self._unexplored: list[list[bool]] = [[]]

    def explore(self, body: Callable[[], Operand]) -> Type:
        """Returns the type of the result."""
        types, paths = set(), 0
        _active.append(self)
        try:
            while self._unexplored:
                if (paths := paths + 1) > MOST_PATHS:
                    raise InputError(_TOO_MANY_PATHS)
                self._decisions, self._taken = self._unexplored.pop(), 0
                self.enter("%entry")
                try:
                    types.add(self.emit("ret", VOID, [body()]).operands[0].type)
                except Overflow:
                    self.emit("br", labels=(self._overflow(),))
                except PathEnded:
                    pass
        finally:
            _active.pop()
        if len(types) > 1:
            raise InputError(
                f"paths return different types: {' and '.join(sorted(map(str, types)))}"
            )
        if "%overflow" in self.blocks:
            self.blocks["%overflow"] = self.blocks.pop("%overflow")
        return types.pop() if types else VOID

    def enter(self, label: str) -> None:
        self.label, self._cursor = label, 0

    def emit(
        self,
        opcode: str,
        type: Type = VOID,
        operands: Sequence[Operand] = (),
        flags: Sequence[str] = (),
        *,
        labels: tuple[str, ...] = (),
        callee: str = "",
        indices: tuple[int, ...] = (),
    ) -> Instruction:
        """An empty label stands for a new block."""
        block = self.blocks[self.label]
        self._cursor += 1
        if self._cursor <= len(block):
            old = block[self._cursor - 1]
            if old.opcode != opcode or old.operands[: len(operands)] != tuple(operands):
                raise InputError("the function did something else when it was run again")
            return old
        self._count += 1
        if self._count > MOST_INSTRUCTIONS:
            raise InputError(f"more than {MOST_INSTRUCTIONS:,} instructions")
        name = "" if type == VOID else f"%t.{self._count}"
        labels = tuple(label or self._new_block() for label in labels)
        attributes = dict.fromkeys(flags, ())
        block.append(
            Instruction(opcode, type, tuple(operands), attributes, name, labels, callee, indices)
        )
        return block[-1]

    def branch(self, condition: Operand) -> bool:
        yes, no = self.emit("br", VOID, [condition], labels=("", "")).labels
        if self._taken == len(self._decisions):
            if len(self._unexplored) > MOST_PATHS:
                raise InputError(_TOO_MANY_PATHS)
            self._unexplored.append([*self._decisions, False])
            self._decisions.append(True)
        self._taken += 1
        self.enter(yes if self._decisions[self._taken - 1] else no)
        return self._decisions[self._taken - 1]

    def may_catch(self) -> bool:
        """Whether any function between `explore` and here has an exception handler."""
        codes = (frame.f_code for frame, _ in walk_stack(sys._getframe()))
        inside = takewhile(lambda code: code is not Builder.explore.__code__, codes)
        return any(code.co_exceptiontable for code in inside)

    def signal_if(self, condition: Operand) -> None:
        self.enter(self.emit("br", VOID, [condition], labels=(self._overflow(), "")).labels[1])

    def _new_block(self) -> str:
        label = f"%b.{len(self.blocks)}"
        self.blocks[label] = []
        return label

    def _overflow(self) -> str:
        if "%overflow" not in self.blocks:
            call = Instruction("call", callee=HANDLER.name)
            self.blocks["%overflow"] = [call, Instruction("unreachable")]
        return "%overflow"


_active: list[Builder] = []


def active() -> Builder:
    if not _active:
        raise InputError("words can be computed with only while a strategy or rewrite is running")
    return _active[-1]
