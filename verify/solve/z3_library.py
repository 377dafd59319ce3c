"""The five functions of Z3's C API that we use.

Z3's own Python module takes longer to import than most proofs take, and it would load a library
of that name from the working directory, which may be the very tree that is being checked.
"""

import ctypes
from functools import cache
from importlib.util import find_spec
from pathlib import Path

_Pointer = ctypes.c_void_p


@cache
def _library() -> ctypes.CDLL:
    package = find_spec("z3")
    assert package is not None and package.origin is not None
    library = ctypes.CDLL(str(max(Path(package.origin).parent.glob("lib/libz3.*"))))
    for name, result, *parameters in (
        ("mk_context", _Pointer, _Pointer),
        ("del_context", None, _Pointer),
        ("set_error_handler", None, _Pointer, _Pointer),
        ("get_error_code", ctypes.c_uint, _Pointer),
        ("eval_smtlib2_string", ctypes.c_char_p, _Pointer, ctypes.c_char_p),
    ):
        function = getattr(library, f"Z3_{name}")
        function.restype, function.argtypes = result, parameters
    return library


class Context:
    def __init__(self) -> None:
        self._pointer = _library().Z3_mk_context(None)
        _library().Z3_set_error_handler(self._pointer, None)  # The default one exits.

    def evaluate(self, script: str) -> tuple[str, bool]:
        """The output, and whether there was an error."""
        output = (_library().Z3_eval_smtlib2_string(self._pointer, script.encode()) or b"").decode()
        return output, bool(_library().Z3_get_error_code(self._pointer)) or "(error" in output

    def close(self) -> None:
        _library().Z3_del_context(self._pointer)
