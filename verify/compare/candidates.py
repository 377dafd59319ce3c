"""The strategies that can stand for an operation, each compiled for a target and proved there."""

from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from verify.checking import from_machine
from verify.checking.pipeline import check
from verify.checking.programs import IrProgram
from verify.checking.results import Result
from verify.checking.settings import FunctionOptions, Settings
from verify.compare.forms import DECLARATIONS, as_c_function
from verify.errors import InputError, Unsupported
from verify.ir.module import plain
from verify.language.builder import HANDLER
from verify.language.definitions import Strategy
from verify.language.words import NotCovered
from verify.machine import toolchain
from verify.machine.decode import instructions
from verify.machine.elf import read_object
from verify.machine.targets import Target
from verify.run.runner import Plan
from verify.run.subjects import PythonSubject, Subject
from verify.spec.contracts import Contract, Spec
from verify.spec.conventions import Convention
from verify.spec.types import STANDARD_WIDTHS


class Size(NamedTuple):
    """Of a whole function, with its exit on overflow. Smaller is better, in this order."""

    instructions: int
    branches: int
    bytes: int


class Code(NamedTuple):
    size: Size
    listing: tuple[str, ...]


class Form(NamedTuple):
    """What the functions look like from outside."""

    checked: Convention = Convention.TRAP
    prefix: str = ""
    handler: str = HANDLER.name

    def convention(self, spec: Spec) -> Convention:
        signals = spec.contract.signals_overflow and not spec.op.compares
        return self.checked if signals else Convention.TRAP


class Candidate(NamedTuple):
    strategy: str
    name: str
    """States its specification."""
    target: str
    ir: str = ""
    """One function, not optimised."""
    binary: bytes = b""
    """An object that holds only this function."""
    code: Code = Code(Size(0, 0, 0), ())
    problem: str = ""
    """Why it has no code."""


def spec_of(name: str) -> Spec:
    spec = Spec.from_name(name)
    assert spec is not None
    return spec


def object_of(ir: str, target: Target) -> bytes:
    return toolchain.compiled(toolchain.optimised(DECLARATIONS + ir, target), target)


def code_of(data: bytes, name: str) -> Code:
    """Without the no-ops that align loops."""
    found = [
        i for i in instructions(read_object(data), name) if "nop" not in i.text.lower().split()[0]
    ]
    size = Size(len(found), sum(i.is_branch for i in found), sum(i.size for i in found))
    lines = (f"{i.offset - found[0].offset:>3x}  {i.text.replace(name + '+', '')}" for i in found)
    return Code(size, tuple(lines))


def each_of[Item, Done](
    plan: Plan,
    items: Sequence[Item],
    work: Callable[[Item], Done],
    failed: Callable[[Item, str], Done],
) -> list[Done]:
    """In the plan's workers."""

    def item(key: Hashable) -> Item:
        assert isinstance(key, int)
        return items[key]

    def jobs() -> Iterator[tuple[int, int]]:
        return ((0, index) for index in range(len(items)))

    return list(plan.each(lambda _, k: work(item(k)), lambda _, k, why: failed(item(k), why), jobs))


def candidates(
    plan: Plan, targets: Sequence[Target], contracts: Collection[Contract], form: Form
) -> list[Candidate]:
    """Compiled, but not yet proved."""
    if odd := [t for t in plan.request.options.get("types", ()) if t.width not in STANDARD_WIDTHS]:
        raise InputError(
            f"--types: {odd[0]} is not a C integer type; use 8, 16, 32, 64 or 128 bits"
        )
    wanted = {*contracts, *[Contract.OVERFLOWING] * (Contract.CHECKED in contracts)}
    jobs = [(plan.subjects[index], key) for index, key in plan.jobs()]
    jobs = [job for job in jobs if _is_general(job[0], wanted)]

    def work(job: tuple[Subject, Hashable]) -> list[Candidate]:
        try:
            return list(_compiled(*job, targets, form))
        except NotCovered:
            return []
        except Unsupported as reason:
            return failed(job, str(reason))

    def failed(job: tuple[Subject, Hashable], why: str) -> list[Candidate]:
        blank = job[0].blank(job[1])
        return [Candidate(blank.subject, blank.name, each.name, problem=why) for each in targets]

    found = [each for group in each_of(plan, jobs, work, failed) for each in group]
    if not found:
        raise InputError("no strategy covers that operation at those types; see `verify list`")
    return found


def _is_general(subject: Subject, contracts: Collection[Contract]) -> bool:
    """Whether it is a strategy that claims the plain contract, for every input."""
    if not isinstance(subject, PythonSubject) or not isinstance(it := subject.definition, Strategy):
        return False
    return it.contract in contracts and not (it.wrong or it.given or it.policies or it.result)


def _compiled(
    subject: Subject, key: Hashable, targets: Sequence[Target], form: Form
) -> Iterator[Candidate]:
    problem, _ = subject.pose(key)
    assert problem.spec and isinstance(problem.subject, IrProgram)
    spec, function = spec_of(problem.spec.name), problem.subject.call.function
    if any(t.width not in STANDARD_WIDTHS for t in spec.types):
        return
    symbol = form.prefix + spec.name
    for target in targets:
        ir = as_c_function(function, spec, form.convention(spec), target, symbol, form.handler)
        binary = object_of(ir, target)
        yield Candidate(subject.name, spec.name, target.name, ir, binary, code_of(binary, symbol))


def proved_in(data: bytes, candidate: Candidate, form: Form, settings: Settings) -> Result:
    """The verdict on the candidate's function in an object."""
    spec, blank = spec_of(candidate.name), Result(candidate.strategy, candidate.name)
    options = FunctionOptions(convention=form.convention(spec), noreturn=(plain(form.handler),))
    try:
        problem = from_machine.lowering(read_object(data), form.prefix + spec.name, spec, options)
    except Unsupported as reason:
        return replace(blank, reason=str(reason))
    return check(problem, blank, settings)


def undecided(candidate: Candidate, why: str) -> Result:
    return Result(candidate.strategy, candidate.name, reason=why)


def verdicts(plan: Plan, found: Sequence[Candidate], form: Form) -> list[Result]:
    """Strategies that compile to the same code share one proof."""

    def work(candidate: Candidate) -> Result:
        if candidate.problem:
            return undecided(candidate, candidate.problem)
        return proved_in(candidate.binary, candidate, form, plan.request.settings)

    distinct = {(each.name, each.binary, each.problem): each for each in found}
    results = dict(zip(distinct, each_of(plan, [*distinct.values()], work, undecided), strict=True))
    return [
        replace(results[(each.name, each.binary, each.problem)], subject=each.strategy)
        for each in found
    ]
