"""The terminal report: each distinct fault once, then a line for each subject."""

import os
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import TextIO

import click

from verify.checking.results import Scope, Status
from verify.reports import prose
from verify.reports.grids import Grid, Layout
from verify.reports.summary import MARKS, Subject, Summary, finding_lines
from verify.run.tally import Run

_WIDTH = 100
_MOST_IN_FULL = 20
_MOST_NOTES = 12
_MOST_COLUMNS = 20
_MANY_SUBJECTS = 24
_ABSENT = "."
_COLOURS = {"ok": "green", "PASS": "green", "FAILED": "red", "FAIL": "red", "UNDECIDED": "yellow"}
_STATUS_COLOURS = {Status.FAILED: "red", Status.UNDECIDED: "yellow"}


def write(run: Run, out: TextIO, grid: bool = False) -> None:
    colour = out.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    for line in _lines(run, grid):
        click.echo(line, out, color=colour)


def _lines(run: Run, all_grids: bool) -> Iterator[str]:
    summary = Summary(run)
    for index, finding in enumerate(summary.findings):
        colour = _STATUS_COLOURS.get(finding.first.status)
        yield click.style(prose.title(finding.first), fg=colour, bold=True)
        if index < _MOST_IN_FULL:
            yield from (*finding_lines(finding), "")
        else:
            more = f"  # and {finding.count - 1:,} more" * (finding.count > 1)
            yield from (prose.printable(f"  reproduce {finding.first.command}{more}"), "")
    yield from _grids(run, summary, all_grids)
    yield from _subjects(summary.subjects)
    word, text = summary.total
    yield f"\n{click.style(word, fg=_COLOURS[word], bold=True)}: {text}"


def _grids(run: Run, summary: Summary, everywhere: bool) -> Iterator[str]:
    names = {name for name, each in summary.subjects.items() if everywhere or each.word != "ok"}
    layouts: defaultdict[str, Layout] = defaultdict(Layout)
    for number, result in enumerate(run if names else ()):
        if result.subject in names and (everywhere or result.scope is Scope.STANDARD):
            layouts[result.subject].add(number, result)
    shown: set[Status | None] = set()
    for name, layout in layouts.items():
        alike: dict[tuple[str, ...], list[str]] = {}
        for grid in layout.grids.values():
            if everywhere or (len(grid.cells) > 2 and not grid.passed):
                alike.setdefault(tuple(_grid(grid)), []).append(grid.title)
                shown |= {cell and cell.status for _, cells in grid.rows() for cell in cells}
        for lines, titles in alike.items():
            yield click.style(prose.printable(f"{name} {', '.join(titles)}"), bold=True)
            yield from (*lines, "")
    if shown:
        legend = [f"{mark} {status}" for status, mark in MARKS.items() if status in shown]
        legend += [f"{_ABSENT} not covered or not selected"] * (None in shown)
        yield from ("   ".join(legend), "")


def _grid(grid: Grid) -> Iterator[str]:
    columns, rows = grid.columns, list(grid.rows())
    corner = "A \\ B" if len(rows) > 1 else ""
    if len(columns) <= _MOST_COLUMNS:
        size = max(5, *(len(each) + 1 for each in columns))
        yield f"{corner:>7}" + "".join(each.rjust(size) for each in columns)
    else:
        # One character a cell, under headings that read downwards.
        size, height = 1, max(map(len, columns))
        for letters in zip(*(each.rjust(height) for each in columns), strict=True):
            yield f"{'':>8}{''.join(letters)}"
    for label, cells in rows:
        marks = (
            click.style(MARKS[c.status].rjust(size), fg=_STATUS_COLOURS.get(c.status))
            if c
            else _ABSENT.rjust(size)
            for c in cells
        )
        yield f"{label:>7}{' ' * (size == 1)}{''.join(marks)}"


def _subjects(subjects: dict[str, Subject]) -> Iterator[str]:
    many = len(subjects) > _MANY_SUBJECTS
    shown = _folded(subjects) if many else subjects
    column = max((len(name) for name in shown if len(name) <= 60), default=0)
    uses = Counter(note for subject in shown.values() for note in subject.notes)
    shared = [note for note, count in uses.items() if count > 2]
    for name, subject in shown.items():
        word = click.style(f"{subject.word:<9}", fg=_COLOURS[subject.word])
        signs = "".join(f" [{i}]" for i, note in enumerate(shared, 1) if note in subject.notes)
        yield f"{word} {prose.printable(name):<{column}}  {subject.text}{signs}"
        notes = [note for note in subject.notes if note not in shared]
        yield from _notes(notes, 1 if many else _MOST_NOTES)
        yield from _notes([] if many else subject.theorems, _MOST_NOTES)
    for number, note in enumerate(shared, 1):
        yield prose.printable(f"[{number}] {note}")


def _notes(notes: list[str], most: int) -> Iterator[str]:
    if len(notes) > most:
        notes = [*notes[: most - 1], f"{notes[most - 1]} (and {len(notes) - most:,} more)"]
    for note in map(prose.printable, notes):
        yield from textwrap.wrap(note, _WIDTH, initial_indent=" " * 12, subsequent_indent=" " * 14)


def _folded(subjects: dict[str, Subject]) -> dict[str, Subject]:
    """In a long report, all but the strategies of an origin share a line if they passed.

    After a failure, so do its strategies, and what failed comes last, where the eye is.
    """
    all_is_well = all(subject.word == "ok" for subject in subjects.values())
    groups: dict[str, list[str]] = {}
    for name, subject in sorted(subjects.items(), key=lambda each: each[1].word != "ok"):
        separator = next((each for each in ("::", "/") if each in name), ".")
        origin = (name.partition if separator == "." else name.rpartition)(separator)[0]
        is_strategy = subject.is_lowering and not subject.counts[Status.EXPECTED]
        folds = origin and subject.word == "ok" and not (all_is_well and is_strategy)
        groups.setdefault(f"{origin}{separator}*" if folds else name, []).append(name)
    return {
        label if names[1:] else names[0]: _merged([subjects[name] for name in names])
        for label, names in groups.items()
    }


def _merged(subjects: list[Subject]) -> Subject:
    if len(subjects) == 1:
        return subjects[0]
    merged = Subject()
    for each in subjects:
        merged.counts += each.counts
        merged.cases += each.cases
        merged.theorems += each.theorems
        merged.is_partly_general |= each.is_partly_general or not each.theorems
    if qualified := sum(bool(each.notes) for each in subjects):
        merged.notes[f"{qualified} of these {len(subjects)} have conditions; check one to see"] = (
            None
        )
    return merged
