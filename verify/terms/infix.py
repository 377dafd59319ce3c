"""Conditions written for people, as in a theorem's precondition."""

from collections.abc import Mapping

from verify.terms.graph import Term
from verify.terms.operators import signed
from verify.terms.simplify import complement_of

_SYMBOLS = {"add": "+", "sub": "-", "mul": "*", "and": "&", "or": "|", "xor": "^", "shl": "<<"}
_SYMBOLS |= {"eq": "==", "ult": "<u", "slt": "<s", "udiv": "/u", "sdiv": "/s", "urem": "%u"}
_SYMBOLS |= {"srem": "%s", "lshr": ">>u", "ashr": ">>s"}
_NEGATED = {"eq": "!=", "ult": ">=u", "slt": ">=s"}
_DEEPEST = 8


def infix(term: Term, names: Mapping[Term, str], depth: int = 0) -> str:
    if term.op == "var":
        return names.get(term, term.name)
    if term.op == "const":
        if isinstance(term.value, int) and isinstance(term.width, int) and term.width > 1:
            return str(signed(term.value, term.width))
        return str(term.value)
    if depth > _DEEPEST:
        return "..."
    symbol = term.op if term.width == 1 and term.op in ("and", "or") else _SYMBOLS.get(term.op)
    if opposite := complement_of(term):
        if opposite.op not in _NEGATED:
            return ("not " if term.width == 1 else "~") + infix(opposite, names, depth + 1)
        term, symbol = opposite, _NEGATED[opposite.op]
    operands = [infix(arg, names, depth + 1) for arg in term.args]
    if symbol is None:
        return f"{term.op}({', '.join(operands)})"
    text = f" {symbol} ".join(operands)
    return f"({text})" if depth else text
