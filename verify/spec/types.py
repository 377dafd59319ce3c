"""Integer types of any width and signedness."""

import re
from typing import NamedTuple

from verify.errors import InputError
from verify.terms.numbers import Number, concrete

STANDARD_WIDTHS = (8, 16, 32, 64, 128)
WIDEST = 4096


class IntType(NamedTuple):
    width: Number
    signed: bool

    @staticmethod
    def parse(text: str) -> IntType:
        match = re.fullmatch(r"([iu])([1-9][0-9]{0,8})", text.strip().lower())
        if not match or int(match[2]) > WIDEST:
            raise InputError(
                f"{text!r} is not an integer type such as i8 or u64 (1 to {WIDEST} bits)"
            )
        return IntType(int(match[2]), match[1] == "i")

    @property
    def min(self) -> int:
        return -1 << (concrete(self.width) - 1) if self.signed else 0

    @property
    def max(self) -> int:
        return (1 << (concrete(self.width) - self.signed)) - 1

    def wrap(self, value: int) -> int:
        """The value of this type that has the same low bits."""
        modulus = 1 << concrete(self.width)
        offset = modulus >> 1 if self.signed else 0
        return (value + offset) % modulus - offset

    def boundary_values(self) -> list[int]:
        """Where faults gather, plainest first."""
        width = concrete(self.width)
        half, root = 1 << (width - 1), 1 << (width // 2)
        values = (0, 1, -1, half, half - 1, 2, root, half + 1, -2)
        return list(dict.fromkeys(map(self.wrap, values)))

    def __str__(self) -> str:
        width = self.width if isinstance(self.width, int) else f"({self.width})"
        return f"{'i' if self.signed else 'u'}{width}"


BOOLEAN = IntType(1, False)
