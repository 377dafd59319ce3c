"""How a function takes its operands and reports overflow, worked out from its signature alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from verify.errors import Unsupported
from verify.ir.model import POINTER, VOID, Function, Int, Operand, Type, members
from verify.ir.module import Module
from verify.ir.parser import Parser
from verify.lift.calls import Buffer, Call, Returned, widest_access
from verify.lift.state import Outside
from verify.spec.claim import Input, Outcome, Value
from verify.spec.contracts import Contract, Spec
from verify.spec.conventions import Convention, OutPointer, Padding
from verify.spec.types import IntType
from verify.terms.build import any_of, concatenate, extend, extract, is_zero
from verify.terms.graph import Term, variable
from verify.terms.numbers import concrete

_LARGEST_FLAG = 8


class Reading(NamedTuple):
    """One way to match a signature's parameters to the operands."""

    operands: list[range]
    """The positions of the parameters that carry each operand."""
    out: int | None


@dataclass(frozen=True)
class Interface:
    module: Module
    function: Function
    spec: Spec
    reading: Reading
    convention: Convention

    @staticmethod
    def infer(
        module: Module,
        function: Function,
        spec: Spec,
        convention: Convention | None = None,
        out_pointer: OutPointer | None = None,
    ) -> Interface:
        # A convention is often given for a whole file, whose other functions do signal.
        if spec.op.compares or (spec.contract is Contract.SATURATING and _returns_one(function)):
            convention = Convention.TRAP
        fits = [
            Interface(module, function, spec, reading, each)
            for reading in _readings(function, spec.operands, out_pointer)
            for each in ([convention] if convention else Convention)
            if each.startswith("out") == (reading.out is not None)
        ]
        fits = [each for each in fits if each.fits(stated=bool(convention))]
        fewest = min((each.narrow_pointers() for each in fits), default=0)
        fits = [each for each in fits if each.narrow_pointers() == fewest]
        signature = f"{function.returns} ({', '.join(str(p.type) for p in function.parameters)})"
        if not fits:
            under = f" under the {convention} convention" if convention else ""
            raise Unsupported(f"the signature {signature} does not fit {spec.name}{under}")
        if len(conventions := dict.fromkeys(each.convention for each in fits)) > 1:
            options = " or ".join(f"--convention {each}" for each in conventions)
            raise Unsupported(f"the signature {signature} is ambiguous; give {options}")
        if len(fits) > 1:
            raise Unsupported(f"the signature {signature} is ambiguous; give --out-pointer")
        return fits[0]

    @property
    def width(self) -> int:
        return concrete(self.spec.result.width)

    @property
    def has_sret(self) -> bool:
        return any("sret" in each.attributes for each in self.function.parameters[:1])

    def returned_widths(self) -> list[int]:
        if self.has_sret:
            return [8 * self._size(0, 0)]
        return _widths(self.function.returns) or []

    def narrow_pointers(self) -> int:
        """Operands that fit a register are rarely passed by pointer, so such readings come last."""
        carriers = zip(self.reading.operands, self.spec.operands, strict=True)
        parameters = self.function.parameters
        return sum(parameters[at[0]].type == POINTER and t.width <= 64 for at, t in carriers)

    def fits(self, stated: bool) -> bool:
        widths, carrier = self.returned_widths(), carrier_width(self.width)
        total, contract = sum(widths), self.spec.contract
        signals = contract.signals_overflow and not self.spec.op.compares
        in_pieces = len(set(widths)) == 1 and total == carrier and widths[0] >= 32
        is_value = (len(widths) == 1 and self.width <= total) or in_pieces
        is_flag = len(widths) == 1 and not self.has_sret and (stated or total in (1, 8, 32))
        match self.convention:
            case Convention.TRAP:
                return is_value and contract is not Contract.PREDICATE
            case Convention.FLAG:
                plain = total == 1 and self.width > 1 and signals
                return is_flag and (stated or plain or contract is Contract.PREDICATE)
            case Convention.OUT_VALUE:
                room = self._size(self.reading.out or 0, carrier // 8, exact=True)
                return is_flag and 8 * room >= self.width
            case Convention.OUT_FLAG:
                return is_value and (stated or total <= carrier)
        if not (stated or signals):
            return False
        is_pair = self.convention is Convention.PAIR
        if len(widths) != 2:
            return len(widths) == 1 and total >= carrier + (8 if is_pair else carrier)
        value, flag = widths if is_pair else widths[::-1]
        if widths[1] == 1:
            return is_pair and value >= self.width
        return value >= self.width and (stated or flag <= value <= carrier)

    def call(
        self, inputs: Sequence[Input], outside: Outside, initial: Term | None, padding: Padding
    ) -> Call:
        """`initial` is what an out-flag holds at first, or None if it is uninitialised."""
        parameters = self.function.parameters
        arguments: list[Value | list[Value] | Buffer] = [Buffer(0)] * len(parameters)
        assumptions = []
        for each, positions in zip(inputs, self.reading.operands, strict=True):
            if parameters[positions[0]].type == POINTER:
                bits = _carried(each, carrier_width(concrete(each.type.width)), padding)
                size = self._size(positions[0], concrete(bits.width) // 8)
                arguments[positions[0]] = Buffer(size, Value(bits))
                assumptions.append("pointer arguments do not overlap")
                continue
            widths = [w for at in positions for w in _widths(parameters[at].type) or []]
            bits = _carried(each, sum(widths), padding)
            if bits is not each.bits and padding is Padding.EXTENDED:
                assumptions.append("a narrow operand arrives extended by its own signedness")
            pieces = [Value(extract(bits, i * widths[0], widths[0])) for i in range(len(widths))]
            pieces = pieces[::-1] if self.module.layout.big_endian else pieces
            if members(parameters[positions[0]].type):
                arguments[positions[0]] = pieces
            else:
                arguments[positions.start : positions.stop] = pieces
        if self.has_sret:
            arguments[0] = Buffer(self._size(0, 0))
        stored, carrier = -(-self.width // 8), carrier_width(self.width) // 8

        def accessed(position: int, most: int) -> int:
            """A pointer has no type, so its object is as large as the code takes it to be."""
            trial = [*arguments[:position], Buffer(most), *arguments[position + 1 :]]
            call = Call(self.module, self.function, trial, lambda _: Outcome(()), (), outside)
            return widest_access(call, position)

        if (out := self.reading.out) is not None:
            if self.convention is Convention.OUT_VALUE:
                arguments[out] = Buffer(self._size(out, carrier))
                if self.module.layout.big_endian and stored < carrier:
                    stored = max(stored, accessed(out, carrier))
            else:
                size = self._size(out, 0) or accessed(out, _LARGEST_FLAG) or 1
                flag = Value(extend(initial, 8 * size, False)) if initial else None
                arguments[out] = Buffer(size, flag)

        def read(returned: Returned) -> Outcome:
            outcome = self._read(returned, arguments, stored)
            if padding is Padding.EXTENDED:
                return outcome
            values = (v._replace(bits=extract(v.bits, 0, self.width)) for v in outcome.values)
            return replace(outcome, values=tuple(values))

        notes = tuple(dict.fromkeys(assumptions))
        return Call(self.module, self.function, arguments, read, notes, outside)

    def _read(self, returned: Returned, arguments: Sequence[object], stored: int) -> Outcome:
        """`stored` is how many bytes hold an out-value."""
        out, carrier = self.reading.out or 0, carrier_width(self.width)

        def field(offset: int, width: int) -> Value:
            """Part of the result, by its place in memory."""
            if self.has_sret:
                return returned.load(0, offset // 8, width)
            whole = returned.values[0]
            start = whole.bits.width - offset - width if self.module.layout.big_endian else offset
            return whole._replace(bits=extract(whole.bits, start, width))

        def whole_result() -> Value:
            if self.has_sret:
                return field(0, carrier)
            pieces = returned.values[::-1] if self.module.layout.big_endian else returned.values
            return Value(concatenate([p.bits for p in pieces]), any_of(p.poison for p in pieces))

        two = len(returned.values) == 2
        match self.convention:
            case Convention.TRAP:
                return Outcome((whole_result(),))
            case Convention.FLAG:
                return Outcome((), _is_set(returned.values[0]))
            case Convention.OUT_VALUE:
                value, flag = returned.load(out, 0, 8 * stored), returned.values[0]
                value = value._replace(bits=extract(value.bits, 0, self.width))
            case Convention.OUT_FLAG:
                buffer = arguments[out]
                assert isinstance(buffer, Buffer)
                value, flag = whole_result(), returned.load(out, 0, 8 * buffer.size)
            case Convention.PAIR:
                value, flag = returned.values if two else (field(0, carrier), field(carrier, 8))
                if (padding := concrete(flag.bits.width) - 8) > 0:  # Only its first byte counts.
                    start = padding if self.module.layout.big_endian else 0
                    flag = flag._replace(bits=extract(flag.bits, start, 8))
            case Convention.OPTION:
                tag, value = (
                    returned.values if two else (field(0, carrier), field(carrier, carrier))
                )
                flag = tag._replace(bits=is_zero(tag.bits))
        return Outcome(() if self.spec.contract is Contract.PREDICATE else (value,), _is_set(flag))

    def _size(self, position: int, least: int, exact: bool = False) -> int:
        """The size of a pointer's object: what its attributes state, or else `least`."""
        attributes = self.function.parameters[position].attributes
        if "sret" in attributes:
            return self.module.layout.size(Parser(" ".join(attributes["sret"]), self.module).type())
        stated = int(attributes.get("dereferenceable", ("0",))[0])
        return (stated or least) if exact else max(stated, least)


def carrier_width(width: int) -> int:
    """The C integer that holds a width."""
    return max(8, 1 << (width - 1).bit_length())


def _returns_one(function: Function) -> bool:
    """Whether its result is one integer, and it has no out-pointer."""
    return isinstance(function.returns, Int) and all(p.type != POINTER for p in function.parameters)


def _carried(operand: Input, width: int, padding: Padding) -> Term:
    bits, spare = operand.bits, width - concrete(operand.type.width)
    if padding is Padding.GARBAGE and spare:
        return concatenate([bits, variable(f"{bits.name}.padding", spare)])
    return extend(bits, width, operand.type.signed)


def _is_set(flag: Value) -> Value:
    return flag._replace(bits=~is_zero(flag.bits))


@lru_cache(256)
def _widths(type: Type) -> list[int] | None:
    fields = members(type) or (() if type == VOID else (type,))
    widths = [concrete(field.width) for field in fields if isinstance(field, Int)]
    return widths if len(widths) == len(fields) else None


def _readings(
    function: Function, operands: Sequence[IntType], out_pointer: OutPointer | None
) -> Iterator[Reading]:
    parameters = function.parameters
    start, end = int(any("sret" in each.attributes for each in parameters[:1])), len(parameters)
    places = {None: (start, end, None), OutPointer.FIRST: (start + 1, end, start)}
    places[OutPointer.LAST] = (start, end - 1, end - 1)
    for place, (first, last, out) in places.items():
        if out is not None:
            if not start <= out < end or parameters[out].type != POINTER:
                continue
            if out_pointer not in (None, place) or "readonly" in parameters[out].attributes:
                continue
        if (carriers := _carriers(parameters, range(first, last), operands)) is not None:
            yield Reading(carriers, out)


def _carriers(
    parameters: Sequence[Operand], free: range, operands: Sequence[IntType]
) -> list[range] | None:
    carriers, position = [], free.start
    for operand in operands:
        if position >= free.stop or "writeonly" in parameters[position].attributes:
            return None
        type, count = parameters[position].type, 1
        if type != POINTER:
            widths = _widths(type)
            if not widths or len(set(widths)) > 1:
                return None
            if isinstance(type, Int) and widths[0] >= 32:
                count = max(1, carrier_width(concrete(operand.width)) // widths[0])
                count = 1 if widths[0] >= operand.width else count
            if sum(widths) * count < concrete(operand.width):
                return None
        if [each.type for each in parameters[position : position + count]] != [type] * count:
            return None
        carriers.append(range(position, position + count))
        position += count
    return carriers if position == free.stop else None
