"""A Python function at chosen types becomes an IR function."""

import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from verify.errors import InputError, Unsupported
from verify.ir.model import VOID, Function, Int, Operand, Struct
from verify.ir.model import Type as IrType
from verify.language import widths
from verify.language.builder import Builder, active
from verify.language.widths import Width
from verify.language.words import Type, Word, bit, condition, operand
from verify.spec.types import IntType


def user_type(type: IntType) -> Type:
    return Type(Width(type.width), type.signed)


@contextmanager
def users_code(file: str, line: int = 0, context: str = "") -> Iterator[None]:
    """Turn whatever goes wrong inside into a message that points at the user's line."""
    widths.interruptions.clear()
    try:
        try:
            yield
        finally:
            if widths.interruptions:
                raise widths.interruptions[0]
    except Unsupported:
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        line = next((f.lineno or 0 for f in reversed(frames) if f.filename == file), line)
        cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        if isinstance(error, OverflowError) and not error.args:
            cause = "to signal overflow, raise verify.Overflow"
        if isinstance(error, SyntaxError) and error.filename == file:
            line, cause = error.lineno or 0, error.msg
        raise InputError(f"{file}:{line}: {cause}{context and f' (in {context})'}") from None


def compile_function(
    name: str,
    body: Callable[..., Any],
    parameters: Sequence[tuple[str, IntType]],
    result: IntType | None = None,
) -> Function:
    """`body` returns a word, a (word, flag) pair or a condition, of type `result` if given."""
    words = [Word(user_type(type), f"%{label}") for label, type in _ascii(parameters)]
    wanted = result and user_type(result)

    def value(returned: object) -> Operand:
        if wanted and isinstance(returned, int | Width):
            returned = wanted(returned)
        word = bit(returned) if isinstance(returned, bool) else returned
        if not isinstance(word, Word):
            raise InputError(f"the result must be a word or a (word, flag) pair, not {word!r}")
        if wanted and word.width != wanted.width:
            raise InputError(f"the result is {operand(word).type}, but must be {result}")
        return operand(word)

    def run() -> Operand:
        returned = body(*words)
        if not isinstance(returned, tuple) or len(returned) != 2:
            return value(returned)
        fields = value(returned[0]), operand(condition(returned[1]))
        pair = Operand(Struct(tuple(field.type for field in fields)), "poison")
        for index, field in enumerate(fields):
            inserted = active().emit("insertvalue", pair.type, [pair, field], indices=(index,))
            pair = Operand(pair.type, inserted.name)
        return pair

    builder = Builder()
    returns: IrType = builder.explore(run)
    if returns == VOID:
        returns = Int((result or parameters[0][1]).width)
    return Function(f"@{name}", returns, tuple(map(operand, words)), blocks=builder.blocks)


def _ascii(parameters: Sequence[tuple[str, IntType]]) -> list[tuple[str, IntType]]:
    """Names that LLVM takes unquoted, and that no block has."""
    return [
        (label if label.isascii() and label not in ("entry", "overflow") else f"x.{index}", type)
        for index, (label, type) in enumerate(parameters)
    ]
