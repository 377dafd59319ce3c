"""Writes the formulas that results carry as stand-alone SMT-LIB, with a manifest."""

from collections.abc import Iterator
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Any

from verify.checking.audit import BIT_VECTORS, INTEGERS
from verify.reports import prose, streaming
from verify.reports.writing import atomically, file_name
from verify.run.tally import Run


def export_formulas(run: Run, directory: Path) -> list[str]:
    """Returns what to tell the user."""
    versions = {name: version(name) for name in ("overproof", "z3-solver", "llvmlite")}
    manifest = {"schema": 1, "versions": versions, "obligations": streaming.ITEMS}
    with atomically(directory / "manifest.json") as file:
        streaming.dump(manifest, _written(run, directory), file)
    return [prose.printable(f"exported {prose.counted(len(run), 'obligation')} to {directory}")]


def _written(run: Run, directory: Path) -> Iterator[dict[str, Any]]:
    for result in run:
        files = {}
        for ending in filter(result.details.__contains__, (BIT_VECTORS, INTEGERS)):
            text = f"; {prose.title(result)}\n{result.details[ending]}".encode()
            with atomically(directory / (name := file_name(result, ending)), "wb") as file:
                file.write(text)
            files[name] = sha256(text).hexdigest()
        yield {
            "subject": result.subject,
            "name": result.name,
            "verdict": result.verdict,
            "sha256": files,
        }
