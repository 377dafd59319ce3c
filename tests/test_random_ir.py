import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from random_ir import disagreements

from verify.run.pool import in_workers


@settings(max_examples=10)
@given(st.integers(0, 10**6))
def test_the_lifted_formula_agrees_with_the_jit(batch):
    def crashed(job, cause):
        pytest.fail(cause)

    assert list(in_workers(lambda n: list(disagreements(n)), [batch], crashed, 1, 120)) == [[]]
