"""A comparison as text or JSON."""

import json
import platform
import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path

from verify.compare.ranking import Comparison, Row, Table

_LEGEND = (
    "Times are in nanoseconds, on {processor}: the median over code addresses [quartiles], and"
    " the rank. Differences within that spread, or under 3%, are ties."
)


def processor() -> str:
    path = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.*)", path.read_text()) if path.exists() else None
    return found[1] if found else platform.machine()


def as_text(comparison: Comparison, listings: bool, width: int) -> Iterator[str]:
    for table in comparison.tables:
        yield from _table_lines(table)
        if listings:
            yield from _side_by_side(table.rows, width)
    if len({table.name for table in comparison.tables if not table.base}) > 1:
        yield from _wins(comparison.tables)
    for target, result in comparison.unranked:
        verdict = "native code disagrees" if result.native.mismatches else result.verdict
        yield f"not ranked: {result.subject} {result.name} on {target}: {verdict}: {result.reason}"
    if any(table.rows[0].timings for table in comparison.tables):
        yield from textwrap.wrap(_LEGEND.format(processor=processor()), 100)


def _table_lines(table: Table) -> Iterator[str]:
    measures = list(table.rows[0].timings)
    titles = [f"ns/{table.unit}" if table.base else each for each in measures]
    ratios = measures if table.base else []
    cells = [["rank", "instructions", "branches", "bytes", *titles, *["ratio"] * len(ratios), ""]]
    for row in table.rows:
        times = (
            f"{t.median:.2f} [{t.low:.2f}, {t.high:.2f}] #{table.rank(row, each)}"
            for each, t in row.timings.items()
        )
        figures = [str(table.rank(row)), *map(str, row.code.size), *times]
        figures += (f"{table.ratio(row, each):.2f}" for each in ratios)
        cells.append([*figures, row.strategies[0]])
        cells += ([*[""] * len(figures), f"= {name}"] for name in row.strategies[1:])
    yield f"{table.name} on {table.target}"
    yield from _aligned(cells)


def _aligned(cells: Sequence[Sequence[str]]) -> Iterator[str]:
    """Figures to the right, and the last column, which is a name, to the left."""
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for *figures, name in cells:
        yield "  ".join(["", *map(str.rjust, figures, widths, strict=False), name]).rstrip()
    yield ""


def _side_by_side(rows: Sequence[Row], width: int) -> Iterator[str]:
    columns = [[row.strategies[0], *row.code.listing] for row in rows]
    each = max(len(line) for column in columns for line in column) + 3
    across = max(2, width // each)
    for start in range(0, len(columns), across):
        for line in zip_longest(*columns[start : start + across], fillvalue=""):
            yield "  " + "".join(cell.ljust(each) for cell in line).rstrip()
        yield ""


def _wins(tables: Sequence[Table]) -> Iterator[str]:
    entered: Counter[tuple[str, str]] = Counter()
    first: Counter[tuple[str, str]] = Counter()
    for table in tables:
        for row in table.rows:
            for measure in ("", *row.timings):
                keys = [(name, measure or f"size, {table.target}") for name in row.strategies]
                entered.update(keys)
                first.update(keys if table.rank(row, measure) == 1 else [])
    names, columns = (list(dict.fromkeys(side)) for side in zip(*entered, strict=True))
    yield "First or tied for first"
    counts = ([*(f"{first[n, c]} of {entered[n, c]}" for c in columns), n] for n in sorted(names))
    yield from _aligned([[*columns, ""], *counts])


def as_json(comparison: Comparison) -> str:
    def described(table: Table, row: Row) -> dict[str, object]:
        timings = {
            measure: {
                **{f"{name}_ns": round(value, 4) for name, value in timing._asdict().items()},
                "rank": table.rank(row, measure),
                **({"ratio": round(table.ratio(row, measure), 4)} if table.base else {}),
            }
            for measure, timing in row.timings.items()
        }
        return {
            "strategies": row.strategies,
            "rank": table.rank(row),
            **row.code.size._asdict(),
            **timings,
            "listing": row.code.listing,
        }

    tables = [
        {"name": t.name, "target": t.target, "rows": [described(t, row) for row in t.rows]}
        for t in comparison.tables
    ]
    unranked = [
        {
            "strategy": r.subject,
            "name": r.name,
            "target": t,
            "verdict": r.verdict,
            "reason": r.reason,
        }
        for t, r in comparison.unranked
    ]
    document = {"schema": 1, "processor": processor(), "tables": tables, "unranked": unranked}
    return json.dumps(document, indent=1)
