"""Sends a request's obligations to the workers, and gathers the results."""

import gc
import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import islice

from verify.checking.results import Result
from verify.errors import InputError, suggestion
from verify.machine import require_extra
from verify.machine.targets import TARGETS
from verify.run.ir_subject import FileSubject
from verify.run.options import ANY, FUNCTIONS, flag_of
from verify.run.pool import in_workers
from verify.run.request import Request
from verify.run.subjects import Subject
from verify.run.tally import Run
from verify.run.targets import Loader
from verify.terms import graph

type Job = tuple[int, Hashable]
"""A subject's position, and one of its keys."""
Progress = Callable[[int, Callable[[], int]], None]
"""Told how many jobs are done, and how to count them all."""

_GRACE_SECONDS = 20.0
"""Past the solver's time limit: for shrinking, compiling and the native run."""
_SLOWEST_CASE_SECONDS = 1e-4


class Plan:
    def __init__(
        self, request: Request, subjects: Sequence[Subject] = (), progress: Progress | None = None
    ) -> None:
        self.request, self._progress = request, progress
        if TARGETS.keys() & set(request.settings.stages):
            require_extra()
        self.subjects = subjects or Loader(request).subjects()
        self._require_every_option_used()
        if request.is_whole_gate:
            self._require_every_rule_used()
        if next(self._selected(), None) is None:
            raise InputError(self._why_empty())
        if len(patterns := request.options.get("function", ())) > 1:
            self._require_every_pattern_used(patterns)

    def _selected(self) -> Iterator[Job]:
        return ((i, key) for i, subject in enumerate(self.subjects) for key in subject.keys())  # noqa: SIM118

    def jobs(self) -> Iterator[Job]:
        part, parts = self.request.options.get("shard", (1, 1))
        return islice(self._selected(), part - 1, None, parts)

    def each[T](
        self,
        work: Callable[[Subject, Hashable], T],
        failed: Callable[[Subject, Hashable, str], T],
        jobs: Callable[[], Iterable[Job]] | None = None,
        allowance: float = 1,
    ) -> Iterator[T]:
        """Apply `work` to each obligation in a worker. `allowance` multiplies its time limit."""
        settings = self.request.settings
        cases = max(settings.fuzz, 1 << settings.exhaustive_bits) if settings.fuzz else 0
        limit = (
            settings.timeout
            + _GRACE_SECONDS
            + 2 * settings.fuzz_seconds
            + cases * _SLOWEST_CASE_SECONDS
        )
        if settings.fuzz:
            import verify.checking.differential  # noqa: F401 - once, before the workers fork.

        def guarded(job: Job) -> T:
            subject, key = self.subjects[job[0]], job[1]
            graph.forget()
            try:
                return work(subject, key)
            except InputError:
                raise
            except RecursionError, MemoryError:
                return failed(subject, key, "it is too large or too deeply nested")
            except Exception as error:
                return failed(subject, key, f"internal error: {type(error).__name__}: {error}")

        def died(job: Job, cause: str) -> T:
            return failed(self.subjects[job[0]], job[1], cause)

        gc.freeze()  # Workers then neither scan nor copy what they inherit.
        try:
            listed = jobs or self.jobs
            results = in_workers(guarded, listed(), died, self.request.jobs, limit * allowance)
            with closing(results):
                for done, result in enumerate(results, 1):
                    if self._progress:
                        self._progress(done, lambda: sum(1 for _ in listed()))
                    yield result
        finally:
            gc.unfreeze()

    def _require_every_option_used(self) -> None:
        """To ignore one would pass a claim other than the one that the user made."""
        request, kinds = self.request, {type(each) for each in self.subjects}
        if not any(issubclass(kind, FileSubject) for kind in kinds):
            for key in FUNCTIONS.keys() & request.given.keys():
                raise InputError(
                    f"{flag_of(key)} is for functions in IR or machine code;"
                    " a strategy or rewrite states that in its declaration"
                )
        if request.settings.stages and request.options.get("widths") == ANY:
            raise InputError("--stages needs concrete widths, not --widths any")

    def _require_every_pattern_used(self, patterns: Sequence[str]) -> None:
        unused = list(patterns)
        for index, key in self._selected():
            name = self.subjects[index].blank(key).name
            if not (unused := [p for p in unused if p != name and not fnmatchcase(name, p)]):
                return
        raise InputError(f"--function {unused[0]} selects no obligation")

    def _require_every_rule_used(self) -> None:
        """After a typing mistake or a renaming, a function would silently go unchecked."""
        config, used = self.request.config, set()
        for file in (each for each in self.subjects if isinstance(each, FileSubject)):
            for name in file.claims:
                used |= {rule.place for rule in config.rules_for(name, file.path)}
        for rule in config.rules:
            if rule.place not in used and not rule.options.get("skip"):
                raise InputError(f"{rule.place}it matches no function that has a claim")

    def _why_empty(self) -> str:
        files = [subject for subject in self.subjects if isinstance(subject, FileSubject)]
        if len(files) == len(self.subjects) and not any(file.claims for file in files):
            passed = sum(len(file.passed_over) for file in files)
            if against := self.request.options.get("against"):
                return (
                    f"{', '.join(f.name for f in files)}: no function has a namesake in {against}"
                )
            return (
                f"{', '.join(file.name for file in files)}: nothing to check (functions passed"
                f" over: {passed}); name a function like i32_add_u8, pair @src with @tgt, or give"
                " --spec or --against"
            )
        names = [name for file in files for name in file.claims]
        patterns = self.request.options.get("function", [""])
        return f"the options select no obligation{suggestion(patterns[0], names)}"


def execute(request: Request, progress: Progress | None = None) -> Run:
    start, run = time.monotonic(), Run()
    plan = Plan(request, progress=progress)
    run.passed_over = {each.name: each.passed_over for each in plan.subjects if each.passed_over}
    unsettled: dict[Job, Result] = {}
    for job, results in results_of(plan, plan.jobs):
        subject = plan.subjects[job[0]]
        run.not_covered += not results
        for result in results:
            if subject.instead(job[1], result) is not None:
                unsettled[job] = result
                run.swept.setdefault(subject.name, result.reason)
                # Only a user who asked for all widths at once is still owed that proof.
                if request.options.get("widths") != ANY:
                    continue
                result = replace(result, reason=f"{result.reason}; fell back to a sweep")
            run.add(result)

    def sweeps() -> Iterator[Job]:
        for (index, key), result in unsettled.items():
            yield from ((index, each) for each in plan.subjects[index].instead(key, result) or ())

    for _, results in results_of(plan, sweeps):
        for result in results:
            run.add(result)
    if not len(run) and "shard" not in request.options:
        raise InputError("none of the selected types is covered: require() leaves each one out")
    run.seconds = time.monotonic() - start
    return run


def results_of(plan: Plan, jobs: Callable[[], Iterator[Job]]) -> Iterator[tuple[Job, list[Result]]]:
    def work(subject: Subject, key: Hashable) -> list[Result]:
        start = time.perf_counter()
        results = subject.check(key)
        seconds = (time.perf_counter() - start) / max(1, len(results))
        return [replace(result, seconds=seconds) for result in results]

    def failed(subject: Subject, key: Hashable, reason: str) -> list[Result]:
        return [replace(subject.blank(key), reason=reason)]

    kept = jobs()
    stages = plan.request.settings.stages
    # A failure in code generation costs one more proof, to rule out the optimiser.
    for results in plan.each(work, failed, jobs, allowance=1 + 2 * len(stages)):
        yield next(kept), results
