"""From words to integers. A word becomes any polynomial congruent to it modulo 2^width.

It is reduced to a range only where an operator reads it as signed or unsigned.
"""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from verify.solve.arithmetic import Arithmetic
from verify.solve.polynomial import ONE, ZERO, Poly
from verify.solve.script import negation
from verify.terms.build import equal, is_negative
from verify.terms.exact import bounds
from verify.terms.graph import FALSE, TRUE, Term
from verify.terms.numbers import Number, logarithm, twos
from verify.terms.rules import rule
from verify.terms.simplify import is_ones

_WORDS: dict[str, Callable[[IntegerForm, Term], Poly]] = {}
_CONDITIONS: dict[str, Callable[[IntegerForm, Term], str]] = {}
_BITWISE = ("and", "or", "xor")


class Span(NamedTuple):
    """One case of a variable: it is sign · m, for some m from low to high."""

    sign: int
    low: Number
    high: Number

    @staticmethod
    def whole(variable: Term) -> Span:
        return Span(1, *bounds(variable.width, variable.signed))


class IntegerForm(Arithmetic):
    def __init__(self, spans: Mapping[Term, Span] | None = None) -> None:
        super().__init__()
        self.spans = spans or {}
        self.variables: list[Term] = []
        self._truths: dict[Term, str] = {}
        self._values: dict[Term, Poly] = {}
        self._views: dict[tuple[Term, bool], Poly] = {}

    def truth(self, term: Term) -> str:
        if term not in self._truths:
            translate = _CONDITIONS.get(term.op, _odd)
            self._truths[term] = translate(self, term)
        return self._truths[term]

    def settled(self) -> dict[Term, Term]:
        """The conditions that intervals alone have decided."""
        known = {"true": TRUE, "false": FALSE}
        return {t: known[text] for t, text in self._truths.items() if text in known and t.args}

    def value(self, term: Term) -> Poly:
        if term not in self._values:
            if term.width == 1 and term.op in _CONDITIONS:
                self._values[term] = self.choose(self.truth(term), ONE, ZERO)
            else:
                self._values[term] = _WORDS[term.op](self, term)
        return self._values[term]

    def view(self, term: Term, signed: bool) -> Poly:
        """The word's value, read as signed or unsigned."""
        if (term, signed) not in self._views:
            if term.op == "ite" and term.width != 1:
                view = self.either(term, lambda arm: self.view(arm, signed))
            else:
                view = self.reduce(self.value(term), term.width, signed)
            self._views[term, signed] = view
        return self._views[term, signed]

    def has_view(self, term: Term, signed: bool) -> bool:
        return (term, signed) in self._views or self.value(term).lies_in(
            *bounds(term.width, signed)
        )

    def either(self, term: Term, read: Callable[[Term], Poly]) -> Poly:
        return self.choose(self.truth(term.args[0]), read(term.args[1]), read(term.args[2]))

    def connect(self, connective: str, a: str, b: str) -> str:
        for constant, other in (a, b), (b, a):
            if constant == "true":
                return {"and": other, "or": "true"}.get(connective) or negation(other)
            if constant == "false":
                return "false" if connective == "and" else other
        if a == b:
            return "false" if connective == "xor" else a
        if a == negation(b):
            return "false" if connective == "and" else "true"
        return self.share(f"({connective} {min(a, b)} {max(a, b)})")

    def select(self, condition: str, a: str, b: str) -> str:
        if condition == "true" or a == b:
            return a
        return b if condition == "false" else self.share(f"(ite {condition} {a} {b})")


def _translates[T](
    table: dict[str, T], operators: str, example: str, *more: str
) -> Callable[[T], T]:
    """Register a rule. In its examples, `op` stands for each of the operators."""

    def register(translate: T) -> T:
        table.update(dict.fromkeys(operators.split(), translate))
        examples = [
            e.replace("op(", f"{op}(") for e in (example, *more) for op in operators.split()
        ]
        assert callable(translate)
        rule("integer", *dict.fromkeys(examples))(translate)
        return translate

    return register


@_translates(_WORDS, "const", "c")
def _constant(form: IntegerForm, term: Term) -> Poly:
    negative = term.value >= 1 << (term.width - 1)
    return Poly.of(term.value - (1 << term.width) if negative else term.value)


