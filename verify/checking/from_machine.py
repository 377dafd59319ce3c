"""The problem that a function in an object poses: a lowering by its name, or a match for IR."""

from __future__ import annotations

from dataclasses import replace

from verify.checking import from_ir
from verify.checking.machine_program import MachineProblem, MachineProgram
from verify.checking.problems import Problem
from verify.checking.programs import IrProgram
from verify.checking.proving import SHALLOW
from verify.checking.settings import FunctionOptions
from verify.errors import Unsupported
from verify.ir.model import Function
from verify.ir.module import Module
from verify.machine.elf import ObjectFile
from verify.machine.signatures import prototype
from verify.spec.contracts import Contract, Spec
from verify.spec.conventions import Convention
from verify.terms.build import all_of


def lowering(
    file: ObjectFile, name: str, spec: Spec, options: FunctionOptions, extended: bool = False
) -> Problem:
    """`extended` is whether callers are trusted to extend narrow arguments."""
    convention = options.convention or _only_convention(spec)
    function = prototype(spec, convention, file.target, extended, options.out_pointer)
    problem = from_ir.lowering(Module(), function, spec, replace(options, convention=convention))
    if not (extended or file.target.always_extends) and any(t.width < 32 for t in spec.operands):
        note = "nothing of the upper bits of narrow arguments (clang's x86-64 code needs --extended-arguments)"
        note = note if not file.target.link else note.partition(" (")[0]
        problem = replace(problem, assumptions=(*problem.assumptions, note))
    return in_place_of_ir(problem, file, name, frozenset())


def refinement(
    file: ObjectFile, name: str, module: Module, source: Function, options: FunctionOptions
) -> Problem:
    # Registers hold neither undef nor poison.
    problem = from_ir.refinement([(module, source)] * 2, replace(options, undef_arguments=False))
    defined = all_of(~each.poison for each in problem.inputs)
    notes = tuple(note for note in problem.assumptions if "undef" not in note)
    problem = replace(problem, precondition=defined, assumptions=notes)
    return in_place_of_ir(problem, file, name, problem.subject.model(SHALLOW).handlers)


def in_place_of_ir(
    problem: Problem, file: ObjectFile, name: str, handlers: frozenset[str]
) -> Problem:
    """The same problem, with machine code of the same signature as its subject."""
    assert isinstance(problem.subject, IrProgram)
    if name not in file.symbols:
        raise Unsupported(f"the object has no symbol {name}")
    return MachineProblem.of(problem, MachineProgram(file, name, problem.subject.call, handlers))


def _only_convention(spec: Spec) -> Convention:
    if spec.contract is Contract.PREDICATE:
        return Convention.FLAG
    if spec.op.compares or not spec.contract.signals_overflow:
        return Convention.TRAP
    raise Unsupported("an object does not say how it reports overflow; give --convention")
