"""`init` after `eject` brings the source tree back, by the list of origins that `eject` left."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

from instructc.compiler.edit.changeset import ChangeSet
from instructc.compiler.edit.moves import Relocation, in_safe_order, moved_files
from instructc.compiler.pipeline import compile_source
from instructc.compiler.workspace.disk.files import Files
from instructc.compiler.workspace.disk.tree import DiskTree
from instructc.compiler.workspace.ownership.lock import MEMBER, format_lock, read_lock
from instructc.compiler.workspace.reporting import risks_to_work
from instructc.compiler.workspace.survey import survey
from instructc.schemas.diagnostic import Location, demoted, has_errors, info, listing
from instructc.schemas.outcome import Outcome
from instructc.schemas.output import BANNER, Output, SettingsPatch, with_commented_banner
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content, Overlay, Tree
from instructc.schemas.syntax.text import split_front_matter
from instructc.targets.registry import is_output_path, is_prompt_path

ORIGIN = ".origin"
FOLDERS = ("docs/agents", "agent-docs", *(f"agent-docs-{number}" for number in range(2, 10)))
"""None is longer than `.instructions`, so that no text grows."""
_KEY_IN_SOURCE = f'\n  "{paths.SOURCE}/'
_KEY_IN_FOLDER = '\n  "./'


class _Origin(NamedTuple):
    way_back: Relocation
    lock: str
    """The record of the outputs as they were, which tells later edits from them."""


def format_origin(
    relocation: Relocation, outputs: Mapping[str, Output], servers: Iterable[SettingsPatch]
) -> str:
    """`servers` stay in the agents' settings, and are ours again when the source tree comes back."""
    files = {
        paths.relative(new, relocation.folder): paths.relative(old, paths.SOURCE)
        for old, new in relocation.files.items()
        if not paths.within(old, paths.STATE)
    }
    staying = [
        output
        for path, output in outputs.items()
        if not isinstance(output, SettingsPatch)
        if path in relocation.files or not paths.within(path, paths.SOURCE)
    ]
    _, _, lock = format_lock([*staying, *servers]).partition("\n")
    fields = {
        "about": "Where these files came from. No agent reads this, and it may be deleted.",
        "files": files,
        "lock": lock.replace(_KEY_IN_SOURCE, _KEY_IN_FOLDER),
    }
    return json.dumps(fields, indent=2) + "\n"


def was_ejected(tree: Tree) -> bool:
    """Whether `eject` left a source tree that can come back, and no other has been begun since.

    It cannot if it no longer has every document and server that the agents got from it.
    """
    if any(not name.startswith(".") for name in tree.entries(paths.SOURCE)):
        return False
    found = _find_origin(tree)
    if found is None:
        return False
    restored = Overlay(tree, _edits_back(tree, found))
    compiled = compile_source(restored)
    held_back = compiled.project.source.left_out.exact.keys() if compiled.project else ()
    return _delivered(found.lock) <= _delivered(format_lock(compiled.outputs.values())).union(held_back)


def _delivered(lock: str) -> set[str]:
    """The documents and servers that a lock records."""
    records = read_lock(Overlay(None, {paths.LOCK: lock})).records.values()
    marks = [mark for versions in records for mark in versions[0]]
    servers = {mark.id.partition("], ")[0] for mark in marks if mark.id.startswith(MEMBER)}
    return servers | {mark.id for mark in marks if mark.role in ("body", "pointer", "record")}


def undo_eject(tree: DiskTree, project_edits: Mapping[str, Content], *, dry_run: bool) -> Outcome:
    """Moves the source tree back, with `project_edits`, and builds. Raises InputError.

    Outputs that people have edited since stay as they are, for `absorb`, and then nothing is built.
    """
    found = _find_origin(tree)
    assert found
    folder = found.way_back.origin
    edits = {**project_edits, **_edits_back(tree, found)}
    surveyed = survey(Overlay(tree, edits))
    faults = risks_to_work(surveyed)
    if not has_errors(faults):
        edits |= surveyed.writes
    writes = in_safe_order(tree, edits)
    remarks = [demoted(fault) if fault.is_error else fault for fault in faults]
    # A person may have edited the moved sources, in the belief that nothing reads them.
    rebuilt = [path for path in surveyed.writes if path in writes and tree.kind(path)]
    changes = ChangeSet(tree, writes, saved=rebuilt, origins=found.way_back.origins)
    files, copies = changes.commit(tree, dry_run=dry_run)
    if copies:
        remarks.append(info("saved-copy", Location(copies), f"the old {listing(rebuilt, 3)} is in {copies}"))
    if not dry_run:
        with suppress(OSError):
            Files(tree.workspace).remove_empty_folders(folder)
    message = f"the source tree is back from {folder}, where `eject` put it"
    return Outcome([info("moved-file", Location(paths.SOURCE), message), *remarks], files)


def _edits_back(tree: Tree, found: _Origin) -> dict[str, Content]:
    way_back, origins = found.way_back, found.way_back.origins
    records = read_lock(Overlay(None, {paths.LOCK: found.lock})).records
    texts = (path for path in records if any(mark.role != "file" and mark.hash for mark in records[path][0]))
    pages = {origins.get(path, path) for path in texts if is_output_path(path) or is_prompt_path(path)}
    return {
        **moved_files(tree, way_back, pages, _with_banner),
        f"{way_back.origin}/{ORIGIN}": None,
        f"{way_back.origin}/{paths.EJECTED_BACKUPS}/.gitignore": None,
        paths.LOCK: found.lock,
    }


def _with_banner(path: str, text: str) -> str:
    if is_prompt_path(path):
        return with_commented_banner(text)
    body = split_front_matter(text).body
    return text.removesuffix(body) + BANNER + body


def _find_origin(tree: Tree) -> _Origin | None:
    """The first one that can be read, and whose files are all still there."""
    for folder in FOLDERS:
        try:
            fields = json.loads(tree.read_leniently(f"{folder}/{ORIGIN}"))
            lock = fields["lock"].replace(_KEY_IN_FOLDER, _KEY_IN_SOURCE)
            return _Origin(_way_back(tree, folder, fields["files"]), lock)
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            continue
    return None


def _way_back(tree: Tree, folder: str, origins: Mapping[str, str]) -> Relocation:
    """Files that people have added to the folder stay there. Raises ValueError if a file would be lost."""
    files = {}
    for path in tree.walk(folder, everything=True):
        inner = paths.relative(path, folder)
        if tree.kind(path) == "special":
            continue
        if inner in origins:
            files[path] = new = paths.join(paths.SOURCE, origins[inner])
            is_ours = new == paths.LOCK or paths.within(new, paths.STATE)
            is_unsafe = "\0" in new or {".git", ".."}.intersection(new.lower().replace("\\", "/").split("/"))
            if is_ours or is_unsafe or not paths.within(paths.parent(new), paths.SOURCE):
                raise ValueError(inner)
        elif paths.within(inner, paths.EJECTED_BACKUPS) and inner.endswith(".bak"):
            files[path] = paths.BACKUPS + inner.removeprefix(paths.EJECTED_BACKUPS)
    if len(set(files.values())) < len(files) or any(f"{folder}/{inner}" not in files for inner in origins):
        raise ValueError(folder)
    return Relocation(folder, paths.SOURCE, files)
