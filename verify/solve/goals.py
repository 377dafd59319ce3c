"""A condition in integer form, whole or confined to one case."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from verify.solve import lemmas
from verify.solve.integer import IntegerForm, Span
from verify.terms.build import all_of
from verify.terms.graph import FALSE, TRUE, Term, substitute, walk
from verify.terms.operators import COMPARISONS

CONTRADICTION = "(assert false)\n"
_MOST_SPLIT = 3
_MOST_TESTS = 40
_WEIGHTS = dict.fromkeys(("mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "ctlz"), 4)


class Query(NamedTuple):
    script: str
    variables: Sequence[Term] = ()
    spans: Mapping[Term, Span] = {}
    """Where a sign is -1, the script's unknown is the variable's negation."""
    logic: str = "QF_LIA"

    def standalone(self) -> str:
        return f"(set-logic {self.logic})\n{self.script}(check-sat)\n"


class Goal:
    """Its queries state more and more facts. If any is unsatisfiable, so is the condition."""

    def __init__(
        self,
        condition: Term,
        spans: Mapping[Term, Span] | None = None,
        assumed: Sequence[Term] = (),
    ) -> None:
        self.form = IntegerForm(spans)
        self.truth = self.form.truth(all_of((*assumed, condition)))
        if spans and (settled := self.form.settled()):
            # Start again without the paths that these spans rule out, and their unknowns.
            condition, self.form = substitute(condition, settled), IntegerForm(spans)
            self.truth = self.form.truth(all_of((*assumed, condition)))
        self.condition, self.assumed = condition, assumed
        self._fresh = self._queries()
        self._made: list[Query] = []

    def __iter__(self) -> Iterator[Query]:
        yield from list(self._made)
        for query in self._fresh:
            self._made.append(query)
            yield query

    def drop(self, query: Query) -> None:
        """It is satisfiable, so it need not be asked again."""
        self._made.remove(query)

    def by_signs(self) -> list[Goal]:
        """Cases that cover this goal. With signs known, magnitudes and wraps need no choices."""
        form = self.form
        signed = [term for term in form.variables if term.signed and term.width != 1]
        if not form.products or not signed or len(signed) > _MOST_SPLIT:
            return []
        ranges = (Span.whole(term) for term in signed)
        cases = product(*([Span(1, 1, r.high), Span(-1, 1, -r.low), Span(0, 0, 0)] for r in ranges))
        return [Goal(self.condition, dict(zip(signed, spans, strict=True))) for spans in cases]

    def by_size(self) -> list[Goal]:
        """Two cases that cover this goal, if a factor's high limb being 0 takes a short cut."""
        form, weight = self.form, _weight(walk([self.condition]))
        for term in [term for term in form.variables if term.width != 1 and form.multiplied]:
            span, value = form.spans.get(term) or Span.whole(term), form.value(term)
            for place in form.limbs.get((value if span.sign > 0 else -value).key, ()):
                if span.low >= 0 and span.low < 1 << place and 1 << place <= span.high:
                    halves = span._replace(high=(1 << place) - 1), span._replace(low=1 << place)
                    parts = [
                        Goal(self.condition, {**form.spans, term: h}, self.assumed) for h in halves
                    ]
                    if all(_weight(walk([part.condition])) < weight for part in parts):
                        return parts
        return []

    def by_branch(self) -> list[Goal]:
        """Two cases that cover this goal, on the test that leaves the least arithmetic in each."""
        terms = walk([self.condition])
        tests = [t for t in terms if t.op in COMPARISONS]
        best, lightest = [], 2 * _weight(terms) ** 2
        for test in tests[:_MOST_TESTS]:
            sides = [substitute(self.condition, {test: value}) for value in (TRUE, FALSE)]
            if (weight := sum(_weight(walk([side])) ** 2 for side in sides)) < lightest:
                best, lightest = [(sides[0], test), (sides[1], ~test)], weight
        return [Goal(side, self.form.spans, (*self.assumed, test)) for side, test in best]

    def _queries(self) -> Iterator[Query]:
        form = self.form
        if self.truth == "false":
            yield Query(CONTRADICTION)
            return
        form.state_region()
        lemmas.state_basics(form)
        yield self._query()
        extra: list[str] = []
        if form.products:
            stated = 0
            for kind in lemmas.ON_PRODUCTS:
                if facts := kind(form):
                    extra, stated = extra + facts, stated + 1
                    yield self._query(facts)
            if stated > 1:
                yield self._query(extra)
        if tables := lemmas.power_tables(form):
            yield self._query(extra + tables)
        if form.products:
            exact = extra + tables + lemmas.product_definitions(form)
            yield self._query(exact)._replace(logic="QF_NIA")

    def _query(self, extra: Sequence[str] = ()) -> Query:
        form = self.form
        powers = lemmas.power_facts(form)
        script = form.render([*form.facts, *powers, *extra, self.truth])
        return Query(script, list(form.variables), form.spans)


def _weight(terms: list[Term]) -> int:
    return sum(_WEIGHTS.get(term.op, 1) for term in terms if term.args)


def integer_queries(condition: Term) -> Iterator[Query]:
    return iter(Goal(condition))
