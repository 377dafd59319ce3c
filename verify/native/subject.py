"""A lifted IR function, cut out of its module so that running it can touch nothing else.

Only instructions that the lifter followed are kept. Every symbol is renamed, and each call that
signals goes to our stub.
"""

import re
from collections import defaultdict

import llvmlite.binding as llvm

from verify.errors import Unsupported
from verify.ir.layout import Layout
from verify.ir.model import VOID, Function, Instruction, Int, Operand, Type, members
from verify.ir.module import NAME
from verify.ir.printer import instruction_text
from verify.lift.calls import Buffer, Call, Returned, buffer_alignment
from verify.lift.memory import decoded
from verify.lift.signals import TRAPS
from verify.lift.state import Allocation, State
from verify.lift.values import integer
from verify.native.emitter import Emitter
from verify.native.harness import Invocation
from verify.native.jit import host_machine
from verify.native.runtime import DECLARATIONS, SIGNALLED
from verify.spec.claim import Outcome, Value
from verify.terms.evaluate import evaluate
from verify.terms.numbers import concrete

_CRASH = ("store volatile i8 0, ptr null", "unreachable")
"""A bare `unreachable` would run on into whatever code comes next."""


class IrSubject:
    def __init__(self, call: Call, state: State) -> None:
        self.call, self.state = call, state
        _check_host(call, state)
        self._followed: defaultdict[Function, set[tuple[str, Instruction]]] = defaultdict(set)
        for step in state.trace:
            self._followed[step.function].add((step.label, step.instruction))
        self._exits = {(each.function, each.instruction) for each in state.signals}
        self._names = {function.name: f"f{i}" for i, function in enumerate(self._followed)}
        self._names |= {name: f"g{number}" for name, number in state.globals.items()}
        entry = self._names[call.function.name]
        self.faithful, self.fast = entry, f"{entry}.fast" if self._exits else entry
        parts = [self._global(name, state.allocations[n]) for name, n in state.globals.items()]
        parts += (self._function(function, "") for function in self._followed)
        parts[:0] = (f"{name} = type {type}" for name, type in call.module.types_read().items())
        self.definitions = "\n".join([DECLARATIONS, *parts])
        copies = (self._function(function, ".fast") for function in self._followed if self._exits)
        self.fast_definitions = "\n".join(["", *copies])

    def invoke(self, emitter: Emitter, invocation: Invocation) -> Outcome:
        function, arguments, buffers = self.call.function, [], {}
        for position, parameter in enumerate(function.parameters):
            argument = self.call.arguments[position]
            if isinstance(argument, Buffer):
                name = emitter.alloca(
                    argument.size, max(64, buffer_alignment(parameter, argument.size))
                )
                if argument.contents:
                    emitter.lines.append(
                        f"store {emitter.typed(argument.contents.bits)}, ptr {name}, align 1"
                    )
                buffers[position] = name
            elif isinstance(argument, list):
                name = "poison"
                for index, piece in enumerate(argument):
                    inserted = f"{parameter.type} {name}, {emitter.typed(piece.bits)}, {index}"
                    name = emitter.instruction(f"insertvalue {inserted}")
            else:
                name = emitter.name(argument.bits)
            arguments.append(f"{_signature(parameter)} {name}")
        result = invocation(_returns(function), str(function.returns), arguments)

        def load(position: int, offset: int, width: int) -> Value:
            at = emitter.instruction(f"getelementptr i8, ptr {buffers[position]}, i64 {offset}")
            return Value(emitter.computed(width, f"load i{width}, ptr {at}, align 1"))

        return self.call.read(Returned(_flattened(emitter, function.returns, result), load))

    def _function(self, function: Function, suffix: str) -> str:
        blocks = {label: self._block(function, label, suffix) for label in function.blocks}
        parameters = ", ".join(f"{_signature(p)} {p.value}" for p in function.parameters)
        lines = [
            f"define {_returns(function)} @{self._names[function.name]}{suffix}({parameters}) {{"
        ]
        for label, (body, _) in blocks.items():
            lines.append(f"{label[1:]}:")
            for line in body:
                if " = phi " in line:
                    line = _with_edges(
                        line, {b for b, (_, after) in blocks.items() if label in after}
                    )
                lines.append(re.sub(f"@{NAME}", lambda m: self._renamed(m[0], suffix), line))
        return "\n".join([*lines, "}"])

    def _block(
        self, function: Function, label: str, suffix: str
    ) -> tuple[list[str], tuple[str, ...]]:
        """The lines of a block, and the blocks that it can go on to."""
        lines: list[str] = []
        for it in function.blocks[label]:
            if (label, it) not in self._followed[function] or it.opcode == "unreachable":
                return [*lines, *_CRASH], ()
            if (function, it) in self._exits:
                return lines + self._exit(function, it, suffix), ()
            if any(each.type == "metadata" for each in it.operands):
                continue
            text = instruction_text(it)
            if it.opcode == "invoke":
                text = text.replace("invoke ", "call ", 1).rpartition(" to label ")[0]
                return [*lines, text, f"br label {it.labels[0]}"], it.labels[:1]
            lines.append(text.replace("musttail call", "call"))
        return lines, function.blocks[label][-1].labels

    def _exit(self, function: Function, it: Instruction, suffix: str) -> list[str]:
        """The fast copy reports a signal and returns, which is cheaper than any escape."""
        if suffix and function is self.call.function:
            result = VOID if function.returns == VOID else f"{function.returns} zeroinitializer"
            return [f"store i8 {SIGNALLED}, ptr @verify.status", f"ret {result}"]
        if it.callee in TRAPS and not suffix:
            return [instruction_text(it), "unreachable"]
        return ["call void @verify.escape()", "unreachable"]

    def _renamed(self, name: str, suffix: str) -> str:
        name = self.call.module.resolved(name)
        if name in self.state.globals:
            return f"@g{self.state.globals[name]}"
        return f"@{self._names[name]}{suffix}" if name in self._names else name

    def _global(self, name: str, allocation: Allocation) -> str:
        data = allocation.initial.bytes if allocation.initial else ()
        known = [byte if isinstance(byte, tuple) else None for byte in data]
        terms = [integer(decoded(self.state, [b], Int(8))).bits if b else None for b in known]
        values = evaluate(filter(None, terms), {})
        text = "".join(f"\\{values[term] if term else 0:02X}" for term in terms)
        array = f'[{len(data)} x i8] c"{text}"'
        return f"@{self._names[name]} = internal constant {array}, align {allocation.align}"


