"""The results of a run. They are kept on disk, so memory stays flat however many there are."""

import os
import pickle
import weakref
from collections import Counter
from collections.abc import Iterator
from typing import IO

from verify.checking.results import CrossCheck, Result, Status
from verify.spec.claim import Verdict

_IN_MEMORY = 2000


class Run:
    """Iterate over it for the results, in order."""

    def __init__(self) -> None:
        self.verdicts: Counter[Verdict] = Counter()
        self.statuses: Counter[Status] = Counter()
        self.cross_checks: Counter[CrossCheck] = Counter()
        self.native_cases = 0
        self.native_mismatches = 0
        self.not_covered = 0
        """Types that a strategy says it does not cover."""
        self.passed_over: dict[str, list[str]] = {}
        """For each file, the functions that state no claim."""
        self.swept: dict[str, str] = {}
        """For each subject with no proof for all widths, why each width was proved instead."""
        self.shard: tuple[int, int] | None = None
        """K and N, if this is only one part of a run."""
        self.seconds = 0.0
        self._recent: list[Result] = []
        self._spool: IO[bytes] | None = None
        self._chunks: list[int] = []

    def add(self, result: Result) -> None:
        self.verdicts[result.verdict] += 1
        self.statuses[result.status] += 1
        if result.cross_check:
            self.cross_checks[result.cross_check] += 1
        self.native_cases += result.native.cases
        self.native_mismatches += result.native.mismatches
        self._recent.append(result)
        if len(self._recent) == _IN_MEMORY:
            self._spill()

    def _spill(self) -> None:
        import tempfile

        if self._spool is None:
            self._spool = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as the run.
            weakref.finalize(self, self._spool.close)
        self._chunks.append(self._spool.seek(0, os.SEEK_END))
        pickle.dump(self._recent, self._spool)
        self._spool.flush()
        self._recent = []

    def __iter__(self) -> Iterator[Result]:
        for start in self._chunks:
            assert self._spool is not None
            self._spool.seek(start)
            yield from pickle.load(self._spool)
        yield from self._recent

    def __len__(self) -> int:
        return self.verdicts.total()

    @property
    def results(self) -> list[Result]:
        return list(self)

    @property
    def failed(self) -> int:
        """How many results were not as expected, or had native code that disagreed."""
        return self.statuses[Status.FAILED]

    @property
    def exit_status(self) -> int:
        return 1 if self.failed else 3 if self.verdicts[Verdict.UNDECIDED] else 0

    @property
    def ok(self) -> bool:
        return self.exit_status == 0

    def __bool__(self) -> bool:
        """So that `assert check(...)` is a gate, not a test that there were results."""
        return self.ok

    def __repr__(self) -> str:
        counts = (f"{count} {status}" for status, count in self.statuses.items())
        return f"<Run: {', '.join(counts) or 'empty'}>"
