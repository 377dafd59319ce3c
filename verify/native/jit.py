"""Compiling IR for this process. Only worker processes may run what it returns."""

import ctypes
from collections.abc import Callable, Mapping
from functools import cache

import llvmlite.binding as llvm

from verify.errors import Unsupported

LEVEL = 2
"""The code generator's optimisation level. No IR pass runs on a subject."""


@cache
def host_machine(level: int = LEVEL) -> llvm.TargetMachine:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    # The back end lowers 128-bit division to calls into the C compiler's support library.
    for library in ("libgcc_s.so.1", "libSystem.dylib"):
        try:
            llvm.load_library_permanently(library)
        except RuntimeError:
            continue
    return llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(
        cpu=llvm.get_host_cpu_name(),
        features=llvm.get_host_cpu_features().flatten(),
        opt=level,
        reloc="pic",
        codemodel="small",
        jit=True,
    )


def parsed(text: str, machine: llvm.TargetMachine) -> llvm.ModuleRef:
    head = f'target datalayout = "{machine.target_data}"\ntarget triple = "{machine.triple}"\n'
    module = llvm.parse_assembly(head + text, llvm.create_context())
    module.verify()
    return module


def optimise(module: llvm.ModuleRef, machine: llvm.TargetMachine, level: int = 2) -> None:
    passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(level))
    passes.getModulePassManager().run(module, passes)


def assembly(text: str) -> str:
    """The host's code for some IR, without the assembler's directives."""
    listing: str = host_machine().emit_assembly(parsed(text, host_machine()))
    return "\n".join(
        line for line in listing.splitlines() if not line.startswith(("\t.", ".Lfunc"))
    )


class Library:
    """Compiled code. It lives as long as this object does."""

    def __init__(
        self, text: str, imports: Mapping[str, int], level: int = LEVEL, optimised: bool = False
    ) -> None:
        self._imports = imports
        loader = llvm.Target.from_triple(host_machine().triple).create_target_machine()
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), loader)
        self.add(text, level, optimised)

    def add(self, text: str, level: int = LEVEL, optimised: bool = False) -> None:
        """`level` is the code generator's; `optimised` runs the IR passes first."""
        machine = host_machine(level)
        module = parsed(text, machine)
        for value in (*module.functions, *module.global_variables):
            if value.is_declaration and not value.name.startswith("llvm."):
                if value.name not in self._imports:
                    raise Unsupported(f"it needs the outside symbol {value.name}")
                llvm.add_symbol(value.name, self._imports[value.name])
        if optimised:
            optimise(module, machine, 3)
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(machine.emit_object(module)))
        self._engine.finalize_object()

    def address(self, name: str) -> int:
        return int(self._engine.get_global_value_address(name))

    def function(self, name: str, count: int) -> Callable[..., int]:
        """A function of `count` pointers or 64-bit integers, which returns an integer."""
        return ctypes.CFUNCTYPE(ctypes.c_uint64, *[ctypes.c_uint64] * count)(self.address(name))


def c_function(name: str) -> int:
    return ctypes.cast(getattr(ctypes.CDLL(None), name), ctypes.c_void_p).value or 0
