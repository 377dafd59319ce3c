"""A program that calls a function on one input, and says whether it did what is expected."""

import re
import signal
from collections.abc import Iterable, Sequence
from dataclasses import replace

from verify.ir.model import VOID
from verify.ir.module import plain
from verify.native.emitter import Emitter
from verify.native.runtime import DECLARATIONS
from verify.native.subject import IrSubject
from verify.spec.claim import Outcome, Value, faults
from verify.terms.build import any_of
from verify.terms.evaluate import Point, evaluate
from verify.terms.graph import FALSE, TRUE, Term
from verify.terms.numbers import concrete

_OWN = re.compile(r"main|signal|atexit|alarm|write|_?exit|abort|raise|[fg]\d+|(llvm|verify)\..*")
"""Names that the test or the C library needs, and so can't stand for the user's functions."""
_SIGNALS = (signal.SIGILL, signal.SIGTRAP, signal.SIGABRT)
_CRASHES = (signal.SIGFPE, signal.SIGSEGV, signal.SIGALRM)
_SECONDS = 10
_PROGRAM = """\
; Needs LLVM 19 or later. Exits with 1 while the fault shows, and with 0 once it is gone.
;   clang THIS_FILE && ./a.out             runs the function as it was refuted
;   clang THIS_FILE fixed.o && ./a.out     runs your {symbol} in its place
; A trap, abort() or exit() counts as a signal. Poison and undefined behaviour may not show.

define i32 @main() {{
{allocas}
{handlers}
  call i32 @atexit(ptr @verify.escape)
  call i32 @alarm(i32 {seconds})
{body}
  call void @verify.finish(i1 {wrong})
  unreachable
}}

{weak}
{definitions}

define internal void @verify.escape() {{
  call void @verify.finish(i1 {wrong_to_signal})
  unreachable
}}

define internal void @verify.crashed() {{
  call void @verify.finish(i1 true)
  unreachable
}}

define internal void @verify.finish(i1 %wrong) {{
  %word = select i1 %wrong, ptr @verify.fail, ptr @verify.pass
  call i64 @write(i32 1, ptr %word, i64 5)
  %status = zext i1 %wrong to i32
  call void @_exit(i32 %status)
  unreachable
}}

@verify.fail = private constant [5 x i8] c"FAIL\\0A"
@verify.pass = private constant [5 x i8] c"PASS\\0A"
declare ptr @signal(i32, ptr)
declare i32 @atexit(ptr)
declare i32 @alarm(i32)
declare i64 @write(i32, ptr, i64)
declare void @_exit(i32)
"""


def program(
    subject: IrSubject, symbol: str, handlers: Iterable[str], expected: Outcome, point: Point
) -> str:
    """The function and its handlers are weak symbols, which a fixed build replaces by linking."""
    symbol = "@subject" if _OWN.fullmatch(plain(symbol)) else symbol
    emitter, weak = Emitter(), []
    for term, value in point.items():
        emitter.bind(term, str(value % (1 << concrete(term.width))))

    def invocation(returns: str, type: str, arguments: Sequence[str]) -> str:
        types = [each.rpartition(" ")[0] for each in arguments]
        parameters = [f"{each} %p{index}" for index, each in enumerate(types)]
        inner = f"call {returns} @{subject.faithful}({', '.join(parameters)})"
        body = f"{inner}\n  ret void" if type == VOID else f"%r = {inner}\n  ret {type} %r"
        values = list(arguments)
        if any("sret" in each.attributes for each in subject.call.function.parameters[:1]):
            for words in parameters, values:
                words[0] = words[0].replace("ptr", "ptr sret(i8)", 1)
        weak.append(f"define weak {returns} {symbol}({', '.join(parameters)}) {{\n  {body}\n}}\n")
        call = f"call {returns} {symbol}({', '.join(values)})"
        if type != VOID:
            return emitter.instruction(call)
        emitter.lines.append(call)
        return ""

    returned, promised = subject.invoke(emitter, invocation), _at(expected, point)
    wrong = emitter.name(_wrong(promised, returned))
    signalled = _wrong(promised, replace(returned, flag=Value(FALSE), trap=TRUE))
    weak += (
        f"define weak void {name}() {{\n  call void @verify.escape()\n  unreachable\n}}\n"
        for name in sorted(handlers)
        if name.startswith("@") and not _OWN.fullmatch(plain(name))
    )
    caught = dict.fromkeys(_SIGNALS, "escape") | dict.fromkeys(_CRASHES, "crashed")
    definitions = subject.definitions.replace(DECLARATIONS, "").strip().split("\n")
    types = [line for line in definitions if re.match(r"%.* = type ", line)]
    return "".join(f"{line}\n" for line in types) + _PROGRAM.format(
        symbol=symbol,
        seconds=_SECONDS,
        allocas=_indented(emitter.allocas),
        handlers=_indented(
            f"call ptr @signal(i32 {n:d}, ptr @verify.{f})" for n, f in caught.items()
        ),
        body=_indented(emitter.lines),
        wrong=wrong,
        wrong_to_signal="true" if evaluate([signalled], {})[signalled] else "false",
        weak="\n".join(weak),
        definitions="\n".join(_private(line) for line in definitions if line not in types),
    )


def _at(outcome: Outcome, point: Point) -> Outcome:
    """The outcome at one input, as constants."""
    bits = evaluate(outcome.terms(), point)

    def fixed(term: Term) -> Term:
        return term.like(bits[term])

    flag, *values = (Value(fixed(v.bits), fixed(v.poison)) for v in (outcome.flag, *outcome.values))
    rest = map(fixed, (outcome.trap, outcome.undefined, outcome.may_trap))
    return Outcome(tuple(values), flag, *rest)


def _wrong(expected: Outcome, actual: Outcome) -> Term:
    return any_of(when for _, when in faults(expected, actual))


def _private(line: str) -> str:
    if line.startswith("define "):
        return line.replace("define ", "define internal ", 1)
    return line if line.startswith(("}", "@")) or line.endswith(":") else f"  {line}"


def _indented(lines: Iterable[str]) -> str:
    return "\n".join(f"  {line}" for line in lines)
