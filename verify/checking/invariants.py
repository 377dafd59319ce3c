"""Candidates for loop invariants: guessed from a loop's shape, or written by the user.

None is trusted. `induction` keeps only those that it proves.
"""

import ast
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import combinations, permutations

from verify.errors import InputError
from verify.lift.state import Carried, LoopCut
from verify.spec import operations
from verify.spec.claim import Value
from verify.terms.build import all_of, any_of, binary, equal, is_zero, less, resize
from verify.terms.exact import Exact
from verify.terms.graph import Term, apply, variables, walk
from verify.terms.operators import COMPARISONS

_MOST_FOR_PRODUCTS = 4


def limits(cut: LoopCut) -> list[Term]:
    """What the loop's tests compare with, and does not change inside it."""
    changing = {*cut.transient, *(term for each in cut.carried for term in each.current[:2])}
    sides = (term.args for term in walk([cut.repeats]) if term.op in COMPARISONS)
    fixed = [
        side
        for pair in sides
        for side, other in (pair, pair[::-1])
        if changing.isdisjoint(variables(side)) and not changing.isdisjoint(variables(other))
    ]
    return list(dict.fromkeys(fixed))


def guessed(cut: LoopCut, signed: bool) -> Iterator[Term]:
    """Conditions on the current values. The caller excuses them where a value is poison."""
    bounds = limits(cut)
    for each in cut.carried:
        now, first = each.current.bits, each.first.bits
        yield ~each.current.poison
        for bound in [first, *(b for b in bounds if b.width == now.width)]:
            for sign in (True, False):
                for x, y in (now, bound), (bound, now):
                    holds = ~less(y, x, sign)
                    yield holds
                    if bound is not first:
                        yield holds | equal(now, first)
                        yield less(x, y, sign) | equal(now, first)
                        yield holds | equal(x, y + y.like(1)) | equal(now, first)
    for a, b in permutations(cut.carried, 2):
        yield from _related(a, b)
    if len(cut.carried) <= _MOST_FOR_PRODUCTS:
        for total in cut.carried:
            others = [each for each in cut.carried if each is not total]
            for a, b in combinations(others, 2):
                yield from _conserved(total, a, b, signed)


def _step(each: Carried) -> Term | None:
    """What is added each time round, if that does not depend on the value itself."""
    now = each.current.bits
    for term in reversed(walk([each.next.bits])):
        if term.op in ("add", "sub") and term.args[0] is now and now not in variables(term.args[1]):
            return term.args[1] if term.op == "add" else -term.args[1]
    return None


def _related(a: Carried, b: Carried) -> Iterator[Term]:
    """`a` in terms of a counter `b`."""
    x, x0, y, y0 = a.current.bits, a.first.bits, b.current.bits, b.first.bits
    if x0 is y0:
        yield from (equal(x, y), a.current.poison | ~b.current.poison)
    pace, step = _step(b), _step(a)
    if pace is None or pace.op != "const" or pace.value not in (1, pace.like(-1).value):
        return
    up = pace.value == 1
    turns = resize(y - y0 if up else y0 - y, x.width, False)
    if step is not None:
        yield equal(x, x0 + step * turns)
        if x.width > y.width:
            distance = resize(y, x.width, True) - resize(y0, x.width, True)
            yield equal(x, x0 + step * (distance if up else -distance))
        return
    for shift in ("lshr", "shl"):
        yield equal(x, binary(shift, x0, turns))
    length, first_length = (apply("ctlz", x.width, word) for word in (x, x0))
    yield equal(length, first_length + turns)
    yield equal(length + turns, first_length) | is_zero(x0)


def _conserved(total: Carried, a: Carried, b: Carried, signed: bool) -> Iterator[Term]:
    """total + a·b stays the same, as in multiplication by shifts and adds."""
    now, first = (
        [each.current.bits for each in (total, a, b)],
        [each.first.bits for each in (total, a, b)],
    )
    width = total.current.bits.width
    sums = [t + resize(x, width, signed) * resize(y, width, signed) for t, x, y in (now, first)]
    yield equal(*sums)
    exact = [
        Exact(t, signed).plus(Exact(x, signed).times(Exact(y, signed))) for t, x, y in (now, first)
    ]
    yield exact[0].equals(exact[1])


