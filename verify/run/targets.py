"""From the names and files on a command line to subjects."""

import importlib
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from types import ModuleType

from verify.errors import InputError, suggestion
from verify.ir.source import Canonical, canonical
from verify.language.compile import users_code
from verify.language.definitions import DEFINED, Definition
from verify.language.words import NotCovered
from verify.machine import require_extra
from verify.run.config import Config
from verify.run.files import STANDARD_INPUT, read_bytes, read_text
from verify.run.ir_subject import IrFile, IrSubject
from verify.run.pool import in_workers
from verify.run.request import Request
from verify.run.rule_subject import rule_subjects
from verify.run.subjects import PythonSubject, Subject

_PACKAGES = ("verify.strategies", "verify.proofs")
_PARSING_SECONDS = 120
_SOURCES = (".c", ".cc", ".cpp", ".rs", ".cr", ".zig", ".d")


class Loader:
    def __init__(self, request: Request) -> None:
        self.request = request
        self._files: dict[str, IrFile] = {}
        self._kinds: dict[str, Callable[[str], list[Subject]]] = {
            ".ll": self._ir,
            ".bc": self._ir,
            ".py": self._python,
            ".o": self._machine,
            ".s": self._machine,
        }

    def subjects(self) -> list[Subject]:
        targets = ["*"] if self.request.everything else self.request.targets
        found = {subject.name: subject for target in targets for subject in self._target(target)}
        return list(found.values())

    def _target(self, target: str) -> list[Subject]:
        file, _, member = target.partition("::")
        suffix = Path(file).suffix.lower()
        if suffix == ".py" and member:
            return _matching(self._python(file), f"{file}::{member}")
        if self.request.everything or not (
            suffix in self._kinds
            or os.path.lexists(target)
            or os.sep in target
            or target == STANDARD_INPUT
        ):
            origin = target.partition(".")[0]
            found = _matching(list(self.catalogue(origin)), target, quiet=True)
            return found or _matching(list(self.catalogue("*")), target)
        if os.path.isdir(target):
            found = _matching(list(self.catalogue(target)), target, quiet=True)
            if not found:
                raise InputError(f"{target}: this is a directory; name the files in it")
            return found
        if suffix in _SOURCES:
            raise InputError(f"{target}: compile it to LLVM IR or to an object, and check that")
        return self._kinds.get(suffix, self._ir)(target)

    def ir_file(self, path: str) -> IrFile:
        if path not in self._files:
            data, name = read_bytes(path), "<stdin>" if path == STANDARD_INPUT else path
            if not data.strip():
                raise InputError(f"{name}: the file is empty")
            if data.startswith(b"\x7fELF"):
                raise InputError(
                    f"{name}: expected LLVM IR; of ELF files, only objects (.o) are read"
                )

            if self.request.settings.fuzz:
                import llvmlite.binding  # noqa: F401 - once, for the parser and the workers.

            def failed(_: None, cause: str) -> Canonical:
                raise InputError(f"{name}: LLVM could not read it: {cause}")

            (text,) = in_workers(
                lambda _: canonical(data, name), [None], failed, 1, _PARSING_SECONDS
            )
            self._files[path] = IrFile(name, text)
        return self._files[path]

    def _ir(self, path: str) -> list[Subject]:
        return [IrSubject(path, self.ir_file(path), self.request, self.ir_file)]

    def _machine(self, path: str) -> list[Subject]:
        require_extra()
        from verify.run.machine_subject import MachineSubject, object_file

        return [MachineSubject(path, object_file(path), self.request, self.ir_file)]

    def _python(self, path: str) -> list[Subject]:
        text, module = read_text(path), ModuleType(f"verify_user_{Path(path).stem}")
        module.__file__, start = path, len(DEFINED)
        sys.modules[module.__name__] = module
        sys.path.insert(0, str(Path(path).parent))
        try:
            with users_code(path), redirect_stdout(sys.stderr):
                exec(compile(text, path, "exec", dont_inherit=True), vars(module))
        except NotCovered:
            raise InputError(f"{path}: require(), or a width below 1, outside a strategy") from None
        finally:
            sys.path.remove(str(Path(path).parent))
        definitions = _named(DEFINED[start:], path)
        if not definitions:
            raise InputError(f"{path}: it declares no strategy, rewrite or lemma")
        return [
            PythonSubject(f"{path}::{n}", f"{path}::{n}", d, self.request)
            for n, d in definitions.items()
        ]

    def catalogue(self, origins: str) -> Iterator[Subject]:
        """The subjects of the origins that a glob matches."""
        if fnmatchcase("rules", origins):
            yield from rule_subjects(self.request)
        for package in map(importlib.import_module, _PACKAGES):
            for path in sorted(Path(package.__path__[0]).iterdir()):
                if path.name.startswith("_") or not fnmatchcase(path.stem, origins):
                    continue
                if path.suffix == ".py":
                    module = importlib.import_module(f"{package.__name__}.{path.stem}")
                    for name, definition in _named(DEFINED, str(module.__file__)).items():
                        yield PythonSubject(
                            f"{path.stem}.{name}", f"{path.stem}.{name}", definition, self.request
                        )
                elif (path / "verify.toml").is_file():
                    request = replace(self.request, config=Config.load(path / "verify.toml"))
                    for file in request.config.targets():
                        yield IrSubject(
                            f"{path.name}.{Path(file).stem}",
                            self.ir_file(file),
                            request,
                            self.ir_file,
                        )


def _named(definitions: list[Definition], file: str) -> dict[str, Definition]:
    named: dict[str, Definition] = {}
    for each in definitions:
        if each.file == file and named.setdefault(each.name, each) is not each:
            raise InputError(f"{file}:{each.line}: {each.name} is declared twice")
    return named


def _matching(subjects: list[Subject], pattern: str, quiet: bool = False) -> list[Subject]:
    """An origin alone stands for all of its names."""
    found = [
        s
        for s in subjects
        if s.name == pattern or fnmatchcase(s.name, pattern) or s.name.startswith(f"{pattern}.")
    ]
    if not found and not quiet:
        hint = suggestion(pattern, [subject.name for subject in subjects]) or "; see `verify list`"
        raise InputError(f"no file or strategy is called {pattern!r}{hint}")
    return found
