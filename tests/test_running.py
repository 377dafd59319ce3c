"""The native check, the workers, and the catalogue as a user runs it."""

import os
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import pytest

import verify
from verify.native.subject import IrSubject
from verify.run.pool import in_workers

ROOT = Path(__file__).parent.parent


def test_crystal_covers_the_pairs_that_it_says():
    run = verify.check("crystal", op="add,sub,mul", fuzz=0)
    assert run.ok
    assert Counter(each.subject for each in run) == {
        "crystal.bias": 200, "crystal.extra_bit": 200, "crystal.widen64": 84, "crystal.mul": 100,
    }  # fmt: skip


def test_known_wrong_lowerings_are_wrong_where_they_say():
    run = verify.check("crystal_wrong", op="add,to", fuzz=0)
    assert run.ok
    assert Counter(each.subject.partition(".")[2] for each in run if each.verdict == "refuted") == {
        "before_0_35": 30, "convert_before_0_36": 10, "widen64_stretched": 22,
    }  # fmt: skip


def test_bias_without_one_of_its_xors_is_reported(cli, write):
    source = (ROOT / "strategies/crystal.py").read_text()
    write(
        "broken.py", source.replace("flip(same_sign(op, flip(a), b))", "same_sign(op, flip(a), b)")
    )
    done = cli("check", "broken.py::bias", "--types", "i8,u8,u64")
    assert done.returncode == 1
    for part in ("wrong value", "a: i8 = 0 (0x00)", "range -128 to 127", "native ", "xor i8"):
        assert part in done.stdout
    command = done.stdout.partition("reproduce verify ")[2].splitlines()[0]
    assert cli(*command.split()).returncode == 1


@pytest.mark.parametrize(
    "planted",
    ["%r = add i64 %t.1, 1", "%c = icmp eq i64 %t.1, 300\n%r = select i1 %c, i64 0, i64 %t.1"],
)
def test_a_fault_in_the_native_code_alone_is_caught(monkeypatch, planted):
    original = IrSubject._function

    def miscompiled(*arguments):
        return original(*arguments).replace("ret i64 %t.1", f"{planted}\nret i64 %r")

    monkeypatch.setattr(IrSubject, "_function", miscompiled)
    run = verify.check("mlton.unchecked", types="u64", op="add", fuzz=1_000_000)
    (result,) = run
    assert (result.verdict, run.exit_status) == ("proved", 1)
    assert result.native.mismatch.actual != result.native.mismatch.expected


def test_native_case_counts():
    narrow, wide = verify.check(
        "crystal.bias", types="i8,i128", function=["i8_add_i8", "i128_add_i8"]
    )
    assert (narrow.native.cases, narrow.native.exhaustive) == (65536, True)
    assert wide.native.cases >= 100_000


def test_fuzz_is_exhaustive_on_request(cli):
    selection = ("--types", "i16,u8", "--function", "i16_add_u8", "--format", "json")
    (result,) = cli("fuzz", "crystal.bias", "--exhaustive", *selection).json["results"]
    assert result["native"]["cases"] == 1 << 24


def test_a_crash_or_an_overrun_costs_one_job():
    def work(job):
        if job == 70:
            os.kill(os.getpid(), signal.SIGKILL)
        time.sleep(60 * (job == 150))
        return job

    done = list(in_workers(work, range(200), lambda job, cause: cause, 2, 1))
    assert done == [
        {70: "its worker died (SIGKILL)", 150: "timed out"}.get(job, job) for job in range(200)
    ]


def test_a_time_out_is_undecided(cli):
    done = cli("check", "zig.mulo_divide_back", "--types", "i64", "--bit-blast", "--timeout", 0.3)
    assert done.returncode == 3
    assert "timed out" in done.stdout


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_leaves_no_process(interruption):
    command = [sys.executable, "-m", "verify", "check", "zig", "--bit-blast", "--jobs", "2"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, start_new_session=True, **pipes) as process:
        time.sleep(2)
        process.send_signal(interruption)
        assert b"Traceback" not in process.communicate(timeout=20)[1]
    assert process.returncode == 128 + interruption
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)


def test_shards_partition_a_run():
    def names(**options):
        return [
            each.name for each in verify.check("crystal.mul", types="i8,u8,i16", fuzz=0, **options)
        ]

    assert sorted(name for k in (1, 2, 3, 4) for name in names(shard=f"{k}/4")) == sorted(names())


def test_every_mutant_is_refuted_or_equivalent(cli):
    done = cli("mutate", "crystal.mul", "--types", "i8,u64", "--format", "json")
    summary = done.json["summary"]
    assert done.returncode == 0
    assert summary["refuted"] + summary["equivalent"] == summary["mutants"]
    assert 0 < summary["caught by fuzzing"] <= summary["refuted"]


def test_exported_formulas_stand_alone(cli, tmp_path):
    import hashlib
    import json

    import z3

    cli("check", "go.mul_uintptr", "--types", "u8", "--export-smt", "smt")
    (entry,) = json.loads((tmp_path / "smt/manifest.json").read_text())["obligations"]
    assert len(entry["sha256"]) == 2
    for name, digest in entry["sha256"].items():
        data = (tmp_path / "smt" / name).read_bytes()
        assert hashlib.sha256(data).hexdigest() == digest
        context = z3.Context()
        assert set(z3.Z3_eval_smtlib2_string(context.ref(), data.decode()).split()) == {"unsat"}


def test_a_refutation_by_induction_passes_the_cross_check():
    pytest.importorskip("cvc5")
    (result,) = verify.check("loops.inclusive_wrapping", types="u8", cross_check=True)
    assert (result.reason, result.cross_check) == ("never returns", "confirmed")


def test_a_wrong_lowering_is_not_mutated(cli, write):
    done = cli(
        "mutate", write("wrong.ll", "define i8 @i8_neg(i8 %a) { %r = sub i8 0, %a ret i8 %r }")
    )
    assert (done.returncode, "refuted as it is" in done.stderr) == (2, True)
