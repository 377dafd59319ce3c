from random import Random

import pytest

import verify
from verify.checking.from_python import pose, type_count
from verify.checking.width_cases import cases, symbolic_types
from verify.language.definitions import DEFINED, Strategy, Types
from verify.run.request import Request
from verify.run.targets import Loader
from verify.terms.evaluate import evaluate_all
from verify.terms.graph import const, node, variable, walk
from verify.terms.numbers import from_linear, instantiate

ADDER = """
    from verify import Type, Types, add, overflowing, require, strategy

    @strategy(ops=[add], types=Types.SIGNED)
    def adder(a, b):
        result, overflow = overflowing(add, a, b)
        {}
        return result, overflow
"""


def general(write, line, **options):
    return verify.check(
        write("adder.py", ADDER.format(line)), widths="any", fuzz=0, **options
    ).results


def test_crystal_is_proved_for_all_widths():
    run = verify.check("crystal.bias", "crystal.extra_bit", "crystal.mul", widths="any")
    assert [(each.verdict, each.scope) for each in run] == [("proved", "any")] * 20


@pytest.mark.parametrize(("line", "smallest"), [
    ("if a.width == 37: overflow = False", "i37"),
    ("if a.width > 200: overflow = ~overflow", "i201"),
    ("if a.width % 7 == 3 and a.width > 5: result += 1", "i10"),
    ("overflow |= Type(1, False)(a.width) & (a.width > 2)", "i3"),
    ("require(2 < a.width < 32); overflow |= a.type(5).to(Type(64 - a.width, True)) != 5", "i3"),
    ("if a.width > 205: overflow |= a >> 10 >= 1 << 200", "i212"),
])  # fmt: skip
def test_the_smallest_failing_width_is_found(write, line, smallest):
    (result,) = general(write, line)
    assert (result.verdict, result.types) == ("refuted", (smallest, smallest))


@pytest.mark.parametrize("line", [
    "for _ in range(a.width): pass",
    "overflow &= a.width not in {300}",
    "overflow &= str(a.type) != 'i300'",
    "try: overflow &= int(a.width) != 300\n        except BaseException: pass",
])  # fmt: skip
def test_looking_inside_a_width_falls_back_to_a_sweep(write, line):
    first, *swept = general(write, line)
    assert first.verdict == "undecided"
    assert "sweep" in first.reason
    assert [each.verdict for each in swept] == ["proved"] * 121


def test_conditions_are_part_of_the_theorem(write):
    (result,) = general(write, "require(a.width % 2 == 0 and a.width <= 32)")
    assert result.verdict == "proved"
    assert result.theorem.startswith("for all widths n, where n is even and n <= 32, it signals")


def test_a_sweep_speaks_in_ranges(cli, write):
    write("adder.py", ADDER.format("overflow &= not 9 <= a.width <= 15"))
    done = cli("check", "adder.py", "--widths", "1..40", "--fuzz", 0)
    assert done.returncode == 1
    assert "proved for all but widths 9 to 15" in done.stdout


def at_widths(roots, widths):
    new = {}
    for term in walk(roots):
        width = instantiate(term.width, widths)
        if term.op == "const":
            new[term] = const(instantiate(term.value, widths), width)
        elif term.op == "var":
            new[term] = variable(term.name, width)
        elif term.op in ("zext", "sext", "trunc") and new[term.args[0]].width == width:
            new[term] = new[term.args[0]]
        else:
            new[term] = node(term.op, width, *map(new.get, term.args))
    return [new[root] for root in roots]


def strategies():
    Loader(Request.of([], {}, everything=True)).subjects()
    return [each for each in DEFINED if isinstance(each, Strategy) and "strategies" in each.file]


@pytest.mark.parametrize("strategy", strategies(), ids=lambda each: each.name)
def test_symbolic_terms_agree_with_those_lifted_at_real_widths(strategy):
    random, compared = Random(strategy.name), 0
    op = random.choice(strategy.ops)
    for signs in strategy.signs(type_count(strategy, op)):
        for case, posed in cases(
            strategy, op, symbolic_types(signs, strategy.types is Types.MIXED)
        ):
            draws = ({n: random.randint(1, 40) for n in "nm"} for _ in range(400 if posed else 0))
            constraints = [from_linear(*each) for each in case.region.constraints]
            inside = (w for w in draws if all(instantiate(c, w) >= 0 for c in constraints))
            if (widths := next(inside, None)) is None:
                continue
            problem = pose(strategy, op, case.at(widths))[0]
            symbolic, lifted = posed[0].attempt(0), problem.attempt(0)
            ours = at_widths(
                [*symbolic.subject.outcome.terms(), *symbolic.expected.terms()], widths
            )
            theirs = [*lifted.subject.outcome.terms(), *lifted.expected.terms()]
            points = []
            for _ in range(40):
                row = [
                    random.choice([*x.type.boundary_values(), random.getrandbits(99)])
                    for x in problem.inputs
                ]
                points.append(
                    {
                        v: n
                        for x, n in zip(problem.inputs, row, strict=True)
                        for v in (x.bits, variable(x.bits.name, x.bits.width))
                    }
                )
            values = evaluate_all([*ours, *theirs], points)
            assert [values[term] for term in ours] == [values[term] for term in theirs]
            compared += 1
    assert compared


@pytest.mark.parametrize(("given", "verdict"), [("C > 1", "proved"), ("C != C", "undecided")])
def test_a_precondition_must_be_met_at_some_width(write, given, verdict):
    text = f"""
        from verify import Types, rewrite
        rewrite("r", lambda x, C: x % C < C, lambda x, C: True, given=lambda x, C: {given})"""
    result = verify.check(write("r.py", text), widths="any", fuzz=0).results[0]
    assert (result.verdict, result.assumptions) == (verdict, (given,))
    assert "`True` refines `x % C < C`" in result.theorem
