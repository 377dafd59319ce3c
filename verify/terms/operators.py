"""The operators of the term graph, each with its meaning in Python, SMT-LIB and LLVM IR.

All are total. Division by zero gives 0, and its remainder is the dividend. A shift by the
width or more moves every bit out. A condition is a word of width 1.
"""

from collections.abc import Callable
from typing import NamedTuple


class Operator(NamedTuple):
    evaluate: Callable[..., int]
    """From the first operand's width and the operands. The caller wraps the result."""
    smt: str
    """Operands are {0}, {1}, {2}; the other fields are filled in `solve.bitvector`."""
    llvm: str
    """Instructions, one a line; the last defines the result. See `native.emitter`."""


def signed(bits: int, width: int) -> int:
    return bits - (1 << width) if bits >> (width - 1) else bits


def quotient(a: int, b: int) -> int:
    """Division that truncates toward zero."""
    if b == 0:
        return 0
    return abs(a) // abs(b) if (a < 0) == (b < 0) else -(abs(a) // abs(b))


def _signed_quotient(width: int, a: int, b: int) -> int:
    return quotient(signed(a, width), signed(b, width))


def _plain(name: str, evaluate: Callable[..., int]) -> Operator:
    return Operator(evaluate, f"(bv{name} {{0}} {{1}})", f"{name} {{t}} {{0}}, {{1}}")


def _shift(name: str, evaluate: Callable[..., int], beyond: str) -> Operator:
    llvm = f"""{{r}}.s = {name} {{t}} {{0}}, {{1}}
        {{r}}.z = {beyond}
        {{r}}.c = icmp ule {{t}} {{1}}, {{top}}
        select i1 {{r}}.c, {{t}} {{r}}.s, {{t}} {{r}}.z"""
    return Operator(evaluate, f"(bv{name} {{0}} {{1}})", llvm)


# These keep the hardware away from the divisors that can fault: 0, and -1 if signed.
_UDIV = """{r}.c = icmp eq {t} {1}, 0
    {r}.d = select i1 {r}.c, {t} 1, {t} {1}
    {r}.q = udiv {t} {0}, {r}.d
    select i1 {r}.c, {t} 0, {t} {r}.q"""
_SDIV = """{r}.n = add {t} {1}, 1
    {r}.c = icmp ule {t} {r}.n, 1
    {r}.d = select i1 {r}.c, {t} 1, {t} {1}
    {r}.a = select i1 {r}.c, {t} 0, {t} {0}
    {r}.q = sdiv {t} {r}.a, {r}.d
    {r}.m = mul {t} {0}, {1}
    select i1 {r}.c, {t} {r}.m, {t} {r}.q"""

OPERATORS = {
    "add": _plain("add", lambda w, a, b: a + b),
    "sub": _plain("sub", lambda w, a, b: a - b),
    "mul": _plain("mul", lambda w, a, b: a * b),
    "and": _plain("and", lambda w, a, b: a & b),
    "or": _plain("or", lambda w, a, b: a | b),
    "xor": _plain("xor", lambda w, a, b: a ^ b),
    "udiv": Operator(
        lambda w, a, b: quotient(a, b), "(ite (= {1} {zero}) {zero} (bvudiv {0} {1}))", _UDIV
    ),
    "sdiv": Operator(_signed_quotient, "(ite (= {1} {zero}) {zero} (bvsdiv {0} {1}))", _SDIV),
    "urem": Operator(
        lambda w, a, b: a - b * quotient(a, b),
        "(bvurem {0} {1})",
        _UDIV.replace("\n    select", "\n    {r}.e = select")
        + "\n{r}.p = mul {t} {r}.e, {1}\nsub {t} {0}, {r}.p",
    ),
    "srem": Operator(
        lambda w, a, b: a - b * _signed_quotient(w, a, b),
        "(bvsrem {0} {1})",
        _SDIV.replace("\n    select", "\n    {r}.e = select")
        + "\n{r}.p = mul {t} {r}.e, {1}\nsub {t} {0}, {r}.p",
    ),
    "shl": _shift("shl", lambda w, a, b: a << min(b, w), "and {t} {0}, 0"),
    "lshr": _shift("lshr", lambda w, a, b: a >> min(b, w), "and {t} {0}, 0"),
    "ashr": _shift("ashr", lambda w, a, b: signed(a, w) >> min(b, w), "ashr {t} {0}, {top}"),
    "ctlz": Operator(
        lambda w, a: w - a.bit_length(), "{ctlz}", "call {t} @llvm.ctlz.{t}({t} {0}, i1 false)"
    ),
    "zext": Operator(lambda w, a: a, "((_ zero_extend {added}) {0})", "zext {t} {0} to {u}"),
    "sext": Operator(
        lambda w, a: signed(a, w), "((_ sign_extend {added}) {0})", "sext {t} {0} to {u}"
    ),
    "trunc": Operator(lambda w, a: a, "((_ extract {top} 0) {0})", "trunc {t} {0} to {u}"),
    "eq": Operator(lambda w, a, b: a == b, "(= {0} {1})", "icmp eq {t} {0}, {1}"),
    "ult": Operator(lambda w, a, b: a < b, "(bvult {0} {1})", "icmp ult {t} {0}, {1}"),
    "slt": Operator(
        lambda w, a, b: signed(a, w) < signed(b, w), "(bvslt {0} {1})", "icmp slt {t} {0}, {1}"
    ),
    "ite": Operator(
        lambda w, c, a, b: a if c else b, "(ite {0} {1} {2})", "select i1 {0}, {u} {1}, {u} {2}"
    ),
}
COMMUTATIVE = frozenset({"add", "mul", "and", "or", "xor", "eq"})
COMPARISONS = frozenset({"eq", "ult", "slt"})
