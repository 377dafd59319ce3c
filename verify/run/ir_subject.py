"""The obligations in a file of LLVM IR."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

from verify.checking import from_ir
from verify.checking.problems import Problem
from verify.checking.results import Result
from verify.checking.settings import FunctionOptions
from verify.errors import InputError, Unsupported
from verify.ir.model import Function
from verify.ir.module import Location, Module, plain
from verify.ir.source import Canonical
from verify.run.request import Request
from verify.run.subjects import check_posed
from verify.spec.claim import Verdict
from verify.spec.contracts import Spec

_TARGET = re.compile(r"tgt(?=$|[_.\d])")


class IrFile:
    def __init__(self, path: str, canonical: Canonical) -> None:
        self.path, self._lines = path, canonical.lines
        self.module = Module(canonical.text, canonical.problems)
        self.names = {plain(name): name for name in self.module.defined()}

    def function(self, name: str) -> Function:
        function = self.module.function(self.names[name])
        assert function is not None
        if function.problem:
            raise Unsupported(function.problem)
        return function

    def location(self, name: str) -> Location:
        symbol = self.module.resolved(self.names[name])
        return self.module.start_of(symbol) or Location(
            self.path, self._lines.get(plain(symbol), 0)
        )


class Source(NamedTuple):
    """The function that another one must refine."""

    file: IrFile
    name: str


class FileSubject(ABC):
    """Functions in a file, each held to a claim."""

    def __init__(self, name: str, path: str, request: Request) -> None:
        self.name, self.path, self.request = name, path, request
        self.claims: dict[str, Spec | Source | str] = {}
        """What each function is held to, or why that can't be."""
        self.passed_over: list[str] = []

    @abstractmethod
    def location(self, name: str) -> Location: ...

    @abstractmethod
    def pose(self, key: Hashable) -> tuple[Problem, Verdict]: ...

    @staticmethod
    def named_claim(name: str, options: FunctionOptions) -> Spec | str | None:
        try:
            return from_ir.specification(name, options)
        except InputError as error:
            if options.spec:
                raise
            return str(error)

    def keys(self) -> Iterator[str]:
        for name, claim in self.claims.items():
            op, types = (claim.op.name, claim.types) if isinstance(claim, Spec) else ("", ())
            if self.request.selects(name, op, types):
                yield name

    def blank(self, key: Hashable) -> Result:
        assert isinstance(key, str)
        claim = self.claims[key]
        return Result(
            self.name,
            key,
            expected=self.request.function_options(key, self.path).expect,
            op=claim.op.name if isinstance(claim, Spec) else "",
            types=tuple(map(str, claim.types)) if isinstance(claim, Spec) else (),
            location=self.location(key),
            command=self.request.command(self.name, "--function", key),
        )

    def check(self, key: Hashable) -> list[Result]:
        return check_posed(self, key, self.request)

    def instead(self, key: Hashable, result: Result) -> None:
        return None


class IrSubject(FileSubject):
    def __init__(
        self, name: str, file: IrFile, request: Request, load: Callable[[str], IrFile]
    ) -> None:
        super().__init__(name, file.path, request)
        self.file = file
        sources = set()
        for function in file.names:
            if (claim := self._claim(function, load)) is not None:
                self.claims[function] = claim
                sources.add(claim.name if isinstance(claim, Source) and claim.file is file else "")
        self.passed_over = [
            each for each in file.names if each not in self.claims and each not in sources
        ]

    def _claim(self, name: str, load: Callable[[str], IrFile]) -> Spec | Source | str | None:
        options = self.request.function_options(name, self.file.path)
        if options.skip:
            return None
        if options.against:
            return paired(name, len(self.file.names), load(options.against))
        if _TARGET.match(name) and not options.spec:
            source = "src" + name[3:]
            if source in self.file.names:
                return Source(self.file, source)
            if not Spec.from_name(name):
                return f"there is no @{source} for it to refine"
        elif (
            name.startswith("src")
            and _TARGET.match(target := "tgt" + name[3:])
            and not options.spec
        ):
            if target in self.file.names:
                return None
            if not Spec.from_name(name):
                return f"there is no @{target} to refine it"
        return self.named_claim(name, options)

    def hold_the_rest_to_themselves(self) -> None:
        """For questions that need no specification."""
        self.claims |= {name: Source(self.file, name) for name in self.passed_over}

    def location(self, name: str) -> Location:
        return self.file.location(name)

    def pose(self, key: Hashable) -> tuple[Problem, Verdict]:
        assert isinstance(key, str)
        claim, options = self.claims[key], self.request.function_options(key, self.file.path)
        if isinstance(claim, str):
            raise Unsupported(claim)
        subject = self.file.module, self.file.function(key)
        if isinstance(claim, Spec):
            return from_ir.lowering(*subject, claim, options), options.expect
        source = claim.file.module, claim.file.function(claim.name)
        return from_ir.refinement([source, subject], options), options.expect


def paired(name: str, count: int, reference: IrFile) -> Source | None:
    """By name; or directly, when each side has one function. `count` is this side's number."""
    if name in reference.names:
        return Source(reference, name)
    return (
        Source(reference, next(iter(reference.names)))
        if count == len(reference.names) == 1
        else None
    )
