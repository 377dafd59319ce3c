"""`verify check`, from Python."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from os import PathLike, fspath
from typing import TypedDict, Unpack

from verify.checking.results import Result
from verify.run.request import Request
from verify.run.runner import execute
from verify.run.tally import Run

__all__ = ["Result", "Run", "check"]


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
    bit_blast: bool
    config: str | PathLike[str]
    spec: str
    convention: str
    contract: str
    policy: str | Sequence[str]
    result_type: str
    out_pointer: str
    initial_flag: str
    noreturn: str | Sequence[str]
    globals: Mapping[str, int]
    invariant: str | Sequence[str]
    undef_arguments: bool
    expect: str
    against: str | PathLike[str]


def check(*targets: str | PathLike[str], **options: Unpack[Options]) -> Run:
    """Check catalogue names or files. Raises `InputError` where the command would exit with 2."""
    return execute(Request.of([fspath(target) for target in targets], options))
