"""The bulk native run, against a Python loop that does the same job through ctypes."""

import ctypes
import time
from collections.abc import Iterator
from random import Random

import verify
from verify.native.jit import Library

_CASES = 1_000_000
_SUBJECT = """
define i1 @subject(i64 %a, i64 %b, ptr %out) {{
  %pair = call {{ i64, i1 }} @llvm.u{op}.with.overflow.i64(i64 %a, i64 %b)
  %value = extractvalue {{ i64, i1 }} %pair, 0
  store i64 %value, ptr %out
  %flag = extractvalue {{ i64, i1 }} %pair, 1
  ret i1 %flag
}}
"""


def rate() -> Iterator[str]:
    for op in ("add", "mul"):
        options = {"function": f"u64_{op}_u64", "fuzz": 400 * _CASES, "jobs": 1}
        (result,) = verify.check("llvm.intrinsic", **options)
        native, python = result.native.cases / result.seconds, _python_rate(op)
        yield (
            f"64-bit {op}: {native / 1e6:.0f} million cases a second;"
            f" ctypes {python / 1e6:.2f} million; ratio {native / python:.0f}"
        )


def _python_rate(op: str) -> float:
    library, word = Library(_SUBJECT.format(op=op), {}), ctypes.c_uint64
    subject = ctypes.CFUNCTYPE(ctypes.c_uint8, word, word, word)(library.address("subject"))
    out, bits, top = word(), Random(0).getrandbits, 1 << 64
    address, start = ctypes.addressof(out), time.perf_counter()
    for _ in range(_CASES):
        a, b = bits(64), bits(64)
        exact = a + b if op == "add" else a * b
        assert subject(a, b, address) & 1 == (exact >= top)
        assert out.value == exact % top
    return _CASES / (time.perf_counter() - start)
