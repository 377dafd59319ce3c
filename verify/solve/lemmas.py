"""True facts about products, powers and bit patterns, all linear in the script's unknowns.

With them most claims are decided with no nonlinear reasoning in the solver. Every fact comes
from one of a few schemas, whose instances `verify all` checks along with the translation rules.
"""

from collections.abc import Iterator
from itertools import combinations, permutations, product

from verify.solve.arithmetic import Arithmetic
from verify.solve.polynomial import Key, Monomial, Poly
from verify.solve.script import numeral
from verify.terms.numbers import Number

Pair = tuple[Poly, Poly]
_MOST_PAIRS = 400
_MOST_CUTS = 8


def state_basics(form: Arithmetic) -> None:
    """Bounds and signs of the products that the formula holds."""
    _state_bit_patterns(form)
    _state_lengths(form)
    pairs = _multiplied(form) + [_factors(form, monomial) for monomial in form.products]
    for a, b in _distinct(pairs):
        form.facts += _corners(form, a, b) + _signs(form, a, b)


def shared_factor_facts(form: Arithmetic) -> list[str]:
    """x·f and y·f are ordered as x and y are. This is what a check by division rests on."""
    differences = _distinct(list(_differences(form, _multiplied(form))))
    return [fact for a, b in differences for fact in _signs(form, a, b)]


def limb_facts(form: Arithmetic) -> list[str]:
    """A product is bounded by those of its factors' parts, and by what they are compared with."""
    facts = []
    pairs = _multiplied(form)
    limbs = [pair for a, b in pairs for pair in product(_limbs(form, a), _limbs(form, b))]
    for a, b in _distinct(pairs + limbs)[len(_distinct(pairs)) :]:
        facts += _corners(form, a, b) + _signs(form, a, b, units=False)
    for a, b in pairs:
        for x, y in product(_distances(form, a), _distances(form, b)):
            facts += _signs(form, x, y, units=False)
    return facts


def scaled_facts(form: Arithmetic) -> list[str]:
    """A comparison still holds when it is scaled up by a limb of symbolic width."""
    places = {place: None for splits in form.limbs.values() for place in splits}
    scales = [Poly.of(1 << place) for place in places if not isinstance(place, int)]
    pairs = _distinct(list(product(form.compared, scales)))
    return [fact for a, b in pairs for fact in _signs(form, a, b, units=False)]


ON_PRODUCTS = (shared_factor_facts, limb_facts, scaled_facts)


def power_facts(form: Arithmetic) -> list[str]:
    """Powers of two are ordered like their exponents. Comes last: other facts add powers."""
    places = [0, *(place for place in form.cuts if place >= 0)][:_MOST_CUTS]
    places = [
        p for p in places if isinstance(p, int) or not all(e.is_constant for e, _ in form.powers)
    ]
    known = [(Poly.of(place), Poly.of(1 << place)) for place in places]
    facts = []
    for exponent, power in form.powers:
        e, p = form.text(exponent), form.text(power)
        facts.append(f"(and (< 0 {p}) (<= (* 2 {e}) {p}))")
        ends = [(Poly.of(end), Poly.of(1 << end)) for end in (exponent.low, exponent.high)]
        for other_exponent, other_power in known + ends * (not exponent.is_constant):
            f, q = form.text(other_exponent), form.text(other_power)
            for (a, x), (b, y) in permutations(((e, p), (f, q))):
                facts += [
                    f"(ite (< {a} {b}) (<= (* 2 {x}) {y}) (>= {x} {y}))",
                    f"(ite (< (+ {a} 1) {b}) (<= (* 4 {x}) {y}) (>= (* 2 {x}) {y}))",
                ]
        known.append((exponent, power))
    return facts


def power_tables(form: Arithmetic) -> list[str]:
    """The exact value of each power whose exponent has a plain range."""
    facts = []
    for exponent, power in form.powers:
        if isinstance(exponent.low, int) and isinstance(exponent.high, int):
            e, p = form.share(form.text(exponent)), form.text(power)
            for k in range(exponent.low, exponent.high):
                facts.append(f"(ite (<= {e} {k}) (<= {p} {1 << k}) (>= {p} {2 << k}))")
    return facts


def product_definitions(form: Arithmetic) -> list[str]:
    return [f"(= {name} {form.meanings[name]})" for name in form.products.values()]


def _factors(form: Arithmetic, monomial: Monomial) -> tuple[Poly, Poly]:
    return form.poly(monomial[:-1]), form.poly(monomial[-1:])


def _multiplied(form: Arithmetic) -> list[Pair]:
    return [pair for pair in form.multiplied.values() if all(map(form.in_use, pair))]


