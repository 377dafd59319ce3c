"""Every option, once: its help, and how to read it from a command line, a TOML file or Python."""

import math
import os
import re
from collections.abc import Callable, Iterable, Mapping
from enum import StrEnum
from typing import Any, NamedTuple

from verify.errors import InputError, suggestion
from verify.machine.targets import OPTIMISED, TARGETS
from verify.spec.claim import Verdict
from verify.spec.contracts import Contract, Policy
from verify.spec.conventions import Convention, InitialFlag, OutPointer, Padding
from verify.spec.operations import OPERATIONS
from verify.spec.types import WIDEST, IntType

ANY = "any"


class Option(NamedTuple):
    read: Callable[[Any], Any]
    """Raises `InputError` for a bad value."""
    metavar: str
    """Empty for a switch."""
    help: str
    repeats: bool = False
    flag: str = ""
    """Its name on the command line, if that is not its key."""


def _text(value: object) -> str:
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"expected text, not {value!r}")
    return str(os.fspath(value))


def _switch(value: object) -> bool:
    if not isinstance(value, bool):
        raise InputError(f"expected true or false, not {value!r}")
    return value


def _number(kind: type[int] | type[float], least: float = -math.inf) -> Callable[[Any], Any]:
    def read(value: object) -> float:
        try:
            number = int(str(value), 0) if kind is int else float(str(value))
        except ValueError:
            raise InputError(
                f"expected a {'whole ' * (kind is int)}number, not {value!r}"
            ) from None
        if not least <= number < math.inf:
            raise InputError(f"expected a number of at least {least:g}, not {value}")
        return number

    return read


def _one_of(choices: Iterable[str]) -> Callable[[Any], Any]:
    table = {str(choice).lower(): choice for choice in choices}

    def read(value: object) -> str:
        if (word := str(value).strip().lower()) not in table:
            raise InputError(f"{value!r} is not one of {', '.join(table.values())}")
        return table[word]

    return read


def _each(read: Callable[[Any], Any], commas: bool = True) -> Callable[[Any], Any]:
    def read_all(value: object) -> tuple[Any, ...]:
        items = value if isinstance(value, list | tuple | range) else [value]
        if commas:
            items = [
                p for item in items for p in (item.split(",") if isinstance(item, str) else [item])
            ]
        return tuple(dict.fromkeys(map(read, items)))

    return read_all


def _width_range(value: object) -> range:
    match = re.fullmatch(r"\s*(\d{1,9})(?:\.\.(\d{1,9}))?\s*", str(value))
    if not match or not 1 <= int(match[1]) <= int(match[2] or match[1]) <= WIDEST:
        raise InputError(
            f"{value!r} is not `any`, or a width or range like 8..128 within 1..{WIDEST}"
        )
    return range(int(match[1]), int(match[2] or match[1]) + 1)


def _widths(value: object) -> str | tuple[int, ...]:
    if str(value).strip().lower() == ANY:
        return ANY
    return tuple(sorted({width for part in _each(_width_range)(value) for width in part}))


def _stages(value: object) -> tuple[str, ...]:
    stages = (OPTIMISED, *TARGETS)
    chosen = _each(_one_of([*stages, "all"]))(value)
    return tuple(stage for stage in stages if stage in chosen or "all" in chosen)


def _shard(value: object) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,9})/(\d{1,9})", _text(value))
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise InputError(f"{value!r} is not K/N with K from 1 to N")
    return int(match[1]), int(match[2])


def _assignments(value: object) -> dict[str, int]:
    if not isinstance(value, Mapping):
        value = dict(text.rpartition("=")[::2] for text in _each(_text, commas=False)(value))
    if "" in value:
        raise InputError("expected NAME=VALUE")
    return {name.removeprefix("@"): _number(int)(number) for name, number in value.items()}


def _type(value: object) -> IntType:
    return IntType.parse(str(value))


def _choice(kind: type[StrEnum], help: str) -> Option:
    return Option(_one_of(kind), "NAME", f"{help}: {', '.join(kind)}.")


