"""The lifter's shortcuts on terms mean the same as plain arithmetic."""

from hypothesis import given, settings
from hypothesis import strategies as st

from verify.machine.words import Cells, Words
from verify.terms.build import binary, extend, is_negative, ite, truncate
from verify.terms.evaluate import evaluate
from verify.terms.graph import const, variable
from verify.terms.operators import OPERATORS, signed

MASKS = (0, 1, 0x80, 0xFF, 0x3F0, 0xFF00, 0x8000, 0xFFFF)
STEPS = ("add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr", "extend", "flag", "ite")


@settings(max_examples=250)
@given(st.randoms(use_true_random=False))
def test_slices_masks_and_shifts_keep_their_meaning(random):
    words = Words()
    leaves = [variable("word", 16), variable("signed_word", 16, True), words.garbage(16)]
    point = {leaf: random.choice((*MASKS, random.getrandbits(16))) for leaf in leaves}
    pool = [*point.items(), *((const(mask, 16), mask) for mask in random.sample(MASKS, 3))]
    for _ in range(12):
        (a, x), (b, y) = random.choice(pool[-4:]), random.choice(pool)
        op, count = random.choice(STEPS), random.randrange(18)
        if op in ("and", "or", "xor"):
            term, value = words.bitwise(op, a, b), OPERATORS[op].evaluate(16, x, y)
        elif op in ("shl", "lshr", "ashr"):
            term, value = words.shift(op, a, count), OPERATORS[op].evaluate(16, x, count)
        elif op == "extend":
            is_signed, low = bool(count % 2), x & 0xFF
            term, value = (
                extend(truncate(a, 8), 16, is_signed),
                signed(low, 8) if is_signed else low,
            )
        elif op == "flag":
            term, value = extend(words.negative(a), 16, False), x >> 15
        elif op == "ite":
            term, value = ite(is_negative(b), a, b), x if y >> 15 else y
        else:
            term, value = binary(op, a, b), OPERATORS[op].evaluate(16, x, y)
        pool.append((term, value & 0xFFFF))
        start = random.randrange(16)
        width = random.randint(1, 16 - start)
        part = words.slice(term, start, width)
        values = evaluate([term, part], point)
        assert values[term] == value & 0xFFFF
        assert values[part] == value >> start & (1 << width) - 1


@given(st.sampled_from(["and", "or", "xor"]), st.integers(-40, 40), st.integers(-40, 40))
def test_masks_on_aligned_addresses(op, offset, mask):
    words = Words()
    base = words.address(16)
    term = words.bitwise(op, base + const(offset, 64), const(mask, 64))
    wanted = OPERATORS[op].evaluate(64, 0x7FF0 + offset, mask) % (1 << 64)
    assert evaluate([term], {base: 0x7FF0})[term] == wanted


def test_garbage_that_cannot_matter_is_dropped():
    words, a, b = Words(), variable("low_a", 8), variable("low_b", 8)
    wide_a, wide_b = (words.join([each, words.garbage(56)]) for each in (a, b))
    assert words.slice(wide_a + wide_b, 0, 8) is a + b


def test_a_word_joined_to_its_sign_is_its_extension():
    words, low = Words(), variable("dividend", 32)
    assert words.join([low, words.shift("ashr", low, 31)]) is extend(low, 64, True)


def test_a_partial_write_keeps_the_other_bytes():
    cells = Cells(Words())
    cells.write(0, const(0x11223344, 32))
    cells.write(1, const(0xAA, 8))
    assert cells.read(0, 4) is const(0x1122AA44, 32)
    assert cells.read(4, 4).op == "var"
    assert cells.read(4, 4) is cells.read(4, 4)
