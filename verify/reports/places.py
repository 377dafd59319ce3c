"""Where in the user's source a result points."""

import linecache
import os
import re
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from verify.checking.results import Result, Step
from verify.ir.module import Location
from verify.spec.claim import Fault

_QUOTED = (".c", ".h", ".cc", ".cpp", ".cxx", ".hpp", ".rs", ".cr", ".zig", ".d", ".swift")
_MOVES = re.compile(" = (?:alloca|load|phi|insertvalue|extractvalue|getelementptr) ")
_LONGEST_LINE = 160
_LARGEST_SOURCE = 16 << 20


def place(result: Result) -> Location | None:
    """The line at fault, if that is known; or else where the subject starts."""
    return relative(line_at_fault(result) or result.location)


def line_at_fault(result: Result) -> Location | None:
    """From debug information: the last line of its own file that computes on the failing path."""
    found, start = result.native.mismatch or result.counterexample, result.location
    steps = [*found.traces.values()][-1] if found and found.traces else ()
    own = [s for s in steps if s.location and (start is None or s.location.file == start.file)]
    return next(filter(_computes, reversed(own)), own[-1]).location if own else None


def _computes(step: Step) -> bool:
    """Compilers put the packing of a result on the line of the closing brace."""
    if step.value == Fault.UNDEFINED:
        return True
    is_work = step.value and not _MOVES.search(step.text)
    return bool(is_work and step.location and source_line(step.location) != "}")


def relative(location: Location | None) -> Location | None:
    """To the working directory, if the file is under it."""
    return location and replace(location, file=_relative(location.file, os.getcwd()))


@lru_cache(maxsize=1024)
def _relative(file: str, directory: str) -> str:
    # The compiler may have reached the same directory through a symbolic link.
    for resolve in (os.path.abspath, os.path.realpath) if "\0" not in file else ():
        if (path := Path(resolve(file))).is_relative_to(directory):
            return path.relative_to(directory).as_posix()
    return file


def source_line(location: Location) -> str:
    """Debug information can name any file, so only source code in the project is quoted."""
    if not os.path.isfile(location.file):
        return ""
    path = Path(location.file).resolve()
    if path.suffix not in _QUOTED or not path.is_relative_to(Path.cwd()):
        return ""
    if path.stat().st_size > _LARGEST_SOURCE:
        return ""
    linecache.checkcache(str(path))
    return " ".join(linecache.getline(str(path), location.line).split())[:_LONGEST_LINE]
