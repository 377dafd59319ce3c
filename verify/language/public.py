"""The names that strategies import from `verify`."""

from verify.errors import InputError
from verify.language.builder import Overflow
from verify.language.definitions import Types, lemma, rewrite, strategy
from verify.language.primitives import (
    Checked,
    flagged,
    freeze,
    leading_zeros,
    loop,
    maximum,
    minimum,
    no_wrap,
    overflowing,
    plain,
    raise_if,
    saturating,
    select,
)
from verify.language.widths import Width
from verify.language.words import Type, Word, bit, require
from verify.spec.claim import Verdict
from verify.spec.contracts import Contract, Policy
from verify.spec.operations import (
    Op,
    absolute,
    add,
    convert,
    div,
    eq,
    ge,
    gt,
    le,
    lt,
    mul,
    ne,
    neg,
    rem,
    shl,
    sub,
)

i8, i16, i32, i64, i128 = (Type(width, True) for width in (8, 16, 32, 64, 128))
u8, u16, u32, u64, u128 = (Type(width, False) for width in (8, 16, 32, 64, 128))

__all__ = [
    "Checked", "Contract", "InputError", "Op", "Overflow", "Policy", "Type",
    "Types", "Verdict", "Width", "Word", "absolute", "add", "bit", "convert", "div", "eq",
    "flagged", "freeze", "ge", "gt", "i8", "i16", "i32", "i64", "i128", "le", "leading_zeros",
    "lemma", "loop", "lt", "maximum", "minimum", "mul", "ne", "neg", "no_wrap", "overflowing",
    "plain", "raise_if", "rem", "require", "rewrite", "saturating", "select", "shl", "strategy",
    "sub", "u8", "u16", "u32", "u64", "u128",
]  # fmt: skip
