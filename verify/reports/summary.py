"""A run, digested for people: each distinct fault once, and a line for each subject."""

import re
import textwrap
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from verify.checking.results import CrossCheck, Result, Scope, Status
from verify.reports import prose
from verify.reports.places import line_at_fault
from verify.run.tally import Run
from verify.spec.claim import Verdict

MARKS = {Status.PROVED: "+", Status.EXPECTED: "w", Status.UNDECIDED: "?", Status.FAILED: "X"}
_MOST_NAMES = 12
_MOST_NAMES_KEPT = 1000
_MOST_GROUPS = 12
_CONDITIONAL = re.compile(r".*?: for all widths [^,]*, (except )?where ")
_TYPE = re.compile(r"(?<![^_])[iu](?:\d+|[NM])(?![^_])")


def family(result: Result) -> str:
    """What obligations that differ only in their types share: `flag_A_add_B`."""
    letters = iter("AB")
    return _TYPE.sub(lambda _: next(letters, "T"), result.name)


def width_of(type: str) -> int:
    return int(type[1:])


@dataclass
class Finding:
    """One kind of fault from one origin in a subject, at whatever types."""

    first: Result
    number: int
    """The position of the first in the run."""
    count: int = 1
    _names: list[str] = field(default_factory=list)
    _typings: dict[str, dict[tuple[str, ...], list[str]]] = field(default_factory=dict)
    """By family, then by all types but the last: the last types."""

    def __post_init__(self) -> None:
        self._note(self.first)

    def add(self, result: Result) -> None:
        self.count += 1
        if len(self._names) < _MOST_NAMES_KEPT:
            self._names.append(result.name)
        self._note(result)

    def _note(self, result: Result) -> None:
        if result.scope is not Scope.ANY and 0 < len(result.types) == len(
            _TYPE.findall(result.name)
        ):
            rows = self._typings.setdefault(family(result), {})
            rows.setdefault(result.types[:-1], []).append(result.types[-1])

    def others(self) -> tuple[str, list[str]]:
        """A label, and the other obligations: by name if they are few, or else by sets of types."""
        typed = sum(len(last) for rows in self._typings.values() for last in rows.values())
        if self.count > _MOST_NAMES and typed == self.count:
            groups = list(self._groups())
            rest = len(groups) - _MOST_GROUPS
            more = [f"and {prose.counted(rest, 'more such group')}"] * (rest > 0)
            return f"all {self.count:,}", [*map(prose.printable, groups[:_MOST_GROUPS]), *more]
        names = self._names[: 4 * _MOST_NAMES]
        rest = self.count - 1 - len(names)
        text = ", ".join(names) + (f" and {rest:,} more" if rest else "")
        return "also in", [prose.printable(text)] * bool(names)

    def _groups(self) -> Iterator[str]:
        """Rectangles of the grid. Rows with the same columns share one, as do families."""
        families: dict[str, list[str]] = {}
        for name, rows in self._typings.items():
            if all(first == (*lasts,) for first, lasts in rows.items()):
                same = _types(lasts[0] for lasts in rows.values())
                families.setdefault(f"A = B in {same}", []).append(name)
                continue
            firsts: dict[str, list[str]] = {}
            for first, lasts in rows.items():
                firsts.setdefault(_types(lasts), []).extend(first)
            for last, types in firsts.items():
                text = f"A in {_types(types)}, B in {last}" if types else f"A in {last}"
                families.setdefault(text, []).append(name)
        return (f"{', '.join(names)}: {text}" for text, names in families.items())


def _types(types: Iterable[str]) -> str:
    """As in "{i8 i16 u8..u40}"."""
    runs: list[list[str]] = []
    for type in sorted(set(types), key=lambda type: (type[0], width_of(type))):
        if runs and runs[-1][-1] == f"{type[0]}{width_of(type) - 1}":
            runs[-1].append(type)
        else:
            runs.append([type])
    return "{" + " ".join(f"{run[0]}..{run[-1]}" if run[1:] else run[0] for run in runs) + "}"


