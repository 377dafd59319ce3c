"""The later stages of compilation: the IR after -O2, and the code generated from that."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from verify.checking.pipeline import check
from verify.checking.problems import Problem
from verify.checking.programs import IrProgram
from verify.checking.results import Result
from verify.checking.settings import Settings
from verify.errors import Unsupported
from verify.ir.module import Module, plain
from verify.ir.printer import function_text
from verify.language.builder import HANDLER
from verify.machine import toolchain
from verify.machine.targets import HOST, OPTIMISED, TARGETS
from verify.spec.claim import Verdict

_module = lru_cache(maxsize=1)(Module)


def later_stages(problem: Problem, blank: Result, settings: Settings) -> Iterator[Result]:
    """For a problem whose own IR was proved. Each stage is held to the same claim."""
    if problem.endless or not isinstance(problem.subject, IrProgram):
        return
    # Compiling may define what was undefined, and renames the values that invariants mention.
    problem = replace(problem, tight=False, invariants=())

    def checked(stage: str) -> Result:
        named = replace(blank, subject=f"{blank.subject}@{stage}")
        try:
            result = check(at_stage(problem, stage), named, settings)
        except Unsupported as error:
            return replace(named, reason=str(error))
        if result.verdict is not Verdict.REFUTED:
            return result
        culprit = "LLVM's -O2" if stage == OPTIMISED else f"code generation for {stage}"
        if stage != OPTIMISED and (first or checked(OPTIMISED)).verdict is not Verdict.PROVED:
            culprit = f"LLVM's -O2 or {culprit}"
        reason = f"{result.reason}, introduced by {culprit}"
        found = result.counterexample and replace(result.counterexample, kind=reason)
        return replace(result, reason=reason, counterexample=found)

    first = None
    if OPTIMISED in settings.stages:
        yield (first := checked(OPTIMISED))
    if not first or first.verdict is not Verdict.REFUTED:
        yield from (checked(stage) for stage in settings.stages if stage != OPTIMISED)


def at_stage(problem: Problem, stage: str) -> Problem:
    assert isinstance(problem.subject, IrProgram)
    call = problem.subject.call
    if call.module.layout.big_endian or call.module.layout.pointer_bytes != 8:
        raise Unsupported("the IR is not for a 64-bit little-endian target")
    machine = call.module.triple.partition("-")[0]
    own = next((t for t in TARGETS.values() if t.triple.startswith(f"{machine}-")), HOST)
    text = call.module.text or function_text(call.function) + function_text(HANDLER)
    try:
        text = toolchain.optimised(text, own, keep_all=True)
        code = b"" if stage == OPTIMISED else toolchain.compiled(text, TARGETS[stage])
    except RuntimeError as error:
        raise Unsupported(f"LLVM can't compile it: {str(error).strip()[:200]}") from None
    if code:
        from verify.checking.from_machine import in_place_of_ir
        from verify.machine.elf import read_object

        return in_place_of_ir(problem, read_object(code), plain(call.function.name))
    module = _module(text)
    if not (function := module.function(call.function.name)):
        raise Unsupported("-O2 removed it")
    return replace(problem, subject=IrProgram(replace(call, module=module, function=function)))
