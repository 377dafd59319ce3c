"""`verify all`, `verify check` and `verify fuzz`."""

import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from verify.cli.common import given, options, progress
from verify.errors import InputError
from verify.reports import FORMATS
from verify.reports.writing import job_summary, known_format, require_writable, write_report
from verify.run.options import FUNCTIONS, SELECTION, SETTINGS

_MOST_EXHAUSTIVE_BITS = 32
_REPORTING = (
    click.option("--format", default="text", metavar="NAME", help=f"One of {', '.join(FORMATS)}."),
    click.option("--output", "-o", metavar="FILE", help="Write it here, not to standard output."),
    click.option(
        "--report",
        "reports",
        multiple=True,
        metavar="FORMAT=FILE",
        help="Also write this report. May be repeated.",
    ),
    click.option("--grid", is_flag=True, help="Show each subject's grid of types."),
)


def _reporting[F: Callable[..., Any]](command: F) -> F:
    for option in reversed(_REPORTING):
        command = option(command)
    return command


def _run(targets: Sequence[str], values: dict[str, Any], everything: bool = False) -> int:
    from verify.api import carry_out
    from verify.reports.summary import total
    from verify.run.request import Request

    grid, output = values.pop("grid"), values.pop("output")
    reports = [_report(each) for each in values.pop("reports")]
    reports.append(
        (known_format(values.pop("format")), None if output in (None, "-") else Path(output))
    )
    values["details"] = any(format == "html" for format, _ in reports)
    request = Request.of(targets, given(values), everything)
    _check_destinations(reports, request.targets)
    with progress() as update:
        run, notes = carry_out(request, update)
    for format, path in reports:
        write_report(format, run, path, **({"grid": grid} if format == "text" else {}))
    sys.stdout.flush()
    if values.get("exhaustive_bits"):
        if sampled := sum(bool(r.native.cases) and not r.native.exhaustive for r in run):
            notes.append(f"sampled, as their inputs pass {_MOST_EXHAUSTIVE_BITS} bits: {sampled:,}")
    for note in notes if output is None else [*notes, str(total(run))]:
        click.echo(note, err=True)
    return run.exit_status


def _report(text: str) -> tuple[str, Path | None]:
    format, _, file = text.partition("=")
    if file in ("", "-"):
        raise InputError(f"--report takes FORMAT=FILE, such as junit=verify.xml, not {text!r}")
    return known_format(format), Path(file)


def _check_destinations(reports: Sequence[tuple[str, Path | None]], targets: Sequence[str]) -> None:
    paths = [path for _, path in reports if path]
    if any(format == "github" for format, _ in reports) and (summary := job_summary()):
        paths.append(summary)
    files = (target.partition("::")[0] for target in targets if paths)
    taken = {os.path.realpath(file): "it is being checked" for file in files}
    for path in paths:
        if (real := os.path.realpath(path)) in taken:
            raise InputError(f"{path}: can't write it: {taken[real]}")
        require_writable(path)
        if path.is_file() or not path.exists():
            taken[real] = "another report goes there"


@click.command("all")
@options(SELECTION, SETTINGS)
@_reporting
def all_command(**values: Any) -> int:
    return _run([], values, everything=True)


@click.command("check")
@click.argument("targets", nargs=-1)
@options(SELECTION, SETTINGS, FUNCTIONS, ["config"])
@_reporting
def check_command(targets: Sequence[str], **values: Any) -> int:
    """Names may be globs. `-` is IR on standard input. With no target, verify.toml lists them."""
    return _run(targets, values)


@click.command("fuzz")
@click.argument("targets", nargs=-1)
@click.option("--cases", "fuzz", metavar="N", help="Cases for each obligation. [10000000]")
@click.option(
    "--time", "--seconds", "fuzz_seconds", metavar="SECONDS", help="Or this long for each."
)
@click.option(
    "--exhaustive", is_flag=True, help="Try every input, where inputs total 32 bits or fewer."
)
@options(SELECTION, [key for key in SETTINGS if key != "fuzz"], FUNCTIONS, ["config"])
@_reporting
def fuzz_command(targets: Sequence[str], exhaustive: bool, **values: Any) -> int:
    values["fuzz"] = values["fuzz"] or 10_000_000
    values["exhaustive_bits"] = _MOST_EXHAUSTIVE_BITS if exhaustive else None
    return _run(targets, values)
