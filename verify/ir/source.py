"""From a file's bytes to LLVM's canonical text. LLVM does the parsing and verifying."""

import re
from typing import NamedTuple

from verify.errors import InputError
from verify.ir.module import NAME, plain

DEEPEST = 200
MOST_REJECTED = 200
_BITCODE = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")
_HEADER = re.compile(rf"\s*define\b[^@]*(@{NAME})")
_GLOBAL = re.compile(rf"\s*(@{NAME})\s*=.*\b(?:global|constant)\b")


class Canonical(NamedTuple):
    text: str
    problems: dict[str, str]
    """Why LLVM rejected each function that it did."""
    lines: dict[str, int]
    """Where each function starts in the file."""


def canonical(data: bytes, path: str) -> Canonical:
    """LLVM can abort on a damaged file, so call this in a process of its own."""
    import llvmlite.binding as llvm

    problems: dict[str, str] = {}
    starts: dict[str, int] = {}
    if data.startswith(_BITCODE):
        try:
            module = llvm.parse_bitcode(data, llvm.create_context())
        except RuntimeError as error:
            raise InputError(f"{path}: damaged bitcode: {str(error).splitlines()[-1]}") from None
    else:
        lines = decoded(data, path).split("\n")
        _check_nesting(lines, path)
        headers = ((_HEADER.match(line), n) for n, line in enumerate(lines, 1) if "define" in line)
        starts = {plain(header[1]): number for header, number in headers if header}
        for _ in range(MOST_REJECTED):
            try:
                module = llvm.parse_assembly("\n".join(lines), llvm.create_context())
                break
            except RuntimeError as error:
                problems |= _set_aside(lines, str(error), path)
        else:
            raise InputError(f"{path}: LLVM rejects more than {MOST_REJECTED} definitions")
    try:
        module.verify()
    except RuntimeError as error:
        raise InputError(f"{path}: invalid IR: {str(error).strip()[:1000]}") from None
    return Canonical(str(module), problems, starts)


def decoded(data: bytes, path: str) -> str:
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise InputError(f"{path}: the file is UTF-16; save it as UTF-8")
    if b"\0" in data:
        raise InputError(f"{path}: this is a binary file of an unknown kind")
    return data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n").replace("\r", "\n")


def _check_nesting(lines: list[str], path: str) -> None:
    for number, line in enumerate(lines, 1):
        if len(line) > DEEPEST:
            depth = 0
            for bracket in re.findall(r"[][(){}<>]", re.sub(r'"[^"]*"|;.*', "", line)):
                depth += 1 if bracket in "[({<" else -1
                if depth > DEEPEST:
                    raise InputError(f"{path}:{number}: nested more than {DEEPEST} deep")


def _set_aside(lines: list[str], message: str, path: str) -> dict[str, str]:
    """Empty the function or global that holds a parse error, keeping the line numbers."""
    match = re.search(r"<string>:(\d+):(\d+): error: (.*)", message)
    if not match:
        raise InputError(f"{path}: {message.strip()[:1000]}")
    index, cause = min(int(match[1]), len(lines)) - 1, f"{path}:{match[1]}:{match[2]}: {match[3]}"
    if "constexprs are no longer supported" in cause and (variable := _GLOBAL.match(lines[index])):
        lines[index] = f"{variable[1]} = external global i8"
        return {}
    start = next((i for i in range(index - 1, -1, -1) if _is_boundary(lines[i])), index)
    end = next((i for i in range(index, len(lines)) if _is_boundary(lines[i])), start)
    header = _HEADER.match(lines[start])
    if not header or not lines[end].lstrip().startswith("}") or lines[start + 1] == "unreachable":
        raise InputError(cause)
    if end <= start + 1:
        raise InputError(cause)
    lines[start + 1 : end] = ["unreachable", *[""] * (end - start - 2)]
    return {plain(header[1]): f"LLVM can't parse it: {cause}"}


def _is_boundary(line: str) -> bool:
    return line.lstrip().startswith(("define ", "}"))
