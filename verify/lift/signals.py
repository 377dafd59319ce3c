"""Which calls signal: those that never return, and those after which every path signals."""

from verify.ir.model import Function, Instruction
from verify.ir.module import plain
from verify.lift.state import State

TRAPS = ("@llvm.trap", "@llvm.ubsantrap")
_MAY_BE_UNDEFINED = frozenset({"udiv", "sdiv", "urem", "srem", "unreachable", "ret", "unreadable"})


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


def always_signals(state: State, function: Function, label: str, start: int = 0) -> bool:
    """Whether every path from a place ends in a signal, judged by the shape of the code alone."""
    settled: dict[str, bool] = {}

    def from_place(label: str, start: int) -> bool:
        for each in function.blocks[label][start:]:
            if each.opcode == "resume" or (each.callee and never_returns(state, each)):
                return all(map(from_block, each.labels[1:]))
            if each.opcode in _MAY_BE_UNDEFINED or each.callee == "@llvm.assume":
                if not (each.callee and each.operands[0].value == 1):
                    return False
        labels = function.blocks[label][-1].labels
        return bool(labels) and all(map(from_block, labels))

    def from_block(label: str) -> bool:
        if label not in settled:
            settled[label] = False  # A cycle may never get there.
            settled[label] = from_place(label, 0)
        return settled[label]

    return from_place(label, start)
