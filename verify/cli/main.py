"""The entry point, and its exit statuses."""

import gc
import importlib
import os
import signal
import sys

import click

from verify.errors import InputError

COMMANDS = {
    "all": ("check", "Prove everything in the catalogue, at every width, and check it natively."),
    "check": ("check", "Prove and check catalogue names, or files: .py .ll .bc .o .s"),
    "list": ("browse", "List the catalogue."),
    "show": ("browse", "Show an obligation's IR, formulas and assembly."),
    "fuzz": ("check", "Run a longer native check."),
    "infer": ("infer", "Find the flags that can be added or dropped, and checks that never fire."),
    "mutate": ("mutate", "Plant faults in a lowering, and see that each one is caught."),
    "compare": ("compare", "Rank the proved strategies by their machine code and speed."),
    "emit": ("emit", "Write a library of the best proved strategies."),
}
"""For each, its module and its summary."""


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = importlib.import_module(f"verify.cli.{COMMANDS[cmd_name][0]}")
        command: click.Command = getattr(module, f"{cmd_name}_command")
        command.help = f"{COMMANDS[cmd_name][1]}\n\n{command.callback.__doc__ or ''}"
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="overproof")
def verify() -> None:
    """Prove that integer arithmetic overflows exactly when it should.

    Exit status: 0 all as expected; 1 something failed; 2 bad usage or input; 3 something is
    undecided.
    """


def main() -> None:
    gc.set_threshold(100_000)  # Start-up and proofs make many objects, and few cycles.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        status = verify.main(prog_name="verify", standalone_mode=False)
        sys.stdout.flush()
    except click.ClickException as error:
        error.show()
        status = 2
    except InputError as error:
        from verify.reports.prose import printable

        click.echo("error: " + "\n  ".join(map(printable, str(error).splitlines())), err=True)
        status = 2
    except click.Abort, KeyboardInterrupt:
        status = 128 + signal.SIGINT
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 128 + signal.SIGPIPE
    sys.stderr.flush()
    os._exit(status or 0)  # Tearing down LLVM and every module would take longer than a proof.