@dataclass
class Subject:
    counts: Counter[Status] = field(default_factory=Counter)
    cases: int = 0
    theorems: list[str] = field(default_factory=list)
    """Those that hold for all widths."""
    notes: dict[str, None] = field(default_factory=dict)
    """What qualifies the verdicts."""
    is_lowering: bool = False
    is_partly_general: bool = False
    _swept: set[int] = field(default_factory=set)
    _unproved: set[frozenset[int]] = field(default_factory=set)

    def add(self, result: Result) -> None:
        status, general = result.status, result.scope is Scope.ANY
        self.counts[status] += 1
        self.cases += result.native.cases
        self.is_lowering |= bool(result.op)
        if result.scope is Scope.SWEEP:
            widths = frozenset(map(width_of, result.types))
            self._swept |= widths
            if status is not Status.PROVED:
                self._unproved.add(widths)
        if general and status is Status.PROVED:
            self.theorems.append(f"{result.name}: {result.theorem}")
        self.is_partly_general |= general and status is not Status.PROVED
        assumed = dict.fromkeys(f"assuming {each}" for each in result.assumptions)
        if result.scope is Scope.SWEEP and self.notes and assumed.keys() - self.notes.keys():
            assumed = {"and the like at the other types; --format json has each": None}
        self.notes |= assumed
        if result.passed and not general and result.native.skipped not in ("", "turned off"):
            self.notes[f"no native check: {result.native.skipped}"] = None

    @property
    def word(self) -> str:
        if self.counts[Status.FAILED]:
            return "FAILED"
        return "UNDECIDED" if self.counts[Status.UNDECIDED] else "ok"

    @property
    def text(self) -> str:
        parts = [f"{self.counts[status]:,} {status}" for status in Status if self.counts[status]]
        if self._swept:
            parts.append(self._sweep())
        if self.theorems:
            some = " in some cases" * self.is_partly_general
            covered = " that it covers" * any(_CONDITIONAL.match(each) for each in self.theorems)
            parts.append(f"all widths{covered} by a general proof{some}")
        if self.cases:
            parts.append(prose.counted(self.cases, "native case"))
        return ", ".join(parts)

    def _sweep(self) -> str:
        """Every obligation that was not proved has one of the widths that this names."""
        blamed, left = set(), self._unproved
        while left:
            counts = Counter(width for widths in left for width in widths)
            blamed.add(worst := max(counts, key=lambda width: (counts[width], width)))
            left = {widths for widths in left if worst not in widths}
        swept = f"{_widths(self._swept)} by sweep"
        if not blamed:
            return swept
        if blamed == self._swept:
            return f"{swept}: no width is proved throughout"
        return f"{swept}: proved for all but {_widths(blamed)}"


def _widths(widths: set[int]) -> str:
    return f"width{'s' * (len(widths) > 1)} {prose.ranges(widths)}"


class Total(NamedTuple):
    word: str
    text: str

    def __str__(self) -> str:
        return f"{self.word}: {self.text}"


class Summary:
    def __init__(self, run: Run) -> None:
        self.total = total(run)
        self.subjects: dict[str, Subject] = {}
        findings: dict[Hashable, Finding] = {}
        for number, result in enumerate(run):
            if result.subject not in self.subjects:
                self.subjects[result.subject] = Subject()
            self.subjects[result.subject].add(result)
            # Whoever asks for one known-wrong obligation wants to see why it is wrong.
            if not result.passed or (len(run) == 1 and result.counterexample):
                key = result.subject, prose.kind(result), result.status, _origin(result)
                if key in findings:
                    findings[key].add(result)
                else:
                    findings[key] = Finding(result, number)
        self.findings = sorted(findings.values(), key=lambda each: not each.first.failed)
        for name in run.swept.keys() & self.subjects.keys():
            self.subjects[name].is_partly_general = True
            self.subjects[name].notes[f"swept instead: {run.swept[name]}"] = None


def _origin(result: Result) -> Hashable:
    """Faults from one origin are told once. Without debug information, names are all we have."""
    is_python = result.location and result.location.file.endswith(".py")
    return line_at_fault(result) or (result.failed and not is_python and family(result))


def total(run: Run) -> Total:
    proved, refuted, undecided = (f"{run.verdicts[each]:,} {each}" for each in Verdict)
    if expected := run.statuses[Status.EXPECTED]:
        is_all = expected == run.verdicts[Verdict.REFUTED]
        refuted += " as expected" if is_all else f" ({expected:,} as expected)"
    passed_over = sum(map(len, run.passed_over.values()))
    extras = {
        f"{run.not_covered:,} not covered": run.not_covered,
        f"{prose.counted(passed_over, 'function')} passed over": passed_over,
        prose.counted(run.native_cases, "native case"): run.native_cases,
        prose.counted(run.native_mismatches, "native mismatch", "native mismatches"): (
            run.native_mismatches
        ),
    }
    parts = [proved, refuted, undecided, *filter(extras.get, extras)]
    if checked := run.cross_checks.total():
        parts.append(f"cvc5 confirmed {run.cross_checks[CrossCheck.CONFIRMED]:,} of {checked:,}")
        parts.append(prose.counted(run.cross_checks[CrossCheck.DISAGREED], "disagreement"))
    word = {0: "PASS", 1: "FAIL", 3: "UNDECIDED"}[run.exit_status]
    shard = " (shard {} of {})".format(*run.shard) if run.shard else ""
    return Total(word, f"{', '.join(parts)}, in {run.seconds:.1f} s{shard}")


def finding_lines(finding: Finding) -> list[str]:
    """Its first result in full, then the others."""
    label, texts = finding.others()
    lines = [line for text in texts for line in textwrap.wrap(text, 88)]
    others = (f"  {'' if index else label:<9} {line}" for index, line in enumerate(lines))
    return [*prose.body(finding.first), *others]
