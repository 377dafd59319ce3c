"""A term's value at every input, computed at native speed."""

import ctypes

from verify.native.emitter import Emitter
from verify.native.jit import LEVEL, Library
from verify.terms.build import extract
from verify.terms.graph import Term
from verify.terms.numbers import concrete

_LOOP = """
define i64 @fill(ptr %table) {{
entry:
  br label %case
case:
  %index = phi i64 [ 0, %entry ], [ %next, %case ]
{body}
  %at = getelementptr i8, ptr %table, i64 %index
  store i8 {value}, ptr %at
  %next = add i64 %index, 1
  %more = icmp ult i64 %next, {count}
  br i1 %more, label %case, label %done
done:
  ret i64 0
}}
"""


def tabulate(byte: Term, *variables: Term, level: int = LEVEL) -> bytes:
    """The variables' bits, joined with the first one highest, are the index into the table."""
    emitter, bits = Emitter(), 0
    index = emitter.computed(64, "add i64 %index, 0")
    for each in reversed(variables):
        emitter.bind(each, emitter.name(extract(index, bits, each.width)))
        bits += concrete(each.width)
    value = emitter.name(byte)
    text = _LOOP.format(body="\n".join(emitter.lines), value=value, count=1 << bits)
    library, table = Library(text, {}, level=level), ctypes.create_string_buffer(1 << bits)
    library.function("fill", 1)(ctypes.addressof(table))
    return table.raw
