"""`init` after `eject`: the source tree comes back. Adopting the outputs would take our pointers for text."""

from collections.abc import Mapping
from contextlib import suppress

from instructc.compiler.edit import origin
from instructc.compiler.edit.changeset import ChangeSet
from instructc.compiler.edit.moves import in_safe_order, moved_files
from instructc.compiler.pipeline import compile_source
from instructc.compiler.workspace.disk.files import Files
from instructc.compiler.workspace.disk.tree import DiskTree
from instructc.compiler.workspace.ownership.lock import MEMBER, format_lock, read_lock
from instructc.compiler.workspace.reporting import risks_to_work
from instructc.compiler.workspace.survey import survey
from instructc.schemas.diagnostic import Location, demoted, has_errors, info, listing
from instructc.schemas.outcome import Outcome
from instructc.schemas.output import BANNER, with_commented_banner
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content, Overlay, Tree
from instructc.schemas.syntax.text import split_front_matter
from instructc.targets.registry import is_output_path, is_prompt_path


def was_ejected(tree: Tree) -> bool:
    """Whether `eject` left a source tree that can come back, and no other has been begun since.

    It cannot if it no longer has every document and server that the agents got from it.
    """
    if any(not name.startswith(".") for name in tree.entries(paths.SOURCE)):
        return False
    found = origin.find_origin(tree)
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
    found = origin.find_origin(tree)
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
    remark = info("moved-file", Location(paths.SOURCE), message)
    return Outcome([remark, *remarks], files)


def _edits_back(tree: Tree, found: origin.Origin) -> dict[str, Content]:
    way_back, origins = found.way_back, found.way_back.origins
    records = read_lock(Overlay(None, {paths.LOCK: found.lock})).records
    texts = (path for path in records if any(mark.role != "file" and mark.hash for mark in records[path][0]))
    pages = {origins.get(path, path) for path in texts if is_output_path(path) or is_prompt_path(path)}
    return {
        **moved_files(tree, way_back, pages, _with_banner),
        f"{way_back.origin}/{origin.NAME}": None,
        f"{way_back.origin}/{paths.EJECTED_BACKUPS}/.gitignore": None,
        paths.LOCK: found.lock,
    }


def _with_banner(path: str, text: str) -> str:
    if is_prompt_path(path):
        return with_commented_banner(text)
    body = split_front_matter(text).body
    return text.removesuffix(body) + BANNER + body
