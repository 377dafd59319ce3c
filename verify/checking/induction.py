"""Proofs about loops for any trip count: inductive invariants, and a measure that shrinks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from verify.checking import invariants
from verify.checking.problems import Attempt, Problem
from verify.errors import Unsupported
from verify.lift.state import LoopCut
from verify.solve.decide import Decision, decide, fault_at
from verify.solve.ladder import Budget, search
from verify.spec.claim import Claim, Fault, Verdict
from verify.terms.build import all_of, any_of, less
from verify.terms.evaluate import evaluate
from verify.terms.graph import FALSE, Term, substitute, variable, variables

INDUCTION = "induction"


class Summary(NamedTuple):
    """What is proved about the last iteration of every loop."""

    attempt: Attempt
    known: Term
    hint: str
    """What the user may have meant to add."""


def by_induction(problem: Problem, budget: Budget, in_step: bool = False) -> Decision:
    """Proved or undecided: a state that breaks the claim here may be one that no run reaches."""
    summary = summarise(problem, budget, in_step)
    decision = decide(_assuming(summary.attempt, summary.known), budget)
    if decision.verdict is Verdict.PROVED:
        return decision._replace(method=INDUCTION)
    return Decision(Verdict.UNDECIDED, f"no strong enough loop invariant is known{summary.hint}")


def always_fails(problem: Problem, budget: Budget) -> tuple[Decision, Attempt] | None:
    """Refutes a claim whose precondition fixes the inputs, however long its loops run.

    The run ends in some state that the invariants allow, and here every such state is a fault.
    """
    attempt, known, _ = summarise(problem, budget)
    # A cut loop may have more poison than the real one, so poison is no evidence.
    sure = [each for each in attempt.claim.faults if each[0] not in (Fault.POISON, Fault.UNDEFINED)]
    attempt = attempt._replace(claim=replace(attempt.claim, faults=sure))
    violated = attempt.claim.violated
    if search(known & ~violated, budget).impossible:
        if (point := search(known & violated, budget).point) is not None:
            return Decision(
                Verdict.REFUTED, fault_at(attempt.claim, point), point, INDUCTION
            ), attempt
    return None


def summarise(problem: Problem, budget: Budget, in_step: bool = False) -> Summary:
    """Raises `Unsupported` if a loop is not proved to end."""
    attempt = problem.attempt(None)
    quick = replace(budget, rounds=min(1, budget.rounds))
    known = problem.precondition
    signed = problem.inputs[0].type.signed if problem.inputs else False
    unused, unproved = set(problem.invariants), set(problem.invariants)
    texts: dict[Term, str] = {}
    # Where nothing is promised, the subject's loops may do anything.
    is_held = attempt.source and attempt.source.choices
    groups = [(attempt.subject.cuts, FALSE if is_held else problem.excused(attempt.expected))]
    groups[:0] = [(attempt.source.cuts, FALSE)] if attempt.source else []
    if in_step:
        both, apart = _in_step(attempt)
        groups = [([both], FALSE)]
        attempt.claim.faults.append((Fault.WRONG_VALUE, apart))
    for cuts, excused in groups:
        candidates = []
        for cut in cuts:
            stated = {text: invariants.stated(text, cut, signed) for text in problem.invariants}
            unused -= {text for text, term in stated.items() if term}
            texts |= {_unless_poison(cut, term): text for text, term in stated.items() if term}
            guesses = [*filter(None, stated.values()), *invariants.guessed(cut, signed)]
            candidates.append(list(dict.fromkeys(_unless_poison(cut, each) for each in guesses)))
        _keep_inductive(cuts, candidates, known & ~excused, quick)
        unproved -= {texts.get(each) for held in candidates for each in held}
        last = _last_iterations(cuts, candidates)
        for index, cut in enumerate(cuts):
            inside = known & ~excused & _going_round(cuts, candidates, last, index)
            if not (problem.endless and len(cuts) == 1) and not _ends(cut, inside, quick):
                raise Unsupported(f"the loop at {cut.header} is not known to end")
        known &= excused | all_of(last)
    hint = f"; {min(unproved)!r} is not proved" if unproved else "; see --invariant"
    hint = f"; no loop has the values that {min(unused)!r} names" if unused else hint
    return Summary(attempt, known, hint)


def _in_step(attempt: Attempt) -> tuple[LoopCut, Term]:
    """A source's loop and its target's as one loop, and where they fail to keep in step."""
    if not attempt.source or not len(attempt.source.cuts) == len(attempt.subject.cuts) == 1:
        raise Unsupported("the source and the target do not have one loop each")
    (a,), (b,) = attempt.source.cuts, attempt.subject.cuts
    entered, undefined = a.entered & b.entered, a.undefined | b.undefined
    carried, visible = a.carried + b.carried, {**a.visible, **b.visible}
    repeats, transient = a.repeats & b.repeats, a.transient + b.transient
    both = LoopCut(b.header, entered, repeats, undefined, carried, visible, 0, transient)
    # Where only one side enters its loop, nothing is known of the state that it leaves.
    return both, (a.entered ^ b.entered) | ((a.repeats | b.repeats) & ~a.undefined)


def _assuming(attempt: Attempt, known: Term) -> Claim:
    """Choices made inside a loop are no longer the source's to make, so all become universal."""
    claim = attempt.claim
    faults = [(kind, known & when) for kind, when in claim.faults]
    meaningful = claim.meaningful & known if attempt.source else claim.meaningful
    doubts = [(reason, known & when) for reason, when in claim.doubts]
    return replace(claim, faults=faults, doubts=doubts, choices=(), meaningful=meaningful)


