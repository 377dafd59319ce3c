"""The two ways in which work stops short of a verdict."""

from collections.abc import Iterable


class InputError(Exception):
    """A mistake in what the user gave: an option, a file or a strategy. Ends the run."""


class Unsupported(Exception):
    """Something that can't be modelled. Leaves one obligation undecided."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """The end of a message about a mistyped word."""
    from difflib import get_close_matches

    close = get_close_matches(word.lower(), list(known), 1)
    return f"; did you mean {close[0]!r}?" if close else ""
