"""The meaning of each integer instruction and intrinsic, at any width, symbolic ones included.

A rule sees plain bits. Poison in an operand makes the result poison without its help.
"""

from collections.abc import Callable, Sequence

from verify.ir.model import Instruction, Int
from verify.lift.state import State
from verify.lift.values import Datum
from verify.spec.claim import Value
from verify.terms.build import (
    binary,
    concatenate,
    equal,
    extend,
    extract,
    is_negative,
    is_zero,
    ite,
    less,
    truncate,
)
from verify.terms.exact import Exact
from verify.terms.graph import FALSE, Term, apply, const
from verify.terms.numbers import Number, concrete

type Meaning = Callable[..., Datum]
"""From the state, the instruction, the name it was found under, and the operands' bits."""
INTEGER_OPERATIONS: dict[str, Meaning] = {}
_EXACT = {"add": Exact.plus, "sub": Exact.minus, "mul": Exact.times}


def _means(*names: str) -> Callable[[Meaning], Meaning]:
    def register(meaning: Meaning) -> Meaning:
        INTEGER_OPERATIONS.update(dict.fromkeys(names, meaning))
        return meaning

    return register


def _both_signs(pattern: str, *operations: str) -> list[str]:
    return [pattern.format(sign + operation) for sign in "su" for operation in operations]


def _exact(operation: str, a: Term, b: Term, signed: bool) -> Exact:
    return _EXACT[operation](Exact(a, signed), Exact(b, signed))


def _no_wrap(flags: Instruction, wraps: Callable[[bool], Term]) -> Term:
    """The poison of `nsw` and `nuw`, given when the operation wraps in each signedness."""
    signed = wraps(True) if "nsw" in flags.attributes else FALSE
    return signed | wraps(False) if "nuw" in flags.attributes else signed


def _result_width(instruction: Instruction) -> Number:
    assert isinstance(instruction.type, Int)
    return instruction.type.width


def _lowest(a: Term) -> Term:
    return a.like(-1 << (a.width - 1))


def _too_far(count: Term) -> Term:
    return less(count.like(count.width - 1), count, False)


def _shifted_out(a: Term, count: Term, signed: bool) -> Term:
    return ~equal(binary("ashr" if signed else "lshr", binary("shl", a, count), count), a)


@_means("add", "sub", "mul")
def _ring(state: State, it: Instruction, name: str, a: Term, b: Term) -> Datum:
    wraps = _no_wrap(it, lambda signed: _exact(name, a, b, signed).outside(a.width, signed))
    return Value(binary(name, a, b), wraps)


@_means("udiv", "sdiv", "urem", "srem")
def _division(state: State, it: Instruction, name: str, a: Term, b: Term) -> Datum:
    state.undefined_if(is_zero(b))
    if name[0] == "s":
        state.undefined_if(equal(a, _lowest(a)) & equal(b, b.like(-1)))
    inexact = ~is_zero(binary(f"{name[0]}rem", a, b)) if "exact" in it.attributes else FALSE
    return Value(binary(name, a, b), inexact)


def dividing_by_poison(name: str, operands: Sequence[Value]) -> Term:
    """Poison may be any value, so it is undefined wherever some value would be."""
    if name not in ("udiv", "sdiv", "urem", "srem"):
        return FALSE
    a, b = operands
    return b.poison | (a.poison & equal(b.bits, b.bits.like(-1)) if name[0] == "s" else FALSE)


@_means("shl")
def _shift_left(state: State, it: Instruction, name: str, a: Term, b: Term) -> Datum:
    wraps = _no_wrap(it, lambda signed: _shifted_out(a, b, signed))
    return Value(binary(name, a, b), _too_far(b) | wraps)


@_means("lshr", "ashr")
def _shift_right(state: State, it: Instruction, name: str, a: Term, b: Term) -> Datum:
    result = binary(name, a, b)
    inexact = ~equal(binary("shl", result, b), a) if "exact" in it.attributes else FALSE
    return Value(result, _too_far(b) | inexact)


@_means("and", "or", "xor")
def _bitwise(state: State, it: Instruction, name: str, a: Term, b: Term) -> Datum:
    return Value(binary(name, a, b), ~is_zero(a & b) if "disjoint" in it.attributes else FALSE)


@_means("icmp")
def _compare(state: State, it: Instruction, name: str, a: Term, b: Term) -> Datum:
    predicate = next(word for word in it.attributes if word != "samesign")
    if predicate in ("eq", "ne"):
        holds = equal(a, b)
    else:
        holds = less(*((a, b) if predicate[1:] in ("lt", "ge") else (b, a)), predicate[0] == "s")
    mixed = is_negative(a) ^ is_negative(b) if "samesign" in it.attributes else FALSE
    return Value(~holds if predicate[-1] == "e" else holds, mixed)


