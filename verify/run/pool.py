"""Worker processes. A job that crashes or overruns costs only itself.

Workers are forked, so they start in a millisecond with the user's strategies already loaded,
and jobs travel in batches. Pools that can outlive a worker's death offer neither.
"""

import ctypes
import mmap
import multiprocessing
import os
import signal
import sys
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable
from itertools import islice
from multiprocessing.connection import Connection, wait

from verify.errors import InputError

_BATCH_SECONDS = 0.04
_LARGEST_BATCH = 64
_PR_SET_PDEATHSIG = 1


class _Worker[Job, Done]:
    def __init__(self, work: Callable[[Job], Done], limit: float) -> None:
        self.batch: list[tuple[int, Job]] = []
        self.size = 1
        self.position = mmap.mmap(-1, 1)
        """Shared: the place in the batch of the job that is running."""
        context = multiprocessing.get_context("fork")
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=self._serve, args=(theirs, work, limit), daemon=True)
        self.process.start()
        theirs.close()

    def _serve(self, pipe: Connection, work: Callable[[Job], Done], limit: float) -> None:
        self.pipe.close()
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        if sys.platform == "linux":
            ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        sys.stdout = sys.stderr  # A stray print must not corrupt a report.
        sys.setrecursionlimit(20_000)
        while True:
            try:
                jobs = pipe.recv()
            except EOFError:
                os._exit(0)
            start, done = time.monotonic(), []
            try:
                for self.position[0], job in enumerate(jobs):
                    signal.setitimer(signal.ITIMER_REAL, min(limit, 1e8))
                    done.append(work(job))
                signal.setitimer(signal.ITIMER_REAL, 0)
                pipe.send((done, time.monotonic() - start))
            except InputError as error:
                pipe.send((error, 0))

    def stop(self) -> None:
        self.process.kill()
        self.process.join()
        self.pipe.close()

    def cause_of_death(self) -> str:
        self.process.join()
        code = self.process.exitcode or 0
        if code == -signal.SIGALRM:
            return "timed out"
        return f"its worker died ({signal.Signals(-code).name if code < 0 else f'status {code}'})"


def in_workers[Job, Done](
    work: Callable[[Job], Done],
    jobs: Iterable[Job],
    failed: Callable[[Job, str], Done],
    count: int,
    limit: float,
) -> Generator[Done]:
    """What `work` gives for each job, in order; or `failed`, if it crashed or ran past `limit`."""
    fresh, again = enumerate(jobs), deque[tuple[int, Job]]()
    workers: list[_Worker[Job, Done]] = []
    finished: dict[int, Done] = {}
    due = 0

    def take(size: int) -> list[tuple[int, Job]]:
        return [again.popleft()] if again else list(islice(fresh, size))

    try:
        while True:
            for worker in workers:
                if not worker.batch and (batch := take(worker.size)):
                    _send(worker, batch)
            while len(workers) < count and (batch := take(1)):
                workers.append(_Worker(work, limit))
                _send(workers[-1], batch)
            while due in finished:
                yield finished.pop(due)
                due += 1
            busy = {worker.pipe: worker for worker in workers if worker.batch}
            if not busy:
                return
            for pipe in wait(busy):
                worker = busy[pipe]  # type: ignore[index]
                batch, worker.batch = worker.batch, []
                try:
                    done, seconds = worker.pipe.recv()
                except EOFError, OSError:
                    number, job = batch.pop(min(worker.position[0], len(batch) - 1))
                    finished[number] = failed(job, worker.cause_of_death())
                    again.extend(batch)
                    worker.stop()
                    workers.remove(worker)
                    continue
                if isinstance(done, InputError):
                    raise done
                finished.update(zip((number for number, _ in batch), done, strict=True))
                fitting = int(len(batch) * _BATCH_SECONDS / max(seconds, 1e-6))
                worker.size = max(1, min(fitting, 4 * len(batch), _LARGEST_BATCH))
    finally:
        for worker in workers:
            worker.stop()


def _send[Job, Done](worker: _Worker[Job, Done], batch: list[tuple[int, Job]]) -> None:
    worker.batch = batch
    try:
        worker.pipe.send([job for _, job in batch])
    except OSError:
        return  # It has died; receiving will tell.
