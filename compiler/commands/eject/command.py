"""`eject`: plain files that give each agent the same text, and no source tree."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from instructc.compiler.adopt.ejected import FOLDERS, ORIGIN, format_origin
from instructc.compiler.commands.eject import leftovers
from instructc.compiler.commands.eject.comparison import refusals
from instructc.compiler.edit.changeset import ChangeSet
from instructc.compiler.edit.moves import Relocation, in_safe_order, moved_files
from instructc.compiler.plan.consumed_folders import is_claimed
from instructc.compiler.workspace.checkout import Checkout
from instructc.compiler.workspace.disk.files import Files
from instructc.compiler.workspace.disk.obstacles import folded, obstacles
from instructc.compiler.workspace.disk.transaction import transaction
from instructc.compiler.workspace.formatters import exclusions
from instructc.compiler.workspace.ownership.lock import read_lock
from instructc.compiler.workspace.reporting import risks_to_work
from instructc.compiler.workspace.settings import entries
from instructc.compiler.workspace.survey import Survey, survey
from instructc.compiler.workspace.workspace import Workspace
from instructc.schemas.diagnostic import (
    Diagnostic,
    InputError,
    Location,
    error,
    has_errors,
    in_order,
    info,
    listing,
    warning,
)
from instructc.schemas.outcome import Outcome
from instructc.schemas.output import ANY_BANNER, MarkdownOutput, Output
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content, Overlay, Tree, Verbatim
from instructc.schemas.syntax.marked_block import cut_at_markers
from instructc.schemas.syntax.text import trim
from instructc.targets.registry import PLUGIN_FILES, SETTINGS_FILES, is_entry_path, is_settings_path


def eject(workspace: Workspace, *, dry_run: bool) -> tuple[Outcome, str]:
    """Also returns where the source tree's files are now; empty if it moved none. Raises InputError."""
    with transaction(workspace, read_only=dry_run) as recovery:
        tree = Checkout(workspace)
        outcome, folder = (Outcome([]), "") if _is_empty_shell(tree) else _eject(tree, dry_run=dry_run)
        if not dry_run and not outcome.fails():
            # The work is done and cannot be undone. Another run would tidy up.
            with suppress(OSError, KeyboardInterrupt):
                files = Files(workspace)
                files.remove_folder(paths.STATE)
                files.remove_empty_folders(paths.SOURCE)
    return recovery.added_to(outcome), folder


def _is_empty_shell(tree: Tree) -> bool:
    """Whether the source tree holds only folders and our state, as an interrupted run leaves it."""
    files = tree.walk(paths.SOURCE, everything=True)
    is_state = (paths.within(path, paths.STATE) and not paths.within(path, paths.BACKUPS) for path in files)
    return all(is_state) and tree.kind(paths.SOURCE) == "folder"


def _eject(tree: Checkout, *, dry_run: bool) -> tuple[Outcome, str]:
    surveyed = survey(tree)
    risks = [each for each in risks_to_work(surveyed) if each.is_error]
    if surveyed.budgets and not surveyed.changes:  # The files are past the limit with or without us.
        risks = [each for each in risks if each.code != "over-limit"]
    if risks:
        return Outcome(risks), ""
    project, outputs = surveyed.compiled.readable_project(), surveyed.compiled.outputs
    built = Overlay(tree, surveyed.writes)
    relocation = _out_of_source_tree(built, outputs)
    edits = {
        **surveyed.writes,
        **_settings_without_ours(built, relocation.folder),
        **exclusions.removals(built, outputs),
        **leftovers.makefile_without_targets(built),
        **leftovers.reworded_gitignores(built),
        **_without_source_tree(built, outputs, relocation),
    }
    writes = in_safe_order(tree, edits)
    after, origins = Overlay(tree, writes), relocation.origins
    faults = [*obstacles(tree, writes), *refusals(built, after, project.source.agents, relocation)]
    if has_errors(faults):
        return Outcome(in_order(faults)), ""
    remarks = [
        *_unasked_changes(surveyed, [path for path in writes if writes[path] and path not in origins]),
        *(replace(each, path=relocation.new_path(each.path)) for each in _lost_with_the_hook(surveyed)),
        *_visibility_changes(built, after, relocation),
        *leftovers.mentions(after, relocation.folder, outputs),
    ]
    files, _ = ChangeSet(tree, writes, origins=origins).commit(tree, dry_run=dry_run)
    return Outcome(in_order(remarks), files), relocation.folder


