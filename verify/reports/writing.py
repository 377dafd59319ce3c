"""Sends a report to standard output, or atomically to a file."""

import errno
import importlib
import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from verify.errors import InputError, suggestion
from verify.reports import FORMATS

if TYPE_CHECKING:
    from verify.checking.results import Result
    from verify.run.tally import Run


@contextmanager
def atomically(path: Path, mode: str = "w") -> Iterator[IO[Any]]:
    """The file appears whole, or not at all."""
    encoding = None if "b" in mode else "utf-8"
    with _explained(path):
        if _is_stream(path):
            with open(path, mode.replace("w", "a"), encoding=encoding) as file:
                yield file
            return
        final = Path(os.path.realpath(path))
        partial = final.with_name(f".verify-{os.urandom(8).hex()}.partial")
        final.parent.mkdir(parents=True, exist_ok=True)
        try:
            with open(partial, mode, encoding=encoding) as file:
                yield file
            partial.replace(final)
        finally:
            partial.unlink(missing_ok=True)


def file_name(result: Result, ending: str) -> str:
    """Safe anywhere, the same in each run, and different for each obligation."""
    from hashlib import sha256

    words = (Path(result.subject).name, result.name)
    parts = [re.sub(r"[^A-Za-z0-9_]+", "_", word).strip("_")[-60:] for word in words]
    digest = sha256(ascii((result.subject, result.name)).encode()).hexdigest()[:8]
    return "-".join(filter(None, [*parts, digest])) + f".{ending}"


def append(path: Path, text: str) -> None:
    with _explained(path), open(path, "a", encoding="utf-8") as file:
        file.write(text)


def require_writable(path: Path) -> None:
    """Say now what would otherwise be said after a long run. Only directories are created."""
    with _explained(path):
        if path.is_dir():
            raise OSError(errno.EISDIR, "it is a directory")
        if not _is_stream(path):
            require_directory(Path(os.path.realpath(path)).parent, path)
        elif not os.access(path, os.W_OK):
            raise OSError(errno.EACCES, os.strerror(errno.EACCES))


def require_directory(directory: Path, named: Path | None = None) -> None:
    with _explained(named or directory):
        if directory.exists() and not directory.is_dir():
            raise OSError(errno.ENOTDIR, f"{directory.name} is not a directory")
        directory.mkdir(parents=True, exist_ok=True)
        probe = directory / f".verify-{os.urandom(8).hex()}.probe"
        probe.touch()
        probe.unlink()


def job_summary() -> Path | None:
    """The file that GitHub Actions shows on a job's page."""
    name = os.environ.get("GITHUB_STEP_SUMMARY")
    return Path(name) if name else None


def known_format(name: str) -> str:
    if name.lower() not in FORMATS:
        hint = suggestion(name, FORMATS) or f"; the formats are {', '.join(FORMATS)}"
        raise InputError(f"no report format is called {name!r}{hint}")
    return name.lower()


def write_report(format: str, run: Run, path: Path | None = None, **options: bool) -> None:
    write = importlib.import_module(f"verify.reports.{known_format(format)}").write
    if path is not None:
        with atomically(path) as file:
            write(run, file, **options)
        return
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Only the text report is for the terminal's encoding; the others state their own.
        encoding = sys.stdout.encoding if format == "text" else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    write(run, sys.stdout, **options)


def _is_stream(path: Path) -> bool:
    """A pipe or a device, which can't be replaced. `/dev/stdout` may lead to a plain file."""
    return path.exists() and (not path.is_file() or str(path.parent) in ("/dev", "/dev/fd"))


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: can't write it: {error.strerror}") from None
