"""A library of the smallest proved strategy for each operation, itself proved as a whole."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from verify.checking import from_ir
from verify.checking.pipeline import check
from verify.checking.results import Result
from verify.checking.settings import FunctionOptions
from verify.compare.candidates import (
    Candidate,
    Form,
    candidates,
    each_of,
    proved_in,
    spec_of,
    undecided,
    verdicts,
)
from verify.errors import InputError
from verify.ir.module import Module
from verify.machine import toolchain
from verify.machine.targets import Target
from verify.run.runner import Plan
from verify.spec.contracts import Contract
from verify.spec.conventions import Convention
from verify.spec.types import BOOLEAN, IntType


class Library(NamedTuple):
    chosen: list[Candidate]
    failures: list[Result]
    """If there are any, there is no library."""
    ir: str = ""
    binary: bytes = b""


def form_for(prefix: str) -> Form:
    if not re.fullmatch(r"([A-Za-z_]\w*)?", prefix, re.ASCII) or prefix[-1:] not in "_":
        raise InputError(f"--prefix: {prefix!r} is not a C name that ends in an underscore")
    return Form(Convention.OUT_VALUE, prefix, "@llvm.trap")


def build(plan: Plan, target: Target, contracts: Collection[Contract], form: Form) -> Library:
    chosen, failures = _best(plan, candidates(plan, [target], contracts, form), form)
    if failures:
        return Library(chosen, failures)

    def compiled(source: str) -> tuple[str, bytes]:
        ir = toolchain.optimised(source, target)
        return ir, toolchain.compiled(ir, target)

    def failed(_: str, cause: str) -> tuple[str, bytes]:
        raise InputError(f"LLVM could not compile the library: {cause}")

    ((ir, binary),) = each_of(plan, ["".join(each.ir for each in chosen)], compiled, failed)
    module, settings = Module(ir), plan.request.settings

    def proved(candidate: Candidate) -> Result:
        spec, function = spec_of(candidate.name), module.function(f"@{form.prefix}{candidate.name}")
        assert function is not None
        options = FunctionOptions(convention=form.convention(spec))
        problem = from_ir.lowering(module, function, spec, options)
        result = check(problem, undecided(candidate, ""), replace(settings, fuzz=0))
        return proved_in(binary, candidate, form, settings) if result.passed else result

    failures = [each for each in each_of(plan, chosen, proved, undecided) if not each.passed]
    return Library(chosen, failures) if failures else Library(chosen, [], ir, binary)


def _best(
    plan: Plan, found: Sequence[Candidate], form: Form
) -> tuple[list[Candidate], list[Result]]:
    """Tries each operation's candidates from the smallest up. Also what failed, where all did."""
    queues: dict[str, list[Candidate]] = {each.name: [] for each in found}
    for each in sorted(found, key=lambda each: (bool(each.problem), each.code.size)):
        if all(each.binary != other.binary for other in queues[each.name]):
            queues[each.name].append(each)
    best: dict[str, Candidate] = {}
    failures: list[Result] = []
    while heads := [queue.pop(0) for name, queue in queues.items() if queue and name not in best]:
        for each, result in zip(heads, verdicts(plan, heads, form), strict=True):
            if result.passed:
                best[each.name] = each
            else:
                failures.append(result)
    chosen = [best[name] for name in queues if name in best]
    return sorted(chosen, key=lambda each: each.name), [f for f in failures if f.name not in best]


def left_out(library: Library, plan: Plan, contracts: Sequence[Contract]) -> list[str]:
    """Each contract, operation and type that was asked for, and that no function starts from."""
    options = plan.request.options
    specs = [spec_of(each.name) for each in library.chosen]
    present = {(spec.contract, spec.op.name, spec.operands[0]) for spec in specs}
    asked = product(contracts, options.get("op", ()), options.get("types", ()))
    return ["{} {} on {}".format(*each) for each in asked if each not in present]


def header(library: Library, target: Target, form: Form) -> str:
    declarations = []
    for each in library.chosen:
        spec = spec_of(each.name)
        parameters = [f"{_c_type(t)} {n}" for t, n in zip(spec.operands, "ab", strict=False)]
        returns = _c_type(spec.result)
        if form.convention(spec) is Convention.OUT_VALUE:
            returns, parameters = "bool", [*parameters, f"{returns} *result"]
        declarations.append(
            f"/* It {spec.promise}. From {each.strategy}. */\n"
            f"{returns} {form.prefix}{each.name}({', '.join(parameters)});\n"
        )
    return _HEADER.format(target=target.name, declarations="".join(declarations))


def _c_type(type: IntType) -> str:
    if type == BOOLEAN:
        return "bool"
    unsigned = "" if type.signed else "u"
    return f"__{unsigned}int128_t" if type.width == 128 else f"{unsigned}int{type.width}_t"


_HEADER = """\
/* Written by `verify emit`, which proved each function's IR and its code for {target}.
 *
 * A checked function signals by returning true, and then *result holds nothing of use.
 * A saturating function traps where there is no result, as for a zero divisor.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {{
#endif

{declarations}
#ifdef __cplusplus
}}
#endif
"""