@_translates(_WORDS, "var", "x")
def _variable(form: IntegerForm, term: Term) -> Poly:
    def define() -> str:
        form.state_range(atom, atom.low, atom.high)
        form.variables.append(term)
        return ""

    sign, low, high = form.spans.get(term) or Span.whole(term)
    if sign == 0:
        return ZERO
    atom = form.unknown(low, high, define, term.name)
    return atom if sign > 0 else -atom


@_translates(
    _WORDS, "add sub mul", "op(x, y)", "op(op(x, c), y)", "zext(op(x, y))", "sext(op(x, y))"
)
def _ring(form: IntegerForm, term: Term) -> Poly:
    a, b = map(form.value, term.args)
    return a + b if term.op == "add" else a - b if term.op == "sub" else form.multiply(a, b)


@_translates(_WORDS, "zext sext", "op(x)", "mul(op(x, 2 * w), op(y, 2 * w))")
def _extension(form: IntegerForm, term: Term) -> Poly:
    return form.view(term.args[0], term.op == "sext")


@_translates(_WORDS, "trunc", "trunc(x)", "zext(trunc(lshr(mul(x, y), 2)), w)")
def _truncation(form: IntegerForm, term: Term) -> Poly:
    value = form.value(term.args[0])
    if value.lies_in(-1 << term.args[0].width, 1 << term.args[0].width):
        form.split(value, term.width)  # The low limb may be a factor of a product.
    return value


@_translates(_WORDS, "udiv sdiv urem srem", "op(x, y)", "op(x, c)", "op(c, x)", "op(mul(x, y), x)")
def _division(form: IntegerForm, term: Term) -> Poly:
    a, b = (form.view(arg, term.op[0] == "s") for arg in term.args)
    if b.is_constant and a.low >= 0 and (count := logarithm(b.low)) is not None:
        return form.split(a, count)[term.op.endswith("rem")]
    return form.divide(a, b)[term.op.endswith("rem")]


@_translates(
    _WORDS, "shl lshr ashr", "op(x, y)", "op(x, k)", "op(shl(x, y), y)", "op(add(shl(x, 2), c), k)"
)
def _shift(form: IntegerForm, term: Term) -> Poly:
    word, width = term.args[0], Poly.of(term.width)
    count = form.view(term.args[1], False)
    if term.args[1].op == "const" and term.args[1].value >= 0 and term.args[1].value <= term.width:
        count = Poly.of(term.args[1].value)
    count = form.choose(form.at_most(count, width), count, width).within(0, term.width)
    if term.op == "shl":
        return form.multiply(form.value(word), form.power(count))
    value = form.view(word, term.op == "ashr")
    if count.is_constant:
        return form.split(value, count.low)[0]
    return form.floor_divide(value, form.power(count))


@_translates(_WORDS, "ctlz", "ctlz(x)", "add(mul(x, y), add(ctlz(x), ctlz(y)))")
def _leading_zeros(form: IntegerForm, term: Term) -> Poly:
    return Poly.of(term.width) - form.bit_length(form.view(term.args[0], False), term.width)


@_translates(_WORDS, "ite", "ite(p, x, y)", "ite(p, c, d)", "mul(ite(p, shl(x, 1), 2), y)")
def _choice(form: IntegerForm, term: Term) -> Poly:
    return form.either(term, form.value)


@_translates(
    _WORDS,
    "and or xor",
    *("op(x, y)", "op(x, c)", "op(shl(x, k), lshr(y, 2))", "lshr(op(x, y), k)"),
)
def _bitwise(form: IntegerForm, term: Term) -> Poly:
    """All three follow from `and`: x | y = x + y - (x & y), and x ^ y = x + y - 2(x & y)."""
    (left, right), width = term.args, term.width
    if term.op == "xor" and is_ones(right):
        return -form.value(left).plus(1)
    if term.op == "xor" and right.op == "const" and right.value in _top_bit(width):
        return form.value(left).plus((1 << (width - 1)) * (1 if form.value(left).low < 0 else -1))
    a, b = form.view(left, False), form.view(right, False)
    for high, low in (left, b), (right, a):
        if form.value(high).terms and low.high < 1 << form.value(high).twos():
            return ZERO if term.op == "and" else form.value(high) + low
    runs = _runs_of_ones(b.low) if b.is_constant else None
    if runs is None:
        both = form.conjunction(a, b, width)
    else:
        parts = (_field(form, a, start, end) for start, end in runs)
        both = sum(parts, start=ZERO).within(0, b.low)
    if term.op == "and":
        return both
    return (a + b - (both if term.op == "or" else both.shifted(1))).within(0, (1 << width) - 1)


