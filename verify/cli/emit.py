"""`verify emit`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from verify.cli.common import given, options, progress
from verify.cli.compare import CONTRACTS, SHARED, plan_for, status_of
from verify.errors import InputError
from verify.machine import require_extra
from verify.machine.targets import HOST, TARGETS
from verify.spec.contracts import Contract


@click.command("emit")
@click.argument("strategies", nargs=-1)
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="An object (.o) or LLVM IR (.ll). Its C header is written beside it.",
)
@options(SHARED)
@click.option("--target", type=click.Choice(list(TARGETS)), default=HOST.name, help="[the host]")
@click.option("--contract", "contracts", multiple=True, type=CONTRACTS, help="[both]")
@click.option("--prefix", default="overproof_", help="For each function's name. [overproof_]")
def emit_command(
    strategies: Sequence[str],
    output: Path,
    target: str,
    contracts: Sequence[str],
    prefix: str,
    **values: Any,
) -> int:
    """Give --types or --function. Without --op, it writes add, sub and mul."""
    require_extra()
    from verify.compare import library
    from verify.reports.prose import description, printable
    from verify.reports.writing import atomically

    values, form = given(values), library.form_for(prefix)
    if output.suffix not in (".o", ".ll"):
        raise InputError(f"{output}: the output's name must end in .o or .ll")
    if not output.parent.is_dir():
        raise InputError(f"{output.parent}: there is no such directory")
    if "function" not in values:
        if "types" not in values:
            raise InputError("say which types the library is for, such as --types i32,u64")
        values.setdefault("op", "add,sub,mul")
    wanted = [Contract(each) for each in contracts or CONTRACTS.choices]
    with progress() as update:
        plan = plan_for(strategies, values, update)
        made = library.build(plan, TARGETS[target], wanted, form)
    if made.failures:
        for result in made.failures:
            click.echo(description(result))
        names = ", ".join(dict.fromkeys(result.name for result in made.failures))
        click.echo(f"nothing was written, because there is no proved code for {names}")
        return status_of(made.failures)
    header = output.with_suffix(".h")
    with atomically(output, "wb") as code, atomically(header) as declarations:
        code.write(made.binary if output.suffix == ".o" else made.ir.encode())
        declarations.write(library.header(made, TARGETS[target], form))
    column = max(len(each.name) for each in made.chosen)
    for each in made.chosen:
        count = each.code.size.instructions
        click.echo(
            printable(f"{prefix}{each.name:<{column}}  {count:>3} instructions  {each.strategy}")
        )
    if absent := library.left_out(made, plan, wanted):
        click.echo(f"left out, for want of a strategy: {', '.join(absent)}")
    click.echo(f"proved {len(made.chosen)} functions for {target}; wrote {output} and {header}")
    return 0
