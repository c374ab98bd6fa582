"""Applies the rules' checks to what one call of an agent writes: before it, or else after it."""

import os
import time
from collections.abc import Iterator

from instructc.compiler.hook.effects import Effects
from instructc.compiler.hook.tables import Tables, find_roots, launch_root
from instructc.targets.hook_call import CHECK_SECONDS, RUNNING, Call

TYPE_CHECKING = False
if TYPE_CHECKING:
    from instructc.compiler.hook.changes import ChangedFile
    from instructc.compiler.hook.checks import Finding
    from instructc.compiler.hook.rules import CompiledRule
    from instructc.targets.shared.edits import Edit

_MOST_LISTED = 10
_LAST_LOOK = "checked"


def refusal_before(call: Call, folder: str, home: Tables) -> str:
    """Why a write whose text is visible is refused, by the rules of any repository that it is in."""
    files = {edit.path: os.path.realpath(os.path.join(folder, edit.path)) for edit in call.edits}
    findings: list[Finding] = []
    for root in find_roots(list(files.values())):
        tables = home if root == home.root else Tables(root, home.warnings)
        by_path: dict[str, list[Edit]] = {}
        for edit in call.edits:
            for path in tables.inside([files[edit.path]]):
                by_path.setdefault(path, []).append(edit)
        rules = _rules(tables, call.agent, list(by_path))
        findings += _in_edits(tables.root, rules, by_path, folder) if rules else ()
    return _worded("Nothing was written.", findings, home)


def _in_edits(
    root: str, rules: "list[CompiledRule]", by_path: "dict[str, list[Edit]]", folder: str
) -> "Iterator[Finding]":
    from instructc.compiler.hook.checks import Checker

    checker = Checker(root, lambda path: _as_edited(root, path, by_path[path], folder))
    for rule in rules:
        yield from checker.denied_text(rule, list(by_path))


def _as_edited(root: str, path: str, edits: "list[Edit]", folder: str) -> "ChangedFile":
    from instructc.compiler.hook.changes import ChangedFile, Changes, read_text

    before = read_text(os.path.realpath(os.path.join(folder, edits[0].source)))
    text: str | None = before
    for edit in edits:
        text = None if text is None else edit.applied_to(text)
    is_whole = text is not None
    if text is None:  # The client may yet find the place, by a looser match.
        before, text = "\n".join(edit.old for edit in edits), "\n".join(edit.new for edit in edits)
    after = text.removeprefix("\ufeff")

    def earlier() -> Iterator[str]:
        yield before
        # What CI would pass, passes here too: a line that is put back, and a file that git ignores.
        changes = Changes(root, "HEAD")
        try:
            yield from [after] if changes.is_ignored(path) else changes.texts_at_base(path, after)
        except OSError:
            return  # Without git, the file on disk is all that is known.

    file = ChangedFile(path, after, earlier)
    file.is_whole = is_whole
    return file


def objection_after(call: Call, effects: Effects, folder: str, home: Tables) -> str:
    """What the agent must still mend after a tool, also in a worktree that it has entered since its start."""
    findings = list(_in_changes(call, effects, home, may_run=not os.environ.get(RUNNING)))
    entered = launch_root(os.path.realpath(folder))
    if entered not in ("", home.root):  # Only the commands of the launch's repository are trusted.
        findings += _in_changes(call, effects, Tables(entered, home.warnings), may_run=False)
    return _worded("A change breaks a rule. If you made it, correct it now.", findings, home)


def _in_changes(call: Call, effects: Effects, tables: Tables, *, may_run: bool) -> "Iterator[Finding]":
    try:
        changed = _touched(call, effects, tables)
    except OSError as fault:
        tables.warnings.append(f"the rules' checks did not run after a command: {fault}")
        return
    unseen = [] if call.edits else changed
    rules = [rule for rule in _rules(tables, call.agent, changed) if unseen or rule.run]
    if not rules:
        return
    from instructc.compiler.hook.changes import Changes
    from instructc.compiler.hook.checks import Checker

    checker = Checker(tables.root, Changes(tables.root, "HEAD").file)
    until = time.monotonic() + CHECK_SECONDS
    for rule in rules:
        yield from checker.denied_text(rule, unseen)
        if may_run:
            yield from checker.failed_run(rule, changed, call.agent, until)


def note_the_time(call: Call, home: Tables) -> float:
    """When this conversation's files were last looked at; 0 if never. From now on, that is now."""
    from instructc.compiler.hook.state import Memory

    try:
        memory = Memory(home.root, call.agent, call.conversation and f"{call.conversation}/checks")
        last = memory.written_at(_LAST_LOOK) if memory.has(_LAST_LOOK) else 0
        memory.write(_LAST_LOOK, "")
    except OSError:
        return 0  # Without a memory, each look takes in all changed files.
    return last


def _touched(call: Call, effects: Effects, home: Tables) -> list[str]:
    """A program may write any file, so after one, git is asked. A person's earlier edits are left out."""
    named = home.inside(list(map(os.path.realpath, effects.written)))
    if not call.script:
        return [] if call.has_failed else named
    from instructc.compiler.hook.readers import writes_nothing_else

    has_unknown_words = "$" in call.script or "`" in call.script
    if not has_unknown_words and all(map(writes_nothing_else, effects.commands)):
        return named
    from instructc.compiler.hook.changes import Changes

    since = note_the_time(call, home)
    changed = Changes(home.root, "HEAD").paths
    return sorted({*named, *(path for path in changed if _changed_at(home.root, path) >= since)})


def _changed_at(root: str, path: str) -> float:
    try:
        found = os.lstat(os.path.join(root, path))
    except OSError:
        return 0
    return max(found.st_mtime, found.st_ctime)


def _rules(tables: Tables, agent: str, files: list[str]) -> "list[CompiledRule]":
    ids = tables.ids_for("checks", files)
    if not ids and tables.has_index:
        return []
    from instructc.compiler.hook.rules import all_ids, read_rules

    return [rule for rule in read_rules(tables, ids or all_ids(tables)) if rule.is_for(agent)]


def _worded(opening: str, findings: "list[Finding]", home: Tables) -> str:
    """The lines, and then each rule's words. A check that could not run only warns the person."""
    lines, reasons = [], {}
    for finding in findings:
        place = f"{finding.path}:{finding.line}" if finding.line else finding.path
        if finding.could_not_run:
            home.warnings.append(f"{place}: {finding.message}")
        else:
            lines.append(f"{place}: {finding.message}")
            if len(lines) <= _MOST_LISTED:
                reasons[finding.rule.reason] = True
    if len(lines) > _MOST_LISTED:
        lines[_MOST_LISTED:] = [f"And {len(lines) - _MOST_LISTED:,} more."]
    return "\n\n".join([opening, "\n".join(lines), *reasons]) if lines else ""
