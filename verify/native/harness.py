"""The native loop: call the subject on each case, and compare it with a reference outcome."""

import ctypes
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from verify.native import runtime
from verify.native.emitter import Emitter
from verify.native.jit import LEVEL, Library
from verify.spec.claim import Input, Outcome, faults
from verify.terms.build import any_of, equal, extend
from verify.terms.evaluate import Point
from verify.terms.graph import Term, const
from verify.terms.numbers import concrete

MOST_OBSERVED = 1024
_HOT = 1_000_000
ROWS = 32768
"""The most cases in one batch."""
Invocation = Callable[[str, str, Sequence[str]], str]
"""Calls the subject: from its result with attributes, its result's type, and typed arguments."""


class Subject(Protocol):
    definitions: str
    """IR that includes `runtime.DECLARATIONS` and defines the faithful entry point."""
    fast_definitions: str
    faithful: str
    """The code as it was proved, with its traps in place."""
    fast: str
    """The same code with cheaper exits, for the bulk run."""

    def invoke(self, emitter: Emitter, invocation: Invocation) -> Outcome:
        """Emit the arguments, use `invocation` once, and read the values and the flag."""


class Observation(NamedTuple):
    status: int
    """0 if it returned; otherwise `runtime.SIGNALLED` or `runtime.CRASHED`."""
    flag: int
    values: tuple[int, ...]


class _Context(ctypes.Structure):
    _fields_ = [(name, ctypes.c_uint64) for name in ("index", "count", "skipped", "entry", "force")]


