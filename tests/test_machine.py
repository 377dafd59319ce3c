"""`verify check` on assembly text and objects, and on the later stages of compilation."""

import shutil
import subprocess
import sys

import pytest

pytest.importorskip("pypcode")

from verify.checking import stages
from verify.machine import toolchain
from verify.machine.targets import NATIVE
from verify.run.request import Request
from verify.run.runner import execute

CLANG, GCC = shutil.which("clang-19") or shutil.which("clang"), shutil.which("gcc")
QUICK = ("--fuzz", 100, "--jobs", 1, "--format", "json")
on_x86 = pytest.mark.skipif(NATIVE is None, reason="the listings are for x86-64")

ADD = "mov %edi,%eax; add %esi,%eax"
DIVIDE = "test %esi,%esi; jz abort; mov %edi,%eax; cltd; idiv %esi; ret"
LISTINGS = {
    "plain_i32_add_i32": (f"{ADD}; jo abort; ret", "proved", ""),
    "trap_i32_add_i32": (f"{ADD}; jo 1f; ret; 1: ud2", "proved", ""),
    "tail_i32_add_i32": ("jmp plain_i32_add_i32", "proved", ""),
    "call_i32_add_i32": ("push %rbx; call plain_i32_add_i32; pop %rbx; ret", "proved", ""),
    "table_i32_add_i32": (f"{ADD}; jo 1f; ret; 1: call *abort@GOTPCREL(%rip)", "proved", ""),
    "logs_i32_add_i32": (f"{ADD}; jo 1f; ret; 1: push %rax; call log; call abort", "proved", ""),
    "prints_i32_add_i32": (
        f"{ADD}; jo 1f; ret; 1: push %rax; mov stderr(%rip),%rdi; call fflush; call abort",
        *("proved", ""),
    ),
    "flags_i32_add_i32": (f"{ADD}; jo abort; lahf; ret", "undecided", "description of it is wrong"),
    "dead_i32_add_i32": (f"{ADD}; jo abort; jge 1f; jns 2f; 1: ret; 2: syscall", "proved", ""),
    "guarded_i32_div_i32": (
        f"cmp $-1,%esi; jne 1f; cmp $0x80000000,%edi; je abort; 1: {DIVIDE}",
        *("proved", ""),
    ),
    "carry_i32_add_i32": (f"{ADD}; jb abort; ret", "refuted", "overflow"),
    "upper_i32_add_i32": (
        "lea (%rdi,%rsi),%rax; cltq; add %rsi,%rdi; cmp %rax,%rdi; jne abort; ret",
        *("refuted", "overflow"),
    ),
    "faults_i32_div_i32": (DIVIDE, "refuted", "undefined"),
    "clobbers_i32_add_i32": (f"{ADD}; jo abort; mov %eax,%ebx; ret", "refuted", "undefined"),
    "smashes_i32_add_i32": (f"{ADD}; jo abort; movb $0,8(%rsp); ret", "refuted", "undefined"),
    "deep_i32_add_i32": (
        f"{ADD}; jo abort; mov %eax,-200(%rsp); mov -200(%rsp),%eax; ret",
        *("refuted", "wrong value"),
    ),
    "placed_i32_add_i32": (
        f"{ADD}; jo abort; lea 0(%rip),%rcx; shr $48,%rcx; add %ecx,%eax; ret",
        *("refuted", "wrong value"),
    ),
    "stale_i32_mul_i32": (
        "mov %edi,%eax; xor %ecx,%ecx; imul %esi,%eax; jo abort; jnz abort; ret",
        *("refuted", "false overflow"),
    ),
    "loop_i32_add_i32": ("1: jmp 1b", "undecided", "loop"),
    "system_i32_add_i32": ("syscall; ret", "undecided", "SYSCALL"),
    "jumps_i32_add_i32": ("jmp *%rdi", "undecided", "computed address"),
    "loads_i32_add_i32": ("mov (%rdi),%eax; ret", "undecided", "computed address"),
    "global_i32_add_i32": ("mov counter(%rip),%eax; ret", "undecided", "counter"),
    "unknown_i32_add_i32": (f"{ADD}; jo oops; ret", "undecided", "oops, which is unknown"),
    "asks_i32_add_i32": (
        "push %rax; call ask; pop %rcx; test %eax,%eax; jz abort; ret",
        *("undecided", "ask"),
    ),
    "aligned_i32_add_i32": (f"{ADD}; jo abort; movaps %xmm0,-16(%rsp); ret", "undecided", "align"),
    "last_i32_add_i32": ("nop", "undecided", "past the end"),
}

