"""Random IR functions: branches, memory, flags, intrinsics and odd widths.

Each is lifted, and then its bit-vector formula, its integer form, direct evaluation and the JIT
must all agree. For a long run: python tests/random_ir.py FIRST_BATCH BATCHES
"""

import ctypes
import os
import sys
import time
from functools import cache, partial
from random import Random

from verify.checking.differential import predicted
from verify.checking.from_python import read_result
from verify.checking.programs import IrProgram
from verify.ir.module import Module
from verify.ir.source import canonical
from verify.lift.calls import Call
from verify.native import runtime
from verify.native.jit import Library
from verify.run.pool import in_workers
from verify.solve.goals import Goal
from verify.solve.session import shared
from verify.spec.claim import Value
from verify.terms import graph
from verify.terms.build import all_of, equal
from verify.terms.evaluate import evaluate_all

BATCH = 50
WIDTHS = [1, 2, 3, 7, 8, 8, 9, 16, 24, 32, 32, 33, 64, 64, 65, 128]
FLAGS = {
    **dict.fromkeys(["add", "sub", "mul", "shl"], ("nuw", "nsw", "nuw nsw")),
    **dict.fromkeys(["udiv", "sdiv", "lshr", "ashr"], ("exact",)),
    **dict.fromkeys(["urem", "srem", "and", "xor"], ("",)),
    "or": ("disjoint",),
}
PREDICATES = ["eq", "ne", *(sign + test for sign in "su" for test in ("lt", "le", "gt", "ge"))]
BINARY = ["min", "max", "add.sat", "sub.sat", "shl.sat"]


class Writer:
    def __init__(self, random):
        self.random, self.lines, self.count = random, [], 0
        self.widths = random.sample(WIDTHS, 2)
        self.values = [(f"%x{i}", random.choice(self.widths)) for i in range(2)]
        self.label = "entry"

    def fresh(self):
        self.count += 1
        return f"v{self.count}"

    def emit(self, text, width=None):
        name = f"%{self.fresh()}"
        self.lines.append(f"{name} = {text}")
        if width:
            self.values.append((name, width))
        return name

    def flag(self, *choices):
        return self.random.choice(choices) if self.random.random() < 0.25 else ""

    def value(self, width):
        pick = self.random
        if pick.random() < 0.25:
            top = 1 << (width - 1)
            number = pick.choice(
                [0, 1, -1, top, top - 1, pick.randrange(width), pick.getrandbits(width)]
            )
            return str(number % (2 * top))
        name, own = pick.choice(self.values[-5:])
        if own > width:
            return self.emit(f"trunc {self.flag('nuw', 'nsw')} i{own} {name} to i{width}")
        if own < width:
            cast = pick.choice(["sext", f"zext {self.flag('nneg')}"])
            return self.emit(f"{cast} i{own} {name} to i{width}")
        return name

    def condition(self):
        w = self.random.choice(self.widths)
        test = f"{self.flag('samesign')} {self.random.choice(PREDICATES)}"
        return self.emit(f"icmp {test} i{w} {self.value(w)}, {self.value(w)}", 1)

    def arithmetic(self, w):
        op = self.random.choice(list(FLAGS))
        self.emit(f"{op} {self.flag(*FLAGS[op])} i{w} {self.value(w)}, {self.value(w)}", w)

    def select(self, w):
        self.emit(f"select i1 {self.condition()}, i{w} {self.value(w)}, i{w} {self.value(w)}", w)

    def overflow(self, w):
        name = self.random.choice("su") + self.random.choice(["add", "sub", "mul"])
        operands = f"i{w} {self.value(w)}, i{w} {self.value(w)}"
        pair = self.emit(f"call {{i{w}, i1}} @llvm.{name}.with.overflow.i{w}({operands})")
        for index, width in enumerate((w, 1)):
            self.emit(f"extractvalue {{i{w}, i1}} {pair}, {index}", width)

    def intrinsic(self, w):
        pick, sign = self.random, self.random.choice("su")
        a, b, c = (f"i{w} {self.value(w)}" for _ in range(3))
        calls = [f"{sign}{name}.i{w}({a}, {b})" for name in BINARY]
        calls += [f"{name}.i{w}({a}, i1 {pick.getrandbits(1)})" for name in ("abs", "ctlz", "cttz")]
        calls += [f"{name}.i{w}({a}, {b}, {c})" for name in ("fshl", "fshr")]
        calls += [f"{sign}mul.fix.sat.i{w}({a}, {b}, i32 0)"]
        calls += [f"{name}.i{w}({a})" for name in ("ctpop", "bitreverse") if w <= 16]
        calls += [f"bswap.i{w}({a})"] * (w % 16 == 0) + [f"{sign}cmp.i{w}.i{w}({a}, {b})"] * (w > 1)
        self.emit(f"call i{w} @llvm.{pick.choice(calls)}", w)

    def freeze(self, w):
        self.emit(f"freeze i{w} {self.value(w)}", w)

    def memory(self, w):
        stored, loaded = (self.random.choice([8, 16, 32, 64]) for _ in range(2))
        to, at = (
            f"getelementptr inbounds i8, ptr %slot, i64 {self.random.randrange(9)}" for _ in "ab"
        )
        self.lines.append(f"store i{stored} {self.value(stored)}, ptr {self.emit(to)}, align 1")
        self.emit(f"load i{loaded}, ptr {self.emit(at)}, align 1", loaded)

    def guard(self, w):
        self.label = self.fresh()
        self.lines += [
            f"br i1 {self.condition()}, label %trap, label %{self.label}",
            f"{self.label}:",
        ]

    def diamond(self, w):
        arms, join, incoming = [self.fresh(), self.fresh()], self.fresh(), []
        self.lines.append(f"br i1 {self.condition()}, label %{arms[0]}, label %{arms[1]}")
        for self.label in arms:
            known = list(self.values)
            self.lines.append(f"{self.label}:")
            self.steps(self.random.randrange(3))
            incoming.append(f"[{self.value(w)}, %{self.label}]")
            self.lines.append(f"br label %{join}")
            self.values = known
        self.label = join
        self.lines.append(f"{join}:")
        self.emit(f"phi i{w} {', '.join(incoming)}", w)

    def steps(self, count):
        kinds = [self.arithmetic, self.select, self.overflow, self.intrinsic]
        kinds += [self.freeze, self.memory, self.guard, self.diamond]
        for step in self.random.choices(kinds, [10, 2, 2, 4, 0.5, 2, 0.7, 2], k=count):
            step(self.random.choice(self.widths))

    def function(self, symbol):
        parameters = ", ".join(f"i{width} {name}" for name, width in self.values)
        self.steps(self.random.randint(1, 5))
        name, width = self.values[-1]
        head = [
            f"define i{width} @{symbol}({parameters}) {{",
            "entry:",
            "%slot = alloca i128, align 16",
        ]
        head.append(f"store i128 {self.random.getrandbits(128)}, ptr %slot")
        tail = [f"ret i{width} {name}", "trap:", "call void @llvm.trap()", "unreachable", "}"]
        return "\n".join([*head, *self.lines, *tail, ""])


