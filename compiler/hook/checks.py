"""`deny_text` and `run`, on the lines that a change adds. The hook, `guard --diff` and `--all` share it."""

import json
import os
import re
import time
from collections.abc import Callable, Iterator
from functools import cache, cached_property

from instructc.compiler.hook.changes import ChangedFile, read_text
from instructc.compiler.hook.rules import CompiledRule
from instructc.compiler.hook.waivers import unwaived
from instructc.schemas.patterns.lines import LineSearch
from instructc.schemas.repo import paths
from instructc.schemas.signs import END, GUARD_COMMAND, START

DENIED_TEXT, FAILED_CHECK, NOT_RUN = "denied-text", "failed-check", "check-not-run"
_CANNOT_START = (126, 127)
_PLACE = r"(?m)^(?:.*\n {0,9}--> )?(\S[^:\n]{0,400}):(\d{1,9})\b.*"
"""In a linter's output: a line that starts with `path:line`, or a message above an arrow to that."""
_CRASH = r"(?m)^Traceback \(most recent|^ {4}at .*:\d+:\d+\)?$"
_COLOUR = r"\x1b\[[\d;]*m"
_WHOLE, _ENTRIES = "whole", "entries"
_MOST_QUOTED = 200
_MOST_OUTPUT = 2000


class Finding:
    def __init__(self, code: str, rule: CompiledRule, path: str, line: int, detail: str) -> None:
        self.code = code
        self.rule = rule
        self.path = path
        self.line = line
        """From 1; 0 if it is not known."""
        self.detail = detail
        """The line, what the command said, or why the check could not run."""
        self.could_not_run = code == NOT_RUN

    @property
    def message(self) -> str:
        wording = {
            DENIED_TEXT: "does not allow this line",
            FAILED_CHECK: "has a check that fails",
            NOT_RUN: "could not be checked",
        }
        return f"{self.rule.id} {wording[self.code]}: {self.detail}"


class Checker:
    """Checks one change. `read` gives a changed file by its path, and may raise OSError."""

    def __init__(self, root: str, read: Callable[[str], ChangedFile]) -> None:
        self._root = root
        self._read = cache(read)
        self._search = LineSearch()

    def denied_text(self, rule: CompiledRule, changed: list[str]) -> Iterator[Finding]:
        def breaking(lines: list[str]) -> set[int]:
            return unwaived(rule.id, lines, self._search.matching(rule.patterns, lines))

        for path in _in_scope(rule, changed) if rule.patterns else ():
            try:
                file = self._read(path)
                added = file.added(breaking)
                for index in self._without_ours(file, added) if added else ():
                    line = file.lines[index].strip()[:_MOST_QUOTED]
                    yield Finding(DENIED_TEXT, rule, path, (index + 1) * file.is_whole, line)
            except (OSError, re.error) as fault:
                yield Finding(NOT_RUN, rule, path, 0, str(fault))
                if isinstance(fault, (TimeoutError, re.error)):
                    return

    def failed_run(self, rule: CompiledRule, changed: list[str], agent: str, until: float) -> list[Finding]:
        """Runs the rule's command on the files in its scope. `until` is a time of `time.monotonic`."""
        files = _in_scope(rule, changed) if rule.run else []
        files = [path for path in files if os.path.isfile(os.path.join(self._root, path))]
        files = [path for path in files if self._outputs.get(path) != _WHOLE]
        if not files:
            return []
        from instructc.compiler.hook.process import run

        message = json.dumps({"event": "after-edit", "agent": agent, "paths": files, "command": ""})
        try:
            result = run(rule.run, rule.script, message, self._root, max(1, round(until - time.monotonic())))
            said = re.sub(_COLOUR, "", f"{result.output}\n{result.errors}".strip())
            if result.status < 0 or result.status in _CANNOT_START:
                raise OSError(f"it ended with status {result.status}: {said[-_MOST_QUOTED:]}")
            # A command that stopped early has not seen every added line.
            is_complete = not (result.is_cut or "&&" in rule.run or re.search(_CRASH, said))
            places = self._places(said) if result.status == 1 and is_complete else {}
            if places and places.keys() <= set(files):
                return list(self._on_added_lines(rule, places))
        except (OSError, ValueError) as fault:
            return [Finding(NOT_RUN, rule, files[0], 0, f"`{rule.run[:_MOST_QUOTED]}`: {fault}")]
        if not result.status:
            return []
        detail = f"`{rule.run[:_MOST_QUOTED]}` ended with status {result.status}. {said[-_MOST_OUTPUT:]}"
        return [Finding(FAILED_CHECK, rule, files[0], 0, detail.strip())]

    def _without_ours(self, file: ChangedFile, indexes: list[int]) -> list[int]:
        """What the build writes quotes the rules. In a file that it shares, the person's lines count."""
        written = self._outputs.get(file.path)
        if written == _ENTRIES:
            return [index for index in indexes if GUARD_COMMAND not in file.lines[index]]
        if written and START in file.lines and END in file.lines:
            ours = range(file.lines.index(START), file.lines.index(END) + 1)
            return [index for index in indexes if index not in ours]
        return [] if written else indexes

    @cached_property
    def _outputs(self) -> dict[str, str]:
        """The files in the lock, and how much of each the build writes."""
        try:
            records = read_text(os.path.join(self._root, paths.LOCK)).split('\n  "')[1:]
        except OSError:
            return {}
        return {each.partition('":')[0]: _ENTRIES if "- setting:" in each else _WHOLE for each in records}

    def _places(self, output: str) -> dict[str, dict[int, str]]:
        """What a command says of each line that it names, by file and index."""
        places: dict[str, dict[int, str]] = {}
        for found in re.finditer(_PLACE, output):
            file = os.path.join(self._root, found[1])
            if os.path.isfile(file):
                path = os.path.relpath(file, self._root).replace(os.sep, "/")
                message = " ".join(found[0][:_MOST_OUTPUT].split())
                places.setdefault(path, {}).setdefault(int(found[2]) - 1, message)
        return places

    def _on_added_lines(self, rule: CompiledRule, places: dict[str, dict[int, str]]) -> Iterator[Finding]:
        for path, said in places.items():
            file = self._read(path)
            inside = {index for index in said if 0 <= index < len(file.lines)}
            added = file.added(lambda lines: set(range(len(lines))))
            breaking = unwaived(rule.id, file.lines, inside).intersection(added)
            for index in sorted(breaking | (said.keys() - inside)):
                yield Finding(FAILED_CHECK, rule, path, index + 1, said[index])


def _in_scope(rule: CompiledRule, changed: list[str]) -> list[str]:
    """The source tree is never checked: a rule quotes what it forbids."""
    return [path for path in changed if rule.scope.matches(path) and not paths.within(path, paths.SOURCE)]
