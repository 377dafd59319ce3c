"""Code that can be lifted to a model, and run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple, Protocol

from verify.checking.results import Step
from verify.ir.edit import Place, places
from verify.ir.model import Function
from verify.ir.printer import function_text, instruction_text, is_plain
from verify.lift.calls import Call, lift
from verify.lift.state import LoopCut, State
from verify.lift.values import Datum, leaves
from verify.spec.claim import Outcome, Value
from verify.terms.evaluate import Point, evaluate
from verify.terms.graph import FALSE, Term
from verify.terms.numbers import concrete
from verify.terms.operators import signed

if TYPE_CHECKING:
    from verify.native.harness import Subject

_MEMORY = ("load", "store")


class Handler(NamedTuple):
    """A way in which a program signals."""

    callees: tuple[str, ...]
    when: Term
    given: tuple[Value, ...] | None = None
    """The integers that the callees can see. Where that is not known, only the first is named."""


@dataclass(frozen=True)
class Model:
    outcome: Outcome
    trace: Callable[[Point], tuple[Step, ...]]
    runnable: Callable[[], Subject]
    """Raises `Unsupported` if the code can't run on this host."""
    branches: Sequence[Term] = ()
    """The condition for reaching each block."""
    choices: Sequence[Term] = ()
    unknowns: dict[Term, str] = field(default_factory=dict)
    exceeded: Term = FALSE
    """Where a loop runs longer than it was unrolled."""
    has_loops: bool = False
    cuts: Sequence[LoopCut] = ()
    handlers: Sequence[Handler] = ()
    uses_memory: bool = False
    """If so, it must never run where it is undefined: it could write anywhere."""
    doubts: Sequence[tuple[str, Term]] = ()
    """Where the outcome is given as undefined only because the model can't tell, and why."""


class Program(Protocol):
    @property
    def name(self) -> str: ...

    def model(self, unroll: int | None, is_source: bool = False) -> Model:
        """With loops unrolled this far, or cut for induction if None."""

    def text(self) -> str: ...


@dataclass(frozen=True)
class IrProgram:
    call: Call

    @property
    def name(self) -> str:
        return self.call.function.name

    def text(self) -> str:
        return function_text(self.call.function)

    def editable(self) -> list[Place]:
        """The instructions that it runs, in its callees too, that we can print once changed."""
        _, state = lift(self.call, 1)
        reached = {(step.function, step.label, step.instruction) for step in state.trace}
        return [
            place
            for function in dict.fromkeys(step.function for step in state.trace)
            for place in places(function)
            if (function, place.label, place.instruction) in reached and is_plain(place.instruction)
        ]

    def with_function(self, changed: Function) -> IrProgram:
        call = self.call
        entry = changed if changed.name == call.function.name else call.function
        return IrProgram(replace(call, module=call.module.with_function(changed), function=entry))

    def model(self, unroll: int | None, is_source: bool = False) -> Model:
        outcome, state = lift(self.call, unroll, is_source)

        def runnable() -> Subject:
            from verify.native.subject import IrSubject

            return IrSubject(self.call, state)

        return Model(
            outcome,
            lambda point: _trace(state, point),
            runnable,
            list(dict.fromkeys(step.guard for step in state.trace)),
            state.choices,
            state.unknowns,
            state.exceeded,
            state.has_loops,
            state.cuts,
            [Handler(each.callees, each.guard, each.given) for each in state.signals],
            any(
                step.instruction.opcode in _MEMORY or "llvm.mem" in step.instruction.callee
                for step in state.trace
            ),
            state.doubts,
        )


def _trace(state: State, point: Point) -> tuple[Step, ...]:
    roots = [term for step in state.trace for term in (step.guard, step.undefined)]
    for step in state.trace:
        for leaf in leaves([] if step.result is None else step.result):
            roots += leaf[:2] if isinstance(leaf, Value) else leaf[:3]
    values = evaluate(roots, point)

    def shown(datum: Datum) -> str:
        if isinstance(datum, list):
            return f"{{{', '.join(map(shown, datum))}}}" if datum else ""
        if values[datum.poison]:
            return "poison"
        if isinstance(datum, Value):
            return word_text(values[datum.bits], concrete(datum.bits.width))
        return f"{state.allocations[values[datum.block]].name} + {values[datum.offset]}"

    steps: list[Step] = []
    for step in state.trace:
        if values[step.guard]:
            text, location = (
                instruction_text(step.instruction),
                state.module.location(step.instruction.attributes),
            )
            if values[step.undefined]:
                return (*steps, Step(text, "undefined behaviour", location))
            steps.append(Step(text, "" if step.result is None else shown(step.result), location))
    return tuple(steps)


def word_text(bits: int, width: int) -> str:
    """IR values have no signedness, so both readings are given where they differ."""
    if width == 1:
        return "true" if bits else "false"
    return f"{bits} ({signed(bits, width)})" if bits >> (width - 1) else str(bits)
