"""Machine code: loading it, lifting it to terms through Ghidra's p-code, and running it."""

from importlib.util import find_spec

from verify.errors import InputError

_EXTRA = {"pypcode": "pypcode", "elftools": "pyelftools", "unicorn": "unicorn"}


def require_extra() -> None:
    """Call before importing any module here but `targets` and `toolchain`."""
    if missing := [package for module, package in _EXTRA.items() if not find_spec(module)]:
        how = "install the `machine` extra, as with pip install '.[machine]' in a checkout"
        raise InputError(f"machine code needs {', '.join(missing)}: {how}")
