"""A strategy's IR as a C function, so that all strategies for an operation look alike."""

from collections.abc import Iterator

from verify.ir.model import Function, Instruction, Struct
from verify.ir.printer import instruction_text, typed
from verify.language.builder import HANDLER
from verify.machine.signatures import prototype
from verify.machine.targets import Target
from verify.spec.contracts import Spec
from verify.spec.conventions import Convention

DECLARATIONS = f"declare void {HANDLER.name}() cold noreturn nounwind\n"
_OUT, _SIGNAL = "%form.out", "form.signal"


def as_c_function(
    function: Function, spec: Spec, convention: Convention, target: Target, name: str, handler: str
) -> str:
    """Under `trap` it signals by calling `handler`; under `out-value`, by returning true."""
    header = prototype(spec, convention, target)
    names = [*(each.value for each in function.parameters), _OUT]
    parameters = (
        " ".join(
            [str(each.type), *(word for word in each.attributes if word.endswith("ext")), str(n)]
        )
        for each, n in zip(header.parameters, names, strict=False)
    )
    returns = " ".join([*header.attributes, str(header.returns)])
    lines = [f"define {returns} @{name}({', '.join(parameters)}) nounwind {{"]
    for number, (label, block) in enumerate(function.blocks.items()):
        lines.append(f"{label[1:]}:")
        for each in block:
            if each.callee == HANDLER.name:
                lines.append(f"br label %{_SIGNAL}")
                break
            if each.opcode == "ret":
                lines += _returning(each, convention, f"form.{number}")
            else:
                lines.append(instruction_text(each))
    signal = (
        f"call void {handler}()\nunreachable" if convention is Convention.TRAP else "ret i1 true"
    )
    return "\n".join([*lines, f"{_SIGNAL}:", signal, "}\n"])


def _returning(ret: Instruction, convention: Convention, prefix: str) -> Iterator[str]:
    (result,) = ret.operands
    value, flag = typed(result), "i1 false"
    if isinstance(result.type, Struct):
        yield f"%{prefix}.value = extractvalue {value}, 0"
        yield f"%{prefix}.flag = extractvalue {value}, 1"
        value, flag = f"{result.type.fields[0]} %{prefix}.value", f"i1 %{prefix}.flag"
    if convention is Convention.TRAP:
        yield f"br {flag}, label %{_SIGNAL}, label %{prefix}\n{prefix}:\nret {value}"
    else:
        yield f"store {value}, ptr {_OUT}\nret {flag}"
