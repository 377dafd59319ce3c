"""The pytest plugin: with `--verify TARGET` or `verify_targets`, each obligation is a test.

pytest imports this file in every project, so it loads the rest only for those that ask.
"""

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    what = "a verify.toml, a file of code, or a catalogue name"
    parser.getgroup("verify", "Overproof").addoption(
        "--verify",
        action="append",
        dest="verify_targets",
        metavar="TARGET",
        help=f"Also run the obligations of {what}. May be repeated.",
    )
    parser.addini("verify_targets", f"Each is {what}, from the root directory.", "args")


@pytest.hookimpl(tryfirst=True)  # Before -k and -m choose among the items.
def pytest_collection_modifyitems(
    session: pytest.Session, config: pytest.Config, items: list[pytest.Item]
) -> None:
    targets, base = config.getoption("verify_targets"), config.invocation_params.dir
    # Like `testpaths`, the setting yields to tests that are named on the command line.
    if not targets and config.args_source is not pytest.Config.ArgsSource.ARGS:
        targets, base = config.getini("verify_targets"), config.rootpath
    if targets:
        from verify.pytest_items import Target

        config.addinivalue_line("markers", "verify: an obligation that Overproof checks")
        for name in dict.fromkeys(targets):
            items += session.genitems(
                Target.from_parent(session, name=name, nodeid=name, base=base)
            )
