"""A subject is a source of obligations: a definition written in Python, or a file of code."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from random import Random
from typing import NamedTuple, Protocol

from verify.checking import from_python
from verify.checking.all_widths import check_all_widths
from verify.checking.pipeline import check
from verify.checking.problems import Problem
from verify.checking.results import Result, Scope
from verify.checking.width_cases import symbolic_types
from verify.errors import Unsupported
from verify.ir.module import Location
from verify.language.definitions import Definition, Strategy, Types
from verify.language.words import NotCovered
from verify.run.options import ANY
from verify.run.request import Request
from verify.spec.claim import Verdict
from verify.spec.operations import OPERATIONS
from verify.spec.types import STANDARD_WIDTHS, IntType

EVERY_WIDTH = range(8, 129)
_SAMPLES = 1
"""Odd widths that `verify all` checks concretely, for each operation and signedness."""


class Subject(Protocol):
    name: str
    passed_over: list[str]
    """Functions that state no claim."""

    def keys(self) -> Iterator[Hashable]:
        """One small, picklable value for each selected obligation."""

    def blank(self, key: Hashable) -> Result:
        """The result before any work: undecided."""

    def pose(self, key: Hashable) -> tuple[Problem, Verdict]:
        """With the expected verdict. Raises `NotCovered` or `Unsupported` if there is none."""

    def check(self, key: Hashable) -> list[Result]:
        """Empty if the subject does not cover the key."""

    def instead(self, key: Hashable, result: Result) -> Iterator[Hashable] | None:
        """Further obligations that make up for an undecided one, if there are any."""


def check_posed(subject: Subject, key: Hashable, request: Request) -> list[Result]:
    blank = subject.blank(key)
    try:
        problem, expected = subject.pose(key)
    except NotCovered:
        return []
    except Unsupported as reason:
        return [replace(blank, reason=str(reason))]
    result = check(problem, replace(blank, expected=expected), request.settings)
    if not (request.settings.stages and result.passed and expected is Verdict.PROVED):
        return [result]
    from verify.checking.stages import later_stages

    return [result, *later_stages(problem, blank, request.settings)]


class Typing(NamedTuple):
    op: str
    types: tuple[IntType, ...]
    """Under `Scope.ANY`, only their signedness counts."""
    scope: Scope


class PythonSubject:
    def __init__(self, name: str, target: str, definition: Definition, request: Request) -> None:
        """`target` is how a command line names it."""
        self.name, self.definition, self._target, self._request = name, definition, target, request
        self.passed_over: list[str] = []
        self.ops = [op.name for op in definition.ops] if isinstance(definition, Strategy) else [""]

    def keys(self) -> Iterator[Typing]:
        for op in self.ops:
            yield from filter(self._selected, self._typings(op))

    def _typings(self, op: str) -> Iterator[Typing]:
        definition, options = self.definition, self._request.options
        count = from_python.type_count(definition, OPERATIONS.get(op))
        widths = options.get("widths") or sorted({type.width for type in options.get("types", ())})
        general = [
            Typing(op, tuple(IntType(0, s) for s in signs), Scope.ANY)
            for signs in definition.signs(count)
        ]
        if widths == ANY and general:
            yield from general
        elif widths and widths != ANY:
            scope = (
                Scope.STANDARD
                if set(widths) <= {*STANDARD_WIDTHS} or "types" in options
                else Scope.SWEEP
            )
            yield from (Typing(op, types, scope) for types in definition.typings(count, widths))
        else:
            yield from (
                Typing(op, t, Scope.STANDARD) for t in definition.typings(count, definition.widths)
            )
            if self._request.everything and definition.every_width and not definition.wrong:
                yield from (sample for each in general for sample in self._samples(each))
                yield from general

    def _samples(self, general: Typing) -> Iterator[Typing]:
        random = Random(f"{self._request.settings.seed} {self.name} {general}")
        odd = [width for width in EVERY_WIDTH if width not in STANDARD_WIDTHS]
        for _ in range(_SAMPLES):
            widths = random.choices(odd, k=len(general.types))
            if self.definition.types is not Types.MIXED:
                widths = widths[:1] * len(widths)
            types = (type._replace(width=w) for type, w in zip(general.types, widths, strict=True))
            yield Typing(general.op, tuple(types), Scope.SAMPLE)

    def _selected(self, key: Typing) -> bool:
        options = self._request.options
        return not options.keys() & {"op", "types", "widths", "function"} or (
            self._request.selects(
                self._name(key) if "function" in options else "", key.op, key.types
            )
        )

    def _name(self, key: Typing) -> str:
        name = from_python.obligation_name(self.definition, OPERATIONS.get(key.op), key.types)
        if key.scope is Scope.ANY:
            name = name.replace("0", "N", 1).replace(
                "0", "M" if self.definition.types is Types.MIXED else "N"
            )
        return name

    def blank(self, key: Hashable) -> Result:
        assert isinstance(key, Typing)
        name, types = self._name(key), tuple(map(str, key.types))
        selection = ("--types", ",".join(dict.fromkeys(types)))
        if key.scope is Scope.ANY:
            selection, types = ("--widths", ANY), ()
        return Result(
            self.name,
            name,
            op=key.op,
            types=types,
            scope=key.scope,
            location=Location(self.definition.file, self.definition.line),
            command=self._request.command(self._target, *selection, "--function", name),
        )

    def pose(self, key: Hashable) -> tuple[Problem, Verdict]:
        assert isinstance(key, Typing)
        if key.scope is Scope.ANY:
            raise Unsupported("this needs concrete widths")
        return from_python.pose(self.definition, OPERATIONS.get(key.op), key.types)

    def check(self, key: Hashable) -> list[Result]:
        assert isinstance(key, Typing)
        if key.scope is not Scope.ANY:
            return check_posed(self, key, self._request)
        try:
            types = symbolic_types(
                [t.signed for t in key.types], self.definition.types is Types.MIXED
            )
        except Unsupported as reason:
            return [replace(self.blank(key), reason=str(reason))]
        # `verify all` is content with a sweep, which costs less than a hard general proof.
        work = 32 if self._request.everything else 320
        op, settings = OPERATIONS.get(key.op), self._request.settings
        wrong, blank = self.definition.wrong, self.blank(key)
        expected = [Verdict.PROVED] * (wrong is not True) + [Verdict.REFUTED] * bool(wrong)
        blanks = (replace(blank, expected=each) for each in expected)
        results = (check_all_widths(self.definition, op, types, b, settings, work) for b in blanks)
        return list(filter(None, results))

    def instead(self, key: Hashable, result: Result) -> Iterator[Typing] | None:
        """Without a general proof, each width is proved on its own."""
        assert isinstance(key, Typing)
        if key.scope is not Scope.ANY or result.verdict is not Verdict.UNDECIDED:
            return None
        signs = [type.signed for type in key.types]
        rows = self.definition.typings(len(signs), EVERY_WIDTH)
        return (
            Typing(key.op, row, Scope.SWEEP) for row in rows if [t.signed for t in row] == signs
        )
