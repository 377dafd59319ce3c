"""The JSON report. `docs/report.schema.json` is its schema."""

from typing import Any, TextIO

from verify.checking.results import Counterexample, Result
from verify.ir.module import Location
from verify.reports import streaming
from verify.reports.places import place, relative
from verify.run.tally import Run
from verify.spec.claim import Verdict

SCHEMA = 1


def write(run: Run, out: TextIO) -> None:
    summary = {
        **{str(verdict): run.verdicts[verdict] for verdict in Verdict},
        "failed": run.failed,
        "not_covered": run.not_covered,
        "passed_over": sum(map(len, run.passed_over.values())),
        "native_cases": run.native_cases,
        "native_mismatches": run.native_mismatches,
        "seconds": round(run.seconds, 3),
        "exit_status": run.exit_status,
    }
    document = {
        "schema": SCHEMA,
        "summary": summary,
        "passed_over": run.passed_over,
        "swept": run.swept,
        "results": streaming.ITEMS,
    }
    streaming.dump(document, map(result_fields, run), out)


def result_fields(result: Result) -> dict[str, Any]:
    native = result.native
    return {
        "subject": result.subject,
        "name": result.name,
        "verdict": result.verdict,
        "expected": result.expected,
        "passed": result.passed,
        "reason": result.reason,
        "op": result.op,
        "types": result.types,
        "scope": result.scope,
        "theorem": result.theorem,
        "assumptions": result.assumptions,
        "method": result.method,
        "cross_check": result.cross_check,
        "seconds": round(result.seconds, 6),
        "location": _location(place(result)),
        "command": result.command,
        "counterexample": _counterexample(result.counterexample),
        "native": {
            "cases": native.cases,
            "mismatches": native.mismatches,
            "exhaustive": native.exhaustive,
            "optimisation": native.optimisation,
            "skipped": native.skipped,
            "mismatch": _counterexample(native.mismatch),
        },
    }


def _location(location: Location | None) -> dict[str, Any] | None:
    return {"file": location.file, "line": location.line} if location else None


def _counterexample(found: Counterexample | None) -> dict[str, Any] | None:
    if found is None:
        return None
    return {
        "inputs": found.inputs,
        "names": [each.name for each in found.arguments],
        "kind": found.kind,
        "exact": found.exact,
        "expected": found.expected,
        "actual": found.actual,
        "replay": found.replay,
        "traces": {
            name: [
                {
                    "instruction": step.text,
                    "value": step.value,
                    "location": _location(relative(step.location)),
                }
                for step in steps
            ]
            for name, steps in found.traces.items()
        },
    }
