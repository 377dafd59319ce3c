"""The instructions and intrinsics that have no Python operator, and control flow."""

import operator
from collections.abc import Callable, Sequence

from verify.errors import InputError
from verify.ir.model import Int, Operand, Struct
from verify.language.builder import Overflow, PathEnded, active
from verify.language.words import Like, Type, Word, alike, bit, condition, emit, operand, plain_type
from verify.spec.operations import Op, add, div, mul, rem, shl, sub

type Checked = tuple[Word, Word | bool]
"""A result and its overflow flag."""
_OPERATORS = {"div": "truediv", "rem": "mod", "shl": "lshift"}


def _intrinsic(name: str, word: Word) -> str:
    width = plain_type(word.type).width
    name = name.replace("?", "s" if word.signed else "u")
    return f"@llvm.{name}.i{width}" if isinstance(width, int) else f"@llvm.{name}"


def _among(op: Op, *allowed: Op) -> None:
    if op not in allowed:
        raise InputError(f"{op} is not one of {', '.join(map(str, allowed))}")


def plain(op: Op, a: Like, b: Like) -> Word:
    """The Python operator for `op`: wrapping arithmetic, a division, a shift or a comparison."""
    if op.arity != 2:
        raise InputError(f"{op} does not take two operands")
    result: Word = getattr(operator, _OPERATORS.get(op.name, op.name))(*alike(a, b))
    return result


def flagged(op: Op, a: Like, b: Like, *flags: str) -> Word:
    """An instruction with `nsw`, `nuw` or `exact`: poison where the flag's promise fails."""
    _among(op, add, sub, mul, shl, div)
    if unknown := set(flags) - ({"exact"} if op is div else {"nsw", "nuw"}):
        raise InputError(f"{op} takes no flag {min(unknown)!r}")
    x, y = alike(a, b)
    return emit(f"{'s' if x.signed else 'u'}div" if op is div else op.name, x.type, [x, y], flags)


def no_wrap(op: Op, a: Like, b: Like) -> Word:
    """Poison or undefined on overflow: `nsw` on a signed type, `nuw` on an unsigned one."""
    x, y = alike(a, b)
    return plain(op, x, y) if op in (div, rem) else flagged(op, x, y, "nsw" if x.signed else "nuw")


def overflowing(op: Op, a: Like, b: Like) -> tuple[Word, Word]:
    """The `with.overflow` intrinsic: the wrapped result, and whether it overflowed."""
    _among(op, add, sub, mul)
    x, y = alike(a, b)
    builder, pair = active(), Struct((operand(x).type, Int(1)))
    callee = _intrinsic(f"?{op.name}.with.overflow", x)
    both = Operand(pair, builder.emit("call", pair, [operand(x), operand(y)], callee=callee).name)
    result, flag = (
        builder.emit("extractvalue", pair.fields[i], [both], indices=(i,)) for i in (0, 1)
    )
    return Word(x.type, result.name), Word(bit, flag.name)


def saturating(op: Op, a: Like, b: Like) -> Word:
    """The `sat` intrinsic. Its shift is poison for a count of the width or more."""
    _among(op, add, sub, mul, shl)
    x, y = alike(a, b)
    if op is mul:
        return emit(
            "call", x.type, [x, y, Type(32, False)(0)], callee=_intrinsic("?mul.fix.sat", x)
        )
    return emit("call", x.type, [x, y], callee=_intrinsic(f"?{op.name}.sat", x))


def minimum(a: Like, b: Like) -> Word:
    x, y = alike(a, b)
    return emit("call", x.type, [x, y], callee=_intrinsic("?min", x))


def maximum(a: Like, b: Like) -> Word:
    x, y = alike(a, b)
    return emit("call", x.type, [x, y], callee=_intrinsic("?max", x))


def leading_zeros(a: Word) -> Word:
    """The width, for zero."""
    return emit("call", a.type, [a, bit(0)], callee=_intrinsic("ctlz", a))


def freeze(a: Word) -> Word:
    return emit("freeze", a.type, [a])


def select(test: Word | bool, a: Like, b: Like) -> Word:
    x, y = alike(a, b)
    return emit("select", x.type, [condition(test), x, y])


def raise_if(test: Word | bool) -> None:
    """Short for `if test: raise Overflow`."""
    if not active().may_catch():
        active().signal_if(operand(condition(test)))  # This spares a second run of the function.
    elif condition(test):
        raise Overflow


def loop(
    repeats: Callable[..., Word | bool], step: Callable[..., Sequence[Word]], /, **initial: Word
) -> tuple[Word, ...]:
    """While `repeats(*values)`, set the values to `step(*values)`. Returns the last values."""
    builder = active()
    before, (header,) = builder.label, builder.emit("br", labels=("",)).labels
    builder.enter(header)
    phis = []
    for name, word in initial.items():
        phis.append(builder.emit("phi", operand(word).type, [operand(word)], labels=(before,)))
        if phis[-1].name.startswith("%t."):
            phis[-1].name = f"%{name}{phis[-1].name[2:]}"
    values = tuple(
        Word(word.type, phi.name) for word, phi in zip(initial.values(), phis, strict=True)
    )
    if not repeats(*values):
        return values
    for phi, old, new in zip(phis, values, step(*values), strict=True):
        phi.operands += (operand(alike(old, new)[1]),)
        phi.labels += (builder.label,)
    builder.emit("br", labels=(header,))
    raise PathEnded
