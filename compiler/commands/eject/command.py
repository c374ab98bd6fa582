"""`eject`: plain files that give each agent the same text, and no source tree."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from instructc.compiler.commands.eject import leftovers
from instructc.compiler.commands.eject.comparison import refusals
from instructc.compiler.commands.eject.relocation import out_of_source_tree, visibility_changes
from instructc.compiler.edit import origin
from instructc.compiler.edit.changeset import ChangeSet
from instructc.compiler.edit.moves import Relocation, in_safe_order, moved_files
from instructc.compiler.graph.project import Project
from instructc.compiler.plan.plan import Plan
from instructc.compiler.workspace.checkout import Checkout
from instructc.compiler.workspace.disk.files import Files
from instructc.compiler.workspace.disk.obstacles import obstacles
from instructc.compiler.workspace.disk.transaction import transaction
from instructc.compiler.workspace.formatters import exclusions
from instructc.compiler.workspace.ownership.lock import read_lock
from instructc.compiler.workspace.reporting import risks_to_work
from instructc.compiler.workspace.settings import entries
from instructc.compiler.workspace.survey import Survey, survey
from instructc.compiler.workspace.workspace import Workspace
from instructc.schemas.diagnostic import Diagnostic, Location, has_errors, in_order, info, listing, warning
from instructc.schemas.outcome import Outcome
from instructc.schemas.output import ANY_BANNER, MarkdownOutput, Output, SettingsPatch
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content, Overlay, Tree, Verbatim
from instructc.schemas.syntax.marked_block import cut_at_markers
from instructc.schemas.syntax.text import trim
from instructc.targets.registry import PLUGIN_FILES, SETTINGS_FILES, is_settings_path


class Ejected(NamedTuple):
    outcome: Outcome
    folder: str = ""
    """Where the files of the source tree are now; empty if this run moved none."""


def eject(workspace: Workspace, *, dry_run: bool) -> Ejected:
    """Raises InputError."""
    with transaction(workspace, read_only=dry_run) as recovery:
        tree = Checkout(workspace)
        done = Ejected(Outcome([])) if _is_empty_shell(tree) else _eject(tree, dry_run=dry_run)
        if not dry_run and not done.outcome.fails():
            # The work is done and cannot be undone. Another run would tidy up.
            with suppress(OSError, KeyboardInterrupt):
                files = Files(workspace)
                files.remove_folder(paths.STATE)
                files.remove_empty_folders(paths.SOURCE)
    return done._replace(outcome=recovery.added_to(done.outcome))


def _is_empty_shell(tree: Tree) -> bool:
    """Whether the source tree holds only folders and our state, as an interrupted run leaves it."""
    files = tree.walk(paths.SOURCE, everything=True)
    is_empty = all(
        paths.within(path, paths.STATE) and not paths.within(path, paths.BACKUPS) for path in files
    )
    return is_empty and tree.kind(paths.SOURCE) == "folder"


def _eject(tree: Checkout, *, dry_run: bool) -> Ejected:
    surveyed = survey(tree)
    risks = [each for each in risks_to_work(surveyed) if each.is_error]
    if risks:
        return Ejected(Outcome(risks))
    project, outputs = surveyed.compiled.readable_project(), surveyed.compiled.outputs
    built = Overlay(tree, surveyed.writes)
    relocation = out_of_source_tree(built, outputs)
    edits = {
        **surveyed.writes,
        **_settings_without_ours(built, relocation.folder),
        **exclusions.removals(built, outputs),
        **leftovers.makefile_without_targets(built),
        **leftovers.reworded_gitignores(built),
        **_without_source_tree(built, outputs, relocation),
    }
    writes = in_safe_order(tree, edits)
    after = Overlay(tree, writes)
    faults = [*obstacles(tree, writes), *refusals(built, after, project.source.agents, relocation)]
    if has_errors(faults):
        return Ejected(Outcome(in_order(faults)))
    remarks = [
        *_unbuilt_changes(surveyed),
        *(
            info("saved-copy", Location(path), f"{path} has what a person added to our entries")
            for path in writes
            if path.endswith(".bak") and path not in relocation.origins and writes[path]
        ),
        *(
            replace(each, path=relocation.new_path(each.path))
            for each in _lost_with_the_hook(project, surveyed.compiled.plan)
        ),
        *visibility_changes(built, after, relocation),
        *leftovers.mentions(after, relocation.folder, outputs),
    ]
    committed = ChangeSet(tree, writes, origins=relocation.origins).commit(tree, dry_run=dry_run)
    return Ejected(Outcome(in_order(remarks), committed.files), relocation.folder)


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
    if (
        any(isinstance(each, MarkdownOutput) and each.marked_block for each in outputs.values())
        or not relocation.files
    ):
        return edits  # Text that has joined a person's own cannot come back.
    edits[f"{relocation.folder}/{origin.NAME}"] = origin.format_origin(
        relocation, outputs, _our_servers(tree)
    )
    return edits


def _as_plain_text(path: str, text: str) -> str:
    """An output without its banner, or a person's file without the markers around our block."""
    marked = cut_at_markers(text, path)
    if marked.inside is None or ANY_BANNER.search(marked.before):
        return ANY_BANNER.sub("", text, 1)
    return marked.before + trim(marked.inside) + marked.after


def _our_servers(tree: Tree) -> list[SettingsPatch]:
    lock = read_lock(tree)
    patches = [entries.only_members(tree, path, lock) for path in SETTINGS_FILES if path in lock.records]
    return [patch for patch in patches if patch.entries]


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


def _unbuilt_changes(surveyed: Survey) -> Iterator[Diagnostic]:
    for change in surveyed.changes:
        if not paths.within(change.path, paths.SOURCE):
            message = f"{change.path} was out of date, and follows the source as it is now"
            yield info("stale-output", Location(change.path), message)


def _lost_with_the_hook(project: Project, plan: Plan | None) -> Iterator[Diagnostic]:
    """What `enforce`, `inject` and the team's `hooks` did."""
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
