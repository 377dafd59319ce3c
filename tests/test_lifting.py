"""Small functions, each with the verdict that the LangRef gives it."""

import pytest

import verify

DECLARATIONS = """
declare void @abort() noreturn
declare i8 @outside(i8)
declare i32 @personality(...)
@table = constant [4 x i8] c"\\00\\01\\02\\03"
@state = global i8 0
define i8 @same(i8 %x) { ret i8 %x }
define i8 @needs_defined(i8 noundef %x) { ret i8 %x }
define i8 @forever(i8 %x) { %r = call i8 @forever(i8 %x) ret i8 %r }
define void @liar() noreturn { ret void }
define void @nothing() noreturn { unreachable }
define void @writes(ptr readonly %p) { store i8 0, ptr %p ret void }
define void @fails() { call void @abort() unreachable }
define void @must_return() willreturn nounwind { call void @abort() unreachable }
define void @may_throw() willreturn { call void @abort() unreachable }
define ptr @picks(ptr readnone returned %p) memory(none) { ret ptr %p }
define void @keeps(ptr readonly %p, ptr %in) { store ptr %p, ptr %in ret void }
define i8 @zero(i8 %x) { ret i8 0 }
define void @moves(ptr initializes((0, 1)) %to, ptr %from) {
  %v = load i8, ptr %from store i8 %v, ptr %to ret void }
define void @consumes(ptr dead_on_return %p) { ret void }
declare void @dies(i8 noundef) noreturn
declare extern_weak void @hook()
@stderr = external global ptr
@second = alias i8, getelementptr (i8, ptr @table, i64 1)
@far = addrspace(1) constant i8 0
define fastcc i8 @fast(i8 %x) { ret i8 %x }
"""
UB = "undefined behaviour"
SLOT = "%p = alloca i8 "
IDENTITIES = [
    ("ret i8 %a", ""),
    ("%r = add nsw i8 %a, 1 ret i8 %a", ""),
    ("%p = add nsw i8 %a, 1 %r = sub i8 %p, 1 ret i8 %r", "poison"),
    ("%p = add nuw i8 %a, 1 %r = sub i8 %p, 1 ret i8 %r", "poison"),
    ("%r = select i1 true, i8 %a, i8 poison ret i8 %r", ""),
    ("%r = select i1 poison, i8 %a, i8 %a ret i8 %r", "poison"),
    ("%z = and i8 poison, 0 %r = or i8 %a, %z ret i8 %r", "poison"),
    ("%z = and i8 undef, 0 %r = or i8 %a, %z ret i8 %r", ""),
    ("%u = add i8 undef, 0 %z = sub i8 %u, %u %r = or i8 %a, %z ret i8 %r", "wrong value"),
    ("%u = freeze i8 undef %z = sub i8 %u, %u %r = or i8 %a, %z ret i8 %r", ""),
    ("%u = freeze i8 poison %v = freeze i8 poison "
     "%z = sub i8 %u, %v %r = or i8 %a, %z ret i8 %r", "wrong value"),
    ("%z = lshr i8 0, %a %r = or i8 %a, %z ret i8 %r", "poison"),
    ("%z = lshr i8 0, 8 %r = or i8 %a, %z ret i8 %r", "poison"),
    ("%r = or disjoint i8 %a, %a ret i8 %r", "poison"),
    ("%w = zext nneg i8 %a to i9 %r = trunc i9 %w to i8 ret i8 %r", "poison"),
    ("%w = zext i8 %a to i9 %r = trunc nuw i9 %w to i8 ret i8 %r", ""),
    ("%w = zext i8 %a to i9 %r = trunc nsw i9 %w to i8 ret i8 %r", "poison"),
    ("%h = lshr exact i8 %a, 1 %z = and i8 %h, 0 %r = or i8 %a, %z ret i8 %r", "poison"),
    ("%c = icmp samesign ult i8 %a, 1 %r = select i1 %c, i8 %a, i8 %a ret i8 %r", "poison"),
    ("%q = udiv i8 1, %a ret i8 %a", UB),
    ("%q = srem i8 %a, -1 ret i8 %a", UB),
    ("%q = udiv i8 poison, 3 ret i8 %a", ""),
    ("%q = sdiv i8 poison, -1 ret i8 %a", UB),
    ("%d = or i8 poison, 1 %q = udiv i8 1, %d ret i8 %a", UB),
    ("br i1 poison, label %x, label %x x: ret i8 %a", UB),
    ("br i1 undef, label %x, label %x x: ret i8 %a", UB),
    ("switch i8 %a, label %x [i8 77, label %y] x: ret i8 %a y: unreachable", UB),
    ("%c = icmp ne i8 %a, 9 call void @llvm.assume(i1 %c) ret i8 %a", UB),
    ("%r = call i8 @same(i8 %a) ret i8 %r", ""),
    ("%r = call range(i8 0, 100) i8 @same(i8 %a) ret i8 %r", "poison"),
    ("%r = call i8 @needs_defined(i8 undef) ret i8 %a", UB),
    ("%r = call i8 @fast(i8 %a) ret i8 %r", UB),
    ("call void @liar() ret i8 %a", UB),
    ("call void @nothing() unreachable", UB),
    ("call void @must_return() unreachable", UB),
    ("call void @may_throw() unreachable", "?only an exception"),
    ("call i8 @outside(i8 0) willreturn nounwind call void @abort() unreachable", "false overflow"),
    ("call void @dies(i8 poison) unreachable", UB),
    ("%s = load ptr, ptr @stderr call void @abort() unreachable", "false overflow"),
    ("%s = load ptr, ptr @stderr ret i8 %a", "?loads a pointer"),
    ("call i8 @outside(i8 0) store i8 0, ptr null call void @abort() unreachable", "?this call"),
    ("%c = icmp ne ptr @hook, null %r = select i1 %c, i8 %a, i8 0 ret i8 %r", "?extern_weak"),
    ("%z = load i8, ptr @second %r = or i8 %a, %z ret i8 %r", "?@second"),
    ("%z = load i8, ptr addrspace(1) @far ret i8 %a", "?address spaces"),
    ("call i8 @zero(i8 returned %a) ret i8 %a", UB),
    ("%s = insertvalue {ptr, i8} undef, i8 %a, 1 %r = extractvalue {ptr, i8} %s, 1 ret i8 %r", ""),
    ("%r = call i8 @llvm.expect.with.probability.i8(i8 %a, i8 0, double 0.5) ret i8 %r", ""),
    ("%c = call i1 @llvm.is.constant.i8(i8 %a) %r = select i1 %c, i8 0, i8 %a ret i8 %r",
     "wrong value"),
    (SLOT + "%q = call ptr @picks(ptr %p) store i8 %a, ptr %q %r = load i8, ptr %q ret i8 %r", ""),
    (SLOT + "%s = alloca ptr call void @keeps(ptr %p, ptr %s) %q = load ptr, ptr %s"
     " store i8 0, ptr %q ret i8 %a", ""),
    (SLOT + "%q = alloca i8 store i8 %a, ptr %q call void @moves(ptr %p, ptr %q)"
     " %r = load i8, ptr %p ret i8 %r", ""),
    (SLOT + "store i8 %a, ptr %p call void @moves(ptr %p, ptr %p) ret i8 %a", "?initializes"),
    (SLOT + "store i8 %a, ptr %p call void @consumes(ptr %p) %r = load i8, ptr %p ret i8 %r",
     "?dead_on_return"),
    ("call void @fails() unreachable", "false overflow"),
    ("%r = call i8 @outside(i8 %a) call void @abort() unreachable", "false overflow"),
    ("%r = call i8 @outside(i8 %a) ret i8 %a", "?what this call does"),
    ("%r = call i8 @forever(i8 %a) ret i8 %r", "?recursive"),
    ("%f = uitofp i8 %a to float ret i8 %a", "?uitofp"),
    ('call void asm "nop", ""() ret i8 %a', "?inline assembly"),
    ("invoke void @abort() to label %x unwind label %y x: unreachable"
     " y: %e = landingpad {ptr, i32} cleanup ret i8 %a", "?catching"),
    (SLOT + "store i8 %a, ptr %p %r = load i8, ptr %p ret i8 %r", ""),
    (SLOT + "%r = load i8, ptr %p ret i8 %r", "wrong value"),
    (SLOT + "store i16 0, ptr %p, align 1 ret i8 %a", UB),
    (SLOT + "store i8 0, ptr %p, align 2 ret i8 %a", UB),
    (SLOT + "call void @writes(ptr %p) ret i8 %a", UB),
    (SLOT + "store i8 %a, ptr %p %r = load i8, ptr %p, !range !{i8 0, i8 9} ret i8 %r", "poison"),
    (SLOT + "call void @llvm.lifetime.start(ptr %p) call void @llvm.lifetime.end(ptr %p)"
     " store i8 0, ptr %p ret i8 %a", UB),
    (SLOT + "%q = alloca i8 call void @llvm.memset.p0.i64(ptr %p, i8 %a, i64 1, i1 false)"
     " call void @llvm.memcpy.p0.p0.i64(ptr %q, ptr %p, i64 1, i1 false)"
     " %r = load i8, ptr %q ret i8 %r", ""),
    (SLOT + "tail call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 1, i1 false) ret i8 %a", UB),
    (SLOT + "%q = getelementptr inbounds i8, ptr %p, i64 2 %s = getelementptr i8, ptr %q, i64 -2"
     " store i8 0, ptr %s ret i8 %a", UB),
    ("%i = and i8 %a, 3 %p = getelementptr i8, ptr @table, i8 %i %l = load i8, ptr %p"
     " %h = and i8 %a, -4 %r = or i8 %h, %l ret i8 %r", ""),
    ("%i = and i8 %a, 7 %p = getelementptr i8, ptr @table, i8 %i "
     "%l = load i8, ptr %p ret i8 %a", UB),
    ("%s = load i8, ptr @state %r = add i8 %a, %s ret i8 %r", "?mutable global @state"),
    ("store i8 1, ptr @state ret i8 %a", "?writing to @state"),
]  # fmt: skip


