"""`verify list` and `verify show`."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any

import click

from verify.cli.common import given, options
from verify.errors import InputError, Unsupported
from verify.language.definitions import Strategy, Types
from verify.language.words import NotCovered
from verify.run.options import FUNCTIONS

if TYPE_CHECKING:
    from verify.run.subjects import Subject

_MOST_SHOWN = 12


@click.command("list")
@click.argument("targets", nargs=-1)
@click.option("--markdown", is_flag=True, help="As the tables of the catalogue page.")
def list_command(targets: Sequence[str], markdown: bool) -> None:
    """Names may be globs, or files."""
    from verify.reports.prose import printable
    from verify.run.request import Request
    from verify.run.targets import Loader

    subjects = Loader(Request.of(targets, {}, everything=not targets)).subjects()
    rows = [[printable(cell) for cell in _row(subject)] for subject in subjects]
    if markdown:
        click.echo("| name | claim | types | what it is |\n|---|---|---|---|")
        for name, *cells in rows:
            escaped = (cell.replace("|", "\\|").replace("<", "&lt;") for cell in cells)
            click.echo(f"| `{name}` | {' | '.join(escaped)} |")
        return
    widths = [min(44, max(len(row[i]) for row in rows)) for i in range(3)]
    for *cells, doc in rows:
        click.echo("  ".join([*map(str.ljust, cells, widths), doc]).rstrip())


def _row(subject: Subject) -> list[str]:
    from verify.run.subjects import PythonSubject

    if not isinstance(subject, PythonSubject):
        return [subject.name, f"{sum(1 for _ in subject.keys())} obligations", "", ""]
    definition = subject.definition
    if isinstance(definition, Strategy):
        claim = f"{definition.contract} {' '.join(subject.ops)}"
    else:
        claim = "rewrite" if getattr(definition, "source", None) else "lemma"
    types = definition.types.name.lower() if isinstance(definition.types, Types) else "fixed"
    keys = [] if definition.types is not Types.MIXED else list(subject.keys())
    if keys and (covered := sum(_covers(subject, key) for key in keys)) < len(keys):
        types += f" ({covered} of {len(keys)})"
    summary = " ".join(definition.doc.partition("\n\n")[0].split())
    return [subject.name, claim + " (known wrong)" * bool(definition.wrong), types, summary]


def _covers(subject: Subject, key: Hashable) -> bool:
    try:
        subject.pose(key)
    except NotCovered:
        return False
    return True


@click.command("show")
@click.argument("targets", nargs=-1, required=True)
@options(["op", "types", "function"], FUNCTIONS, ["config"])
def show_command(targets: Sequence[str], **values: Any) -> None:
    """With two --types, it shows that pair, in that order."""
    from verify.reports.prose import printable
    from verify.run.request import Request
    from verify.run.runner import Plan

    plan = Plan(Request.of(targets, given(values)))
    jobs = list(plan.jobs())
    pair = tuple(map(str, plan.request.options.get("types", ())))
    jobs = [job for job in jobs if plan.subjects[job[0]].blank(job[1]).types == pair] or jobs
    if len(jobs) > _MOST_SHOWN:
        raise InputError(
            f"that is {len(jobs)} obligations; choose with --types, --op or --function"
        )
    for sections in plan.each(_sections, lambda s, key, why: {s.blank(key).name: why}, jobs):
        for title, text in sections.items():
            click.echo(printable(f"== {title}"))
            click.echo("\n".join(printable(line.expandtabs()) for line in text.splitlines()) + "\n")


def _sections(subject: Subject, key: Hashable) -> dict[str, str]:
    from verify.checking.details import details
    from verify.checking.proving import SHALLOW
    from verify.native.jit import assembly

    title = f"{subject.name} {subject.blank(key).name}"
    try:
        problem, _ = subject.pose(key)
        attempt = problem.attempt(SHALLOW)
    except NotCovered:
        return {title: "not covered"}
    except Unsupported as reason:
        return {title: f"undecided: {reason}"}
    claim = [
        f"For all inputs, {problem.theorem}.",
        *(f"Assuming {a}." for a in problem.assumptions),
    ]
    try:
        listing = assembly(attempt.subject.runnable().definitions)
    except Unsupported as reason:
        listing = f"not for this host: {reason}"
    return {title: "\n".join(claim), **details(problem, attempt), "assembly": listing}
