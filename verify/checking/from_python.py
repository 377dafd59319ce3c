"""The problem that a strategy or rewrite poses at given types, concrete or symbolic."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from verify.checking.problems import Problem
from verify.checking.programs import IrProgram
from verify.errors import InputError
from verify.ir.model import Int, Struct
from verify.ir.module import Module
from verify.language.builder import HANDLER
from verify.language.compile import compile_function, user_type, users_code
from verify.language.definitions import Definition, Rewrite, Strategy
from verify.language.quoting import quoted
from verify.language.words import plain_type
from verify.lift.calls import Call, Returned, lift
from verify.spec.claim import Input, Outcome, Value, Verdict
from verify.spec.contracts import Contract, Spec
from verify.spec.operations import Op, convert
from verify.spec.types import BOOLEAN, IntType
from verify.terms.infix import infix

_MODULE = Module.of([HANDLER])


def type_count(definition: Definition, op: Op | None) -> int:
    if op is None:
        assert isinstance(definition, Rewrite)
        return len(definition.parameters)
    return 2 if op is convert else op.arity


def obligation_name(definition: Definition, op: Op | None, types: Sequence[IntType]) -> str:
    if op and isinstance(definition, Strategy) and len(types) == type_count(definition, op):
        return Spec.of(op, types, definition.contract).name
    return "_".join(map(str, types[:1] if len(set(types)) == 1 else types))


def pose(
    definition: Definition, op: Op | None, types: Sequence[IntType]
) -> tuple[Problem, Verdict]:
    """Also the verdict that is expected. Raises `NotCovered` for types that it leaves out."""
    name = obligation_name(definition, op, types)
    with users_code(definition.file, definition.line, name):
        if len(types) != (count := type_count(definition, op)):
            raise InputError(f"each row of types= must have {count}, not {len(types)}")
        if isinstance(definition, Strategy) and op:
            problem = _lowering(definition, op, types, name)
        else:
            assert isinstance(definition, Rewrite)
            problem = _rewrite(definition, types)
        if definition.given:
            problem = _given(problem, definition.given)
        wrong = definition.wrong
        if callable(wrong):
            wrong = wrong(*filter(None, [op]), *map(user_type, types))
    expected = Verdict.REFUTED if wrong else Verdict.PROVED
    return replace(problem, invariants=definition.invariants), expected


def _lowering(strategy: Strategy, op: Op, types: Sequence[IntType], name: str) -> Problem:
    spec = replace(Spec.of(op, types, strategy.contract), policies=strategy.policies)
    if strategy.result:
        spec = replace(spec, result=plain_type(strategy.result(*map(user_type, types))))
    takes_op = strategy.parameters[:1] == ["op"]
    wanted = takes_op + op.arity + (op is convert)
    if len(strategy.parameters) != wanted:
        names = ["op"] * takes_op + ["a", "target" if op is convert else "b"]
        hint = "" if takes_op else ", after a parameter named `op` if it wants the operation"
        raise InputError(f"for {op}, {strategy.name} must take ({', '.join(names[:wanted])}){hint}")
    names = strategy.parameters[takes_op:]
    inputs = tuple(Input.numbered(i, names[i], type) for i, type in enumerate(spec.operands))
    before, after = [op] * takes_op, [user_type(spec.result)] * (op is convert)
    is_predicate = spec.contract is Contract.PREDICATE

    def body(*words: object) -> object:
        return strategy.body(*before, *words, *after)

    program = _program(name, body, inputs, BOOLEAN if is_predicate else spec.result, is_predicate)
    is_pair = isinstance(program.call.function.returns, Struct)
    if is_pair and is_predicate:
        raise InputError("a predicate returns only the flag")
    if spec.contract is Contract.OVERFLOWING and not is_pair:
        raise InputError("under the overflowing contract, return the result and its flag")
    return Problem(
        inputs, program, spec=spec, flagged=is_pair or is_predicate, tight=strategy.tight
    )


def _rewrite(rewrite: Rewrite, types: Sequence[IntType]) -> Problem:
    may_be_poison = rewrite.source is not None and not rewrite.noundef
    named = enumerate(zip(rewrite.parameters, types, strict=True))
    inputs = tuple(
        Input.numbered(i, name, type, may_be_poison and not name.isupper())
        for i, (name, type) in named
    )
    after = quoted(rewrite.target, tuple(rewrite.parameters))
    if rewrite.source is None:
        claim = _program("claim", rewrite.target, inputs, None if rewrite.endless else BOOLEAN)
        statement = f"`{after}` is true" if after and not rewrite.endless else ""
        return Problem(inputs, claim, endless=rewrite.endless, statement=statement)
    before = quoted(rewrite.source, tuple(rewrite.parameters))
    statement = f"`{after}` refines `{before}`" if before and after else ""
    source = _program("src", rewrite.source, inputs)
    returns = source.call.function.returns
    result = IntType(returns.width, types[0].signed) if isinstance(returns, Int) and types else None
    target = _program("tgt", rewrite.target, inputs, result)
    flagged = isinstance(returns, Struct)
    return Problem(inputs, target, source, flagged=flagged, statement=statement)


def _given(problem: Problem, given: Callable[..., Any]) -> Problem:
    """The precondition is met where it is defined and true."""
    inputs = tuple(Input(each.name, each.type, each.bits) for each in problem.inputs)
    outcome, state = lift(_program("given", given, inputs, BOOLEAN).call, 0)
    if state.choices or state.has_loops:
        raise InputError("a precondition can't use freeze() or loop()")
    (value,) = outcome.values
    holds = value.bits & ~value.poison & ~outcome.undefined & ~outcome.trap
    names = {each.bits: each.name for each in inputs}
    text = quoted(given, tuple(names.values())) or infix(holds, names)
    return replace(problem, precondition=holds, assumptions=(text,))


def _program(
    name: str,
    body: Callable[..., Any],
    inputs: Sequence[Input],
    result: IntType | None = None,
    only_flag: bool = False,
) -> IrProgram:
    function = compile_function(name, body, [(each.name, each.type) for each in inputs], result)
    has_flag = only_flag or not isinstance(function.returns, Int)
    arguments = [Value(each.bits, each.poison) for each in inputs]
    return IrProgram(Call(_MODULE, function, arguments, partial(read_result, has_flag)))


def read_result(has_flag: bool, returned: Returned) -> Outcome:
    if has_flag:
        return Outcome(tuple(returned.values[:-1]), returned.values[-1])
    return Outcome(tuple(returned.values))
