"""Small programs in IR that call lowerings by name. No input of theirs overflows."""

import struct
from collections.abc import Callable, Sequence
from random import Random
from typing import NamedTuple

from verify.spec.contracts import Spec
from verify.spec.types import IntType
from verify.terms.numbers import concrete

KERNEL, CONTEXT = "kernel", "context"
_ROWS, _ROW_BYTES, _UNROLLED = 256, 64, 8
"""The rows fit the first-level cache."""
_LOOP_DEPTH, _LOOP_COUNT = 4, 10
_MATRIX = 16


class Benchmark(NamedTuple):
    ir: str
    """Defines `void @kernel(ptr data, i64 repeats)`, and for a context `@context`."""
    data: bytes
    units: int
    """How much work one repeat does."""
    needs: Sequence[str]
    """The lowerings that it calls."""


class Context(NamedTuple):
    unit: str
    strategies: tuple[str, ...]
    """Those compared unless others are named. The first is the base of the ratios."""
    benchmark: Callable[[IntType], Benchmark]


def _loop(name: str, type: str, count: str, body: str, step: str = "") -> str:
    """`step` computes the next value of the counter."""
    return f"""
      store {type} 0, ptr %{name}.at
      br label %{name}.test
    {name}.test:
      %{name} = load {type}, ptr %{name}.at
      %{name}.more = icmp ne {type} %{name}, {count}
      br i1 %{name}.more, label %{name}.body, label %{name}.done
    {name}.body:
      {body}
      %{name}.next = {step or f"add {type} %{name}, 1"}
      store {type} %{name}.next, ptr %{name}.at
      br label %{name}.test
    {name}.done:"""


def _variables(*names: str) -> str:
    return "\n".join(f"%{name}.at = alloca i128" for name in names)


def _kernel(body: str, start: str = "", carried: str = "i64") -> str:
    return f"""
    define void @{KERNEL}(ptr %data, i64 %repeats) nounwind {{
      {_variables("repeat", "row", "carried")}
      store {carried} 0, ptr %carried.at
      {_loop("repeat", "i64", "%repeats", start + body)}
      ret void
    }}"""


def _over_rows(each: Callable[[str], str]) -> str:
    """`each` is given a prefix for its names; the row is at the prefix itself."""
    rows = (
        f"%r{i}.index = add i64 %row, {i}\n"
        f"%r{i} = getelementptr [{_ROW_BYTES} x i8], ptr %data, i64 %r{i}.index\n{each(f'%r{i}')}\n"
        for i in range(_UNROLLED)
    )
    return _loop("row", "i64", str(_ROWS), "".join(rows), f"add i64 %row, {_UNROLLED}")


def _field(name: str, type: str, row: str, offset: int) -> str:
    return (
        f"{name}.at = getelementptr i8, ptr {row}, i64 {offset}\n"
        f"{name} = load volatile {type}, ptr {name}.at, align 1\n"
    )


def _kept(value: str, row: str) -> str:
    return f"{row}.out = getelementptr i8, ptr {row}, i64 48\nstore volatile {value}, ptr {row}.out"


def _called(spec: Spec, row: str) -> str:
    operands = ", ".join(f"i{t.width} {row}.x{i}" for i, t in enumerate(spec.operands))
    return f"{row}.result = call i{spec.result.width} @{spec.name}({operands})\n"


def _operands(spec: Spec, row: str, first: int = 0) -> str:
    types = list(enumerate(spec.operands))[first:]
    return "".join(_field(f"{row}.x{i}", f"i{t.width}", row, 16 * i) for i, t in types)


def _rows(spec: Spec) -> bytes:
    """Operands of every magnitude, then what turns the row before's result into the first."""
    random, data, before = Random(spec.name), bytearray(), 0
    while len(data) < _ROWS * _ROW_BYTES:
        operands = [
            random.randint(t.min, t.max) >> random.randrange(concrete(t.width))
            for t in spec.operands
        ]
        signals, result = spec.on_integers(operands)
        if not signals and result is not None:
            fields = (operands[0], operands[-1], operands[0] ^ before, 0)
            data += b"".join((each % (1 << 128)).to_bytes(16, "little") for each in fields)
            before = result % (1 << concrete(spec.result.width))
    return bytes(data)


