"""Refinement, loops and flag inference."""

import pytest

import verify


def pair(source, target, parameters="i8 %x", returns="i8"):
    sides = (("src", source), ("tgt", target))
    return "".join(
        f"define {returns} @{name}({parameters}) {{\n{body}\n}}\n" for name, body in sides
    )


@pytest.mark.parametrize(("source", "target", "verdict"), [
    ("%r = add nsw i8 %x, 1 ret i8 %r", "%r = add i8 %x, 1 ret i8 %r", "proved"),
    ("%r = add i8 %x, 1 ret i8 %r", "%r = add nsw i8 %x, 1 ret i8 %r", "refuted"),
    ("ret i8 %x", "%r = freeze i8 %x ret i8 %r", "proved"),
    ("%r = freeze i8 %x ret i8 %r", "ret i8 %x", "refuted"),
    ("%r = freeze i8 poison ret i8 %r", "ret i8 42", "proved"),
    ("%f = freeze i8 poison %r = add i8 %f, %f ret i8 %r", "ret i8 42", "proved"),
    ("%f = freeze i8 poison %r = add i8 %f, %f ret i8 %r", "ret i8 43", "refuted"),
    ("%r = freeze i8 undef ret i8 %r", "ret i8 undef", "refuted"),
    ("ret i8 undef", "ret i8 poison", "refuted"),
    ("%r = add i8 undef, %x ret i8 %r", "%r = mul i8 %x, %x ret i8 %r", "proved"),
    ("ret i8 0", "%r = and i8 %x, 0 ret i8 %r", "refuted"),
    ("%q = udiv i8 1, 0 ret i8 %q", "ret i8 1", "undecided"),
    ("call void @llvm.trap() unreachable", "ret i8 1", "refuted"),
])  # fmt: skip
def test_refinement(write, source, target, verdict):
    (result,) = verify.check(write("pair.ll", pair(source, target)))
    assert (result.verdict, result.native.mismatches) == (verdict, 0)


def test_arguments_are_undef_on_request(write):
    file = write("pair.ll", pair("%r = mul i8 %x, 2 ret i8 %r", "%r = add i8 %x, %x ret i8 %r"))
    (plain,), (strict,) = verify.check(file), verify.check(file, undef_arguments=True)
    assert (plain.verdict, plain.assumptions) == ("proved", ("no argument is undef",))
    assert strict.counterexample.inputs == ["undef"]


@pytest.mark.parametrize(
    "access", ["%v = load i16, ptr %p, align 2", "%v = load i8, ptr %p store i8 %v, ptr %p"]
)
def test_a_pointer_may_be_misaligned_or_constant(write, access):
    text = pair("ret void", f"{access} ret void", "ptr dereferenceable(2) %p", "void")
    assert verify.check(write("pair.ll", text)).results[0].reason == "undefined behaviour"


OUTSIDE = """
    declare void @exit(i8) noreturn
    declare void @abort() noreturn
    declare void @note() willreturn nounwind
    @limit = external global i8
    define ptr @picks(ptr readnone %p) memory(none) { ret ptr %p }
"""
BYTE = "ptr noundef dereferenceable(1) %p, i1 noundef %c"
UNLESS = "br i1 %c, label %a, label %b a: ret i8 0 b: "
NEXT = "%q = getelementptr {} i8, ptr {}, i64 {} "


@pytest.mark.parametrize("rest", [
    "call void @note() willreturn nounwind call void @abort() unreachable",
    "%q = call ptr @picks(ptr %p) %v = load i8, ptr %q ret i8 %v",
    NEXT.format("", "%p", 1) + "%v = load i8, ptr %q ret i8 %v",
    NEXT.format("", "@limit", 1) + "%v = load i8, ptr %q ret i8 %v",
    NEXT.format("inbounds", "%p", 2) + "%n = icmp eq ptr %q, %p %r = sext i1 %n to i8"
    " %s = add i8 %r, 1 ret i8 %s",
    "%v = load i8, ptr @limit, align 2 ret i8 %v",
    "%s = alloca i8 call void @llvm.lifetime.start(ptr %s) call void @llvm.lifetime.end(ptr %s)"
    " %v = load i8, ptr %s ret i8 1",
])  # fmt: skip
def test_what_may_be_defined_in_a_source_excuses_nothing(write, rest):
    (result,) = verify.check(write("pair.ll", OUTSIDE + pair(UNLESS + rest, "ret i8 0", BYTE)))
    assert result.verdict != "proved"
    assert result.native.mismatches == 0


