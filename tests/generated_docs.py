"""The pages of `docs/` that are made from the code. Run this file to rewrite them."""

import subprocess
import sys
from pathlib import Path

from verify.proofs.folds import BEHAVIOURS, FOLDS

import verify

DOCS = Path(__file__).parent.parent / "docs"


def catalogue():
    origins = sorted(path.stem for path in DOCS.parent.glob("strategies/[a-z]*.py"))
    parts = [
        "# The catalogue\n\nEach origin's file in `strategies/` names its sources."
        " This page is made"
        " by `make docs`.\n`verify list` also shows the rewrites, loop facts and known-wrong"
        " lowerings of `proofs/`.\n"
    ]
    for origin in origins:
        command = [sys.executable, "-m", "verify", "list", "--markdown", origin]
        parts.append(f"## {origin}\n\n{subprocess.check_output(command, text=True)}")
    return "\n".join(parts)


def folds():
    verdicts = {}
    for result in verify.check("folds", fuzz=0):
        verdicts.setdefault(result.subject, set()).add(result.verdict)
    words = {frozenset({"proved"}): "holds", frozenset({"refuted"}): "no"}
    rows = [
        ["fold", *(name.replace("_", ", ") for name in BEHAVIOURS)],
        ["---"] * (1 + len(BEHAVIOURS)),
    ]
    for name, fold in FOLDS.items():
        cells = (words[frozenset(verdicts[f"folds.{name}_{each}"])] for each in BEHAVIOURS)
        rows.append([f"`{fold.text}`", *cells])
    return (
        "# Folds under each overflow behaviour\n\nEach cell is the verdict of `verify check folds`"
        " at 8, 16, 32, 64 and 128 bits. Every operation\non both sides has the column's behaviour,"
        " unless the row says otherwise. This page is made by\n`make docs`.\n\n"
    ) + "".join(f"| {' | '.join(row)} |\n" for row in rows)


PAGES = {"catalogue.md": catalogue, "folds.md": folds}

if __name__ == "__main__":
    for name, make in PAGES.items():
        (DOCS / name).write_text(make(), encoding="utf-8")
