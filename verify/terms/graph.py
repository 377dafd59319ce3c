"""Immutable, hash-consed terms over words."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from itertools import count

from verify.terms.numbers import Number
from verify.terms.operators import COMMUTATIVE, OPERATORS


class Term:
    """A constant, a variable, or an operator applied to terms. Equal terms are one object."""

    __slots__ = ("args", "name", "op", "signed", "value", "width")

    def __init__(self, op: str, width: Number, args: tuple[Term, ...] = ()) -> None:
        self.op = op
        self.width = width
        self.args = args
        self.value: Number = 0
        self.name = ""
        self.signed = False  # How a variable is most often read: a hint, with no meaning.

    def __add__(self, other: Term) -> Term:
        return apply("add", self.width, self, other)

    def __sub__(self, other: Term) -> Term:
        return apply("sub", self.width, self, other)

    def __mul__(self, other: Term) -> Term:
        return apply("mul", self.width, self, other)

    def __and__(self, other: Term) -> Term:
        if self is FALSE or other is FALSE:
            return FALSE
        return other if self is TRUE else apply("and", self.width, self, other)

    def __or__(self, other: Term) -> Term:
        if self is FALSE or other is FALSE:
            return other if self is FALSE else self
        return apply("or", self.width, self, other)

    def __xor__(self, other: Term) -> Term:
        return apply("xor", self.width, self, other)

    def __invert__(self) -> Term:
        if self is FALSE:
            return TRUE
        return apply("xor", self.width, self, const(-1, self.width))

    def __neg__(self) -> Term:
        return apply("sub", self.width, const(0, self.width), self)

    def like(self, value: Number) -> Term:
        """A constant as wide as this term."""
        return const(value, self.width)

    def __repr__(self) -> str:
        if self.args:
            return f"{self.op}:{self.width}({', '.join(map(repr, self.args))})"
        return self.name or f"{self.value}:{self.width}"


Rewriter = Callable[..., Term | None]
REWRITERS: defaultdict[str, list[Rewriter]] = defaultdict(list)
"""Filled by `simplify`: for each operator, the rules that `apply` tries in turn."""

_terms: dict[tuple[object, ...], Term] = {}
_permanent: dict[tuple[object, ...], Term] = {}
_serials = count()


def const(value: Number, width: Number) -> Term:
    if isinstance(value, int) and isinstance(width, int):
        value &= (1 << width) - 1
    term = _terms.get((value, width))
    if term is None:
        term = _terms[value, width] = Term("const", width)
        term.value = value
    return term


def variable(name: str, width: Number, signed: bool = False) -> Term:
    """The variable called `name`, which must be a plain identifier that no user chose."""
    term = _terms.get(("var", name, width))
    if term is None:
        term = _terms["var", name, width] = Term("var", width)
        term.name, term.signed = name, signed
    return term


def fresh(prefix: str, width: Number, signed: bool = False) -> Term:
    return variable(f"{prefix}.{next(_serials)}", width, signed)


def node(op: str, width: Number, *args: Term) -> Term:
    """An operator's term, exactly as given."""
    key = (op, width, args)
    term = _terms.get(key)
    if term is None:
        term = _terms[key] = Term(op, width, args)
    return term


def apply(op: str, width: Number, *args: Term) -> Term:
    """An operator's term, simplified."""
    first = args[0]
    if first.op == "const":
        if isinstance(width, int) and all(map(is_number, args)):
            return const(int(OPERATORS[op].evaluate(first.width, *[a.value for a in args])), width)
        if op in COMMUTATIVE:
            args = (args[1], first)
    for rewrite in REWRITERS[op]:
        if (simpler := rewrite(op, width, *args)) is not None:
            return simpler
    return node(op, width, *args)


def is_number(term: Term) -> bool:
    return term.op == "const" and isinstance(term.value, int) and isinstance(term.width, int)


def permanent(value: int, width: int) -> Term:
    """A constant that is the same object in every graph."""
    _permanent[value, width] = const(value, width)
    return _permanent[value, width]


FALSE, TRUE = permanent(0, 1), permanent(1, 1)


def forget() -> None:
    """Start a new graph. Keeps memory flat, and each obligation independent of those before."""
    global _serials
    _terms.clear()
    _terms.update(_permanent)
    _serials = count()


def size() -> int:
    return len(_terms)


def walk(roots: Iterable[Term]) -> list[Term]:
    """Every term under the roots, once, operands first."""
    done: dict[Term, None] = {}
    stack = list(roots)[::-1]
    while stack:
        waiting = [arg for arg in stack[-1].args if arg not in done]
        if waiting:
            stack += reversed(waiting)
        else:
            done[stack.pop()] = None
    return list(done)


def variables(*roots: Term) -> list[Term]:
    return [term for term in walk(roots) if term.op == "var"]


def substitute(root: Term, replacements: Mapping[Term, Term]) -> Term:
    new = dict(replacements)
    for term in walk([root]):
        if term not in new:
            args = tuple(new[arg] for arg in term.args)
            new[term] = term if args == term.args else apply(term.op, term.width, *args)
    return new[root]