def stated(text: str, cut: LoopCut, signed: bool) -> Term | None:
    """A user's invariant, or None if it names something that this loop does not have."""
    scope = {**cut.visible, **{each.name: each.current for each in cut.carried}}
    # A strategy's loop variables get a number after their name.
    scope = {re.sub(r"\.\d+$", "", name): value for name, value in scope.items()} | scope
    names = re.findall(r"%[-\w$.]+", text)
    source = re.sub(r"%[-\w$.]+", lambda match: f"v{names.index(match[0])}", text)
    try:
        tree = ast.parse(source.strip(), mode="eval").body
        if not set(names) <= scope.keys():
            return None
        return _Reader({f"v{i}": scope[name] for i, name in enumerate(names)}, signed).truth(tree)
    except (SyntaxError, ValueError) as error:
        raise InputError(f"can't read the invariant {text!r}: {error.args[0]}") from None


_ARITHMETIC: Mapping[type, Callable[[Exact, Exact], Exact]] = {
    ast.Add: Exact.plus,
    ast.Sub: Exact.minus,
    ast.Mult: Exact.times,
    ast.Div: Exact.divided_by,
    ast.Mod: lambda a, b: a.minus(a.divided_by(b).times(b)),
}
_COMPARISONS = {
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Gt: "gt",
    ast.GtE: "ge",
    ast.Eq: "eq",
    ast.NotEq: "ne",
}
_BITWISE = {
    ast.LShift: "shl",
    ast.RShift: "lshr",
    ast.BitAnd: "and",
    ast.BitOr: "or",
    ast.BitXor: "xor",
}


class _Reader:
    def __init__(self, scope: Mapping[str, Value], signed: bool) -> None:
        self.scope, self.signed = scope, signed

    def truth(self, node: ast.expr) -> Term:
        match node:
            case ast.BoolOp(op, values):
                return (all_of if isinstance(op, ast.And) else any_of)(map(self.truth, values))
            case ast.UnaryOp(ast.Not(), operand):
                return ~self.truth(operand)
            case ast.Compare(left, ops, rights) if all(type(op) in _COMPARISONS for op in ops):
                sides: Sequence[Exact] = [self.number(side) for side in (left, *rights)]
                tests = (operations.OPERATIONS[_COMPARISONS[type(op)]] for op in ops)
                return all_of(t.on_terms(1, *sides[i : i + 2]).bits for i, t in enumerate(tests))
        return ~is_zero(self.number(node).bits)

    def number(self, node: ast.expr) -> Exact:
        match node:
            case ast.Constant(int() as value):
                return Exact.of(value)
            case ast.Name(name) if name in self.scope:
                bits = self.scope[name].bits
                return Exact(bits, self.signed and bits.width != 1)
            case ast.UnaryOp(ast.USub(), operand):
                return self.number(operand).negated()
            case ast.BinOp(left, op, right) if type(op) in _ARITHMETIC:
                return _ARITHMETIC[type(op)](self.number(left), self.number(right))
            case ast.BinOp(left, op, right) if type(op) in _BITWISE:
                word = self.number(left)
                name = "ashr" if word.signed and isinstance(op, ast.RShift) else _BITWISE[type(op)]
                return word._replace(
                    bits=binary(name, word.bits, self.number(right).wrapped(word.bits.width))
                )
            case ast.Call(ast.Name("signed" | "unsigned" as name), [argument], []):
                return Exact(self.number(argument).bits, name == "signed")
            case ast.Call(ast.Name("ctlz"), [argument], []):
                bits = self.number(argument).bits
                return Exact(apply("ctlz", bits.width, bits), False)
            case ast.Call(ast.Name("wrap"), [argument, ast.Constant(int() as width)], []) if (
                0 < width <= 8192
            ):
                return Exact(self.number(argument).wrapped(width), False)
        raise ValueError("it may use only %names, numbers and the operators that the manual lists")
