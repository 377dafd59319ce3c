"""Each mistake gets a message that names its place and cause, and the right exit status."""

import llvmlite.binding as llvm
import pytest

import verify

GOOD = """define i8 @u8_add_sat_u8(i8 %a, i8 %b) {
  %r = call i8 @llvm.uadd.sat.i8(i8 %a, i8 %b)
  ret i8 %r
}
"""
BITCODE = llvm.parse_assembly(GOOD).as_bitcode()
DOUBLING = "define i8 @f0(i8 %a) { ret i8 %a }\n" + "".join(
    f"define i8 @f{i + 1}(i8 %a) {{"
    f" %x = call i8 @f{i}(i8 %a) %y = call i8 @f{i}(i8 %x) ret i8 %y }}\n"
    for i in range(40)
)


@pytest.mark.parametrize(("data", "status", "message"), [
    (b"", 2, "f.ll: the file is empty"),
    (b"\x00\x01\x02", 2, "f.ll: this is a binary file"),
    (GOOD.encode("utf-16"), 2, "UTF-16"),
    (GOOD[:60].encode(), 2, "f.ll:2:"),
    (BITCODE[:-40], 2, "f.ll: "),
    (b"@g = external global " + b"[1 x " * 9000 + b"i8" + b"]" * 9000, 2, "f.ll:1: nested"),
    (b"@g = external global\n" + b"[1 x\n" * 900_000, 2, "f.ll"),
    (GOOD.replace("u8_add", "add").encode(), 2, "passed over: 1"),
    (GOOD.replace("ret i8 %r", "rte i8 %r").encode(), 3, "f.ll:3:"),
    (GOOD.replace("u8", "u99999").encode(), 3, "u99999"),
    (b"define i8 @u8_to_u8(i8 %a) { %w = zext i8 %a to i8000000 ret i8 %a }", 3, "wider than"),
    (f"{DOUBLING}@u8_to_u8 = alias i8 (i8), ptr @f40".encode(), 3, "instructions to follow"),
    (BITCODE, 0, "1 proved"),
    (b"\xef\xbb\xbf\r\n\r\n" + GOOD.replace("\n", "\r\n").encode(), 0, "1 proved"),
], ids=lambda value: str(value)[:24])  # fmt: skip
def test_files(cli, tmp_path, data, status, message):
    (tmp_path / "f.ll").write_bytes(data)
    done = cli("check", "f.ll")
    assert done.returncode == status
    assert message in done.stdout + done.stderr


