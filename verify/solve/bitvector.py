"""The theorem itself: terms as SMT-LIB bit-vector formulas."""

from collections.abc import Iterable, Sequence

from verify.terms.graph import Term, variables, walk
from verify.terms.numbers import concrete
from verify.terms.operators import COMPARISONS, OPERATORS

_CONNECTIVES = {"and": "(and {0} {1})", "or": "(or {0} {1})", "xor": "(xor {0} {1})"}


def sort(term: Term) -> str:
    return "Bool" if term.width == 1 else f"(_ BitVec {term.width})"


def literal(value: object, width: object) -> str:
    return ("true" if value else "false") if width == 1 else f"(_ bv{value} {width})"


def parameters(terms: Iterable[Term]) -> str:
    return "".join(f"({term.name} {sort(term)})" for term in terms)


def expression(root: Term) -> str:
    names: dict[Term, str] = {}
    lets: list[str] = []
    for term in walk([root]):
        if term.args:
            names[term] = f"t{len(lets)}"
            lets.append(f"(let (({names[term]} {_applied(term, [names[a] for a in term.args])}))\n")
        else:
            names[term] = term.name or literal(concrete(term.value), concrete(term.width))
    return f"{''.join(lets)}{names[root]}{')' * len(lets)}"


def formula(condition: Term, for_all: Sequence[Term] = ()) -> str:
    """A script that is satisfiable when the condition can hold, for all values of `for_all`."""
    free = [term for term in variables(condition) if term not in for_all]
    body = expression(condition)
    if for_all:
        body = f"(forall ({parameters(for_all)})\n{body})"
    return "".join(f"(declare-const {t.name} {sort(t)})\n" for t in free) + f"(assert\n{body})\n"


def _applied(term: Term, operands: list[str]) -> str:
    if term.op == "ite" or (term.op == "eq" and term.args[0].width == 1):
        return OPERATORS[term.op].smt.format(*operands)
    if term.width == 1 and term.op in _CONNECTIVES:
        return _CONNECTIVES[term.op].format(*operands)
    width, operand_width = concrete(term.width), concrete(term.args[0].width)
    if operand_width == 1:
        operands = [f"(ite {operand} #b1 #b0)" for operand in operands]
    text = OPERATORS[term.op].smt.format(
        *operands,
        zero=f"(_ bv0 {width})",
        added=width - operand_width,
        top=width - 1,
        ctlz=_leading_zeros(operands[0], width) if term.op == "ctlz" else "",
    )
    return f"(= #b1 {text})" if width == 1 and term.op not in COMPARISONS else text


def _leading_zeros(word: str, width: int) -> str:
    tests = (
        f"(ite (= #b1 ((_ extract {bit} {bit}) {word})) (_ bv{width - 1 - bit} {width}) "
        for bit in reversed(range(width))
    )
    return f"{''.join(tests)}(_ bv{width} {width}){')' * width}"
