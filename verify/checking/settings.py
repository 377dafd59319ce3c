"""How hard to work on each obligation, and what the user says about each function."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from verify.spec.claim import Verdict
from verify.spec.contracts import Contract, Policy
from verify.spec.conventions import Convention, InitialFlag, OutPointer, Padding
from verify.spec.types import IntType


@dataclass(frozen=True)
class Settings:
    fuzz: int = 100_000
    """Native cases for each obligation; 0 turns the native check off."""
    fuzz_seconds: float = 0.0
    """If set, the bulk run lasts this long instead."""
    exhaustive_bits: int = 16
    seed: int = 0
    timeout: float = 30.0
    bit_blast: bool = False
    cross_check: bool = False
    export_smt: str = ""
    stages: tuple[str, ...] = ()
    """The later stages of compilation that are proved as well."""
    save_tests: str = ""
    details: bool = False


@dataclass(frozen=True)
class FunctionOptions:
    """About a function in a file."""

    spec: str | None = None
    convention: Convention | None = None
    contract: Contract | None = None
    policy: tuple[Policy, ...] = ()
    result_type: IntType | None = None
    out_pointer: OutPointer | None = None
    initial_flag: InitialFlag = InitialFlag.CLEAR
    padding: Padding = Padding.EXTENDED
    noreturn: tuple[str, ...] = ()
    globals: Mapping[str, int] = field(default_factory=dict)
    invariant: tuple[str, ...] = ()
    undef_arguments: bool = False
    expect: Verdict = Verdict.PROVED
    against: str | None = None
    skip: bool = False
