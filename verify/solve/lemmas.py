"""True facts about products, powers and bit patterns, all linear in the script's unknowns.

With them most claims are decided with no nonlinear reasoning in the solver. Every fact comes
from one of a few schemas, whose instances `verify all` checks along with the translation rules.
"""

from collections.abc import Iterator
from itertools import combinations, product

from verify.solve.arithmetic import Arithmetic
from verify.solve.polynomial import Key, Monomial, Poly
from verify.solve.script import numeral
from verify.terms.numbers import Number

_MOST_PAIRS = 400
_MOST_CUTS = 8


def state_basics(form: Arithmetic) -> None:
    """Bounds and signs of the products that the formula holds."""
    _state_bit_patterns(form)
    _state_lengths(form)
    pairs = [pair for pair in form.multiplied.values() if all(map(form.in_use, pair))]
    pairs += [_factors(form, monomial) for monomial in form.products]
    for a, b in _distinct(pairs):
        _state_corners(form, a, b)
        _state_signs(form, a, b)


def state_relations(form: Arithmetic) -> None:
    """How products relate to each other: through their limbs, and through a shared factor."""
    pairs = [pair for pair in form.multiplied.values() if all(map(form.in_use, pair))]
    limb_pairs = [pair for a, b in pairs for pair in product(_limbs(form, a), _limbs(form, b))]
    for a, b in _distinct(limb_pairs):
        _state_corners(form, a, b)
        _state_signs(form, a, b)
    for a, b in _distinct(list(_differences(form, pairs))):
        _state_signs(form, a, b)


def state_powers(form: Arithmetic) -> None:
    """Powers of two are ordered like their exponents. Comes last: other facts add powers."""
    places = [0, *(place for place in form.cuts if isinstance(place, int))][:_MOST_CUTS]
    known = [(Poly.of(place), Poly.of(1 << place)) for place in places]
    for exponent, power in form.powers:
        e, p = form.text(exponent), form.text(power)
        form.facts.append(f"(and (< 0 {p}) (<= (* 2 {e}) {p}))")
        ends = [(Poly.of(end), Poly.of(1 << end)) for end in (exponent.low, exponent.high)]
        for other_exponent, other_power in known + ends * (not exponent.is_constant):
            f, q = form.text(other_exponent), form.text(other_power)
            form.facts += [
                f"(ite (< {e} {f}) (<= (* 2 {p}) {q}) (>= {p} {q}))",
                f"(ite (< {f} {e}) (<= (* 2 {q}) {p}) (>= {q} {p}))",
                f"(=> (= {e} (+ {f} 1)) (= {p} (* 2 {q})))",
                f"(=> (= {f} (+ {e} 1)) (= {q} (* 2 {p})))",
            ]
        known.append((exponent, power))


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


def _distinct(pairs: list[tuple[Poly, Poly]]) -> list[tuple[Poly, Poly]]:
    plain = [(a, b) for a, b in pairs if not (_is_number(a) or _is_number(b))]
    return list({frozenset((a.key, b.key)): (a, b) for a, b in plain}.values())[:_MOST_PAIRS]


def _is_number(poly: Poly) -> bool:
    return poly.is_constant and isinstance(poly.low, int)


def _limbs(form: Arithmetic, poly: Poly) -> list[Poly]:
    splits = form.limbs.get(poly.key, {}).values()
    return [poly, *(limb for parts in splits if form.in_use(parts[0]) for limb in parts)]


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


def _state_corners(form: Arithmetic, a: Poly, b: Poly) -> None:
    """A product of two distances from bounds is not negative (McCormick's envelope)."""
    for x, y in product((a.plus(-a.low), -a.plus(-a.high)), (b.plus(-b.low), -b.plus(-b.high))):
        if x.terms and y.terms:
            form.facts.append(f"(<= 0 {form.text(x * y)})")


def _state_signs(form: Arithmetic, a: Poly, b: Poly) -> None:
    """What a·b is when a factor is 0 or ±1, and that it is no smaller than a factor otherwise."""
    x, y, xy = (form.share(form.text(poly)) for poly in (a, b, a * b))
    form.facts.append(f"(=> (or (= {x} 0) (= {y} 0)) (= {xy} 0))")
    for s in _signs(a):
        form.facts.append(f"(=> (= {x} {numeral(s)}) (= {xy} {_times(s, y)}))")
    for t in _signs(b):
        form.facts.append(f"(=> (= {y} {numeral(t)}) (= {xy} {_times(t, x)}))")
    for s, t in product(_signs(a), _signs(b)):
        u, v, uv = _times(s, x), _times(t, y), _times(s * t, xy)
        form.facts.append(f"(=> (and (>= {u} 1) (>= {v} 1)) (>= (+ {uv} 1) (+ {u} {v})))")
        form.facts.append(f"(=> (and (>= {u} 2) (>= {v} 2)) (>= (+ {uv} 4) (* 2 (+ {u} {v}))))")


def _signs(poly: Poly) -> list[int]:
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
