"""Obligations as pytest items. They run ahead in worker processes, and report one by one."""

import os
from collections.abc import Generator, Iterator
from contextlib import chdir
from pathlib import Path
from typing import Any

import pytest

from verify.checking.results import Result
from verify.errors import InputError
from verify.reports import prose
from verify.reports.saved_tests import save_tests
from verify.run.request import Request
from verify.run.runner import Job, Plan, results_of


class Target(pytest.Collector):
    def __init__(self, *, base: Path, **given: Any) -> None:
        """Names, and the configuration, are found from the directory `base`."""
        super().__init__(**given)
        self.base = base
        self._running: Generator[tuple[Job, list[Result]]] | None = None
        self._finished: dict[Job, list[Result]] = {}
        self._reported: set[Job] = set()

    def collect(self) -> Iterator[Obligation]:
        with chdir(self.base):
            try:
                if self.name.endswith(".toml"):
                    self.plan = Plan(Request.of([], {"config": self.name}))
                else:
                    self.plan = Plan(Request.of([self.name], {}))
            except InputError as error:
                raise self.CollectError(str(error)) from None
        for job in self.plan.jobs():
            blank = self.plan.subjects[job[0]].blank(job[1])
            inner = [blank.subject] * (blank.subject != self.name)
            name = prose.printable("::".join([*inner, blank.name]))
            yield Obligation.from_parent(self, name=name, job=job)

    def results(self, job: Job) -> list[Result]:
        self._reported.add(job)
        with chdir(self.base):
            while job not in self._finished:
                self._running = self._running or self._run_from(job)
                if done := next(self._running, None):
                    self._finished[done[0]] = done[1]
                else:
                    self._running = None
        return self._finished.pop(job)

    def _run_from(self, first: Job) -> Generator[tuple[Job, list[Result]]]:
        jobs = [first]
        # Under pytest-xdist, this process can't know which other items will be its own.
        if not hasattr(self.config, "workerinput"):
            items = (
                i for i in self.session.items if isinstance(i, Obligation) and i.parent is self
            )
            jobs += (item.job for item in items if item.job not in self._reported)
        yield from results_of(self.plan, lambda: iter(jobs))

    def teardown(self) -> None:
        if self._running:
            self._running.close()
        self._running = None


class Obligation(pytest.Item):
    parent: Target

    def __init__(self, *, job: Job, **given: Any) -> None:
        super().__init__(**given)
        self.job = job
        self.add_marker("verify")

    def runtest(self) -> None:
        target = self.parent
        try:
            results = target.results(self.job)
            if directory := target.plan.request.settings.save_tests:
                save_tests(results, target.base / directory)
        except InputError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        if not results:
            pytest.skip("the strategy does not cover these types")
        with chdir(target.base):
            reports = [prose.description(result) for result in results if not result.passed]
        if reports:
            pytest.fail("\n\n".join(reports), pytrace=False)

    def reportinfo(self) -> tuple[os.PathLike[str] | str, int | None, str]:
        return self.parent.base / self.parent.name, 0, self.name.rpartition("::")[2]
