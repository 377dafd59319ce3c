"""Widths as a strategy sees them: numbers that it may compare, but not look inside."""

from collections.abc import Mapping
from typing import NamedTuple, NoReturn

from verify.errors import Unsupported
from verify.terms.numbers import Number, as_linear, from_linear, is_linear
from verify.terms.region import Constraint

_MOST_RESIDUES = 16


class Refinement(NamedTuple):
    constraints: tuple[Constraint, ...] = ()
    substitution: Mapping[str, Number] = {}


class Split(BaseException):
    """The answer depends on the widths. The strategy is run again on each of these cases."""

    def __init__(self, *cases: Refinement) -> None:
        self.cases = cases


interruptions: list[BaseException] = []
"""Raised again when the strategy ends, in case it caught them."""


def _interrupt(error: BaseException) -> NoReturn:
    interruptions.append(error)
    raise error


def _not_negative(number: Number) -> bool:
    if number >= 0 or number < 0:
        return number >= 0
    if not is_linear(number):
        _interrupt(Unsupported("the strategy compares a power of a width"))
    _interrupt(Split(Refinement((as_linear(number),)), Refinement((as_linear(-1 - number),))))


def number_of(value: Width | int) -> Number:
    return value._number if isinstance(value, Width) else value


class Width:
    __slots__ = ("_number",)

    def __init__(self, number: Number) -> None:
        self._number = number

    def _plain(self, use: str) -> int:
        if not isinstance(self._number, int):
            _interrupt(Unsupported(f"the strategy uses a width {use}"))
        return self._number

    def __index__(self) -> int:
        return self._plain("as a plain integer")

    def __hash__(self) -> int:
        return hash(self._plain("as a key"))

    def __format__(self, specification: str) -> str:
        return format(self._plain("as text"), specification)

    def __repr__(self) -> str:
        return format(self)

    def __bool__(self) -> bool:
        return self != 0

    def __add__(self, other: Width | int) -> Width:
        return Width(self._number + number_of(other)) if _is_number(other) else NotImplemented

    def __mul__(self, other: Width | int) -> Width:
        if not _is_number(other):
            return NotImplemented
        factor = number_of(other)
        return Width(factor * (self._number if isinstance(factor, int) else self._plain("squared")))

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Width:
        return Width(-self._number)

    def __sub__(self, other: Width | int) -> Width:
        return self + -other if _is_number(other) else NotImplemented

    def __rsub__(self, other: int) -> Width:
        return -self + other

    def __rlshift__(self, value: int) -> Width:
        if self < 0:
            raise ValueError("negative shift count")
        return Width(value << (self._number if is_linear(self._number) else int(self)))

    def __rpow__(self, base: int) -> Width:
        return 1 << self if base == 2 else Width(base ** int(self))

    def __divmod__(self, divisor: Width | int) -> tuple[Width, Width]:
        size = int(divisor)
        linear, constant = as_linear(self._number if is_linear(self._number) else int(self))
        for name, factor in linear:
            if factor % size:
                if not 0 < size <= _MOST_RESIDUES:
                    self._plain(f"modulo {size}")
                parts = (from_linear(((name, size),), residue) for residue in range(size))
                _interrupt(Split(*(Refinement(substitution={name: part}) for part in parts)))
        scaled = tuple((name, factor // size) for name, factor in linear)
        return Width(from_linear(scaled, constant // size)), Width(constant % size)

    def __floordiv__(self, divisor: Width | int) -> Width:
        return divmod(self, divisor)[0]

    def __mod__(self, divisor: Width | int) -> Width:
        return divmod(self, divisor)[1]

    def __ge__(self, other: Width | int) -> bool:
        return (
            _not_negative(self._number - number_of(other)) if _is_number(other) else NotImplemented
        )

    def __le__(self, other: Width | int) -> bool:
        return (
            _not_negative(number_of(other) - self._number) if _is_number(other) else NotImplemented
        )

    def __gt__(self, other: Width | int) -> bool:
        return not self <= other if _is_number(other) else NotImplemented

    def __lt__(self, other: Width | int) -> bool:
        return not self >= other if _is_number(other) else NotImplemented

    def __eq__(self, other: object) -> bool:
        return self >= other and self <= other if isinstance(other, Width | int) else NotImplemented


def _is_number(value: object) -> bool:
    return isinstance(value, Width | int)
