"""Where each kind of relocation puts an address. Numbers and fields are from the ELF psABIs."""

from collections.abc import Callable
from typing import NamedTuple

from verify.machine.targets import AARCH64, RISCV64, X86_64

Field = tuple[int, int, int]
"""The lowest bit taken from the value, how many, and where they go."""


class Kind(NamedTuple):
    fields: tuple[Field, ...]
    value: Callable[[int, int], int] = lambda address, place: address - place
    reach: int = 0
    """The value must fit this many bits, signed. 0 if it need not."""
    through_table: bool = False
    """The address is that of the symbol's entry in the global offset table."""
    paired: bool = False
    """The symbol marks another relocation, whose value this one completes."""

    @property
    def size(self) -> int:
        return max(((count + to + 7) // 8 for _, count, to in self.fields), default=0)

    def patched(self, old: bytes, value: int) -> bytes:
        bits = int.from_bytes(old, "little")
        for start, count, to in self.fields:
            mask = (1 << count) - 1
            bits = bits & ~(mask << to) | (value >> start & mask) << to
        return bits.to_bytes(len(old), "little")


def _low_twelve(scale: int) -> Kind:
    return Kind(((scale, 12 - scale, 10),), lambda address, place: address)


def _rounded(address: int, place: int) -> int:
    """RISC-V adds the low twelve bits as signed, so the upper part makes up for that."""
    distance = address - place
    return (distance + 0x800) & ~0xFFF | distance & 0xFFF


_RELATIVE = Kind(((0, 32, 0),), reach=32)
_PAGE = Kind(
    ((12, 2, 29), (14, 19, 5)), lambda address, place: (address >> 12) - (place >> 12) << 12
)
_UPPER = Kind(((12, 20, 12),), _rounded)
KINDS = {
    X86_64: {
        **dict.fromkeys((2, 4), _RELATIVE),  # PC32, PLT32
        **dict.fromkeys((9, 41, 42), _RELATIVE._replace(through_table=True)),  # GOTPCREL(X)
    },
    AARCH64: {
        275: _PAGE,  # ADR_PREL_PG_HI21
        **dict.fromkeys((277, 278), _low_twelve(0)),  # ADD_ABS_LO12_NC, LDST8_ABS_LO12_NC
        279: Kind(((2, 14, 5),), reach=16),  # TSTBR14
        280: Kind(((2, 19, 5),), reach=21),  # CONDBR19
        **dict.fromkeys((282, 283), Kind(((2, 26, 0),), reach=28)),  # JUMP26, CALL26
        **{kind: _low_twelve(n) for n, kind in enumerate((284, 285, 286, 299), 1)},  # LDST16..128
        311: _PAGE._replace(through_table=True),  # ADR_GOT_PAGE
        312: _low_twelve(3)._replace(through_table=True),  # LD64_GOT_LO12_NC
    },
    RISCV64: {
        16: Kind(((12, 1, 31), (5, 6, 25), (1, 4, 8), (11, 1, 7)), reach=13),  # BRANCH
        17: Kind(((20, 1, 31), (1, 10, 21), (11, 1, 20), (12, 8, 12)), reach=21),  # JAL
        **dict.fromkeys((18, 19), Kind(((12, 20, 12), (0, 12, 52)), _rounded)),  # CALL, CALL_PLT
        20: _UPPER._replace(through_table=True),  # GOT_HI20
        23: _UPPER,  # PCREL_HI20
        24: Kind(((0, 12, 20),), paired=True),  # PCREL_LO12_I
        44: Kind(((8, 1, 12), (3, 2, 10), (6, 2, 5), (1, 2, 3), (5, 1, 2)), reach=9),  # RVC_BRANCH
        45: Kind(  # RVC_JUMP
            (
                *((11, 1, 12), (4, 1, 11), (8, 2, 9), (10, 1, 8)),
                *((6, 1, 7), (7, 1, 6), (1, 3, 3), (5, 1, 2)),
            ),
            reach=12,
        ),
        **dict.fromkeys((43, 51), Kind(())),  # ALIGN, RELAX: leave to shorten the code
    },
}
