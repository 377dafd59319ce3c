"""`verify compare`."""

import pytest

pytest.importorskip("pypcode")

from verify.compare.timing import Timing
from verify.machine.targets import NATIVE

QUICK = ("--fuzz", 50, "--jobs", 1)
STRATEGIES = """
    from verify import Type, add, overflowing, plain, raise_if, strategy

    @strategy(ops=[add])
    def flag(a, b):
        return overflowing(add, a, b)

    @strategy(ops=[add])
    def branch(a, b):
        result, overflow = overflowing(add, a, b)
        raise_if(overflow)
        return result

    @strategy(ops=[add])
    def signs(a, b):
        raise_if(((a + b) ^ a) & ((a + b) ^ b) < 0)
        return a + b

    @strategy(ops=[add])
    def unchecked(a, b):
        return a + b
"""


def test_only_proved_strategies_are_ranked(cli, write):
    write("mine.py", STRATEGIES)
    selection = ("--op", "add", "--types", "i32", "--time", 0.001)
    outcome = cli("compare", "mine.py", *selection, *QUICK, "--format", "json")
    assert outcome.returncode == 1
    assert {each["strategy"] for each in outcome.json["unranked"]} == {"mine.py::unchecked"}
    tables = {table["target"]: table["rows"] for table in outcome.json["tables"]}
    assert list(tables) == ["x86-64", "aarch64", "riscv64"]
    best, other = tables["x86-64"]
    assert best["strategies"] == ["mine.py::flag", "mine.py::branch"]
    assert (best["rank"], other["rank"], best["branches"]) == (1, 2, 1)
    assert best["instructions"] == len(best["listing"]) < other["instructions"]
    assert ("latency" in best, "throughput" in best) == (bool(NATIVE),) * 2
    assert "latency" not in tables["aarch64"][0]


def test_listings_stand_side_by_side(cli):
    names = ("crystal.bias", "crystal.widen64", "--function", "i8_add_u8", "--target", "aarch64")
    outcome = cli("compare", *names, "--listings", *QUICK)
    assert outcome.returncode == 0
    assert any(line.count("crystal.") == 2 for line in outcome.stdout.splitlines())


@pytest.mark.skipif(NATIVE is None, reason="times only x86-64")
def test_contexts_run_without_overflow_and_give_ratios(cli):
    contexts = [f"--context={name}" for name in ("three-sums", "nested-loops", "matrix-multiply")]
    outcome = cli("compare", *contexts, "--target=x86-64", "--time=0.001", *QUICK, "--format=json")
    assert outcome.returncode == 0
    for table, count in zip(outcome.json["tables"], (3, 4, 4), strict=True):
        assert sum(len(row["strategies"]) for row in table["rows"]) == count
        assert 1.0 in [row["time"]["ratio"] for row in table["rows"]]


def test_differences_within_noise_are_ties():
    steady = Timing(1.0, 0.99, 1.01)
    assert steady.beats(Timing(1.2, 1.1, 1.3))
    assert not steady.beats(Timing(1.2, 1.0, 1.3))
    assert not steady.beats(Timing(1.02, 1.02, 1.02))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [((), "say what to compare"), (("crystal", "--op=add", "--types=i7"), "not a C integer type")],
)
def test_bad_usage(cli, arguments, message):
    outcome = cli("compare", *arguments)
    assert outcome.returncode == 2 and message in outcome.stderr
