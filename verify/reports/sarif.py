"""SARIF 2.1.0: an error for each obligation that failed or is undecided."""

from hashlib import sha256
from importlib.metadata import version
from pathlib import PurePosixPath
from typing import Any, TextIO
from urllib.parse import quote

from verify.checking.results import Result
from verify.ir.module import Location
from verify.reports import prose, streaming
from verify.reports.places import place, relative
from verify.run.tally import Run
from verify.spec.claim import Verdict

_RULES = {
    "refuted": "Some input makes the code break its specification.",
    "undecided": "The obligation was neither proved nor refuted.",
    "native-mismatch": "The compiled code does not do what its formula says.",
    "unexpected-proof": "An obligation that is listed as wrong was proved.",
}
_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_LONGEST_FLOW = 100


def write(run: Run, out: TextIO) -> None:
    rules = [
        {"id": id, "shortDescription": {"text": text}, "defaultConfiguration": {"level": "error"}}
        for id, text in _RULES.items()
    ]
    log = {
        "tool": {"driver": {"name": "Overproof", "version": version("overproof"), "rules": rules}},
        "invocations": [{"executionSuccessful": True, "exitCode": run.exit_status}],
        "results": streaming.ITEMS,
    }
    results = (_result(result) for result in run if not result.passed)
    streaming.dump({"$schema": _SCHEMA, "version": "2.1.0", "runs": [log]}, results, out)


def _result(result: Result) -> dict[str, Any]:
    identity = sha256(ascii((result.subject, result.name)).encode()).hexdigest()
    function = {"name": prose.printable(result.name), "kind": "function"}
    location = _location(place(result) or Location(result.subject))
    fields = {
        "ruleId": _rule(result),
        "level": "error",
        "message": _message(prose.description(result)),
        "locations": [{**location, "logicalLocations": [function]}],
        "partialFingerprints": {"obligation/v1": identity},
    }
    found = result.native.mismatch or result.counterexample
    flows = []
    for trace in found.traces.values() if found else ():
        steps = [
            {**_location(at), "message": _message(prose.printable(f"{step.text}  ; {step.value}"))}
            for step in trace[-_LONGEST_FLOW:]
            if step.value and (at := relative(step.location))
        ]
        if steps:
            flows.append({"threadFlows": [{"locations": [{"location": each} for each in steps]}]})
    return {**fields, "codeFlows": flows} if flows else fields


def _rule(result: Result) -> str:
    if result.native.mismatches:
        return "native-mismatch"
    return "unexpected-proof" if result.verdict is Verdict.PROVED else str(result.verdict)


def _location(location: Location) -> dict[str, Any]:
    scheme = "file://" * PurePosixPath(location.file).is_absolute()
    uri = scheme + quote(location.file, errors="surrogateescape")
    region = {"region": {"startLine": location.line}} if location.line else {}
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, **region}}


def _message(text: str) -> dict[str, str]:
    """Even in plain text, SARIF reads `{0}` as a placeholder and `[a](b)` as a link."""
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "] (")}
