"""An ELF object, laid out as one image. Places in it are offsets from its start."""

from functools import cached_property, lru_cache
from io import BytesIO
from typing import Any, NamedTuple

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from verify.errors import InputError
from verify.machine.relocations import KINDS, Kind
from verify.machine.targets import TARGETS

PAGE = 4096
BASE = 0x5A3C_96E1_0000
"""Where code is decoded. Constants near it are taken for addresses, so it is an unlikely one."""
STUB = 16
"""The room for each outside symbol."""
_LARGEST_IMAGE = 64 << 20
_CREL = 0x40000014


class Section(NamedTuple):
    name: str
    span: range
    executable: bool
    writable: bool


class Symbol(NamedTuple):
    offset: int
    size: int
    is_entry: bool
    """Declared a function or exported, unlike a mere label."""


class _Relocation(NamedTuple):
    place: int
    kind: Kind
    offset: int


class ObjectFile:
    def __init__(self, data: bytes, path: str) -> None:
        self.sections: list[Section] = []
        self.symbols: dict[str, Symbol] = {}
        """Those in code."""
        self.outside: dict[int, str] = {}
        """A place stands in for each symbol that the object does not define."""
        self.table: dict[int, int] = {}
        """The global offset table: from each entry to the place that it points at."""
        self.unresolved: set[int] = set()
        """Bytes that only a linker can fill in."""
        self._image = bytearray()
        self._relocations: list[_Relocation] = []
        self._starts: dict[int, int] = {}
        self._added: dict[str | int, int] = {}
        if not data.startswith(b"\x7fELF"):
            raise InputError(f"{path}: this is not an ELF object")
        try:
            self._read(ELFFile(BytesIO(data)), path)
            self.image  # noqa: B018 - so that a bad relocation shows now.
        except InputError:
            raise
        except Exception as error:  # pyelftools lets many kinds through on a damaged file.
            raise InputError(f"{path}: damaged ELF object: {error}") from None

    @property
    def size(self) -> int:
        return len(self._image)

    @cached_property
    def image(self) -> bytes:
        return self.linked(BASE)

    def linked(self, base: int) -> bytes:
        image, values = bytearray(self._image), dict[int, int]()
        for entry, offset in self.table.items():
            image[entry : entry + 8] = (base + offset).to_bytes(8, "little")
        for place, kind, offset in sorted(self._relocations, key=lambda each: each.kind.paired):
            values[place] = (
                values[offset] if kind.paired else kind.value(base + offset, base + place)
            )
            image[place : place + kind.size] = kind.patched(
                bytes(image[place : place + kind.size]), values[place]
            )
        return bytes(image)

    def section_at(self, offset: int, size: int = 1) -> Section | None:
        return next(
            (s for s in self.sections if offset in s.span and offset + size <= s.span.stop), None
        )

    def describe(self, offset: int) -> str:
        """A place as a symbol and a distance from it."""
        if offset in self.outside:
            return self.outside[offset]
        if not (section := self.section_at(offset)):
            return "a place outside the object"
        near = [
            (s.offset, n)
            for n, s in self.symbols.items()
            if section.span.start <= s.offset <= offset
        ]
        start, name = max(near, default=(section.span.start, section.name))
        return f"{name}+{offset - start:#x}" if offset > start else name

    def _read(self, elf: Any, path: str) -> None:
        machine = elf["e_machine"]
        targets = [each for each in TARGETS.values() if each.elf_machine == machine]
        if not targets or elf.elfclass != 64 or not elf.little_endian:
            order = "little" if elf.little_endian else "big"
            raise InputError(
                f"{path}: this is {elf.elfclass}-bit {order}-endian code for {machine};"
                f" the targets are {', '.join(TARGETS)}"
            )
        if elf["e_type"] != "ET_REL":
            raise InputError(f"{path}: this is already linked; give an object, as from `cc -c`")
        self.target = targets[0]
        sections = list(elf.iter_sections())
        for index, section in enumerate(sections):
            if section["sh_flags"] & SH_FLAGS.SHF_ALLOC and section.name != ".eh_frame":
                self._place(index, section)
        tables = [each for each in sections if each["sh_type"] == "SHT_SYMTAB"]
        symbols = list(tables[0].iter_symbols()) if tables else []
        for symbol in symbols:
            self._name(symbol)
        for section in sections:
            if section["sh_type"] in ("SHT_REL", _CREL):
                raise InputError(f"{path}: {section.name} is not in the RELA format")
            if section["sh_type"] == "SHT_RELA" and section["sh_info"] in self._starts:
                for relocation in section.iter_relocations():
                    self._relocate(self._starts[section["sh_info"]], relocation, symbols)
        known = {each.place for each in self._relocations if not each.kind.paired}
        orphans = [r for r in self._relocations if r.kind.paired and r.offset not in known]
        self.unresolved.update(each.place for each in orphans)
        self._relocations = [each for each in self._relocations if each not in orphans]

    def _reserve(self, size: int, alignment: int) -> int:
        # The gap keeps code from running on into whatever was placed next.
        start = -(-(self.size + STUB) // alignment) * alignment
        if start + size > _LARGEST_IMAGE:
            raise ValueError(f"its sections take more than {_LARGEST_IMAGE >> 20} MiB")
        self._image += bytes(start + size - self.size)
        return start

    def _place(self, index: int, section: Any) -> None:
        flags = section["sh_flags"]
        writable = bool(flags & SH_FLAGS.SHF_WRITE)
        size = min(section["sh_size"], PAGE) if writable else section["sh_size"]  # Never read.
        start = self._starts[index] = self._reserve(size, max(STUB, section["sh_addralign"]))
        if not writable:
            if len(data := section.data()) != size:
                raise ValueError(f"{section.name} is cut short")
            self._image[start:] = data
        executable = bool(flags & SH_FLAGS.SHF_EXECINSTR)
        self.sections.append(
            Section(section.name, range(start, start + size), executable, writable)
        )

    def _defined(self, symbol: Any) -> int | None:
        start = self._starts.get(symbol["st_shndx"])
        plain = symbol["st_info"]["type"] in ("STT_FUNC", "STT_NOTYPE", "STT_OBJECT", "STT_SECTION")
        return start + symbol["st_value"] if start is not None and plain else None

    def _name(self, symbol: Any) -> None:
        offset, info = self._defined(symbol), symbol["st_info"]
        if offset is None or not symbol.name or symbol.name.startswith((".L", "$")):
            return
        section = self.section_at(offset) or self.section_at(offset - 1)
        if section and section.executable and info["type"] in ("STT_FUNC", "STT_NOTYPE"):
            is_entry = info["type"] == "STT_FUNC" or info["bind"] != "STB_LOCAL"
            self.symbols[symbol.name] = Symbol(offset, symbol["st_size"], is_entry)

    def _relocate(self, start: int, relocation: Any, symbols: list[Any]) -> None:
        place, addend = start + relocation["r_offset"], relocation["r_addend"]
        kind = KINDS[self.target].get(relocation["r_info_type"])
        if kind and not kind.fields:
            return
        if not (section := self.section_at(place, kind.size if kind else 1)):
            return  # In the part of a writable section that was left out.
        symbol = symbols[relocation["r_info_sym"]]
        offset = self._defined(symbol)
        # A larger addend would land on another symbol's stand-in.
        if symbol["st_shndx"] in ("SHN_UNDEF", "SHN_COMMON") and symbol.name and abs(addend) <= 8:
            offset = self._once(symbol.name)
            self.outside[offset] = symbol.name
        if kind and offset is not None:
            if kind.through_table:
                self.table[self._once(offset)] = offset
                offset = self._once(offset)
            if not kind.reach or abs(offset + addend - place) < 1 << (kind.reach - 1):
                self._relocations.append(_Relocation(place, kind, offset + addend))
                return
        self.unresolved.update(range(place, place + (1 if section.executable else 8)))

    def _once(self, key: str | int) -> int:
        if key not in self._added:
            self._added[key] = self._reserve(STUB, STUB)
        return self._added[key]


@lru_cache(maxsize=4)
def read_object(data: bytes) -> ObjectFile:
    """One that LLVM has just made."""
    return ObjectFile(data, "LLVM's output")
