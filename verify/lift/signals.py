"""Which calls signal: those that never return, and those after which every path signals."""

from collections.abc import Sequence

from verify.ir.model import Function, Instruction
from verify.ir.module import plain
from verify.lift.state import Signal, State
from verify.terms.graph import TRUE

TRAPS = ("@llvm.trap", "@llvm.ubsantrap")
_MAY_BE_UNDEFINED = frozenset({"udiv", "sdiv", "urem", "srem", "unreachable", "ret", "unreadable"})
_CONVERSIONS = frozenset({"ptrtoint", "inttoptr", "sitofp", "uitofp"})


def never_returns(state: State, call: Instruction) -> bool:
    """Taken on trust only where there is no body that says otherwise."""
    callee = state.module.function(call.callee)
    if call.callee in TRAPS or plain(call.callee) in state.outside.noreturn:
        return True
    if "noreturn" not in call.attributes and not (callee and "noreturn" in callee.attributes):
        return False
    if callee is None or not callee.blocks:
        return True
    body = [each for block in callee.blocks.values() for each in block]
    return any(each.callee for each in body) and not any(each.opcode == "ret" for each in body)


def forbid(state: State, signals: Sequence[Signal], cannot_unwind: bool) -> None:
    """Under `willreturn`, the only signal that is defined is an exception."""
    guard = state.guard
    for each in signals:
        state.guard = each.guard
        if not (cannot_unwind or each.instruction.callee in TRAPS):
            state.doubt_if(TRUE, "it signals under willreturn, which allows only an exception")
        state.undefined_if(TRUE)
    state.guard = guard


def only_prepares(state: State, function: Function, label: str, index: int) -> bool:
    """Whether an instruction is harmless and leads only to signals, like loading `stderr`."""
    it = function.blocks[label][index]
    if it.opcode in ("load", "store") and isinstance(address := it.operands[-1].value, str):
        variable = state.module.global_variable(address)
        if not variable or variable.constant or variable.type != it.type:
            return False
    elif it.opcode not in _CONVERSIONS:
        return False
    return always_signals(state, function, label, index + 1)


def rest_of_path(state: State, function: Function, label: str, index: int) -> list[Instruction]:
    """Of a path that always signals: up to the call that never returns, or to a branch."""
    rest = []
    while True:
        for each in function.blocks[label][index:]:
            rest.append(each)
            if each.callee and never_returns(state, each):
                return rest
        if len(each.labels) != 1 and each.opcode != "invoke":
            return rest
        label, index = each.labels[0], 0


def always_signals(state: State, function: Function, label: str, start: int = 0) -> bool:
    """Whether every path from a place ends in a signal, judged by the shape of the code alone."""
    settled: dict[str, bool] = {}

    def from_place(label: str, start: int) -> bool:
        for each in function.blocks[label][start:]:
            if each.opcode == "resume" or (each.callee and never_returns(state, each)):
                return all(map(from_block, each.labels[1:]))
            if _is_suspect(each):
                return False
        labels = function.blocks[label][-1].labels
        return bool(labels) and all(map(from_block, labels))

    def from_block(label: str) -> bool:
        if label not in settled:
            settled[label] = False  # A cycle may never get there.
            settled[label] = from_place(label, 0)
        return settled[label]

    return from_place(label, start)


def _is_suspect(it: Instruction) -> bool:
    if it.callee == "@llvm.assume":
        return it.operands[0].value != 1
    if it.opcode in ("load", "store", "br", "switch") and it.operands:
        return it.operands[-(it.opcode == "store")].value in ("null", "undef", "poison")
    return it.opcode in _MAY_BE_UNDEFINED
