"""The command. The hook, and a build with nothing changed, answer before the command line's imports."""

import gc
import os
import sys


def main() -> None:
    _replace_closed_streams()
    arguments = sys.argv[1:]
    match arguments:
        case ["guard"]:
            _answer_hook("")
        case ["guard", "--agent", agent]:
            _answer_hook(agent)
    try:
        _run(arguments)
    except OSError as failure:  # A full disk behind standard output, for one.
        _report(failure)
        sys.exit(1)


def _answer_hook(agent: str) -> None:
    """Returns only at a terminal, where the command line explains its use."""
    if not sys.stdin.isatty():
        gc.disable()
        from instructc.compiler.hook.entry import hook

        os._exit(hook(agent=agent))  # It has flushed its output. An orderly exit takes a tenth of its time.


def _run(arguments: list[str]) -> None:
    try:
        if not _repeat_last_build(arguments):
            _run_command_line(arguments)
    finally:
        sys.stdout.flush()


def _run_command_line(arguments: list[str]) -> None:
    if not {"mcp", "--watch"}.intersection(arguments):
        gc.disable()  # One run makes many objects and frees few.
    from instructc.compiler.cli.group import main as run

    try:
        run(prog_name="instructc")
    except SystemExit as end:
        if isinstance(end.code, int) and {"build", "check"}.intersection(arguments[:1]):
            # The exception still holds all that was made. Freeing it would take a tenth of the time.
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(end.code)
        raise
    finally:
        gc.freeze()  # Spares the last collection, at exit.


def _replace_closed_streams() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115


def _report(failure: OSError) -> None:
    # Python flushes both streams at exit, where a second failure would show as a traceback.
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, sys.stdout.fileno())
    subject = failure.filename or "its output cannot be written"
    try:
        print(f"instructc: {subject}: {failure.strerror}", file=sys.stderr, flush=True)
    except OSError:
        os.dup2(nowhere, sys.stderr.fileno())


def _repeat_last_build(arguments: list[str]) -> bool:
    """Prints what the last build did, if this is a plain `build` and nothing has changed since."""
    match arguments:
        case ["build"]:
            start = "."
        case ["build", "-C", start] | ["-C", start, "build"] if os.path.isdir(start):
            pass
        case _:
            return False
    from instructc.compiler.workspace import roots
    from instructc.compiler.workspace.disk import stamp
    from instructc.compiler.workspace.workspace import Workspace

    root = roots.find_root(start)
    text = stamp.recall(Workspace(root))
    if text is None:
        return False
    if root != os.path.realpath(start):
        print(roots.root_notice(root), file=sys.stderr)
    if not sys.stdout.isatty() or os.environ.get("NO_COLOR"):
        text = _without_colour(text)
    sys.stdout.buffer.write(text.encode(sys.stdout.encoding, "backslashreplace"))
    return True


def _without_colour(text: str) -> str:
    first, *styled = text.split("\x1b[")
    return first + "".join(part.partition("m")[2] for part in styled)


if __name__ == "__main__":
    main()
