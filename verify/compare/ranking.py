"""Tables of proved strategies: each alone, or inlined into a context."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from verify.checking.results import Result
from verify.compare import benchmarks
from verify.compare.benchmarks import Benchmark
from verify.compare.candidates import (
    Candidate,
    Code,
    Form,
    candidates,
    code_of,
    each_of,
    object_of,
    spec_of,
    verdicts,
)
from verify.compare.timing import Timing, measure
from verify.errors import InputError
from verify.machine.targets import NATIVE, TARGETS, Target
from verify.run.pool import in_workers
from verify.run.runner import Plan
from verify.spec.contracts import Contract

_GRACE_SECONDS = 60


@dataclass
class Row:
    strategies: list[str]
    """All that compile to this code."""
    code: Code
    lowerings: str
    timings: dict[str, Timing] = field(default_factory=dict)


@dataclass
class Table:
    name: str
    target: str
    rows: list[Row] = field(default_factory=list)
    unit: str = "operation"
    base: str = ""
    """The strategy that ratios are to, in a context."""

    def add(self, strategy: str, code: Code, lowerings: str) -> None:
        if same := [row for row in self.rows if row.code == code]:
            same[0].strategies.append(strategy)
        else:
            self.rows.append(Row([strategy], code, lowerings))
            self.rows.sort(key=lambda row: row.code.size)

    def rank(self, row: Row, measure: str = "") -> int:
        """One more than the number of rows that are clearly better: by size, or by a timing."""
        if measure:
            return 1 + sum(each.timings[measure].beats(row.timings[measure]) for each in self.rows)
        return 1 + sum(each.code.size < row.code.size for each in self.rows)

    def ratio(self, row: Row, measure: str) -> float:
        base = next(each for each in self.rows if self.base in each.strategies)
        return row.timings[measure].median / base.timings[measure].median

    def time(self, measure_name: str, benchmark: Benchmark, seconds: float) -> None:
        """In one worker, so that nothing else of ours runs meanwhile."""

        def work(_: None) -> list[Timing]:
            target = TARGETS[self.target]
            objects = [_inlined(row.lowerings, benchmark, target) for row in self.rows]
            return measure(objects, benchmark, seconds)

        def failed(_: None, cause: str) -> list[Timing]:
            raise InputError(f"{self.name} could not be timed: {cause}")

        (timings,) = in_workers(work, [None], failed, 1, seconds * len(self.rows) + _GRACE_SECONDS)
        for row, timing in zip(self.rows, timings, strict=True):
            row.timings[measure_name] = timing


class Comparison(NamedTuple):
    tables: list[Table]
    unranked: list[tuple[str, Result]]
    """What was not proved, each with its target."""


def alone(plan: Plan, targets: Sequence[Target], contract: Contract, seconds: float) -> Comparison:
    proved, unranked = _proved(plan, targets, contract)
    tables: dict[tuple[str, str], Table] = {}
    for each in sorted(proved, key=lambda each: _order(each.name)):
        table = tables.setdefault((each.name, each.target), Table(each.name, each.target))
        table.add(each.strategy, each.code, each.ir)
    for table in tables.values():
        if seconds and TARGETS[table.target] is NATIVE:
            table.time("throughput", benchmarks.throughput(spec_of(table.name)), seconds)
            table.time("latency", benchmarks.latency(spec_of(table.name)), seconds)
    return Comparison(list(tables.values()), unranked)


def in_context(
    plan: Plan,
    targets: Sequence[Target],
    name: str,
    unit: str,
    benchmark: Benchmark,
    seconds: float,
) -> Comparison:
    """A strategy takes part if it is proved for everything that the benchmark needs."""
    proved, unranked = _proved(plan, targets, Contract.CHECKED)
    parts: dict[tuple[str, str], list[str]] = {}
    for each in proved:
        parts.setdefault((each.target, each.strategy), []).append(each.ir)
    whole = {key: "".join(irs) for key, irs in parts.items() if len(irs) == len(benchmark.needs)}
    if not whole and not unranked:
        raise InputError(f"no one strategy covers all of {', '.join(benchmark.needs)}")

    def work(key: tuple[str, str]) -> Code:
        return code_of(_inlined(whole[key], benchmark, TARGETS[key[0]]), benchmarks.CONTEXT)

    def failed(key: tuple[str, str], cause: str) -> Code:
        raise InputError(f"{name} could not be compiled with {key[1]}: {cause}")

    tables: dict[str, Table] = {}
    for (target, strategy), code in zip(whole, each_of(plan, [*whole], work, failed), strict=True):
        table = tables.setdefault(target, Table(name, target, [], unit, strategy))
        table.add(strategy, code, whole[target, strategy])
    for table in tables.values():
        if seconds and TARGETS[table.target] is NATIVE:
            table.time("time", benchmark, seconds)
    return Comparison(list(tables.values()), unranked)


def _proved(
    plan: Plan, targets: Sequence[Target], contract: Contract
) -> tuple[list[Candidate], list[tuple[str, Result]]]:
    found = candidates(plan, targets, [contract], Form())
    judged = list(zip(found, verdicts(plan, found, Form()), strict=True))
    return (
        [each for each, result in judged if result.passed],
        [(each.target, result) for each, result in judged if not result.passed],
    )


def _order(name: str) -> tuple[object, ...]:
    spec = spec_of(name)
    return spec.op.name, *((not type.signed, type.width) for type in spec.types)


def _inlined(lowerings: str, benchmark: Benchmark, target: Target) -> bytes:
    lowerings = lowerings.replace("define ", "define internal ").replace(
        " nounwind ", " alwaysinline "
    )
    return object_of(lowerings + benchmark.ir, target)
