"""From a problem to its result: prove it, then check the native code against the proof."""

import time
from dataclasses import replace

from verify.checking import explain
from verify.checking.audit import Audit
from verify.checking.details import attachments
from verify.checking.induction import INDUCTION
from verify.checking.problems import Attempt, Problem
from verify.checking.proving import prove
from verify.checking.results import Native, Result
from verify.checking.settings import Settings
from verify.errors import Unsupported
from verify.solve.decide import Decision, fault_at
from verify.solve.ladder import Budget
from verify.solve.shrink import shrink
from verify.spec.claim import Fault, Verdict

_SHRINKING_SECONDS = 5.0


def check(problem: Problem, blank: Result, settings: Settings) -> Result:
    """`blank` says which obligation this is, and what is expected of it."""
    audit = Audit(settings)
    budget = Budget(
        time.monotonic() + settings.timeout, bit_blast=settings.bit_blast, on_proof=audit.on_proof
    )
    result = replace(blank, theorem=problem.theorem, assumptions=problem.assumptions)
    try:
        decision, attempt, unrolled = prove(problem, budget)
    except Unsupported as reason:
        return replace(result, reason=str(reason), native=Native(skipped="it was not lifted whole"))
    afterwards = Budget(time.monotonic() + min(settings.timeout, _SHRINKING_SECONDS))
    if decision.point is not None and decision.method != INDUCTION:
        effort = afterwards if blank.expected is Verdict.PROVED else Budget(0)
        point = shrink(attempt.claim, decision.point, effort)
        decision = decision._replace(point=point, reason=fault_at(attempt.claim, point))
    native, replay = Native(skipped="turned off"), ""
    if settings.fuzz:
        seed = f"{settings.seed} {blank.name}"
        native, replay = _natively(problem, unrolled, decision, settings, seed)
    if decision.point is not None:
        found = explain.counterexample(problem, attempt, decision.point, decision.reason)
        result = replace(result, counterexample=replace(found, replay=replay))
    result = replace(
        result,
        verdict=decision.verdict,
        reason=str(decision.reason),
        method=decision.method,
        native=native,
    )
    extras = attachments(problem, attempt, decision.point, result, settings)
    result = replace(result, details=extras) if extras else result
    if not audit.on_proof:
        return result
    if decision.reason == Fault.ENDLESS:  # A proof by induction shows this, not a formula's value.
        return audit.finish(result)
    return audit.finish(result, attempt.claim.violated, decision.point)


def _natively(
    problem: Problem, attempt: Attempt, decision: Decision, settings: Settings, seed: str
) -> tuple[Native, str]:
    from verify.checking.differential import Differential

    total, replay = Native(exhaustive=True), ""
    budget = Budget(time.monotonic() + min(settings.timeout, _SHRINKING_SECONDS))
    for model in attempt.models:
        use_spec = problem.spec is not None and decision.verdict is Verdict.PROVED
        try:
            differential = Differential(problem, attempt, model, use_spec)
        except Unsupported as reason:
            return Native(skipped=str(reason)), ""
        native = differential.run(settings, seed, budget)
        total = replace(
            native,
            cases=total.cases + native.cases,
            mismatches=total.mismatches + native.mismatches,
            exhaustive=total.exhaustive and native.exhaustive,
            mismatch=total.mismatch or native.mismatch,
        )
        if model is attempt.subject and decision.point is not None:
            replay = differential.replay(decision.point)
    return total, replay