def throughput(spec: Spec) -> Benchmark:
    """Independent operations, from memory to memory."""

    def each(row: str) -> str:
        result = f"i{spec.result.width} {row}.result"
        return _operands(spec, row) + _called(spec, row) + _kept(result, row)

    return Benchmark(_kernel(_over_rows(each)), _rows(spec), _ROWS, [spec.name])


def latency(spec: Spec) -> Benchmark:
    """Each first operand is the result before it, after one xor that LLVM can't see through."""
    width = concrete(spec.operands[0].width)
    word, result = f"i{width}", f"i{spec.result.width}"

    def each(row: str) -> str:
        return f"""{_operands(spec, row, 1)}{_field(f"{row}.key", word, row, 32)}
          {row}.before = load {word}, ptr %carried.at
          {row}.mixed = xor {word} {row}.before, {row}.key
          {row}.x0 = call {word} @opaque({word} {row}.mixed)
          {_called(spec, row)}
          {row}.wide = zext {result} {row}.result to i256
          {row}.carried = trunc i256 {row}.wide to {word}
          store {word} {row}.carried, ptr %carried.at"""

    # The first key expects zero. Reaching it through the last result keeps one chain throughout.
    restart = f"""%last = load {word}, ptr %carried.at
      %same = call {word} @opaque({word} %last)
      %zero = xor {word} %same, %last
      store {word} %zero, ptr %carried.at"""
    ir = _kernel(_over_rows(each), restart, word) + _opaque(width)
    return Benchmark(ir, _rows(spec), _ROWS, [spec.name])


def _opaque(width: int) -> str:
    body = f'%y = call i{width} asm "", "=r,0"(i{width} %x)'
    if width > 64:
        body = """%top = lshr i128 %x, 64
          %x0 = trunc i128 %x to i64
          %x1 = trunc i128 %top to i64
          %y0 = call i64 asm "", "=r,0"(i64 %x0)
          %y1 = call i64 asm "", "=r,0"(i64 %x1)
          %low = zext i64 %y0 to i128
          %wide = zext i64 %y1 to i128
          %high = shl i128 %wide, 64
          %y = or i128 %high, %low"""
    head = f"define internal i{width} @opaque(i{width} %x) alwaysinline"
    return f"\n{head} {{\n{body}\nret i{width} %y }}"


def _three_sums(_: IntType) -> Benchmark:
    """(u16 + i8) + (u8 + u16) + (i8 + i16), with the operands read through a pointer."""
    types = ("i16", "i8", "i8", "i16", "i8", "i16")
    loads = "".join(_field(f"%x{i}", type, "%p", 2 * i) for i, type in enumerate(types))
    ir = f"""
    define i16 @{CONTEXT}(ptr %p) nounwind alwaysinline {{
      {loads.replace("volatile ", "")}
      %first = call i16 @u16_add_i8(i16 %x0, i8 %x1)
      %second = call i8 @u8_add_u16(i8 %x2, i16 %x3)
      %partial = call i16 @u16_add_u8(i16 %first, i8 %second)
      %third = call i8 @i8_add_i16(i8 %x4, i16 %x5)
      %total = call i16 @u16_add_i8(i16 %partial, i8 %third)
      ret i16 %total
    }}"""

    def each(row: str) -> str:
        return f"{row}.sum = call i16 @{CONTEXT}(ptr {row})\n{_kept(f'i16 {row}.sum', row)}"

    pick = Random(0).randint
    spans = ((200, 60000), (-60, 60), (0, 120), (0, 120), (-60, 60), (-60, 60))
    rows = (struct.pack("<HbxBxHbxh", *(pick(*span) for span in spans)) for _ in range(_ROWS))
    data = b"".join(row.ljust(_ROW_BYTES, b"\0") for row in rows)
    needs = ("u16_add_i8", "u8_add_u16", "u16_add_u8", "i8_add_i16")
    return Benchmark(ir + _kernel(_over_rows(each)), data, _ROWS, needs)


