"""A set of widths, described by linear constraints on non-negative variables."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from math import gcd

Linear = tuple[tuple[str, int], ...]
"""A sum of coefficient × variable, sorted by variable."""
Constraint = tuple[Linear, int]
"""linear + constant ≥ 0."""


def combine(a: Linear, b: Linear, scale_a: int = 1, scale_b: int = 1) -> Linear:
    total = {name: scale_a * factor for name, factor in a}
    for name, factor in b:
        total[name] = total.get(name, 0) + scale_b * factor
    return tuple(sorted(item for item in total.items() if item[1]))


class Region:
    def __init__(self, constraints: Iterable[Constraint] = ()) -> None:
        self.constraints = tuple(dict.fromkeys(map(_tightened, constraints)))
        self.variables = sorted({name for linear, _ in self.constraints for name, _ in linear})
        self._minimums: dict[Linear, int | None] = {(): 0}

    def minimum(self, linear: Linear) -> int | None:
        """A lower bound on `linear` over the region, or None if there is none."""
        if linear not in self._minimums:
            above = (combine((("", 1),), linear, 1, -1), 0)
            left = _eliminate([*self.constraints, above], self.variables)
            bounds = [-constant for rest, constant in left if rest == (("", 1),)]
            self._minimums[linear] = max(bounds, default=None)
        return self._minimums[linear]

    def is_empty(self) -> bool:
        return any(constant < 0 for _, constant in _eliminate(self.constraints, self.variables))

    @contextmanager
    def assumed(self) -> Iterator[None]:
        """Symbolic numbers are compared over this region within the block."""
        _assumed.append(self)
        try:
            yield
        finally:
            _assumed.pop()


def _tightened(constraint: Constraint) -> Constraint:
    linear, constant = constraint
    divisor = gcd(*(factor for _, factor in linear)) or 1
    return tuple((name, factor // divisor) for name, factor in linear), constant // divisor


def _eliminate(constraints: Iterable[Constraint], variables: list[str]) -> set[Constraint]:
    """Fourier-Motzkin elimination: consequences that mention none of `variables`."""
    known = set(constraints)
    for name in variables:
        signed = [(dict(constraint[0]).get(name, 0), constraint) for constraint in known]
        known = {constraint for factor, constraint in signed if factor == 0} | {
            _tightened((combine(a, b, -down, up), -down * c + up * d))
            for up, (a, c) in signed
            if up > 0
            for down, (b, d) in signed
            if down < 0
        }
    return known


_assumed = [Region()]


def current() -> Region:
    return _assumed[-1]
