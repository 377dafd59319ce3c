"""cvc5's answer to a query that Z3 has answered."""

from verify.errors import InputError
from verify.solve.goals import Query

_MILLISECONDS = 3000


def require_cvc5() -> None:
    try:
        import cvc5  # noqa: F401
    except ImportError:
        raise InputError("--cross-check needs cvc5: install the `cross-check` extra") from None


def cvc5_status(query: Query) -> str:
    """sat, unsat or unknown."""
    import cvc5

    terms = cvc5.TermManager()
    solver, symbols = cvc5.Solver(terms), cvc5.SymbolManager(terms)
    solver.setOption("tlimit-per", str(_MILLISECONDS))
    parser = cvc5.InputParser(solver, symbols)
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, query.standalone(), "query")
    output = ""
    while not (command := parser.nextCommand()).isNull():
        output += command.invoke(solver, symbols)
    return output.strip() if output.strip() in ("sat", "unsat") else "unknown"