@cache
def caller(first, second, result):
    """Calls a function pointer on two 16-byte slots, and leaves its result in a third."""
    slots = (f"%s{i} = getelementptr i128, ptr %context, i64 {i}" for i in range(4))
    text = f"""{runtime.DECLARATIONS}
        define void @call(ptr %context) {{
          {" ".join(slots)}
          %status = load i8, ptr @verify.status
          %escaped = icmp ne i8 %status, 0
          br i1 %escaped, label %done, label %call
        call:
          %f = load ptr, ptr %s0, align 1
          %a = load i{first}, ptr %s1, align 1
          %b = load i{second}, ptr %s2, align 1
          %r = call i{result} %f(i{first} %a, i{second} %b)
          store i{result} %r, ptr %s3, align 1
          br label %done
        done:
          ret void
        }}"""
    library = Library(text, runtime.exports())
    status = ctypes.c_uint8.from_address(runtime.exports()["verify.status"])
    run = partial(runtime.runtime().function("guarded", 2), library.address("call"))

    def call(address, a, b, keep=library):
        words = (address | a << 128 | b << 256).to_bytes(64, "little")
        context = ctypes.create_string_buffer(words)
        run(ctypes.addressof(context))
        return status.value, int.from_bytes(context.raw[48:64], "little") % (1 << result)

    return call


def disagreement(module, function, address, random):
    graph.forget()
    widths = [each.type.width for each in function.parameters]
    inputs = [graph.variable(f"x{i}", w, random.random() < 0.5) for i, w in enumerate(widths)]
    call = Call(module, function, [Value(x) for x in inputs], partial(read_result, False))
    model = IrProgram(call).model(0)
    formula = predicted(model, graph.TRUE)

    def some_value(width):
        base = random.choice([0, 0, 1 << (width - 1), random.getrandbits(width)])
        return (base + random.choice([0, 1, -1, random.randrange(width)])) % (1 << width)

    points = [{x: some_value(x.width) for x in inputs} for _ in range(12)]
    roots = [*model.outcome.terms(), *inputs]
    values = evaluate_all([*formula.terms(), *roots], points)
    (bits, poison, _), native = formula.values[0], caller(*widths, function.returns.width)
    for index, point in enumerate(points):
        if not values[formula.undefined][index]:
            status, result = native(address, *point.values())
            promised = not status and not values[poison][index]
            if status != values[formula.trap][index] or (
                promised and result != values[bits][index]
            ):
                return f"native code gives {result} (status {status}) at {point}"
    # At one point, both formulas must admit the evaluated outcome.
    outcome = all_of(equal(term, term.like(values[term][0])) for term in roots)
    if shared().holds(outcome, points[:1]) != [True]:
        return f"Z3 evaluates it otherwise at {points[0]}"
    *_, query = (query for query in Goal(outcome) if query.logic == "QF_LIA")
    if shared().check(query.script, [], 20_000, time.monotonic() + 5).status == "unsat":
        return f"the integer form excludes its outcome at {points[0]}"
    return None


def disagreements(batch):
    """Among the functions of one seeded batch, with their text. Every other batch is optimised."""
    random = Random(batch)
    texts = {f"f{i}": Writer(random).function(f"f{i}") for i in range(BATCH)}
    whole = "\n".join(texts.values())
    module = Module(canonical(whole.encode(), "random.ll").text)
    library = Library(whole, {}, level=2 * (batch % 2))
    for name, text in texts.items():
        if found := disagreement(
            module, module.function(f"@{name}"), library.address(name), random
        ):
            yield f"batch {batch}:\n{text}{found}\n"


def findings(batches, workers=1):
    """A list for each batch. LLVM may abort on valid IR, which costs only that batch."""

    def crashed(batch, cause):
        return [f"batch {batch}: {cause}\n"]

    return in_workers(lambda batch: list(disagreements(batch)), batches, crashed, workers, 120)


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    for done, found in enumerate(findings(range(first, first + count), os.process_cpu_count()), 1):
        print(*found, sep="\n", end="", flush=True)
        if done % 200 == 0 or done == count:
            print(f"{done * BATCH} functions done", flush=True)
