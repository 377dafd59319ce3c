"""The integer form as SMT-LIB text: atoms, the facts that define them, and shared expressions.

An atom costs nothing until some text mentions it. Only then is it declared, with its facts.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce

from verify.errors import Unsupported
from verify.solve.polynomial import ONE, Monomial, Poly
from verify.terms import region
from verify.terms.numbers import Number, as_linear, from_linear, parts_of

_MOST_EXPRESSIONS = 200_000


@dataclass(slots=True)
class Atom:
    poly: Poly
    name: str
    define: Callable[[], str] | None = None
    """States the atom's facts. Returns its value as an expression, for checking those facts."""
    choice: tuple[Callable[[], str], Poly, Poly] | None = None
    """If set, the atom is no unknown but (ite condition first second)."""


def numeral(number: int) -> str:
    return str(number) if number >= 0 else f"(- {-number})"


def negation(condition: str) -> str:
    if condition.startswith("(not "):
        return condition[5:-1]
    return (
        "false" if condition == "true" else "true" if condition == "false" else f"(not {condition})"
    )


class Script:
    def __init__(self) -> None:
        self.atoms: list[Atom] = []
        self.declared: dict[str, str] = {}
        """The sort of each unknown."""
        self.meanings: dict[str, str] = {}
        self.facts: list[str] = []
        self.products: dict[Monomial, str] = {}
        """The products of unknowns that are in use. Each is an unknown of its own."""
        self.powers: list[tuple[Poly, Poly]] = []
        """(e, 2^e) for each power in use whose exponent is not a plain number."""
        self._names: dict[Monomial, str] = {}
        self._shared: dict[str, str] = {}
        self._scales: dict[object, int] = {}

    def unknown(
        self, low: Number, high: Number, define: Callable[[], str] | None, name: str = ""
    ) -> Poly:
        index = len(self.atoms)
        self.atoms.append(Atom(Poly({(index,): 1}, low, high), name or f"k{index}", define))
        return self.atoms[index].poly

    def choice(
        self, condition: Callable[[], str], a: Poly, b: Poly, low: Number, high: Number
    ) -> Poly:
        poly = self.unknown(low, high, None)
        self.atoms[-1].choice = (condition, a, b)
        return poly

    def bounded(self, terms: dict[Monomial, Number]) -> Poly:
        """A polynomial with the interval that follows from its atoms' intervals."""
        low: Number = 0
        high: Number = 0
        for monomial, coefficient in terms.items():
            part = self.poly(monomial)
            if coefficient >= 0:
                low, high = low + coefficient * part.low, high + coefficient * part.high
            else:
                part *= Poly.of(coefficient)
                low, high = low + part.low, high + part.high
        return Poly(terms, low, high)

    def poly(self, monomial: Monomial) -> Poly:
        if len(monomial) == 1:
            return self.atoms[monomial[0]].poly
        return reduce(Poly.__mul__, (self.atoms[index].poly for index in monomial), ONE)

    def in_use(self, poly: Poly) -> bool:
        """Whether text for `poly` would bring in no new unknown."""
        atoms = (self.atoms[index] for monomial in poly.terms for index in monomial)
        return all(atom.choice or atom.name in self.declared for atom in atoms)

    def text(self, poly: Poly) -> str:
        parts = []
        for monomial, coefficient in sorted(poly.terms.items(), reverse=True):
            if isinstance(coefficient, int):
                parts.append(self._part(monomial, coefficient))
            else:
                parts += (self._part(m, c) for m, c in self._unscaled(monomial, coefficient))
        return f"(+ {' '.join(parts)})" if len(parts) > 1 else parts[0] if parts else "0"

    def number(self, number: Number) -> str:
        return numeral(number) if isinstance(number, int) else self.text(Poly.of(number))

    def share(self, expression: str) -> str:
        """A short name for an expression, the same one each time."""
        if len(self._shared) > _MOST_EXPRESSIONS:
            raise Unsupported("the integer form is too large")
        if expression[0] != "(":
            return expression
        return self._shared.setdefault(expression, f"e{len(self._shared)}")

    def state_range(self, poly: Poly, low: Number, high: Number) -> None:
        self.facts.append(f"(<= {self.number(low)} {self.text(poly)} {self.number(high)})")

    def state_region(self) -> None:
        """What is known about symbolic widths."""
        for linear, constant in region.current().constraints:
            self.facts.append(f"(<= 0 {self.number(from_linear(linear, constant))})")

    def render(self, assertions: Iterable[str]) -> str:
        declarations = "".join(f"(declare-const {n} {sort})\n" for n, sort in self.declared.items())
        lets = "".join(f"(let (({name} {text}))\n" for text, name in self._shared.items())
        body = "\n  ".join(assertions)
        return f"{declarations}(assert\n{lets}(and true\n  {body}){')' * len(self._shared)})\n"

    def definitions(self) -> dict[str, str]:
        """What each name stands for, apart from the inputs."""
        return self.meanings | {name: text for text, name in self._shared.items()}

    def _part(self, monomial: Monomial, coefficient: int) -> str:
        if not monomial:
            return numeral(coefficient)
        name = self._names.get(monomial) or self._name(monomial)
        return name if coefficient == 1 else f"(* {numeral(coefficient)} {name})"

    def _name(self, monomial: Monomial) -> str:
        for position in reversed(range(len(monomial))):
            if choice := self.atoms[monomial[position]].choice:
                # Multiplying into both arms keeps |a|·b a linear function of a·b.
                rest = self.poly(monomial[:position] + monomial[position + 1 :])
                first, second = self.text(choice[1] * rest), self.text(choice[2] * rest)
                name = self._names[monomial] = self.share(f"(ite {choice[0]()} {first} {second})")
                return name
        if len(monomial) > 1:
            factors = [self._part((index,), 1) for index in monomial]
            name = self._names[monomial] = self.products[monomial] = "*".join(factors)
            self.declared[name] = "Int"
            self.meanings[name] = f"(* {' '.join(factors)})"
            return name
        atom = self.atoms[monomial[0]]
        self._names[monomial] = atom.name
        self.declared[atom.name] = "Int"
        if atom.define and (meaning := atom.define()):
            self.meanings[atom.name] = meaning
        return atom.name

    def _unscaled(self, monomial: Monomial, coefficient: Number) -> list[tuple[Monomial, int]]:
        """Move widths and their powers of two out of a coefficient, into atoms."""
        parts = []
        for (exponent, width), factor in parts_of(coefficient).items():
            start = region.current().minimum(exponent)
            if start is None or (whole := factor * Fraction(2) ** start).denominator != 1:
                raise Unsupported(f"{coefficient} may not be an integer")
            atoms = list(monomial)
            if exponent:
                atoms.append(self._scale(from_linear(exponent, -start), None))
            if width:
                atoms.append(self._scale(from_linear(((width, 1),)), width))
            parts.append((tuple(sorted(atoms)), int(whole)))
        return parts

    def _scale(self, number: Number, width: str | None) -> int:
        """The atom for a width variable, or else for 2^number."""
        if (number, width) not in self._scales:
            index = self._scales[number, width] = len(self.atoms)
            value = Poly.of(number if width else 1 << number)
            self.atoms.append(Atom(value, width or f"p{index}"))
            if not width:
                self.powers.append((Poly.of(number), value))
                if (top := region.current().minimum(as_linear(-number)[0])) is not None:
                    self.facts.append(f"(<= p{index} {1 << as_linear(number)[1] - top})")
        return self._scales[number, width]
