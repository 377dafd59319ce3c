"""Symbolic execution of a function. Paths merge at every join, so their number costs nothing."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from itertools import zip_longest

from verify.errors import Unsupported
from verify.ir.flow import Loop, schedule
from verify.ir.model import POINTER, Attributes, Function, Instruction, Int, Operand, Type
from verify.ir.printer import instruction_text
from verify.lift import attributes, constants, loops, memory, signals
from verify.lift.arithmetic import INTEGER_OPERATIONS, dividing_by_poison
from verify.lift.instructions import OPERATIONS, compare_pointers, set_alive
from verify.lift.loops import Edge
from verify.lift.state import DEEPEST_CALLS, Executed, Signal, State, TooLarge
from verify.lift.values import FOR_EVER, Datum, Pointer, integer, merged, pointer, poisoned
from verify.spec.claim import Value
from verify.terms.build import any_of, equal
from verify.terms.graph import FALSE, TRUE, Term, const, fresh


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

    def call(self, arguments: Sequence[Datum], site: Instruction | None = None) -> Datum:
        """Run the function. Afterwards the state's guard is the condition that it returned."""
        state, function = self.state, self.function
        if function.problem:
            raise Unsupported(function.problem)
        if function in state.stack or len(state.stack) > DEEPEST_CALLS:
            raise Unsupported(
                f"{function.name} is recursive, or calls nest over {DEEPEST_CALLS} deep"
            )
        claims = {**(site.attributes if site else {}), **function.attributes}
        attributes.check_modelled(claims)
        state.stack.append(function)
        trapped = len(state.signals)
        if "null_pointer_is_valid" in claims:
            state.allocations[0] = state.allocations[0]._replace(is_open=True)
        pairs = zip(
            function.parameters, site.operands if site else function.parameters, strict=True
        )
        of_arguments = [{**passed.attributes, **own.attributes} for own, passed in pairs]
        attributes.on_entry(state, of_arguments, arguments)
        access = attributes.memory_access(claims, "argmem")
        for parameter, argument in zip(function.parameters, arguments, strict=True):
            argument = attributes.constrained(state, argument, parameter.attributes)
            self.values[str(parameter.value)] = attributes.restricted(state, argument, access)
        self.pending[next(iter(function.blocks))] = [Edge(state.guard, state.memory, [])]
        self.run(schedule(function))
        state.stack.pop()
        if "willreturn" in claims:
            signals.forbid(state, state.signals[trapped:], "nounwind" in claims)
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
        for each, argument in zip(of_arguments, arguments, strict=True):
            attributes.on_return(state, each, argument, result)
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
            except Located, TooLarge:
                raise
            except Unsupported as reason:
                if not signals.only_prepares(state, self.function, label, index):
                    place = state.module.location(it.attributes)
                    where = place or f"{self.function.name}, block {label}"
                    raise Located(f"{reason}: `{instruction_text(it)}` in {where}") from None
                result = None
                self._signal(label, index)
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
                with state.calling():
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
                return self._global(value, operand.type)
            return constants.keyword(self.state, operand.type, value)
        if isinstance(value, list):
            return [self.operand(each) for each in value]
        if isinstance(value, Instruction):
            return (
                self._operation(value, value.opcode, list(map(self.operand, value.operands))) or []
            )
        assert isinstance(operand.type, Int)
        return Value(const(value, operand.type.width))

    def _global(self, name: str, type: Type) -> Pointer:
        state = self.state
        if type != POINTER:
            raise Unsupported("other address spaces are not supported")
        address = constants.global_address(state, name, self.operand)
        if all("read" in attributes.memory_access(each.attributes) for each in state.stack):
            return address
        known = state.module.global_variable(name)
        return address if known and known.constant else address._replace(no_read=FOR_EVER)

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
            stays = signals.never_returns(state, it)
            after = (it.labels[0], 0) if it.labels else (label, index + 1)
            if not stays and not signals.always_signals(state, self.function, *after):
                raise
            self._signal(label, index)
            if stays and "willreturn" in it.attributes:
                signals.forbid(state, state.signals[trapped:], "nounwind" in it.attributes)
            result = None
        if it.labels and len(state.signals) > trapped:
            if not signals.always_signals(state, self.function, it.labels[1]):
                raise Unsupported("catching an exception is not supported")
        return self._invoked(it, label, result)

    def _signal(self, label: str, index: int) -> None:
        """The path signals from this instruction on."""
        state, it = self.state, self.function.blocks[label][index]
        if callee := it.callee and state.module.function(it.callee):
            for operand, own in zip_longest(it.operands, callee.parameters[: len(it.operands)]):
                if isinstance(operand.type, Int):  # Passing it may be undefined in itself.
                    claims = {**(own.attributes if own else {}), **operand.attributes}
                    attributes.constrained(state, self._passed(operand, ()), claims)
        rest = signals.rest_of_path(state, self.function, label, index)
        skipped = {each.name for each in rest}
        seen = [each for each in rest if each.callee or each.opcode == "store"]
        operands = (x for each in seen for x in each.operands if isinstance(x.type, Int))
        given = [self._passed(operand, skipped) for operand in operands]
        if not rest[-1].callee and rest[-1].opcode != "resume":
            given.append(Value(fresh("branch", 1)))
        callees = tuple(each.callee for each in seen if each.callee)
        signal = Signal(self.function, it, state.guard, callees, tuple(given), dict(state.memory))
        state.signals.append(signal)
        state.trap |= state.guard
        state.guard = FALSE

    def _passed(self, operand: Operand, skipped: Collection[object]) -> Value:
        """An integer for outside code. One that was not computed could be anything."""
        assert isinstance(operand.type, Int)
        with suppress(Unsupported):
            if operand.value not in skipped:
                return integer(self.operand(operand))
        return Value(fresh("passed", operand.type.width))

    def _invoked(self, it: Instruction, label: str, result: Datum | None) -> Datum | None:
        if result is not None and it.name:
            result = attributes.constrained(self.state, result, _of_result(it.attributes))
            self.values[it.name] = result
        if it.labels:
            self._jump(label, it.labels[0], TRUE)
        return result

    def _arguments(self, it: Instruction) -> list[Datum]:
        state, hints = self.state, ("metadata", "double") if it.callee.startswith("@llvm.") else ()
        operands = (each for each in it.operands if each.type not in hints)
        arguments = [attributes.constrained(state, self.operand(a), a.attributes) for a in operands]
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
            no_read=self.state.denied(argument.no_read, own),
            no_write=self.state.denied(argument.no_write, own),
        )

    def _inlined(self, it: Instruction) -> Datum:
        callee = self.state.module.function(it.callee)
        if callee is None or not (callee.blocks or callee.problem):
            raise Unsupported(
                "what this call does is not known (if it never returns, see --noreturn)"
            )
        types = [each.type for each in callee.parameters], callee.returns
        if types != ([each.type for each in it.operands], it.type) or "bundles" in it.attributes:
            raise Unsupported("this call does not match its callee's signature")
        if _convention(it.attributes) != _convention(callee.attributes):
            self.state.undefined_if(TRUE)
        return Frame(self.state, callee).call(self._arguments(it), it)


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