def _without_source_tree(
    tree: Tree, outputs: Mapping[str, Output], relocation: Relocation
) -> dict[str, Content]:
    pages = {path for path, output in outputs.items() if isinstance(output, MarkdownOutput)}
    edits: dict[str, Content] = {
        path: None for path in (paths.LOCK, paths.CONFIG, *outputs) if paths.within(path, paths.SOURCE)
    }
    if any(paths.within(path, paths.BACKUPS) for path in relocation.files):
        edits[f"{relocation.folder}/{paths.EJECTED_BACKUPS}/.gitignore"] = "*\n"
    edits |= moved_files(tree, relocation, pages, _as_plain_text)
    # Text that has joined a person's own cannot come back.
    has_joined = any(isinstance(each, MarkdownOutput) and each.marked_block for each in outputs.values())
    if relocation.files and not has_joined:
        lock = read_lock(tree)
        patches = (entries.only_members(tree, path, lock) for path in SETTINGS_FILES if path in lock.records)
        servers = [patch for patch in patches if patch.entries]
        edits[f"{relocation.folder}/{ORIGIN}"] = format_origin(relocation, outputs, servers)
    return edits


def _as_plain_text(path: str, text: str) -> str:
    """An output without its banner, or a person's file without the markers around our block."""
    marked = cut_at_markers(text, path)
    if marked.inside is None or ANY_BANNER.search(marked.before):
        return ANY_BANNER.sub("", text, 1)
    return marked.before + trim(marked.inside) + marked.after


def _settings_without_ours(tree: Tree, folder: str) -> dict[str, Content]:
    """The hooks go. The servers stay, as they work without us."""
    lock = read_lock(tree)
    edits: dict[str, Content] = {path: None for path in PLUGIN_FILES if path in lock.records}
    for path in filter(is_settings_path, lock.records):
        must_change, new = entries.merged(tree, path, entries.only_members(tree, path, lock), lock)
        if must_change:
            edits[path] = new
        if must_change and entries.loses_text(tree, path, new, lock):
            edits[f"{folder}/{paths.EJECTED_BACKUPS}/.gitignore"] = "*\n"
            edits[f"{folder}/{paths.EJECTED_BACKUPS}/{path}.bak"] = Verbatim(tree.read_bytes(path))
    return edits


def _unasked_changes(surveyed: Survey, written: Sequence[str]) -> Iterator[Diagnostic]:
    for path in written:
        if path.endswith(".bak"):
            yield info("saved-copy", Location(path), f"{path} has what a person added to our entries")
    for change in surveyed.changes:
        if not paths.within(change.path, paths.SOURCE):
            message = f"{change.path} was out of date, and follows the source as it is now"
            yield info("stale-output", Location(change.path), message)


def _lost_with_the_hook(surveyed: Survey) -> Iterator[Diagnostic]:
    """What `enforce`, `inject` and the team's `hooks` did."""
    project, plan = surveyed.compiled.readable_project(), surveyed.compiled.plan
    source = project.source
    for document in (each.document for each in project.live.values() if each.document.meta.enforce):
        message = f"{document.id} is no longer enforced: agents get its text, but no hook refuses a call"
        fix = "If it must hold, deny it in each agent's own settings."
        yield warning("not-enforced", document.at("enforce"), message, fix)
    agents = [agent.name for agent in source.agents if plan and plan.gains_by_hook(agent)]
    if agents and source.config.inject:
        message = f"for {listing(agents)}, scoped text that the hook gave is now only a pointer away"
        fix = "Move text that must always arrive into AGENTS.md."
        yield warning("hook-removed", source.config_at["inject"], message, fix)
    if source.config.hooks:
        message = f"the team's hooks no longer run: {listing(source.config.hooks)}"
        fix = "Add those that you need to each agent's own settings."
        yield warning("hook-removed", source.config_at["hooks"], message, fix)


