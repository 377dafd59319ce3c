"""Running an object's code in this process. Only workers may, and only on x86-64."""

import ctypes
import mmap
from collections.abc import Iterable
from functools import cache

from verify.errors import Unsupported
from verify.machine import toolchain
from verify.machine.elf import PAGE, ObjectFile
from verify.machine.outside import HELPERS
from verify.machine.targets import X86_64

_TRAP = bytes.fromhex("0f0b")  # ud2
_JUMP = bytes.fromhex("ff2500000000")  # To the address that follows.


class Memory:
    """Whole pages, which live as long as this object does."""

    def __init__(self, size: int, executable: bool = False) -> None:
        protection = mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC * executable
        self.size = -(-size // PAGE) * PAGE
        self.bytes = mmap.mmap(-1, self.size, mmap.MAP_PRIVATE, protection)
        self.address = ctypes.addressof(ctypes.c_char.from_buffer(self.bytes))

    def write(self, offset: int, data: bytes) -> None:
        self.bytes[offset : offset + len(data)] = data


class Loaded:
    """Any call to the outside, but for a division helper, goes to `escape` or else traps."""

    def __init__(
        self, file: ObjectFile, escape: int = 0, traps: Iterable[int] = (), shift: int = 0
    ) -> None:
        """Traps replace the code at `traps`. The image starts `shift` bytes into a page."""
        self._memory = memory = Memory(shift + file.size, executable=True)
        self.base = memory.address + shift
        memory.write(shift, file.linked(self.base))
        for offset in traps:
            memory.write(shift + offset, _TRAP)
        for offset, name in file.outside.items():
            to = _helper(name) if name in HELPERS else escape
            memory.write(shift + offset, _JUMP + to.to_bytes(8, "little") if to else _TRAP)


def _helper(name: str) -> int:
    try:
        return ctypes.cast(ctypes.CDLL("libgcc_s.so.1")[name], ctypes.c_void_p).value or 0
    except OSError, AttributeError:
        raise Unsupported(f"this host's libgcc has no {name}") from None


def trampoline() -> int:
    """The address of `i8 (ptr registers, ptr code)`, which calls code with all registers given.

    It stores them back afterwards and returns 0, whatever the code did to its caller's.
    """
    loaded, offset = _trampoline()
    return loaded.base + offset


@cache
def _trampoline() -> tuple[Loaded, int]:
    slots = [(f"%{name.lower()}", 8 * index) for index, name in enumerate(X86_64.general)]
    kept = [f"%{name.lower()}" for name in X86_64.preserved if name in X86_64.general]
    lines = [
        "enter:",
        *(f"push {name}" for name in kept),
        "mov %rsp, stack(%rip); mov %rdi, registers(%rip); mov %rsi, code(%rip); mov %rdi, %rax",
        *(f"mov {at}(%rax), {name}" for name, at in reversed(slots)),
        "add $8, %rsp; call *code(%rip)",
        "mov %rax, code(%rip); mov registers(%rip), %rax",
        *(f"mov {name}, {at}(%rax)" for name, at in slots[1:]),
        "mov code(%rip), %rcx; mov %rcx, (%rax); mov stack(%rip), %rsp",
        *(f"pop {name}" for name in reversed(kept)),
        "xor %eax, %eax; ret",
        # On a page of their own: a write near running code stalls the processor.
        f".data; .balign {PAGE}; stack: .quad 0; registers: .quad 0; code: .quad 0",
    ]
    file = ObjectFile(toolchain.assembled("\n".join(lines)), "the trampoline")
    return Loaded(file), file.symbols["enter"].offset
