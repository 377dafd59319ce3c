"""Steps that several origins share."""

from verify import Type, Width, Word, require, select


def double(type: Type) -> Type:
    return Type(2 * type.width, type.signed)


def half_width(word: Word) -> Width:
    require(word.width % 2 == 0)
    return word.width // 2


def halves(word: Word) -> tuple[Word, Word]:
    """The high half, with the word's signedness, and the unsigned low half."""
    half = half_width(word)
    return (word >> half).to(Type(half, word.signed)), word.to(Type(half, False))


def joined(high: Word, low: Word) -> Word:
    whole = double(high.type)
    return (high.to(whole) << high.width) | low.to(whole)


def sign_mask(word: Word) -> Word:
    """All ones if the top bit is set, otherwise zero."""
    return (word.as_signed() >> word.width - 1).to(word.type)


def top_bit(word: Word) -> Word:
    return word.as_signed() < 0


def magnitude(word: Word) -> Word:
    """Wraps: that of MIN is MIN."""
    return select(word < 0, -word, word)


def wrapping_quotient(a: Word, b: Word) -> Word:
    """Division as Java and the EVM define it, where MIN / -1 is MIN. `b` is not zero."""
    if not a.signed:
        return a / b
    return select(b == -1, -a, a / select(b == -1, b.type(1), b))