@pytest.mark.parametrize(("arguments", "message"), [
    (["crystal.bais"], "did you mean 'crystal.bias'"),
    (["missing.ll"], "missing.ll: No such file"),
    ([], "nothing to check"),
    (["crystal.bias", "--op", "plus"], "--op: 'plus' is not one of"),
    (["crystal.bias", "--op", "mul"], "select no obligation"),
    (["crystal.bias", "--types", "i0"], "--types"),
    (["crystal.bias", "--widths", "9..8"], "--widths"),
    (["crystal.bias", "--shard", "3/2"], "--shard"),
    (["crystal.bias", "--timeout", "nan"], "--timeout"),
    (["crystal.bias", "--fuzzz", "1"], "--fuzz"),
    (["crystal.widen64", "--types", "i128"], "covered"),
])  # fmt: skip
def test_usage(cli, arguments, message):
    done = cli("check", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


@pytest.mark.parametrize(("body", "message"), [
    ("return a +", "mine.py:4: invalid syntax"),
    ("return c", "mine.py:4: NameError"),
    ("return a + b.to(verify.i64)", "mine.py:4: the operands are i8 and i64"),
    ("return a if a else b", "mine.py:4: a condition must be a bit"),
    ("return None", "mine.py:2: the result must be a word"),
    ("return a == b", "must be i8"),
    ("while a < b: a += 1", "use select() or loop()"),
    ("raise SystemExit(0)", "mine.py:4: SystemExit"),
])  # fmt: skip
def test_strategies(write, body, message):
    text = f"import verify\n@verify.strategy(ops=[verify.add])\ndef mine(a, b):\n    {body}\n"
    with pytest.raises(verify.InputError) as error:
        verify.check(write("mine.py", text), types="i8")
    assert message in str(error.value)


@pytest.mark.parametrize(("text", "message"), [
    ('files = ["f.ll"]\nconvetion = "pair"', "did you mean 'convention'"),
    ('files = ["f.ll"]\n[[functions]]\ncontract = "exact"', "entry 1: contract: 'exact'"),
    ('files = ["f.ll"]\n[[functions]]\nmatch = "typo*"\nspec = "i8_neg"', "matches no function"),
    ('files = ["f.ll", "build/*.ll"]', "no file matches 'build/*.ll'"),
    ("files = [", "verify.toml: "),
])  # fmt: skip
def test_configuration(cli, write, text, message):
    write("f.ll", GOOD)
    write("verify.toml", text)
    done = cli("check")
    assert done.returncode == 2
    assert message in done.stderr


def test_a_configuration_is_the_whole_gate(cli, write):
    write("out/f.ll", GOOD.replace("u8_add_sat_u8", "mine") + GOOD.replace("_sat_", "_"))
    settings = """
        [tool.verify]
        files = ["out/*.ll"]
        functions = [
            { match = "mine", spec = "u8_add_sat_u8" },
            { match = "u8_*", expect = "refuted" },
        ]
        """
    write("pyproject.toml", settings)
    done = cli("check", "--format", "json")
    assert done.returncode == 0
    assert [each["verdict"] for each in done.json["results"]] == ["proved", "refuted"]


@pytest.mark.parametrize("pattern", ["f.ll", "out/*", "./out/f.ll", "{}/out/*.ll"])
def test_an_entry_finds_its_file_however_the_path_is_spelled(cli, write, tmp_path, pattern):
    write("out/f.ll", GOOD)
    write("verify.toml", f"[[functions]]\nfile = '{pattern.format(tmp_path)}'\nexpect = 'refuted'")
    assert cli("check", "out/f.ll", "--format", "json").json["results"][0]["expected"] == "refuted"


def test_standard_input(cli):
    assert cli("check", "-", input=GOOD).returncode == 0


def test_a_function_that_llvm_rejects_costs_the_others_nothing(write):
    old = "define i64 @u8_to_u64(i8 %a) {\n  ret i64 zext (i32 1 to i64)\n}\n"
    assert [each.verdict for each in verify.check(write("f.ll", old + GOOD))] == [
        "undecided",
        "proved",
    ]


def test_checking_runs_no_constructor_and_no_outside_call(write, tmp_path):
    made = tmp_path / "made"
    size = len(str(made)) + 1
    text = f"""
        @path = constant [{size} x i8] c"{made}\\00"
        @llvm.global_ctors = appending global [1 x {{i32, ptr, ptr}}]
            [{{i32, ptr, ptr}} {{i32 1, ptr @start, ptr null}}]
        declare i32 @mkdir(ptr, i32)
        define void @start() {{ call i32 @mkdir(ptr @path, i32 448) ret void }}
        define i8 @u8_to_i8(i8 %a) {{
          %big = icmp slt i8 %a, 0
          br i1 %big, label %fail, label %ok
        fail:
          call i32 @mkdir(ptr @path, i32 448)
          call void @llvm.trap()
          unreachable
        ok:
          ret i8 %a
        }}"""
    (result,) = verify.check(write("f.ll", text))
    assert (result.verdict, result.native.cases, made.exists()) == ("proved", 256, False)


@pytest.mark.parametrize(("options", "body", "message"), [
    ("types=[u8, u16]", "a + b", "rows such as"),
    ("types='unsigned'", "a + b", "Types.UNSIGNED"),
    ("types=[(u8,)]", "a + b", "must have 2, not 1"),
    ("widths=8", "a + b", "a list of numbers"),
    ("given=True", "a + b", "a function of the operands"),
    ("", "a // b", "divide with /"),
])  # fmt: skip
def test_a_mistaken_declaration_points_at_its_line(write, options, body, message):
    text = f"from verify import *\n@strategy(ops=[add], {options})\ndef f(a, b): return {body}"
    with pytest.raises(verify.InputError, match=rf"mine\.py:[23]: .*{message}"):
        verify.check(write("mine.py", text))


@pytest.mark.parametrize(
    "options", [{"expect": "refuted"}, {"contract": "wrapping"}, {"widths": "any", "stages": "O2"}]
)
def test_an_option_that_would_do_nothing_is_refused(options):
    with pytest.raises(verify.InputError, match=f"--{[*options][-1]}"):
        verify.check("crystal.bias", **options)


def test_each_function_pattern_must_select_something(write):
    with pytest.raises(verify.InputError, match="u8_typo selects no obligation"):
        verify.check(write("f.ll", GOOD), function=["u8_*", "u8_typo"])


def test_an_entry_that_checks_nothing_is_an_error(cli, write):
    write("f.ll", GOOD + GOOD.replace("u8_add_sat_u8", "mine"))
    write("before.ll", GOOD)
    write("verify.toml", "files = 'f.ll'\n[[functions]]\nmatch = 'mine'\nagainst = 'before.ll'")
    assert "matches no function that has a claim" in cli("check").stderr
