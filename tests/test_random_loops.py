"""What induction concludes about random nested loops, against running them to their end."""

from functools import partial
from itertools import product
from random import Random

import pytest

from verify.checking.from_python import read_result
from verify.checking.induction import summarise
from verify.checking.problems import Problem
from verify.checking.programs import IrProgram
from verify.errors import Unsupported
from verify.ir.module import Module
from verify.ir.source import canonical
from verify.lift.calls import Call
from verify.solve.ladder import Budget, search
from verify.spec.claim import Input, Value
from verify.spec.types import IntType
from verify.terms import graph
from verify.terms.build import all_of, equal
from verify.terms.evaluate import evaluate

LONGEST = 10
"""A three-bit measure can't fall more often than this."""
PREDICATES = ("ult", "ule", "slt", "ugt", "ne", "ne", "ult")


def nested_loops(random):
    pick = random.choice

    def step(name, counter, values):
        if random.random() < 0.7:
            return f"{name} = add i3 {counter}, {pick((1, 1, 1, -1, 2))}"
        return f"{name} = {pick(('add', 'sub', 'xor', 'or'))} i3 {counter}, {pick(values)}"

    given = ["%a", "%b", "0", "1", str(random.randrange(8))]
    outer = [*given, "%i", "%n", "%n"]
    inner = [*outer, "%k", "%k", "%k.next", "%k.next"]
    return f"""define {{i3, i3, i3}} @f(i3 %a, i3 %b) {{
      entry: br label %outer
      outer: %i = phi i3 [{pick(given)}, %entry], [%i.next, %next]
        %s = phi i3 [{pick(given)}, %entry], [%s.next, %next]
        {step("%n", "%i", given)} br label %inner
      inner: %k = phi i3 [{pick(outer)}, %outer], [%k.next, %inner] {step("%k.next", "%k", outer)}
        %more = icmp {pick(PREDICATES)} i3 %k, {pick(outer)} br i1 %more, label %inner, label %next
      next: {step("%i.next", "%i", inner)} %s.next = add i3 %s, {pick(inner)}
        %again = icmp {pick(PREDICATES)} i3 %i, {pick(inner)}
        br i1 %again, label %outer, label %done
      done: %x = insertvalue {{i3, i3, i3}} poison, i3 %i, 0
        %y = insertvalue {{i3, i3, i3}} %x, i3 %k, 1 %z = insertvalue {{i3, i3, i3}} %y, i3 %s, 2
        ret {{i3, i3, i3}} %z
    }}"""


def is_summarised(seed):
    graph.forget()
    text = nested_loops(Random(seed))
    module = Module(canonical(text.encode(), "loops.ll").text)
    inputs = tuple(Input.numbered(i, "x", IntType(3, False)) for i in range(2))
    arguments = [Value(each.bits) for each in inputs]
    program = IrProgram(Call(module, module.function("@f"), arguments, partial(read_result, False)))
    budget = Budget(float(2**40))
    try:
        attempt, known, _ = summarise(Problem(inputs, program), budget)
    except Unsupported:
        return False
    run, cut = program.model(LONGEST), attempt.subject.outcome
    for row in Random(seed).sample(list(product(range(8), repeat=2)), 12):
        point = dict(zip((each.bits for each in inputs), row, strict=True))
        values = evaluate([run.exceeded, *run.outcome.terms()], point)
        assert not values[run.exceeded], f"said to end at {row}:\n{text}"
        point |= {
            a.bits: values[b.bits] for a, b in zip(cut.values, run.outcome.values, strict=True)
        }
        here = all_of(equal(term, term.like(value)) for term, value in point.items())
        assert not search(known & here, budget).impossible, f"excluded at {row}:\n{text}"
    return True


@pytest.mark.parametrize("first", [0, 10])
def test_a_summary_admits_every_real_run(first):
    assert [seed for seed in range(first, first + 10) if is_summarised(seed)]