class Harness:
    def __init__(self, inputs: Sequence[Input], subject: Subject, reference: Outcome) -> None:
        self.inputs = inputs
        widest = max((concrete(each.type.width) for each in inputs), default=1)
        self.stride = max(8, 1 << ((widest + 7) // 8 - 1).bit_length())
        self._cases = (ctypes.c_char * (self.stride * ROWS * len(inputs)))()
        self._context = _Context()
        self._subject, self._loop = subject, self._text(subject, reference)
        self._guarded = runtime.runtime().function("guarded", 2)
        self._compared = 0
        self._compile(hot=False)

    def _compile(self, hot: bool) -> None:
        """Compiling costs more than a short run, so the loop is optimised only for a long one."""
        subject = self._subject
        # A trap takes microseconds to catch, and an escape from a handler a few nanoseconds.
        redirected = hot or "trap(" in subject.definitions or not subject.fast_definitions
        text = subject.definitions + subject.fast_definitions * redirected
        self._library = library = Library(text, runtime.exports())
        library.add(runtime.DECLARATIONS + self._loop, LEVEL if hot else 0, optimised=hot)
        names = (subject.fast if redirected else subject.faithful, subject.faithful)
        self._entries = [library.address(name) for name in names]
        self._arguments = library.address("run"), ctypes.addressof(self._context)

    def column(self, position: int) -> int:
        """The address of an input's `ROWS` slots."""
        return ctypes.addressof(self._cases) + position * ROWS * self.stride

    def compare(self, count: int) -> tuple[int, Point | None]:
        """Run the cases in the columns: how many ran, and the first that went wrong."""
        if self._compared <= _HOT < self._compared + count:
            self._compile(hot=True)
        self._compared += count
        context = self._run(count, force=False)
        if context.index == count:
            return count - context.skipped, None
        slots = (self.column(i) + context.index * self.stride for i in range(len(self.inputs)))
        values = (int.from_bytes(ctypes.string_at(slot, self.stride), "little") for slot in slots)
        point = {each.bits: value for each, value in zip(self.inputs, values, strict=True)}
        return context.index + 1 - context.skipped, point

    def observe(self, points: Sequence[Point]) -> list[Observation]:
        """Run the faithful code at each point, whatever the reference says of it."""
        for position, each in enumerate(self.inputs):
            values = (point.get(each.bits, 0) % (1 << 8 * self.stride) for point in points)
            data = b"".join(value.to_bytes(self.stride, "little") for value in values)
            ctypes.memmove(self.column(position), data, len(data))
        self._run(len(points), force=True)
        rows, results = [], memoryview(self._results)
        for index in range(len(points)):
            at = index * self._record
            bits, fields = int.from_bytes(results[at : at + self._record], "little"), []
            for width in self._widths:
                bits, field = divmod(bits, 1 << width)
                fields.append(field)
            rows.append(Observation(fields[0], fields[1], tuple(fields[2:])))
        return rows

    def _run(self, count: int, force: bool) -> _Context:
        context = self._context
        context.index, context.count, context.skipped = 0, count, 0
        context.entry, context.force = self._entries[force], force
        self._guarded(*self._arguments)
        return context

    def _text(self, subject: Subject, reference: Outcome) -> str:
        e = Emitter()
        for position, each in enumerate(self.inputs):
            slot = e.instruction(_element(self.column(position), self.stride))
            e.bind(each.bits, e.instruction(f"load {_loaded(each.bits)}, ptr {slot}, align 8"))
            if concrete(each.bits.width) % 8:
                narrow = f"trunc {_loaded(each.bits)} {e.name(each.bits)} to i{each.bits.width}"
                e.bind(each.bits, e.instruction(narrow))
        wanted = e.instruction(f"or i1 %force, {e.name(~reference.undefined)}")
        e.lines.append(f"br i1 {wanted}, label %prepare, label %skip\nprepare:")

        def invocation(returns: str, type: str, arguments: Sequence[str]) -> str:
            e.lines.append(
                _CALL.format(
                    call=f"call {returns} %subject({', '.join(arguments)})",
                    result="" if type == "void" else "%returned = ",
                )
            )
            return (
                ""
                if type == "void"
                else e.instruction(
                    f"phi {type} [ %returned, %call ], [ zeroinitializer, %prepare ]"
                )
            )

        read = subject.invoke(e, invocation)
        status = e.computed(8, "load volatile i8, ptr @verify.status")
        e.lines.append("store volatile i8 0, ptr @verify.status")
        trap, crash = (
            equal(status, const(code, 8)) for code in (runtime.SIGNALLED, runtime.CRASHED)
        )
        observed = Outcome(read.values, read.flag, trap, crash)
        wrong = e.name(any_of(when for _, when in faults(reference, observed)))
        e.lines.append("br i1 %force, label %record, label %judge\nrecord:")
        fields = [status, read.flag.bits, *(value.bits for value in read.values)]
        fields = [extend(field, -(-concrete(field.width) // 64) * 64, False) for field in fields]
        self._widths = [concrete(field.width) for field in fields]
        self._record = sum(self._widths) // 8
        self._results = ctypes.create_string_buffer(self._record * MOST_OBSERVED)
        for index, field in enumerate(fields):
            base = ctypes.addressof(self._results) + sum(self._widths[:index]) // 8
            e.lines.append(
                f"store {e.typed(field)}, "
                f"ptr {e.instruction(_element(base, self._record))}, align 1"
            )
        return _LOOP.format(allocas="\n".join(e.allocas), body="\n".join(e.lines), wrong=wrong)


def _loaded(term: Term) -> str:
    return f"i{-(-concrete(term.width) // 8) * 8}"


def _element(address: int, stride: int) -> str:
    return f"getelementptr [{stride} x i8], ptr inttoptr (i64 {address} to ptr), i64 %index"


_CALL = """
  %before = load volatile i8, ptr @verify.status
  %escaped = icmp ne i8 %before, 0
  br i1 %escaped, label %called, label %call
call:
  {result}{call}
  br label %called
called:"""
_LOOP = """
define void @run(ptr %context) {{
entry:
{allocas}
  %count.at = getelementptr i64, ptr %context, i64 1
  %skipped.at = getelementptr i64, ptr %context, i64 2
  %subject.at = getelementptr i64, ptr %context, i64 3
  %force.at = getelementptr i64, ptr %context, i64 4
  %first = load i64, ptr %context
  %count = load i64, ptr %count.at
  %subject = load ptr, ptr %subject.at
  %force.word = load i64, ptr %force.at
  %force = icmp ne i64 %force.word, 0
  br label %test
test:
  %index = phi i64 [ %first, %entry ], [ %following, %next ]
  store volatile i64 %index, ptr %context
  %more = icmp ult i64 %index, %count
  br i1 %more, label %case, label %done
case:
{body}
  br label %next
judge:
  br i1 {wrong}, label %done, label %next
skip:
  %skipped = load i64, ptr %skipped.at
  %skipped.more = add i64 %skipped, 1
  store i64 %skipped.more, ptr %skipped.at
  br label %next
next:
  %following = add i64 %index, 1
  br label %test
done:
  ret void
}}
"""