REFERENCE = """
define i8 @sum(ptr noundef dereferenceable(2) %p) {
  %q = getelementptr i8, ptr %p, i64 1
  %a = load i8, ptr %p
  %b = load i8, ptr %q
  %r = call {i8, i1} @llvm.sadd.with.overflow.i8(i8 %a, i8 %b)
  %o = extractvalue {i8, i1} %r, 1
  br i1 %o, label %bad, label %good
bad:
  call void @report()
  call void @raise()
  unreachable
good:
  %v = extractvalue {i8, i1} %r, 0
  ret i8 %v
}
declare void @report()
declare void @raise() noreturn
"""
SUM = "listing: mov (%rdi),%al; add 1(%rdi),%al; {} 1f; ret; 1: push %rax; call report; {}\n"

SOURCE = """
typedef signed char i8; typedef unsigned short u16; typedef int i32; typedef unsigned u32;
typedef long long i64; typedef __int128 i128; typedef unsigned __int128 u128;
#define OP(A, op, B) \\
  _Bool A##_##op##_##B(A a, B b, A *out) { return __builtin_##op##_overflow(a, b, out); }
OP(i8, add, u16) OP(u32, mul, i8) OP(i64, sub, u128) OP(i128, add, i32)
__attribute__((cold, noreturn)) void abort(void);
_Bool u128_div_u128(u128 a, u128 b, u128 *out) { if (!b) abort(); *out = a / b; return 0; }
_Bool wrong_u32_add_u32(u32 a, u32 b, u32 *out) { *out = a + b; return *out <= a; }
"""
STRUCTS = """
#define PAIR(T, C) struct T { C value; _Bool flag; } T##_add_##T(C a, C b) { \\
  struct T r; r.flag = __builtin_add_overflow(a, b, &r.value); return r; }
PAIR(i16, short) PAIR(u32, unsigned) PAIR(i64, long) PAIR(i128, __int128)
"""


def verdicts(outcome):
    results = outcome.json["results"]
    assert not any(each["native"]["mismatches"] for each in results)
    return {each["name"]: each["verdict"] for each in results}


def compiled(write, source, command):
    if not command[0]:
        pytest.skip("needs that compiler")
    path = write("code.c", source)
    subprocess.run([*command, "-c", path, "-o", path.with_suffix(".o")], check=True)
    return "code.o"


@on_x86
def test_listings_get_their_verdicts(cli, write):
    write("all.s", "".join(f"{name}: {code}\n" for name, (code, _, _) in LISTINGS.items()))
    outcome = cli("check", "all.s", "--convention", "trap", *QUICK)
    assert verdicts(outcome) == {name: verdict for name, (_, verdict, _) in LISTINGS.items()}
    for result in outcome.json["results"]:
        assert LISTINGS[result["name"]][2] in result["reason"]
        if result["verdict"] == "undecided" or result["name"].startswith("dead"):
            assert result["native"]["cases"] == 0


@on_x86
def test_a_listing_against_ir(cli, write):
    write("reference.ll", REFERENCE)

    def checked(jump, ending):
        write("code.s", SUM.format(jump, ending))
        return cli("check", "code.s", "--against", "reference.ll", "--fuzz", 100)

    assert checked("jo", "call raise").returncode == 0
    wrong = checked("jb", "call raise")
    assert wrong.returncode == 1
    assert "ADD AL,byte ptr [RDI + 0x1]" in wrong.stdout and "OF=" in wrong.stdout
    # The reference signals at `report` only because of what comes after it.
    assert checked("jo", "pop %rax; ret").returncode == 3


@on_x86
def test_trusting_the_caller_is_stated_and_printed(cli, write):
    write("code.s", f"i32_add_i8: {ADD}; jo oops; ret\n")
    command = ("check", "code.s", "--noreturn", "oops", "--fuzz", 100)
    assert "give --convention" in cli(*command).stdout
    assert cli(*command, "--convention", "trap").returncode == 1
    trusting = cli(*command, "--convention", "trap", "--extended-arguments")
    assert trusting.returncode == 0
    assert "the caller extends narrow arguments to 32 bits" in trusting.stdout


@pytest.mark.parametrize(
    "command",
    [
        pytest.param((GCC, "-O2"), marks=on_x86),
        (CLANG, "--target=x86_64-linux-gnu", "-O0", "-fstack-protector-all"),
        (CLANG, "--target=aarch64-linux-gnu", "-O0", "-fstack-protector-all"),
        (CLANG, "--target=riscv64-linux-gnu", "-O2", "-fstack-protector-all"),
    ],
)
def test_compilers_output(cli, write, command):
    trust = ["--extended-arguments"] * ("x86_64" in command[1])
    found = verdicts(
        cli("check", compiled(write, SOURCE, command), "--convention", "out-value", *trust, *QUICK)
    )
    assert found.pop("wrong_u32_add_u32") == "refuted"
    assert list(found.values()) == ["proved"] * 5


