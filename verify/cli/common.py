"""What the subcommands share: options, and the progress display."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import click

from verify.run.options import OPTIONS, flag_of

_QUIET_SECONDS = 0.5
_PIPE_SECONDS = 15.0


def options[F: Callable[..., Any]](*groups: Iterable[str]) -> Callable[[F], F]:
    """Give a command these entries of `OPTIONS`. Read their values with `given`."""

    def decorate(command: F) -> F:
        for key in reversed([key for group in groups for key in group]):
            option = OPTIONS[key]
            kind: dict[str, Any] = {"metavar": option.metavar, "multiple": option.repeats}
            kind = kind if option.metavar else {"is_flag": True}
            command = click.option(flag_of(key), key, default=None, help=option.help, **kind)(
                command
            )
        return command

    return decorate


def given(values: Mapping[str, object]) -> dict[str, object]:
    return {key: value for key, value in values.items() if value not in (None, (), False)}


@contextmanager
def progress() -> Iterator[Callable[[int, Callable[[], int]], None]]:
    """A bar on a terminal, and a plain line now and then in a pipe. Short runs show neither."""
    on_terminal = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
    due = time.monotonic() + (_QUIET_SECONDS if on_terminal else _PIPE_SECONDS)
    bar: Any = None
    total = 0

    def update(done: int, count: Callable[[], int]) -> None:
        nonlocal due, bar, total
        total *= done > 1  # Another pass has begun.
        if time.monotonic() < due:
            return
        due = time.monotonic() + (0.1 if on_terminal else _PIPE_SECONDS)
        total = total if total >= done else max(done, count())
        if not on_terminal:
            click.echo(f"{done:,} of {total:,} done", err=True)
            return
        if bar is None:
            from rich.console import Console
            from rich.progress import Progress

            bar = Progress(
                console=Console(stderr=True),
                transient=True,
                auto_refresh=False,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            bar.start()
            bar.add_task("")
        bar.update(
            bar.task_ids[0],
            completed=done,
            total=total,
            description=f"{done:,} of {total:,}",
            refresh=True,
        )

    try:
        yield update
    finally:
        if bar is not None:
            bar.stop()
