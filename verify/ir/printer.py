"""Text for the IR that strategies build."""

import re

from verify.ir.model import VOID, Attributes, Function, Instruction, Int, Operand, Struct

_ATTACHMENTS = re.compile(r"(?:, ![\w.]+ !\d+)+$| #\d+(?=$|,| \[| to )")


def instruction_text(instruction: Instruction) -> str:
    """Without attribute groups and metadata, which mean nothing outside their module."""
    if instruction.text:
        return _ATTACHMENTS.sub("", instruction.text)
    prefix = f"{instruction.name} = " if instruction.name else ""
    return prefix + " ".join([instruction.opcode, *instruction.attributes, *_rest(instruction)])


def is_plain(instruction: Instruction) -> bool:
    """Whether it can be printed from its fields: it works on integers, and touches no memory."""
    if instruction.opcode == "extractvalue":
        return isinstance(instruction.operands[0].value, str)
    simple = (
        isinstance(o.type, Int) and isinstance(o.value, str | int) for o in instruction.operands
    )
    if instruction.callee:
        return (
            instruction.opcode == "call"
            and instruction.callee.startswith("@llvm.")
            and isinstance(instruction.type, Int | Struct)
            and all(simple)
        )
    return instruction.opcode not in ("switch", "alloca", "unreadable") and all(simple)


def function_text(function: Function) -> str:
    parameters = ", ".join(map(typed, function.parameters))
    if not function.blocks:
        return (
            " ".join(
                [f"declare {function.returns} {function.name}({parameters})", *function.attributes]
            )
            + "\n"
        )
    lines = [f"define {function.returns} {function.name}({parameters}) {{"]
    for label, block in function.blocks.items():
        lines += [f"{label[1:]}:", *(f"  {instruction_text(each)}" for each in block)]
    return "\n".join([*lines, "}\n"])


def typed(operand: Operand) -> str:
    return " ".join([str(operand.type), *_words(operand.attributes), _value(operand)])


def _words(attributes: Attributes) -> list[str]:
    def word(name: str, tokens: tuple[str, ...]) -> str:
        inside = " ".join(tokens).replace(" ,", ",")
        return f"{name} {inside}" if name == "align" else f"{name}({inside})" if tokens else name

    return [word(*item) for item in attributes.items()]


def _value(operand: Operand) -> str:
    if operand.type == Int(1) and isinstance(operand.value, int):
        return "true" if operand.value & 1 else "false"
    return str(operand.value)


def _rest(instruction: Instruction) -> list[str]:
    operands = list(map(typed, instruction.operands))
    match instruction.opcode:
        case "call":
            return [f"{instruction.type} {instruction.callee}({', '.join(operands)})"]
        case "zext" | "sext" | "trunc":
            return [f"{operands[0]} to {instruction.type}"]
        case "phi":
            edges = zip(instruction.operands, instruction.labels, strict=True)
            return [str(instruction.type), ", ".join(f"[ {_value(v)}, {b} ]" for v, b in edges)]
        case "unreachable":
            return []
        case "br" | "ret" | "select" | "freeze" | "extractvalue" | "insertvalue":
            labels = [f"label {label}" for label in instruction.labels]
            return [", ".join([*operands, *labels, *map(str, instruction.indices)]) or VOID]
    return [f"{operands[0]}, {_value(instruction.operands[1])}"]
