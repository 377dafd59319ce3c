"""Local simplifications, applied as terms are built. Constants go on the right where they can."""

from collections.abc import Callable

from verify.terms.build import equal, extend, extract, is_negative, ite, truncate
from verify.terms.graph import FALSE, REWRITERS, TRUE, Rewriter, Term, apply, const
from verify.terms.numbers import Number, logarithm
from verify.terms.rules import rule


def simplifies(operators: str, example: str, *more: str) -> Callable[[Rewriter], Rewriter]:
    """Register a rule. In its examples, `op` stands for each of the operators."""

    def register(rewrite: Rewriter) -> Rewriter:
        for op in operators.split():
            REWRITERS[op].append(rewrite)
        examples = [
            e.replace("op(", f"{op}(") for e in (example, *more) for op in operators.split()
        ]
        return rule("simplify", *dict.fromkeys(examples))(rewrite)

    return register


def is_ones(term: Term) -> bool:
    return term.op == "const" and term.value in (-1, (1 << term.width) - 1)


def complement_of(term: Term) -> Term | None:
    return term.args[0] if term.op == "xor" and is_ones(term.args[1]) else None


def _opposed(a: Term, b: Term) -> bool:
    return (a.op == "xor" and complement_of(a) is b) or (b.op == "xor" and complement_of(b) is a)


def _picks_constant(term: Term) -> bool:
    return term.op == "ite" and term.args[1].op == term.args[2].op == "const"


@simplifies("add sub mul and or xor shl lshr ashr", "op(x, c)")
def neutral_or_absorbing(op: str, width: Number, a: Term, b: Term) -> Term | None:
    if b.op != "const":
        return None
    if b.value == 0:
        return b if op in ("mul", "and") else a
    if op in ("and", "or") and is_ones(b):
        return a if op == "and" else b
    return a if op == "mul" and b.value == 1 else None


@simplifies("sub xor and or eq ult slt", "op(x, x)")
def same_operands(op: str, width: Number, a: Term, b: Term) -> Term | None:
    if a is not b:
        return None
    return a if op in ("and", "or") else const(int(op == "eq"), width)


@simplifies("and or", "op(x, inv(x))", "op(inv(x), x)")
def opposed_operands(op: str, width: Number, a: Term, b: Term) -> Term | None:
    return const(0 if op == "and" else -1, width) if _opposed(a, b) else None


@simplifies("or", "or(and(x, y), and(x, inv(y)))")
def rejoined_branches(op: str, width: Number, a: Term, b: Term) -> Term | None:
    if a.op == b.op == "and" and a.args[0] is b.args[0] and _opposed(a.args[1], b.args[1]):
        return a.args[0]
    return None


@simplifies("or", "or(shl(zext(trunc(lshr(x, k), w - k), w), k), zext(trunc(x, k), w))")
def rejoined_halves(op: str, width: Number, a: Term, b: Term) -> Term | None:
    for high, low in (a, b), (b, a):
        if high.op == "shl" and high.args[0].op == low.op == "zext" and low.args[0].op == "trunc":
            (whole,), count = low.args[0].args, low.args[0].width
            if whole.width == width and high.args[1] is whole.like(count):
                if high.args[0].args[0] is extract(whole, count, width - count):
                    return whole
    return None


@simplifies("add xor and or", "op(op(x, c), d)")
def gathered_constants(op: str, width: Number, a: Term, b: Term) -> Term | None:
    if a.op == op and b.op == a.args[1].op == "const":
        both = apply(op, width, a.args[1], b)
        return apply(op, width, a.args[0], both) if both.op == "const" else None
    return None


@simplifies("ashr lshr", "op(x, last)")
def spread_sign(op: str, width: Number, a: Term, b: Term) -> Term | None:
    if b.op == "const" and b.value == width - 1:
        return ite(is_negative(a), a.like(-1 if op == "ashr" else 1), a.like(0))
    return None


@simplifies("shl", "shl(lshr(shl(x, y), y), y)", "shl(ashr(shl(x, y), y), y)")
def shifted_there_and_back(op: str, width: Number, a: Term, b: Term) -> Term | None:
    """The zeros that a left shift brought in are all that the right shift loses."""
    if a.op in ("lshr", "ashr") and a.args[0].op == "shl" and a.args[1] is a.args[0].args[1] is b:
        return a.args[0]
    return None


