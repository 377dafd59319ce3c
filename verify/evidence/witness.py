"""An integer script read back as terms, with each unknown given the value that it stands for.

It reads the very text that the solver gets. At the widths that rules are checked at, every
number in it fits in 64 bits.
"""

import re
from collections.abc import Callable, Mapping
from functools import reduce
from itertools import pairwise

from verify.terms.graph import Term, const, node

BITS = 64
type Tree = str | list[Tree]
_ZERO, _ONE, _TRUE = const(0, BITS), const(1, BITS), const(1, 1)


def parse(text: str) -> Tree:
    stack: list[list[Tree]] = [[]]
    for token in re.findall(r"[()]|[^\s()]+", text):
        if token == "(":
            stack.append([])
        else:
            done: Tree = stack.pop() if token == ")" else token
            stack[-1].append(done)
    return stack[0][0]


def _fold(op: str) -> Callable[..., Term]:
    return lambda *terms: reduce(lambda a, b: node(op, a.width, a, b), terms)


def _not(a: Term) -> Term:
    return node("xor", 1, a, _TRUE)


def _below(a: Term, b: Term) -> Term:
    return node("slt", 1, a, b)


def _chain(test: Callable[[Term, Term], Term]) -> Callable[..., Term]:
    return lambda *terms: _fold("and")(*(test(a, b) for a, b in pairwise(terms)))


def _ite(condition: Term, a: Term, b: Term) -> Term:
    return node("ite", a.width, condition, a, b)


def _minus(*terms: Term) -> Term:
    return _fold("sub")(*(terms if len(terms) > 1 else (_ZERO, *terms)))


def _euclidean(a: Term, b: Term) -> Term:
    """SMT-LIB's `div`, whose remainder is never negative."""
    adjustment = _ite(_below(b, _ZERO), _ONE, _minus(_ONE))
    short = _below(node("srem", BITS, a, b), _ZERO)
    return node("add", BITS, node("sdiv", BITS, a, b), _ite(short, adjustment, _ZERO))


_FUNCTIONS: dict[str, Callable[..., Term]] = {
    "+": _fold("add"),
    "*": _fold("mul"),
    "-": _minus,
    "and": _fold("and"),
    "or": _fold("or"),
    "xor": _fold("xor"),
    "not": _not,
    "=>": lambda a, b: node("or", 1, _not(a), b),
    "ite": _ite,
    "=": _chain(lambda a, b: node("eq", 1, a, b)),
    "<": _chain(_below),
    "<=": _chain(lambda a, b: _not(_below(b, a))),
    ">=": _chain(lambda a, b: _not(_below(a, b))),
    "abs": lambda a: _ite(_below(a, _ZERO), _minus(a), a),
    "div": _euclidean,
    "^": lambda two, exponent: node("shl", BITS, _ONE, exponent),
    "bit_and": _fold("and"),
    "bit_length": lambda a: _minus(const(BITS, BITS), node("ctlz", BITS, a)),
}


class Witness:
    def __init__(self, definitions: Mapping[str, str], variables: Mapping[str, Term]) -> None:
        self._definitions = definitions
        self._known = {"true": _TRUE, "false": _not(_TRUE), **variables}

    def term(self, text: str) -> Term:
        return self._read(parse(text))

    def _read(self, tree: Tree) -> Term:
        if isinstance(tree, list):
            return _FUNCTIONS[str(tree[0])](*map(self._read, tree[1:]))
        if tree not in self._known:
            self._known[tree] = (
                const(int(tree), BITS) if tree.isdigit() else self.term(self._definitions[tree])
            )
        return self._known[tree]
