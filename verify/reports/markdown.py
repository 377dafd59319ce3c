"""Markdown, for a job summary or a comment. Its length is bounded, and the verdict comes first."""

import re
from collections.abc import Iterator
from typing import TextIO

from verify.reports import prose
from verify.reports.summary import Summary, finding_lines
from verify.run.tally import Run

_MOST_FINDINGS = 30
_MOST_SUBJECTS = 300
_MOST_NOTES = 4


def write(run: Run, out: TextIO) -> None:
    out.writelines(f"{line}\n" for line in lines(Summary(run)))


def lines(summary: Summary) -> Iterator[str]:
    yield from (f"## Overproof: {summary.total.word}", "", summary.total.text, "")
    for finding in summary.findings[:_MOST_FINDINGS]:
        body = "\n".join(line.removeprefix("  ") for line in finding_lines(finding))
        fence = _fence(body, 3)
        yield from (f"### {code(prose.title(finding.first))}", "", f"{fence}text", body, fence, "")
    if rest := summary.findings[_MOST_FINDINGS:]:
        yield from (f"Not shown: {prose.counted(len(rest), 'more fault')}.", "")
    yield from ("| | subject | obligations | notes |", "|---|---|---|---|")
    subjects = sorted(summary.subjects.items(), key=lambda each: each[1].word == "ok")
    for name, subject in subjects[:_MOST_SUBJECTS]:
        word = subject.word if subject.word == "ok" else f"**{subject.word}**"
        notes = [*map(code, subject.notes)]
        notes[_MOST_NOTES:] = [f"and {len(notes) - _MOST_NOTES:,} more"] * (
            len(notes) > _MOST_NOTES
        )
        yield row(word, code(name), subject.text, "; ".join(notes))
    if len(subjects) > _MOST_SUBJECTS:
        yield row("", f"and {len(subjects) - _MOST_SUBJECTS:,} more", "", "")
    yield ""


def row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def code(text: str) -> str:
    """A code span. Nothing inside one becomes markup, a link or a mention."""
    text = prose.printable(text)
    fence, space = _fence(text, 1), " " * ("`" in text)
    return f"{fence}{space}{text}{space}{fence}"


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
