"""One line of IR, as LLVM prints it. LLVM has checked it, so this only takes it apart."""

import re
from collections.abc import Callable
from typing import Protocol

from verify.errors import Unsupported
from verify.ir.model import (
    POINTER,
    Array,
    Function,
    Global,
    Instruction,
    Int,
    Operand,
    Struct,
    Type,
)
from verify.spec.types import WIDEST

_TOKEN = re.compile(r'[%@!c$]?"[^"]*"|[-%@!#$\w.+\\]+|[^\s]')
_TYPE_START = re.compile(
    r"i\d+$|[%\[{<]|(?:ptr|void|half|bfloat|float|double|fp128|x86_\w+|ppc_fp128"
    r"|label|metadata|token|target)$"
)
_KEYWORDS = {"true": 1, "false": 0}
_CONSTANTS = {"undef", "poison", "null", "zeroinitializer"}
_CASTS = {"zext", "sext", "trunc", "bitcast", "ptrtoint", "inttoptr"}
_BINARY = {"add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr"}
_BINARY |= {"and", "or", "xor", "icmp"}
_EXPRESSIONS = {"getelementptr", "addrspacecast", "blockaddress", "splat", *_CASTS, *_BINARY}


class Definitions(Protocol):
    def named_type(self, name: str) -> Type: ...
    def attribute_group(self, name: str) -> dict[str, tuple[str, ...]]: ...


