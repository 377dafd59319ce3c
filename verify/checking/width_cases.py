"""The cases that a strategy tells apart when it runs on symbolic widths."""

from collections.abc import Iterator, Mapping, Sequence
from math import prod
from typing import NamedTuple

from verify.checking.from_python import pose
from verify.checking.problems import Problem
from verify.errors import Unsupported
from verify.language.definitions import Definition
from verify.language.widths import Refinement, Split
from verify.language.words import NotCovered
from verify.spec.claim import Verdict
from verify.spec.operations import Op
from verify.spec.types import IntType
from verify.terms import graph
from verify.terms.numbers import Number, as_linear, from_linear, instantiate
from verify.terms.region import Region, combine

VARIABLES = ("n", "m")
_MOST_CASES = 400


class Case(NamedTuple):
    types: tuple[IntType, ...]
    region: Region

    def refined(self, refinement: Refinement) -> Case:
        def replaced(number: Number) -> Number:
            return instantiate(number, refinement.substitution)

        constraints = [*self.region.constraints, *refinement.constraints]
        region = Region(as_linear(replaced(from_linear(*each))) for each in constraints)
        case = Case(tuple(t._replace(width=replaced(t.width)) for t in self.types), region)
        # Where the constraints pin a variable, substitute it, so that equal widths are one term.
        for linear, constant in [] if region.is_empty() else region.constraints:
            if linear and region.minimum(combine(linear, (), -1)) == constant:
                for name, factor in linear:
                    if abs(factor) == 1:
                        value = from_linear(linear, constant) * -factor + from_linear(((name, 1),))
                        return case.refined(Refinement(substitution={name: value}))
        return case

    def at(self, widths: Mapping[str, int]) -> tuple[IntType, ...]:
        return tuple(t._replace(width=instantiate(t.width, widths)) for t in self.types)


def symbolic_types(signs: Sequence[bool], mixed: bool) -> tuple[IntType, ...]:
    if mixed and len(signs) > len(VARIABLES):
        raise Unsupported(f"it has more than {len(VARIABLES)} independent widths")
    names = VARIABLES if mixed else VARIABLES[:1] * len(signs)
    return tuple(
        IntType(from_linear(((n, 1),)), sign) for n, sign in zip(names, signs, strict=False)
    )


def cases(
    definition: Definition, op: Op | None, types: tuple[IntType, ...]
) -> Iterator[tuple[Case, tuple[Problem, Verdict] | None]]:
    """Each case with its problem, or None if it is not covered. Its region is assumed meanwhile."""
    waiting = [Case(types, Region(as_linear(type.width - 1) for type in types))]
    for _ in range(_MOST_CASES):
        if not waiting:
            return
        case = waiting.pop()
        if not case.region.is_empty():
            graph.forget()
            with case.region.assumed():
                try:
                    posed = pose(definition, op, case.types)
                except Split as split:
                    waiting += [case.refined(each) for each in reversed(split.cases)]
                    continue
                except NotCovered:
                    posed = None
                yield case, posed
    raise Unsupported(f"the strategy tells more than {_MOST_CASES} cases of widths apart")


def described(case: Case, general: tuple[IntType, ...]) -> str:
    """A case's conditions in words, in terms of the widths that it started from."""
    parts, region = [], case.region
    originals: dict[str, Number] = {}
    """For each of the case's variables, a multiple of it in the general widths."""
    factors: dict[str, int] = {}
    for old, new in dict.fromkeys(
        (a.width, b.width) for a, b in zip(general, case.types, strict=True)
    ):
        linear, constant = as_linear(new)
        if len(linear) != 1 or linear[0][0] in originals or linear[0][1] < 0:
            known = len(linear) <= 1 and all(factors.get(name) == 1 for name, _ in linear)
            parts.append(f"{old} = {instantiate(new, originals) if known else new}")
            continue
        ((name, factor),) = linear
        originals[name], factors[name] = old - constant, factor
        if factor > 1:
            residue = constant % factor
            parts.append(
                f"{old} is {('even', 'odd')[residue]}"
                if factor == 2
                else f"{old} mod {factor} = {residue}"
            )
        if (low := region.minimum(linear)) is not None and low + constant > factor:
            parts.append(f"{old} >= {low + constant}")
        if (high := region.minimum(combine(linear, (), -1))) is not None:
            parts.append(f"{old} <= {constant - high}")
    for linear, constant in region.constraints:
        if len(linear) > 1 and all(name in factors for name, _ in linear):
            scale = prod(factors.values())
            sides = [
                sum(
                    (
                        originals[n] * (abs(c) * scale // factors[n])
                        for n, c in linear
                        if (c > 0) == up
                    ),
                    start=0,
                )
                for up in (True, False)
            ]
            parts.append(f"{sides[0]} >= {sides[1] - constant * scale}")
    return " and ".join(parts) or "the widths are any"
