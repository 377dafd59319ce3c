"""GitHub Actions: an error annotation for each distinct fault, and a job summary."""

import os
from typing import TextIO

from verify.reports import markdown, prose
from verify.reports.places import place
from verify.reports.summary import Finding, Summary, finding_lines
from verify.reports.writing import append, job_summary
from verify.run.tally import Run

_LARGEST_SUMMARY = 1_000_000
"""In bytes. GitHub drops a step's summary whole if it passes 1 MiB."""
_DATA = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY = _DATA | str.maketrans({":": "%3A", ",": "%2C"})


def write(run: Run, out: TextIO) -> None:
    summary = Summary(run)
    out.writelines(f"{_annotation(finding)}\n" for finding in summary.findings)
    out.write(f"{summary.total}\n")
    if path := job_summary():
        text = "".join(f"{line}\n" for line in markdown.lines(summary))
        append(path, text.encode()[:_LARGEST_SUMMARY].decode(errors="ignore"))


def _annotation(finding: Finding) -> str:
    result, properties = finding.first, {}
    if location := place(result):
        properties["file"] = _in_repository(location.file)
        properties |= {"line": str(location.line)} if location.line else {}
    properties["title"] = f"{result.name}: {prose.headline(result)}"
    listed = (f"{k}={prose.printable(v).translate(_PROPERTY)}" for k, v in properties.items())
    message = "\n".join([prose.title(result), *finding_lines(finding)]).translate(_DATA)
    return f"::{'notice' if result.passed else 'error'} {','.join(listed)}::{message}"


def _in_repository(file: str) -> str:
    """Annotations are placed from the repository's root, wherever the step runs."""
    root = os.environ.get("GITHUB_WORKSPACE")
    path = os.path.relpath(file, os.path.realpath(root)) if root else file
    return file if path.startswith(f"..{os.sep}") else path