@pytest.fixture(scope="module")
def identities(tmp_path_factory):
    functions = (
        f"define i8 @case{index}_u8_to_u8(i8 %a) personality ptr @personality {{\n{body}\n}}\n"
        for index, (body, _) in enumerate(IDENTITIES)
    )
    path = tmp_path_factory.mktemp("lifting") / "identities.ll"
    path.write_text(DECLARATIONS + "".join(functions))
    return verify.check(path).results


@pytest.mark.parametrize("index", range(len(IDENTITIES)), ids=[body for body, _ in IDENTITIES])
def test_identity(identities, index):
    result, expected = identities[index], IDENTITIES[index][1]
    if expected.startswith("?"):
        assert result.verdict == "undecided"
        assert expected[1:] in result.reason
        assert result.native.cases == 0 or "mutable" in expected
    else:
        assert (result.verdict, result.reason) == ("refuted" if expected else "proved", expected)
    assert result.native.mismatches == 0


def one(write, text, **options):
    (result,) = verify.check(write("one.ll", text), **options)
    return result


def test_a_parameter_attribute_does_not_shrink_the_inputs(write):
    result = one(write, "define i8 @u8_to_i8(i8 range(i8 0, -128) %a) { ret i8 %a }")
    assert result.counterexample.inputs == ["128"]


