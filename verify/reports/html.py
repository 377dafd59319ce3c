"""One self-contained page. Each obligation's details are compressed, and unpacked when opened."""

import json
import zlib
from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterator
from hashlib import sha256
from importlib.resources import files
from itertools import islice
from typing import Any, TextIO

import jinja2

from verify.checking.details import NO_TEST, PICTURE, TEST
from verify.checking.results import Result, Status
from verify.reports import prose
from verify.reports.grids import Layout
from verify.reports.summary import MARKS, Summary, finding_lines
from verify.run.tally import Run
from verify.spec.claim import Verdict

_CHUNK = 200
"""Results that are compressed together. Neighbours are much alike."""
_OPEN_CELLS = 3000
"""Subjects start folded beyond this many cells, as the browser lays out only what is open."""
_MOST_FINDINGS = 200


def write(run: Run, out: TextIO) -> None:
    summary = Summary(run)
    layouts: defaultdict[str, Layout] = defaultdict(Layout)
    for number, result in enumerate(run):
        layouts[result.subject].add(number, result)
    subjects = sorted(summary.subjects.items(), key=lambda each: each[1].word == "ok")
    opened, cells = set(), 0
    for name, subject in subjects:
        if cells + subject.counts.total() <= _OPEN_CELLS and (
            subject.word != "ok" or len(subjects) <= 12
        ):
            opened.add(name)
            cells += subject.counts.total()
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["printable"] = prose.printable
    script = _template("page.js")
    page = environment.from_string(_template("page.html")).generate(
        total=summary.total,
        findings=[
            (each, prose.title(each.first), finding_lines(each))
            for each in summary.findings[:_MOST_FINDINGS]
        ],
        more_findings=max(0, len(summary.findings) - _MOST_FINDINGS),
        subjects=subjects,
        opened=opened,
        layouts=layouts,
        passed_over=run.passed_over,
        marks=MARKS,
        classes={status: status.name.lower() for status in Status},
        chunk_size=_CHUNK,
        chunks=_chunks(run),
        style=_template("page.css"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )
    out.writelines(page)


def _template(name: str) -> str:
    return (files("verify.reports") / "templates" / name).read_text(encoding="utf-8")


def _chunks(run: Run) -> Iterator[str]:
    results = iter(run)
    while chunk := [_entry(result) for result in islice(results, _CHUNK)]:
        yield b64encode(zlib.compress(json.dumps(chunk).encode())).decode()


def _entry(result: Result) -> dict[str, Any]:
    native = result.native
    how = "every input" if native.exhaustive else "boundary and random inputs"
    ran = f"{prose.counted(native.cases, 'case')} ({how}), {native.mismatches:,} mismatched"
    facts = {
        "expected": result.expected if result.expected is not Verdict.PROVED else "",
        "method": result.method,
        "time": f"{result.seconds * 1000:,.1f} ms",
        "native": ran if native.cases else f"not run: {native.skipped or 'nothing to run'}",
        "compiled": native.optimisation,
    }
    listings = {
        prose.printable(title): "\n".join(prose.printable(x.expandtabs()) for x in text.split("\n"))
        for title, text in result.details.items()
        if title not in (PICTURE, TEST, NO_TEST)
    }
    entry = {
        "title": prose.title(result),
        "status": result.status.name.lower(),
        "facts": {label: prose.printable(text) for label, text in facts.items() if text},
        "report": "\n".join(line.removeprefix("  ") for line in prose.body(result)),
        "listings": listings,
    }
    if PICTURE not in result.details or not result.counterexample:
        return entry
    axes = [
        {"name": prose.printable(f"{x.name}: {x.type}"), "min": x.type.min, "value": x.value}
        for x in result.counterexample.arguments[:2]
    ]
    return {**entry, "picture": {"pixels": result.details[PICTURE], "axes": axes}}
