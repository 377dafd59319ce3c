"""What the user asked for: targets, with options from the command line over those of a file."""

import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Any

from verify.checking.settings import FunctionOptions, Settings
from verify.errors import InputError
from verify.run.config import Config
from verify.run.options import ANY, FUNCTIONS, OPTIONS, flag_of, read_options
from verify.spec.types import IntType

_FUNCTION_KEYS = frozenset(each.name for each in fields(FunctionOptions))
_REPRODUCING = [*FUNCTIONS, "config", "seed", "bit_blast", "stages"]


@dataclass(frozen=True)
class Request:
    targets: Sequence[str]
    given: Mapping[str, Any]
    """The options that the user gave directly."""
    config: Config
    everything: bool = False
    """`verify all`: the whole catalogue, at every width."""
    is_whole_gate: bool = False
    """The targets are all those of the configuration."""

    @staticmethod
    def of(
        targets: Sequence[str], options: Mapping[str, object], everything: bool = False
    ) -> Request:
        given = read_options(options, OPTIONS)
        if "config" in given:
            config = Config.load(Path(given["config"]))
        else:
            config = Config() if everything else Config.find()
        request = Request(targets or config.targets(), given, config, everything, not targets)
        if not request.targets and not everything:
            raise InputError(
                "nothing to check: name a file or a strategy, or list `files` in verify.toml"
            )
        if "types" in request.options and "widths" in request.options:
            raise InputError("give --types or --widths, not both")
        return request

    @cached_property
    def options(self) -> dict[str, Any]:
        return {**self.config.options, **self.given}

    @cached_property
    def settings(self) -> Settings:
        return Settings(
            **{f.name: self.options[f.name] for f in fields(Settings) if f.name in self.options}
        )

    @property
    def jobs(self) -> int:
        return int(self.options.get("jobs", os.process_cpu_count() or 1))

    def options_for(self, name: str, path: str) -> dict[str, Any]:
        """Later entries of the configuration win over earlier ones, and the user's over all."""
        merged = dict(self.config.options)
        for rule in self.config.rules_for(name, path):
            merged |= rule.options
        return merged | dict(self.given)

    def function_options(self, name: str, path: str) -> FunctionOptions:
        merged = self.options_for(name, path)
        return FunctionOptions(**{key: merged[key] for key in _FUNCTION_KEYS.intersection(merged)})

    def selects(self, name: str, op: str, types: Sequence[IntType]) -> bool:
        options = self.options
        if "op" in options and op not in options["op"]:
            return False
        if "types" in options and not (types and set(types) <= set(options["types"])):
            return False
        widths = options.get("widths", ANY)
        if widths != ANY and not (types and all(type.width in widths for type in types)):
            return False
        return "function" not in options or any(
            name == p or fnmatchcase(name, p) for p in options["function"]
        )

    def command(self, target: str, *selection: str) -> str:
        """A command line that checks one obligation as this run did."""
        return shlex.join(["verify", "check", target, *selection, *self._reproducing])

    @cached_property
    def _reproducing(self) -> list[str]:
        words = []
        for key in filter(self.given.__contains__, _REPRODUCING):
            value = self.given[key]
            if isinstance(value, Mapping):
                value = tuple(f"{name}={number}" for name, number in value.items())
            for each in value if OPTIONS[key].repeats else [value]:
                words += (
                    [flag_of(key), str(each)] if OPTIONS[key].metavar else [flag_of(key)] * each
                )
        return words
