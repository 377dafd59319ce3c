"""Strategies, rewrites and lemmas: what users declare, before any types are chosen."""

import inspect
import sys
from annotationlib import Format
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from itertools import product
from typing import Any

from verify.errors import InputError
from verify.language.words import Type, Word, plain_type
from verify.spec.contracts import Contract, Policy
from verify.spec.operations import Op, convert
from verify.spec.types import STANDARD_WIDTHS, WIDEST, IntType
from verify.terms.numbers import Number

Body = Callable[..., Any]
Condition = Callable[..., Word | bool]


class Types(Enum):
    """Which types a definition's operands take."""

    SAME = "one type, signed or unsigned"
    SIGNED = "one signed type"
    UNSIGNED = "one unsigned type"
    OPPOSITE = "one width, with opposite signedness"
    MIXED = "any two types"


@dataclass(frozen=True, kw_only=True, eq=False)
class Definition:
    name: str
    doc: str
    file: str
    line: int
    types: Types | Sequence[Sequence[Type]]
    widths: Sequence[int] = STANDARD_WIDTHS
    given: Condition | None = None
    wrong: bool | Callable[..., bool] = False
    invariants: Sequence[str] = ()
    every_width: bool = True
    """Whether `verify all` goes beyond the standard widths."""

    def __post_init__(self) -> None:
        if not isinstance(self.types, Types) and not _all(self.types, lambda r: _all(r, _is_type)):
            kinds = ", ".join(f"Types.{each.name}" for each in Types)
            raise InputError(f"types= takes one of {kinds}; or rows such as [(i8, u8), (i16, u8)]")
        if not _all(self.widths, lambda width: isinstance(width, int) and 0 < width <= WIDEST):
            raise InputError(f"widths= takes a list of numbers from 1 to {WIDEST}")
        if not _all(self.invariants, lambda text: isinstance(text, str)):
            raise InputError("invariants= takes a list of strings")
        if not (self.given is None or callable(self.given)):
            raise InputError("given= takes a function of the operands, such as lambda a, b: b != 0")
        DEFINED.append(self)

    def signs(self, count: int) -> list[tuple[bool, ...]]:
        if self.types is Types.MIXED:
            return list(product((True, False), repeat=count))
        if self.types is Types.OPPOSITE:
            return [(True, False), (False, True)]
        wanted = {Types.SIGNED: [True], Types.UNSIGNED: [False], Types.SAME: [True, False]}
        return (
            [(sign,) * count for sign in wanted[self.types]]
            if isinstance(self.types, Types)
            else []
        )

    def typings(self, count: int, widths: Sequence[Number]) -> Iterator[tuple[IntType, ...]]:
        """The types of `count` operands at these widths."""
        if not isinstance(self.types, Types):
            yield from (tuple(map(plain_type, row)) for row in self.types)
        for signs in self.signs(count):
            if self.types is Types.MIXED:
                rows: Iterable[tuple[Number, ...]] = product(widths, repeat=count)
            else:
                rows = ((width,) * count for width in widths)
            yield from (tuple(map(IntType, row, signs, strict=True)) for row in rows)


@dataclass(frozen=True, kw_only=True, eq=False)
class Strategy(Definition):
    body: Body
    ops: Sequence[Op]
    contract: Contract
    policies: frozenset[Policy]
    result: Callable[..., Type] | None
    tight: bool

    def __call__(self, *arguments: Any) -> Any:
        """Strategies are built from other strategies by calling them."""
        return self.body(*arguments)

    @cached_property
    def parameters(self) -> list[str]:
        return _parameters(self.body)


@dataclass(frozen=True, kw_only=True, eq=False)
class Rewrite(Definition):
    source: Body | None
    """None for a lemma, whose target must be true."""
    target: Body
    endless: bool = False
    noundef: bool = False

    @cached_property
    def parameters(self) -> list[str]:
        return _parameters(self.source or self.target)


DEFINED: list[Definition] = []


def strategy(
    ops: Sequence[Op],
    *,
    types: Types | Sequence[Sequence[Type]] | None = None,
    contract: Contract | str = Contract.CHECKED,
    policies: Iterable[Policy | str] = (),
    result: Callable[..., Type] | None = None,
    given: Condition | None = None,
    wrong: bool | Callable[..., bool] = False,
    tight: bool = False,
    widths: Sequence[int] = STANDARD_WIDTHS,
    invariants: Sequence[str] = (),
    every_width: bool = True,
    name: str = "",
) -> Callable[[Body], Strategy]:
    """Declare a lowering of `ops`. Its parameters are the operands, after `op` if it names one."""
    if not ops or not _all(ops, lambda op: isinstance(op, Op)):
        raise InputError(
            "strategy() needs a list of operations from `verify`, as in @strategy(ops=[add, sub]);"
            " abs is `absolute`"
        )
    policies = [policies] if isinstance(policies, str) else policies
    file, line = _caller()

    def declare(body: Body) -> Strategy:
        return Strategy(
            name=name or body.__name__,
            doc=inspect.getdoc(body) or "",
            file=file,
            line=line,
            types=types or (Types.MIXED if convert in ops else Types.SAME),
            widths=widths,
            given=given,
            wrong=wrong,
            invariants=invariants,
            every_width=every_width,
            body=body,
            ops=ops,
            contract=_member(Contract, contract),
            policies=frozenset(_member(Policy, policy) for policy in policies),
            result=result,
            tight=tight,
        )

    return declare


def rewrite(
    name: str,
    source: Body | None,
    target: Body,
    *,
    doc: str = "",
    types: Types | Sequence[Sequence[Type]] = Types.SAME,
    given: Condition | None = None,
    wrong: bool | Callable[..., bool] = False,
    invariants: Sequence[str] = (),
    every_width: bool = True,
    endless: bool = False,
    noundef: bool = False,
) -> Rewrite:
    """Claim that `target` refines `source`. An input may be poison, unless `noundef` is set or its
    name is in capitals, which marks a constant.

    With no source, it is a lemma: the target is true, or if `endless`, it never returns.
    """
    file, line = _caller()
    return Rewrite(
        name=name,
        doc=doc,
        file=file,
        line=line,
        types=types,
        given=given,
        wrong=wrong,
        invariants=invariants,
        every_width=every_width,
        source=source,
        target=target,
        endless=endless,
        noundef=noundef,
    )


def lemma(name: str, holds: Body, **options: Any) -> Rewrite:
    """Claim that `holds` is true of all inputs. The options are those of `rewrite`."""
    return rewrite(name, None, holds, **options)


def _all(items: object, test: Callable[[Any], bool]) -> bool:
    return isinstance(items, list | tuple | range) and all(map(test, items))


def _is_type(value: object) -> bool:
    return isinstance(value, Type)


def _member[E: (Contract, Policy)](kind: type[E], value: E | str) -> E:
    if value not in list(kind):
        raise InputError(f"{value!r} is no {kind.__name__.lower()}; choose from {', '.join(kind)}")
    return kind(value)


def _caller() -> tuple[str, int]:
    """The top-level statement that is making a definition."""
    frame = sys._getframe(1)
    while frame.f_back and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    return frame.f_code.co_filename, frame.f_lineno


def _parameters(body: Body) -> list[str]:
    """An annotation may name something that only a type checker imports."""
    return list(inspect.signature(body, annotation_format=Format.FORWARDREF).parameters)
