import signal


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # No traceback for Ctrl-C during the imports.
    from verify.cli.main import main as run

    run()


if __name__ == "__main__":
    main()