def test_a_global_can_be_given_its_value(write):
    text = """
        @zero = external global i8
        define i8 @u8_to_u8(i8 %a) { %z = load i8, ptr @zero %r = add i8 %a, %z ret i8 %r }"""
    assert one(write, text, globals={"zero": 0}).verdict == "proved"
    assert one(write, text, globals={"zero": 1}).verdict == "refuted"


@pytest.mark.parametrize(("order", "offset", "verdict"), [
    ("e", 0, "proved"), ("E", 1, "proved"), ("E", 0, "refuted"),
])  # fmt: skip
def test_byte_order(write, order, offset, verdict):
    text = f"""
        target datalayout = "{order}"
        define i8 @u16_to_u8(i16 %a) {{
          %p = alloca i16
          store i16 %a, ptr %p
          %q = getelementptr i8, ptr %p, i64 {offset}
          %r = load i8, ptr %q
          ret i8 %r
        }}"""
    result = one(write, text, contract="wrapping")
    assert result.verdict == verdict
    assert ("unlike this host" in result.native.skipped) == (order == "E")


SUM = """%p = call {i32, i1} @llvm.sadd.with.overflow.i32(i32 %a, i32 %b)
    %v = extractvalue {i32, i1} %p, 0 %o = extractvalue {i32, i1} %p, 1 %k = xor i1 %o, true
    %byte = zext i1 %o to i8 %tag = zext i1 %k to i32 %wide = zext i32 %v to i64 """
STICKY = "%s = load i8, ptr %q %t = or i8 %s, %byte store i8 %t, ptr %q ret i32 %v"
OVERWRITING = "store i8 %byte, ptr %q ret i32 %v"
PACKED = "%f = zext i1 %o to i64 %h = shl i64 %f, 32 %r = or i64 %h, %wide ret i64 %r"
OUT_FLAG = {"convention": "out-flag"}


