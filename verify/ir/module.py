"""A module, read lazily from LLVM's own printing of it."""

import re
from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath

from verify.errors import Unsupported
from verify.ir.layout import Layout
from verify.ir.model import Attributes, Function, Global, Instruction, Type
from verify.ir.parser import Parser

NAME = r'(?:"[^"]*"|[-\w$.]+)'
_FUNCTION = re.compile(
    rf"^((?:define|declare) [^@\n]*?(@{NAME})\(.*)\n((?:(?<=\{{\n)(?:.*\n)*?\}})?)", re.M
)
_GLOBAL = re.compile(rf"^(@{NAME}) = (.*)", re.M)
_ALIAS = re.compile(rf"(?:[a-z_]+ )*alias .*, ptr (@{NAME})$")
_VARIABLE = re.compile(r"(?:[\w()]+ )*?(?:global|constant) ")
_LABEL = re.compile(rf"({NAME}):")
_CONTINUED = re.compile(r"\n(?:    +(?!#)|  (?=\]))")


@dataclass(frozen=True)
class Location:
    file: str
    line: int = 0

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


def plain(name: str) -> str:
    """A name without its sigil, quotes and escapes."""
    encoded = name[1:].strip('"').encode()
    decoded = re.sub(
        rb"\\(\\|..)", lambda m: bytes.fromhex(m[1].decode().replace("\\", "5c")), encoded
    )
    return decoded.decode(errors="replace")


class Module:
    def __init__(self, text: str = "", problems: Mapping[str, str] | None = None) -> None:
        """`problems` tells, for each function whose body LLVM rejected, why."""
        self.text = text
        self.problems = problems or {}
        self._sources = {name: (head, body) for head, name, body in _FUNCTION.findall(text)}
        self._globals = dict(_GLOBAL.findall(text))
        self._functions: dict[str, Function] = {}
        self._instructions: dict[str, Instruction] = {}
        self._types: dict[str, Type] = {}
        self._groups: dict[str, dict[str, tuple[str, ...]]] = {}
        target = dict(re.findall(r'^target (\w+) = "(.*)"', text[:100_000], re.M))
        self.layout = Layout(target.get("datalayout", ""))
        self.triple: str = target.get("triple", "")

    @staticmethod
    def of(functions: Iterable[Function]) -> Module:
        module = Module()
        module._functions = {function.name: function for function in functions}
        return module

    def with_function(self, function: Function) -> Module:
        """A copy in which this function takes the place of its namesake."""
        changed = copy(self)
        changed._functions = {**self._functions, function.name: function}
        return changed

    def defined(self) -> list[str]:
        """The functions that have a body, and their aliases."""
        names = [
            *self._sources,
            *(name for name, text in self._globals.items() if "alias " in text),
        ]
        return [name for name in names if self._sources.get(self.resolved(name), ("", ""))[1]]

    def resolved(self, name: str) -> str:
        while alias := _ALIAS.match(self._globals.get(name, "")):
            name = alias[1]
        return name

    def may_be_null(self, name: str) -> bool:
        text = self._globals.get(name) or self._sources.get(name, ("",))[0]
        return "extern_weak " in text.partition("@")[0]

    def function(self, name: str) -> Function | None:
        name = self.resolved(name)
        if name not in self._functions and name in self._sources:
            head, body = self._sources[name]
            function = Parser(head, self).header()
            function.problem = self.problems.get(plain(name), "")
            if body and not function.problem:
                function.blocks = self._blocks(function, body)
            self._functions[name] = function
        return self._functions.get(name)

    def global_variable(self, name: str) -> Global | None:
        text = self._globals.get(self.resolved(name), "")
        return Parser(text, self).global_variable() if _VARIABLE.match(text) else None

    def _blocks(self, function: Function, body: str) -> dict[str, list[Instruction]]:
        numbered = sum(str(each.value)[1:].isdigit() for each in function.parameters)
        block: list[Instruction] = []
        blocks = {f"%{numbered}": block}
        for line in _CONTINUED.sub(" ", body).split("\n")[:-1]:
            if line.startswith("  "):
                if not line.startswith("    #"):
                    block.append(self._instructions.get(line) or self._instruction(line))
            elif label := _LABEL.match(line):
                if not block:
                    blocks.clear()
                block = blocks[f"%{label[1]}"] = []
        return blocks

    def _instruction(self, line: str) -> Instruction:
        try:
            instruction = Parser(line, self).instruction()
        except Unsupported as reason:
            # It matters only if it is reached. Unknown successors make it matter from the start.
            if " label " in line:
                raise Unsupported(f"{reason}: {line.strip()}") from None
            instruction = Instruction("unreadable", attributes={str(reason): ()})
        instruction.text = line.strip()
        self._instructions[line] = instruction
        return instruction

    @cached_property
    def _definitions(self) -> dict[str, str]:
        pattern = rf"^(?:attributes )?([%#!]{NAME}) = (?:type |distinct )?(.*)"
        return dict(re.findall(pattern, self.text, re.M))

    def named_type(self, name: str) -> Type:
        if name not in self._types:
            self._types[name] = Parser(self._definitions[name], self).type()
        return self._types[name]

    def types_read(self) -> dict[str, Type]:
        return self._types

    def attribute_group(self, name: str) -> dict[str, tuple[str, ...]]:
        if name not in self._groups:
            found = Parser(self._definitions[name][1:-1], self).attributes(lambda _: False)
            self._groups[name] = {key: value for key, value in found.items() if key[0] != '"'}
        return self._groups[name]

    def metadata(self, name: str) -> str:
        return self._definitions.get(name, "")

    def location(self, attributes: Attributes) -> Location | None:
        """From debug information: the line in the function's own source, past any inlining."""
        if "!dbg" not in attributes:
            return None
        node, seen = self._fields(attributes["!dbg"][0]), set()
        while "inlinedAt" in node and node["inlinedAt"] not in seen:
            seen.add(node["inlinedAt"])
            node = self._fields(node["inlinedAt"])
        file = self._fields(node.get("file") or self._fields(node.get("scope", "")).get("file", ""))
        if "filename" not in file or node.get("line", "0") == "0":
            return None
        directory, name = (plain("@" + file.get(key, "")) for key in ("directory", "filename"))
        return Location(str(PurePath(directory, name)), int(node["line"]))

    def start_of(self, function: str) -> Location | None:
        attachment = re.search(r" !dbg (!\d+)", self._sources[function][0])
        return attachment and self.location({"!dbg": (attachment[1],)})

    def _fields(self, name: str) -> dict[str, str]:
        return dict(re.findall(r'(\w+): ("[^"]*"|[^,)]+)', self.metadata(name)))