def _out_of_source_tree(tree: Tree, outputs: Mapping[str, Output]) -> Relocation:
    """The move of all but the files that only instructc reads. Raises InputError."""
    folder, files = _free_folder(tree), {}
    for path in tree.walk(paths.SOURCE, everything=True):
        if tree.kind(path) == "special":
            message = "this is no regular file, so it cannot be moved"
            raise InputError(error("unreadable-file", Location(path), message, "Remove it."))
        is_compiled = path in outputs and not isinstance(outputs[path], MarkdownOutput)
        if paths.within(path, paths.BACKUPS):
            files[path] = paths.join(folder, paths.EJECTED_BACKUPS, paths.relative(path, paths.BACKUPS))
        elif not (is_compiled or path == paths.LOCK or paths.within(path, paths.STATE)):
            files[path] = paths.join(folder, _plain_name(tree, path))
    if list(files) == [paths.CONFIG] and "#" not in tree.read_leniently(paths.CONFIG):
        files = {}  # With no document and no comment, there is nothing of a person's to keep.
    return Relocation(paths.SOURCE, folder, files)


def _visibility_changes(before: Tree, after: Tree, relocation: Relocation) -> Iterator[Diagnostic]:
    """A warning for each file that git would begin to see, or stop seeing."""
    for old, new in relocation.files.items():
        was_ignored = before.is_ignored(old)
        if paths.within(old, paths.BACKUPS) or was_ignored == after.is_ignored(new):
            continue
        if was_ignored:
            message = f".gitignore hid {old}, and does not hide {new}"
            yield warning("moved-file", Location(new), message, "Ignore it before you commit.")
        else:
            message = f".gitignore hides {new}, so other checkouts will miss it"
            yield warning("ignored-output", Location(new), message, "Add an exception to .gitignore.")


def _plain_name(tree: Tree, path: str) -> str:
    """A file's path inside the new folder."""
    inner = paths.relative(path, paths.SOURCE)
    if paths.within(path, paths.GENERATED):
        # From now on people edit these pages, so the folder's name would mislead.
        shorter = paths.relative(path, paths.GENERATED)
        top, _, _ = shorter.partition("/")
        if top not in tree.entries(paths.SOURCE):
            inner = shorter
    if is_entry_path(inner):  # An agent would load it as its folder's instructions.
        return f"{paths.stem(inner)}.source.md"
    return inner


def _free_folder(tree: Tree) -> str:
    """The first choice that is free: if possible, one that git sees and no site publishes."""
    free = [folder for folder in FOLDERS if _is_free(tree, folder)]
    if not free:
        message = f"the source tree must move to {FOLDERS[0]}, which is taken"
        raise InputError(error("blocked-output", Location(FOLDERS[0]), message, "Move this away."))
    visible = (each for each in free if not (tree.is_ignored(each, is_folder=True) or is_claimed(tree, each)))
    return next(visible, free[0])


def _is_free(tree: Tree, folder: str) -> bool:
    """In any letter case. A run that was undone leaves empty folders, which are free."""
    for step in filter(None, paths.chain(folder)):
        is_taken = folded(paths.name(step)) in map(folded, tree.entries(paths.parent(step)))
        if tree.is_repository(step) or (is_taken and tree.kind(step) != "folder"):
            return False
    return not any(tree.walk(folder, everything=True))
