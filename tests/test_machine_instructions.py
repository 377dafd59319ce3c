"""Ghidra's description of each common instruction, against the processor or the emulator.

A sample runs by default. Set ALL_INSTRUCTIONS=1 for every one, as after upgrading pypcode.
"""

import os
import re
import shutil
import subprocess

import pytest

pytest.importorskip("pypcode")
CLANG = shutil.which("clang-19") or shutil.which("clang")
EVERY = 1 if os.environ.get("ALL_INSTRUCTIONS") else 23
CORRECTED = r"ldpsw|ldurs[bh] w|ldrsh w0,\[x3\]|shr %eax|xadd %eax,-"
CONDITIONS = ("o", "b", "e", "be", "s", "l", "le", "p")


def x86():
    """The operands are in rax and rcx, and the result is rax + rdx."""

    def flags(names):
        return "".join(f";set{c} %r8b;movzbl %r8b,%r8d;lea (%r8,%rdx,2),%rdx" for c in names)

    for a, b in ("al", "cl"), ("ax", "cx"), ("eax", "ecx"), ("rax", "rcx"):
        for op in ("add", "adc", "sub", "sbb", "and", "or", "xor", "cmp", "test", "xadd"):
            yield f"bt $0,%ecx;{op} %{b},%{a}{flags(CONDITIONS)}"
        for op in ("neg", "not", "inc", "dec"):
            yield f"cmp %ecx,%eax;{op} %{a}{flags(CONDITIONS)}"
        for op in ("shl", "shr", "sar", "rol", "ror"):
            yield f"cmp %ecx,%eax;{op} %{a}{flags('obse')}"
            yield f"cmp %ecx,%eax;{op} $5,%{a}{flags('bse')}"
            yield f"cmp %ecx,%eax;{op} %cl,%{a}{flags('se')}"
        yield from (f"{op} %{b}{flags('ob')}" for op in ("mul", "imul"))
        yield from (f"xor %edx,%edx;{op} %{b}" for op in ("div", "idiv"))
        yield f"xchg %{b},%{a}"
        if a != "al":
            yield from (f"imul {x}%{b},%{a}{flags('ob')}" for x in ("", "$-3,", "$1000,"))
            yield from (f"cmp %ecx,%eax;cmov{c} %{b},%{a}" for c in ("l", "a", "ns"))
            yield from (f"bt {x},%{a}{flags('b')}" for x in (f"%{b}", "$9"))
            yield from (f"{op} %{b},%{a}" for op in ("bts", "btr", "btc", "shld $3,", "shrd $3,"))
            yield f"lea -7(%rax,%rcx,4),%{a}"
        if len(a) == 3:
            yield from (f"{op} %cl,%{b},%{a}" for op in ("shld", "shrd"))
            yield f"bswap %{a}"
    yield from ("cbtw", "cwtl", "cltq", "cwtd", "cltd", "cqto", "movzbl %ah,%eax", "mov %cl,%ah")
    yield "mov %rcx,-8(%rsp);xadd %eax,-8(%rsp)"
    for load in ("movsbl", "movzbl", "movswl", "movzwl", "mov", "add"):
        yield f"mov %rcx,-8(%rsp);{load} -8(%rsp),%eax"
    yield from (f"mov %rcx,-8(%rsp);movs{size}q -8(%rsp),%rax" for size in "bwl")


def aarch64():
    """The operands are x0 and x1, and the result is x0."""
    flags = "".join(f";cset x2,{c};eor x0,x2,x0,ror #1" for c in ("eq", "cs", "mi", "vs", "gt"))
    for r in "wx":
        a, b = f"{r}0", f"{r}1"
        for op in ("adds", "subs", "ands", "bics", "adcs", "sbcs"):
            yield f"cmp w1,w0;{op} {a},{a},{b}{flags}"
        for op in ("add", "sub", "adds", "subs"):
            extensions = ("sxtb", "uxtb #1", "sxth #2", "uxth", "sxtw", "uxtw")
            yield from (f"cmp w1,w0;{op} {a},{a},w1,{e}{flags}" for e in extensions)
            yield f"cmp w1,w0;{op} {a},{a},#5,lsl #12{flags}"
        for op in ("add", "subs", "and", "orr", "eor", "bic", "orn", "eon"):
            yield from (f"{op} {a},{a},{b},{shift} #7" for shift in ("lsl", "lsr", "asr"))
        for op in ("adc", "sbc", "mul", "mneg", "sdiv", "udiv", "lsl", "lsr", "asr", "ror"):
            yield f"cmp w1,w0;{op} {a},{a},{b}"
        for op in ("neg", "negs", "ngc", "ngcs", "mvn", "clz", "rev", "cmn", "tst"):
            yield f"cmp w1,w0;{op} {a},{b}{flags}"
        yield from (f"{op} {a},{a},#9" for op in ("lsl", "lsr", "asr", "ror"))
        yield from (f"{op} {a},{a},#0x3f0" for op in ("and", "orr", "eor", "ands"))
        yield from (f"cmp w0,w1;cs{op} {a},{a},{b},lt" for op in ("el", "inc", "inv", "neg"))
        yield from (f"cmp w0,w1;{op} {a},{b},hi" for op in ("cinc", "cinv", "cneg"))
        yield f"cmp w0,w1;csetm {a},le"
        yield from (f"cmp w0,w1;ccm{op} {a},{x},#9,ge{flags}" for op in "pn" for x in (b, "#3"))
        for op in ("sbfx", "ubfx", "sbfiz", "ubfiz", "bfi", "bfxil"):
            yield from (f"{op} {a},{b},{field}" for field in ("#3,#7", "#0,#1", "#15,#17"))
        yield from (f"{op} {a},{a},{b},{b}" for op in ("madd", "msub"))
        yield from (f"{op} {a},w1" for op in ("sxtb", "sxth", "uxtb", "uxth"))
        yield from (f"extr {a},{a},{b},#11", f"movk {a},#0x8001,lsl #16", f"mov {a},#-77")
    yield from (f"{s}mulh x0,x0,x1" for s in "su")
    yield from (f"{s}{op} x0,w0,w1" for s in "su" for op in ("mull", "mnegl"))
    yield from (f"{s}{op} x0,w0,w1,x1" for s in "su" for op in ("maddl", "msubl"))
    loads = ("b w0", "h w0", "sb w0", "sh w0", "sb x0", "sh x0", "sw x0", " w0", " x0")
    places = ("[x3,#8]", "[x3,x4]", "[x3,w4,sxtw]", "[x3,#8]!", "[x3],#8")
    accesses = [f"ldr{load},{place}" for load in loads for place in places]
    accesses += (f"ldur{load},[x3,#1]" for load in loads)
    accesses += (f"st{u}r{size} w1,[x3];ldr x0,[x3]" for u in ("", "u") for size in ("b", "h", ""))
    accesses += (f"{pair},[x3];add x0,x0,x1" for pair in ("ldp w0,w1", "ldp x1,x0", "ldpsw x0,x1"))
    accesses += (f"ldpsw x0,x1,{place};add x0,x0,x1" for place in places if "#" in place)
    for access in accesses:
        yield f"stp x0,x1,[sp,#-16]!;mov x3,sp;mov x4,#8;{access};add sp,sp,#16"


