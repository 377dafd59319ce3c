"""`verify list` and `verify show`."""

import shutil
import sys
import textwrap
from collections.abc import Hashable, Iterator, Sequence
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, Any

import click

from verify.cli.common import given, options
from verify.errors import InputError, Unsupported
from verify.language.definitions import Strategy, Types
from verify.language.words import NotCovered
from verify.reports.places import relative
from verify.reports.prose import counted, printable
from verify.run.config import Config
from verify.run.options import FUNCTIONS
from verify.spec.claim import Verdict

if TYPE_CHECKING:
    from verify.run.subjects import PythonSubject, Subject

_MOST_SHOWN = 12
_WIDEST = 36
"""A longer cell does not widen its whole column."""
_WRONG = " (known wrong)"
_RULES = "The prover's own rules, each checked on every input at small widths."


@click.command("list")
@click.argument("targets", nargs=-1)
@click.option("--markdown", is_flag=True, help="As the tables of the catalogue page.")
def list_command(targets: Sequence[str], markdown: bool) -> None:
    """Names may be globs, or files."""
    from verify.run.request import Request
    from verify.run.rule_subject import RuleSubject
    from verify.run.targets import Loader

    # With no target it is the catalogue as `verify all` has it, but at the standard widths.
    request = Request.of(targets, {}) if targets else Request(["*"], {}, Config())
    subjects = Loader(request).subjects()
    rules = [each for each in subjects if isinstance(each, RuleSubject) and not targets]
    with redirect_stdout(sys.stderr):  # A strategy may print.
        found = [row for s in subjects if s not in rules for row in _rows(s, bool(targets))]
    found += [["rules.*", counted(len(rules), "rule"), "", _RULES]] * bool(rules)
    rows = [[*map(printable, row)] for row in found]
    if markdown:
        from verify.reports.markdown import code, row

        click.echo("| name | claim | types | what it is |\n|---|---|---|---|")
        for name, *cells in rows:
            click.echo(row(code(name), *(cell.replace("<", "&lt;") for cell in cells)))
        return
    widths = [max((len(r[i]) for r in rows if len(r[i]) <= _WIDEST), default=0) for i in range(3)]
    room = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    for *cells, doc in rows:
        start = "  ".join(map(str.ljust, cells, widths, strict=False)) + "  "
        if len(start + doc) <= room:
            click.echo((start + doc).rstrip())
        else:
            below = textwrap.wrap(doc, room, initial_indent="    ", subsequent_indent="    ")
            click.echo("\n".join([start.rstrip(), *below]))


def _rows(subject: Subject, by_function: bool) -> Iterator[list[str]]:
    from verify.run.subjects import PythonSubject

    if isinstance(subject, PythonSubject):
        yield _definition_row(subject)
        return
    blanks = [subject.blank(key) for key in subject.keys()]  # noqa: SIM118 - it is no mapping.
    passed_over = f"{len(subject.passed_over):,} passed over" * bool(subject.passed_over)
    yield [subject.name, counted(len(blanks), "obligation"), "", passed_over]
    for each in blanks if by_function else ():
        wrong = _WRONG * (each.expected is Verdict.REFUTED)
        place = str(relative(each.location) or "")
        yield [
            f"  {each.name}",
            f"{'saturating ' * ('_sat' in each.name)}{each.op}{wrong}".strip(),
            " ".join(each.types),
            place,
        ]
    for name in subject.passed_over if by_function else ():
        yield [f"  {name}", "passed over", "", ""]


def _definition_row(subject: PythonSubject) -> list[str]:
    definition = subject.definition
    if isinstance(definition, Strategy):
        claim = f"{definition.contract} {' '.join(subject.ops)}"
    else:
        claim = "rewrite" if getattr(definition, "source", None) else "lemma"
    types = definition.types.name.lower() if isinstance(definition.types, Types) else "fixed"
    # Cover is counted for one operation, as posing them all would make the list slow.
    keys = [] if definition.types is not Types.MIXED else list(subject.keys())
    keys = [key for key in keys if key.op == keys[0].op]
    if (covered := sum(_covers(subject, key) for key in keys)) < len(keys):
        types += f" ({covered} of {len(keys)})"
    summary = " ".join(definition.doc.partition("\n\n")[0].split())
    return [subject.name, claim + _WRONG * bool(definition.wrong), types, summary]


def _covers(subject: Subject, key: Hashable) -> bool:
    try:
        subject.pose(key)
    except NotCovered:
        return False
    except Unsupported:
        return True  # It is claimed, and will be undecided.
    return True


@click.command("show")
@click.argument("targets", nargs=-1, required=True)
@options(["op", "types", "function"], FUNCTIONS, ["config"])
def show_command(targets: Sequence[str], **values: Any) -> None:
    """With two --types, it shows that pair, in that order."""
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
    for sections in plan.each(
        _sections, lambda s, key, why: {s.blank(key).name: why}, lambda: jobs
    ):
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
