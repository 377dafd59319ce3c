"""The results of a run. They are kept on disk, so memory stays flat however many there are."""

from __future__ import annotations

import os
import pickle
import tempfile
import weakref
from collections import Counter
from collections.abc import Iterator

from verify.checking.results import Result
from verify.spec.claim import Verdict

_IN_MEMORY = 2000


class Run:
    """Iterate over it for the results, in order."""

    def __init__(self) -> None:
        self.verdicts: Counter[Verdict] = Counter()
        self.failed = 0
        """Results that were not as expected, or whose native code disagreed."""
        self.native_cases = 0
        self.native_mismatches = 0
        self.not_covered = 0
        """Types that a strategy says it does not cover."""
        self.passed_over: dict[str, list[str]] = {}
        """For each file, the functions that state no claim."""
        self.swept: dict[str, str] = {}
        """For each subject with no proof for all widths, why each width was proved instead."""
        self.seconds = 0.0
        self._recent: list[Result] = []
        self._spool: int | None = None
        self._chunks: list[tuple[int, int]] = []

    def add(self, result: Result) -> None:
        self.verdicts[result.verdict] += 1
        self.failed += result.failed
        self.native_cases += result.native.cases
        self.native_mismatches += result.native.mismatches
        self._recent.append(result)
        if len(self._recent) == _IN_MEMORY:
            if self._spool is None:
                with tempfile.TemporaryFile() as file:
                    self._spool = os.dup(file.fileno())
                weakref.finalize(self, os.close, self._spool)
            data, start = pickle.dumps(self._recent), sum(size for size, _ in self._chunks)
            self._chunks.append((os.pwrite(self._spool, data, start), start))
            self._recent = []

    def __iter__(self) -> Iterator[Result]:
        for size, start in self._chunks:
            assert self._spool is not None
            yield from pickle.loads(os.pread(self._spool, size, start))
        yield from self._recent

    def __len__(self) -> int:
        return self.verdicts.total()

    @property
    def results(self) -> list[Result]:
        return list(self)

    @property
    def exit_status(self) -> int:
        return 1 if self.failed else 3 if self.verdicts[Verdict.UNDECIDED] else 0

    @property
    def ok(self) -> bool:
        return self.exit_status == 0

    def __bool__(self) -> bool:
        """So that `assert check(...)` is a gate, not a test that there were results."""
        return self.ok
