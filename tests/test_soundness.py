"""The known ways to a false proof are closed."""

import time

import pytest

import verify
from verify.evidence.rules import faults_of_rule
from verify.solve.arithmetic import Arithmetic
from verify.solve.ladder import Budget, search
from verify.solve.session import Session, SolverError
from verify.terms.build import all_of, binary, equal
from verify.terms.graph import variable
from verify.terms.rules import RULES, Rule, rule

SATISFIABLE = "(declare-const a Int)(assert (> a 0))"


def soon():
    return time.monotonic() + 30


@pytest.mark.parametrize("op", ["udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr"])
@pytest.mark.parametrize(("a", "b"), [(5, 0), (-(2**127), -1), (0, 0), (-1, 128), (-1, -1)])
def test_no_side_constraint_deletes_an_input(op, a, b):
    x, y, z = (variable(name, 128, signed=True) for name in "abc")
    condition = all_of([equal(x, x.like(a)), equal(y, y.like(b)), equal(z, binary(op, x, y))])
    assert search(condition, Budget(soon())).point is not None


def test_a_context_is_discarded_after_an_error():
    session = Session()
    with pytest.raises(SolverError):
        session.check("(assert false)(assert (nonsense))", [], 1000, soon())
    assert session.check(SATISFIABLE, ["a"], 1000, soon()).status == "sat"


def test_a_context_is_discarded_after_it_runs_out_of_effort():
    session = Session()
    words = "".join(f"(declare-const {name} (_ BitVec 64))" for name in "abc")
    hard = (
        f"{words}(assert (distinct (bvmul a (bvor b c)) (bvmul a (bvsub (bvadd b c) (bvand b c)))))"
    )
    assert session.check(hard, [], 2000, soon()).status == "unknown"
    assert session.check(SATISFIABLE, [], 1000, soon()).status == "sat"


def test_a_rule_can_not_be_registered_without_examples():
    with pytest.raises(TypeError):
        rule("simplify")


def test_a_wrong_simplification_is_caught():
    wrong = Rule("simplify", lambda op, width, a, b: a, ("udiv(x, y)",))
    assert any(faults_of_rule(wrong, 3))


def test_a_rule_whose_examples_never_apply_is_not_proved():
    with pytest.raises(verify.errors.Unsupported):
        list(faults_of_rule(Rule("simplify", lambda *_: None, ("add(x, y)",)), 8))


def test_an_integer_rule_that_deletes_inputs_is_caught(monkeypatch):
    original = Arithmetic.divide

    def without_zero(form, a, b):
        form.facts.append(f"(not (= 0 {form.text(b)}))")
        return original(form, a, b)

    monkeypatch.setattr(Arithmetic, "divide", without_zero)
    (division,) = (each for each in RULES if each.function.__name__ == "_division")
    assert any(faults_of_rule(division, 3))


def test_the_rules_hold_at_small_widths():
    run = verify.check("rules", function=["width_1", "width_4"])
    assert run.ok
    assert len(run) > 2 * len(RULES)


def test_a_precondition_that_nothing_meets_is_not_a_proof(write):
    file = write(
        "vacuous.py",
        """
        from verify import lemma
        lemma("empty", lambda x: x != x, given=lambda x: (x * x == 2) & (x & 1 == 1))
        """,
    )
    for widths in ("64", "any"):
        run = verify.check(file, widths=widths, fuzz=0)
        assert {each.verdict for each in run} == {"undecided"}
        assert "no input meets" in run.results[0].reason


def test_a_fault_at_one_input_of_all_is_found(write):
    file = write(
        "needle.py",
        """
        from verify import Types, mul, strategy
        from verify.strategies.llvm import expand_mul_limbs

        @strategy(ops=[mul], types=Types.UNSIGNED, contract="overflowing")
        def needle(a, b):
            result, overflow = expand_mul_limbs(a, b)
            return result, overflow ^ ((a == 3**80) & (b == 7**45))
        """,
    )
    (result,) = verify.check(file, types="u128")
    assert result.counterexample.inputs == [str(3**80), str(7**45)]
    assert result.counterexample.replay == result.counterexample.actual


def test_the_cross_check_disputes_a_false_proof(monkeypatch):
    from verify.solve.session import Reply

    options = {"types": "i8,u8", "function": "i8_add_u8", "fuzz": 0, "cross_check": True}
    (honest,) = verify.check("crystal_wrong.before_0_35", **options)
    assert honest.cross_check == "confirmed"
    monkeypatch.setattr(Session, "check", lambda *_: Reply("unsat", {}))
    (lied_to,) = verify.check("crystal_wrong.before_0_35", **options)
    assert (lied_to.verdict, lied_to.cross_check) == ("proved", "disagreed")