@simplifies("lshr", "lshr(or(x, y), k)")
def shifted_union(op: str, width: Number, a: Term, b: Term) -> Term | None:
    """Tests such as `(x | y) >> k == 0` then come apart."""
    if a.op == "or" and b.op == "const":
        return apply(op, width, a.args[0], b) | apply(op, width, a.args[1], b)
    return None


@simplifies("ult", "ult(or(x, y), c)")
def small_union(op: str, width: Number, a: Term, b: Term) -> Term | None:
    if a.op == "or" and b.op == "const" and logarithm(b.value) is not None:
        return apply(op, width, a.args[0], b) & apply(op, width, a.args[1], b)
    return None


@simplifies("zext sext", "op(p, w + 1)", "op(zext(x))", "op(sext(x))")
def repeated_extension(op: str, width: Number, a: Term) -> Term | None:
    if a.width == 1:
        return ite(a, const(-1 if op == "sext" else 1, width), const(0, width))
    if a.op == op or (a.op == "zext" and a.args[0].width < a.width):
        return apply(a.op, width, a.args[0])
    return None


@simplifies("trunc", "trunc(zext(x))", "trunc(sext(x))", "trunc(trunc(x))")
def undone_extension(op: str, width: Number, a: Term) -> Term | None:
    if a.op in ("zext", "sext", "trunc"):
        if width <= a.args[0].width:
            return truncate(a.args[0], width)
        if a.op != "trunc" and a.args[0].width <= width:
            return extend(a.args[0], width, a.op == "sext")
    return None


@simplifies("eq", "eq(p, q)", "eq(p, 0)")
def equal_conditions(op: str, width: Number, a: Term, b: Term) -> Term | None:
    return ~(a ^ b) if a.width == 1 else None


@simplifies("eq", "eq(xor(x, y), 0)", "eq(sub(x, y), 0)", "eq(or(x, y), 0)")
def zero_test(op: str, width: Number, a: Term, b: Term) -> Term | None:
    if b.op != "const" or b.value != 0:
        return None
    if a.op in ("xor", "sub"):
        return equal(*a.args)
    return equal(a.args[0], b) & equal(a.args[1], b) if a.op == "or" else None


@simplifies(
    "ite",
    *("ite(0, x, y)", "ite(1, x, y)", "ite(p, x, x)", "ite(inv(p), x, y)"),
    *("ite(p, ite(p, x, y), z)", "ite(p, z, ite(p, x, y))"),
    *("ite(p, q, 0)", "ite(p, q, 1)", "ite(p, 0, q)", "ite(p, 1, q)"),
)
def settled_choice(op: str, width: Number, condition: Term, a: Term, b: Term) -> Term | None:
    if condition is TRUE or a is b:
        return a
    if condition is FALSE:
        return b
    if opposite := complement_of(condition):
        return ite(opposite, b, a)
    if a.op == "ite" and a.args[0] is condition:
        return ite(condition, a.args[1], b)
    if b.op == "ite" and b.args[0] is condition:
        return ite(condition, a, b.args[2])
    if a is TRUE or a is FALSE:
        return condition | b if a is TRUE else ~condition & b
    if b is TRUE or b is FALSE:
        return ~condition | a if b is TRUE else condition & a
    return None


@simplifies("zext sext trunc ctlz", "op(ite(p, c, d))")
def converted_choice(op: str, width: Number, a: Term) -> Term | None:
    if not _picks_constant(a):
        return None
    return ite(a.args[0], apply(op, width, a.args[1]), apply(op, width, a.args[2]))


@simplifies(
    "add sub mul and or xor shl lshr ashr eq ult slt",
    *("op(ite(p, ones, 0), c)", "op(c, ite(p, 1, top))", "op(x, ite(p, ones, 0))"),
    *("op(ite(p, 1, 0), x)", "op(ite(p, x, y), ite(p, ones, 0))"),
)
def operation_on_choice(op: str, width: Number, a: Term, b: Term) -> Term | None:
    """Masks and flags are choices between constants. Decide the operation for each."""
    if a.op != "ite" and b.op != "ite":
        return None
    for choice, other in (b, a), (a, b):
        if _picks_constant(choice):
            condition = choice.args[0]
            paired = other.op == "ite" and other.args[0] is condition
            if paired or other.op == "const" or op in ("and", "or", "xor"):
                arms = [x.args[1:] if x is choice or paired else (x, x) for x in (a, b)]
                yes, no = (apply(op, width, *operands) for operands in zip(*arms, strict=True))
                return ite(condition, yes, no)
    return None
