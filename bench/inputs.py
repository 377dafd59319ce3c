"""Files of IR, made from the catalogue, and the same claims as Alive2 takes them."""

from collections.abc import Iterator, Sequence

from verify.checking.problems import Problem
from verify.run.request import Request
from verify.run.runner import Plan

HANDLER = "declare void @overflow() noreturn\n"
_MULTIPLIERS = {
    "crystal.mul": "i",
    "cert.signed_mul": "i",
    "zig.mulo_divide_back": "i",
    "cert.unsigned": "u",
    "go.mul_uintptr": "u",
    "llvm.expand_mul_limbs": "u",
    "llvm.split_mul": "u",
    "hackers_delight.mul_by_leading_zeros": "u",
}


def _problems(targets: Sequence[str], **options: object) -> Iterator[Problem]:
    plan = Plan(Request.of(targets, options))
    return (plan.subjects[index].pose(key)[0] for index, key in plan.jobs())


def additions(**options: object) -> list[Problem]:
    """400 mixed-type adds and subs, at the standard widths."""
    return list(_problems(["crystal.bias", "crystal.extra_bit"], **options))


def multiplications() -> list[Problem]:
    """Eight lowerings at five widths."""
    return [
        problem
        for name, sign in _MULTIPLIERS.items()
        for problem in _problems(
            [name], function=[f"{sign}{w}_mul_{sign}{w}" for w in (8, 16, 32, 64, 128)]
        )
    ]


def _renamed(problem: Problem, prefix: str) -> str:
    return problem.subject.text().replace(
        problem.subject.name, f"@{prefix}_{problem.subject.name[1:]}"
    )


def for_us(problems: Sequence[Problem]) -> str:
    return HANDLER + "".join(_renamed(each, f"f{n}") for n, each in enumerate(problems))


def for_alive2(problems: Sequence[Problem]) -> str:
    pairs = (
        _reference(each, f"src_{n}") + _renamed(each, f"tgt_{n}") for n, each in enumerate(problems)
    )
    return HANDLER + "".join(pairs)


def _reference(problem: Problem, prefix: str) -> str:
    """The specification as IR: the exact result in a wide type, and a test of its range."""
    spec = problem.spec
    assert spec is not None
    a, b = spec.operands
    wide = f"i{a.width + b.width + 1 if spec.op.name == 'mul' else max(a.width, b.width) + 2}"
    result, pair = f"i{a.width}", f"{{ i{a.width}, i1 }}"
    ending = f"""br i1 %o, label %raise, label %done
    raise:
      call void @overflow()
      unreachable
    done:
      ret {result} %r"""
    if problem.flagged:
        ending = f"""%p = insertvalue {pair} poison, {result} %r, 0
      %q = insertvalue {pair} %p, i1 %o, 1
      ret {pair} %q"""
    name, returns = f"@{prefix}_{spec.name}", pair if problem.flagged else result
    return f"""define {returns} {name}({result} noundef %a, i{b.width} noundef %b) {{
      %x = {"sext" if a.signed else "zext"} {result} %a to {wide}
      %y = {"sext" if b.signed else "zext"} i{b.width} %b to {wide}
      %e = {spec.op.name} {wide} %x, %y
      %r = trunc {wide} %e to {result}
      %back = {"sext" if a.signed else "zext"} {result} %r to {wide}
      %o = icmp ne {wide} %back, %e
      {ending}
    }}
"""
