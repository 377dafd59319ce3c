"""Whole processes, timed."""

import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

VERIFY = (sys.executable, "-m", "verify")


class Measured(NamedTuple):
    seconds: float
    mebibytes: float
    """The peak of the largest process."""
    output: str


def process(*command: object, repeats: int = 1, must_pass: bool = True) -> Measured:
    """The fastest of some runs."""
    runs = []
    for _ in range(repeats):
        with tempfile.TemporaryFile("w+") as output:
            start = time.perf_counter()
            child = subprocess.Popen(list(map(str, command)), stdout=output, stderr=output)
            _, status, usage = os.wait4(child.pid, 0)
            seconds, child.returncode = time.perf_counter() - start, status
            output.seek(0)
            runs.append(Measured(seconds, usage.ru_maxrss / 1024, output.read()))
        if must_pass and status:
            raise RuntimeError(f"{command} failed:\n{runs[-1].output[-2000:]}")
    return min(runs)
