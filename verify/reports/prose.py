"""One result in words, as every format for people shows it."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from verify.checking.results import Argument, Counterexample, CrossCheck, Result, Step
from verify.reports.places import place, relative, source_line
from verify.spec.claim import Fault, Verdict
from verify.terms.numbers import concrete

_LONGEST_TRACE = 60
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """One line, with control characters spelt out so that they can't act."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def headline(result: Result) -> str:
    if result.native.mismatches:
        return "native code disagrees with the formula"
    if result.cross_check is CrossCheck.DISAGREED:
        return f"{result.verdict}, but the cross-check disagrees: please report this"
    if result.verdict is Verdict.UNDECIDED:
        return f"undecided: {result.reason}"
    if result.verdict is Verdict.REFUTED:
        return result.reason + (", as expected" if result.passed else "")
    return "proved" if result.passed else "proved, but it is listed as wrong"


def title(result: Result) -> str:
    return printable(f"{result.subject} {result.name}: {headline(result)}")


def kind(result: Result) -> str:
    """The headline without its particulars, so that one fault has one kind at every type."""
    return headline(result).partition(": `")[0].partition(" (small")[0]


def description(result: Result) -> str:
    """The whole report on one result."""
    return "\n".join([title(result), *body(result)])


def body(result: Result) -> list[str]:
    native, location = result.native, place(result)
    lines = _rows([("claim", result.theorem), *(("assuming", x) for x in result.assumptions)])
    if found := result.counterexample:
        outcomes = [("exact", found.exact), ("expected", found.expected), ("actual", found.actual)]
        lines += _rows([*_inputs(found), *outcomes, ("native", _replay(found, native.skipped))])
        lines += _traces(found)
    if found := native.mismatch:
        outcomes = [("formula", found.expected), ("native", found.actual)]
        lines += _rows([*_inputs(found), *outcomes, ("compiled", native.optimisation)])
        lines += _traces(found)
    if location:
        lines += _rows([("at", str(location)), ("", source_line(location))])
    return [printable(line) for line in lines + _rows([("reproduce", result.command)])]


def _replay(found: Counterexample, skipped: str) -> str:
    if not found.replay:
        return f"not run: {skipped or 'it may not end, or may write out of bounds'}"
    looks_right = found.expected in (found.replay, *found.replay.split(", "))
    if looks_right and found.kind in (Fault.POISON, Fault.UNDEFINED):
        return f"{found.replay}; right by luck, which an optimiser need not keep"
    return found.replay


def argument_text(argument: Argument) -> str:
    if argument.state:
        return argument.state
    type, value, width = argument.type, argument.value, concrete(argument.type.width)
    notes = [f"0x{value % (1 << width):0{(width + 3) // 4}x}"]
    for name, bound in (("MAX", type.max), ("MIN", type.min)) if abs(value) > 16 else ():
        if abs(offset := value - bound) <= 16 and bound:
            notes.append(f"{name} {'+' if offset > 0 else '-'} {abs(offset)}" if offset else name)
    if len(notes) == 1 and abs(value) > 255 and abs(value).bit_count() == 1:
        notes.append(f"{'-' * (value < 0)}2^{abs(value).bit_length() - 1}")
    return f"{value} ({', '.join(notes)})"


def ranges(numbers: Iterable[int]) -> str:
    """As in "8, 9 to 15 and 64"."""
    runs: list[list[int]] = []
    for number in sorted(set(numbers)):
        if runs and runs[-1][1] == number - 1:
            runs[-1][1] = number
        else:
            runs.append([number, number])
    parts = [str(first) if first == last else f"{first} to {last}" for first, last in runs]
    steps = {b[0] - a[0] for a, b in pairwise(runs)}
    if len(parts) > 8 and len(steps) == 1 and all(first == last for first, last in runs):
        return f"{parts[0]} to {parts[-1]} in steps of {steps.pop()}"
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def counted(count: int, noun: str, plural: str = "") -> str:
    number = f"{count / 1e6:,.1f} million" if count >= 1e6 else f"{count:,}"
    return f"{number} {noun if count == 1 else plural or noun + 's'}"


def _inputs(found: Counterexample) -> list[tuple[str, str]]:
    texts = (f"{each.name}: {each.type} = {argument_text(each)}" for each in found.arguments)
    return [("" if index else "inputs", text) for index, text in enumerate(texts)]


def _rows(rows: Iterable[tuple[str, str]]) -> list[str]:
    return [f"  {label:<10}{text}" for label, text in rows if text]


def _traces(found: Counterexample) -> Iterator[str]:
    for name, steps in found.traces.items():
        yield f"  path through {name}"
        steps = tuple(step for step in steps if " = alloca " not in step.text)
        if len(steps) > _LONGEST_TRACE:
            half = _LONGEST_TRACE // 2
            steps = (*steps[:half], Step(f"... {len(steps) - 2 * half} more ..."), *steps[-half:])
        column = min(72, max((len(step.text) for step in steps if step.value), default=0))
        line = None
        for step in steps:
            if (location := relative(step.location)) and location != line:
                yield f"    ; {location}  {source_line(line := location)}".rstrip()
            yield f"    {step.text:<{column}}  ; {step.value}" if step.value else f"    {step.text}"
