"""Edits of a tree, worked out and checked in memory, then committed as one transaction."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from instructc.compiler.pipeline import Compiled
from instructc.compiler.plan.consumed_folders import is_consumed
from instructc.compiler.source import migration
from instructc.compiler.workspace.disk import writer
from instructc.compiler.workspace.disk.obstacles import obstacles
from instructc.compiler.workspace.disk.tree import DiskTree
from instructc.compiler.workspace.ownership import markers
from instructc.compiler.workspace.ownership.changes import NEEDS_FORCE
from instructc.compiler.workspace.ownership.markers import Marker
from instructc.compiler.workspace.reporting import describe_all, usage_of
from instructc.compiler.workspace.survey import Survey, survey
from instructc.schemas.diagnostic import Diagnostic, InputError, Location, has_errors, info
from instructc.schemas.outcome import Outcome, Touched
from instructc.schemas.output import BANNER
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content, Overlay, Symlink, Tree, Verbatim


@dataclass(eq=False, repr=False)
class ChangeSet:
    """Every command that writes makes one. `preview` adds the build that follows the edits."""

    tree: Tree
    edits: dict[str, Content] = field(default_factory=dict)
    """Written in this order, so that text is in its new place before it leaves the old one."""
    taken: dict[str, Sequence[Marker]] = field(default_factory=dict)
    """For `preview`: the files whose text is now in the source tree, with other tools' blocks to keep."""
    saved: Sequence[str] = ()
    """The files of which to save a copy first."""
    origins: Mapping[str, str] = field(default_factory=dict)
    """For each moved file, its old path, whose permissions it keeps."""
    rebuildable: Container[str] = ()
    """The files that a build can make again, which need not wait for the disk."""

    @property
    def after(self) -> Tree:
        return Overlay(self.tree, self.edits)

    def commit(
        self, disk: DiskTree, *, dry_run: bool = False, request: str = ""
    ) -> tuple[list[Touched], str]:
        """Writes all the edits or none. Call it inside `transaction`. Raises InputError.

        It returns what it changed, and the folder of its saved copies.
        `request` is the command with its arguments, by which a later run knows this one if it is interrupted.
        """
        files = [Touched.of(path, disk.kind(path), new) for path, new in self.edits.items()]
        if dry_run or not self.edits:
            return files, ""
        copies = writer.write(
            disk,
            self.edits,
            save=self.saved,
            rebuildable=self.rebuildable,
            request=request,
            origins=self.origins,
        )
        return files, copies

    def preview(self, compiled: Compiled | None = None) -> "Preview":
        """`compiled` saves the work, if the edits since it was made change no output."""
        edits = migration.along_with(self.tree, self.edits)
        first = survey(Overlay(self.tree, {**self._vacated(), **edits}), compiled)
        refusals = describe_all(first, [change for change in first.changes if change.state in NEEDS_FORCE])
        diagnostics = first.filtered(first.refusals or list(refusals))
        if has_errors(diagnostics):
            return Preview(ChangeSet(self.tree), first, diagnostics)
        writes = self._with_outputs(edits, first)
        saved = [
            *(path for path in (*self.taken, *self.saved) if path in writes),
            *(change.path for change in first.changes if change.needs_copy),
        ]
        outputs = first.compiled.outputs
        rebuildable = {
            path for path, new in writes.items() if path in outputs and new == outputs[path].content
        }
        whole = ChangeSet(self.tree, writes, saved=saved, rebuildable=rebuildable)
        final = survey(whole.after, first.compiled)
        return Preview(whole, final, final.filtered(list(obstacles(self.tree, writes))))

    def _with_outputs(self, edits: Mapping[str, Content], built: Survey) -> dict[str, Content]:
        """The edits, then the removal of what was taken, then the outputs. The lock comes last."""
        outputs, gone = built.writes, {}
        for path, kept in self.taken.items():
            if path not in outputs:
                gone[path] = "\n".join(marker.text for marker in kept) or None
            elif kept and isinstance(text := outputs[path], str):
                outputs[path] = markers.insert(text, kept)
        ordered = {**edits, **built.without_harm(self.tree, gone), **outputs}
        if paths.LOCK in ordered:
            ordered[paths.LOCK] = ordered.pop(paths.LOCK)
        return {path: new for path, new in ordered.items() if _differs(self.tree, path, new)}

    def _vacated(self) -> dict[str, Content]:
        """The taken files are gone. An AGENTS.md is only emptied where a build would not make a new one."""
        vacated: dict[str, Content] = dict.fromkeys(self.taken)
        for path in self.taken:
            folder = paths.parent(path)
            if paths.name(path) == paths.AGENTS_MD and folder and is_consumed(self.tree, folder):
                vacated[path] = BANNER
        return vacated


class Preview(NamedTuple):
    """A change set that includes its build, and what checking it found."""

    changes: ChangeSet
    """Empty if there is an error."""
    survey: Survey
    diagnostics: list[Diagnostic]

    @property
    def compiled(self) -> Compiled:
        return self.survey.compiled

    @property
    def after(self) -> Tree:
        return self.changes.after

    def commit(
        self, disk: DiskTree, remarks: Sequence[Diagnostic] = (), *, dry_run: bool, request: str = ""
    ) -> Outcome:
        """Writes, unless there is an error here or among the remarks."""
        diagnostics = Survey(self.compiled, self.diagnostics).filtered(remarks)
        if has_errors(diagnostics):
            return Outcome([each for each in diagnostics if each.is_error])
        try:
            files, copies = self.changes.commit(disk, dry_run=dry_run, request=request)
        except InputError as fault:
            return Outcome([fault.diagnostic])
        if copies:
            message = f"each file that was replaced or removed has a copy in {copies}"
            diagnostics.append(info("saved-copy", Location(copies), message))
        return Outcome(diagnostics, files, usage_of(self.survey.budgets))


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
    data = new.data if isinstance(new, Verbatim) else new.encode()
    return path == paths.LOCK or tree.read_bytes(path) != data
