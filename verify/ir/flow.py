"""Control flow as nested loops, in an order where each block comes after those that lead to it."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

from verify.errors import Unsupported
from verify.ir.model import Function

DEEPEST_LOOPS = 16


@dataclass
class Loop:
    header: str
    body: list[str | Loop]
    """Starts with the header."""
    escaping: list[str]
    """The values that are defined inside and used outside."""


_schedules: WeakKeyDictionary[Function, list[str | Loop]] = WeakKeyDictionary()


def schedule(function: Function) -> list[str | Loop]:
    if len(function.blocks) == 1:
        return list(function.blocks)
    if function not in _schedules:
        order = _reverse_postorder(function)
        _schedules[function] = _nested(function, order, _loops(function, order), 0)
    return _schedules[function]


def successors(function: Function, label: str) -> tuple[str, ...]:
    return function.blocks[label][-1].labels


def _reverse_postorder(function: Function) -> list[str]:
    entry = next(iter(function.blocks))
    done, seen, stack = [], {entry}, [(entry, list(successors(function, entry)))]
    while stack:
        _, waiting = stack[-1]
        if not waiting:
            done.append(stack.pop()[0])
        elif (successor := waiting.pop()) not in seen:
            seen.add(successor)
            stack.append((successor, list(successors(function, successor))))
    return done[::-1]


def _loops(function: Function, order: list[str]) -> dict[str, set[str]]:
    """The blocks of each loop, by header."""
    position = {label: index for index, label in enumerate(order)}
    predecessors: dict[str, list[str]] = {label: [] for label in order}
    for label in order:
        for successor in successors(function, label):
            predecessors[successor].append(label)
    loops = {}
    for header in order:
        if waiting := [p for p in predecessors[header] if position[p] >= position[header]]:
            inside = loops[header] = {header}
            while waiting:
                if (label := waiting.pop()) not in inside:
                    if position[label] < position[header]:
                        raise Unsupported(f"the loop at {header} has more than one way in")
                    inside.add(label)
                    waiting += predecessors[label]
    return loops


def _nested(
    function: Function, order: list[str], loops: dict[str, set[str]], depth: int
) -> list[str | Loop]:
    if depth > DEEPEST_LOOPS:
        raise Unsupported(f"loops are nested more than {DEEPEST_LOOPS} deep")
    items: list[str | Loop] = []
    placed: set[str] = set()
    for label in order:
        if label in placed:
            continue
        if label not in loops or (depth and label == order[0]):
            items.append(label)
            continue
        inside = loops[label]
        placed |= inside
        body = _nested(function, [each for each in order if each in inside], loops, depth + 1)
        items.append(Loop(label, body, _escaping(function, inside)))
    return items


def _escaping(function: Function, inside: set[str]) -> list[str]:
    used = {
        operand.value
        for label, block in function.blocks.items()
        if label not in inside
        for instruction in block
        for operand in instruction.operands
        if isinstance(operand.value, str)
    }
    blocks = (block for label, block in function.blocks.items() if label in inside)
    return [each.name for block in blocks for each in block if each.name in used]
