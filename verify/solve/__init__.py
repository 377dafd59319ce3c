"""Deciding claims: the bit-vector formula, its integer form, and the ladder of attempts."""