@pytest.mark.parametrize(("returns", "parameters", "rest", "options", "verdict"), [
    ("{i32, i1}", "i32 %a, i32 %b", "ret {i32, i1} %p", {}, "proved"),
    ("i1", "i32 %a, i32 %b", "ret i1 %o", {}, "proved"),
    ("i1", "i32 %a, i32 %b", "ret i1 %k", {}, "refuted"),
    ("i32", "i32 %a, i32 %b", "ret i32 %v", {}, "refuted"),
    ("i32", "i32 %a, i32 %b", "ret i32 %v", {"contract": "wrapping"}, "proved"),
    ("i1", "i32 %a, i32 %b, ptr %q", "store i32 %v, ptr %q ret i1 %o", {}, "proved"),
    ("i1", "ptr %q, i32 %a, i32 %b", "store i32 %v, ptr %q ret i1 %o", {}, "proved"),
    ("i1", "i32 %a, i32 %b, ptr %q", "ret i1 %o", {}, "refuted"),
    ("i32", "i32 %a, i32 %b, ptr %q", OVERWRITING, {}, "undecided"),
    ("i32", "i32 %a, i32 %b, ptr %q", OVERWRITING, OUT_FLAG, "proved"),
    ("i32", "i32 %a, i32 %b, ptr %q", OVERWRITING,
     {**OUT_FLAG, "initial_flag": "sticky"}, "refuted"),
    ("i32", "i32 %a, i32 %b, ptr %q", STICKY, {**OUT_FLAG, "initial_flag": "sticky"}, "proved"),
    ("i32", "i32 %a, i32 %b, ptr %q", STICKY, {**OUT_FLAG, "initial_flag": "garbage"}, "refuted"),
    ("i64", "i32 %a, i32 %b", PACKED, {}, "undecided"),
    ("i64", "i32 %a, i32 %b", PACKED, {"convention": "pair"}, "proved"),
    ("i64", "i32 %a, i32 %b", PACKED, {"convention": "option"}, "refuted"),
    ("void", "ptr sret([8 x i8]) %q, i32 %a, i32 %b",
     "store i32 %tag, ptr %q %s = getelementptr i8, ptr %q, i64 4 store i32 %v, ptr %s ret void",
     {"convention": "option"}, "proved"),
])  # fmt: skip
def test_conventions(write, returns, parameters, rest, options, verdict):
    result = one(write, f"define {returns} @i32_add_i32({parameters}) {{ {SUM}{rest} }}", **options)
    assert (result.verdict, result.native.mismatches) == (verdict, 0)
    assert verdict != "undecided" or "--convention" in result.reason


@pytest.mark.parametrize(("body", "verdicts"), [
    ("%r = and i8 %a, 127 ret i8 %r", {"extended": "refuted", "garbage": "proved"}),
    ("%h = lshr i8 %a, 1 %s = and i8 %h, 64 %r = or i8 %a, %s ret i8 %r",
     {"extended": "proved", "garbage": "refuted"}),
])  # fmt: skip
def test_padding(write, body, verdicts):
    text = f"define i8 @i7_to_i7(i8 %a) {{ {body} }}"
    assert {each: one(write, text, padding=each).verdict for each in verdicts} == verdicts


def test_a_convention_is_not_asked_of_a_function_that_never_signals(write):
    text = "define i8 @u8_to_sat_u8(i8 %a) { ret i8 %a }"
    assert one(write, text, convention="out-value").verdict == "proved"


@pytest.mark.parametrize(
    "options", [{"convention": "flag"}, {"contract": "predicate"}, {"convention": "pair"}]
)
@pytest.mark.parametrize(("answer", "verdict"), [("%c", "proved"), ("false", "refuted")])
def test_a_comparison_is_held_to_its_answer_under_any_option(write, options, answer, verdict):
    text = f"""define i32 @i8_lt_i8(i8 %a, i8 %b) {{
        %c = icmp slt i8 %a, %b %r = zext i1 {answer} to i32 ret i32 %r }}"""
    assert one(write, text, **options).verdict == verdict


@pytest.mark.parametrize("order", "eE")
@pytest.mark.parametrize(("rest", "initial", "verdict"), [
    (OVERWRITING, "sticky", "refuted"),
    (STICKY, "sticky", "proved"),
    ("%f = zext i1 %o to i32 store i32 %f, ptr %q ret i32 %v", "garbage", "proved"),
    ("%s = getelementptr i8, ptr %q, i64 5 store i8 %byte, ptr %s ret i32 %v", "clear", "refuted"),
])  # fmt: skip
def test_an_out_flag_is_as_wide_as_its_accesses(write, order, rest, initial, verdict):
    text = f"""target datalayout = "{order}"
        define i32 @i32_add_i32(i32 %a, i32 %b, ptr %q) {{ {SUM}{rest} }}"""
    assert one(write, text, **OUT_FLAG, initial_flag=initial).verdict == verdict


@pytest.mark.parametrize("store", ["store i24 %a", "%w = sext i24 %a to i32 store i32 %w"])
def test_a_big_endian_out_value_of_an_odd_width(write, store):
    text = f"""target datalayout = "E"
        define i1 @i24_to_i24(i24 %a, ptr %q) {{ {store}, ptr %q ret i1 false }}"""
    assert one(write, text).verdict == "proved"


def test_a_global_must_be_able_to_hold_its_value(write):
    text = "@g = global i8 0 define i8 @u8_to_u8(i8 %a) { %g = load i8, ptr @g ret i8 %a }"
    with pytest.raises(verify.InputError, match="300 does not fit in @g"):
        one(write, text, globals={"@g": 300})
