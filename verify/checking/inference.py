"""Which flags can be added or dropped, and which overflow checks never fire.

Each question is asked as a rewrite, so each answer is a proof or a counterexample.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from verify.checking.pipeline import check
from verify.checking.problems import Problem
from verify.checking.programs import IrProgram
from verify.checking.results import Result
from verify.checking.settings import Settings
from verify.errors import Unsupported
from verify.ir.edit import Place, edited, reprinted
from verify.ir.model import Function, Instruction, Int, Operand
from verify.ir.printer import instruction_text
from verify.lift.signals import always_signals
from verify.lift.state import State
from verify.spec.claim import Verdict
from verify.terms.build import all_of

ADD, NEVER_FIRES, DROP, HOLDS = "add", "never fires", "drop", "holds"
_FLAGS = ("nsw", "nuw")
_FLAGGABLE = ("add", "sub", "mul", "shl", "trunc")
Flag = tuple[Place, str]


class Finding(NamedTuple):
    question: str
    function: str
    instruction: str
    flag: str
    answer: Result
    """Proved for yes, refuted for no."""


def infer(problem: Problem, blank: Result, settings: Settings) -> Iterator[Finding]:
    subject, source = problem.subject, problem.source
    if not isinstance(subject, IrProgram):
        raise Unsupported("flags are inferred for IR only")
    asker = _Asker(
        replace(problem, spec=None, tight=False, endless=False), blank, replace(settings, fuzz=0)
    )
    if isinstance(source, IrProgram) and source.call.function is not subject.call.function:
        holds = asker.refines(source, subject)
        yield Finding(HOLDS, subject.name, "", "", holds)
        yield from asker.least_flags(source, subject, holds.verdict is Verdict.PROVED)
        reference = source if holds.verdict is Verdict.PROVED else subject
    else:
        reference = subject
    yield from asker.added_flags(reference, subject)
    yield from asker.dead_checks(subject)


class _Asker:
    def __init__(self, problem: Problem, blank: Result, settings: Settings) -> None:
        self.problem, self.blank, self.settings = problem, blank, settings

    def refines(self, source: IrProgram, target: IrProgram, poison: bool = True) -> Result:
        problem = replace(self.problem, source=source, subject=target)
        if not poison:
            plain = all_of(~each.poison for each in problem.inputs)
            problem = replace(problem, precondition=problem.precondition & plain)
        return check(problem, replace(self.blank, expected=Verdict.PROVED), self.settings)

    def added_flags(self, reference: IrProgram, program: IrProgram) -> Iterator[Finding]:
        """One after another, so that all those accepted can be added together."""
        present, possible = _flags(program)
        for flag in [each for each in possible if each not in present]:
            answer = self.refines(reference, _with_flags(program, [*present, flag]))
            present += [flag] * (answer.verdict is Verdict.PROVED)
            yield _finding(ADD, *flag, answer)

    def least_flags(self, source: IrProgram, target: IrProgram, holds: bool) -> Iterator[Finding]:
        """From the source's own flags if they are enough, or else from all that it can have."""
        present, possible = _flags(source)
        if not holds:
            if self.refines(_with_flags(source, possible), target).verdict is not Verdict.PROVED:
                return
            present = possible
        for flag in reversed(list(present)):
            fewer = [each for each in present if each != flag]
            answer = self.refines(_with_flags(source, fewer), target)
            present = fewer if answer.verdict is Verdict.PROVED else present
            yield _finding(DROP, *flag, answer)

    def dead_checks(self, program: IrProgram) -> Iterator[Finding]:
        """A check never fires if assuming so adds no undefined behaviour."""
        state, covered = State(program.call.module, program.call.outside, 0), set()
        for place in program.editable():
            it = place.instruction
            if ".with.overflow." in it.callee:
                flag = Instruction(
                    "extractvalue",
                    Int(1),
                    (Operand(it.type, it.name),),
                    name="%.flag",
                    indices=(1,),
                )
                code = [it, flag, *_assuming(Operand(Int(1), flag.name), False)]
                covered.add((place.function, it.name))
            elif it.opcode == "extractvalue" and (place.function, it.operands[0].value) in covered:
                covered.add((place.function, it.name))
                continue
            elif (
                it.opcode == "br"
                and it.operands
                and (place.function, it.operands[0].value) not in covered
            ):
                signals = [always_signals(state, place.function, label) for label in it.labels]
                if signals[0] == signals[1]:
                    continue
                code = [*_assuming(it.operands[0], signals[1]), it]
            else:
                continue
            answer = self.refines(program, program.with_function(edited(place, code)), poison=False)
            yield _finding(NEVER_FIRES, place, "", answer)


def _assuming(condition: Operand, value: bool) -> list[Instruction]:
    same = Instruction(
        "icmp", Int(1), (condition, Operand(Int(1), int(value))), {"eq": ()}, "%.as.assumed"
    )
    return [
        same,
        Instruction("call", operands=(Operand(Int(1), same.name),), callee="@llvm.assume"),
    ]


def _finding(question: str, place: Place, flag: str, answer: Result) -> Finding:
    return Finding(question, place.function.name, instruction_text(place.instruction), flag, answer)


def _flags(program: IrProgram) -> tuple[list[Flag], list[Flag]]:
    """Those that it has, and all that it could have."""
    places = (place for place in program.editable() if place.instruction.opcode in _FLAGGABLE)
    possible = [(place, flag) for place in places for flag in _FLAGS]
    return [
        (place, flag) for place, flag in possible if flag in place.instruction.attributes
    ], possible


def _with_flags(program: IrProgram, flags: Sequence[Flag]) -> IrProgram:
    functions: dict[Function, Function] = {}
    for place in dict.fromkeys(place for place, _ in _flags(program)[1]):
        changed = reprinted(place.instruction, [flag for at, flag in flags if at == place])
        current = functions.get(place.function, place.function)
        functions[place.function] = edited(place._replace(function=current), [changed])
    for function in functions.values():
        program = program.with_function(function)
    return program
