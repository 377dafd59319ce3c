"""The problem that a function in an object poses: a lowering by its name, or a match for IR."""

from dataclasses import replace

from verify.checking import from_ir
from verify.checking.machine_program import MachineProblem, MachineProgram
from verify.checking.problems import Problem
from verify.checking.programs import IrProgram
from verify.checking.proving import SHALLOW
from verify.checking.settings import FunctionOptions
from verify.errors import Unsupported
from verify.ir.model import Function
from verify.ir.module import Module, plain
from verify.lift.calls import Call, lift
from verify.lift.signals import never_returns
from verify.machine.elf import ObjectFile
from verify.machine.signatures import prototype
from verify.machine.targets import X86_64
from verify.spec.contracts import Contract, Spec
from verify.spec.conventions import Convention
from verify.terms.build import all_of


def lowering(
    file: ObjectFile, name: str, spec: Spec, options: FunctionOptions, extended: bool = False
) -> Problem:
    """`extended` is whether callers are trusted to extend narrow arguments."""
    convention = _convention(spec, options.convention)
    function = prototype(spec, convention, file.target, extended, options.out_pointer)
    problem = from_ir.lowering(Module(), function, spec, replace(options, convention=convention))
    if not (extended or file.target.always_extends) and any(t.width < 32 for t in spec.operands):
        hint = " (clang's code needs --extended-arguments)" if file.target is X86_64 else ""
        note = f"narrow arguments arrive with garbage above them{hint}"
        problem = replace(problem, assumptions=(*problem.assumptions, note))
    return in_place_of_ir(problem, file, name)


def refinement(
    file: ObjectFile, name: str, module: Module, source: Function, options: FunctionOptions
) -> Problem:
    # Registers hold neither undef nor poison.
    problem = from_ir.refinement([(module, source)] * 2, replace(options, undef_arguments=False))
    defined = all_of(~each.poison for each in problem.inputs)
    notes = tuple(note for note in problem.assumptions if "undef" not in note)
    if any(each.given for each in problem.subject.model(SHALLOW).handlers):
        notes += ("what a handler finds in its arguments and in memory does not matter",)
    problem = replace(problem, precondition=problem.precondition & defined, assumptions=notes)
    return in_place_of_ir(problem, file, name)


def in_place_of_ir(problem: Problem, file: ObjectFile, name: str) -> Problem:
    """The same problem, with machine code of the same signature as its subject."""
    assert isinstance(problem.subject, IrProgram)
    if name not in file.symbols:
        raise Unsupported(f"the object has no symbol {name}")
    call = problem.subject.call
    return MachineProblem.of(problem, MachineProgram(file, name, call, _handlers(call)))


def _handlers(call: Call) -> frozenset[str]:
    """Not those that may return, and signal only because of what the IR does next."""
    if not call.function.blocks:
        return frozenset()
    _, state = lift(call, SHALLOW)
    calls = (each.instruction for each in state.signals)
    return frozenset(plain(it.callee) for it in calls if never_returns(state, it))


def _convention(spec: Spec, stated: Convention | None) -> Convention:
    if spec.contract is Contract.PREDICATE:
        return stated or Convention.FLAG
    if spec.op.compares or not spec.contract.signals_overflow:
        return Convention.TRAP
    if stated:
        return stated
    raise Unsupported("an object does not say how it reports overflow; give --convention")
