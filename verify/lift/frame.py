"""Symbolic execution of a function. Paths merge at every join, so their number costs nothing."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache, lru_cache

from verify.errors import Unsupported
from verify.ir.flow import Loop, schedule
from verify.ir.model import Attributes, Function, Instruction, Int, Operand
from verify.ir.printer import instruction_text
from verify.lift import attributes, constants, loops, memory, signals
from verify.lift.arithmetic import INTEGER_OPERATIONS, dividing_by_poison
from verify.lift.instructions import OPERATIONS, compare_pointers, set_alive
from verify.lift.loops import Edge
from verify.lift.state import DEEPEST_CALLS, Executed, State, TooLarge
from verify.lift.values import Datum, Pointer, integer, merged, pointer, poisoned
from verify.spec.claim import Value
from verify.terms.build import any_of, equal
from verify.terms.graph import FALSE, TRUE, Term, const


class Located(Unsupported):
    """A reason that already names its instruction."""


@cache
def intrinsic_name(callee: str) -> str:
    return re.sub(r"(\.(i\d+|p\d+))+$", "", callee[1:])


class Frame:
    def __init__(self, state: State, function: Function) -> None:
        self.state, self.function = state, function
        self._first_own = len(state.allocations)
        self.values: dict[str, Datum] = {}
        self.pending: dict[str, list[Edge]] = {}
        """The edges into each block that has yet to run. Returns lead to the block ""."""

    def call(self, arguments: Sequence[Datum], site: Attributes) -> Datum:
        """Run the function. Afterwards the state's guard is the condition that it returned."""
        state, function = self.state, self.function
        if function.problem:
            raise Unsupported(function.problem)
        if function in state.stack or len(state.stack) > DEEPEST_CALLS:
            raise Unsupported(
                f"{function.name} is recursive, or calls nest over {DEEPEST_CALLS} deep"
            )
        claims = {**site, **function.attributes}
        attributes.check_modelled(claims)
        state.stack.append(function)
        trapped = len(state.signals)
        for parameter, argument in zip(function.parameters, arguments, strict=True):
            argument = attributes.constrained(state, argument, parameter.attributes)
            self.values[str(parameter.value)] = attributes.restricted(argument, claims)
        self._check_separate(arguments)
        self.pending[next(iter(function.blocks))] = [Edge(state.guard, state.memory, [])]
        self.run(schedule(function))
        state.stack.pop()
        if "willreturn" in claims:
            state.undefined |= any_of(guard for _, _, guard in state.signals[trapped:])
        if "" not in self.pending:
            state.guard = FALSE
            return (
                []
                if function.returns == "void"
                else constants.keyword(state, function.returns, "poison")
            )
        (result,) = self.enter("")
        state.memory = {n: contents for n, contents in state.memory.items() if n < self._first_own}
        if "noreturn" in claims:
            state.undefined_if(TRUE)
        for parameter, argument in zip(function.parameters, arguments, strict=True):
            if "returned" in parameter.attributes:
                wanted, got = integer(argument), integer(result)
                state.undefined_if(~wanted.poison & (got.poison | ~equal(wanted.bits, got.bits)))
        return attributes.constrained(state, result, _of_result(function.attributes))

    def run(self, items: list[str | Loop]) -> None:
        for item in items:
            if isinstance(item, Loop):
                loops.run(self, item)
            elif item in self.pending:
                self._block(item)

    def enter(self, label: str) -> list[Datum]:
        """Merge the edges into a block, and return the values of its phis."""
        *others, (guard, contents, incoming) = self.pending.pop(label)
        for edge in reversed(others):
            contents = memory.merged_memory(self.state, edge.guard, edge.memory, contents)
            incoming = [
                merged(edge.guard, a, b) for a, b in zip(edge.values, incoming, strict=True)
            ]
            guard = edge.guard | guard
        self.state.guard, self.state.memory = guard, dict(contents)
        return incoming

    def phis(self, label: str) -> list[Instruction]:
        block = self.function.blocks[label]
        return [each for each in block if each.opcode == "phi"] if block[0].opcode == "phi" else []

    def _block(self, label: str) -> None:
        state, block = self.state, self.function.blocks[label]
        incoming = self.enter(label)
        state.spend(len(block))
        for index, it in enumerate(block):
            guard = state.guard
            if guard is FALSE:
                return
            try:
                result = incoming[index] if it.opcode == "phi" else self._step(it, label, index)
            except (Located, TooLarge):
                raise
            except Unsupported as reason:
                place = (
                    state.module.location(it.attributes) or f"{self.function.name}, block {label}"
                )
                raise Located(f"{reason}: `{instruction_text(it)}` in {place}") from None
            if it.name and result is not None:
                self.values[it.name] = result
            state.trace.append(Executed(self.function, label, it, guard, result, state.undefined))

    def _step(self, it: Instruction, label: str, index: int) -> Datum | None:
        state = self.state
        match it.opcode:
            case "br" | "switch":
                self._branch(it, label)
            case "ret":
                result = self.operand(it.operands[0]) if it.operands else []
                self.pending.setdefault("", []).append(Edge(state.guard, state.memory, [result]))
            case "unreachable":
                state.undefined_if(TRUE)
            case "call" | "invoke":
                return self._call(it, label, index)
            case "unreadable":
                raise Unsupported(*it.attributes)
            case _:
                return self._operation(it, it.opcode, [self.operand(each) for each in it.operands])
        return None

    def operand(self, operand: Operand) -> Datum:
        value = operand.value
        if isinstance(value, str):
            if value[0] == "%":
                return self.state.used(self.values[value])
            if value[0] == "@":
                address = constants.global_address(self.state, value, self.operand)
                readable = all(
                    "read" in attributes.memory_access(f.attributes) for f in self.state.stack
                )
                known = self.state.module.global_variable(value)
                return address._replace(
                    readable=const(readable or bool(known and known.constant), 1)
                )
            return constants.keyword(self.state, operand.type, value)
        if isinstance(value, list):
            return [self.operand(each) for each in value]
        if isinstance(value, Instruction):
            return (
                self._operation(value, value.opcode, list(map(self.operand, value.operands))) or []
            )
        assert isinstance(operand.type, Int)
        return Value(const(value, operand.type.width))

    def _operation(self, it: Instruction, name: str, operands: list[Datum]) -> Datum | None:
        state = self.state
        if name == "icmp" and isinstance(operands[0], Pointer):
            return compare_pointers(it, operands[0], pointer(operands[1]))
        if name in INTEGER_OPERATIONS:
            words = [integer(each) for each in operands]
            result = INTEGER_OPERATIONS[name](state, it, name, *[word.bits for word in words])
            for word in words:
                if word.poison is not FALSE or word.undefs:
                    state.undefined_if(dividing_by_poison(name, words))
                    result = poisoned(result, word.poison, word.undefs)
            return result
        if name not in OPERATIONS:
            raise Unsupported(f"{name} is not supported")
        datum = OPERATIONS[name](state, it, *operands)
        if name == "alloca" and it.name in _marked(self.function):
            set_alive(state, pointer(datum or []), False)
        if name == "load" and datum is not None:
            claims = {key: value for key, value in it.attributes.items() if key[0] == "!"}
            return attributes.constrained(state, datum, claims)
        return datum

    def _branch(self, it: Instruction, label: str) -> None:
        conditions = [TRUE]
        if it.operands:
            tested = integer(self.operand(it.operands[0]))
            self.state.require_defined(tested)
            if it.opcode == "br":
                conditions = [tested.bits, ~tested.bits]
            else:
                cases = [equal(tested.bits, integer(self.operand(c)).bits) for c in it.operands[1:]]
                conditions = [~any_of(cases), *cases]
        for target, condition in zip(it.labels, conditions, strict=True):
            self._jump(label, target, condition)

    def _jump(self, label: str, target: str, condition: Term) -> None:
        if (guard := self.state.guard & condition) is not FALSE:
            values = [
                self.operand(phi.operands[phi.labels.index(label)]) for phi in self.phis(target)
            ]
            self.pending.setdefault(target, []).append(Edge(guard, self.state.memory, values))

    def _call(self, it: Instruction, label: str, index: int) -> Datum | None:
        state, name = self.state, intrinsic_name(it.callee)
        trapped = len(state.signals)
        if name in INTEGER_OPERATIONS or name in OPERATIONS:
            if it.callee.startswith("@llvm."):
                return self._invoked(it, label, self._operation(it, name, self._arguments(it)))
        saved = state.saved() if it.callee not in signals.TRAPS else {}
        try:
            result = self._inlined(it)
        except TooLarge:
            raise
        except Unsupported:
            state.restore(saved)
            if not signals.never_returns(state, it):
                after = (it.labels[0], 0) if it.labels else (label, index + 1)
                if not signals.always_signals(state, self.function, *after):
                    raise
            state.signals.append((self.function, it, state.guard))
            state.trap |= state.guard
            state.guard, result = FALSE, None
        if it.labels and len(state.signals) > trapped:
            if not signals.always_signals(state, self.function, it.labels[1]):
                raise Unsupported("catching an exception is not supported")
        if "willreturn" in it.attributes:
            state.undefined |= any_of(guard for _, _, guard in state.signals[trapped:])
        return self._invoked(it, label, result)

    def _invoked(self, it: Instruction, label: str, result: Datum | None) -> Datum | None:
        if result is not None and it.name:
            result = attributes.constrained(self.state, result, _of_result(it.attributes))
            self.values[it.name] = result
        if it.labels:
            self._jump(label, it.labels[0], TRUE)
        return result

    def _arguments(self, it: Instruction) -> list[Datum]:
        state = self.state
        arguments = [
            attributes.constrained(state, self.operand(a), a.attributes) for a in it.operands
        ]
        if it.is_tail and not it.callee.startswith("@llvm.lifetime"):
            return list(map(self._without_own_stack, arguments))
        return arguments

    def _without_own_stack(self, argument: Datum) -> Datum:
        """A tail call promises not to touch its caller's allocas."""
        if not isinstance(argument, Pointer):
            return argument
        allocations = self.state.allocations
        own = any_of(
            when
            for when, n in memory.targets(argument)
            if n >= self._first_own and not allocations[n].initial
        )
        return argument._replace(
            readable=argument.readable & ~own, writable=argument.writable & ~own
        )

    def _inlined(self, it: Instruction) -> Datum:
        callee = self.state.module.function(it.callee)
        if callee is None or not (callee.blocks or callee.problem):
            raise Unsupported("what this call does is not known")
        types = [each.type for each in callee.parameters], callee.returns
        if types != ([each.type for each in it.operands], it.type) or "bundles" in it.attributes:
            raise Unsupported("this call does not match its callee's signature")
        if _convention(it.attributes) != _convention(callee.attributes):
            self.state.undefined_if(TRUE)
        return Frame(self.state, callee).call(self._arguments(it), it.attributes)

    def _check_separate(self, arguments: Sequence[Datum]) -> None:
        pairs = zip(self.function.parameters, arguments, strict=True)
        pointers = [(p.attributes, a) for p, a in pairs if isinstance(a, Pointer)]
        for index, (claims, a) in enumerate(pointers):
            others = (b for i, (_, b) in enumerate(pointers) if i != index)
            if "noalias" in claims and any(equal(a.block, b.block) is not FALSE for b in others):
                if not all("readonly" in each for each, _ in pointers):
                    raise Unsupported("noalias pointers into one object are not supported")


def _of_result(attributes: Attributes) -> Attributes:
    names = ("range", "!range", "noundef", "nonnull", "dereferenceable")
    return {name: attributes[name] for name in names if name in attributes}


def _convention(attributes: Attributes) -> set[object]:
    return {item for item in attributes.items() if item[0].endswith("cc") and item[0] != "ccc"}


@lru_cache(256)
def _marked(function: Function) -> set[object]:
    """The allocas that start out dead."""
    body = (each for block in function.blocks.values() for each in block)
    return {
        each.operands[0].value for each in body if each.callee.startswith("@llvm.lifetime.start")
    }
