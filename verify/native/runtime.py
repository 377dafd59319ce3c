"""Native code that lets a subject trap, crash or call its handler, and the process carry on."""

import signal
from functools import cache

from verify.native.jit import Library, c_function

SIGNALLED, CRASHED = 1, 2
"""What `@verify.status` holds after a case that did not return."""
DECLARATIONS = """
@verify.status = external global i8
declare void @verify.escape() noreturn
"""

_CAUGHT = (signal.SIGILL, signal.SIGTRAP, signal.SIGFPE, signal.SIGSEGV, signal.SIGBUS)
_INSTALL = "\n".join(f"  %old{s:d} = call ptr @signal(i32 {s:d}, ptr @caught)" for s in _CAUGHT)
_RESTORE = "\n".join(f"  call ptr @signal(i32 {s:d}, ptr %old{s:d})" for s in _CAUGHT)
_SOURCE = f"""
@verify.status = global i8 0
@resume = internal global [128 x i64] zeroinitializer, align 16
declare i32 @_setjmp(ptr) returns_twice
declare void @_longjmp(ptr, i32) noreturn
declare ptr @signal(i32, ptr)
declare i32 @sigrelse(i32)

define void @verify.escape() {{
  store volatile i8 {SIGNALLED}, ptr @verify.status
  call void @_longjmp(ptr @resume, i32 1)
  unreachable
}}

define internal void @caught(i32 %number) {{
  %illegal = icmp eq i32 %number, {signal.SIGILL:d}
  %breakpoint = icmp eq i32 %number, {signal.SIGTRAP:d}
  %trap = or i1 %illegal, %breakpoint
  %status = select i1 %trap, i8 {SIGNALLED}, i8 {CRASHED}
  store volatile i8 %status, ptr @verify.status
  call i32 @sigrelse(i32 %number)
  call void @_longjmp(ptr @resume, i32 1)
  unreachable
}}

; After an escape, %run is entered again, and goes on from the case that it was in.
define i64 @guarded(ptr %run, ptr %context) {{
{_INSTALL}
  store volatile i8 0, ptr @verify.status
  call i32 @_setjmp(ptr @resume)
  call void %run(ptr %context)
{_RESTORE}
  ret i64 0
}}
"""


@cache
def runtime() -> Library:
    names = ("_setjmp", "_longjmp", "signal", "sigrelse")
    return Library(_SOURCE, {name: c_function(name) for name in names}, level=0)


def exports() -> dict[str, int]:
    return {name: runtime().address(name) for name in ("verify.status", "verify.escape")}
