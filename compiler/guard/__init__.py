"""`instructc guard`, the hook. It runs before each tool call, so it imports next to nothing."""

import json
import os
import sys
from collections.abc import Iterator
from typing import Any

from instructc.compiler.guard import shell
from instructc.schemas import paths

BLOCK = 2
"""The exit status on which Claude Code and Cursor refuse the call, and show the model why."""
_READING_TOOLS = ("Read", "Grep", "Glob", "LS")


def hook(folder: str = ".") -> int:
    try:
        call = json.loads(sys.stdin.buffer.read())
        is_cursor = "cursor_version" in call or call.get("hook_event_name", "P")[:1].islower()
        reason = next(_objections(call, "cursor" if is_cursor else "claude", folder), None)
    except (ValueError, TypeError, AttributeError, KeyError, OSError, RecursionError) as fault:
        # Blocking here would stop all of the agent's work.
        print(f"instructc guard: the hook's input or {paths.GUARDS} cannot be read: {fault}", file=sys.stderr)
        return 1
    if reason is None:
        return 0
    if is_cursor:
        print(
            json.dumps({"permission": "deny", "user_message": reason.split("\n")[0], "agent_message": reason})
        )
    sys.stderr.buffer.write(f"{reason}\n".encode(errors="replace"))
    return BLOCK


def _objections(call: dict[str, Any], agent: str, start: str) -> Iterator[str]:
    given = call.get("tool_input") or {}
    starts = [call.get("cwd"), *call.get("workspace_roots", ()), os.environ.get("CLAUDE_PROJECT_DIR"), start]
    folders = [os.path.abspath(folder) for folder in starts if folder]
    script = given.get("command") or call.get("command") or ""
    commands = list(shell.commands(script))
    named = (
        []
        if call.get("tool_name") in _READING_TOOLS
        else [given.get(k) for k in ("file_path", "notebook_path", "path")]
    )
    files = [
        os.path.join(folders[0], path)
        for path in (*filter(None, named), *shell.written_files(commands, folders[0]))
    ]
    files += [os.path.join(path, "*") for path in files if os.path.isdir(path)]
    # A link may lead into a denied folder, or out of one.
    files = [form(path) for path in files for form in (os.path.abspath, os.path.realpath)]
    for root in _roots([*folders, *files]):
        inside = [
            file[len(root) + 1 :].replace(os.sep, "/") for file in files if file.startswith(root + os.sep)
        ]
        for rule in _rules(root):
            if rule["agents"] and agent not in rule["agents"]:
                continue
            for prefix in rule["deny_command"]:
                if any(shell.starts_with(command.words, prefix) for command in commands):
                    yield f"This repository does not allow `{prefix}`.\n\n{rule['reason']}"
            for path in (*inside, *_held(root, inside, rule["deny_edit"])) if rule["deny_edit"] else ():
                if _matches(rule["deny_edit"], path) and not _matches(rule["allow_edit"], path):
                    yield f"This repository does not allow edits of {path}.\n\n{rule['reason']}"


def _held(root: str, changed: list[str], patterns: list[str]) -> Iterator[str]:
    """The denied paths that would go with a folder above them."""
    for folder in (path.removesuffix("*") for path in changed if path.endswith("/*")):
        from instructc.schemas.globs import Glob

        for glob in map(Glob, patterns):
            if f"{glob.base}/".startswith(folder) and os.path.lexists(
                os.path.join(root, glob.literal or glob.base)
            ):
                yield glob.literal or f"{glob.base}/{glob.segments[-1]}"


def _roots(starts: list[str]) -> list[str]:
    above = set()
    for path in starts:
        while path not in above:
            above.add(path)
            path = os.path.dirname(path)
    return sorted(folder for folder in above if os.path.isdir(os.path.join(folder, paths.GUARDS)))


def _rules(root: str) -> Iterator[Any]:
    for folder, _, names in sorted(os.walk(os.path.join(root, paths.GUARDS))):
        for path in (os.path.join(folder, name) for name in sorted(names) if name.endswith(".json")):
            if os.path.isfile(path):
                with open(path, "rb") as file:
                    yield json.load(file)


def _matches(patterns: list[str], path: str) -> bool:
    from instructc.schemas.globs import Glob  # Deferred: most calls name no file.

    fold = str if sys.platform == "linux" else str.lower
    return any(Glob(fold(pattern)).matches(fold(path)) for pattern in patterns)
