"""The meaning of p-code's operations, as terms. Ghidra says what each instruction is made of."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import partial, reduce

from verify.errors import Unsupported
from verify.machine.decode import Instruction, Operation, Place
from verify.machine.elf import BASE
from verify.machine.state import State
from verify.machine.words import Cells, Words, based, number, width_of
from verify.terms.build import binary, equal, extend, extract, is_zero, ite, less, resize
from verify.terms.graph import FALSE, TRUE, Term, apply
from verify.terms.operators import signed

_DIVISIONS = {"INT_DIV": "udiv", "INT_SDIV": "sdiv", "INT_REM": "urem", "INT_SREM": "srem"}
_JUMPS = ("BRANCH", "CBRANCH", "CALL")
_COMPUTED_JUMPS = ("BRANCHIND", "CALLIND", "RETURN")


def _fits(word: Term, width: int, is_signed: bool) -> Term:
    if not is_signed:
        return less(word, word.like(1 << width), False)
    half = 1 << (width - 1)
    return less(word, word.like(half), True) & ~less(word, word.like(-half), True)


def _carries(op: str, is_signed: bool, words: Words, a: Term, b: Term) -> Term:
    wide = (extend(each, width_of(a) + 1, is_signed) for each in (a, b))
    return ~_fits(binary(op, *wide), width_of(a), is_signed)


def _shift(op: str, words: Words, word: Term, count: Term) -> Term:
    if (known := number(count)) is not None:
        return words.shift(op, word, known)
    narrowed = resize(count, word.width, False)
    if count.width > word.width:
        narrowed = ite(less(count, count.like(word.width), False), narrowed, word.like(word.width))
    return binary(op, word, narrowed)


def _population(words: Words, word: Term) -> Term:
    word = word.args[0] if word.op == "zext" else word
    return reduce(
        Term.__add__, (extend(extract(word, i, 1), 16, False) for i in range(width_of(word)))
    )


def _bitwise(op: str, words: Words, a: Term, b: Term) -> Term:
    return words.bitwise(op, a, b)


_MEANINGS: dict[str, Callable[..., Term]] = {
    "COPY": lambda _, a: a,
    "INT_ZEXT": lambda _, a: a,
    "INT_ADD": lambda w, a, b: w.sum("add", a, b),
    "INT_SUB": lambda w, a, b: w.sum("sub", a, b),
    "INT_MULT": lambda _, a, b: a * b,
    "INT_2COMP": lambda _, a: -a,
    "INT_NEGATE": lambda _, a: ~a,
    "INT_EQUAL": lambda _, a, b: equal(a, b),
    "INT_NOTEQUAL": lambda _, a, b: ~equal(a, b),
    "INT_LESS": lambda _, a, b: ~is_zero(b) if number(a) == 0 else less(a, b, False),
    "INT_LESSEQUAL": lambda _, a, b: ~less(b, a, False),
    "INT_SLESS": lambda w, a, b: w.negative(a) if number(b) == 0 else less(a, b, True),
    "INT_SLESSEQUAL": lambda w, a, b: ~(w.negative(b) if number(a) == 0 else less(b, a, True)),
    "INT_CARRY": partial(_carries, "add", False),
    "INT_SCARRY": partial(_carries, "add", True),
    "INT_SBORROW": partial(_carries, "sub", True),
    "INT_LEFT": partial(_shift, "shl"),
    "INT_RIGHT": partial(_shift, "lshr"),
    "INT_SRIGHT": partial(_shift, "ashr"),
    **{
        f"{kind}_{op.upper()}": partial(_bitwise, op)
        for kind in ("INT", "BOOL")
        for op in ("and", "or", "xor")
    },
    "BOOL_NEGATE": lambda _, a: is_zero(a),
    "POPCOUNT": _population,
    "LZCOUNT": lambda _, a: apply("ctlz", a.width, a),
    "PIECE": lambda w, high, low: w.join([low, high]),
}
"""Each result is then zero-extended or cut to the size of its output."""


class Execution:
    """Applies one instruction to a state. A branch inside it only guards the writes it skips."""

    def __init__(self, state: State, instruction: Instruction) -> None:
        self._state, self._world, self._instruction = state, state.world, instruction
        self._temporaries = Cells(state.world.words)
        self._guard = TRUE
        self._must_align = bool(re.match(self._world.target.needs_alignment, instruction.text))
        self.faults: list[tuple[str, Term]] = []
        self.exits: dict[Term, Term] = {}
        """For each address that can come next, when it does."""
        self._resumed: defaultdict[int, Term] = defaultdict(lambda: FALSE)
        if self._world.file.unresolved.intersection(range(instruction.offset, instruction.end)):
            raise Unsupported("it needs a kind of relocation that is not supported")
        if re.match(self._world.target.misdescribed, instruction.text):
            raise Unsupported("Ghidra's description of it is wrong")
        for index, operation in enumerate(instruction.operations):
            self._guard |= self._resumed[index]
            if self._guard is not FALSE:
                self._perform(index, operation)
        last = self._guard | self._resumed[len(instruction.operations)]
        self._leave(self._world.at(instruction.end), last)
        for pattern, flags in self._world.target.undefined_flags.items():
            for flag in flags if re.match(pattern, instruction.text) else ():
                state.scramble(flag)

    def _perform(self, index: int, operation: Operation) -> None:
        code, output, inputs = operation
        if code in _JUMPS:
            taken = ~is_zero(self._read(inputs[1])) if code == "CBRANCH" else TRUE
            self._jump(index, inputs[0], self._guard & taken)
            self._guard &= ~taken
        elif code in _COMPUTED_JUMPS:
            self._leave(self._read(inputs[0]), self._guard)
            self._guard = FALSE
        elif code == "STORE":
            self._store(self._read(inputs[1]), self._read(inputs[2]))
        elif output:
            self._write(output, self._value(code, inputs, 8 * output.size))
        else:
            raise Unsupported("it is not modelled")

    def _value(self, code: str, inputs: tuple[Place, ...], width: int) -> Term:
        words = self._world.words
        if code == "LOAD":
            return self._load(self._read(inputs[1]), width // 8)
        if code == "INT_SEXT":
            return extend(self._read(inputs[0]), width, True)
        if code == "SUBPIECE":
            whole, start = self._read(inputs[0]), 8 * inputs[1].offset
            result = words.slice(whole, start, min(width, width_of(whole) - start))
        elif code not in _MEANINGS and code not in _DIVISIONS:
            raise Unsupported("it is not modelled")
        elif len({each.size for each in inputs}) > 1 and not re.search("LEFT|RIGHT|PIECE", code):
            raise Unsupported("Ghidra's description of it is ill-typed")
        elif code in _DIVISIONS:
            result = self._divide(_DIVISIONS[code], *map(self._read, inputs))
        else:
            result = _MEANINGS[code](words, *map(self._read, inputs))
        return resize(result, width, False)

    def _divide(self, op: str, a: Term, b: Term) -> Term:
        target, result = self._world.target, binary(op, a, b)
        if op.endswith("rem"):
            return result
        if target.division_faults:
            self._fault("division by zero", is_zero(b))
            self._fault("division overflow", ~_fits(result, width_of(a) // 2, op == "sdiv"))
        if target.quotient_by_zero:
            return ite(is_zero(b), a.like(target.quotient_by_zero), result)
        return result

    def _jump(self, index: int, to: Place, when: Term) -> None:
        if to.space != "const":
            self._leave(self._world.at(to.offset - BASE), when)
        elif (distance := signed(to.offset % (1 << 8 * to.size), 8 * to.size)) > 0:
            self._resumed[index + distance] |= when
        else:
            raise Unsupported("Ghidra describes it with a loop")

    def _leave(self, address: Term, when: Term) -> None:
        if when is not FALSE:
            self.exits[address] = self.exits.get(address, FALSE) | when

    def _fault(self, what: str, when: Term) -> None:
        if what and (when := self._guard & when) is not FALSE:
            self.faults.append((what, when))

    def _cells(self, place: Place) -> Cells:
        if place.space == "unique":
            return self._temporaries
        if place.space != "register" or place.offset not in self._world.processor.usable:
            raise Unsupported("it uses a special register")
        return self._state.registers

    def _read(self, place: Place) -> Term:
        if place.space == "const":
            return self._world.constant(place.offset, place.size)
        if place.space == "ram":
            return self._load(self._world.at(place.offset - BASE), place.size)
        return self._cells(place).read(place.offset, place.size)

    def _write(self, place: Place, word: Term) -> None:
        if place.space == "ram":
            self._store(self._world.at(place.offset - BASE), word)
            return
        if place in self._world.processor.low_halves:
            place, word = place._replace(size=8), extend(word, 64, False)
        cells = self._cells(place)
        if self._guard is not TRUE and (place.space == "register" or place.offset in cells):
            word = ite(self._guard, word, cells.read(place.offset, place.size))
        cells.write(place.offset, word)

    def _load(self, address: Term, size: int) -> Term:
        self._access(address, size, writes=False)
        return self._state.load(address, size)

    def _store(self, address: Term, word: Term) -> None:
        size = width_of(word) // 8
        self._access(address, size, writes=True)
        if self._guard is not TRUE:
            word = ite(self._guard, word, self._state.load(address, size))
        self._state.store(address, word)

    def _access(self, address: Term, size: int, writes: bool) -> None:
        self._fault(self._state.trespass(address, size, writes), TRUE)
        base, offset = based(address)
        needed = max(16, size) if self._must_align else 1
        if offset % needed or self._world.words.alignments[base] < needed:
            raise Unsupported("its operand may be misaligned")
        self._must_align = False  # Ghidra may take the rest of the operand in pieces.
