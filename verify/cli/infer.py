"""`verify infer`."""

import json
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from verify.cli.common import given, options, progress
from verify.errors import Unsupported
from verify.language.words import NotCovered
from verify.run.options import FUNCTIONS, SELECTION
from verify.spec.claim import Verdict

if TYPE_CHECKING:
    from verify.checking.inference import Finding
    from verify.run.runner import Progress
    from verify.run.subjects import Subject

_WORDS = {
    "holds": ("the rewrite holds", "the rewrite does not hold"),
    "drop": ("the source does not need {flag} on", "the source needs {flag} on"),
    "add": ("can add {flag} to", "can't add {flag} to"),
    "never fires": ("never fires:", "can fire:"),
}
"""For yes and for no."""


@click.command("infer")
@click.argument("targets", nargs=-1, required=True)
@options(SELECTION, ["jobs", "timeout"], FUNCTIONS, ["config"])
@click.option("--format", type=click.Choice(["text", "json"]), default="text")
def infer_command(targets: Sequence[str], format: str, **values: Any) -> int:
    """For every function and rewrite in the targets. Exits with 3 if a question is undecided."""
    from verify.reports.json import result_fields
    from verify.reports.prose import printable

    with progress() as update:
        found = [each for each in _findings(targets, given(values), update) if each[0]]
    if format == "json":
        rows = [
            {**each._asdict(), "answer": result_fields(each.answer)}
            for _, findings in found
            for each in findings
        ]
        click.echo(json.dumps({"schema": 1, "findings": rows}))
    for title, findings in found if format == "text" else ():
        lines = [f"  {_line(each)}" for each in findings] or ["  nothing to infer"]
        click.echo("\n".join(map(printable, [title, *lines, ""])))
    answers = (each.answer for _, findings in found for each in findings)
    return 3 if any(answer.verdict is Verdict.UNDECIDED for answer in answers) else 0


def _findings(
    targets: Sequence[str], values: dict[str, object], update: Progress
) -> Iterator[tuple[str, list[Finding]]]:
    from verify.checking.inference import HOLDS, Finding, infer
    from verify.run.ir_subject import IrSubject
    from verify.run.request import Request
    from verify.run.runner import Plan
    from verify.run.targets import Loader

    request = Request.of(targets, values)
    subjects = Loader(request).subjects()
    for each in subjects:
        if isinstance(each, IrSubject):
            each.hold_the_rest_to_themselves()

    def work(subject: Subject, key: Hashable) -> tuple[str, list[Finding]]:
        blank = subject.blank(key)
        try:
            findings = list(infer(subject.pose(key)[0], blank, request.settings))
        except NotCovered:
            return "", []
        except Unsupported as reason:
            return failed(subject, key, str(reason))
        return f"{subject.name} {blank.name}", findings

    def failed(subject: Subject, key: Hashable, reason: str) -> tuple[str, list[Finding]]:
        blank = replace(subject.blank(key), reason=reason)
        return f"{subject.name} {blank.name}", [Finding(HOLDS, blank.name, "", "", blank)]

    return Plan(request, subjects, update).each(work, failed, allowance=20)


def _line(finding: Finding) -> str:
    answer, code = finding.answer, finding.instruction and f" `{finding.instruction}`"
    if code and finding.function[1:].strip('"') not in (answer.name, "src", "tgt"):
        code += f" in {finding.function}" + ", for this caller" * (finding.question == "add")
    if answer.verdict is Verdict.UNDECIDED:
        question = f" whether to {finding.question} {finding.flag} on" if finding.flag else ""
        return f"undecided{question}{code}: {answer.reason}"
    words = _WORDS[finding.question][answer.verdict is Verdict.REFUTED].format(flag=finding.flag)
    if not (found := answer.counterexample):
        return f"{words}{code}  (proved)"
    inputs = ", ".join(
        f"{a.name} = {text}" for a, text in zip(found.arguments, found.inputs, strict=True)
    )
    return f"{words}{code}  (at {inputs or 'any input'})"
