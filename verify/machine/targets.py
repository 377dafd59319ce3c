"""The processors, each with its C calling convention on Linux.

Sources: the System V AMD64 psABI (3.2), AAPCS64 (6.1, 6.8), and the RISC-V psABI's integer
calling convention. Register names are Ghidra's.
"""

import platform
from collections.abc import Mapping
from dataclasses import dataclass, field

_NOTHING = "(?!)"


@dataclass(frozen=True, eq=False)
class Target:
    name: str
    triple: str
    cpu: str
    features: str = ""
    abi: str = ""
    elf_machine: str = ""
    language: str = ""

    general: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    scratch: str = ""
    """A pattern for the other registers that ordinary code may use."""
    stack_pointer: str = "sp"
    link: str = ""
    """The register that holds the return address. Without one, it is on the stack."""
    thread_pointer: str = ""
    """Set where the stack protector's canary is found through it."""

    arguments: tuple[str, ...] = ()
    results: tuple[str, ...] = ()
    """C uses two. LLVM returns a larger aggregate in as many as there are here."""
    preserved: tuple[str, ...] = ()
    indirect_result: str = ""
    """Where the address for a large result goes, if not in the first argument."""
    red_zone: int = 0
    even_pairs: bool = False
    """A 128-bit argument starts at an even register."""
    split_pairs: bool = False
    """A 128-bit argument may be half in the last register and half on the stack."""
    extended_argument: int = 32
    """How far `signext` and `zeroext` reach on an argument."""
    extended_result: int = 32
    always_extends: bool = False
    """Whether the ABI has every narrow integer extended."""
    bytewide_bool: bool = False
    """An i1 argument fills its byte even without `zeroext`."""

    traps: tuple[str, ...] = ()
    """Mnemonics, or encodings in hexadecimal where Ghidra has none."""
    division_faults: bool = False
    """On a zero divisor or a quotient that does not fit. P-code leaves both open."""
    quotient_by_zero: int = 0
    undefined_flags: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By a pattern for an instruction's text. Ghidra keeps them; a processor need not."""
    misdescribed: str = _NOTHING
    """A pattern for instructions whose p-code is known to be wrong."""
    narrow_signed_loads: str = _NOTHING
    """A pattern for loads that sign-extend to 32 bits, where Ghidra extends straight to 64."""
    zero_extended: tuple[str, ...] = ()
    """Registers whose top half is cleared by any write to the low half. Ghidra is not relied on."""
    needs_alignment: str = _NOTHING
    """A pattern for instructions that fault unless their operand is aligned to 16 bytes."""


def _numbered(prefix: str, first: int, last: int) -> tuple[str, ...]:
    return tuple(f"{prefix}{number}" for number in range(first, last + 1))


_X86_GENERAL = ("RAX", "RCX", "RDX", "RBX", "RSP", "RBP", "RSI", "RDI", *_numbered("R", 8, 15))
X86_64 = Target(
    "x86-64",
    "x86_64-unknown-linux-gnu",
    "x86-64",
    elf_machine="EM_X86_64",
    language="x86:LE:64:default",
    general=_X86_GENERAL,
    flags=("CF", "PF", "ZF", "SF", "OF"),
    scratch=r"[XYZ]MM\d+|xmmTmp\d|RIP|AF",
    stack_pointer="RSP",
    thread_pointer="FS_OFFSET",
    arguments=("RDI", "RSI", "RDX", "RCX", "R8", "R9"),
    results=("RAX", "RDX", "RCX"),
    preserved=("RBX", "RBP", *_numbered("R", 12, 15), "FS_OFFSET"),
    red_zone=128,
    extended_result=8,
    traps=("UD2", "UD1", "INT3"),
    division_faults=True,
    undefined_flags={
        r"I?MUL ": ("SF", "ZF", "PF"),
        r"I?DIV ": ("CF", "OF", "SF", "ZF", "PF"),
        r"SHR ": ("OF",),  # Defined for a count of 1, but Ghidra clears it in one encoding.
        r"(SH[LR]D?|SA[LR]|R[OC][LR]) (?!.*,(0x)?1$)": ("OF",),
        r"SH[LR] ([A-D][LHX]|[SD]IL?|[BS]PL?|R\d+[BW]|(byte|word) .*),(?!(0x)?[1-7]$)": ("CF",),
        r"(BT[CRS]?|[LT]ZCNT|BEXTR) ": ("OF", "SF", "PF"),
        r"(ANDN|BLS[IR]|BLSMSK|BZHI) ": ("PF",),
    },
    misdescribed=r"LAHF|PUSHF|CMPXCHG8B|V?PS[LR][LA][WDQ] (?!.*,(0x)?[0-9a-f]+$)",
    zero_extended=_X86_GENERAL,
    needs_alignment=r"(?!V?MOV(UP[SD]|DQU)|V(?!MOV)).*[xyz]mmword ptr",
)
AARCH64 = Target(
    "aarch64",
    "aarch64-unknown-linux-gnu",
    "generic",
    elf_machine="EM_AARCH64",
    language="AARCH64:LE:64:v8A",
    general=(*_numbered("x", 0, 30), "sp"),
    flags=("NG", "ZR", "CY", "OV"),
    scratch=r"z\d+|pc|tmp\w+|TMP\w+|shift_carry",
    link="x30",
    arguments=_numbered("x", 0, 7),
    results=_numbered("x", 0, 7),
    preserved=(*_numbered("x", 19, 29), *_numbered("d", 8, 15)),
    indirect_result="x8",
    even_pairs=True,
    bytewide_bool=True,
    traps=("brk", "udf"),
    narrow_signed_loads=r"ld\w*s[bh] w",
)
RISCV64 = Target(
    "riscv64",
    "riscv64-unknown-linux-gnu",
    "generic-rv64",
    "+m,+a,+f,+d,+c",
    "lp64d",
    elf_machine="EM_RISCV",
    language="RISCV:LE:64:default",
    general=(
        *("ra", "sp", "gp", "tp"),
        *(*_numbered("t", 0, 6), *_numbered("s", 0, 11), *_numbered("a", 0, 7)),
    ),
    scratch=r"f[tsa]\d+|pc",
    link="ra",
    arguments=_numbered("a", 0, 7),
    results=("a0", "a1"),
    preserved=("gp", "tp", *_numbered("s", 0, 11), *_numbered("fs", 0, 11)),
    split_pairs=True,
    extended_argument=64,
    extended_result=64,
    always_extends=True,
    traps=("ebreak", "c.ebreak", "0000", "731000c0"),
    quotient_by_zero=-1,
)
TARGETS = {target.name: target for target in (X86_64, AARCH64, RISCV64)}
HOST = next((t for t in TARGETS.values() if t.triple.startswith(f"{platform.machine()}-")), X86_64)
NATIVE = X86_64 if (platform.system(), platform.machine()) == ("Linux", "x86_64") else None
"""The target whose code can run in this process."""
OPTIMISED = "O2"
"""The stage between a function as it was given and its code for a target."""
