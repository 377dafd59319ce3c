"""Writes the regression tests that results carry."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path, PurePath

from verify.checking.details import NO_TEST, TEST
from verify.checking.results import Result
from verify.reports import prose
from verify.reports.writing import atomically


def save_tests(results: Iterable[Result], directory: Path) -> list[str]:
    """Returns what to tell the user."""
    saved, reasons = 0, Counter[str]()
    for result in results:
        if TEST in result.details:
            report = "".join(f"; {line}\n" for line in prose.description(result).split("\n"))
            with atomically(directory / file_name(result)) as file:
                file.write(f"{report};\n{result.details[TEST]}")
            saved += 1
        elif result.counterexample or result.native.mismatch:
            reasons[result.details.get(NO_TEST, "it is not LLVM IR")] += 1
    notes = [f"saved {prose.counted(saved, 'test')} in {directory}"]
    notes += (f"no test for {prose.counted(n, 'counterexample')}: {r}" for r, n in reasons.items())
    return [*map(prose.printable, notes)]


def file_name(result: Result) -> str:
    """Safe anywhere, the same in each run, and different for each obligation."""
    words = (PurePath(result.subject).name, result.name)
    parts = [re.sub(r"[^A-Za-z0-9_]+", "_", word).strip("_")[-60:] for word in words]
    digest = sha256(ascii((result.subject, result.name)).encode()).hexdigest()[:8]
    return "-".join(filter(None, [*parts, digest])) + ".ll"