def _distinct(pairs: list[Pair]) -> list[Pair]:
    """Without linear products, and without those that only repeat another with a sign changed."""
    found: dict[frozenset[Key], Pair] = {}
    for pair in pairs:
        if not any(map(_is_number, pair)):
            a, b = (-x if x.terms[max(x.terms)] < 0 else x for x in pair)
            found.setdefault(frozenset((a.key, b.key)), (a, b))
    return list(found.values())[:_MOST_PAIRS]


def _is_number(poly: Poly) -> bool:
    return poly.is_constant and isinstance(poly.low, int)


def _limbs(form: Arithmetic, poly: Poly) -> list[Poly]:
    splits = (parts for each in (poly, -poly) for parts in form.limbs.get(each.key, {}).values())
    return [limb for parts in splits if form.in_use(parts[0]) for limb in parts] or [poly]


def _distances(form: Arithmetic, poly: Poly) -> list[Poly]:
    """How far a factor is from each large number that it is compared with."""
    marks = [
        *form.thresholds.get(poly.key, ()),
        *(-t for t in form.thresholds.get((-poly).key, ())),
    ]
    return [poly.plus(-mark) for mark in marks if not (mark >= -2 and mark <= 2)][:_MOST_CUTS]


def _differences(form: Arithmetic, pairs: list[tuple[Poly, Poly]]) -> Iterator[tuple[Poly, Poly]]:
    """(x - y, f) and (x + y, f), for products x·f and y·f."""
    for monomial in list(form.products):
        for position in range(len(monomial)):
            rest = monomial[:position] + monomial[position + 1 :]
            pairs = [*pairs, (form.poly(rest), form.poly((monomial[position],)))]
    cofactors: dict[Key, tuple[Poly, dict[Key, Poly]]] = {}
    for pair in pairs:
        for factor, other in pair, pair[::-1]:
            cofactors.setdefault(factor.key, (factor, {}))[1][other.key] = other
    for factor, others in cofactors.values():
        for x, y in combinations(others.values(), 2):
            yield x - y, factor
            if not (x.low >= 0 and y.low >= 0):
                yield x + y, factor


def _corners(form: Arithmetic, a: Poly, b: Poly) -> list[str]:
    """A product of two distances from bounds is not negative (McCormick's envelope)."""
    distances = ([x.plus(-x.low), -x.plus(-x.high)] for x in (a, b))
    return [f"(<= 0 {form.text(x * y)})" for x, y in product(*distances) if x.terms and y.terms]


def _signs(form: Arithmetic, a: Poly, b: Poly, units: bool = True) -> list[str]:
    """What a·b is when a factor is 0 or ±1, and that it is no smaller than a factor otherwise."""
    x, y, xy = (form.share(form.text(poly)) for poly in (a, b, a * b))
    facts = [f"(=> (or (= {x} 0) (= {y} 0)) (= {xy} 0))"]
    for factor, name, other in ((a, x, y), (b, y, x)) if units else ():
        for s in _possible_signs(factor):
            facts.append(f"(=> (= {name} {numeral(s)}) (= {xy} {_times(s, other)}))")
    # A multiple of a symbolic modulus has no numeral to round with, so it gets a step more.
    steps = (1, 2) if a.is_constant or b.is_constant else (1,)
    for s, t, k in product(_possible_signs(a), _possible_signs(b), steps):
        u, v, uv = _times(s, x), _times(t, y), _times(s * t, xy)
        facts.append(
            f"(=> (and (>= {u} {k}) (>= {v} {k})) (>= (+ {uv} {k * k}) (* {k} (+ {u} {v}))))"
        )
    return facts


def _possible_signs(poly: Poly) -> list[int]:
    return [1] * (not poly.high <= 0) + [-1] * (not poly.low >= 0)


def _times(sign: int, text: str) -> str:
    return text if sign > 0 else f"(- {text})"


def _state_bit_patterns(form: Arithmetic) -> None:
    """`and` works on each side of a cut separately."""
    cuts: list[Number] = list(form.cuts)[:_MOST_CUTS]
    for *words, width in list(form.conjunctions):
        for cut in dict.fromkeys(cuts):
            if cut > 0 and cut < width:
                (a1, a0), (b1, b0), (c1, c0) = (form.split(word, cut) for word in words)
                form.state_conjunction(a1, b1, c1, width - cut)
                form.state_conjunction(a0, b0, c0, cut)


def _state_lengths(form: Arithmetic) -> None:
    """A product's bit length is the sum of its factors' lengths, or one less."""
    for (a, m), (b, n) in combinations(form.lengths, 2):
        ab, power = form.share(form.text(a * b)), form.text(form.power(m + n))
        form.facts.append(f"(< {ab} {power})")
        form.facts.append(f"(or (= {ab} 0) (<= {power} (* 4 {ab})))")
        form.cuts[m.high] = None
