"""One division of a repository's files into those that move and those that stay, worked out in memory."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from instructc.compiler.adopt.onboarding import project_files, settings
from instructc.compiler.adopt.onboarding.audiences import add_other_readers, keep_with_their_readers
from instructc.compiler.adopt.onboarding.settings import Settings
from instructc.compiler.adopt.text import archcore
from instructc.compiler.adopt.text.adopt import Adoption
from instructc.compiler.adopt.text.drafts import Draft
from instructc.compiler.delivery.deliveries import Deliveries
from instructc.compiler.edit.changeset import ChangeSet, Preview
from instructc.compiler.pipeline import Compiled
from instructc.compiler.source.finding import Finder, Found
from instructc.schemas.diagnostic import Diagnostic
from instructc.schemas.document import Document
from instructc.schemas.kinds import RELATIONS
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content, Overlay, Tree
from instructc.schemas.syntax.editing import as_saved, edit_front_matter, setting
from instructc.targets.agent import Agent
from instructc.targets.registry import agents_in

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
class Start:
    """What every trial starts from."""

    tree: Tree
    finder: Finder
    files: Sequence[Found]
    documents: Sequence[Document]
    """Of the source tree, if there is one already."""
    settings: Settings
    setup: ChangeSet
    """Of `--skills` or `--all`."""
    project_files: Mapping[str, Content]
    kept_out: Collection[str]
    """The files that git ignores and does not track."""
    left_alone: Collection[str]
    """The files that are skipped, or that the product ships."""
    in_place: Collection[str]
    """The files that are documents in place already."""
    is_in_place: bool = False
    """`--in-place`."""
    add_servers: Callable[[ChangeSet, list[Diagnostic]], None] | None = None
    """With `--all`."""

    @cached_property
    def before(self) -> Deliveries:
        return Deliveries(self.tree)

    @property
    def agents(self) -> list[Agent]:
        return [agent for agent in agents_in(self.tree).values() if agent.name in self.settings.agents]


class Trial:
    """Until `set_limits`, no advisory limit holds."""

    def __init__(self, start: Start, staying: Mapping[str, str]) -> None:
        self.start = start
        self.staying = staying
        """By path, why a file stays. The reason is empty if nobody asked for it to move."""
        self.faults: list[Diagnostic] = []
        audiences = keep_with_their_readers if start.tree.home else add_other_readers
        self.adoption = Adoption(
            start.tree,
            [found for found in start.files if found.path not in staying],
            start.documents,
            start.settings.agents,
            self.faults,
            audiences=partial(audiences, start.before, start.agents),
            in_place=start.in_place,
            may_set_title=not start.tree.kind(paths.CONFIG),
        )
        self._in_place = [
            found
            for found in start.files
            if found.path in staying and not found.is_other_source and found.path not in start.kept_out
        ]
        self.drafts = [*self.adoption.drafts, *self._archcore_drafts()]
        has_documents = self.drafts or not all(each.is_record for each in start.documents)
        if not (has_documents or staying or start.is_in_place):
            self.drafts = list(_PERSONAL_STARTER if start.tree.home else _STARTER)
        self.settings = replace(start.settings, title=self.adoption.title)
        if self.drafts:
            self.settings.limits = settings.no_advisory_limits(self.settings.agents)
        if any(each.is_primary and not each.found.folder for each in self.adoption.originals):
            self.settings.flags = settings.links_for_subfolders(start.agents)
        elif start.tree.kind(paths.CONFIG):
            self.settings.entry = ""
        if start.is_in_place or self._in_place:
            self.settings.in_place = self._patterns()
        if not self.drafts:  # Their lines would have to go into a person's file.
            self.settings.sources = [replace(each, listed=False) for each in self.settings.sources]
        self.later_edits: Mapping[str, Content] = {}
        """Of the new source tree, by `slim`."""
        self.server_remarks: list[Diagnostic] = []
        """Of the latest preview."""
        self._moved: dict[str, str] = {}
        """The new place of each file that is gone and that a draft may link to."""

    def _patterns(self) -> list[str]:
        known = self.start.in_place
        files = [found for found in self._in_place if found.path not in known]
        if known and not files:
            return []
        return settings.patterns_for(files, by_name=self.start.is_in_place or not self.drafts)

    def _archcore_drafts(self) -> list[Draft]:
        if self.start.is_in_place or not self.start.tree.kind(".archcore"):
            return []
        known = {document.meta.title for document in self.start.documents}
        drafts = archcore.archcore_drafts(self.start.tree, self.adoption.names, self.faults)
        return [draft for draft in drafts if draft.keys["title"] not in known]

    @cached_property
    def _renamed_relations(self) -> dict[str, Content]:
        """The documents whose relations name a file that moves, with its new id. Raises InputError."""
        tree, new_ids = self.start.tree, {draft.origin: draft.id for draft in reversed(self.drafts)}
        edits: dict[str, Content] = {}
        for document in self.start.documents:
            names: dict[str, Sequence[str]] = {
                relation: getattr(document.meta, relation) for relation in RELATIONS
            }
            keys = {
                key: [new_ids.get(name, name) for name in old]
                for key, old in names.items()
                if new_ids.keys() & old
            }
            if keys and not document.pack:
                text = edit_front_matter(tree.read_source(document.path), setting(keys), document.path)
                edits[document.path] = as_saved(tree, document.path, text)
        return edits

    def first_preview(self) -> Preview:
        preview = self.preview()
        if self.adoption.links_to(self.adoption.moved(preview)):
            self._moved = self.adoption.moved(preview)
            preview = self.preview()
        return preview

    def set_limits(self, unlimited: Preview) -> Preview:
        """Raises the advisory limits just enough for the text that moves. The lock knows of the rest."""
        if not self.settings.limits:
            return unlimited
        outputs = unlimited.compiled.outputs
        rules = [
            each for each in unlimited.survey.budgets if each.key == "rule_lines" and each.files[0] in outputs
        ]
        self.settings.limits = settings.limits_for(rules)
        limited = self.preview()
        keys = ("scope", "when", "part_of")
        if all(any(map(draft.keys.get, keys)) for draft in self.drafts) and not limited.compiled.overruns:
            return limited
        # Pointers can fold, so the least size shows only under the default limit.
        plan = limited.compiled.plan
        has_pointers = plan is not None and any(file.pointers or file.folded for file in plan.shared)
        at_launch = [each.budget for each in limited.compiled.overruns]
        at_launch += (each for each in limited.survey.budgets if each.is_over or not has_pointers)
        limits = settings.limits_for([*rules, *(each for each in at_launch if each.key == "launch_lines")])
        if limits == self.settings.limits:
            return limited
        self.settings.limits = limits
        return self.preview()

    def preview(self, final: Compiled | None = None) -> Preview:
        """With `final`, the outputs are known, and get their exceptions in .gitignore."""
        start = self.start
        stays = {path for found in self._in_place for path in paths.chain(found.path)}
        linked_folders = dict.fromkeys(
            [each for each in start.finder.linked_folders if each not in stays], ()
        )
        changes = ChangeSet(start.tree, taken={**linked_folders, **self.adoption.taken, **start.setup.taken})
        sources = self.settings.edits(start.tree)
        sources |= {draft.path: draft.text(self._moved) for draft in self.drafts}
        sources |= {**self._renamed_relations, **start.setup.edits, **self.later_edits}
        files = [paths.CONFIG, paths.LOCK, *sources, *(found.path for found in self._in_place)]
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
