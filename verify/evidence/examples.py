"""Expands a rule's examples into terms at one width. `terms.rules.Rule` gives their notation."""

import ast
import operator
import re
from collections.abc import Iterator, Mapping
from itertools import product

from verify.terms.graph import Term, const, node, variable
from verify.terms.numbers import concrete
from verify.terms.operators import COMPARISONS

_ON_NUMBERS = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul}


class _IllTyped(Exception):
    pass


def instances(example: str, width: int) -> Iterator[Term]:
    """Exactly as written, with no simplification."""
    tree = ast.parse(re.sub(r"\b(and|or)\(", r"\1_(", example), mode="eval").body
    words = set(re.findall(r"\w+", example))
    top = 1 << (width - 1)
    constants = list(dict.fromkeys(c % (2 * top) for c in (0, 1, -1, top, 0b0110_1100, 4)))
    choices: dict[str, list[int]] = {
        "c": constants,
        "d": constants[2:5],
        "k": sorted({0, 1, width // 2, width - 1, width}),
        "signed": [0, 1],
        "step": [1, 3] if words & {"zext", "sext", "trunc"} else [1],
    }
    choices = {name: each for name, each in choices.items() if name in words or len(name) > 1}
    found: dict[Term, None] = {}
    for row in product(*choices.values()):
        names = {"w": width, "ones": -1, "top": top, "last": width - 1}
        try:
            found[_word(_read(tree, names | dict(zip(choices, row, strict=True))), width)] = None
        except _IllTyped:
            continue
    return iter(found)


def _read(tree: ast.expr, names: Mapping[str, int]) -> Term | int:
    width = names["w"]
    match tree:
        case ast.Constant(int() as number):
            return number
        case ast.Name("x" | "y" | "z" as name):
            signed = bool(names["signed"])
            return variable(name + "s" * signed, width, signed)
        case ast.Name("p" | "q" | "r" as name):
            return variable(name, 1)
        case ast.Name(name):
            return names[name]
        case ast.BinOp(left, op, right):
            number = _ON_NUMBERS[type(op)](_read(left, names), _read(right, names))
            assert isinstance(number, int)
            return number
        case ast.Call(ast.Name(name), arguments):
            return _applied(name.rstrip("_"), [_read(each, names) for each in arguments], names)
    raise SyntaxError(ast.unparse(tree))


def _applied(op: str, operands: list[Term | int], names: Mapping[str, int]) -> Term:
    if op in ("zext", "sext", "trunc"):
        word, direction = _word(operands[0], names["w"]), -1 if op == "trunc" else 1
        target = operands[1] if operands[1:] else concrete(word.width) + direction * names["step"]
        if not isinstance(target, int) or target < 1 or (target - word.width) * direction <= 0:
            raise _IllTyped
        return node(op, target, word)
    if op in ("inv", "neg"):
        return _applied(
            *(("xor", [*operands, -1]) if op == "inv" else ("sub", [0, *operands])), names
        )
    condition = [_word(operands.pop(0), 1)] if op == "ite" else []
    width = next((concrete(each.width) for each in operands if isinstance(each, Term)), names["w"])
    words = [_word(each, width) for each in operands]
    if any(word.width != width for word in words):
        raise _IllTyped
    return node(op, 1 if op in COMPARISONS else width, *condition, *words)


def _word(operand: Term | int, width: int) -> Term:
    return operand if isinstance(operand, Term) else const(operand, width)
