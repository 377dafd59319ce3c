"""Timing rival kernels on the host.

Where a loop lies in memory can change its speed more than its instructions do. So each kernel
runs at several addresses, and the spread between them is the noise that a winner must beat.
"""

import ctypes
import time
from collections.abc import Callable, Sequence
from functools import partial
from statistics import median, quantiles
from typing import NamedTuple

from verify.compare.benchmarks import KERNEL, Benchmark
from verify.machine.elf import read_object
from verify.machine.native import Loaded, Memory

_SHIFTS = range(0, 128, 16)
_SAMPLE_SECONDS = 1e-4
"""Short, so that most samples are not interrupted."""
_LEAST_DIFFERENCE = 0.03


class Timing(NamedTuple):
    """Nanoseconds for a unit of work: the median over addresses, and the quartiles."""

    median: float
    low: float
    high: float

    def beats(self, other: Timing) -> bool:
        return self.high < other.low and self.median < other.median * (1 - _LEAST_DIFFERENCE)


def measure(objects: Sequence[bytes], benchmark: Benchmark, seconds: float) -> list[Timing]:
    """Spends about `seconds` on each distinct object, taking turns so that drift hits all alike."""
    data = Memory(len(benchmark.data))
    data.write(0, benchmark.data)
    copies = {
        (binary, shift): Loaded(read_object(binary), shift=shift)
        for binary in dict.fromkeys(objects)
        for shift in _SHIFTS
    }
    samplers = {}
    for (binary, shift), copy in copies.items():
        address = copy.base + read_object(binary).symbols[KERNEL].offset
        kernel = ctypes.CFUNCTYPE(None, ctypes.c_uint64, ctypes.c_uint64)(address)
        samplers[binary, shift] = _sampler(partial(kernel, data.address))
    best = {key: sample() for key, sample in samplers.items()}
    end = time.monotonic() + seconds * len(set(objects))
    while time.monotonic() < end:
        best = {key: min(best[key], sample()) for key, sample in samplers.items()}
    timings = []
    for binary in objects:
        times = [best[binary, shift] * 1e9 / benchmark.units for shift in _SHIFTS]
        low, _, high = quantiles(times)
        timings.append(Timing(median(times), low, high))
    return timings


def _sampler(run: Callable[[int], None]) -> Callable[[], float]:
    """Gives the seconds that one repeat takes."""

    def sample(repeats: int) -> float:
        start = time.perf_counter()
        run(repeats)
        return (time.perf_counter() - start) / repeats

    return partial(sample, max(1, int(_SAMPLE_SECONDS / min(sample(20) for _ in range(5)))))
