"""What a build would do to a repository. `build` and `check` share it."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from instructc.compiler.graph.project import Project
from instructc.compiler.pipeline import Compiled, compile_source, reportable
from instructc.compiler.source import migration
from instructc.compiler.verify import budgets
from instructc.compiler.workspace.disk.obstacles import obstacles
from instructc.compiler.workspace.formatters import exclusions
from instructc.compiler.workspace.git import unignoring
from instructc.compiler.workspace.ownership.changes import Change, changed_outputs
from instructc.compiler.workspace.ownership.lock import Lock, format_lock, is_recorded, read_lock
from instructc.compiler.workspace.passed_limits import PassedLimits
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
from instructc.schemas.document import Document
from instructc.schemas.output import ANY_BANNER, RENDERER, Output, SettingsPatch
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content, Overlay, Symlink, Tree
from instructc.schemas.syntax.inline import code_span
from instructc.targets.agent import Agent
from instructc.targets.budget import Budget
from instructc.targets.registry import AVOID_LINKS, PROMPT_FOLDERS, RULE_FILES, is_settings_path

_MOST_EXCEPTIONS = 12


class Survey(NamedTuple):
    """A compiled source tree, set against the repository."""

    compiled: Compiled
    diagnostics: list[Diagnostic]
    """All but those about the changes, which `build` and `check` word differently."""
    lock: Lock = Lock()
    changes: Sequence[Change] = ()
    budgets: Sequence[Budget] = ()

    @property
    def writes(self) -> dict[str, Content]:
        """The new contents: removals first, for names that differ only in letter case; the lock last."""
        ordered = sorted(self.changes, key=lambda change: (change.path == paths.LOCK, change.new is not None))
        return {change.path: change.new for change in ordered}

    @property
    def rebuildable(self) -> set[str]:
        """The changed files that hold nothing but what a build makes again."""
        outputs = self.compiled.outputs
        found = {paths.LOCK}
        for change in self.changes:
            if change.new is None or (change.path in outputs and change.new == outputs[change.path].content):
                found.add(change.path)
        return found

    @property
    def refusals(self) -> list[Diagnostic]:
        """Why nothing may be written, even by force."""
        if self.lock.renderer <= RENDERER:
            return []
        message = (
            f"the outputs were built by a newer version of instructc (renderer {self.lock.renderer}), "
            f"and this one (renderer {RENDERER}) would take them back"
        )
        return [error("unknown-version", Location(paths.LOCK), message, "Upgrade instructc.")]

    def without_harm(self, tree: Tree, writes: Mapping[str, Content]) -> Mapping[str, Content]:
        """Further writes, without any that would reach an output through a link."""
        if tree.home is None:
            return writes
        from instructc.compiler.workspace.home.changes import sparing_links  # Deferred: only a home needs it.

        return sparing_links(tree, self.compiled.outputs, writes)

    def filtered(self, diagnostics: Sequence[Diagnostic]) -> list[Diagnostic]:
        project = self.compiled.project
        everything = [*self.diagnostics, *diagnostics]
        return reportable(project.source, everything) if project else in_order(everything)


def survey(tree: Tree, compiled: Compiled | None = None) -> Survey:
    compiled = compiled or compile_source(tree)
    if compiled.project is None or has_errors(compiled.diagnostics):
        return Survey(compiled, compiled.diagnostics)
    source, outputs = compiled.project.source, dict(compiled.outputs)
    try:
        lock = read_lock(tree)
        compared = _compared(tree, outputs, lock, source.in_place.paths)
        recorded = [path for path in outputs if is_recorded(outputs[path])]
        compared += exclusions.changed_exclusions(tree, recorded, source.skipped)
    except InputError as fault:
        return Survey(compiled, [*compiled.diagnostics, fault.diagnostic])
    if has_errors(tree.gaps()):
        return Survey(compiled, [*compiled.diagnostics, *tree.gaps()])
    changes = [change for change in compared if change.state != "link-as-text"]
    faults: list[Diagnostic] = []
    if tree.home:
        from instructc.compiler.workspace.home.changes import at_home  # Deferred: only a home needs it.

        changes = at_home(tree, outputs, lock, changes, faults)
    after = Overlay(tree, {change.path: change.new for change in changes}) if changes else tree
    entry_files = budgets.entry_files(after)
    strays = list(_stray_paths(after, entry_files, compiled.outputs))
    renamed = list(_renamed_folders(tree, compiled.project, lock, strays))
    if renamed:
        return Survey(compiled, [*compiled.diagnostics, *renamed])
    measured = budgets.measure(after, source.agents, entry_files)
    limits = PassedLimits(compiled, after, measured, lock)
    text = format_lock(outputs.values(), limits.accepted) + (tree.home.places_line if tree.home else "")
    if not lock.says_the_same(text) or (changes and lock.renderer != RENDERER):
        changes.append(Change(paths.LOCK, "stale" if lock.text else "missing", lock.text or None, text))
    changes += _migration(tree, faults)
    if paths.HOOK_START in outputs:
        from instructc.compiler.workspace.settings.silenced import why_silenced  # Deferred: slow to import.

        faults += (each for agent in source.agents for each in why_silenced(after, agent, compiled.outputs))
    writes = {change.path: change.new for change in changes}
    diagnostics = [
        *compiled.diagnostics,
        *faults,
        *obstacles(tree, writes),
        *limits.diagnostics(),
        *_hidden_outputs(after, compiled.outputs),
        *_displaced_outputs(after, source.agents, compiled.outputs),
        *map(_stray, strays),
        *_links_as_text(compared, compiled.outputs),
    ]
    return Survey(compiled, diagnostics, lock, changes, measured)


def _migration(tree: Tree, faults: list[Diagnostic]) -> list[Change]:
    edits = migration.along_with(tree, {})
    if edits:
        message = f"an earlier release stored this tree. A build updates {listing(edits, 3)}"
        fix = "Agents get the same. Commit the change."
        faults.append(info("older-format", Location(paths.CONFIG), message, fix))
    return [Change(path, "older-format", tree.read_leniently(path), new) for path, new in edits.items()]


def _compared(
    tree: Tree, outputs: dict[str, Output], lock: Lock, in_place: Mapping[str, str]
) -> list[Change]:
    """The changes to the outputs. Each settings patch among those is replaced by what we claim of it."""
    patches = {path: each for path, each in outputs.items() if isinstance(each, SettingsPatch)}
    shared = sorted({*patches, *filter(is_settings_path, lock.records)})
    if not shared:
        return list(changed_outputs(tree, outputs, lock, in_place))
    from instructc.compiler.workspace.settings import entries  # Deferred: slow to import.
    from instructc.compiler.workspace.settings.conflicts import one_side

    sides = {path: side for path in shared if (side := one_side(tree, path, patches.get(path), lock))}
    view = Overlay(tree, sides) if sides else tree
    outputs |= {path: entries.claimed(view, patch, lock) for path, patch in patches.items()}
    changes = {change.path: change for change in changed_outputs(view, outputs, lock, in_place)}
    for path, side in sides.items():
        new = changes[path].new if path in changes else side
        changes[path] = Change(path, "conflicted", tree.read_leniently(path), new)
    return list(changes.values())


def _stray_paths(tree: Tree, entry_files: Sequence[str], outputs: Collection[str]) -> Iterator[str]:
    """The files with our banner that are no outputs."""
    rule_files = [path for rules in RULE_FILES for path in rules.paths_in(tree)]
    prompt_files = [
        path
        for top in PROMPT_FOLDERS
        if tree.kind(top) == "folder"
        for path in tree.walk(top, everything=True)
        if path.endswith((".md", ".toml"))
    ]
    for path in (*entry_files, *rule_files, *prompt_files):
        if path in outputs or tree.is_private(path) or _is_accounted_for(tree, path, outputs):
            continue
        if tree.kind(path) == "file" and ANY_BANNER.search(tree.read_leniently(path)):
            yield path


def _is_accounted_for(tree: Tree, path: str, outputs: Iterable[str]) -> bool:
    """In a home: whether this is in a former place, or links make it the same file as an output."""
    if tree.home is None:
        return False
    return paths.within(path, paths.FORMER) or tree.home.locate(path) in map(tree.home.locate, outputs)


def _hidden_outputs(tree: Tree, outputs: Mapping[str, object]) -> Iterator[Diagnostic]:
    hidden = [path for path in (*outputs, paths.LOCK) if tree.is_ignored(path)]
    if not hidden or tree.home:
        return
    message = f".gitignore hides {listing(hidden, 5)}, so CI and other checkouts will miss that"
    added = unignoring.exceptions(tree, hidden[:_MOST_EXCEPTIONS])
    advice = (f"Add to {path}: {', '.join(map(code_span, lines))}." for path, lines in added.items())
    fix = " ".join(advice) or "Add an exception to .gitignore."
    yield warning("ignored-output", Location(hidden[0]), message, fix)


def _displaced_outputs(tree: Tree, agents: Sequence[Agent], outputs: Iterable[str]) -> Iterator[Diagnostic]:
    """A warning for each file that an agent reads in place of an output."""
    fix = "Move its text into the source tree, and remove it."
    shared = [path for path in outputs if path.endswith(paths.AGENTS_MD)]
    for agent in agents:
        for path in shared:
            other = agent.reader.hidden_by(tree, path)
            if other:
                message = f"{agent.name} reads {other} in place of {path}"
                yield warning("hidden-file", Location(other), message, fix)


def _stray(path: str) -> Diagnostic:
    message = "this file has instructc's banner, but neither the source tree nor the lock accounts for it"
    fix = "If its folder was renamed, correct the scopes. Else delete it, or remove the banner to keep it."
    return warning("stray-output", Location(path), message, fix)


def _links_as_text(changes: Iterable[Change], outputs: Mapping[str, Output]) -> Iterator[Diagnostic]:
    message = "git checked this link out as a text file, so an agent gets no instructions from it"
    fix = f"Set git's `core.symlinks`, or {AVOID_LINKS}."
    for path in (change.path for change in changes if change.state == "link-as-text"):
        link = outputs[path].content
        if not (isinstance(link, Symlink) and link.is_optional):
            yield warning("link-as-text", Location(path), message, fix)


def _renamed_folders(tree: Tree, project: Project, lock: Lock, strays: Iterable[str]) -> Iterator[Diagnostic]:
    """An error for each scope that has the old name of a folder that was renamed, with its AGENTS.md.

    A build would leave the rule matching nothing, and forget the rename.
    """
    gone = [path for path in lock.records if paths.name(path) == paths.AGENTS_MD and not tree.kind(path)]
    for stray in strays if gone else ():
        from instructc.compiler.workspace.ownership.alignment import BlockFinder  # Deferred: rarely needed.

        finder = BlockFinder(tree.read_leniently(stray))
        for old in gone:
            bodies = (mark for mark in lock.records[old][-1] if mark.role == "body")
            ids = [mark.id for mark in bodies if finder.place_of(mark) is not None]
            for instruction in filter(None, map(project.live.get, ids)):
                if instruction.document.scope.folder == paths.parent(old) != "":
                    yield _outdated_scope(instruction.document, paths.parent(old), stray)


def _outdated_scope(document: Document, old: str, stray: str) -> Diagnostic:
    new = paths.parent(stray)
    message = f"{old}/ was renamed to {new}/, but this scope still has the old name"
    fix = (
        f"Write `{new}/` for `{old}/` in the scopes, as `instructc lint --fix` does after `git mv`. "
        f"Then build. If the scope is right, delete {stray}."
    )
    return error("renamed-folder", document.at("scope"), message, fix)
