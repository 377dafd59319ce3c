"""`verify mutate`."""

import json
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from verify.cli.common import given, options, progress
from verify.errors import InputError, Unsupported
from verify.language.words import NotCovered
from verify.run.options import ANY, FUNCTIONS, SELECTION

if TYPE_CHECKING:
    from verify.evidence.mutation import Trial
    from verify.run.runner import Progress
    from verify.run.subjects import Subject

_MOST_LISTED = 30


@click.command("mutate")
@click.argument("targets", nargs=-1)
@options(SELECTION, ["fuzz", "seed", "jobs", "timeout"], FUNCTIONS, ["config"])
@click.option("--format", type=click.Choice(["text", "json"]), default="text")
def mutate_command(targets: Sequence[str], format: str, **values: Any) -> int:
    """With no target, the whole catalogue. Exits with 1 on a false proof or a failed replay."""
    from verify.evidence.mutation import Fate

    with progress() as update:
        trials = _trials(targets, given(values), update)
    if format == "json":
        fates = Counter(trial.fate for _, trial in trials)
        summary = {"mutants": len(trials), **{fate.value: fates[fate] for fate in Fate}}
        summary["caught by fuzzing"] = sum(trial.fuzzed for _, trial in trials)
        rows = [{"obligation": name, **trial._asdict()} for name, trial in trials]
        click.echo(json.dumps({"schema": 1, "summary": summary, "mutants": rows}))
    else:
        click.echo("\n".join(_text(trials)))
    seen = {trial.fate for _, trial in trials}
    return 1 if seen & {Fate.FALSE_PROOF, Fate.NO_REPLAY} else 3 if Fate.UNDECIDED in seen else 0


def _trials(
    targets: Sequence[str], values: dict[str, object], update: Progress
) -> list[tuple[str, Trial]]:
    from verify.checking.pipeline import check
    from verify.evidence.mutation import Fate, Trial, mutants, try_mutant
    from verify.run.request import Request
    from verify.run.runner import Plan
    from verify.spec.claim import Verdict

    if values.get("widths") == ANY:
        raise InputError("mutants need concrete widths, not --widths any")
    plan = Plan(Request.of(targets or ["*"], values), progress=update)

    def count(subject: Subject, key: Hashable) -> int:
        try:
            problem, expected = subject.pose(key)
            number = len(mutants(problem)) if expected is Verdict.PROVED else 0
        except NotCovered, Unsupported:
            return 0
        blank = subject.blank(key)
        if number and check(problem, blank, replace(plan.request.settings, fuzz=0)).failed:
            raise InputError(f"{subject.name} {blank.name} is refuted as it is: {blank.command}")
        return number

    def name(subject: Subject, key: Any) -> str:
        return f"{subject.name} {subject.blank(key[0]).name}"

    def work(subject: Subject, key: Any) -> tuple[str, Trial]:
        problem, settings = subject.pose(key[0])[0], plan.request.settings
        seed = f"{settings.seed} {key[1]}"
        return name(subject, key), try_mutant(problem, mutants(problem)[key[1]], settings, seed)

    def failed(subject: Subject, key: Any, reason: str) -> tuple[str, Trial]:
        return name(subject, key), Trial("other", f"mutant {key[1]}", Fate.UNDECIDED, reason)

    counts = list(plan.each(count, lambda *_: 0))
    pairs = zip(plan.jobs(), counts, strict=True)
    jobs = [(index, (key, n)) for (index, key), number in pairs for n in range(number)]
    if not jobs:
        raise InputError("there is nothing to mutate: name a lowering written in Python or IR")
    return list(plan.each(work, failed, lambda: jobs))


def _text(trials: list[tuple[str, Trial]]) -> list[str]:
    from verify.evidence.mutation import Fate
    from verify.reports.prose import printable

    odd = [(n, t) for n, t in trials if t.fate not in (Fate.REFUTED, Fate.EQUIVALENT)]
    odd.sort(key=lambda pair: pair[1].fate is Fate.UNDECIDED)
    lines = [printable(f"{t.fate}: {n}: {t.change} ({t.reason})") for n, t in odd[:_MOST_LISTED]]
    lines += [f"and {len(odd) - _MOST_LISTED:,} more"] * (len(odd) > _MOST_LISTED) + [""] * bool(
        odd
    )
    columns = ["mutants", "refuted", "fuzzing alone", "equivalent", "undecided"]
    lines.append(f"{'':<20}" + "".join(f"{column:>15}" for column in columns))
    table: dict[str, Counter[str]] = {}
    for kind in [*sorted({trial.kind for _, trial in trials}), "all"]:
        chosen = [trial for _, trial in trials if kind in (trial.kind, "all")]
        row = table[kind] = Counter(trial.fate.value for trial in chosen)
        row.update({"mutants": len(chosen), "fuzzing alone": sum(t.fuzzed for t in chosen)})
        lines.append(f"{kind:<20}" + "".join(f"{row[column]:>15,}" for column in columns))
    missed = Counter(t.reason for _, t in trials if t.fate is Fate.REFUTED and not t.fuzzed)
    if missed:
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in missed.most_common())
        lines.append(f"\nFuzzing alone misses: {kinds}.")
    wrong = table["all"][Fate.FALSE_PROOF], table["all"][Fate.NO_REPLAY]
    return [*lines, "False proofs: {:,}. Counterexamples that did not replay: {:,}.".format(*wrong)]
