"""The terminal report: each distinct fault once, then a line for each subject."""

from __future__ import annotations

import os
import textwrap
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TextIO

import click

from verify.checking.results import Result, Scope
from verify.reports import prose
from verify.run.tally import Run
from verify.spec.claim import Verdict
from verify.spec.types import STANDARD_WIDTHS

_MOST_NAMES = 100
_MOST_FAULTS = 20
_MANY_SUBJECTS = 24
_GRID_TYPES = [f"{sign}{width}" for sign in "iu" for width in STANDARD_WIDTHS]
_LEGEND = "+ proved   w wrong, as expected   X failed   ? undecided   . not covered or not selected"
_COLOURS = {"ok": "green", "FAILED": "red", "UNDECIDED": "yellow"}


@dataclass
class _Fault:
    first: Result
    others: list[str] = field(default_factory=list)
    count: int = 0


@dataclass
class _Subject:
    counts: Counter[str] = field(default_factory=Counter)
    grids: dict[str, dict[tuple[str, ...], str]] = field(default_factory=dict)
    swept: dict[bool, set[int]] = field(default_factory=lambda: {True: set(), False: set()})
    notes: dict[str, None] = field(default_factory=dict)
    is_lowering: bool = False

    def add(self, result: Result) -> None:
        mark = _mark(result)
        self.is_lowering |= bool(result.op)
        self.counts["general" if result.scope is Scope.ANY and mark == "+" else mark] += 1
        self.counts["cases"] += result.native.cases
        if result.scope is Scope.SWEEP:
            widths = [int(type[1:]) for type in result.types]
            self.swept[result.passed].update(widths if result.passed else [max(widths)])
        elif result.scope is Scope.STANDARD and result.op:
            grid = self.grids.setdefault(result.op, {})
            grid[result.types] = max(mark, grid.get(result.types, mark), key="+w?X".index)
        if result.scope is Scope.ANY and mark == "+":
            self.notes[f"{result.name}: {result.theorem}"] = None
        if result.scope is not Scope.SWEEP:
            self.notes |= dict.fromkeys(f"assuming {each}" for each in result.assumptions)
        if (
            result.passed
            and result.native.skipped not in ("", "turned off")
            and result.scope is not Scope.ANY
        ):
            self.notes[f"no native check: {result.native.skipped}"] = None

    @property
    def status(self) -> str:
        return "FAILED" if self.counts["X"] else "UNDECIDED" if self.counts["?"] else "ok"

    def summary(self, swept_instead: bool) -> str:
        words = {"+": "proved", "w": "refuted as expected", "X": "failed", "?": "undecided"}
        parts = [
            f"{self.counts[mark]:,} {word}" for mark, word in words.items() if self.counts[mark]
        ]
        if self.swept[False]:
            parts.append(f"proved for all but widths {prose.ranges(self.swept[False])}")
        elif self.swept[True]:
            parts.append(f"widths {prose.ranges(self.swept[True])} by sweep")
        if self.counts["general"]:
            partly = swept_instead or self.status != "ok"
            parts.append("all widths in some cases" if partly else "all widths by a general proof")
        if self.counts["cases"]:
            parts.append(f"{_amount(self.counts['cases'])} native cases")
        return ", ".join(parts)


def write(run: Run, out: TextIO, grid: bool = False) -> None:
    colour = out.isatty() and not os.environ.get("NO_COLOR")
    for line in _lines(run, grid):
        click.echo(line, out, color=colour)


def _lines(run: Run, all_grids: bool) -> Iterator[str]:
    subjects: dict[str, _Subject] = {}
    faults: dict[tuple[str, str], _Fault] = {}
    for result in run:
        subjects.setdefault(result.subject, _Subject()).add(result)
        if not result.passed or (len(run) == 1 and result.counterexample):
            kind = prose.headline(result).partition(": `")[0].partition(" (small")[0]
            fault = faults.setdefault((result.subject, kind), _Fault(result))
            fault.count += 1
            if 1 < fault.count <= _MOST_NAMES:
                fault.others.append(result.name)
    ordered = sorted(faults.values(), key=lambda fault: not fault.first.failed)
    for index, fault in enumerate(ordered):
        yield from _fault_lines(fault, brief=index >= _MOST_FAULTS)
    grids = [(n, s) for n, s in subjects.items() if s.grids and (all_grids or s.status == "FAILED")]
    for name, subject in grids:
        yield from _grid_lines(name, subject, all_grids)
    yield from _subject_lines(run, subjects)
    yield _total(run)