@_means("zext", "sext")
def _extend(state: State, it: Instruction, name: str, a: Term) -> Datum:
    negative = is_negative(a) if "nneg" in it.attributes else FALSE
    return Value(extend(a, _result_width(it), name == "sext"), negative)


@_means("trunc")
def _truncate(state: State, it: Instruction, name: str, a: Term) -> Datum:
    width = _result_width(it)
    wraps = _no_wrap(it, lambda signed: Exact(a, signed).outside(width, signed))
    return Value(truncate(a, width), wraps)


@_means(*_both_signs("llvm.{}.with.overflow", "add", "sub", "mul"))
def _with_overflow(state: State, it: Instruction, name: str, a: Term, b: Term) -> Datum:
    operation, signed = name[6:9], name[5] == "s"
    overflow = _exact(operation, a, b, signed).outside(a.width, signed)
    return [Value(binary(operation, a, b)), Value(overflow)]


@_means(*_both_signs("llvm.{}.sat", "add", "sub"))
def _saturating(state: State, it: Instruction, name: str, a: Term, b: Term) -> Datum:
    signed = name[5] == "s"
    return Value(_exact(name[6:9], a, b, signed).clamped(a.width, signed))


@_means(*_both_signs("llvm.{}.sat", "shl"))
def _saturating_shift(state: State, it: Instruction, name: str, a: Term, b: Term) -> Datum:
    signed = name[5] == "s"
    bound = ite(is_negative(a), _lowest(a), ~_lowest(a)) if signed else a.like(-1)
    return Value(ite(_shifted_out(a, b, signed), bound, binary("shl", a, b)), _too_far(b))


@_means(*_both_signs("llvm.{}.fix", "mul"), *_both_signs("llvm.{}.fix.sat", "mul"))
def _fixed_point(state: State, it: Instruction, name: str, a: Term, b: Term, scale: Term) -> Datum:
    signed, places = name[5] == "s", concrete(scale.value)
    result = _exact("mul", a, b, signed)
    if places:
        product = result.bits
        down = Exact(binary("ashr" if signed else "lshr", product, product.like(places)), signed)
        # The direction of rounding is left to the target.
        up = ~is_zero(truncate(product, places)) & state.choice("rounding", 1)
        result = down.plus(Exact(up, False))
    if name.endswith(".sat"):
        return Value(result.clamped(a.width, signed))
    state.undefined_if(result.outside(a.width, signed))
    return Value(result.wrapped(a.width))


@_means(*_both_signs("llvm.{}", "min", "max"))
def _extreme(state: State, it: Instruction, name: str, a: Term, b: Term) -> Datum:
    return Value(ite(less(a, b, name[5] == "s"), *((a, b) if name.endswith("min") else (b, a))))


@_means(*_both_signs("llvm.{}", "cmp"))
def _three_way(state: State, it: Instruction, name: str, a: Term, b: Term) -> Datum:
    below, same, above = (const(value, _result_width(it)) for value in (-1, 0, 1))
    return Value(ite(less(a, b, name[5] == "s"), below, ite(equal(a, b), same, above)))


@_means("llvm.abs")
def _magnitude(state: State, it: Instruction, name: str, a: Term, min_is_poison: Term) -> Datum:
    return Value(ite(is_negative(a), -a, a), min_is_poison & equal(a, _lowest(a)))


@_means("llvm.ctlz", "llvm.cttz")
def _zeros(state: State, it: Instruction, name: str, a: Term, zero_is_poison: Term) -> Datum:
    if name == "llvm.ctlz":
        count = apply("ctlz", a.width, a)
    else:
        count = a.like(a.width) - apply("ctlz", a.width, ~a & (a - a.like(1)))
    return Value(count, zero_is_poison & is_zero(a))


def _pieces(a: Term, size: int) -> list[Term]:
    return [extract(a, offset, size) for offset in range(0, concrete(a.width), size)]


@_means("llvm.ctpop")
def _population(state: State, it: Instruction, name: str, a: Term) -> Datum:
    return Value(sum((extend(bit, a.width, False) for bit in _pieces(a, 1)), start=a.like(0)))


@_means("llvm.bswap", "llvm.bitreverse")
def _reversed(state: State, it: Instruction, name: str, a: Term) -> Datum:
    return Value(concatenate(_pieces(a, 8 if name == "llvm.bswap" else 1)[::-1]))


@_means("llvm.fshl", "llvm.fshr")
def _funnel(state: State, it: Instruction, name: str, a: Term, b: Term, count: Term) -> Datum:
    count = binary("urem", count, a.like(a.width))
    left = count if name == "llvm.fshl" else a.like(a.width) - count
    return Value(binary("shl", a, left) | binary("lshr", b, a.like(a.width) - left))


@_means("llvm.expect", "llvm.expect.with.probability", "llvm.ssa.copy")
def _identity(state: State, it: Instruction, name: str, a: Term, *hints: Term) -> Datum:
    return Value(a)