def test_memory_may_hold_poison_in_any_byte(write):
    source = "%v = load i8, ptr %p ret i8 %v"
    target = "%w = load i16, ptr %p, align 1 %v = trunc i16 %w to i8 ret i8 %v"
    (result,) = verify.check(write("pair.ll", pair(source, target, "ptr dereferenceable(2) %p")))
    assert result.reason == "poison"


@pytest.mark.parametrize(("first", "second", "verdict"), [
    ("exit(i8 1)", "abort()", "proved"),
    ("exit(i8 0)", "abort()", "undecided"),
    ("abort()", "exit(i8 1)", "undecided"),
])  # fmt: skip
def test_a_target_must_signal_as_its_source_does(write, first, second, verdict):
    body = "br i1 %c, label %a, label %b a: call void @{} unreachable b: call void @{} unreachable"
    sides = body.format("exit(i8 1)", "abort()"), body.format(first, second)
    (result,) = verify.check(write("pair.ll", OUTSIDE + pair(*sides, "i1 noundef %c")))
    assert result.verdict == verdict


def test_two_files_are_matched_by_name(write):
    before = write("before.ll", "define i8 @f(i8 %x) { %r = mul i8 %x, 4 ret i8 %r }")
    after = write("after.ll", "define i8 @f(i8 %x) { %r = shl nuw i8 %x, 2 ret i8 %r }")
    assert verify.check(before, against=after).ok
    assert verify.check(after, against=before).exit_status == 1


COUNT = """entry: br label %head
    head: %i = phi i32 [0, %entry], [%next, %body] %s = phi i32 [0, %entry], [%t, %body]
      %more = icmp ult i32 %i, %n br i1 %more, label %body, label %done
    body: {step} %next = add {flag} i32 %i, 1 br label %head
    done: ret i32 %s"""


def loop(write, source, step, flag="", **options):
    text = pair(source, COUNT.format(step=step, flag=flag), "i32 noundef %n", "i32")
    (result,) = verify.check(write("loop.ll", text), timeout=10, **options)
    return result


def test_a_counting_loop_is_proved_for_any_trip_count(write):
    result = loop(write, "%r = mul i32 %n, 3 ret i32 %r", "%t = add i32 %s, 3")
    assert (result.verdict, result.method) == ("proved", "induction")


def test_a_fault_on_the_thousandth_iteration_is_found(write):
    step = "%late = icmp eq i32 %i, 999 %d = select i1 %late, i32 2, i32 1 %t = add i32 %s, %d"
    assert loop(write, "ret i32 %n", step).verdict == "refuted"


def test_a_poison_byte_does_not_spread_round_a_source_loop(write):
    source = """entry: %s = alloca i16 store i16 0, ptr %s store i8 poison, ptr %s br label %head
        head: %i = phi i8 [0, %entry], [%j, %head] %j = add i8 %i, 1
          %old = load i8, ptr %s %new = add i8 %old, 1 store i8 %new, ptr %s
          %more = icmp ult i8 %j, 20 br i1 %more, label %head, label %done
        done: %top = getelementptr i8, ptr %s, i64 1 %r = load i8, ptr %top ret i8 %r"""
    file = write("pair.ll", pair(source, "ret i8 42"))
    assert verify.check(file, invariant="%s == 1 and %s == 2").results[0].verdict == "refuted"