def _checked(type: IntType, op: str, a: str, b: str) -> str:
    word = f"i{type.width}"
    return f"call {word} @{type}_{op}_{type}({word} {a}, {word} {b})"


def _nest(type: IntType, counters: Sequence[str], body: str) -> str:
    for name in reversed(counters):
        body = _loop(name, f"i{type.width}", "%n", body, _checked(type, "add", f"%{name}", "1"))
    return body


def _routine(type: IntType, variables: Sequence[str], body: str) -> str:
    """Its size comes first in its data, so that LLVM does not know it."""
    return f"""
    define void @{CONTEXT}(ptr %data) nounwind noinline {{
      {_variables(*variables)}
      %n = load volatile i{type.width}, ptr %data
      {body}
      ret void
    }}{_kernel(f"call void @{CONTEXT}(ptr %data)")}"""


def _words(type: IntType, values: Sequence[int]) -> bytes:
    return b"".join(v.to_bytes(concrete(type.width) // 8, "little") for v in values)


def _nested_loops(type: IntType) -> Benchmark:
    """Counting loops around a counter in memory, like MLton's imp-for."""
    word, counters = f"i{type.width}", [f"i.{depth}" for depth in range(_LOOP_DEPTH)]
    count = f"""%old = load volatile {word}, ptr %count
      %new = {_checked(type, "add", "%old", "1")}
      store volatile {word} %new, ptr %count"""
    start = f"%count = getelementptr {word}, ptr %data, i64 1\nstore {word} 0, ptr %count"
    ir = _routine(type, counters, start + _nest(type, counters, count))
    return Benchmark(
        ir, _words(type, [_LOOP_COUNT, 0]), _LOOP_COUNT**_LOOP_DEPTH, [f"{type}_add_{type}"]
    )


def _matrix_multiply(type: IntType) -> Benchmark:
    """Of integers, with the elements, the indices and the counters all checked."""
    word = f"i{type.width}"

    def element(name: str, matrix: int, row: str, column: str) -> str:
        return f"""
          %{name}.row = {_checked(type, "mul", row, "%n")}
          %{name}.index = {_checked(type, "add", f"%{name}.row", column)}
          %{name}.matrix = getelementptr {word}, ptr %data, i64 {1 + matrix * _MATRIX**2}
          %{name}.place = getelementptr {word}, ptr %{name}.matrix, {word} %{name}.index"""

    step = f"""{element("a", 0, "%i", "%k")}{element("b", 1, "%k", "%j")}
      %a = load {word}, ptr %a.place
      %b = load {word}, ptr %b.place
      %product = {_checked(type, "mul", "%a", "%b")}
      %old = load {word}, ptr %sum.at
      %new = {_checked(type, "add", "%old", "%product")}
      store {word} %new, ptr %sum.at"""
    cell = f"""store {word} 0, ptr %sum.at{_nest(type, ["k"], step)}{element("c", 2, "%i", "%j")}
      %sum = load {word}, ptr %sum.at
      store {word} %sum, ptr %c.place"""
    ir = _routine(type, ["i", "j", "k", "sum"], _nest(type, ["i", "j"], cell))
    random = Random(0)
    data = _words(type, [_MATRIX, *(random.randint(1, 40) for _ in range(3 * _MATRIX**2))])
    return Benchmark(ir, data, _MATRIX**3, [f"{type}_{op}_{type}" for op in ("add", "mul")])


_MLTON = ("mlton.transfer", "mlton.old_test", "mlton.operation_first", "mlton.predicate_first")
CONTEXTS = {
    "three-sums": Context(
        "expression", ("crystal.extra_bit", "crystal.bias", "crystal.widen64"), _three_sums
    ),
    "nested-loops": Context("iteration", _MLTON, _nested_loops),
    "matrix-multiply": Context("product", _MLTON, _matrix_multiply),
}
