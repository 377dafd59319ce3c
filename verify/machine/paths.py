"""Follows every path through a function, and gathers what they do into one outcome."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import NamedTuple

from verify.errors import Unsupported
from verify.lift.calls import Call
from verify.machine.abi import Frame
from verify.machine.decode import Instruction, decode
from verify.machine.elf import ObjectFile
from verify.machine.outside import HELPERS, STACK_SMASHED, Helper, usually_never_returns
from verify.machine.pcode import Execution
from verify.machine.state import State, World, initial_state
from verify.machine.words import Cells, based
from verify.spec.claim import Outcome, Value
from verify.terms.build import any_of, binary, is_zero, ite
from verify.terms.graph import FALSE, TRUE, Term, const

MOST_REPEATS = 130
MOST_INSTRUCTIONS = 10_000


class Executed(NamedTuple):
    guard: Term
    offset: int
    text: str
    written: dict[str, Term]
    faults: list[tuple[str, Term]]


class _Stranger(NamedTuple):
    """An unknown function or variable. Every path from its use on must signal."""

    guard: Term
    reason: str
    """Why the function is undecided if one doesn't."""


@dataclass
class _Path:
    state: State
    address: Term
    guard: Term = TRUE
    taken: frozenset[Term] = frozenset()
    visits: Counter[int] = field(default_factory=Counter)
    stranger: _Stranger | None = None
    first_call: str = ""


