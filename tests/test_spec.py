import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from verify.spec.contracts import Contract, Policy, Spec
from verify.spec.operations import OPERATIONS
from verify.spec.types import IntType
from verify.terms.evaluate import evaluate
from verify.terms.graph import const

types = st.builds(IntType, st.sampled_from([1, 2, 7, 8, 64, 128]), st.booleans())


@settings(max_examples=1500)
@given(
    st.sampled_from(sorted(OPERATIONS)),
    st.tuples(types, types),
    st.sampled_from(Contract),
    st.frozensets(st.sampled_from(Policy)),
    st.data(),
)
def test_terms_and_python_integers_state_the_same_contract(op, pair, contract, policies, data):
    spec = Spec.of(OPERATIONS[op], pair, contract)
    spec = Spec(spec.op, spec.operands, spec.result, contract, policies)
    operands = [
        data.draw(st.sampled_from(t.boundary_values()) | st.integers(t.min, t.max))
        for t in spec.operands
    ]
    outcome = spec.outcome(
        list(map(const, operands, (t.width for t in spec.operands), strict=True)), True
    )
    values, (signals, value) = evaluate(outcome.terms(), {}), spec.on_integers(operands)
    assert signals == (None if values[outcome.undefined] else bool(values[outcome.flag.bits]))
    for promised in outcome.values if value is not None else ():
        assert (values[promised.poison], spec.result.wrap(values[promised.bits])) == (0, value)


@pytest.mark.parametrize(
    ("name", "operands", "expected"),
    [
        ("i8_div_i8", (-7, 2), (False, -3)),
        ("i8_div_i8", (-128, -1), (True, None)),
        ("i8_rem_i8", (-128, -1), (False, 0)),
        ("i8_rem_i8", (-7, 2), (False, -1)),
        ("u8_div_u8", (1, 0), (True, None)),
        ("u8_shl_u64", (0, 2**63), (False, 0)),
        ("i8_shl_i8", (-1, 7), (False, -128)),
        ("i8_shl_i8", (0, -1), (True, None)),
        ("u8_sub_sat_i8", (3, 4), (False, 0)),
        ("i8_lt_u64", (-1, 0), (False, 1)),
        ("i64_to_u32", (2**32,), (True, None)),
    ],
)
def test_known_values(name, operands, expected):
    assert Spec.from_name(name).on_integers(operands) == expected


@pytest.mark.parametrize(
    ("name", "stated"),
    [
        ("flag_i8_add_u16", "i8_add_u16"),
        ("a_b_u8_mul_sat_u8", "u8_mul_sat_u8"),
        ("i32_neg_sat", "i32_neg_sat"),
        ("i8_add_i8_add_u8", "i8_add_u8"),
        ("xi8_add_i8", None),
        ("i8_add", None),
        ("i8_neg_i8", None),
        ("i8_add_i8_slow", None),
    ],
)
def test_names(name, stated):
    spec = Spec.from_name(name)
    assert (spec and spec.name) == stated
