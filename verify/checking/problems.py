"""A problem is a program, and what it is held to: a specification, a source program, or truth."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from verify.checking.programs import Handler, Model, Program
from verify.errors import Unsupported
from verify.spec.claim import Claim, Fault, Input, Outcome, Value, faults
from verify.spec.contracts import Spec
from verify.terms.build import all_of, any_of, equal, extend
from verify.terms.graph import FALSE, TRUE, Term, fresh, substitute, variables


class Attempt(NamedTuple):
    """A problem's claim, under one treatment of its loops."""

    claim: Claim
    expected: Outcome
    subject: Model
    source: Model | None

    @property
    def models(self) -> list[Model]:
        return [self.source, self.subject] if self.source else [self.subject]


@dataclass(frozen=True)
class Problem:
    inputs: tuple[Input, ...]
    subject: Program
    source: Program | None = None
    spec: Spec | None = None
    flagged: bool = False
    """Whether the subject signals by a flag."""
    earlier_flag: Term = FALSE
    """A sticky flag's value before the call."""
    precondition: Term = TRUE
    assumptions: tuple[str, ...] = ()
    invariants: Sequence[str] = ()
    tight: bool = False
    """Also claim that the subject is poison or undefined wherever nothing is promised."""
    endless: bool = False
    """Claim that the subject never returns."""
    statement: str = ""
    """The theorem in its author's words."""

    @property
    def theorem(self) -> str:
        if self.statement:
            return self.statement
        if self.spec:
            exactly = ", and is poison or undefined otherwise" * self.tight
            return f"it {self.spec.promise}{exactly}"
        if self.source:
            return f"{self.subject.name} refines {self.source.name}"
        return "it never returns" if self.endless else "it is true"

    def attempt(self, unroll: int | None) -> Attempt:
        subject = self.subject.model(unroll)
        source = self.source.model(unroll, is_source=True) if self.source else None
        expected = self._expected(subject.outcome, source)
        found = faults(expected, subject.outcome)
        if self.tight:
            poison = ~subject.outcome.trap & any_of(v.poison for v in subject.outcome.values)
            harmless = subject.outcome.undefined | poison
            found.append((Fault.DEFINED, expected.undefined & ~harmless))
        if self.endless:
            found = [(Fault.UNDEFINED, subject.outcome.undefined), (Fault.RETURNS, TRUE)]
        excused = self.excused(expected)
        doubts = [(reason, when & ~excused) for reason, when in subject.doubts]
        if doubts:
            found = [(kind, when & ~any_of(d for _, d in doubts)) for kind, when in found]
        doubts += source.doubts if source else ()
        if (exceeded := subject.exceeded | (source.exceeded if source else FALSE)) is not FALSE:
            found = [(kind, when & ~exceeded) for kind, when in found]
            doubts.append((f"a loop may run more than {unroll} times", exceeded & ~excused))
        if source:
            found, more = _between_programs(found, source, subject)
            doubts += more
        claim = Claim(
            self.inputs,
            found,
            self.precondition,
            doubts,
            tuple(source.choices) if source else (),
            subject.unknowns | (source.unknowns if source else {}),
            ~expected.undefined,
        )
        return Attempt(claim, expected, subject, source)

    def excused(self, expected: Outcome) -> Term:
        """Where nothing at all is claimed of the subject."""
        return FALSE if self.tight else expected.undefined

    def _expected(self, actual: Outcome, source: Model | None) -> Outcome:
        if source:
            if [v.bits.width for v in source.outcome.values] != [
                v.bits.width for v in actual.values
            ]:
                raise Unsupported("the source and the target return different types")
            return source.outcome
        if not self.spec:
            return Outcome(tuple(Value(value.bits.like(1)) for value in actual.values))
        operands = [each.bits for each in self.inputs[: len(self.spec.operands)]]
        promised = self.spec.outcome(operands, self.flagged)
        values = tuple(
            wanted._replace(bits=extend(wanted.bits, got.bits.width, self.spec.result.signed))
            for wanted, got in zip(promised.values, actual.values, strict=False)
        )
        return replace(promised, values=values, flag=Value(promised.flag.bits | self.earlier_flag))


def _between_programs(
    found: list[tuple[Fault, Term]], source: Model, target: Model
) -> tuple[list[tuple[Fault, Term]], list[tuple[str, Term]]]:
    """What only a rewrite has to consider."""
    doubts = []
    results = (*source.outcome.values, source.outcome.flag)
    frozen = [v for v in source.choices if not v.name.startswith("undef")]
    undefs = [v for v in variables(*target.outcome.terms()) if v.name.startswith("undef")]
    if frozen and undefs:
        # A frozen value is the same at every use, so it must match two readings of the target.
        again = {v: fresh("undef", v.width) for v in undefs}
        unsteady = [v.bits for v in (*target.outcome.values, target.outcome.flag) if v.undefs]
        varies = any_of(~equal(bits, substitute(bits, again)) for bits in unsteady)
        varies &= ~source.outcome.undefined
        if not any(value.undefs for value in results):
            found = found + [(kind, substitute(when, again)) for kind, when in found]
        doubts.append(("the target's result may be undef where the source's is frozen", varies))
    for handler in target.handlers:
        matched = any_of(_is_same(handler, each) for each in source.handlers)
        both_signal = handler.when & source.outcome.trap & ~source.outcome.undefined
        reason = "the target may signal by another call, or with other arguments or memory"
        reason += f": {', '.join(handler.callees)}" * bool(handler.callees)
        doubts.append((reason, both_signal & ~matched))
    return found, doubts


def _is_same(target: Handler, source: Handler) -> Term:
    if target.given is None or source.given is None:
        return source.when if target.callees[:1] == source.callees[:1] else FALSE
    shapes = [(each.callees, [v.bits.width for v in each.given or ()]) for each in (target, source)]
    if shapes[0] != shapes[1]:
        return FALSE
    pairs = zip(target.given, source.given, strict=True)
    return source.when & all_of(s.poison | (~t.poison & equal(t.bits, s.bits)) for t, s in pairs)