def riscv64():
    """The operands are a0 and a1, and the result is a0. Each comes compressed if it can be."""
    for w in ("", "w"):
        for op in ("add", "sub", "sll", "srl", "sra", "mul", "div", "divu", "rem", "remu"):
            yield from (f"{op}{w} a0,{operands}" for operands in ("a0,a1", "a1,a0"))
        for op in ("addi", "slli", "srli", "srai"):
            yield from (f"{op}{w} a0,{operands}" for operands in ("a0,7", "a1,31", "a1,0"))
        yield from (f"addi{w} a0,a0,-3", f"neg{w} a0,a1")
    for op in ("and", "or", "xor", "slt", "sltu", "mulh", "mulhu", "mulhsu"):
        yield from (f"{op} a0,{operands}" for operands in ("a0,a1", "a1,a0"))
    for op in ("andi", "ori", "xori", "slti", "sltiu"):
        yield from (f"{op} a0,{operands}" for operands in ("a0,-3", "a1,2047"))
    yield from (f"{op} a0,{a},41" for op in ("slli", "srli", "srai") for a in ("a0", "a1"))
    yield from (f"{op} a1,{n};add a0,a0,a1" for op in ("lui", "li") for n in (1, 0x80000, 0xFFFFF))
    for op in ("beq", "bne", "blt", "bge", "bltu", "bgeu"):
        yield from (f"{op} {pair},1f;not a0,a0;1:" for pair in ("a0,a1", "a1,x0", "x0,a1"))
    accesses = [f"l{size} a0,8" for size in ("b", "bu", "h", "hu", "w", "wu", "d")]
    for base in ("sp", "a2"):
        stores = (f"s{size} a0,8({base});ld a0,8" for size in "bhw")
        for access in (*accesses, *stores):
            yield f"addi sp,sp,-16;mv a2,sp;sd a1,8(sp);{access}({base});addi sp,sp,16"


FRAMES = {
    "x86_64": (x86, "mov %rdi,%rax;mov %rsi,%rcx;mov %rsi,%rdx;{};add %rdx,%rax;ret"),
    "aarch64": (aarch64, "{};ret"),
    "riscv64": (riscv64, "{};ret"),
}


@pytest.mark.skipif(not CLANG, reason="needs clang")
@pytest.mark.parametrize("target", FRAMES)
def test_instructions_run_as_they_are_lifted(cli, write, target):
    """Whatever its verdict, each snippet's formula is compared with its execution."""
    generate, frame = FRAMES[target]
    chosen = [s for i, s in enumerate(generate()) if i % EVERY == 0 or re.search(CORRECTED, s)]
    snippets = {f"s{i}_u64_add_u64": each for i, each in enumerate(chosen)}
    source = write("all.s", "".join(f"{n}:{frame.format(s)}\n" for n, s in snippets.items()))
    command = [CLANG, f"--target={target}-linux-gnu", "-c", source, "-o", source.with_suffix(".o")]
    subprocess.run(command, check=True)
    options = ("--contract", "wrapping", "--expect", "refuted", "--fuzz", 200, "--timeout", 1)
    results = cli("check", "all.o", *options, "--format", "json").json["results"]
    assert len(results) == len(snippets)
    found = [
        (snippets[each["name"]], each["reason"])
        for each in results
        if each["native"]["mismatches"] or not each["native"]["cases"]
    ]
    assert found == []
