"""Terms for values that live in registers.

Registers are wider than the values in them, and the rest is garbage. Reading a slice here looks
through the operations that made the word, so that garbage which can't matter never reaches the
solver, and a value has one term however it was moved about.
"""

from collections.abc import Sequence

from verify.terms.build import binary, extend, is_negative, ite, truncate
from verify.terms.graph import Term, const, fresh
from verify.terms.numbers import concrete
from verify.terms.operators import signed

BITWISE = ("and", "or", "xor")


def width_of(term: Term) -> int:
    return concrete(term.width)


def number(term: Term) -> int | None:
    return concrete(term.value) if term.op == "const" else None


def based(address: Term) -> tuple[Term, int]:
    """As a base and a constant offset."""
    if address.op == "add" and (offset := number(address.args[1])) is not None:
        return address.args[0], signed(offset, width_of(address))
    return address, 0


class Words:
    def __init__(self) -> None:
        self.unknowns: list[Term] = []
        """Every garbage variable. A claim must hold whatever they are."""
        self.alignments: dict[Term, int] = {}
        self._dirty: dict[Term, bool] = {}
        self._slices: dict[tuple[Term, int, int], Term] = {}

    def garbage(self, width: int) -> Term:
        self.unknowns.append(fresh("garbage", width))
        self._dirty[self.unknowns[-1]] = True
        return self.unknowns[-1]

    def address(self, alignment: int) -> Term:
        """One of which nothing else is known."""
        base = self.garbage(64)
        self.alignments[base] = alignment
        return base

    def join(self, pieces: Sequence[Term]) -> Term:
        """Least significant first."""
        whole = pieces[0]
        for piece in pieces[1:]:
            width = width_of(whole) + width_of(piece)
            high = binary("shl", extend(piece, width, False), const(whole.width, width))
            whole = self.bitwise("or", high, extend(whole, width, False))
        return whole

    def negative(self, word: Term) -> Term:
        return self.slice(word, width_of(word) - 1, 1)

    def slice(self, word: Term, start: int, width: int) -> Term:
        if width == word.width:
            return word
        if (word, start, width) not in self._slices:
            self._slices[word, start, width] = self._slice(word, start, width)
        return self._slices[word, start, width]

    def sum(self, op: str, a: Term, b: Term) -> Term:
        """Full words may be limbs. Taken one bit wider, their sum shares a term with its carry."""
        if op == "sub" and b.op == "const":
            return a + -b
        if a.width != 64 or any(x.op == "const" or self._is_dirty(x) for x in (a, b)):
            return binary(op, a, b)
        return truncate(binary(op, extend(a, 65, False), extend(b, 65, False)), 64)

    def bitwise(self, op: str, a: Term, b: Term) -> Term:
        a, b = (b, a) if a.op == "const" else (a, b)
        width, mask = width_of(a), number(b)
        if (p := _condition(a)) and (q := _condition(b)):
            return extend(binary(op, p, q), width, False)
        if mask is not None and (moved := self._realigned(op, a, mask)):
            return moved
        if op == "and" and mask and (kept := mask.bit_length()) < width:
            if mask.bit_count() == 1:
                return ite(self.slice(a, kept - 1, 1), b, b.like(0))
            return extend(self.slice(a, 0, kept) & const(mask, kept), width, False)
        if op == "or" and b.op == "zext":
            low = b.args[0]
            if a is ite(self.negative(low), a.like(-1 << width_of(low)), a.like(0)):
                return extend(low, width, True)
        return binary(op, a, b)

    def shift(self, op: str, word: Term, count: int) -> Term:
        width = width_of(word)
        if count == 0:
            return word
        if op == "shl":
            if count >= width:
                return word.like(0)
            if self._is_dirty(word):
                word = extend(self.slice(word, 0, width - count), width, False)
        elif count >= width - 1 or word.op in ("shl", "zext", "sext") or self._is_dirty(word):
            return self._padded(word, count, width, op == "ashr")
        return binary(op, word, word.like(count))

    def _slice(self, word: Term, start: int, width: int) -> Term:
        op, args, end = word.op, word.args, start + width
        count = number(args[1]) if op in ("shl", "lshr", "ashr") else None
        if op == "const":
            return const(concrete(word.value) >> start, width)
        if op in ("trunc", "zext", "sext"):
            return self._padded(args[0], start, width, op == "sext")
        if op in BITWISE:
            return self.bitwise(op, *(self.slice(arg, start, width) for arg in args))
        if op == "ite":
            return ite(args[0], *(self.slice(arg, start, width) for arg in args[1:]))
        if count is not None and op != "shl":
            return self._padded(args[0], start + count, width, op == "ashr")
        if count is not None:
            if count <= start:
                return self.slice(args[0], start - count, width)
            return self.shift("shl", self.slice(args[0], 0, width), count - start)
        if op in ("add", "sub", "mul") and end < width_of(word) and self._is_dirty(word):
            return self.slice(binary(op, *(self.slice(a, 0, end) for a in args)), start, width)
        if width == 1 and start:
            return is_negative(truncate(word, end))
        # Either shift would do. The solver prefers the one that reads the word as it was made.
        is_signed = word.signed or (op == "mul" and any(arg.op == "sext" for arg in args))
        return truncate(binary("ashr" if is_signed else "lshr", word, word.like(start)), width)

    def _padded(self, word: Term, start: int, width: int, is_signed: bool) -> Term:
        """A slice of the word as if it were extended without end."""
        left = width_of(word) - start
        if left > 0:
            return extend(self.slice(word, start, min(width, left)), width, is_signed)
        return extend(self.negative(word), width, True) if is_signed else const(0, width)

    def _realigned(self, op: str, address: Term, mask: int) -> Term | None:
        """A mask that touches only bits which are zero in the base acts on the offset alone."""
        base, offset = based(address)
        touched = mask ^ ((1 << 64) - 1) if op == "and" else mask
        if touched >= self.alignments.get(base, 0):
            return None
        return base + binary(op, base.like(offset), base.like(mask))

    def _is_dirty(self, term: Term) -> bool:
        if term not in self._dirty:
            self._dirty[term] = any(map(self._is_dirty, term.args))
        return self._dirty[term]


