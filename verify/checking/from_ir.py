"""The problem that a function in a file poses: a lowering by its name, or a rewrite."""

import re
from collections.abc import Sequence
from dataclasses import replace

from verify.checking.from_python import read_result
from verify.checking.problems import Problem
from verify.checking.programs import IrProgram
from verify.checking.settings import FunctionOptions
from verify.errors import InputError, Unsupported
from verify.ir.model import POINTER, Function, Int, Operand, Struct
from verify.ir.module import Module, plain
from verify.lift.calls import Buffer, Call, Returned, is_constant
from verify.lift.interface import Interface
from verify.lift.state import Outside
from verify.spec.claim import Input, Outcome, Value
from verify.spec.contracts import Contract, Spec
from verify.spec.conventions import Convention, InitialFlag
from verify.spec.types import BOOLEAN, IntType
from verify.terms.build import all_of, ite
from verify.terms.graph import FALSE, Term, fresh, variable
from verify.terms.numbers import concrete

_LARGEST_INPUT = 128
_SIGNED = re.compile(r"^(sdiv|srem|sext|ashr|nsw|s[lg][te]|@llvm\.s\w+\..*)$")
_UNSIGNED = re.compile(r"^(udiv|urem|zext|lshr|nuw|u[lg][te]|@llvm\.u\w+\..*)$")


def specification(name: str, options: FunctionOptions) -> Spec | None:
    spec = Spec.from_name(options.spec or name)
    if spec is None:
        if options.spec:
            raise InputError(f"{options.spec!r} states no specification; write it like i32_add_u8")
        return None
    contract = options.contract or spec.contract
    if options.convention is Convention.FLAG and contract is Contract.CHECKED:
        contract = Contract.PREDICATE
    result = options.result_type or spec.result
    return replace(spec, contract=contract, policies=frozenset(options.policy), result=result)


def lowering(module: Module, function: Function, spec: Spec, options: FunctionOptions) -> Problem:
    interface = Interface.infer(module, function, spec, options.convention, options.out_pointer)
    if interface.convention is Convention.FLAG:
        if spec.contract not in (Contract.CHECKED, Contract.PREDICATE):
            raise Unsupported(
                f"it returns only a flag, but the {spec.contract} contract needs a value"
            )
        spec = replace(spec, contract=Contract.PREDICATE)
    if spec.contract is Contract.OVERFLOWING and interface.convention is Convention.TRAP:
        raise Unsupported("the overflowing contract needs a flag, but it returns only a value")
    inputs = tuple(Input.numbered(i, "ab"[i], type) for i, type in enumerate(spec.operands))
    initial: Term | None = FALSE
    notes: tuple[str, ...] = ()
    if interface.convention is Convention.OUT_FLAG:
        if options.initial_flag is InitialFlag.STICKY:
            inputs += (Input.numbered(len(inputs), "flag", BOOLEAN),)
            initial = inputs[-1].bits
        elif options.initial_flag is InitialFlag.GARBAGE:
            initial = None
        else:
            notes = ("the flag is clear before the call",)
    call = interface.call(inputs[: len(spec.operands)], _outside(options), initial, options.padding)
    return Problem(
        inputs,
        IrProgram(call),
        spec=spec,
        flagged=interface.convention is not Convention.TRAP,
        earlier_flag=initial or FALSE,
        assumptions=(*call.assumptions, *notes, *_stated(options)),
        invariants=options.invariant,
    )


def refinement(sides: Sequence[tuple[Module, Function]], options: FunctionOptions) -> Problem:
    """From the source and the target, each with its module."""
    (_, source), (_, target) = sides
    if _signature(source) != _signature(target):
        raise Unsupported(f"{source.name} and {target.name} have different signatures")
    signed = _mostly_signed([source, target])
    inputs = tuple(parameter_input(i, each, signed) for i, each in enumerate(source.parameters))
    programs = [rewrite_side(module, function, inputs, options) for module, function in sides]
    notes = [] if options.undef_arguments else ["no argument is undef"]
    if any(each.type == POINTER for each in source.parameters):
        notes.append("a pointer argument overlaps no other, and no global")
        notes += ["no byte behind a pointer is undef"] * options.undef_arguments
    return Problem(
        inputs,
        programs[1],
        programs[0],
        flagged=_ends_in_flag(source),
        precondition=all_of(
            ~is_constant(each.bits.name)
            for each, parameter in zip(inputs, source.parameters, strict=True)
            if "writable" in parameter.attributes
        ),
        assumptions=(*notes, *_stated(options)),
        invariants=options.invariant,
    )


def parameter_input(index: int, parameter: Operand, signed: bool) -> Input:
    """An integer, or the bytes behind a pointer that says how many there are."""
    name = plain(str(parameter.value))
    if isinstance(parameter.type, Int):
        type = IntType(parameter.type.width, signed and parameter.type.width != 1)
        return Input.numbered(index, name, type, may_be_poison=True)
    size = int(parameter.attributes.get("dereferenceable", ("0",))[0])
    if parameter.type != POINTER or not 0 < size <= _LARGEST_INPUT:
        raise Unsupported(
            f"{parameter.value} is no integer, nor a pointer with"
            f" dereferenceable(1..{_LARGEST_INPUT})"
        )
    return Input.numbered(index, f"*{name}", IntType(8 * size, False), may_be_poison=True)


def rewrite_side(
    module: Module, function: Function, inputs: Sequence[Input], options: FunctionOptions
) -> IrProgram:
    arguments: list[Value | Buffer] = []
    for parameter, each in zip(function.parameters, inputs, strict=True):
        if parameter.type == POINTER:
            arguments.append(
                Buffer(
                    concrete(each.type.width) // 8, Value(each.bits, each.poison), each.bits.name
                )
            )
        elif options.undef_arguments:
            undef = fresh("argument", each.bits.width)
            bits = ite(variable(f"{each.bits.name}.undef", 1), undef, each.bits)
            arguments.append(Value(bits, each.poison, (undef,)))
        else:
            arguments.append(Value(each.bits, each.poison))

    def read(returned: Returned) -> Outcome:
        outcome = read_result(_ends_in_flag(function), returned)
        buffers = ((i, each) for i, each in enumerate(arguments) if isinstance(each, Buffer))
        left = (returned.load(i, at, 8) for i, each in buffers for at in range(each.size))
        return replace(outcome, values=(*outcome.values, *left))

    return IrProgram(Call(module, function, arguments, read, outside=_outside(options)))


def _signature(function: Function) -> object:
    return function.returns, [each.type for each in function.parameters]


def _ends_in_flag(function: Function) -> bool:
    fields = function.returns.fields if isinstance(function.returns, Struct) else ()
    return len(fields) == 2 and isinstance(fields[0], Int) and fields[1] == Int(1)


def _mostly_signed(functions: Sequence[Function]) -> bool:
    body = (each for function in functions for block in function.blocks.values() for each in block)
    words = [word for each in body for word in (each.opcode, each.callee, *each.attributes)]
    return sum(bool(_SIGNED.match(w)) - bool(_UNSIGNED.match(w)) for w in words) >= 0


def _outside(options: FunctionOptions) -> Outside:
    return Outside(frozenset(options.noreturn), options.globals)


def _stated(options: FunctionOptions) -> list[str]:
    notes = [f"{name} never returns" for name in options.noreturn]
    return notes + [f"{name} holds {value}" for name, value in options.globals.items()]
