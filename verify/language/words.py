"""Typed values. Each operator emits the IR instruction of the same meaning."""

from collections.abc import Callable, Sequence
from typing import NoReturn

from verify.errors import InputError
from verify.ir.model import Int, Operand
from verify.language.builder import active
from verify.language.widths import Width, number_of
from verify.spec.types import WIDEST, IntType
from verify.terms.exact import bounds
from verify.terms.numbers import Number


class NotCovered(BaseException):
    pass


def require(condition: bool) -> None:
    """Leave out the types for which a condition on widths and signedness is false."""
    if isinstance(condition, Word):
        raise InputError("require() is for conditions on types; use given= for values")
    if not condition:
        raise NotCovered


class Type:
    """An integer type. Call it for a constant, which wraps into its range."""

    __slots__ = ("_type",)

    def __init__(self, width: Width | int, signed: bool) -> None:
        require(width >= 1)
        self._type = IntType(number_of(width), bool(signed))
        if self._type.width > 2 * WIDEST:
            raise InputError(f"a type is wider than the limit of {2 * WIDEST} bits")

    @property
    def width(self) -> Width:
        return Width(self._type.width)

    @property
    def signed(self) -> bool:
        return self._type.signed

    @property
    def min(self) -> Word:
        return self(Width(bounds(*self._type)[0]))

    @property
    def max(self) -> Word:
        return self(Width(bounds(*self._type)[1]))

    def __call__(self, value: Width | int) -> Word:
        number = number_of(value)
        if isinstance(number, int) and isinstance(self._type.width, int):
            number = self._type.wrap(number)
        return Word(self, number)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Type) and self.signed == other.signed and self.width == other.width

    def __hash__(self) -> int:
        return hash((self.width, self.signed))

    def __repr__(self) -> str:
        return f"{'i' if self.signed else 'u'}{self.width}"


def plain_type(type: Type) -> IntType:
    return type._type


type Like = Word | Width | int


def _arithmetic(
    unsigned: str, signed: str = "", swap: bool = False
) -> Callable[[Word, Like], Word]:
    def method(self: Word, other: Like) -> Word:
        a, b = alike(other, self) if swap else alike(self, other)
        return emit(signed if signed and a.signed else unsigned, a.type, [a, b])

    return method


def _comparison(predicate: str) -> Callable[[Word, Like], Word]:
    def method(self: Word, other: Like) -> Word:
        a, b = alike(self, other)
        sign = "" if predicate in ("eq", "ne") else "s" if a.signed else "u"
        return emit("icmp", bit, [a, b], [sign + predicate])

    return method


def _refused(advice: str) -> Callable[..., NoReturn]:
    def method(*operands: object) -> NoReturn:
        raise InputError(advice)

    return method


class Word:
    """`+ - *` wrap. `/ %` truncate, and like `<< >>` are undefined or poison where LLVM's are.

    A comparison gives a `bit`. Python's `if`, `and`, `or` and `not` branch on one.
    """

    __slots__ = ("_value", "type")

    def __init__(self, type: Type, value: str | Number) -> None:
        self.type = type
        self._value = value

    @property
    def width(self) -> Width:
        return self.type.width

    @property
    def signed(self) -> bool:
        return self.type.signed

    @property
    def min(self) -> Word:
        return self.type.min

    @property
    def max(self) -> Word:
        return self.type.max

    def to(self, type: Type) -> Word:
        """Extend by this word's own signedness, or truncate, or just read the bits anew."""
        old, new = plain_type(self.type), plain_type(type)
        if isinstance(self._value, int) and all(isinstance(t.width, int) for t in (old, new)):
            return type(self._value)
        if type.width == self.width:
            return Word(type, self._value)
        opcode = "trunc" if type.width < self.width else "sext" if self.signed else "zext"
        return emit(opcode, type, [self])

    def as_signed(self, signed: bool = True) -> Word:
        return self.to(Type(self.width, signed))

    def as_unsigned(self) -> Word:
        return self.as_signed(False)

    __add__, __radd__ = _arithmetic("add"), _arithmetic("add", swap=True)
    __sub__, __rsub__ = _arithmetic("sub"), _arithmetic("sub", swap=True)
    __mul__, __rmul__ = _arithmetic("mul"), _arithmetic("mul", swap=True)
    __and__ = __rand__ = _arithmetic("and")
    __or__ = __ror__ = _arithmetic("or")
    __xor__ = __rxor__ = _arithmetic("xor")
    __truediv__, __rtruediv__ = _arithmetic("udiv", "sdiv"), _arithmetic("udiv", "sdiv", swap=True)
    __mod__, __rmod__ = _arithmetic("urem", "srem"), _arithmetic("urem", "srem", swap=True)
    __lshift__, __rlshift__ = _arithmetic("shl"), _arithmetic("shl", swap=True)
    __rshift__, __rrshift__ = _arithmetic("lshr", "ashr"), _arithmetic("lshr", "ashr", swap=True)
    __lt__, __le__, __gt__, __ge__ = map(_comparison, ("lt", "le", "gt", "ge"))
    __eq__, __ne__ = _comparison("eq"), _comparison("ne")  # type: ignore[assignment]

    __floordiv__ = __rfloordiv__ = _refused("words divide with /, which truncates")
    __abs__ = _refused("for abs(x), write select(x < 0, -x, x)")
    __pow__ = __rpow__ = _refused("for a power of two, write 1 << n")

    def __neg__(self) -> Word:
        return 0 - self

    def __invert__(self) -> Word:
        return self ^ -1

    def __bool__(self) -> bool:
        return active().branch(operand(condition(self)))


bit = Type(1, False)


def operand(word: Word) -> Operand:
    return Operand(Int(plain_type(word.type).width), word._value)


def condition(value: Word | bool) -> Word:
    if isinstance(value, bool):
        return bit(value)
    if not isinstance(value, Word) or plain_type(value.type).width != 1:
        raise InputError("a condition must be a bit, such as `x != 0`")
    return value


def alike(a: Like, b: Like) -> tuple[Word, Word]:
    """Two words of one type. A number takes the type of the other."""
    if isinstance(a, Word) and isinstance(b, Word):
        if a.type is not b.type and a.type != b.type:
            types = f"{plain_type(a.type)} and {plain_type(b.type)}"
            raise InputError(f"the operands are {types}; convert one with .to()")
        return a, b
    if isinstance(a, Word) and isinstance(b, Width | int):
        return a, a.type(b)
    if isinstance(b, Word) and isinstance(a, Width | int):
        return b.type(a), b
    raise InputError(f"expected a word, not {type(a).__name__} and {type(b).__name__}")


def emit(
    opcode: str, type: Type, words: Sequence[Word], flags: Sequence[str] = (), callee: str = ""
) -> Word:
    result, operands = Int(plain_type(type).width), [operand(word) for word in words]
    return Word(type, active().emit(opcode, result, operands, flags, callee=callee).name)
