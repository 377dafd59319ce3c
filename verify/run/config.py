"""`verify.toml`, or `[tool.verify]` in `pyproject.toml`."""

import glob
import os
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

from verify.errors import InputError
from verify.run.files import read_text
from verify.run.options import FUNCTIONS, SELECTION, SETTINGS, read_options


class FunctionRule(NamedTuple):
    match: list[str]
    file: list[str]
    options: dict[str, Any]
    place: str

    def applies(self, name: str, relative_path: str) -> bool:
        paths = (relative_path, Path(relative_path).name)
        in_file = any(fnmatchcase(path, pattern) for pattern in self.file for path in paths)
        return in_file and any(fnmatchcase(name, pattern) for pattern in self.match)


@dataclass(frozen=True)
class Config:
    path: Path | None = None
    files: list[str] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)
    rules: list[FunctionRule] = field(default_factory=list)

    @staticmethod
    def find() -> Config:
        """The one in the working directory, if any."""
        if Path("verify.toml").exists():
            return Config.load(Path("verify.toml"))
        project = Path("pyproject.toml")
        return (
            Config.load(project)
            if project.is_file() and "verify" in read_text(project)
            else Config()
        )

    @staticmethod
    def load(path: Path) -> Config:
        import tomllib

        try:
            table = tomllib.loads(read_text(path))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(f"{path}: {error}") from None
        if path.name == "pyproject.toml" or "tool" in table:
            if not isinstance(table := table.get("tool", {}).get("verify"), dict):
                return Config()
        files, entries = _globs(table, "files", f"{path}: ", []), table.pop("functions", [])
        if not isinstance(entries, list) or not all(isinstance(each, dict) for each in entries):
            raise InputError(f"{path}: write each entry of `functions` under [[functions]]")
        rules = []
        for number, entry in enumerate(entries, 1):
            place = f"{path}: [[functions]] entry {number}: "
            match, file = _globs(entry, "match", place, ["*"]), _globs(entry, "file", place, ["*"])
            options = read_options(entry, [*FUNCTIONS, "skip", "match", "file"], place)
            file = [_relative(path.parent / pattern, path) for pattern in file]
            rules.append(FunctionRule(match, file, _anchored(options, path), place))
        options = read_options(
            table, [*SELECTION, *SETTINGS, *FUNCTIONS, "files", "functions"], f"{path}: "
        )
        return Config(path, files, _anchored(options, path), rules)

    def targets(self) -> list[str]:
        """The files that `files` names. A pattern with none is an error, not an empty gate."""
        found: list[str] = []
        for pattern in self.files:
            assert self.path is not None
            matches = sorted(glob.glob(pattern, root_dir=self.path.parent, recursive=True))
            if not matches:
                raise InputError(f"{self.path}: no file matches {pattern!r}")
            found += (str(self.path.parent / match) for match in matches)
        return list(dict.fromkeys(found))

    def rules_for(self, name: str, path: str) -> list[FunctionRule]:
        if not self.rules or self.path is None:
            return []
        relative = _relative(Path(path), self.path)
        return [rule for rule in self.rules if rule.applies(name, relative)]


def _relative(path: Path, config: Path) -> str:
    """One spelling for a file or a glob, whether it was absolute or began with `./`."""
    return Path(os.path.relpath(path, config.parent)).as_posix()


def _globs(table: dict[str, Any], key: str, place: str, default: list[str]) -> list[str]:
    value = table.pop(key, default)
    patterns = [value] if isinstance(value, str) else value
    if not isinstance(patterns, list) or not all(isinstance(each, str) for each in patterns):
        raise InputError(f"{place}{key}: expected a glob or a list of globs, not {value!r}")
    return patterns


def _anchored(options: dict[str, Any], path: Path) -> dict[str, Any]:
    """Paths in a configuration are relative to it."""
    return options | {
        key: str(path.parent / options[key]) for key in ("against",) if key in options
    }
