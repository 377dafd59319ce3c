"""The prover's own rules, as subjects of `verify all`."""

from collections.abc import Hashable, Iterator
from dataclasses import replace

import verify.solve.integer  # noqa: F401 - it registers the integer rules.
from verify.checking.problems import Problem
from verify.checking.results import Native, Result
from verify.errors import Unsupported
from verify.run.request import Request
from verify.spec.claim import Verdict
from verify.terms.operators import OPERATORS
from verify.terms.rules import RULES, WIDTHS, Rule


class RuleSubject:
    def __init__(self, name: str, checked: Rule | str, request: Request) -> None:
        """`checked` is a rule, or an operator's name."""
        self.name, self._checked, self._request = f"rules.{name}", checked, request
        self.passed_over: list[str] = []

    def keys(self) -> Iterator[int]:
        return (width for width in WIDTHS if self._request.selects(f"width_{width}", "", ()))

    def blank(self, key: Hashable) -> Result:
        name = f"width_{key}"
        return Result(
            self.name,
            name,
            theorem="it agrees with Z3's bit-vector semantics on every input",
            native=Native(skipped="turned off"),
            command=self._request.command(self.name, "--function", name),
        )

    def pose(self, key: Hashable) -> tuple[Problem, Verdict]:
        raise Unsupported("a rule of the prover has no code of its own")

    def check(self, key: Hashable) -> list[Result]:
        from verify.evidence import rules

        assert isinstance(key, int)
        try:
            if isinstance(self._checked, Rule):
                fault = next(rules.faults_of_rule(self._checked, key), "")
            else:
                fault = next(rules.faults_of_operator(self._checked, key), "")
        except Unsupported as reason:
            return [replace(self.blank(key), reason=str(reason))]
        verdict = Verdict.REFUTED if fault else Verdict.PROVED
        return [replace(self.blank(key), verdict=verdict, reason=fault, method="exhaustion")]

    def instead(self, key: Hashable, result: Result) -> None:
        return None


def rule_subjects(request: Request) -> Iterator[RuleSubject]:
    yield from (RuleSubject(f"operator_{op}", op, request) for op in OPERATORS)
    for rule in RULES:
        yield RuleSubject(f"{rule.kind}_{rule.function.__name__.strip('_')}", rule, request)
