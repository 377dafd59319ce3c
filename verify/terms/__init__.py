"""The term graph that stands between the front ends and the solvers."""

from verify.terms import simplify as simplify  # Importing it registers the rules.
