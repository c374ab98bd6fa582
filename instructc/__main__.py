"""The command. The hook, and a build with nothing changed, answer before the command line's imports."""

import gc
import os
import sys


def main() -> None:
    arguments = sys.argv[1:]
    if arguments == ["guard"] and not sys.stdin.isatty():
        from instructc.compiler.guard import hook

        sys.exit(hook())
    if (said := _recalled_build(arguments)) is not None:
        sys.stdout.buffer.write(said.encode(sys.stdout.encoding, "backslashreplace"))
        return
    if not {"mcp", "--watch"}.intersection(arguments):
        gc.disable()  # One run makes many objects and frees few.
    from instructc.compiler.cli import main as run

    try:
        run(prog_name="instructc")
    finally:
        gc.freeze()  # Spares the last collection, at exit.


def _recalled_build(arguments: list[str]) -> str | None:
    at = arguments.index("-C") if "-C" in arguments[:-1] else len(arguments)
    start = "".join(arguments[at + 1 : at + 2]) or "."
    if [*arguments[:at], *arguments[at + 2 :]] != ["build"] or not os.path.isdir(start):
        return None
    from instructc.compiler import stamp, witness

    said = stamp.recall(witness.find_root(start))
    if said is None or (sys.stdout.isatty() and not os.environ.get("NO_COLOR")):
        return said
    first, *styled = said.split("\x1b[")
    return first + "".join(part.partition("m")[2] for part in styled)


if __name__ == "__main__":
    main()
