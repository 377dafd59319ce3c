"""`verify check`, from Python."""

from collections.abc import Mapping, Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import TypedDict, Unpack

from verify.checking.results import Result, Status
from verify.errors import InputError
from verify.reports.prose import description
from verify.reports.writing import require_directory, write_report
from verify.run.request import Request
from verify.run.runner import Progress, execute
from verify.run.tally import Run
from verify.solve.second_opinion import require_cvc5

__all__ = ["Options", "Result", "Run", "Status", "check", "description", "report"]


class Options(TypedDict, total=False):
    """The options of `verify check`, with underscores for hyphens."""

    op: str | Sequence[str]
    types: str | Sequence[str]
    widths: str | Sequence[int]
    function: str | Sequence[str]
    shard: str
    fuzz: int
    seed: int
    jobs: int
    timeout: float
    stages: str | Sequence[str]
    bit_blast: bool
    cross_check: bool
    export_smt: str | PathLike[str]
    save_tests: str | PathLike[str]
    details: bool
    config: str | PathLike[str]
    spec: str
    convention: str
    contract: str
    policy: str | Sequence[str]
    result_type: str
    out_pointer: str
    initial_flag: str
    padding: str
    noreturn: str | Sequence[str]
    globals: Mapping[str, int]
    invariant: str | Sequence[str]
    undef_arguments: bool
    expect: str
    against: str | PathLike[str]
    extended_arguments: bool


def check(*targets: str | PathLike[str], **options: Unpack[Options]) -> Run:
    """Check catalogue names or files; with no target, those that `verify.toml` lists.

    The run is true only if the gate passes. Raises `InputError` where the command exits with 2.
    """
    if not all(isinstance(target, str | PathLike) for target in targets):
        raise InputError("give each target as an argument of its own: a name or a path")
    given = {key: value for key, value in options.items() if value is not None}
    return carry_out(Request.of([fspath(target) for target in targets], given))[0]


def report(run: Run, format: str = "text", path: str | PathLike[str] | None = None) -> None:
    """Write a report to a file, or to standard output. For "html", check with `details=True`."""
    write_report(format, run, None if path is None else Path(path))


def carry_out(request: Request, progress: Progress | None = None) -> tuple[Run, list[str]]:
    """Also what to tell the user of the files that were written."""
    tests, formulas = request.settings.save_tests, request.settings.export_smt
    for directory in filter(None, (tests, formulas)):
        require_directory(Path(directory))
    if request.settings.cross_check:
        require_cvc5()
    run, notes = execute(request, progress), []
    run.shard = request.options.get("shard")
    if tests:
        from verify.reports.saved_tests import save_tests

        notes += save_tests(run, Path(tests))
    if formulas:
        from verify.reports.exported import export_formulas

        notes += export_formulas(run, Path(formulas))
    return run, notes