def _unless_poison(cut: LoopCut, condition: Term) -> Term:
    used = set(variables(condition))
    return condition | any_of(
        each.current.poison for each in cut.carried if each.current.bits in used
    )


def _at(cut: LoopCut, condition: Term, first: bool) -> Term:
    """The condition as it reads in the first iteration, or in the next."""
    replacements = {each: variable(f"{each.name}.next", each.width) for each in cut.transient}
    for each in cut.carried:
        value = each.first if first else each.next
        replacements |= {each.current.bits: value.bits, each.current.poison: value.poison}
    return substitute(condition, replacements)


def _last_iterations(cuts: Sequence[LoopCut], candidates: list[list[Term]]) -> list[Term]:
    """What holds of each loop's values in the iteration that it ends in."""
    return [
        ~cut.entered | (all_of(held) & (~cut.repeats | cut.undefined))
        for cut, held in zip(cuts, candidates, strict=True)
    ]


def _entering(
    cuts: Sequence[LoopCut], candidates: list[list[Term]], last: list[Term], index: int
) -> Term:
    """Only what comes before may be assumed: loops that have ended, and those around this one."""
    cut = cuts[index]
    around = (i for i in range(index + 1, len(cuts)) if cuts[i].earlier <= index)
    return cut.entered & all_of(last[: cut.earlier]) & all_of(all_of(candidates[i]) for i in around)


def _going_round(
    cuts: Sequence[LoopCut], candidates: list[list[Term]], last: list[Term], index: int
) -> Term:
    cut = cuts[index]
    inside = all_of(candidates[index]) & all_of(last[cut.earlier : index])
    return _entering(cuts, candidates, last, index) & inside & cut.repeats & ~cut.undefined


def _keep_inductive(
    cuts: Sequence[LoopCut], candidates: list[list[Term]], known: Term, budget: Budget
) -> None:
    """Drop candidates until those left hold on entry, and each time round (Houdini's algorithm)."""
    changed = True
    while changed:
        changed = False
        for index, cut in enumerate(cuts):
            for first in (True, False):
                last = _last_iterations(cuts, candidates)
                before = known & (_entering if first else _going_round)(
                    cuts, candidates, last, index
                )
                after = {each: _at(cut, each, first) for each in candidates[index]}
                if broken := _broken(before, after, budget):
                    candidates[index] = [each for each in after if each not in broken]
                    changed = True
                    break


def _broken(before: Term, after: dict[Term, Term], budget: Budget) -> list[Term]:
    """Some candidates that are not proved to follow, if there are any."""
    answer = search(before & ~all_of(after.values()), replace(budget, rounds=-1))
    if not answer.method:  # Together they are too hard, so take them one by one.
        for each, goal in after.items():
            if (answer := search(before & ~goal, budget)).point is not None:
                break
            if not answer.impossible:
                return [each]
    if answer.point is None:
        return []
    values = evaluate(after.values(), answer.point)
    return [each for each, goal in after.items() if not values[goal]]


def _ends(cut: LoopCut, going_round: Term, budget: Budget) -> bool:
    """Whether some measure falls each time round. Turning to poison counts as its last fall."""
    if search(going_round, budget).impossible:
        return True
    for measure in _measures(cut):
        used = set(variables(measure))
        poison = any_of(each.current.poison for each in cut.carried if each.current.bits in used)
        falls = _at(cut, poison, False) | less(_at(cut, measure, False), measure, False)
        if search(going_round & (poison | ~falls), budget).impossible:
            return True
    return False


def _measures(cut: LoopCut) -> Iterator[Term]:
    for each in cut.carried:
        now = each.current.bits
        for bound in (b for b in invariants.limits(cut) if b.width == now.width):
            yield from (bound - now, now - bound)
        top = now.like(1 << (now.width - 1))
        yield from (now, ~now, now ^ top, ~now ^ top, -(now & -now))
