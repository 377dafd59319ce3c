"""JUnit XML: a test case for each obligation. An undecided one is an error, never a skip."""

from typing import TextIO
from xml.etree.ElementTree import Element, SubElement, tostring

from verify.checking.results import Result, Status
from verify.reports import prose
from verify.run.tally import Run


def write(run: Run, out: TextIO) -> None:
    counts = (
        f'name="verify" tests="{len(run)}" failures="{run.failed}"'
        f' errors="{run.statuses[Status.UNDECIDED]}" time="{run.seconds:.3f}"'
    )
    out.write('<?xml version="1.0" encoding="utf-8"?>\n')
    out.write(f'<testsuites {counts}>\n<testsuite {counts} skipped="0">\n')
    for result in run:
        out.write(tostring(_case(result), encoding="unicode") + "\n")
    out.write("</testsuite>\n</testsuites>\n")


def _case(result: Result) -> Element:
    case = Element(
        "testcase",
        classname=prose.printable(result.subject),
        name=prose.printable(result.name),
        time=f"{result.seconds:.3f}",
    )
    if not result.passed:
        SubElement(
            case,
            "failure" if result.failed else "error",
            type=result.verdict,
            message=prose.printable(prose.headline(result)),
        ).text = prose.description(result)
    return case
