"""Batches of inputs for the bulk run: every input, or seeded ones aimed at the overflow edge."""

from collections.abc import Iterator, Sequence
from random import Random

from verify.native import kernels
from verify.native.harness import ROWS, Harness
from verify.spec.contracts import Spec
from verify.spec.operations import add, mul, shl, sub
from verify.terms.evaluate import Point
from verify.terms.numbers import concrete


class Cases:
    def __init__(
        self, harness: Harness, spec: Spec | None, hints: Sequence[Point], seed: str
    ) -> None:
        """`hints` are points worth staying near, such as those that reach a rare branch."""
        self._harness, self._spec, self._hints = harness, spec, hints
        self._types = [each.type for each in harness.inputs]
        self._widths = [concrete(type.width) for type in self._types]
        self._wraps = [
            ((1 << w) - 1, -t.min) for w, t in zip(self._widths, self._types, strict=True)
        ]
        self._limits = [spec.result.min, spec.result.max] if spec else []
        self._random = Random(seed)
        self._rows = ROWS

    def exhaustive(self) -> Iterator[int]:
        """Fill the columns with each batch in turn, and yield its size."""
        total = 1 << sum(self._widths)
        for start in range(0, total, ROWS):
            self._rows = min(ROWS, total - start)
            for position in range(len(self._widths)):
                self._fill(
                    kernels.counting, position, position, start, sum(self._widths[:position])
                )
            yield self._rows

    def aimed(self, rows: int) -> Iterator[int]:
        """Each batch explores one shape of input, which also keeps branches predictable."""
        self._rows = rows
        while True:
            order = sorted(
                range(len(self._widths)), key=lambda i: self._widths[i] + self._random.random()
            )
            hint = (
                self._random.choice(self._hints)
                if self._hints and self._random.random() < 0.2
                else None
            )
            aims = len(order) > 1 and not hint and self._random.random() < 0.75
            for position in order[:-1] if aims else order:
                self._scatter(position, hint)
            if aims:
                self._aim(order[-1], order[-2])
            yield rows

    def _scatter(self, position: int, hint: Point | None) -> None:
        width, slot, pick = self._widths[position], 8 * self._harness.stride, self._random.choice
        flip = pick((0, -1))
        least, spread = slot - width + pick((0, 1)), pick((0, width, width))
        base = pick(
            (0, 0, 0, 0, 1 << (width - 1), 1 << self._random.randrange(width), *self._limits)
        )
        if hint:
            base = hint.get(self._harness.inputs[position].bits, 0)
            flip, least, spread = pick(((0, slot, 0), (flip, least, width)))
        self._fill(kernels.scattered, position, position, base, flip, least, spread)

    def _aim(self, position: int, other: int) -> None:
        """Make this operand the one that takes the result just to a bound, or just past it."""
        op, pick = self._spec and self._spec.op, self._random.choice
        limit, jitter, flip = (
            pick(self._limits or [0, 1 << (self._widths[position] - 1)]),
            pick((0, 1, 7)),
            pick((0, -1)),
        )
        step = pick((-jitter, 0, 1, -jitter - 1))
        if op is shl:
            slot = 8 * self._harness.stride
            self._fill(kernels.scattered, 1, 1, 0, 0, slot - self._widths[0].bit_length(), 1)
            self._fill(kernels.halving, 0, 1, abs(limit), -(limit < 0), jitter)
        elif op is mul or (op is None and pick((0, 1))):
            limit = abs(limit) or max(self._limits, default=(1 << self._widths[position]) - 1)
            self._fill(
                kernels.dividing, position, other, limit, flip, -self._types[other].signed, jitter
            )
        elif op is add:
            self._fill(kernels.summing, position, other, limit + 1 + step, -1, jitter)
        elif op is sub:
            self._fill(
                kernels.summing, position, other, (-limit if position else limit) + step, 0, jitter
            )
        else:
            self._fill(
                kernels.summing, position, other, pick((0, limit)) - flip + step, flip, jitter
            )

    def _fill(self, kernel: kernels.Kernel, position: int, other: int, *parameters: int) -> None:
        harness = self._harness
        kernels.filler(kernel, harness.stride)(
            harness.column(position),
            harness.column(other),
            self._rows,
            self._random.getrandbits(63),
            *self._wraps[position],
            *parameters,
        )
