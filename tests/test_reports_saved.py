"""`--save-tests`: each saved program is built, and run against the faulty and the fixed code."""

import re
import shutil
import subprocess

import pytest

import verify

CLANG = shutil.which("clang-19") or shutil.which("clang")
needs_clang = pytest.mark.skipif(not CLANG, reason="clang is not installed")
PRELUDE = """
    #include <stdint.h>
    #include <stdlib.h>
    _Noreturn void overflowed(void);
    typedef __int128 wide;
"""
CASES = {
    "missed, fixed by a trap": (
        "int8_t i8_add_i8(int8_t a, int8_t b)",
        "return a + b;",
        "if (__builtin_add_overflow(a, b, &a)) __builtin_trap(); return a;",
    ),
    "missed, fixed by exit": (
        "int32_t i64_to_i32(int64_t a)",
        "if (a > INT32_MAX) abort(); return a;",
        "if (a != (int32_t)a) exit(0); return a;",
    ),
    "false alarm through a handler": (
        "uint32_t u32_add_u32(uint32_t a, uint32_t b)",
        "if (a + b <= a) overflowed(); return a + b;",
        "if (a + b < a) overflowed(); return a + b;",
    ),
    "wrong value through a pointer": (
        "_Bool i128_sub_i128(wide a, wide b, wide *out)",
        "_Bool flag = __builtin_sub_overflow(a, b, out); *out = (int64_t)*out; return flag;",
        "return __builtin_sub_overflow(a, b, out);",
    ),
    "crash": (
        "int32_t i32_rem_i32(int32_t a, int32_t b)",
        "if (!b) abort(); return a % b;",
        "if (!b) abort(); return b == -1 ? 0 : a % b;",
    ),
}


def outcome(directory, *sources):
    subprocess.run([CLANG, "-w", *sources, "-o", directory / "test"], check=True)
    done = subprocess.run([directory / "test"], capture_output=True, text=True)
    return done.returncode, done.stdout


@needs_clang
@pytest.mark.parametrize("case", CASES)
def test_it_fails_until_the_function_is_fixed(case, write, tmp_path):
    head, wrong, right = CASES[case]
    if case == "crash" and "x86" not in subprocess.check_output([CLANG, "-dumpmachine"], text=True):
        pytest.skip("only x86 traps on MIN % -1")
    source, ir = write("wrong.c", f"{PRELUDE}{head} {{ {wrong} }}"), tmp_path / "wrong.ll"
    subprocess.run([CLANG, "-g", "-S", "-emit-llvm", source, "-o", ir], check=True)
    assert verify.check(ir, jobs=1, fuzz=0, save_tests=tmp_path / "saved").failed == 1
    (test,) = (tmp_path / "saved").iterdir()
    assert outcome(tmp_path, test) == (1, "FAIL\n")
    assert outcome(tmp_path, test, source) == (1, "FAIL\n")
    fixed = write("right.c", f"{PRELUDE}{head} {{ {right} }}")
    assert outcome(tmp_path, test, fixed) == (0, "PASS\n")


@needs_clang
def test_a_rewrite_is_held_to_its_source(write, tmp_path):
    function = "define i8 @{}(i8 %a) {{\n %r = {}\n ret i8 %r\n}}\n".format
    ir = write("fold.ll", function("src", "sdiv i8 %a, 2") + function("tgt", "ashr i8 %a, 1"))
    verify.check(ir, jobs=1, fuzz=0, save_tests=tmp_path / "saved")
    (test,) = (tmp_path / "saved").iterdir()
    assert outcome(tmp_path, test)[0] == 1
    assert outcome(tmp_path, test, write("fixed.ll", function("tgt", "sdiv i8 %a, 2")))[0] == 0


def test_any_name_gives_a_safe_file_of_its_own(cli, write, tmp_path):
    names = ["../../up", "..\\5C..\\5Cup", "-rf\\0Anext", "main", "MAIN", "x" * 400]
    body = 'define i8 @"{}"(i8 %a) {{\n ret i8 %a\n}}\n'.format
    write("names.ll", "".join(map(body, names)))
    done = cli("check", "names.ll", "--spec=i8_neg", "--jobs=1", "--fuzz=0", "--save-tests=a/b")
    assert "saved 6 tests in a/b" in done.stderr
    saved = list((tmp_path / "a/b").iterdir())
    assert len({each.name.lower() for each in saved}) == len(names)
    assert all(re.fullmatch(r"names_ll-[-\w]{1,80}\.ll", each.name) for each in saved)
    for each in saved if CLANG else ():
        assert outcome(tmp_path, each) == (1, "FAIL\n")


def test_it_says_why_a_counterexample_has_no_test(cli, write):
    write(
        "big.ll",
        """
        target datalayout = "E"
        define i8 @i8_neg(i8 %a) {
          ret i8 %a
        }
        """,
    )
    done = cli("check", "big.ll", "--jobs=1", "--fuzz=0", "--save-tests=saved")
    assert done.returncode == 1
    assert re.search("no test for 1 counterexample: .* unlike this host", done.stderr)
