"""Writes the regression tests that results carry."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from verify.checking.details import NO_TEST, TEST
from verify.checking.results import Result
from verify.reports import prose
from verify.reports.writing import atomically, file_name


def save_tests(results: Iterable[Result], directory: Path) -> list[str]:
    """Returns what to tell the user."""
    saved, reasons = 0, Counter[str]()
    for result in results:
        if TEST in result.details:
            report = "".join(f"; {line}\n" for line in prose.description(result).split("\n"))
            with atomically(directory / file_name(result, "ll")) as file:
                file.write(f"{report};\n{result.details[TEST]}")
            saved += 1
        elif result.counterexample or result.native.mismatch:
            reasons[result.details.get(NO_TEST, "it is not LLVM IR")] += 1
    notes = [f"saved {prose.counted(saved, 'test')} in {directory}"]
    notes += (f"no test for {prose.counted(n, 'counterexample')}: {r}" for r, n in reasons.items())
    return [*map(prose.printable, notes)]
