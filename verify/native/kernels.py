"""Native loops that each fill one column of inputs. They are compiled once for a slot width."""

import ctypes
from collections.abc import Callable
from functools import cache

from verify.native.emitter import Emitter
from verify.native.jit import LEVEL, Library
from verify.terms.build import binary, concatenate, is_negative, ite, resize
from verify.terms.graph import Term, const

_HOT = 1_000_000
"""After this many rows, a kernel is worth optimising."""
Kernel = Callable[..., Term]
"""From the row's number, random bits, the other column's value, and its own parameters."""


def counting(row: Term, noise: Term, other: Term, start: Term, shift: Term) -> Term:
    return binary("lshr", start + row, shift)


def scattered(
    row: Term, noise: Term, other: Term, base: Term, flip: Term, least: Term, spread: Term
) -> Term:
    """`base` plus or minus a distance whose bit length varies over `spread` values."""
    spread &= spread.like(0xFFFF)  # Known to be narrow, the product is one vector instruction.
    shift = least + binary("lshr", (noise & noise.like(255)) * spread, noise.like(8))
    return base + (binary("lshr", noise, shift) ^ flip)


def summing(row: Term, noise: Term, other: Term, base: Term, flip: Term, jitter: Term) -> Term:
    return base + (other ^ flip) + (noise & jitter)


def dividing(
    row: Term, noise: Term, other: Term, limit: Term, flip: Term, signed: Term, jitter: Term
) -> Term:
    magnitude = ite(is_negative(other & signed), -other, other)
    return ((binary("udiv", limit, magnitude) + (noise & jitter)) ^ flip) - flip


def halving(row: Term, noise: Term, other: Term, limit: Term, flip: Term, jitter: Term) -> Term:
    return ((binary("lshr", limit, other) + (noise & jitter)) ^ flip) - flip


class Filler:
    def __init__(self, kernel: Kernel, stride: int) -> None:
        self._stride, width = stride, 8 * stride
        e = Emitter()
        count = kernel.__code__.co_argcount - 3

        def parameter(index: int) -> Term:
            at = e.instruction(f"getelementptr i{width}, ptr %parameters, i64 {index}")
            return e.computed(width, f"load i{width}, ptr {at}, align 1")

        keep, sign, *own = map(parameter, range(count + 2))
        before, e.lines = e.lines, []
        row, seed = e.computed(64, "add i64 %row, 0"), e.computed(64, "add i64 %seed, %row")
        noise = concatenate([_mixed(seed + const(part << 40, 64)) for part in range(stride // 8)])
        other = e.computed(width, f"load i{width}, ptr %other.at, align 8")
        value = kernel(resize(row, width, False), noise, other, *own)
        result = e.typed(((value & keep) ^ sign) - sign)
        text = _LOOP.format(
            w=width, before="\n".join(before), body="\n".join(e.lines), result=result
        )
        self._text, self._filled = text, 0
        self._compile(hot=False)

    def _compile(self, hot: bool) -> None:
        self._library = Library(self._text, {}, LEVEL if hot else 0, optimised=hot)
        signature = ctypes.CFUNCTYPE(None, *[ctypes.c_uint64] * 4, ctypes.c_char_p)
        self._fill = signature(self._library.address("fill"))

    def __call__(self, column: int, other: int, rows: int, seed: int, *parameters: int) -> None:
        """The first two parameters wrap values to the column's type: its mask and its sign bit."""
        if self._filled <= _HOT < self._filled + rows:
            self._compile(hot=True)
        self._filled += rows
        mask = (1 << 8 * self._stride) - 1
        packed = b"".join([(p & mask).to_bytes(self._stride, "little") for p in parameters])
        self._fill(column, other, rows, seed, packed)


filler = cache(Filler)


def _mixed(state: Term) -> Term:
    """A counter's hash: multiply by odd constants, and fold the high half down."""
    for multiplier in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9):
        state = state * state.like(multiplier)
        state ^= binary("lshr", state, state.like(31))
    return state


_LOOP = """
define void @fill(ptr noalias %column, ptr noalias %others,
                  i64 %rows, i64 %seed, ptr %parameters) {{
entry:
{before}
  br label %each
each:
  %row = phi i64 [ 0, %entry ], [ %next, %each ]
  %other.at = getelementptr i{w}, ptr %others, i64 %row
{body}
  %at = getelementptr i{w}, ptr %column, i64 %row
  store {result}, ptr %at, align 8
  %next = add i64 %row, 1
  %more = icmp ult i64 %next, %rows
  br i1 %more, label %each, label %done
done:
  ret void
}}
"""
