"""Machine code as a program, and as the subject of a problem."""

import re
from collections.abc import Collection
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING

from verify.checking.problems import Attempt, Problem
from verify.checking.programs import Handler, Model
from verify.checking.results import Step
from verify.lift.calls import Call
from verify.machine.elf import ObjectFile
from verify.machine.paths import Lifted
from verify.machine.words import based
from verify.terms.build import any_of
from verify.terms.evaluate import Point, evaluate
from verify.terms.graph import Term, variables

if TYPE_CHECKING:
    from verify.native.harness import Subject


@dataclass(frozen=True)
class MachineProgram:
    file: ObjectFile
    name: str
    call: Call
    """Gives the signature and the arguments. Its function's body is not used."""
    handlers: Collection[str] = ()
    """Functions that the corresponding IR calls, and says never return."""

    @cached_property
    def lifted(self) -> Lifted:
        return Lifted(self.file, self.name, self.call, self._never_returns)

    def _never_returns(self, symbol: str) -> bool:
        if symbol in self.call.outside.noreturn or symbol in self.handlers:
            return True
        if symbol in self.file.symbols:
            return False  # Its body will tell.
        found = self.call.module.function(_in_ir(symbol))
        return found is not None and "noreturn" in found.attributes

    def text(self) -> str:
        steps = {step.offset: step.text for step in self.lifted.steps if step.offset >= 0}
        return "".join(f"{self.file.describe(at)}: {steps[at]}\n" for at in sorted(steps))

    def model(self, unroll: int | None, is_source: bool = False) -> Model:
        lifted = self.lifted

        def runnable() -> Subject:
            from verify.machine.subject import MachineSubject

            return MachineSubject(lifted)

        return Model(
            lifted.outcome,
            self._trace,
            runnable,
            branches=list(dict.fromkeys(step.guard for step in lifted.steps)),
            choices=self._garbage(),
            handlers=[Handler((_in_ir(name),), when) for name, when in lifted.signals],
        )

    def _garbage(self) -> list[Term]:
        """That which the outcome mentions."""
        unknown = set(self.lifted.world.words.unknowns)
        return [each for each in variables(*self.lifted.outcome.terms()) if each in unknown]

    def _trace(self, point: Point) -> tuple[Step, ...]:
        lifted, world = self.lifted, self.lifted.world
        reached = evaluate((step.guard for step in lifted.steps), point)
        path = [step for step in lifted.steps if reached[step.guard]]
        passed = variables(*lifted.frame.registers.values())
        matter = {*passed} - {*world.words.unknowns} | {*self._garbage()}
        entry = {n: w for n, w in lifted.frame.registers.items() if matter & set(variables(w))}
        roots = [term for step in path for _, term in (*step.written.items(), *step.faults)]
        unextended = any_of(v.poison for v in (lifted.outcome.flag, *lifted.outcome.values))
        values = evaluate([*roots, *entry.values(), unextended], point)
        bases = {base: f"&{region.name}" for base, region in world.regions.items()}
        bases[world.stack] = "stack"

        def shown(name: str, word: Term) -> str:
            base, offset = based(word)
            if name in world.target.flags:
                return f"{name}={values[word]}"
            if base is world.image or base is lifted.frame.return_address:
                return f"{name}={self.file.describe(offset) if base is world.image else 'caller'}"
            if base in bases:
                return f"{name}={bases[base]}" + (f"{offset:+d}" if offset else "")
            return f"{name}={values[word]:#x}"

        steps = [Step("(on entry)", " ".join(shown(*each) for each in entry.items()))] * bool(entry)
        for step in path:
            place = self.file.describe(step.offset) if step.offset >= 0 else ""
            text = (
                f"{place.removeprefix(self.name) or '+0x0':<6} {step.text}" if place else step.text
            )
            if faults := [what for what, when in step.faults if values[when]]:
                return (*steps, Step(text, f"fault: {', '.join(faults)}"))
            steps.append(Step(text, " ".join(shown(*each) for each in step.written.items())))
        if values[unextended] and path[-1].offset < 0:
            steps[-1] = steps[-1]._replace(value="the result is not extended as the ABI requires")
        return tuple(steps)


def _in_ir(symbol: str) -> str:
    """As LLVM prints a name."""
    return f"@{symbol}" if re.fullmatch(r"[-a-zA-Z._][-\w.]*", symbol) else f'@"{symbol}"'


@dataclass(frozen=True)
class MachineProblem(Problem):
    """A path that could not be followed refutes nothing, and must be proved unreachable."""

    @staticmethod
    def of(problem: Problem, program: MachineProgram) -> MachineProblem:
        """Holds the program to whatever the problem's own subject is held to."""
        lifted, call = program.lifted, program.call
        notes = [f"{name} never returns" for name in lifted.handlers.values()]
        notes += [f"{name} divides as libgcc's does" for name in lifted.helpers.values()]
        target = program.file.target
        attributes = {word for each in call.function.parameters for word in each.attributes}
        if attributes & {"signext", "zeroext"}:
            notes.append(f"the caller extends narrow arguments to {target.extended_argument} bits")
        given = {each.name: getattr(problem, each.name) for each in fields(problem)}
        assumptions = tuple(dict.fromkeys((*problem.assumptions, *notes)))
        return replace(MachineProblem(**given), subject=program, assumptions=assumptions)

    def attempt(self, unroll: int | None) -> Attempt:
        assert isinstance(self.subject, MachineProgram)
        attempt, stuck = super().attempt(unroll), self.subject.lifted.stuck
        followed, claim = ~any_of(stuck.values()), attempt.claim
        faults = [(kind, when & followed) for kind, when in claim.faults]
        doubts = [(reason, when & claim.meaningful) for reason, when in stuck.items()]
        return attempt._replace(claim=replace(claim, faults=faults, doubts=doubts + claim.doubts))
