"""Strategies mean what their Python says."""

import pytest

import verify

HEAD = "from verify import *\n@strategy(ops=[add], types=Types.UNSIGNED, {})\ndef s(a, b):\n"
TIGHT = "contract='undefined', tight=True"


def check(write, declaration, *lines, **options):
    text = HEAD.format(declaration) + "".join(f"    {line}\n" for line in lines)
    return verify.check(write("mine.py", text), **(options or {"types": "u8"})).results


@pytest.mark.parametrize(
    ("contract", "verdict"), [("saturating", "proved"), ("checked", "refuted")]
)
def test_raise_if_can_be_caught(write, contract, verdict):
    lines = "try: raise_if(a + b < a)", "except Overflow: return a.max", "return a + b"
    assert check(write, f"contract={contract!r}", *lines)[0].verdict == verdict


@pytest.mark.parametrize(("lines", "verdict"), [
    (["return no_wrap(add, a, b)"], "proved"),
    (["total = no_wrap(add, a, b)", "raise_if(a + b < a)", "return total"], "refuted"),
    (["n = select(a + b < a, a.type(20), a.type(0))",
      "loop(lambda i: i < n, lambda i: (i + 1,), i=a.type(0))", "return a + b"], "refuted"),
])  # fmt: skip
def test_tight_asks_for_undefined_behaviour_on_every_overflow(write, lines, verdict):
    assert check(write, TIGHT, *lines)[0].verdict == verdict


def test_being_wrong_at_some_widths_excuses_no_others(write):
    line = "return a + b, a + b <= a if a.width < 4 or a.width == 64 else a + b < a"
    results = check(write, "wrong=lambda op, a, b: a.width < 4", line, widths="any")
    assert [(each.types[0], each.passed) for each in results] == [("u64", False), ("u1", True)]


def test_a_general_theorem_does_not_misname_the_result_type(write):
    lines = "wide = Type(2 * a.width, False)", "return a.to(wide) + b.to(wide), False"
    (result,) = check(write, "result=lambda a, b: Type(2 * a.width, False)", *lines, widths="any")
    assert "outside its result type" in result.theorem


def test_a_condition_on_types_outside_a_strategy_is_an_error(write):
    with pytest.raises(verify.InputError, match="outside a strategy"):
        verify.check(write("mine.py", "from verify import *\nType(0, True)"))


def test_annotations_may_name_what_only_a_type_checker_imports(write):
    head = HEAD.format("contract='wrapping'").replace("(a, b)", "(a: Unseen, b: Unseen)")
    assert verify.check(write("mine.py", f"{head}    return a + b\n"), types="u8").ok
