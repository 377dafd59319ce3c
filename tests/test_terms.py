"""On random term graphs, evaluation, the bit-vector formula and the integer form agree."""

import time

from hypothesis import given, settings
from hypothesis import strategies as st

from verify.evidence.rules import translation_holds
from verify.native.table import tabulate
from verify.solve.ladder import Budget, search
from verify.solve.session import shared
from verify.terms.build import equal, resize
from verify.terms.evaluate import evaluate, evaluate_all
from verify.terms.graph import apply, const, node, variable, variables, walk
from verify.terms.numbers import floor_bounds, from_linear, instantiate
from verify.terms.operators import COMPARISONS, OPERATORS
from verify.terms.region import Region

BINARY = sorted(OPERATORS.keys() - COMPARISONS - {"zext", "sext", "trunc", "ctlz", "ite"})


@st.composite
def graphs(draw, widths):
    """Unsimplified, over two variables."""
    width = draw(st.sampled_from(widths))
    pool = [variable("a", width), variable("s", width, signed=True)]
    numbers = st.sampled_from([0, 1, -1, 1 << (width - 1), width - 1]) | st.integers(0, 1 << width)

    def word():
        return draw(st.sampled_from(pool[::-1]) | numbers.map(lambda n: const(n, width)))

    for _ in range(draw(st.integers(1, 5))):
        kind = draw(st.sampled_from([*BINARY, "ctlz", "ite", "cast"]))
        if kind == "ite":
            test = node(draw(st.sampled_from(sorted(COMPARISONS))), 1, word(), word())
            pool.append(node("ite", width, test, word(), word()))
        elif kind == "cast":
            narrow = node("trunc", draw(st.integers(1, width - 1)), word())
            pool.append(node(draw(st.sampled_from(["zext", "sext"])), width, narrow))
        else:
            pool.append(node(kind, width, *(word() for _ in range(1 if kind == "ctlz" else 2))))
    return pool[-1]


def simplified(root):
    new = {}
    for term in walk([root]):
        new[term] = apply(term.op, term.width, *map(new.get, term.args)) if term.args else term
    return new[root]


@settings(max_examples=150)
@given(graphs([2, 7, 8, 33, 128]), st.data())
def test_evaluation_simplification_and_z3_agree(term, data):
    point = {v: data.draw(st.integers(0, (1 << v.width) - 1)) for v in variables(term)}
    value, simpler = evaluate([term], point)[term], simplified(term)
    assert evaluate([simpler], point)[simpler] == value
    assert shared().holds(node("eq", 1, term, term.like(value)), [point]) == [True]


@settings(max_examples=150)
@given(graphs([2, 3, 4]))
def test_the_integer_form_is_right_at_every_input_and_deletes_none(term):
    holds = node("zext", 8, translation_holds(term))
    assert set(tabulate(holds, *variables(term), level=0)) == {1}


@settings(max_examples=100)
@given(graphs([2, 3, 4]), st.integers(0, 15))
def test_search_finds_exactly_the_values_that_a_term_takes(term, target):
    condition = equal(simplified(term), term.like(target))
    inputs = [variable("a", term.width), variable("s", term.width, signed=True)]
    points = [dict(zip(inputs, divmod(n, 16), strict=True)) for n in range(256)]
    reachable = any(evaluate_all([condition], points)[condition])
    answer = search(condition, Budget(time.monotonic() + 30))
    assert (answer.point is not None, answer.impossible) == (reachable, not reachable)


N, M = from_linear((("n", 1),)), from_linear((("m", 1),))
POWERS = [1, N, 1 << (N - 1), 1 << N, 1 << M, 1 << (M - N), 1 << (2 * N), 1 << (N + M)]
sums = st.lists(st.tuples(st.integers(-4, 4), st.sampled_from(POWERS)), max_size=4).map(
    lambda parts: sum(factor * power for factor, power in parts)
)
BELOW = Region([((("n", 1),), -1), ((("m", 1), ("n", -1)), -1)])
WIDTH_PAIRS = [{"n": n, "m": n + gap} for n in (1, 2, 3, 9) for gap in (1, 2, 30)]


@settings(max_examples=400)
@given(sums, sums, st.sampled_from([N, M, N - 1, 3]))
def test_symbolic_comparisons_and_floors_hold_at_real_widths(a, b, count):
    with BELOW.assumed():
        ordered, (low, high) = a <= b, floor_bounds(a, a, count)
        for widths in WIDTH_PAIRS:
            x, y, k = (instantiate(each, widths) for each in (a, b, count))
            assert not ordered or x <= y
            assert instantiate(low, widths) <= x >> k <= instantiate(high, widths)


def test_resizing_extends_by_the_signedness_given():
    minus_one = const(-1, 8)
    assert (resize(minus_one, 16, True).value, resize(minus_one, 16, False).value) == (65535, 255)
