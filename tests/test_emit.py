"""`verify emit`."""

import shutil
import subprocess

import pytest

pytest.importorskip("pypcode")

from verify.machine.targets import NATIVE

COMPILER = shutil.which("cc") or shutil.which("gcc") or shutil.which("clang")
QUICK = ("--fuzz", 50, "--jobs", 1)
PROGRAM = """
    #include <stdio.h>
    #include "checked.h"

    typedef int8_t i8;
    typedef uint64_t u64;
    static const u64 edges[] = {
        0, 1, 2, 11, 12, 127, 128, 255, 1ull << 32, 1ull << 63, -1, -2, -12, -127, -128, -129};
    static long cases, wrong;

    #define EACH(A, B) \\
        for (int i = 0; i < 256; i++) for (int j = 0; j < 256; j++) \\
            for (A a = sizeof a == 1 ? i : edges[i % 16], once = 1; once; once = 0) \\
                for (B b = sizeof b == 1 ? j : edges[j % 16], once = 1; once; once = 0, cases++)
    #define CHECKED(A, op, B) EACH(A, B) { \\
        A want, got; \\
        bool overflows = __builtin_##op##_overflow(a, b, &want); \\
        wrong += overproof_##A##_##op##_##B(a, b, &got) != overflows; \\
        wrong += !overflows && got != want; }
    #define SATURATING(T, op, bound) EACH(T, T) { \\
        T want; \\
        if (__builtin_##op##_overflow(a, b, &want)) want = bound; \\
        wrong += overproof_##T##_##op##_sat_##T(a, b) != want; }
    #define ALL(A, B) CHECKED(A, add, B) CHECKED(A, sub, B) CHECKED(A, mul, B)

    int main(void) {
        ALL(i8, i8) ALL(i8, u64) ALL(u64, i8) ALL(u64, u64)
        SATURATING(i8, add, a + b < 0 ? -128 : 127) SATURATING(u64, add, -1)
        SATURATING(i8, sub, a - b < 0 ? -128 : 127) SATURATING(u64, sub, 0)
        SATURATING(i8, mul, a * b < 0 ? -128 : 127) SATURATING(u64, mul, -1)
        printf("%ld %ld", cases, wrong);
    }
"""
STRATEGIES = """
    from verify import add, overflowing, strategy

    @strategy(ops=[add])
    def short_and_wrong(a, b):
        return a + b

    @strategy(ops=[add])
    def right(a, b):
        return overflowing(add, a, b)
"""


@pytest.mark.skipif(not (COMPILER and NATIVE), reason="needs a C compiler for x86-64")
def test_a_c_program_agrees_with_the_builtins(cli, write, tmp_path):
    names = ("crystal", "llvm.intrinsic", "llvm.saturating")
    assert cli("emit", *names, "--types", "i8,u64", "-o", "checked.o", *QUICK).returncode == 0
    command = [COMPILER, "-O1", write("main.c", PROGRAM), "checked.o", "-o", "main"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert subprocess.check_output([tmp_path / "main"], text=True) == f"{18 * 256 * 256} 0"


def test_the_best_proved_strategy_is_chosen(cli, write, tmp_path):
    write("mine.py", STRATEGIES)
    options = ("--types", "u32", "--target", "riscv64", "--prefix", "my_", *QUICK)
    outcome = cli("emit", "mine.py", *options, "-o", "lib.ll")
    assert outcome.returncode == 0 and "mine.py::right" in outcome.stdout
    assert "bool my_u32_add_u32(uint32_t a, uint32_t b," in (tmp_path / "lib.h").read_text()
    assert "riscv64" in (tmp_path / "lib.ll").read_text()
    assert cli("check", "lib.ll", "--convention", "out-value", *QUICK).returncode == 0


def test_nothing_is_written_without_a_proof(cli, write, tmp_path):
    write("mine.py", STRATEGIES)
    outcome = cli("emit", "mine.py::short_and_wrong", "--types", "u32", "-o", "lib.o", *QUICK)
    assert outcome.returncode == 1 and "missed overflow" in outcome.stdout
    assert not list(tmp_path.glob("lib.*"))
