"""MLton's checked primitives, before and after pull request 273 replaced transfers by predicates.

Sources: MLton/mlton, `runtime/basis/Word/Word-check.h` (tag on-20180207-release), `Word-ops.h`,
`llvm-codegen.fun`, `amd64-mlton.fun` and `amd64-simplify.fun`.
"""

from verify import (
    Checked,
    Op,
    Overflow,
    Type,
    Types,
    Word,
    add,
    mul,
    neg,
    no_wrap,
    overflowing,
    plain,
    raise_if,
    require,
    strategy,
    sub,
    u32,
)

ARITHMETIC = [add, sub, mul]


@strategy(ops=ARITHMETIC)
def old_test(op: Op, a: Word, b: Word) -> Word:
    """The old C runtime: an explicit test that can't itself overflow, then the operation."""
    require(a.signed or op is not sub)
    if op is mul:
        overflows = _product_overflows(a, b)
    elif op is add:
        overflows = _sum_overflows(b, a)
    else:
        overflows = a > no_wrap(add, a.max, b) if b <= 0 else a < no_wrap(add, a.min, b)
    raise_if(overflows)
    return no_wrap(op, a, b)


@strategy(ops=[add, sub])
def old_test_constant_first(op: Op, a: Word, b: Word) -> Word:
    """The old C runtime's variant for a constant left operand, which branches on that operand."""
    require(a.signed or op is not sub)
    if op is add:
        raise_if(_sum_overflows(a, b))
    else:
        raise_if(b < no_wrap(sub, a, a.max) if a >= 0 else b > no_wrap(sub, a, a.min))
    return no_wrap(op, a, b)


@strategy(ops=[neg], types=Types.SIGNED)
def old_test_neg(a: Word) -> Word:
    """The old C runtime's negation."""
    raise_if(a == a.min)
    return no_wrap(sub, 0, a)


def _sum_overflows(known: Word, other: Word) -> Word:
    if not known.signed or known >= 0:
        return other > no_wrap(sub, known.max, known)
    return other < no_wrap(sub, known.min, known)


def _product_overflows(a: Word, b: Word) -> Word | bool:
    if a == 0 or b == 0:
        return False
    if not a.signed:
        return a > a.max / b
    if a > 0:
        return a > a.max / b if b > 0 else b < a.min / a
    return a < a.min / b if b > 0 else b < a.max / a


@strategy(ops=ARITHMETIC)
def transfer(op: Op, a: Word, b: Word) -> Word:
    """The old Arith transfer: operate in place, and branch on the flag to success or overflow."""
    result, overflow = overflowing(op, a, b)
    if overflow:
        raise Overflow
    return result


@strategy(ops=ARITHMETIC, contract="predicate")
def predicate(op: Op, a: Word, b: Word) -> Word:
    """The `?` form from the LLVM code generator: the intrinsic's bit, widened to a 32-bit bool."""
    return overflowing(op, a, b)[1].to(u32) != 0


@strategy(ops=[neg], contract="predicate")
def predicate_neg(a: Word) -> Word:
    """The `?` form of negation, which subtracts from zero."""
    return overflowing(sub, 0, a)[1]


@strategy(ops=ARITHMETIC, contract="overflowing")
def builtin(op: Op, a: Word, b: Word) -> Checked:
    """The C code generator's `__builtin_*_overflow`: compute exactly, cast, and compare."""
    exact_type = Type(2 * a.width + 1, True)
    exact = plain(op, a.to(exact_type), b.to(exact_type))
    return exact.to(a.type), exact.to(a.type).to(exact_type) != exact


@strategy(ops=ARITHMETIC, contract="wrapping")
def unchecked(op: Op, a: Word, b: Word) -> Word:
    """The `!` form."""
    return plain(op, a, b)


@strategy(ops=ARITHMETIC)
def operation_first(op: Op, a: Word, b: Word) -> Word:
    """The `$` form as the Basis Library has it: the operation, then its predicate."""
    result: Word = unchecked(op, a, b)
    raise_if(predicate(op, a, b))
    return result


@strategy(ops=ARITHMETIC)
def predicate_first(op: Op, a: Word, b: Word) -> Word:
    """The `$` form in the other order, which lets the result take an operand's register."""
    overflow = predicate(op, a, b)
    result: Word = unchecked(op, a, b)
    raise_if(overflow)
    return result


@strategy(ops=[neg])
def checked_neg(a: Word) -> Word:
    """The `$` form of negation."""
    result = -a
    raise_if(predicate_neg(a))
    return result


def _bare_operator(detect_overflow: bool, op: Op, a: Word, b: Word) -> Word:
    result: Word = (operation_first if detect_overflow else unchecked)(op, a, b)
    return result


@strategy(ops=ARITHMETIC)
def detection_on(op: Op, a: Word, b: Word) -> Word:
    """The bare operator with `MLton.detectOverflow` true."""
    return _bare_operator(True, op, a, b)


@strategy(ops=ARITHMETIC, contract="wrapping")
def detection_off(op: Op, a: Word, b: Word) -> Word:
    """The bare operator with `MLton.detectOverflow` false."""
    return _bare_operator(False, op, a, b)


@strategy(ops=[mul], types=Types.SIGNED, given=lambda a, b: (b >= -2) & (b <= 2) & (b != 0))
def times_constant(a: Word, b: Word) -> Word:
    """The peephole for a factor of ±1 or ±2 before a branch on overflow: negate, then double."""
    require(a.width >= 3)
    result = a
    if b < 0:
        result = transfer(sub, a.type(0), result)
    if b == 2 or b == -2:
        result = transfer(add, result, result)
    return result
