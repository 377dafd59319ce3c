from hypothesis import given, settings
from hypothesis import strategies as st
from random_ir import findings


@settings(max_examples=10)
@given(st.integers(0, 10**6))
def test_the_lifted_formula_agrees_with_the_jit(batch):
    assert list(findings([batch])) == [[]]