def _fault_lines(fault: _Fault, brief: bool) -> Iterator[str]:
    result = fault.first
    title = prose.printable(f"{result.subject} {result.name}: {prose.headline(result)}")
    yield click.style(title, fg="red" if result.failed else "yellow", bold=True)
    if not brief:
        yield from prose.body(result)
    if fault.others:
        rest = fault.count - 1 - len(fault.others)
        names = prose.printable(", ".join(fault.others)) + (f" and {rest:,} more" if rest else "")
        yield from textwrap.wrap(
            names, 100, initial_indent="  also in   ", subsequent_indent=" " * 12
        )
    yield ""


def _grid_lines(name: str, subject: _Subject, all_grids: bool) -> Iterator[str]:
    drawn = False
    for op, marks in subject.grids.items():
        on_grid = [types for types in marks if set(types) <= {*_GRID_TYPES}]
        if not on_grid or not (all_grids or (len(on_grid) > 2 and "X" in marks.values())):
            continue
        drawn = True
        yield click.style(prose.printable(f"{name}, {op}"), bold=True)
        yield " " * 6 + "".join(f"{column:>5}" for column in _GRID_TYPES)
        for row in _GRID_TYPES if len(on_grid[0]) == 2 else [""]:
            cells = (marks.get((row, column) if row else (column,), ".") for column in _GRID_TYPES)
            yield f"{row:>6}" + "".join(
                click.style(f"{c:>5}", fg="red" if c == "X" else None) for c in cells
            )
    if drawn:
        yield from (_LEGEND, "")


def _subject_lines(run: Run, subjects: dict[str, _Subject]) -> Iterator[str]:
    many = len(subjects) > _MANY_SUBJECTS
    shown: dict[str, _Subject] = {}
    for name, subject in subjects.items():
        # In a long report, the rewrites and lemmas of one origin share a line while all is well.
        if many and subject.status == "ok" and not subject.is_lowering and name not in run.swept:
            group = shown.setdefault(
                f"{name.rpartition('::' if '::' in name else '.')[0]}.*", _Subject()
            )
            group.counts += subject.counts
        else:
            shown[name] = subject
    column = min(40, max(map(len, shown), default=0))
    for name, subject in shown.items():
        status = click.style(f"{subject.status:<9}", fg=_COLOURS[subject.status])
        yield f"{status} {prose.printable(name):<{column}}  {subject.summary(name in run.swept)}"
        notes = [
            note
            for note in subject.notes
            if not (many and note.partition(":")[2].startswith(" for all"))
        ]
        notes += (
            [f"no proof for all widths at once: {run.swept[name]}"] if name in run.swept else []
        )
        yield from (f"{'':<12}{prose.printable(note)}" for note in notes[: 1 if many else 12])


def _total(run: Run) -> str:
    parts = [f"{run.verdicts[verdict]:,} {verdict}" for verdict in Verdict]
    if (
        expected := sum(r.passed and r.verdict is Verdict.REFUTED for r in run)
        if run.verdicts[Verdict.REFUTED]
        else 0
    ):
        parts[1] += (
            " as expected"
            if expected == run.verdicts[Verdict.REFUTED]
            else f" ({expected:,} as expected)"
        )
    extras = {
        "native mismatches": run.native_mismatches,
        "not covered": run.not_covered,
        "functions passed over": sum(map(len, run.passed_over.values())),
    }
    parts += [f"{count:,} {label}" for label, count in extras.items() if count]
    parts.append(f"{_amount(run.native_cases)} native cases")
    word, colour = {0: ("PASS", "green"), 1: ("FAIL", "red"), 3: ("UNDECIDED", "yellow")}[
        run.exit_status
    ]
    return f"\n{click.style(word, fg=colour, bold=True)}: {', '.join(parts)} in {run.seconds:.1f} s"


def _mark(result: Result) -> str:
    return (
        "X"
        if result.failed
        else {Verdict.PROVED: "+", Verdict.REFUTED: "w"}.get(result.verdict, "?")
    )


def _amount(count: int) -> str:
    return f"{count / 1e6:,.1f} million" if count >= 1e6 else f"{count:,}"