class Parser:
    def __init__(self, text: str, definitions: Definitions) -> None:
        self.tokens = ["", *reversed(_TOKEN.findall(text))]
        self.definitions = definitions

    def take(self) -> str:
        if len(self.tokens) == 1:
            raise Unsupported("this form of IR is not supported")
        return self.tokens.pop()

    def accept(self, token: str) -> bool:
        return self.tokens[-1] == token and bool(self.tokens.pop())

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise Unsupported("this form of IR is not supported")

    def listed[T](self, read: Callable[[], T], closer: str) -> list[T]:
        items = []
        while not self.accept(closer):
            items.append(read())
            self.accept(",")
        return items

    def bracketed(self, opener: str = "(", closer: str = ")") -> tuple[str, ...]:
        """The tokens up to the matching bracket, if one opens here."""
        if not self.accept(opener):
            return ()
        inside, depth = [], 1
        while depth:
            inside.append(self.take())
            depth += (inside[-1] == opener) - (inside[-1] == closer)
        return tuple(inside[:-1])

    def type(self) -> Type:
        token = self.take()
        if token[0] == "i":
            if int(token[1:]) > 2 * WIDEST:
                raise Unsupported(f"{token} is wider than the limit of {2 * WIDEST} bits")
            return Int(int(token[1:]))
        if token[0] == "%":
            return self.definitions.named_type(token)
        if token == "{":
            return Struct(tuple(self.listed(self.type, "}")))
        if token == "<" and self.accept("{"):
            packed = Struct(tuple(self.listed(self.type, "}")), True)
            self.expect(">")
            return packed
        if token == "[":
            length, _ = int(self.take()), self.take()
            array = Array(length, self.type())
            self.expect("]")
            return array
        if token == "<":
            self.tokens.append(token)
            return f"<{' '.join(self.bracketed('<', '>'))}>"
        if token == "target" or self.accept("addrspace"):
            return f"{token} ({' '.join(self.bracketed())})"
        return token

    def attributes(self, ends: Callable[[str], object]) -> dict[str, tuple[str, ...]]:
        found: dict[str, tuple[str, ...]] = {}
        while self.tokens[-1] and not ends(self.tokens[-1]):
            word = self.take()
            if word[0] == "#":
                found |= self.definitions.attribute_group(word)
            elif word in ("align", "cc") or word[0] == "!" or self.accept("="):
                found[word] = (self.take(),)
            elif word != ",":
                found[word] = self.bracketed()
        return found

    def operand(self) -> Operand:
        type = self.type()
        if type == "metadata":
            return Operand(type, self.take())
        if _starts_value(self.tokens[-1]):
            return self.value(type)
        attributes = self.attributes(_starts_value)
        return self.value(type)._replace(attributes=attributes)

    def value(self, type: Type) -> Operand:
        token = self.take()
        if token[0] in "%@" or token in _CONSTANTS:
            return Operand(type, token)
        if token in _EXPRESSIONS:
            return Operand(type, self._expression(token))
        if token.startswith('c"'):
            codes = re.findall(r"\\(\\|..)|(.)", token[2:-1])
            values = (
                ord(plain or code) if len(code) < 2 else int(code, 16) for code, plain in codes
            )
            return Operand(type, [Operand(Int(8), value) for value in values])
        if token in "[{<":
            packed = token == "<" and self.accept("{")
            fields = self.listed(self.operand, "}" if packed else "]}>"["[{<".index(token)])
            if packed:
                self.expect(">")
            return Operand(type, fields)
        if isinstance(type, Int):
            return Operand(type, _KEYWORDS[token] if token in _KEYWORDS else int(token))
        return Operand(type, token)

    def _expression(self, opcode: str) -> Instruction:
        flags: dict[str, tuple[str, ...]] = {}
        while self.tokens[-1] != "(":
            flags[self.take()] = ()
        result = Instruction(opcode, attributes=flags)
        self.expect("(")
        if opcode == "getelementptr":
            result.element, result.type = self.type(), POINTER
            self.expect(",")
        result.operands = tuple(self._operands())
        if opcode != "getelementptr":
            result.type = self.type() if self.accept("to") else result.operands[0].type
        self.expect(")")
        return result

    def _operands(self) -> list[Operand]:
        operands = [self.operand()]
        while self.tokens[-1] == "," and _TYPE_START.match(self.tokens[-2]):
            self.take()
            operands.append(self.operand())
        return operands

    def instruction(self) -> Instruction:
        name = ""
        if self.tokens[-2] == "=":
            name, _ = self.take(), self.take()
        opcode = self.take()
        result = Instruction(opcode, name=name)
        if opcode in ("tail", "musttail", "notail"):
            result.is_tail = opcode != "notail"
            result.opcode = opcode = self.take()
        if opcode in _SHAPES:
            attributes = self.attributes(_TYPE_START.match)
            _SHAPES[opcode](self, result)
            result.attributes = {
                **attributes,
                **result.attributes,
                **self.attributes(lambda _: False),
            }
        return result

    def _binary(self, result: Instruction) -> None:
        first = self.operand()
        self.expect(",")
        result.operands = (first, self.value(first.type))
        result.type = Int(1) if result.opcode == "icmp" else first.type

    def _plain(self, result: Instruction) -> None:
        """A list of typed operands, then perhaps a target type or indices."""
        if self.accept("void"):
            return
        result.operands = tuple(self._operands())
        result.type = result.operands[result.opcode == "select"].type
        if self.accept("to"):
            result.type = self.type()
        while self.tokens[-1] == "," and self.tokens[-2].isdigit():
            self.take()
            result.indices += (int(self.take()),)

    def _addressing(self, result: Instruction) -> None:
        result.element = self.type()
        result.type = result.element if result.opcode == "load" else POINTER
        if self.tokens[-1] == "," and _TYPE_START.match(self.tokens[-2]):
            self.take()
            result.operands = tuple(self._operands())

    def _branch(self, result: Instruction) -> None:
        operands = self._operands()
        while result.opcode == "switch" and not self.accept("]"):
            self.accept("[")
            if self.tokens[-1] != "]":
                operands += self._operands()
        result.operands = tuple(each for each in operands if each.type != "label")
        result.labels = tuple(str(each.value) for each in operands if each.type == "label")

    def _phi(self, result: Instruction) -> None:
        result.type = self.type()
        while self.accept("["):
            result.operands += (self.value(result.type),)
            _, label, _ = self.take(), self.take(), self.take()
            result.labels += (label,)
            self.accept(",")

    def _call(self, result: Instruction) -> None:
        result.type = self.type()
        self.bracketed()
        if self.tokens[-1] == "asm":
            raise Unsupported("inline assembly is not supported")
        result.callee = self.take()
        self.expect("(")
        result.operands = tuple(self.listed(self.operand, ")"))
        attributes = self.attributes(lambda token: token in ("[", "to"))
        if bundles := self.bracketed("[", "]"):
            attributes["bundles"] = bundles
        if self.accept("to"):
            normal, _ = self.operand(), self.take()
            result.labels = (str(normal.value), str(self.operand().value))
        result.attributes = attributes

    def header(self) -> Function:
        self.take()
        while self.tokens[-1][0] == "!":
            self.tokens[-2:] = []
        attributes = self.attributes(_TYPE_START.match)
        returns, name, _ = self.type(), self.take(), self.take()
        parameters = tuple(self.listed(self._parameter, ")"))
        attributes |= self.attributes("{".__eq__)
        return Function(name, returns, parameters, attributes)

    def _parameter(self) -> Operand:
        type = self.type()
        attributes = self.attributes(lambda token: token[0] in "%,)")
        return Operand(type, self.take() if self.tokens[-1][0] == "%" else "", attributes)

    def global_variable(self) -> Global:
        words = self.attributes(lambda token: token in ("global", "constant"))
        constant, type = self.take() == "constant", self.type()
        # Another module's definition may take the place of a weak one.
        replaceable = words.keys() & {"weak", "linkonce", "common", "externally_initialized"}
        initializer = self.value(type) if self.tokens[-1] not in (",", "") else None
        align = self.attributes(lambda _: False).get("align", ("0",))[0]
        return Global(type, None if replaceable else initializer, constant, int(align))


def _starts_value(token: str) -> bool:
    return (
        not token[0].isalpha()
        or token in _CONSTANTS
        or token in _KEYWORDS
        or token in _EXPRESSIONS
        or token.startswith('c"')
    )


_SHAPES: dict[str, Callable[[Parser, Instruction], None]] = {
    **dict.fromkeys(_BINARY, Parser._binary),
    **dict.fromkeys(_CASTS, Parser._plain),
    **dict.fromkeys(("select", "freeze", "extractvalue", "insertvalue"), Parser._plain),
    **dict.fromkeys(("store", "ret"), Parser._plain),
    **dict.fromkeys(("alloca", "load", "getelementptr"), Parser._addressing),
    **dict.fromkeys(("br", "switch"), Parser._branch),
    **dict.fromkeys(("call", "invoke"), Parser._call),
    "phi": Parser._phi,
}
