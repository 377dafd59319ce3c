"""Each trusted rule, checked on every input at one small width.

Z3's bit-vector semantics is the judge. Simplifications go to it directly. Integer rules are
compared with the operators' native code, and that code with Z3, on every input too.
"""

import time
from collections.abc import Iterator
from itertools import product

from verify.errors import Unsupported
from verify.evidence.examples import instances
from verify.evidence.witness import BITS, Witness
from verify.native.table import tabulate
from verify.solve import bitvector, lemmas
from verify.solve.integer import IntegerForm
from verify.solve.session import shared
from verify.terms.evaluate import evaluate_all
from verify.terms.graph import TRUE, Term, const, node, variable, variables
from verify.terms.numbers import concrete
from verify.terms.operators import COMPARISONS
from verify.terms.rules import WIDTHS, Rule


def faults_of_rule(rule: Rule, width: int) -> Iterator[str]:
    """Raises `Unsupported` if the examples never make the rule apply."""
    terms = [term for example in rule.examples for term in instances(example, width)]
    if rule.kind == "integer":
        yield from _integer_faults(terms)
        return
    rewritten = ((term, rule.function(term.op, term.width, *term.args)) for term in terms)
    pairs = [(term, new) for term, new in rewritten if isinstance(new, Term)]
    if not pairs and width == WIDTHS[-1]:
        raise Unsupported("none of its examples makes it apply")
    for term, new in pairs:
        script = bitvector.formula(node("xor", 1, node("eq", 1, term, new), TRUE))
        reply = shared().check(script, [], 0, time.monotonic() + 60)
        if reply.status == "unknown":
            raise Unsupported("the solver gave up")
        if reply.status == "sat":
            yield f"{term} is not {new}"


def faults_of_operator(op: str, width: int) -> Iterator[str]:
    """Its meanings in Python, in SMT-LIB and in LLVM IR must be one."""
    x, y, p = variable("x", width), variable("y", width), variable("p", 1)
    if op in ("zext", "sext", "trunc"):
        others = range(1, width) if op == "trunc" else range(width + 1, 9)
        terms = [node(op, other, x) for other in others]
    else:
        operands = {"ctlz": (x,), "ite": (p, x, const(1, width))}.get(op, (x, y))
        terms = [node(op, 1 if op in COMPARISONS else width, *operands)]
    for term in terms:
        free = variables(term)
        rows = product(*(range(1 << concrete(each.width)) for each in free))
        points = [dict(zip(free, row, strict=True)) for row in rows]
        byte = term if term.width == 8 else node("zext", 8, term)
        by_z3 = _z3_table(byte, free)
        if bytes(evaluate_all([term], points)[term]) != by_z3:
            yield f"Python and Z3 differ on {term}"
        if tabulate(byte, *free) != by_z3:
            yield f"LLVM and Z3 differ on {term}"


def _z3_table(byte: Term, free: list[Term]) -> bytes:
    *outer, last = free
    applications = (
        f"(let (({last.name} {bitvector.literal(value, last.width)})) {bitvector.expression(byte)})"
        for value in range(1 << concrete(last.width))
    )
    script = [f"(define-fun row ({bitvector.parameters(outer)}) (_ BitVec {8 << last.width})"]
    script.append(f"(concat {' '.join(applications)}))")
    for row in product(*(range(1 << concrete(each.width)) for each in outer)):
        values = " ".join(map(bitvector.literal, row, (each.width for each in outer), strict=True))
        script.append(f"(simplify (row {values}))" if outer else "(simplify row)")
    return bytes.fromhex(shared().send(f"(push){' '.join(script)}(pop)").replace("#x", ""))


def _integer_faults(terms: list[Term]) -> Iterator[str]:
    groups: dict[frozenset[Term], list[tuple[Term, Term]]] = {}
    for term in terms:
        groups.setdefault(frozenset(variables(term)), []).append((term, translation_holds(term)))
    for free, checks in groups.items():
        ordered = sorted(free, key=lambda each: each.name)
        # One loop over the inputs checks eight examples, a bit for each.
        for start in range(0, len(checks), 8):
            batch, byte = checks[start : start + 8], const(0, 8)
            for bit, (_, holds) in enumerate(batch):
                byte = node("or", 8, byte, node("ite", 8, holds, const(0, 8), const(1 << bit, 8)))
            seen = set(tabulate(byte, *ordered, level=0))
            for bit, (term, _) in enumerate(batch):
                if any(value >> bit & 1 for value in seen):
                    yield f"the integer form of {term} is wrong for some input"


def translation_holds(term: Term) -> Term:
    """Where every fact about the term's integer form is true, and that form has the term's value.

    That the facts hold for *every* input is what shows that none of them deletes an input.
    """
    form, claims = IntegerForm(), []
    if term.width == 1:
        claims.append((form.truth(term), term))
    for signed in (False, True):
        view = form.view(term, signed)
        form.state_range(view, view.low, view.high)
        claims.append((form.text(view), node("sext" if signed else "zext", BITS, term)))
    lemmas.state_basics(form)
    further = [fact for kind in lemmas.ON_PRODUCTS for fact in kind(form)]
    further += [*lemmas.power_tables(form), *lemmas.power_facts(form)]
    facts = [*form.facts, *further]
    given = {
        each.name: each if each.width == 1 else node("sext" if each.signed else "zext", BITS, each)
        for each in form.variables
    }
    witness = Witness(form.definitions(), given)
    holds = witness.term(f"(and true {' '.join(facts)})")
    for text, value in claims:
        holds = node("and", 1, holds, node("eq", 1, witness.term(text), value))
    return holds
