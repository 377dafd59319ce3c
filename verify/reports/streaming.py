"""JSON with one long list, written an item at a time so that memory stays flat."""

import json
from collections.abc import Iterable
from typing import IO

ITEMS = "\0the items\0"
"""Stands for the list in a document. It must come after all of the user's text."""


def dump(document: object, items: Iterable[object], out: IO[str]) -> None:
    head, _, tail = json.dumps(document).rpartition(json.dumps(ITEMS))
    out.write(f"{head}[")
    for index, item in enumerate(items):
        out.write(f"{',' if index else ''}\n{json.dumps(item)}")
    out.write(f"\n]{tail}\n")
