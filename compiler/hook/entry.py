"""`instructc guard`, the hook. It runs around each tool call, so it imports next to nothing.

A client's module reads the call, `answering` decides, and the client's module words the reply.
"""

import json
import sys


def hook(folder: str = ".", agent: str = "") -> int:
    """Answers the call on standard input. A fault of ours gives status 0: Copilot refuses on any other."""
    try:
        return _answer(folder, agent)
    except Exception as fault:
        _report(f"instructc guard: the call cannot be read, so it passes: {fault!r:.300}")
        return 0


def _answer(folder: str, agent: str) -> int:
    # Imported here, so that a broken installation lets the call pass too.
    from instructc.compiler.hook.answering import answer_to
    from instructc.targets.hook_registry import client_for, is_borrowed

    given = sys.stdin.buffer.read()
    if agent and not given:  # Cursor can run Claude Code's entry without its input.
        return 0
    message = json.loads(given.decode("utf-8-sig", "replace"))
    client = client_for(message, agent)
    call = client.read(message)
    call.is_borrowed = is_borrowed(call.agent, agent)
    if not call.event:
        return 0
    answer = answer_to(call, folder, client.MOST_CHARACTERS)
    if answer.warning:
        _report(answer.warning)
    if answer.refusal:
        _print_error(answer.refusal)
    if not (answer.refusal or answer.context or answer.warning):
        return 0
    reply = client.reply(call, answer)
    if reply:
        print(json.dumps(reply), flush=True)
    return int(call.refusal_status) if answer.refusal else 0


def _report(fault: str) -> None:
    """Tells the person. Most agents hide a hook's standard error, so it goes to the log too."""
    try:
        _print_error(fault)
        from instructc.compiler.hook.state import log

        log(fault)
    except Exception:
        return  # There is nowhere left to say it.


def _print_error(text: str) -> None:
    sys.stderr.buffer.write(f"{text}\n".encode(errors="replace"))
    sys.stderr.buffer.flush()