def _check_host(call: Call, state: State) -> None:
    theirs, ours = call.module.layout, Layout(str(host_machine().target_data))
    steps = (s.instruction.element for s in state.trace if s.instruction.opcode != "load")
    types = {each for each in steps if each != VOID}
    shapes = [
        (x.big_endian, x.pointer_bytes, [_shape(x, t) for t in types]) for x in (theirs, ours)
    ]
    if shapes[0] != shapes[1]:
        target = call.module.triple or "its data layout"
        raise Unsupported(f"{target} lays out memory unlike this host, {llvm.get_process_triple()}")


def _shape(layout: Layout, type: Type) -> object:
    inner = dict.fromkeys(members(type) or ())
    return layout.size(type), inner and layout.offsets(type), [_shape(layout, t) for t in inner]


def _signature(parameter: Operand) -> str:
    kept = (word for word in ("signext", "zeroext") if word in parameter.attributes)
    return " ".join([str(parameter.type), *kept])


def _returns(function: Function) -> str:
    kept = (w for w in function.attributes if w in ("signext", "zeroext", "fastcc", "coldcc"))
    return " ".join([*kept, str(function.returns)])


def _with_edges(phi: str, predecessors: set[str]) -> str:
    head, _, edges = phi.partition(" [ ")
    kept = [edge for edge in edges[:-2].split(" ], [ ") if edge.rpartition(", ")[2] in predecessors]
    return f"{head} [ {' ], [ '.join(kept)} ]"


def _flattened(emitter: Emitter, type: Type, name: str) -> list[Value]:
    if isinstance(type, Int):
        return [Value(emitter.computed(concrete(type.width), f"freeze {type} {name}"))]
    return [
        leaf
        for index, member in enumerate(members(type) or ())
        for leaf in _flattened(
            emitter, member, emitter.instruction(f"extractvalue {type} {name}, {index}")
        )
    ]
