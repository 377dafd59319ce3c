"""An object has no types. This is the C prototype that a name and a convention imply, in IR."""

from verify.errors import Unsupported
from verify.ir.model import POINTER, VOID, Attributes, Function, Int, Operand, Struct, Type
from verify.lift.interface import carrier_width
from verify.machine.targets import Target
from verify.spec.contracts import Spec
from verify.spec.conventions import Convention, OutPointer
from verify.spec.types import BOOLEAN, IntType
from verify.terms.numbers import concrete


def c_integer(type: IntType, target: Target, extended: bool = False) -> tuple[Int, Attributes]:
    """How a C integer travels. `extended` adds a promise that the ABI does not make."""
    if type == BOOLEAN:
        return Int(1), {"zeroext": ()}
    width = carrier_width(concrete(type.width))
    if width > 128:
        raise Unsupported("C has no convention for integers wider than 128 bits")
    if width == 32 and target.always_extends:
        return Int(width), {"signext": ()}  # Even if it is unsigned.
    if width < 32 and (extended or target.always_extends):
        return Int(width), {"signext" if type.signed else "zeroext": ()}
    return Int(width), {}


def prototype(
    spec: Spec,
    convention: Convention,
    target: Target,
    extended: bool = False,
    out_pointer: OutPointer | None = None,
) -> Function:
    parameters = []
    for name, operand in zip("ab", spec.operands, strict=False):
        # A bool is promised only its own byte.
        carried = operand._replace(width=max(8, concrete(operand.width)))
        type, attributes = c_integer(carried, target, extended)
        parameters.append(Operand(type, f"%{name}", attributes))
    size = carrier_width(concrete(spec.result.width)) // 8
    returns: Type
    flagged = convention in (Convention.FLAG, Convention.OUT_VALUE)
    returns, attributes = c_integer(BOOLEAN if flagged else spec.result, target)
    if convention in (Convention.OUT_VALUE, Convention.OUT_FLAG):
        room = {"dereferenceable": (str(size if flagged else 1),)}
        place = 0 if out_pointer is OutPointer.FIRST else len(parameters)
        parameters.insert(place, Operand(POINTER, "%out", room))
    elif convention in (Convention.PAIR, Convention.OPTION):
        returns, attributes = Int(16 * size), {}
        if size == 8:
            returns = Struct((Int(64), Int(8 if convention is Convention.PAIR else 64)))
        elif size > 8:
            returns = VOID
            parameters.insert(0, Operand(POINTER, "%result", {"sret": (f"[{2 * size} x i8]",)}))
    return Function(f"@{spec.name}", returns, tuple(parameters), attributes)