SELECTION = {
    "op": Option(
        _each(_one_of(OPERATIONS)), "LIST", "Only these operations, such as add,mul.", True
    ),
    "types": Option(_each(_type), "LIST", "Only these types, such as i8,u64.", True),
    "widths": Option(_widths, "LIST|any", "Each of these widths, such as 8..128; or all at once."),
    "function": Option(_each(_text, False), "GLOB", "Only obligations with such a name.", True),
    "shard": Option(_shard, "K/N", "Only the Kth of N equal parts of the run."),
}
SETTINGS = {
    "fuzz": Option(
        _number(int, 0), "CASES", "Native cases for each obligation; 0 for none. [100000]"
    ),
    "seed": Option(_number(int), "N", "Seeds the native cases and the sample of odd widths. [0]"),
    "jobs": Option(_number(int, 1), "N", "Worker processes. [one for each core]"),
    "timeout": Option(_number(float, 0.001), "SECONDS", "Time to decide one obligation. [30]"),
    "stages": Option(
        _stages, "LIST|all", f"Also prove the code after: {', '.join((OPTIMISED, *TARGETS))}.", True
    ),
    "bit_blast": Option(_switch, "", "Skip the integer form, and only bit-blast."),
    "cross_check": Option(_switch, "", "Decide each query again with cvc5, and by bit-blasting."),
    "export_smt": Option(_text, "DIR", "Write each obligation's formulas here, as SMT-LIB."),
    "save_tests": Option(_text, "DIR", "Write each counterexample here, as a stand-alone test."),
}
FUNCTIONS = {
    "spec": Option(_text, "NAME", "The specification, such as i32_add_u8, in place of the name's."),
    "convention": _choice(Convention, "How overflow is reported"),
    "contract": _choice(Contract, "What is promised"),
    "policy": Option(
        _each(_one_of(Policy)), "LIST", f"Further signals: {', '.join(Policy)}.", True
    ),
    "result_type": Option(_type, "TYPE", "The result's type, if it is not the receiver's."),
    "out_pointer": _choice(OutPointer, "Where the out-pointer is"),
    "initial_flag": _choice(InitialFlag, "What an out-flag holds before the call"),
    "padding": _choice(Padding, "The bits above a value in a wider integer"),
    "noreturn": Option(_each(_text, False), "SYMBOL", "A function that never returns.", True),
    "globals": Option(_assignments, "NAME=VALUE", "A mutable global's value.", True, "global"),
    "invariant": Option(
        _each(_text, False), "EXPRESSION", "A loop invariant to prove and use.", True
    ),
    "undef_arguments": Option(
        _switch, "", "In a rewrite, let arguments be undef as well as poison."
    ),
    "expect": Option(_one_of([Verdict.PROVED, Verdict.REFUTED]), "VERDICT", "proved, or refuted."),
    "against": Option(_text, "FILE", "Hold each function to the same one in this IR file."),
    "extended_arguments": Option(
        _switch, "", "In an object, trust callers to extend narrow arguments to 32 bits."
    ),
}
INTERNAL = {
    "fuzz_seconds": Option(_number(float, 0), "SECONDS", "Fuzz each obligation for this long."),
    "exhaustive_bits": Option(_number(int, 0), "BITS", "Try every input up to this many bits."),
    "details": Option(_switch, "", "Keep each obligation's code and formulas."),
    "skip": Option(_switch, "", "Pass over the function."),
    "config": Option(_text, "FILE", "The configuration. [verify.toml, or pyproject.toml]"),
}
"""Set by particular commands and formats, or only in a configuration file."""
OPTIONS = SELECTION | SETTINGS | FUNCTIONS | INTERNAL


def flag_of(key: str) -> str:
    return "--" + (OPTIONS[key].flag or key.replace("_", "-"))


def read_options(
    given: Mapping[str, object], known: Iterable[str], place: str = ""
) -> dict[str, Any]:
    """`place` names a file. Without it, errors speak of the command line."""
    values = {}
    for name, value in given.items():
        key = name.replace("-", "_")
        if key not in known:
            names = [each.replace("_", "-") if place else each for each in known]
            raise InputError(f"{place}unknown option {name!r}{suggestion(name, names)}")
        try:
            values[key] = OPTIONS[key].read(value)
        except InputError as error:
            raise InputError(f"{place}{name if place else flag_of(key)}: {error}") from None
    return values
