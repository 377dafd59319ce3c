"""Faults planted in a lowering's IR. The prover must refute each, or prove it harmless."""

import re
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from enum import StrEnum
from typing import NamedTuple

from verify.checking import explain
from verify.checking.differential import Differential
from verify.checking.problems import Problem
from verify.checking.programs import IrProgram
from verify.checking.proving import Proof, prove
from verify.checking.settings import Settings
from verify.errors import Unsupported
from verify.ir.edit import Place, edited, reprinted
from verify.ir.model import Instruction, Int
from verify.ir.printer import instruction_text
from verify.solve.ladder import Budget
from verify.spec.claim import Fault, Verdict

Mutator = Callable[[Instruction], Iterator[Instruction]]
_SIGNEDNESS = {"udiv": "sdiv", "urem": "srem", "lshr": "ashr"}
_SIGNEDNESS |= {b: a for a, b in _SIGNEDNESS.items()}
_OPERATORS = {"add": "sub", "sub": "add", "and": "or", "or": "and", "xor": "or"}
_PREDICATES = {"lt": ("le", "gt"), "le": ("lt", "ge"), "gt": ("ge", "lt"), "ge": ("gt", "le")}
_FLAGS = dict.fromkeys(("add", "sub", "mul", "shl", "trunc"), ("nsw", "nuw"))
_FLAGS |= dict.fromkeys(("udiv", "sdiv", "lshr", "ashr"), ("exact",))  # type: ignore[arg-type]


class Fate(StrEnum):
    REFUTED = "refuted"
    EQUIVALENT = "equivalent"
    UNDECIDED = "undecided"
    FALSE_PROOF = "falsely proved"
    NO_REPLAY = "not replayed"


class Mutant(NamedTuple):
    kind: str
    place: Place
    instruction: Instruction


class Trial(NamedTuple):
    kind: str
    change: str
    fate: Fate
    reason: str = ""
    fuzzed: bool = False
    """Whether fuzzing, with no help from the solver, caught it."""


def _swapped_predicate(it: Instruction) -> Iterator[Instruction]:
    if it.opcode == "icmp":
        *flags, predicate = it.attributes
        others = [predicate[0] + other for other in _PREDICATES.get(predicate[1:], ())]
        for other in others or ["ne" if predicate == "eq" else "eq"]:
            yield reprinted(it, [*flags, other])


def _swapped_signedness(it: Instruction) -> Iterator[Instruction]:
    other = {"s": "u", "u": "s"}
    if it.opcode in _SIGNEDNESS:
        yield replace(it, opcode=_SIGNEDNESS[it.opcode])
    elif re.match(r"@llvm\.[su](add|sub|mul|shl|min|max)\.", it.callee):
        yield replace(it, callee=f"@llvm.{other[it.callee[6]]}{it.callee[7:]}")
    elif it.opcode == "icmp" and (predicate := [*it.attributes][-1])[0] in other:
        yield reprinted(it, [other[predicate[0]] + predicate[1:]])


def _swapped_operator(it: Instruction) -> Iterator[Instruction]:
    if it.opcode in _OPERATORS:
        yield reprinted(replace(it, opcode=_OPERATORS[it.opcode]), [])


def _constant_off_by_one(it: Instruction) -> Iterator[Instruction]:
    for index, each in enumerate(it.operands[: 2 if it.callee else 3]):
        if isinstance(each.value, int) and each.type != Int(1):
            for step in (1, -1):
                yield _with_operand(it, index, each.value + step)


def _dropped_guard(it: Instruction) -> Iterator[Instruction]:
    if it.opcode in ("br", "select") and it.operands:
        yield from (_with_operand(it, 0, value) for value in (0, 1))
    if it.opcode in ("and", "or") and it.type == Int(1):
        yield from (_with_operand(it, index, int(it.opcode == "and")) for index in (0, 1))


def _wrong_extension(it: Instruction) -> Iterator[Instruction]:
    if it.opcode in ("zext", "sext"):
        yield reprinted(replace(it, opcode="sext" if it.opcode == "zext" else "zext"), [])


def _added_flag(it: Instruction) -> Iterator[Instruction]:
    for flag in _FLAGS.get(it.opcode, ()):
        if flag not in it.attributes:
            yield reprinted(it, [*it.attributes, flag])


MUTATORS: dict[str, Mutator] = {
    "swapped predicate": _swapped_predicate,
    "swapped signedness": _swapped_signedness,
    "swapped operator": _swapped_operator,
    "constant off by one": _constant_off_by_one,
    "dropped guard": _dropped_guard,
    "wrong extension": _wrong_extension,
    "added flag": _added_flag,
}


def _with_operand(it: Instruction, index: int, value: int) -> Instruction:
    operand = it.operands[index]
    assert isinstance(operand.type, Int) and isinstance(operand.type.width, int)
    changed = operand._replace(value=value % (1 << operand.type.width))
    return replace(it, operands=(*it.operands[:index], changed, *it.operands[index + 1 :]))


def mutants(problem: Problem) -> list[Mutant]:
    if not isinstance(problem.subject, IrProgram) or problem.spec is None:
        return []
    return [
        Mutant(kind, place, changed)
        for place in problem.subject.editable()
        for kind, mutate in MUTATORS.items()
        for changed in mutate(reprinted(place.instruction))
    ]


def try_mutant(problem: Problem, mutant: Mutant, settings: Settings, seed: str) -> Trial:
    assert isinstance(problem.subject, IrProgram)
    change = (
        f"{instruction_text(mutant.place.instruction)}  ->  {instruction_text(mutant.instruction)}"
    )
    subject = problem.subject.with_function(edited(mutant.place, [mutant.instruction]))
    problem = replace(problem, subject=subject, tight=False)
    budget = Budget(time.monotonic() + settings.timeout)
    try:
        return Trial(mutant.kind, change, *_fate(problem, prove(problem, budget), settings, seed))
    except Unsupported as reason:
        return Trial(mutant.kind, change, Fate.UNDECIDED, str(reason))


def _fate(problem: Problem, proof: Proof, settings: Settings, seed: str) -> tuple[Fate, str, bool]:
    decision, attempt, unrolled = proof
    if decision.verdict is Verdict.UNDECIDED:
        return Fate.UNDECIDED, decision.reason, False
    differential = Differential(problem, unrolled, unrolled.subject, use_spec=True)
    if decision.point is None:
        native = differential.run(settings, seed, Budget(time.monotonic() + 5))
        if native.mismatch:
            return Fate.FALSE_PROOF, f"inputs {', '.join(native.mismatch.inputs)}", True
        return Fate.EQUIVALENT, "", False
    fuzzed = differential.fuzzing_alone_fails(settings, seed)
    predicted = explain.outcome_text(problem, attempt.subject.outcome, decision.point)
    replay = differential.replay(decision.point)
    # Native code may do anything where the formula has poison or undefined behaviour.
    if (
        replay not in ("", predicted)
        and Fault.POISON not in predicted
        and predicted != Fault.UNDEFINED
    ):
        if not attempt.subject.choices:
            return Fate.NO_REPLAY, f"the formula {predicted}, but native code {replay}", fuzzed
    return Fate.REFUTED, decision.reason, fuzzed
