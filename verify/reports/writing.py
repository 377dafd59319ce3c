"""Sends a report to standard output, or atomically to a file."""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from verify.errors import InputError

if TYPE_CHECKING:
    from verify.run.tally import Run


@contextmanager
def atomically(path: Path, mode: str = "w") -> Iterator[IO[Any]]:
    """The file appears whole, or not at all."""
    is_device = path.exists() and not path.is_file()
    final = path if is_device else path.resolve()
    partial = final if is_device else final.with_name(f".{final.name}.{os.getpid()}.partial")
    try:
        final.parent.mkdir(parents=True, exist_ok=True)
        with open(partial, mode, encoding=None if "b" in mode else "utf-8") as file:
            yield file
        if not is_device:
            partial.replace(final)
    except OSError as error:
        raise InputError(f"{path}: can't write it: {error.strerror}") from None
    finally:
        if not is_device and partial.exists():
            partial.unlink()


def write_report(format: str, run: Run, path: Path | None = None, **options: bool) -> None:
    write = importlib.import_module(f"verify.reports.{format}").write
    if path is None:
        write(run, sys.stdout, **options)
    else:
        with atomically(path) as file:
            write(run, file, **options)
