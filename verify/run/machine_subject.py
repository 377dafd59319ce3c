"""The obligations in an ELF object, or in assembly text."""

import os
import re
import tempfile
from collections.abc import Callable, Hashable

from verify.checking import from_machine
from verify.checking.problems import Problem
from verify.errors import InputError, Unsupported
from verify.ir.module import Location
from verify.ir.source import decoded
from verify.machine import toolchain
from verify.machine.elf import ObjectFile
from verify.machine.targets import HOST
from verify.run.files import read_bytes
from verify.run.ir_subject import FileSubject, IrFile, Source, paired
from verify.run.pool import in_workers
from verify.run.request import Request
from verify.spec.claim import Verdict
from verify.spec.contracts import Spec

_ASSEMBLING_SECONDS = 30
_MOST_ERROR_LINES = 9
_FRAGMENT = re.compile(r"\.(cold|part|isra|constprop|localalias)\b")
"""GCC's names for pieces of functions, which follow no calling convention."""


class MachineSubject(FileSubject):
    def __init__(
        self, path: str, file: ObjectFile, request: Request, load: Callable[[str], IrFile]
    ) -> None:
        super().__init__(path, path, request)
        self.file = file
        names = [name for name in file.symbols if not _FRAGMENT.search(name)]
        names.sort(key=lambda name: file.symbols[name].offset)
        # A bare listing declares nothing: its first label is its function.
        entries = [name for name in names if file.symbols[name].is_entry] or names[:1]
        for name in names:
            options, is_entry = request.function_options(name, path), name in entries
            claim: Spec | Source | str | None = None
            if options.against:
                claim = paired(name, len(entries) * is_entry, load(options.against))
            elif is_entry or not options.spec:
                claim = self.named_claim(name, options)
            if claim is not None and not options.skip:
                self.claims[name] = claim
            elif is_entry:
                self.passed_over.append(name)

    def location(self, name: str) -> Location:
        return Location(self.path)

    def pose(self, key: Hashable) -> tuple[Problem, Verdict]:
        assert isinstance(key, str)
        claim, options = self.claims[key], self.request.function_options(key, self.path)
        if isinstance(claim, str):
            raise Unsupported(claim)
        if isinstance(claim, Spec):
            extended = self.request.options_for(key, self.path).get("extended_arguments", False)
            return from_machine.lowering(self.file, key, claim, options, extended), options.expect
        source = claim.file.module, claim.file.function(claim.name)
        return from_machine.refinement(self.file, key, *source, options), options.expect


def object_file(path: str) -> ObjectFile:
    data = read_bytes(path)
    if not data.strip():
        raise InputError(f"{path}: the file is empty")
    return ObjectFile(_assembled(data, path) if path.lower().endswith(".s") else data, path)


def _assembled(data: bytes, path: str) -> bytes:
    """LLVM reports errors only on standard error, and may then end its process."""
    # LLVM's inline assembler has no line table for these.
    source = re.sub(r"(?m)^[ \t]*\.(file|loc)\b.*", "", decoded(data, path))
    with tempfile.TemporaryFile() as log:

        def work(_: None) -> bytes | str:
            os.dup2(log.fileno(), 2)
            try:
                return toolchain.assembled(source)
            except RuntimeError as error:
                return str(error)

        def died(_: None, cause: str) -> bytes | str:
            return cause

        (result,) = in_workers(work, [None], died, 1, _ASSEMBLING_SECONDS)
        log.seek(0)
        said = log.read(1 << 16).decode(errors="replace").replace("<inline asm>", path)
    if isinstance(result, str) or "error:" in said:
        lines = said.strip().splitlines()[:_MOST_ERROR_LINES] or [str(result)]
        raise InputError("\n".join([f"{path}: it does not assemble for {HOST.name}", *lines]))
    return result