@pytest.mark.parametrize("target", ["x86_64", "aarch64", "riscv64"])
def test_results_in_structs(cli, write, target):
    path = compiled(write, STRUCTS, (CLANG, f"--target={target}-linux-gnu", "-O1"))
    found = verdicts(cli("check", path, "--convention", "pair", *QUICK))
    assert list(found.values()) == ["proved"] * 4


@pytest.mark.skipif(not CLANG, reason="needs clang")
def test_risc_v_results_must_be_extended(cli, write):
    source = write(
        "code.s", "good_u32_add_u32: addw a0,a0,a1; ret\nu32_add_u32: add a0,a0,a1; ret\n"
    )
    path = source.with_suffix(".o")
    subprocess.run([CLANG, "--target=riscv64-linux-gnu", "-c", source, "-o", path], check=True)
    found = verdicts(cli("check", path, "--contract", "wrapping", *QUICK))
    assert found == {"good_u32_add_u32": "proved", "u32_add_u32": "refuted"}


@on_x86
def test_bad_files_get_plain_errors(cli, write, tmp_path):
    whole = toolchain.assembled("i8_add_i8: ret")
    files = {
        "cut.o": (whole[:100], "damaged ELF"),
        "other.o": (whole[:18] + b"\x15\0" + whole[20:], "EM_PPC64"),
        "linked.o": (whole[:16] + b"\3\0" + whole[18:], "already linked"),
        "text.o": (b"hello", "not an ELF object"),
        "typo.s": (b"f:\n  frob %eax\n", "typo.s:2:3: invalid instruction"),
    }
    for name, (data, message) in files.items():
        (tmp_path / name).write_bytes(data)
        outcome = cli("check", name)
        assert (outcome.returncode, message in outcome.stderr) == (2, True)


def test_a_missing_extra_is_named(write):
    hide = "import sys; sys.modules['pypcode'] = None; from verify.cli.main import main; main()"
    command = [sys.executable, "-c", hide, "check", write("code.s", "f: ret")]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2 and "`machine` extra" in done.stderr


def test_every_stage_of_a_strategy(cli):
    names = ("--function", "i8_add_u16", "--function", "u64_sub_i128", "--function", "i32_mul_u8")
    outcome = cli("check", "crystal.bias", "crystal.mul", *names, "--stages", "all", *QUICK)
    results = outcome.json["results"]
    assert outcome.returncode == 0 and all(each["native"]["cases"] for each in results)
    later = [each["subject"].partition("@")[2] for each in results]
    assert later == ["", "O2", "x86-64", "aarch64", "riscv64"] * 3


def test_arguments_beyond_the_registers(cli, write):
    parameters = "i8 signext %a, i128 %b, i128 %c, i128 %d, i128 %e, i16 zeroext %f, i128 %g"
    body = """
      %wide = zext i16 %f to i128
      %x = add i128 %d, %wide
      %y = sub i128 %e, %g
      %z = sub i128 %x, %y
      %negative = icmp slt i8 %a, 0
      %first = insertvalue {i128, i1} poison, i128 %z, 0
      %both = insertvalue {i128, i1} %first, i1 %negative, 1
      ret {i128, i1} %both
    """
    functions = (
        f"define {{i128, i1}} @{name}({parameters}) {{{body}}}\n" for name in ("src", "tgt")
    )
    write("many.ll", "".join(functions))
    outcome = cli("check", "many.ll", "--stages", "x86-64,aarch64,riscv64", *QUICK)
    assert (outcome.returncode, outcome.json["summary"]["proved"]) == (0, 4)


@pytest.mark.parametrize(
    ("step", "culprit"), [("optimised", "LLVM's -O2"), ("compiled", "code generation for aarch64")]
)
def test_a_failure_names_its_stage(monkeypatch, step, culprit):
    real = getattr(toolchain, step)

    def faulty(text, *arguments, **options):
        return real(text.replace("sadd", "uadd"), *arguments, **options)

    monkeypatch.setattr(stages.toolchain, step, faulty)
    options = {"function": "i32_add_i32", "stages": "O2,aarch64", "fuzz": 0}
    *earlier, last = execute(Request.of(["crystal.bias"], options))
    assert all(each.passed for each in earlier)
    assert last.failed and last.reason.endswith(f"introduced by {culprit}")
