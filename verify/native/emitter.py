"""Terms as LLVM instructions, so that a formula can be evaluated at native speed."""

from verify.terms.graph import Term, fresh, walk
from verify.terms.numbers import concrete
from verify.terms.operators import OPERATORS


class Emitter:
    """A term is computed where it is first asked for, so that place must dominate later uses."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.allocas: list[str] = []
        """For the entry block."""
        self._names: dict[Term, str] = {}
        self._count = 0

    def instruction(self, text: str) -> str:
        self._count += 1
        self.lines.append(f"%v{self._count} = {text}")
        return f"%v{self._count}"

    def alloca(self, size: int, align: int) -> str:
        self.allocas.append(f"%m{len(self.allocas)} = alloca [{size} x i8], align {align}")
        return f"%m{len(self.allocas) - 1}"

    def bind(self, variable: Term, name: str) -> Term:
        self._names[variable] = name
        return variable

    def computed(self, width: int, text: str) -> Term:
        """A new variable that stands for the result of an instruction."""
        return self.bind(fresh("native", width), self.instruction(text))

    def typed(self, term: Term) -> str:
        return f"i{term.width} {self.name(term)}"

    def name(self, root: Term) -> str:
        """A variable that was never bound is 0."""
        for term in [] if root in self._names else walk([root]):
            if term not in self._names:
                self._names[term] = self._applied(term) if term.args else str(term.value)
        return self._names[root]

    def _applied(self, term: Term) -> str:
        width = concrete(term.args[0].width)
        self._count += 1
        *steps, last = (
            OPERATORS[term.op]
            .llvm.format(
                *(self._names[arg] for arg in term.args),
                t=f"i{width}",
                u=f"i{term.width}",
                r=f"%v{self._count}",
                top=width - 1,
            )
            .split("\n")
        )
        self.lines += steps
        return self.instruction(last)
