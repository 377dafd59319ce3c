"""`verify all`, `verify check` and `verify fuzz`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from verify.cli.common import F, given, options, progress
from verify.errors import InputError
from verify.reports import FORMATS
from verify.reports.writing import write_report
from verify.run.options import FUNCTIONS, SELECTION, SETTINGS

_MOST_EXHAUSTIVE_BITS = 32


def _reporting(command: F) -> F:
    for option in (
        click.option("--grid", is_flag=True, help="Show each strategy's grid of types."),
        click.option(
            "--report",
            "reports",
            multiple=True,
            metavar="FORMAT=FILE",
            help="Also write a report to a file.",
        ),
        click.option(
            "--format",
            type=click.Choice(FORMATS, case_sensitive=False),
            default="text",
            help="For standard output.",
        ),
    ):
        command = option(command)
    return command


def _run(targets: Sequence[str], values: dict[str, Any], everything: bool = False) -> int:
    from verify.run.request import Request
    from verify.run.runner import execute

    format, grid = values.pop("format"), values.pop("grid")
    files = [each.partition("=")[::2] for each in values.pop("reports")]
    if any(kind not in FORMATS or not path for kind, path in files):
        raise InputError(f"--report takes FORMAT=FILE, with one of {', '.join(FORMATS)}")
    with progress() as update:
        run = execute(Request.of(targets, given(values), everything), update)
    for kind, path in [*files, (format, "")]:
        write_report(
            kind, run, Path(path) if path else None, **({"grid": grid} if kind == "text" else {})
        )
    return run.exit_status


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
