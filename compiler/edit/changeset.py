"""A change to the source tree with the build that follows it, worked out before either is written."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from instructc.compiler.commands.build import describe_all, usage_of
from instructc.compiler.pipeline import Compiled
from instructc.compiler.plan.consumed_folders import is_consumed
from instructc.compiler.workspace.disk import writer
from instructc.compiler.workspace.disk.obstacles import obstacles
from instructc.compiler.workspace.disk.tree import DiskTree
from instructc.compiler.workspace.ownership import markers
from instructc.compiler.workspace.ownership.changes import NEEDS_FORCE
from instructc.compiler.workspace.ownership.markers import Marker
from instructc.compiler.workspace.survey import Survey, survey
from instructc.schemas.diagnostic import Diagnostic, InputError, Location, has_errors, info
from instructc.schemas.outcome import Outcome, Touched
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content, Overlay, Symlink, Tree, Verbatim


@dataclass
class Revision:
    """Edits of the source tree, and the files whose text they take over."""

    tree: Tree
    edits: dict[str, Content] = field(default_factory=dict)
    """Written first and in this order, so that text is in its new place before it leaves the old one."""
    taken: dict[str, Sequence[Marker]] = field(default_factory=dict)
    """The files whose text is now in the source tree, each with the other tools' blocks that must stay."""
    copied: Sequence[str] = ()
    """Other files of which to save a copy."""

    def preview(self, compiled: Compiled | None = None) -> "Preview":
        """`compiled` saves the work, if the edits since it was made change no output."""
        first = survey(Overlay(self.tree, {**self._vacated(), **self.edits}), compiled)
        refusals = describe_all(first, [change for change in first.changes if change.state in NEEDS_FORCE])
        if has_errors(diagnostics := first.filtered(first.refusals or list(refusals))):
            return Preview(self.tree, first, diagnostics)
        outputs = first.writes
        gone = {path: _only(kept) for path, kept in self.taken.items() if path not in outputs}
        if self.tree.home:
            from instructc.compiler.workspace.home.changes import sparing_links  # Only a home needs it.

            gone = sparing_links(self.tree, first.compiled.outputs, gone)
        for path, kept in self.taken.items():
            if kept and isinstance(text := outputs.get(path), str):
                outputs[path] = markers.insert(text, kept)
        ordered = {**self.edits, **gone, **outputs}
        if paths.LOCK in ordered:
            ordered[paths.LOCK] = ordered.pop(paths.LOCK)  # It comes last, even if it is among the edits.
        writes = {path: new for path, new in ordered.items() if _differs(self.tree, path, new)}
        saved = [
            *(path for path in (*self.taken, *self.copied) if path in writes),
            *(c.path for c in first.changes if c.needs_copy),
        ]
        final = survey(Overlay(self.tree, writes), first.compiled)
        return Preview(self.tree, final, final.filtered(list(obstacles(self.tree, writes))), writes, saved)

    def _vacated(self) -> dict[str, Content]:
        """An AGENTS.md is only emptied where a build would not make a new one."""
        vacated: dict[str, Content] = dict.fromkeys(self.taken)
        for path in self.taken:
            if (
                paths.name(path) == paths.AGENTS_MD
                and paths.parent(path)
                and is_consumed(self.tree, paths.parent(path))
            ):
                vacated[path] = ""
        return vacated


@dataclass(frozen=True)
class Preview:
    """A revision with its build, ready to be written."""

    before: Tree
    found: Survey
    diagnostics: list[Diagnostic]
    writes: Mapping[str, Content] = field(default_factory=dict)
    saved: Collection[str] = ()

    @property
    def after(self) -> Tree:
        return Overlay(self.before, self.writes)

    @property
    def _rebuildable(self) -> set[str]:
        outputs = self.found.compiled.outputs
        return {path for path, new in self.writes.items() if path in outputs and new == outputs[path].content}

    def commit(
        self, disk: DiskTree, remarks: Sequence[Diagnostic] = (), *, dry_run: bool, request: str = ""
    ) -> Outcome:
        """Writes, unless there is an error."""
        diagnostics = Survey(self.found.compiled, self.diagnostics).filtered(remarks)
        if has_errors(diagnostics):
            return Outcome([each for each in diagnostics if each.is_error])
        if self.writes and not dry_run:
            try:
                folder = writer.write(
                    disk, self.writes, save=self.saved, rebuildable=self._rebuildable, request=request
                )
            except InputError as fault:
                return Outcome([fault.diagnostic])
            if self.saved:
                message = f"each file that was replaced or removed has a copy in {folder}"
                diagnostics.append(info("saved-copy", Location(folder), message))
        changes = [Touched.of(path, disk.kind(path), new) for path, new in self.writes.items()]
        return Outcome(diagnostics, changes, usage_of(self.found.budgets))


def _only(kept: Sequence[Marker]) -> Content:
    return "\n".join(marker.text for marker in kept) or None


def _differs(tree: Tree, path: str, new: Content) -> bool:
    kind = tree.kind(path)
    if new is None or kind not in ("file", "link"):
        return new is not None or kind is not None
    if kind == "link":
        return new != Symlink(tree.link_target(path))
    if isinstance(new, Symlink):  # A link that git checked out as text stays so.
        return tree.read_leniently(path).strip() != new.target
    if isinstance(new, Verbatim) and new.is_executable and not tree.is_executable(path):
        return True
    return path == paths.LOCK or tree.read_bytes(path) != (
        new.data if isinstance(new, Verbatim) else new.encode()
    )
