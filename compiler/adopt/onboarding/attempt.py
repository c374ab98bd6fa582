"""One way to adopt a repository, worked out in memory."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from instructc.compiler.adopt.onboarding import project_files
from instructc.compiler.adopt.onboarding.hard_limits import make_room
from instructc.compiler.adopt.onboarding.settings import Settings
from instructc.compiler.adopt.text import archcore
from instructc.compiler.adopt.text.adopt import Adoption
from instructc.compiler.adopt.text.choices import Choices
from instructc.compiler.adopt.text.drafts import Draft
from instructc.compiler.delivery.deliveries import Deliveries
from instructc.compiler.delivery.lines import lines_of
from instructc.compiler.edit.changeset import ChangeSet, Preview
from instructc.compiler.pipeline import Compiled
from instructc.compiler.plan.overflow import Overrun
from instructc.compiler.workspace.ownership.finding import Finder, Found
from instructc.schemas.diagnostic import Diagnostic
from instructc.schemas.document import Document
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content, Overlay, Tree

_MOST_ROUNDS = 30
_STARTER = (
    Draft(
        "guides/overview",
        {"priority": "high"},
        "# Instructions for agents\n\n"
        "This file is compiled from `.instructions/`. Edit the text there, then run `make instructions`.\n",
    ),
    Draft(
        "rules/example",
        {"status": "draft", "scope": "tests/**"},
        "# Tests\n\nWrite a rule for the files under `scope`. Remove `status` to make it live.\n",
    ),
)
_PERSONAL_STARTER = (
    Draft(
        "rules/preferences",
        {"status": "draft"},
        "# My preferences\n\nWrite what holds in all your repositories. Remove `status` to make it live.\n",
    ),
)


@dataclass(frozen=True)
class Starting:
    """What every attempt starts from."""

    tree: Tree
    finder: Finder
    files: Sequence[Found]
    documents: Sequence[Document]
    """Of a source tree that a person has begun."""
    settings: Settings
    setup: ChangeSet
    """Of `--skills` or `--all`."""
    project_files: Mapping[str, Content]
    add_servers: Callable[[ChangeSet, list[Diagnostic]], None] | None = None
    """With `--all`."""

    @property
    def has_config(self) -> bool:
        return bool(self.tree.kind(paths.CONFIG))


class Attempt:
    """The drafts and settings for some choices. Until `record_sizes`, no advisory limit holds."""

    def __init__(self, start: Starting, choices: Choices, entry: str) -> None:
        self._start = start
        self.faults: list[Diagnostic] = []
        self.adoption = Adoption(
            start.tree,
            start.files,
            start.documents,
            start.settings.agents,
            self.faults,
            choices,
            may_set_title=not start.has_config,
        )
        self.settings = replace(start.settings, entry=entry, title=self.adoption.title)
        self.settings.lift_advisory_limits()
        self.drafts = [*self.adoption.drafts, *self._archcore_drafts()]
        if not self.drafts and all(document.is_record for document in start.documents):
            self.drafts = list(_PERSONAL_STARTER if start.tree.home else _STARTER)
        for draft in self.drafts:
            if (
                set(draft.keys.get("agents") or ()) >= set(self.settings.agents)
                and len(self.settings.agents) > 1
            ):
                draft.keys["agents"] = []
        self.moved: dict[str, str] = {}
        """The new place of each file that is gone and that a draft may link to."""
        self.later_edits: Mapping[str, Content] = {}
        """Of the new source tree, by `slim`."""
        self.server_remarks: list[Diagnostic] = []
        """Of the latest preview."""

    def _archcore_drafts(self) -> list[Draft]:
        if not self._start.tree.kind(".archcore"):
            return []
        known = {document.meta.title for document in self._start.documents}
        drafts = archcore.archcore_drafts(self._start.tree, self.adoption.names, self.faults)
        return [draft for draft in drafts if draft.keys["title"] not in known]

    @property
    def low_lines(self) -> set[str]:
        """The lines of `low_drafts`."""
        return {line for draft in self.low_drafts for line in lines_of(draft.body)}

    @property
    def low_drafts(self) -> list[Draft]:
        """Those that a hard limit may put behind a pointer."""
        low: dict[str, Draft] = {}
        for draft in self.drafts:
            if draft.keys.get("priority") == "low" or draft.keys.get("part_of") in low:
                low[draft.id] = draft
        return list(low.values())

    def within_hard_limits(self, before: Deliveries) -> Preview:
        preview = self.preview()
        if self.adoption.links_to(self.adoption.moved(preview)):
            self.moved = self.adoption.moved(preview)
            preview = self.preview()
        for _ in range(_MOST_ROUNDS):
            overruns = [each for each in preview.compiled.overruns if each.budget.unit == "bytes"]
            made_room = [
                make_room(each, self.drafts, self.adoption.names, before) for each in _apart(overruns)
            ]
            if not (any(made_room) or (not self._start.has_config and self.settings.reserve_room(preview))):
                break
            preview = self.preview()
        return preview

    def record_sizes(self, unlimited: Preview) -> Preview:
        """Puts the advisory limits back, each as low as it can be while no text steps down for it."""
        self.settings.record_sizes(unlimited.survey.budgets)
        raised = [each for each in unlimited.survey.budgets if each.key == "launch_lines"]
        if not self.low_drafts and any("launch_lines" in each for each in self.settings.limits.values()):
            # Pointers can fold, so the least size shows only under the default limit.
            self.settings.record_sizes(budget._replace(used=0) for budget in raised)
            self.settings.record_sizes(each.budget for each in self.preview().compiled.overruns)
        return self.preview()

    def preview(self, final: Compiled | None = None) -> Preview:
        """With `final`, the outputs are known, and get their exceptions in .gitignore."""
        start = self._start
        linked_folders = dict.fromkeys(start.finder.linked_folders, ())
        changes = ChangeSet(start.tree, taken={**linked_folders, **self.adoption.taken, **start.setup.taken})
        sources: dict[str, Content] = {draft.path: draft.text(self.moved) for draft in self.drafts}
        sources |= start.setup.edits
        if not start.has_config:
            sources = {paths.CONFIG: self.settings.text(), **sources}
        sources |= self.later_edits
        files = [paths.CONFIG, paths.LOCK, *sources]
        remarks: list[Diagnostic] = []
        if final:
            files += final.outputs
            remarks = self.faults
        view = Overlay(start.tree, dict.fromkeys(linked_folders))
        changes.edits |= project_files.exceptions(view, files, start.finder.personal, remarks)
        changes.edits |= {**start.project_files, **sources}
        self.server_remarks = []
        if start.add_servers:
            start.add_servers(changes, self.server_remarks)
        return changes.preview(final)


def _apart(overruns: Sequence[Overrun]) -> list[Overrun]:
    """One for each deepest file: two agents' limits on the same file take turns."""
    return list({each.budget.files[-1]: each for each in reversed(overruns)}.values())
