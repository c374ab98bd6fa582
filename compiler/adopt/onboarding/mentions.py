"""Other files that still send their readers to a file whose text has moved."""

import re
from collections import defaultdict
from collections.abc import Iterator

from instructc.compiler.adopt.onboarding.trial import Trial
from instructc.compiler.edit.changeset import Preview
from instructc.compiler.edit.prose import is_text_file
from instructc.compiler.source.finding import project_folders
from instructc.compiler.source.lines import lines_of
from instructc.schemas.diagnostic import Diagnostic, Location, info, listing
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree

_MOST_FILES_SEARCHED = 5000
# A bare `CLAUDE.md` is mostly the name of a kind of file, unless its line links it or says to heed it.
_HEEDS = re.compile(r"(?i)\b(follow\w*|read|see|refer|per|check|consult|according|in|from)\b|\]\(")


def stale_mentions(trial: Trial, preview: Preview) -> Iterator[Diagnostic]:
    """For each file that is gone or is now a stub, a remark with the places that name it."""
    moved = trial.adoption.moved(preview) | _stubs(trial, preview.after)
    if not moved:
        return
    mention = re.compile(rf"(?<![\w-])(?<!\w/)({'|'.join(map(re.escape, moved))})(?![\w/])")
    tree = preview.after
    files = [*(draft.path for draft in trial.drafts), *_own_files(tree)]
    searched = [path for path in files if is_text_file(path) and path not in preview.compiled.outputs]
    places: dict[str, list[Location]] = defaultdict(list)
    for path in searched[:_MOST_FILES_SEARCHED]:
        text = tree.read_leniently(path) if tree.kind(path) == "file" else ""
        for old, line in _first_mentions(mention, text).items():
            places[old].append(Location(path, line))
    for old, found in places.items():
        where = listing(f"{at.path}:{at.line}" for at in found)
        message = f"the text of `{old}` is now in {moved[old]}, but it is mentioned in {where}"
        yield info("moved-file", found[0], message, "Update each mention.")


def _stubs(trial: Trial, after: Tree) -> dict[str, str]:
    """The entry files that had text and now only lead on, each with where its text is."""
    first_drafts = {draft.origin: draft.path for draft in reversed(trial.drafts)}
    stubs = {}
    for original in trial.adoption.originals:
        path, had = original.found.path, lines_of(original.written)
        is_emptied = had and not had.keys() & lines_of(after.read_leniently(path)).keys()
        if original.found.kind == "entry" and original.found.agent and after.kind(path) and is_emptied:
            stubs[path] = paths.child(original.found.folder, paths.AGENTS_MD)
            if original.agents:
                stubs[path] = first_drafts.get(path, stubs[path])
    return stubs


def _own_files(tree: Tree) -> Iterator[str]:
    """The project's files, and those in the agents' folders at its root, such as commands."""
    for folder in project_folders(tree):
        yield from (paths.child(folder, name) for name in tree.entries(folder))
    for name, kind in tree.entries("").items():
        if kind == "folder" and name.startswith(".") and name not in (".git", ".github", paths.SOURCE):
            yield from tree.walk(name)


def _first_mentions(mention: re.Pattern[str], text: str) -> dict[str, int]:
    lines: dict[str, int] = {}
    for found in mention.finditer(text):
        start = text.rfind("\n", 0, found.start()) + 1
        line = text[start : found.end() + 200].partition("\n")[0]
        if "/" in found[1] or found[1].startswith(".") or _HEEDS.search(line):
            lines.setdefault(found[1], text.count("\n", 0, start) + 1)
    return lines