def test_loops_in_step_need_no_closed_form(write):
    step = "%u = mul i32 %s, 31 %t = xor i32 %u, %i"
    assert loop(write, COUNT.format(step=step, flag=""), step, "nuw").verdict == "proved"


def test_a_stated_invariant_is_proved_before_it_is_used(write):
    source, step = "%r = and i32 %n, 1 ret i32 %r", "%t = sub i32 1, %s"
    assert loop(write, source, step, invariant="%s == %i & 1").verdict == "proved"
    late = "%late = icmp eq i32 %i, 70000 %u = sub i32 1, %s %t = select i1 %late, i32 %s, i32 %u"
    assert loop(write, source, late, invariant=["%s == %i & 1", "1 == 0"]).verdict != "proved"


def test_a_loop_that_never_ends_is_refuted(write):
    text = """define i8 @u8_to_u8(i8 %a) {
        entry: br label %spin
        spin: %stuck = icmp eq i8 %a, 255 br i1 %stuck, label %spin, label %done
        done: ret i8 %a }"""
    (result,) = verify.check(write("spin.ll", text))
    assert (result.reason, result.counterexample.inputs) == ("never returns", ["255"])


def test_inference(cli, write):
    average = """define i32 @average(i8 %a, i8 %b) {
        %x = zext i8 %a to i32 %y = zext i8 %b to i32
        %p = call {i32, i1} @llvm.sadd.with.overflow.i32(i32 %x, i32 %y)
        %q = call {i32, i1} @llvm.usub.with.overflow.i32(i32 %x, i32 %y)
        %d = sub i32 %x, 1 ret i32 %d }"""
    scaled = pair("%m = mul nuw nsw i8 %x, 8 %r = sdiv i8 %m, 8 ret i8 %r", "ret i8 %x")
    done = cli("infer", write("flags.ll", average + scaled), "--format", "json")
    answers = {
        (each["question"], each["instruction"][:2], each["flag"]): each["answer"]["verdict"]
        for each in done.json["findings"]
    }
    assert answers == {
        ("add", "%d", "nsw"): "proved",
        ("add", "%d", "nuw"): "refuted",
        ("never fires", "%p", ""): "proved",
        ("never fires", "%q", ""): "refuted",
        ("holds", "", ""): "proved",
        ("drop", "%m", "nuw"): "proved",
        ("drop", "%m", "nsw"): "refuted",
    }
    assert "the source needs nsw" in cli("infer", "flags.ll").stdout


SUMMED = "%s = add {} i8 %x, 1 call void @exit(i8 %s) unreachable"
LATER = "store i8 1, ptr @limit call void @note() call void @exit(i8 {}) unreachable"
LEFT = "store i8 {}, ptr %p call void @abort() unreachable"


@pytest.mark.parametrize(("body", "before", "after"), [
    (SUMMED, "", "nsw"), (LATER, "1", "0"), (LATER, "%x", "0"), (LEFT, "%x", "0"),
])  # fmt: skip
def test_a_handler_sees_its_arguments_and_memory(write, body, before, after):
    def verdict(target):
        parameters = "i8 noundef %x, ptr dereferenceable(1) %p"
        text = OUTSIDE + pair(body.format(before), body.format(target), parameters)
        return verify.check(write("pair.ll", text)).results[0].verdict

    assert (verdict(before), verdict(after)) == ("proved", "undecided")


def test_undef_beside_a_loop_counter_refutes_nothing(write):
    text = """define i8 @u8_add_u8(i8 %a, i8 %b) {
        entry: %s = alloca i16 store i8 %a, ptr %s br label %head
        head: %i = phi i8 [0, %entry], [%j, %body] %v = load i8, ptr %s
          %more = icmp ult i8 %i, %b br i1 %more, label %body, label %done
        body: %w = add i8 %v, 1 store i8 %w, ptr %s %j = add i8 %i, 1 br label %head
        done: ret i8 %v }"""
    (result,) = verify.check(write("padded.ll", text), contract="wrapping", timeout=2, fuzz=0)
    assert result.verdict != "refuted"
