"""What is known of functions that an object calls but does not define."""

from fnmatch import fnmatchcase
from typing import NamedTuple

_NEVER_RETURN = (
    *("abort", "exit", "_exit", "_Exit", "__assert_fail", "longjmp", "_longjmp", "siglongjmp"),
    *("__cxa_throw", "__cxa_rethrow", "_Unwind_Resume", "__ubsan_handle_*_abort"),
    *("__crystal_raise_overflow", "_ZN4core9panicking*panic*", "_R*4core9panicking*panic*"),
)
STACK_SMASHED = "__stack_chk_fail"


class Helper(NamedTuple):
    """A routine of libgcc and compiler-rt on two 128-bit integers."""

    result: str
    stored: str = ""
    """What it writes through a third argument."""


HELPERS = {
    "__divti3": Helper("sdiv"),
    "__udivti3": Helper("udiv"),
    "__modti3": Helper("srem"),
    "__umodti3": Helper("urem"),
    "__divmodti4": Helper("sdiv", "srem"),
    "__udivmodti4": Helper("udiv", "urem"),
}


def usually_never_returns(symbol: str) -> bool:
    return any(fnmatchcase(symbol, pattern) for pattern in _NEVER_RETURN)
