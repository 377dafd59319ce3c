"""Running lifted code in Unicorn, which shares nothing with Ghidra's description of it."""

import ctypes
import importlib
from typing import Any

import unicorn

from verify.machine.elf import PAGE
from verify.machine.native import Memory
from verify.machine.outside import HELPERS
from verify.machine.paths import MOST_INSTRUCTIONS, Lifted
from verify.machine.targets import AARCH64, RISCV64, X86_64
from verify.native.runtime import CRASHED, SIGNALLED
from verify.terms.operators import OPERATORS

_CODE = 0x1000_0000
RETURN_ADDRESS = _CODE - PAGE
DATA = 0x2000_0000
"""Where the emulated code sees the memory that it shares with the harness."""
_MODELS = {
    X86_64: ("X86", "64", "RIP", {3, 6}, "90"),
    AARCH64: ("ARM64", "ARM", "PC", {1, 7}, "1f2003d5"),
    RISCV64: ("RISCV", "RISCV64", "PC", {2, 3}, "0100"),
}
"""Unicorn's architecture, mode and program counter, the exceptions of traps, and a no-op."""


class Emulator:
    def __init__(self, lifted: Lifted, memory: Memory) -> None:
        """`memory` starts with the general registers."""
        self._lifted, self._target = lifted, lifted.world.target
        architecture, mode, self._counter, self._traps, nop = _MODELS[self._target]
        constants = vars(importlib.import_module(f"unicorn.{architecture.lower()}_const"))
        names = (*self._target.general, self._counter)
        self._ids = {name: constants[f"UC_{architecture}_REG_{name.upper()}"] for name in names}
        self._registers = (ctypes.c_uint64 * len(self._target.general)).from_address(memory.address)
        self._status: int | None = None
        self._cpu = cpu = unicorn.Uc(
            getattr(unicorn, f"UC_ARCH_{architecture}"), getattr(unicorn, f"UC_MODE_{mode}")
        )
        file = lifted.world.file
        cpu.mem_map(RETURN_ADDRESS, (file.size // PAGE + 2) * PAGE)
        cpu.mem_write(_CODE, file.linked(_CODE))
        cpu.mem_map_ptr(
            DATA, memory.size, unicorn.UC_PROT_READ | unicorn.UC_PROT_WRITE, memory.address
        )
        if self._target.thread_pointer:
            cpu.reg_write(constants["UC_X86_REG_FS_BASE"], DATA + PAGE)
        cpu.hook_add(unicorn.UC_HOOK_INTR, self._interrupted)
        for at in (
            RETURN_ADDRESS,
            *(_CODE + offset for offset in {*file.outside, *lifted.handlers}),
        ):
            cpu.mem_write(at, bytes.fromhex(nop))  # A hook needs a valid instruction.
            cpu.hook_add(unicorn.UC_HOOK_CODE, self._arrived, begin=at, end=at)
        self._callback = ctypes.CFUNCTYPE(ctypes.c_uint8)(self._run)
        self.address = ctypes.cast(self._callback, ctypes.c_void_p).value
        """Of a function that runs the code once, and returns its status."""

    def close(self) -> None:
        """Unicorn holds much memory, and its hooks keep this object from being freed."""
        vars(self).clear()

    def _run(self) -> int:
        cpu, general = self._cpu, self._target.general
        cpu.reg_write_batch(list(zip(map(self._ids.get, general), self._registers, strict=True)))
        if not self._target.link:
            cpu.mem_write(
                self._get(self._target.stack_pointer), RETURN_ADDRESS.to_bytes(8, "little")
            )
        self._status = None
        try:
            cpu.emu_start(_CODE + self._lifted.start, 0, count=MOST_INSTRUCTIONS)
        except unicorn.UcError as error:
            return SIGNALLED if error.errno == unicorn.UC_ERR_INSN_INVALID else CRASHED
        for name in self._target.results:
            self._registers[general.index(name)] = self._get(name)
        return CRASHED if self._status is None else self._status

    def _get(self, name: str) -> int:
        return int(self._cpu.reg_read(self._ids[name]))

    def _set(self, name: str, value: int) -> None:
        self._cpu.reg_write(self._ids[name], value % (1 << 64))

    def _stop(self, status: int) -> None:
        self._status = status
        self._cpu.emu_stop()

    def _interrupted(self, cpu: Any, number: int, _: object) -> None:
        self._stop(SIGNALLED if number in self._traps else CRASHED)

    def _arrived(self, cpu: Any, address: int, size: int, _: object) -> None:
        if (name := self._lifted.helpers.get(address - _CODE)) is None:
            self._stop(0 if address == RETURN_ADDRESS else SIGNALLED)
            return
        target, helper = self._target, HELPERS[name]
        given = [self._get(each) for each in target.arguments[:5]]
        a, b = given[0] | given[1] << 64, given[2] | given[3] << 64
        if b == 0:
            self._stop(CRASHED)
            return
        if helper.stored:
            stored = OPERATORS[helper.stored].evaluate(128, a, b) % (1 << 128)
            cpu.mem_write(given[4], stored.to_bytes(16, "little"))
        result = OPERATORS[helper.result].evaluate(128, a, b)
        self._set(target.results[0], result)
        self._set(target.results[1], result >> 64)
        if target.link:
            self._set(self._counter, self._get(target.link))
        else:
            top = self._get(target.stack_pointer)
            self._set(target.stack_pointer, top + 8)
            self._set(self._counter, int.from_bytes(cpu.mem_read(top, 8), "little"))
