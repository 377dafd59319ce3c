"""`verify compare`."""

import shutil
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import click

from verify.cli.common import given, options, progress
from verify.compare.benchmarks import CONTEXTS
from verify.errors import InputError
from verify.machine import require_extra
from verify.machine.targets import TARGETS, Target
from verify.run.options import read_options
from verify.spec.contracts import Contract
from verify.spec.types import IntType

if TYPE_CHECKING:
    from verify.checking.results import Result
    from verify.compare.ranking import Comparison
    from verify.run.runner import Plan, Progress

SHARED = ["op", "types", "function", "fuzz", "jobs", "timeout"]
"""The options that `emit` has too."""
CONTRACTS = click.Choice([Contract.CHECKED.value, Contract.SATURATING.value])


def plan_for(strategies: Sequence[str], values: dict[str, object], update: Progress) -> Plan:
    """Over the whole catalogue, unless strategies are named. No configuration file applies."""
    require_extra()
    from verify.run.config import Config
    from verify.run.request import Request
    from verify.run.runner import Plan

    request = Request(strategies or ["*"], read_options(values, SHARED), Config())
    return Plan(request, progress=update)


def status_of(unproved: Iterable[Result]) -> int:
    failed = [result.failed for result in unproved]
    return 1 if any(failed) else 3 if failed else 0


@click.command("compare")
@click.argument("strategies", nargs=-1)
@options(SHARED)
@click.option(
    "--target", "targets", multiple=True, type=click.Choice(list(TARGETS)), help="[all three]"
)
@click.option("--contract", type=CONTRACTS, default="checked", help="[checked]")
@click.option(
    "--context",
    "contexts",
    multiple=True,
    type=click.Choice(list(CONTEXTS)),
    help="Compare the strategies inlined into this program.",
)
@click.option("--listings", is_flag=True, help="Show the code side by side.")
@click.option(
    "--time",
    "seconds",
    type=click.FloatRange(0, 600),
    default=0.05,
    metavar="SECONDS",
    help="For each measurement; 0 for none. [0.05]",
)
@click.option("--format", type=click.Choice(["text", "json"]), default="text")
def compare_command(
    strategies: Sequence[str],
    targets: Sequence[str],
    contract: str,
    contexts: Sequence[str],
    listings: bool,
    seconds: float,
    format: str,
    **values: Any,
) -> int:
    """Give --op and --types, or --function, or --context. Names may be globs, or .py files."""
    require_extra()
    from verify.compare import ranking, report
    from verify.reports.prose import printable

    values, chosen = given(values), [TARGETS[name] for name in dict.fromkeys(targets or TARGETS)]
    if contexts:
        if values.keys() & {"op", "function"} or contract != Contract.CHECKED:
            raise InputError("a context chooses its own operations; give at most --types with it")
        comparison = ranking.Comparison([], [])
        with progress() as update:
            for name in dict.fromkeys(contexts):
                for part in _in_context(name, strategies, chosen, seconds, values, update):
                    comparison.tables.extend(part.tables)
                    comparison.unranked.extend(part.unranked)
    elif "function" in values or values.keys() >= {"op", "types"}:
        with progress() as update:
            plan = plan_for(strategies, values, update)
            comparison = ranking.alone(plan, chosen, Contract(contract), seconds)
    else:
        raise InputError("say what to compare, such as --op add --types i8,u8; or give --context")
    if format == "json":
        click.echo(report.as_json(comparison))
    else:
        for line in report.as_text(
            comparison, listings, shutil.get_terminal_size((120, 0)).columns
        ):
            click.echo(printable(line))
    return status_of(result for _, result in comparison.unranked)


def _in_context(
    name: str,
    strategies: Sequence[str],
    targets: Sequence[Target],
    seconds: float,
    values: dict[str, object],
    update: Progress,
) -> Iterable[Comparison]:
    from verify.compare.ranking import in_context

    context, rest = CONTEXTS[name], {key: values[key] for key in values if key != "types"}
    types = read_options(values, SHARED).get("types", [IntType(32, True)])
    if small := [type for type in types if type.width not in (16, 32, 64, 128)]:
        raise InputError(f"--types: a context needs 16, 32, 64 or 128 bits, not {small[0]}")
    benchmarks = {context.benchmark(type).ir: type for type in types}
    for type in benchmarks.values():
        benchmark = context.benchmark(type)
        title = f"{name} at {type}" if f"{type}_add_{type}" in benchmark.needs else name
        needed = {**rest, "function": benchmark.needs}
        plan = plan_for(strategies or context.strategies, needed, update)
        yield in_context(plan, targets, title, context.unit, benchmark, seconds)
