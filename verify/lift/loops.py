"""Two ways through a loop: unrolled up to a bound, or cut to one arbitrary iteration."""

from typing import NamedTuple, Protocol

from verify.errors import Unsupported
from verify.ir.flow import Loop
from verify.ir.model import Instruction, Int
from verify.lift import memory
from verify.lift.state import Carried, Contents, LoopCut, State
from verify.lift.values import Datum, integer, merged
from verify.spec.claim import Value
from verify.terms.build import all_of, any_of
from verify.terms.graph import FALSE, Term, fresh

_LARGEST_CARRIED = 32


class Edge(NamedTuple):
    guard: Term
    memory: dict[int, Contents]
    values: list[Datum]


class Runner(Protocol):
    state: State
    values: dict[str, Datum]
    pending: dict[str, list[Edge]]

    def run(self, items: list[str | Loop]) -> None: ...
    def enter(self, label: str) -> list[Datum]: ...
    def phis(self, label: str) -> list[Instruction]: ...


def run(frame: Runner, loop: Loop) -> None:
    if loop.header in frame.pending:
        frame.state.has_loops = True
        if frame.state.unroll is None:
            _cut(frame, loop)
        else:
            _unroll(frame, loop, frame.state.unroll)


def _unroll(frame: Runner, loop: Loop, bound: int) -> None:
    last: dict[str, Datum] = {}
    for _ in range(bound + 1):
        if loop.header not in frame.pending:
            break
        entered = any_of(edge.guard for edge in frame.pending[loop.header])
        frame.run(loop.body)
        for name in loop.escaping:
            if name in frame.values:
                last[name] = merged(entered, frame.values[name], last.get(name, frame.values[name]))
    frame.state.exceeded |= any_of(edge.guard for edge in frame.pending.pop(loop.header, []))
    frame.values.update(last)


def _cut(frame: Runner, loop: Loop) -> None:
    state = frame.state
    incoming = list(map(integer, frame.enter(loop.header)))
    entry = Edge(state.guard, state.memory, [])
    visible = {name: value for name, value in frame.values.items() if isinstance(value, Value)}
    visible |= dict(_scalars(state, entry.memory))
    earlier = len(state.cuts)
    # Trial runs find the objects that the body writes.
    written: list[int] = []
    while True:
        saved, pending = state.saved(), {label: list(e) for label, e in frame.pending.items()}
        state.guard = entry.guard
        first = incoming + [_carried(state, entry.memory, number) for number in written]
        current = [Value(fresh("loop", v.bits.width), fresh("loop", 1)) for v in first]
        start, chosen = dict(entry.memory), len(state.choices)
        for number, value in zip(written, current[len(incoming) :], strict=True):
            data = memory.encoded(state, value, Int(value.bits.width))
            start[number] = Contents(tuple(data), start[number].alive)
        frame.pending[loop.header] = [Edge(entry.guard, start, list(current[: len(incoming)]))]
        frame.run(loop.body)
        if loop.header not in frame.pending:
            frame.pending[loop.header] = [Edge(FALSE, start, list(current[: len(incoming)]))]
        following = list(map(integer, frame.enter(loop.header)))
        if any(state.memory[number].alive is not start[number].alive for number in start):
            raise Unsupported("an object's lifetime spans iterations of a loop")
        changed = [n for n in start if state.memory[n] != start[n] and n not in written]
        changed = [number for number in changed if start[number].alive is not FALSE]
        if not changed:
            break
        written += changed
        state.restore(saved)
        frame.pending = pending
    following += [_carried(state, state.memory, number) for number in written]
    names = [phi.name for phi in frame.phis(loop.header)]
    names += [state.allocations[number].name for number in written]
    rows = zip(names, first, current, following, strict=True)
    carried = [Carried(name, _settled(state, a), b, _settled(state, c)) for name, a, b, c in rows]
    inner = (each.current for cut in state.cuts[earlier:] for each in cut.carried)
    transient = [*state.choices[chosen:], *(term for value in inner for term in value[:2])]
    conditions = entry.guard, state.guard, state.undefined
    state.cuts.append(LoopCut(loop.header, *conditions, carried, visible, earlier, transient))


def _carried(state: State, objects: dict[int, Contents], number: int) -> Value:
    """An object goes round as one value, so a poison byte makes all of it poison."""
    value, data = _contents(state, objects, number), objects[number].bytes
    if state.is_source:
        whole = all_of(byte[0].poison if isinstance(byte, tuple) else FALSE for byte in data)
        state.doubt_if(value.poison & ~whole, "a loop writes to an object that is partly poison")
    return value


def _contents(state: State, objects: dict[int, Contents], number: int) -> Value:
    data = objects[number].bytes
    if len(data) > _LARGEST_CARRIED:
        raise Unsupported(f"a loop writes to an object of more than {_LARGEST_CARRIED} bytes")
    return integer(memory.decoded(state, data, Int(8 * len(data))))


def _scalars(state: State, objects: dict[int, Contents]) -> list[tuple[str, Value]]:
    """Local variables that hold one integer, as unoptimised code keeps them."""
    found = []
    for number, contents in objects.items():
        if contents.bytes and isinstance(byte := contents.bytes[0], tuple):
            if isinstance(byte[0], Value) and byte[0].bits.width == 8 * len(contents.bytes):
                found.append((state.allocations[number].name, _contents(state, objects, number)))
    return found


def _settled(state: State, value: Value) -> Value:
    """A carried value can't be undef: a source gets a better value, a subject a worse one."""
    if value.undefs and not state.is_source:
        return Value(value.bits, ~FALSE)
    return Value(value.bits, value.poison)