class Lifted:
    def __init__(
        self, file: ObjectFile, name: str, call: Call, noreturn: Callable[[str], bool]
    ) -> None:
        """`noreturn` tells which symbols are stated never to return."""
        self.world = world = World(file)
        self.frame = Frame(world, call)
        self.start = file.symbols[name].offset
        self.steps: list[Executed] = []
        self.stuck: dict[str, Term] = {}
        """Where a path could not be followed, by reason."""
        self.handlers: dict[int, str] = {}
        """The functions whose call was taken for a signal."""
        self.signals: list[tuple[str, Term]] = []
        """On each path that signals by a call, the first outside function that it calls."""
        self.helpers: dict[int, str] = {}
        self._noreturn = noreturn
        self._names = {s.offset: n for n, s in file.symbols.items() if n != name and noreturn(n)}
        self._decode = cache(partial(decode, file))
        self._trap = FALSE
        state = initial_state(world, self.frame.registers)
        if not world.target.link:
            state.store(state[world.target.stack_pointer], self.frame.return_address)
        self._returns: list[tuple[Term, Outcome]] = []
        self._waiting = [_Path(state.copy(), world.at(self.start))]
        while self._waiting:
            if len(self.steps) > MOST_INSTRUCTIONS:
                raise Unsupported(f"its paths take more than {MOST_INSTRUCTIONS:,} instructions")
            path = self._waiting.pop()
            try:
                self._advance(path)
            except Unsupported as reason:
                self._give_up(path, str(reason))
        self.outcome = self._merged(state)

    def _give_up(self, path: _Path, reason: str) -> None:
        guard = path.guard
        if path.stranger:
            guard, reason = path.stranger
        self.stuck[reason] = self.stuck.get(reason, FALSE) | guard

    def _advance(self, path: _Path) -> None:
        file, (base, offset) = self.world.file, based(path.address)
        if path.address is self.frame.return_address:
            self._return(path)
        elif base is not self.world.image:
            raise Unsupported("it jumps to a computed address")
        elif offset in self._names:
            self._signal(path, offset, self._names[offset])
        elif offset in file.outside:
            self._call(path, offset, file.outside[offset])
        elif (instruction := self._decode(offset)).traps:
            self._record(path, offset, instruction.text)
            self._trap |= path.guard
        else:
            path.visits[offset] += 1
            if path.visits[offset] > MOST_REPEATS:
                raise Unsupported(f"a loop may run more than {MOST_REPEATS} times")
            try:
                self._execute(path, instruction)
            except Unsupported as reason:
                raise Unsupported(
                    f"`{instruction.text}` at {file.describe(offset)}: {reason}"
                ) from None

    def _execute(self, path: _Path, instruction: Instruction) -> None:
        state, target = path.state, self.world.target
        done = Execution(state, instruction)
        if name := state.unknown_read:
            reason = f"it reads {name}, whose contents are unknown"
            path.stranger = path.stranger or _Stranger(path.guard, reason)
        if target.link and state.stack_depth % 16:
            raise Unsupported("it misaligns the stack")
        # A signal handler may overwrite anything below the red zone, at any time.
        state.memory[self.world.stack].forget_below(state.stack_depth - target.red_zone)
        self._record(
            path,
            instruction.offset,
            instruction.text,
            self._written(state, instruction),
            done.faults,
        )
        exits = [(to, when) for to, when in done.exits.items() if ~when not in path.taken]
        if len(exits) == 1:
            path.address = exits[0][0]
            self._waiting.append(path)
            return
        for to, when in exits:
            fork = replace(path, state=state.copy(), address=to, visits=path.visits.copy())
            fork.guard, fork.taken = path.guard & when, path.taken | {when}
            self._waiting.append(fork)

    def _written(self, state: State, instruction: Instruction) -> dict[str, Term]:
        """The flags that it sets, and the widest part of each general register."""
        target, processor = self.world.target, self.world.processor
        outputs = {each.output for each in instruction.operations}
        written = {}
        for name in (*target.general, *target.flags):
            start = processor.registers[name].offset
            parts = [p for p in outputs if p and p.space == "register" and p.offset == start]
            if parts:
                widest = max(parts)
                written[processor.names.get(widest, name)] = state.registers.read(
                    start, widest.size
                )
        return written

    def _record(
        self,
        path: _Path,
        offset: int,
        text: str,
        written: dict[str, Term] | None = None,
        faults: list[tuple[str, Term]] | None = None,
    ) -> None:
        if faults and path.stranger:
            raise Unsupported(faults[0][0])
        self.steps.append(Executed(path.guard, offset, text, written or {}, faults or []))

    def _return(self, path: _Path) -> None:
        if path.stranger:
            raise Unsupported("it returns")
        state = path.state
        self._record(path, -1, "(returns)", faults=list(self.frame.breaches(state)))
        self._returns.append((path.guard, self.frame.outcome(state.__getitem__, state.load)))

    def _signal(self, path: _Path, offset: int, name: str) -> None:
        self._record(path, offset, "(never returns)")
        self.handlers[offset] = name
        self.signals.append((path.first_call or name, path.guard))
        self._trap |= path.guard

    def _call(self, path: _Path, offset: int, name: str) -> None:
        if name == STACK_SMASHED:
            raise Unsupported("it may overwrite the stack protector's canary")
        if self._noreturn(name) or usually_never_returns(name):
            self._signal(path, offset, name)
            return
        state, target = path.state, self.world.target
        if target.link:
            path.address = state[target.link]
        else:
            top = self.world.stack + const(state.stack_depth, 64)
            path.address, state[target.stack_pointer] = state.load(top, 8), top + const(8, 64)
        if name in HELPERS:
            self._divide(path, offset, HELPERS[name])
            self.helpers[offset] = name
        else:
            self._record(path, offset, "(unknown)")
            reason = f"it calls {name}, which is unknown (if it never returns, see --noreturn)"
            path.stranger = path.stranger or _Stranger(path.guard, reason)
            path.first_call = path.first_call or name
            self._clobber(state)
            state.memory = {base: Cells(self.world.words) for base in state.memory}
        self._waiting.append(path)

    def _divide(self, path: _Path, offset: int, helper: Helper) -> None:
        state, target, words = path.state, self.world.target, self.world.words
        if state.stack_depth % 16:
            raise Unsupported("it calls a division helper with the stack misaligned")
        given = [state[name] for name in target.arguments[:5]]
        a, b = words.join(given[:2]), words.join(given[2:4])
        faults = [("division by zero", is_zero(b))]
        if helper.stored:
            if trespass := state.trespass(given[4], 16, writes=True):
                faults.append((trespass, TRUE))
            state.store(given[4], binary(helper.stored, a, b))
        self._clobber(state)
        result = binary(helper.result, a, b)
        written = {
            name: words.slice(result, 64 * i, 64) for i, name in enumerate(target.results[:2])
        }
        for name, word in written.items():
            state[name] = word
        self._record(path, offset, f"({helper.result})", written, faults)

    def _clobber(self, state: State) -> None:
        """Forget all that a callee need not keep."""
        target = self.world.target
        kept = {name: state[name] for name in (*target.preserved, target.stack_pointer)}
        state.memory[self.world.stack].forget_below(state.stack_depth)
        state.registers = Cells(self.world.words)
        for name, word in kept.items():
            state[name] = word
        for flag in target.flags:
            state.scramble(flag)

    def _merged(self, entry: State) -> Outcome:
        outcomes = self._returns or [(TRUE, self.frame.outcome(entry.__getitem__, entry.load))]
        merged = outcomes[-1][1]
        for guard, outcome in outcomes[-2::-1]:
            pairs = zip((outcome.flag, *outcome.values), (merged.flag, *merged.values), strict=True)
            flag, *values = (
                Value(ite(guard, a.bits, b.bits), ite(guard, a.poison, b.poison)) for a, b in pairs
            )
            merged = Outcome(tuple(values), flag)
        undefined = any_of(step.guard & when for step in self.steps for _, when in step.faults)
        return replace(merged, trap=self._trap, undefined=undefined)
