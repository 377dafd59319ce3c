"""The ways in which a function can report overflow."""

from enum import StrEnum


class Convention(StrEnum):
    TRAP = "trap"
    PAIR = "pair"
    OPTION = "option"
    OUT_VALUE = "out-value"
    OUT_FLAG = "out-flag"
    FLAG = "flag"


class OutPointer(StrEnum):
    FIRST = "first"
    LAST = "last"


class InitialFlag(StrEnum):
    """What an `out-flag` holds before the call."""

    CLEAR = "clear"
    STICKY = "sticky"
    GARBAGE = "garbage"


class Padding(StrEnum):
    """The bits above an operand or a result that is carried in a wider integer."""

    EXTENDED = "extended"
    GARBAGE = "garbage"
