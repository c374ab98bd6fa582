"""The command. The hook runs before each of an agent's tool calls, so it skips the command line's imports."""

import sys


def main() -> None:
    if sys.argv[1:] == ["guard"] and not sys.stdin.isatty():
        from instructc.compiler.guard import hook

        sys.exit(hook())
    from instructc.compiler.cli import main as run

    run(prog_name="instructc")


if __name__ == "__main__":
    main()