def _top_bit(width: Number) -> tuple[Number, Number]:
    return 1 << (width - 1), -1 << (width - 1)


def _runs_of_ones(mask: Number) -> list[tuple[Number, Number]] | None:
    if isinstance(mask, int):
        return [match.span() for match in re.finditer("1+", f"{mask:b}"[::-1])]
    end = logarithm(mask + (1 << twos(mask)))
    return None if end is None else [(twos(mask), end)]


def _field(form: IntegerForm, value: Poly, start: Number, end: Number) -> Poly:
    """The bits from `start` up to `end`, in place."""
    if start == 0:
        return form.split(value, end)[1]
    bits = form.split(form.split(value, start)[0], end - start)[1]
    return bits.shifted(start)


@_translates(_CONDITIONS, "const var", "p", "and(p, 1)")
def _leaf(form: IntegerForm, term: Term) -> str:
    if term.op == "const":
        # A formula in symbolic widths is not reduced beforehand.
        return form.at_most(ONE, form.reduce(Poly.of(term.value), 1, False))
    form.declared[term.name] = "Bool"
    form.variables.append(term)
    return term.name


@_translates(
    _CONDITIONS,
    "and or xor",
    "op(p, q)",
    "op(p, ult(x, 0))",
    "op(inv(ult(x, 0)), p)",
    "op(p, p)",
    "op(ult(x, y), inv(ult(x, y)))",
)
def _connective(form: IntegerForm, term: Term) -> str:
    return form.connect(term.op, *map(form.truth, term.args))


@_translates(_CONDITIONS, "ite", "ite(p, q, r)", "ite(ult(x, 0), q, r)")
def _conditional(form: IntegerForm, term: Term) -> str:
    return form.select(*map(form.truth, term.args))


@rule("integer", "trunc(x, 1)", "add(p, q)")
def _odd(form: IntegerForm, term: Term) -> str:
    return form.at_most(ONE, form.view(term, False))


@_translates(
    _CONDITIONS,
    "ult slt",
    *("op(x, y)", "op(add(x, y), c)", "op(and(x, y), c)", "op(c, xor(x, y))", "op(or(x, y), c)"),
)
def _less(form: IntegerForm, term: Term) -> str:
    left, right = term.args
    if term.op == "slt" and left.op in _BITWISE and right.op == "const" and right.value == 0:
        return form.connect(left.op, *(form.truth(is_negative(arg)) for arg in left.args))
    if term.op == "slt" and right.op in _BITWISE and is_ones(left):
        return negation(form.truth(is_negative(right)))
    a, b = (form.view(arg, term.op == "slt") for arg in term.args)
    if a.is_constant or b.is_constant:
        threshold = b.low if b.is_constant else a.low + 1
        if (place := logarithm(threshold)) is not None:
            form.cuts[place] = None
        form.thresholds.setdefault((a if b.is_constant else b).key, {})[threshold] = None
    return form.below(a, b)


@_translates(
    _CONDITIONS,
    "eq",
    *("eq(x, y)", "eq(add(x, c), x)", "eq(mul(x, y), c)", "eq(mul(x, y), mul(x, x))"),
    "eq(ite(p, x, c), y)",
)
def _equal(form: IntegerForm, term: Term) -> str:
    left, right = term.args
    for choice, other in (left, right), (right, left):
        if choice.op == "ite":
            arms = (form.truth(equal(arm, other)) for arm in choice.args[1:])
            return form.select(form.truth(choice.args[0]), *arms)
    difference, limit = form.value(left) - form.value(right), (1 << left.width) - 1
    for candidate in form.bounded(difference.parted(left.width)[1]), difference:
        if candidate.lies_in(-limit, limit):
            return form.is_zero(candidate)
    at_hand = [sum(form.has_view(arg, signed) for arg in term.args) for signed in (False, True)]
    if not any(at_hand):
        return form.is_zero(form.reduce(difference, left.width, False))
    signed = at_hand[True] > at_hand[False]
    return form.is_zero(form.view(left, signed) - form.view(right, signed))
