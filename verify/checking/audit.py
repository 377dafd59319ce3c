"""The queries behind a verdict: decided again by other means, or written out for others to."""

import time
from collections.abc import Sequence
from dataclasses import replace

from verify.checking.results import CrossCheck, Result
from verify.checking.settings import Settings
from verify.solve.goals import CONTRADICTION, Query, integer_queries
from verify.solve.ladder import blasted
from verify.solve.second_opinion import cvc5_status
from verify.solve.session import shared
from verify.spec.claim import Verdict
from verify.terms.build import all_of, equal
from verify.terms.evaluate import Point
from verify.terms.graph import Term, variables, walk

BIT_VECTORS, INTEGERS = "bv.smt2", "int.smt2"
"""Titles in `Result.details`, and the endings of the exported files."""
_SMALL_BITS = 26
_BLASTING_EFFORT = 20_000_000
_NONLINEAR = frozenset({"mul", "udiv", "sdiv", "urem", "srem"})


class Audit:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._proofs: list[tuple[Term | None, Sequence[Query]]] = []
        self.on_proof = self._record if settings.cross_check or settings.export_smt else None

    def _record(self, condition: Term | None, queries: Sequence[Query]) -> None:
        """`condition` is None where its widths are symbolic."""
        self._proofs.append((condition, queries))

    def finish(
        self, result: Result, violated: Term | None = None, point: Point | None = None
    ) -> Result:
        if self._settings.cross_check and result.verdict is not Verdict.UNDECIDED:
            result = replace(result, cross_check=self._second_opinion(violated, point))
        if self._settings.export_smt:
            result = replace(result, details={**result.details, **self._files(result, violated)})
        return result

    def _second_opinion(self, violated: Term | None, point: Point | None) -> CrossCheck | None:
        """None if simplification left nothing to ask."""
        if violated is not None and point is not None:
            fixed = all_of(equal(v, v.like(point.get(v, 0))) for v in variables(violated))
            return _judged([cvc5_status(blasted(violated & fixed))], "sat")
        by_cvc5: list[str] = []
        for condition, queries in self._proofs:
            terms = walk([condition]) if condition else []
            is_small = condition and sum(t.width for t in terms if t.op == "var") <= _SMALL_BITS
            if condition and is_small:
                script = blasted(condition).script
                reply = shared().check(script, [], _BLASTING_EFFORT, time.monotonic() + 10, "qfbv")
                if reply.status == "sat":
                    return CrossCheck.DISAGREED
            # Where normal forms alone settled it, the bits are all that is left to ask about.
            if any(query.script != CONTRADICTION for query in queries):
                by_cvc5 += map(cvc5_status, queries)
            elif condition and (is_small or _NONLINEAR.isdisjoint(term.op for term in terms)):
                by_cvc5.append(cvc5_status(blasted(condition)))
            else:
                by_cvc5.append("unknown")
        return _judged(by_cvc5, "unsat") if by_cvc5 else None

    def _files(self, result: Result, violated: Term | None) -> dict[str, str]:
        """For a proof, every script in both files is unsatisfiable."""
        conditions = [condition for condition, _ in self._proofs if condition]
        queries = [q for _, each in self._proofs for q in each if q.logic != "QF_BV"]
        if violated is not None and (result.verdict is not Verdict.PROVED or not conditions):
            conditions, queries = [violated], []
        if not queries:
            queries = [list(integer_queries(condition))[-1] for condition in conditions]
        files = {BIT_VECTORS: list(map(blasted, conditions)), INTEGERS: queries}
        return {
            title: "(reset)\n".join(query.standalone() for query in each)
            for title, each in files.items()
            if each
        }


def _judged(statuses: list[str], wanted: str) -> CrossCheck:
    if any(status not in (wanted, "unknown") for status in statuses):
        return CrossCheck.DISAGREED
    return CrossCheck.UNCONFIRMED if "unknown" in statuses else CrossCheck.CONFIRMED
