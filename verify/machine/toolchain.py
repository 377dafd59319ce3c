"""LLVM as optimiser, code generator and assembler. It can abort, so call these in a worker."""

import re
from functools import cache, lru_cache

import llvmlite.binding as llvm

from verify.machine.targets import HOST, Target
from verify.native.jit import optimise

_FOR_ONE_TARGET = re.compile(r' "(?:target-cpu|tune-cpu|target-features|probe-stack)"="[^"]*"')


@cache
def _machine(target: Target) -> llvm.TargetMachine:
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    llvm.initialize_native_asmparser()
    return llvm.Target.from_triple(target.triple).create_target_machine(
        target.cpu, target.features, opt=2, reloc="pic", codemodel="small", abiname=target.abi
    )


def _parsed(text: str, target: Target) -> llvm.ModuleRef:
    """As a module for the target, whatever it was written for."""
    layout = f'target datalayout = "{_machine(target).target_data}"\n'
    if f'target triple = "{target.triple.partition("-")[0]}-' not in text:
        text = _FOR_ONE_TARGET.sub("", text)
        text = re.sub(r"^!llvm\.module\.flags = .*", "", text, flags=re.M)
    text = re.sub(r"^(target (datalayout|triple)|source_filename) = .*", "", text, flags=re.M)
    # A group may have been emptied, which LLVM rejects.
    text = re.sub(r"^(attributes #\d+ = \{) \}", r'\1 "none" }', text, flags=re.M)
    module = llvm.parse_assembly(layout + text, llvm.create_context())
    module.triple = target.triple
    module.verify()
    return module


@lru_cache(maxsize=4)
def optimised(text: str, target: Target, keep_all: bool = False) -> str:
    """After -O2. With `keep_all`, no function is dropped or has its signature changed."""
    module = _parsed(text, target)
    for function in module.functions:
        if keep_all and not function.is_declaration:
            function.linkage = "external"
    optimise(module, _machine(target), 2)
    return str(module)


@lru_cache(maxsize=4)
def compiled(text: str, target: Target) -> bytes:
    """An ELF object, from the code generator alone."""
    return bytes(_machine(target).emit_object(_parsed(text, target)))


def assembled(source: str) -> bytes:
    """On an error, LLVM writes to standard error and may end the process."""
    escaped = "".join(f"\\{byte:02X}" for byte in source.encode())
    return compiled(f'module asm "{escaped}"', HOST)
