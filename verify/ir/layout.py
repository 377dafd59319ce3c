"""Sizes, alignments and byte order, from a module's data layout."""

import re

from verify.errors import Unsupported
from verify.ir.model import POINTER, Array, Int, Struct, Type
from verify.terms.numbers import concrete

_FLOAT_BYTES = {"half": 2, "bfloat": 2, "float": 4, "double": 8}


class Layout:
    def __init__(self, text: str = "") -> None:
        self.big_endian = "E" in text.split("-")
        self._integers = {1: 1, 8: 1, 16: 2, 32: 4, 64: 4}
        for width, align in re.findall(r"(?:^|-)i(\d+):(\d+)", text):
            self._integers[int(width)] = int(align) // 8
        pointer = re.search(r"(?:^|-)p0?:(\d+):(\d+)(?::\d+:(\d+))?", text)
        self.pointer_bytes = int(pointer[1]) // 8 if pointer else 8
        self.index_width = int(pointer[3] or pointer[1]) if pointer else 64
        self._pointer_align = int(pointer[2]) // 8 if pointer else 8
        double = re.search(r"(?:^|-)f64:(\d+)", text)
        self._float_align = {**_FLOAT_BYTES, "double": int(double[1]) // 8 if double else 8}
        self.text = text

    def alignment(self, type: Type) -> int:
        if isinstance(type, Int):
            wide_enough = [width for width in self._integers if width >= concrete(type.width)]
            return self._integers[min(wide_enough, default=max(self._integers))]
        if isinstance(type, Array):
            return self.alignment(type.element)
        if isinstance(type, Struct):
            return 1 if type.packed else max(map(self.alignment, type.fields), default=1)
        if type != POINTER and type not in _FLOAT_BYTES:
            raise Unsupported(f"the type {type} is not supported")
        return self._pointer_align if type == POINTER else self._float_align[type]

    def stored_size(self, type: Type) -> int:
        return (concrete(type.width) + 7) // 8 if isinstance(type, Int) else self.size(type)

    def size(self, type: Type) -> int:
        """The distance between neighbours in an array."""
        align = self.alignment(type)
        if isinstance(type, Int):
            return _rounded(self.stored_size(type), align)
        if isinstance(type, Array):
            return type.length * self.size(type.element)
        if isinstance(type, Struct):
            end = self.offsets(type)[-1] + self.size(type.fields[-1]) if type.fields else 0
            return _rounded(end, align)
        return _FLOAT_BYTES.get(type, self.pointer_bytes)

    def offsets(self, type: Type) -> list[int]:
        if isinstance(type, Array):
            size = self.size(type.element)
            return [index * size for index in range(type.length)]
        assert isinstance(type, Struct)
        offsets, end = [], 0
        for field in type.fields:
            offsets.append(end if type.packed else _rounded(end, self.alignment(field)))
            end = offsets[-1] + self.size(field)
        return offsets


def _rounded(size: int, align: int) -> int:
    return -(-size // align) * align
