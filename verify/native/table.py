"""A term's value at every pair of bytes, computed at native speed."""

import ctypes

from verify.native.emitter import Emitter
from verify.native.jit import Library
from verify.terms.graph import Term

_LOOP = """
define i64 @fill(ptr %table) {{
entry:
  br label %case
case:
  %index = phi i64 [ 0, %entry ], [ %next, %case ]
  %high = lshr i64 %index, 8
  %row = trunc i64 %high to i8
  %column = trunc i64 %index to i8
{body}
  %at = getelementptr i8, ptr %table, i64 %index
  store i8 {value}, ptr %at
  %next = add i64 %index, 1
  %more = icmp ult i64 %next, 65536
  br i1 %more, label %case, label %done
done:
  ret i64 0
}}
"""


def tabulate(byte: Term, row: Term, column: Term) -> bytes:
    """All three terms are 8 bits wide. The value at (r, c) is at index 256 * r + c."""
    emitter = Emitter()
    emitter.bind(row, "%row")
    emitter.bind(column, "%column")
    value = emitter.name(byte)
    library = Library(_LOOP.format(body="\n".join(emitter.lines), value=value), {})
    table = ctypes.create_string_buffer(1 << 16)
    library.function("fill", 1)(ctypes.addressof(table))
    return table.raw