def _condition(word: Term) -> Term | None:
    """The condition that a word stands for, if the word is always 0 or 1."""
    if (value := number(word)) is not None:
        return const(value, 1) if value <= 1 else None
    if word.op == "ite" and {number(arm) for arm in word.args[1:]} == {0, 1}:
        return word.args[0] if number(word.args[1]) else ~word.args[0]
    return None


class Cells:
    """Bytes that remember which word they came from. One that was never written is garbage."""

    def __init__(self, words: Words, cells: dict[int, tuple[Term, int]] | None = None) -> None:
        self._words, self._cells = words, cells or {}

    def copy(self) -> Cells:
        return Cells(self._words, dict(self._cells))

    def __contains__(self, offset: int) -> bool:
        return offset in self._cells

    def write(self, offset: int, word: Term) -> None:
        for index in range(width_of(word) // 8):
            self._cells[offset + index] = word, index

    def read(self, offset: int, size: int) -> Term:
        pieces, at, end = [], offset, offset + size
        while at < end:
            if at not in self._cells:
                gap = next((i for i in range(at, end) if i in self._cells), end) - at
                self.write(at, self._words.garbage(8 * gap))
            (word, first), run = self._cells[at], 1
            while at + run < end and self._cells.get(at + run) == (word, first + run):
                run += 1
            pieces.append(self._words.slice(word, 8 * first, 8 * run))
            at += run
        return self._words.join(pieces)

    def forget_below(self, offset: int) -> None:
        self._cells = {at: cell for at, cell in self._cells.items() if at >= offset}
