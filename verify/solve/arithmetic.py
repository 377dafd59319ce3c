"""Rounding, division, choice and bit patterns on polynomials.

Each makes fresh atoms only when intervals don't settle the matter. The facts about an atom hold
for every input, whatever path is taken, so they never remove an input from a proof.
"""

from collections.abc import Callable
from functools import partial
from itertools import permutations

from verify.solve.polynomial import ONE, ZERO, Key, Monomial, Poly
from verify.solve.script import Script, negation
from verify.terms.numbers import Number, floor_bounds, greatest, least, twos

_MOST_STEPS = 2
"""A quotient with at most this many steps is a sum of comparisons, and needs no unknown."""


class Arithmetic(Script):
    def __init__(self) -> None:
        super().__init__()
        self.multiplied: dict[frozenset[Key], tuple[Poly, Poly]] = {}
        self.limbs: dict[Key, dict[Number, tuple[Poly, Poly]]] = {}
        """For each polynomial that was split, its high and low part at each place."""
        self.cuts: dict[Number, None] = {}
        """The bit positions that the formula looks at."""
        self.conjunctions: list[tuple[Poly, Poly, Poly, Number]] = []
        """(x, y, x & y, width)."""
        self.lengths: list[tuple[Poly, Poly]] = []
        """(x, the bit length of x)."""
        self.thresholds: dict[Key, dict[Number, None]] = {}
        """For each polynomial, the numbers that it is compared with."""
        self.compared: list[Poly] = []
        """Each polynomial whose sign is tested."""
        self._stated: dict[Key, list[tuple[Poly, Number]]] = {}
        self._made: dict[object, Poly] = {}
        self._floors: dict[Monomial, tuple[Poly, Number]] = {}

    def at_most(self, a: Poly, b: Poly) -> str:
        gap = b - a
        if gap.low >= 0 or gap.high < 0:
            return "true" if gap.low >= 0 else "false"
        self.compared.append(gap)
        # One spelling for a test and its opposite, so that many claims cancel without a solver.
        if gap.terms and gap.terms[max(gap.terms)] < 0:
            return negation(self.share(f"(<= 0 {self.text(-gap.plus(1))})"))
        return self.share(f"(<= 0 {self.text(gap)})")

    def below(self, a: Poly, b: Poly) -> str:
        return negation(self.at_most(b, a))

    def is_zero(self, poly: Poly) -> str:
        if not poly.terms or poly.low > 0 or poly.high < 0:
            return "false" if poly.terms else "true"
        self.compared.append(poly)
        return self.share(f"(= 0 {self.text(poly)})")

    def choose(self, condition: str, a: Poly, b: Poly) -> Poly:
        if condition in ("true", "false"):
            return a if condition == "true" else b
        span = least(a.low, b.low), greatest(a.high, b.high)
        step = a - b
        if step.is_constant:
            return (b + step * self._bit(condition, lambda: condition)).within(*span)
        # Common factors of two stay outside, where splitting can see them.
        counts = [poly.twos() for poly in (a, b) if poly.terms]
        count = next((k for k in counts if all(k <= other for other in counts)), 0)
        if count != 0:
            a, b = self.split(a, count)[0], self.split(b, count)[0]
            span = least(a.low, b.low), greatest(a.high, b.high)
        key = (condition, a.key, b.key)
        if key not in self._made:
            self._made[key] = self.choice(lambda: condition, a, b, *span)
        return self._made[key].shifted(count)

    def multiply(self, a: Poly, b: Poly) -> Poly:
        if not (a.is_constant or b.is_constant):
            self.multiplied[frozenset((a.key, b.key))] = (a, b)
        return a * b

    def reduce(self, poly: Poly, width: Number, signed: bool) -> Poly:
        """The value in a type's range that is congruent to `poly` modulo 2^width."""
        half = 1 << (width - 1)
        if poly.lies_in(-half, half - 1) if signed else poly.lies_in(0, 2 * half - 1):
            return poly
        if not signed:
            return self._split(poly, width)[1]
        if not poly.lies_in(-3 * half, 3 * half - 1):
            poly = self._split(poly, width)[1]
        return self._split(poly.plus(half), width)[1].plus(-half)

    def split(self, poly: Poly, count: Number) -> tuple[Poly, Poly]:
        """High and low, with poly = high · 2^count + low and 0 ≤ low < 2^count."""
        self.cuts[count] = None
        parts = self._split(poly, count)
        if not parts[0].is_constant:
            self.limbs.setdefault(poly.key, {})[count] = parts
        return parts

    def _split(self, poly: Poly, count: Number) -> tuple[Poly, Poly]:
        high = self._floor(poly, count)
        return high, (poly - high.shifted(count)).within(0, (1 << count) - 1)

    def _floor(self, poly: Poly, count: Number) -> Poly:
        low, high = floor_bounds(poly.low, poly.high, count)
        if low == high:
            return Poly.of(low)
        whole_terms, rest_terms = poly.parted(count)
        if not whole_terms:
            return self._floor_of_rest(poly, count)
        whole, rest = self.bounded(whole_terms), self.bounded(rest_terms)
        difference = poly - whole.shifted(count)
        rest = rest.within(difference.low, difference.high)
        first, last = floor_bounds(rest.low, rest.high, count)
        if high - low == 1 and not last - first <= 1 and (step := self._few_steps(poly, count)):
            return step
        return (whole + self._floor_of_rest(rest, count)).within(low, high)

    def _floor_of_rest(self, rest: Poly, count: Number) -> Poly:
        """The floor of a polynomial that has no whole multiple of 2^count left in it."""
        key = ("floor", rest.key, count)
        low, high = floor_bounds(rest.low, rest.high, count)
        if low == high:
            return Poly.of(low)
        if key not in self._made:
            self._made[key] = self._new_floor(rest, count, low, high)
        return self._made[key].within(low, high)

    def _new_floor(self, rest: Poly, count: Number, low: Number, high: Number) -> Poly:
        if (steps := self._few_steps(rest, count)) is not None:
            return steps
        # Terms that stay below a lower power of two can't affect the floor.
        for place in dict.fromkeys(twos(c) for m, c in rest.terms.items() if m):
            if place > 0 and place < count:
                upper, lower = rest.parted(place)
                if self.bounded(lower).lies_in(0, (1 << place) - 1):
                    return self._floor(self.bounded(upper), count - place)
        # A sum of words that are already split needs only the carry out of their low parts.
        words = [(self.poly(m), c) for m, c in rest.terms.items() if m]
        if len(words) > 1 and all(count in self.limbs.get(word.key, ()) for word, _ in words):
            parts = [(self.limbs[word.key][count], Poly.of(c)) for word, c in words]
            part = sum((limbs[1] * c for limbs, c in parts), start=Poly.of(rest.terms.get((), 0)))
            if (carry := self._few_steps(part, count)) is not None:
                return sum((limbs[0] * c for limbs, c in parts), start=carry)
        # One unknown serves every polynomial that differs only in its sign and its constant.
        offset, leading = rest.terms.get((), 0), max(rest.terms)
        negated = rest.terms[leading] < 0
        if negated or offset != 0:
            base = rest.plus(-offset)
            whole, part = self._split(-base if negated else base, count)
            whole, part = (-whole, (-part).plus(offset)) if negated else (whole, part.plus(offset))
            if (carry := self._few_steps(part, count)) is not None:
                return whole + carry
        # The floor of a floor is one floor.
        if rest.terms == {leading: 1} and (inner := self._floors.get(leading)):
            return self._floor(inner[0], inner[1] + count)

        def define() -> str:
            self.state_range(rest - floor.shifted(count), 0, (1 << count) - 1)
            self.state_range(floor, low, high)
            k = self.text(floor)
            remainder = rest - floor.shifted(count)
            self.compared += [floor, remainder, remainder.plus(-1 << count)]
            # Always true, but it shows the solver where to branch.
            self.facts.append(f"(or (<= {k} (- 2)) (= {k} (- 1)) (= {k} 0) (>= {k} 1))")
            # Solvers are slow to see that one floor is the high part of another.
            others = self._stated.setdefault(rest.key, [])
            for pair in others:
                for (fine, at), (coarse, above) in permutations((pair, (floor, count))):
                    if at < above:
                        gap = above - at
                        self.state_range(fine - coarse.shifted(gap), 0, (1 << gap) - 1)
            others.append((floor, count))
            return f"(div {self.text(rest)} {self.number(1 << count)})"

        floor = self.unknown(low, high, define)
        self._floors[next(iter(floor.terms))] = (rest, count)
        return floor

    def _few_steps(self, poly: Poly, count: Number) -> Poly | None:
        """The floor as a sum of comparisons, if it can take only a few values."""
        low, high = floor_bounds(poly.low, poly.high, count)
        if not isinstance(steps := high - low, int) or steps > _MOST_STEPS:
            return None
        total = Poly.of(low)
        for step in range(1, steps + 1):
            gap = poly.plus(-((low + step) << count))
            total += self._bit(gap.key, partial(self.at_most, ZERO, gap))
        return total

    def _bit(self, key: object, condition: Callable[[], str]) -> Poly:
        if ("bit", key) not in self._made:
            self._made["bit", key] = self.choice(condition, ONE, ZERO, 0, 1)
        return self._made["bit", key]

    def divide(self, a: Poly, b: Poly) -> tuple[Poly, Poly]:
        """Quotient toward zero and remainder; 0 and `a` where `b` is zero."""
        natural = a.low >= 0 and b.low >= 0
        size = greatest(a.high, -a.low)
        key = ("quotient", a.key, b.key)

        def define() -> str:
            rest = a - self.multiply(quotient, b)
            q, r, x, y = (self.share(self.text(poly)) for poly in (quotient, rest, a, b))
            self.state_range(quotient, quotient.low, quotient.high)
            self.facts += [
                f"(ite (= {y} 0) (= {q} 0) (< (- (abs {y})) {r} (abs {y})))",
                f"(=> (>= {x} 0) (<= 0 {r} {x}))",
                f"(=> (<= {x} 0) (<= {x} {r} 0))",
            ]
            return f"(ite (= {y} 0) 0 (ite (>= {x} 0) (div {x} {y}) (- (div (- {x}) {y}))))"

        if key not in self._made:
            span = (0, a.high) if natural else (-size, size)
            self._made[key] = self.unknown(*span, define)
        quotient = self._made[key]
        return quotient, (a - quotient * b).within(least(a.low, 0), greatest(a.high, 0))

    def floor_divide(self, a: Poly, b: Poly) -> Poly:
        """Quotient rounded down, for a positive divisor."""
        key = ("floor quotient", a.key, b.key)

        def define() -> str:
            self.state_range(quotient, quotient.low, quotient.high)
            rest = self.text(a - self.multiply(quotient, b))
            self.facts.append(f"(<= 0 {rest} {self.text(b.plus(-1))})")
            return f"(div {self.text(a)} {self.text(b)})"

        if key not in self._made:
            self._made[key] = self.unknown(least(a.low, 0), greatest(a.high, 0), define)
        quotient = self._made[key]
        return quotient

    def power(self, exponent: Poly) -> Poly:
        """2^exponent, for an exponent that is not negative. `lemmas` says more about it."""
        if exponent.is_constant:
            return Poly.of(1 << exponent.low)
        key = ("power", exponent.key)

        def define() -> str:
            self.state_range(power, power.low, power.high)
            self.powers.append((exponent, power))
            return f"(^ 2 {self.text(exponent)})"

        if key not in self._made:
            self._made[key] = self.unknown(1 << exponent.low, 1 << exponent.high, define)
        power = self._made[key]
        return power

    def bit_length(self, value: Poly, width: Number) -> Poly:
        key = ("length", value.key)

        def define() -> str:
            self.state_range(length, 0, width)
            x, power = self.text(value), self.text(self.power(length))
            self.facts.append(f"(< {x} {power})")
            self.facts.append(f"(ite (= {x} 0) (= {self.text(length)} 0) (<= {power} (* 2 {x})))")
            self.lengths.append((value, length))
            return f"(bit_length {x})"

        if key not in self._made:
            self._made[key] = self.unknown(0, width, define)
        length = self._made[key]
        return length

    def conjunction(self, a: Poly, b: Poly, width: Number) -> Poly:
        """a & b for values in [0, 2^width), known only by its bounds. `lemmas` says more."""
        key = ("and", frozenset((a.key, b.key)))

        def define() -> str:
            self.state_conjunction(a, b, both, width)
            self.conjunctions.append((a, b, both, width))
            return f"(bit_and {self.text(a)} {self.text(b)})"

        if key not in self._made:
            self._made[key] = self.unknown(0, a.high if a.high <= b.high else b.high, define)
        both = self._made[key]
        return both

    def state_conjunction(self, a: Poly, b: Poly, both: Poly, width: Number) -> None:
        x, y, z = (self.share(self.text(poly)) for poly in (a, b, both))
        ones = self.number((1 << width) - 1)
        self.facts.append(f"(and (<= 0 {z} {x}) (<= {z} {y}) (<= (+ {x} {y}) (+ {z} {ones})))")
        self.facts.append(f"(=> (= {x} {y}) (= {z} {x}))")
        self.facts.append(f"(=> (= (+ {x} {y}) {ones}) (= {z} 0))")
