"""Z3, spoken to in SMT-LIB text. Only a clean `unsat` counts as one."""

import re
import time
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from verify.solve import bitvector
from verify.solve.z3_library import Context
from verify.terms.evaluate import Point
from verify.terms.graph import Term, variables
from verify.terms.numbers import concrete

_VALUE = re.compile(r"\(([^\s()]+)\s+(?:\(- (\d+)\)|([^\s()]+))\)")
_MOST_QUERIES = 5000
"""A context holds on to some memory from each query, so it is replaced now and then."""


class Reply(NamedTuple):
    status: str
    """sat, unsat or unknown."""
    model: dict[str, int]


class SolverError(Exception):
    pass


class Session:
    def __init__(self) -> None:
        self._context: Context | None = None
        self._queries = 0

    def discard(self) -> None:
        if self._context is not None:
            self._context.close()
        self._context, self._queries = None, 0

    def send(self, text: str) -> str:
        """After any error or interruption the context can give false answers, so it goes."""
        self._context = self._context or Context()
        try:
            output, failed = self._context.evaluate(text)
            if failed:
                raise SolverError(output.strip())
        except BaseException:
            self.discard()
            raise
        return output

    def check(
        self, script: str, wanted: Sequence[str], effort: int, deadline: float, tactic: str = ""
    ) -> Reply:
        """`effort` is Z3's resource count, which does not depend on the machine's load."""
        milliseconds = int((deadline - time.monotonic()) * 1000)
        if milliseconds <= 0:
            return Reply("unknown", {})
        if self._queries > _MOST_QUERIES:
            self.discard()
        self._queries += 1
        command = f"(check-sat-using {tactic})" if tactic else "(check-sat)"
        # A timer costs a thread, and a small effort is bound enough.
        timeout = min(milliseconds, 2**32 - 1) if tactic else 2**32 - 1
        limits = f"(set-option :rlimit {min(effort, 2**32 - 1)})(set-option :timeout {timeout})"
        try:
            status = self.send(f"(push){script}{limits}{command}(set-option :rlimit 0)").strip()
        except SolverError as error:
            if not re.search("cancel|limit|timeout|memory", str(error)):
                raise
            status = "unknown"
        if status not in ("sat", "unsat"):
            self.discard()
            return Reply("unknown", {})
        request = f"(get-value ({' '.join(wanted)}))" if wanted and status == "sat" else ""
        values = _VALUE.findall(self.send(f"{request}(pop)"))
        return Reply(status, {n: -int(minus) if minus else _number(v) for n, minus, v in values})

    def holds(self, condition: Term, points: Sequence[Point]) -> list[bool]:
        """Z3's own evaluation of the bit-vector formula at each point."""
        free = [(term, concrete(term.width)) for term in variables(condition)]
        parameters = bitvector.parameters(term for term, _ in free)
        script = [f"(push)(define-fun f ({parameters}) Bool {bitvector.expression(condition)})"]
        for point in points:
            bits = " ".join(bitvector.literal(point.get(v, 0) % (1 << w), w) for v, w in free)
            script.append(f"(simplify (f {bits}))" if free else "(simplify f)")
        return [bool(_number(word)) for word in self.send("".join(script) + "(pop)").split()]


def _number(text: str) -> int:
    return int({"true": "1", "false": "0"}.get(text, text).replace("#", "0"), 0)


@cache
def shared() -> Session:
    """This process's long-lived session."""
    return Session()
