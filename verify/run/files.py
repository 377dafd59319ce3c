"""Reading users' files."""

import sys
from pathlib import Path

from verify.errors import InputError
from verify.ir.source import decoded

LARGEST_FILE = 256 << 20
STANDARD_INPUT = "-"


def read_bytes(path: str | Path) -> bytes:
    try:
        if path == STANDARD_INPUT:
            data = sys.stdin.buffer.read(LARGEST_FILE + 1)
        else:
            with open(path, "rb") as file:
                data = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(data) > LARGEST_FILE:
        raise InputError(f"{path}: larger than the limit of {LARGEST_FILE >> 20} MiB")
    return data


def read_text(path: str | Path) -> str:
    return decoded(read_bytes(path), str(path))
