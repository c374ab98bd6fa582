"""One division of a repository's files into those that move and those that stay, worked out in memory."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial

from instructc.compiler.adopt.onboarding import project_files
from instructc.compiler.adopt.onboarding.start import Start
from instructc.compiler.adopt.text import archcore
from instructc.compiler.adopt.text.adopt import Adoption
from instructc.compiler.adopt.text.drafts import NARROWING_KEYS, Draft
from instructc.compiler.adopt.text.reading import Original
from instructc.compiler.delivery.deliveries import Deliveries
from instructc.compiler.edit.changeset import ChangeSet, Preview
from instructc.compiler.edit.config import Values, config_with, document_with
from instructc.compiler.edit.sections import text_key
from instructc.compiler.pipeline import Compiled
from instructc.schemas.diagnostic import Diagnostic
from instructc.schemas.kinds import RELATIONS
from instructc.schemas.output import blocks_of
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content, Overlay
from instructc.targets.agent import Agent
from instructc.targets.loading import Session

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
_PERSONAL_STARTER = Draft(
    "rules/preferences",
    {"status": "draft"},
    "# My preferences\n\nWrite what holds in all your repositories. Remove `status` to make it live.\n",
)


class Trial:
    """Until `set_limits`, no advisory limit holds."""

    def __init__(self, start: Start, staying: Mapping[str, str]) -> None:
        self.start = start
        self.staying = staying
        """By path, why a file stays. The reason is empty if nobody asked for it to move."""
        self.faults: list[Diagnostic] = []
        audiences = _keep_with_their_readers if start.is_home else _add_other_readers
        self.adoption = Adoption(
            start.tree,
            [found for found in start.files if found.path not in staying],
            start.documents,
            start.agent_names,
            self.faults,
            audiences=partial(audiences, start.before, start.agents),
            in_place=start.in_place,
            may_set_title=start.config is None,
        )
        self._in_place = [
            each for each in start.shared_files if each.path in staying and not each.is_other_source
        ]
        self.drafts = list(self.adoption.drafts)
        if start.tree.kind(".archcore") and not start.options.in_place:
            known = {document.meta.title for document in start.documents}
            drafts = archcore.archcore_drafts(start.tree, self.adoption.names, self.faults)
            self.drafts += (draft for draft in drafts if draft.keys["title"] not in known)
        has_documents = self.drafts or not all(each.is_record for each in start.documents)
        if not (has_documents or staying or start.options.in_place):
            self.drafts = [_PERSONAL_STARTER] if start.is_home else list(_STARTER)
        # Without a document, the lines of records would have to go into a person's file.
        self.sources = [each if self.drafts else replace(each, listed=False) for each in start.sources]
        self._limits = project_files.no_advisory_limits(start.agent_names if self.drafts else ())
        self.later_edits: Mapping[str, Content] = {}
        """Of the new source tree, by `slim`."""

    def _config_values(self) -> Values:
        """A config that is there only gains patterns, an entry and higher limits."""
        start, old = self.start, self.start.config
        values: Values = {}
        if old is None:
            values["title",] = self.adoption.title
            values["sources",] = [
                {"path": each.path, "type": each.type, **({} if each.listed else {"listed": False})}
                for each in self.sources
            ]
        moves_root = any(each.is_primary and not each.found.folder for each in self.adoption.originals)
        if moves_root or old is None:
            values |= project_files.for_entry(start.entry, start.agent_names, moves_root=moves_root)
        files = [found for found in self._in_place if found.path not in start.in_place]
        if files or (start.options.in_place and not start.in_place):
            patterns = project_files.patterns_for(files, by_name=start.options.in_place or not self.drafts)
            values["in_place",] = list(dict.fromkeys([*(old.in_place if old else ()), *patterns]))
        for (section, agent, key), limit in self._limits.items():
            if old is None or limit > old.limits.get(agent, {}).get(key, 0):
                values[section, agent, key] = limit
        return {keys: value for keys, value in values.items() if value}

    @cached_property
    def _renamed_relations(self) -> dict[str, Content]:
        """The documents whose relations name a file that moves, with its new id. Raises InputError."""
        tree, new_ids = self.start.tree, {draft.origin: draft.id for draft in reversed(self.drafts)}
        edits: dict[str, Content] = {}
        for document in self.start.documents:
            keys: dict[str, list[str]] = {}
            for relation in RELATIONS:
                if new_ids.keys() & (names := getattr(document.meta, relation)):
                    keys[relation] = [new_ids.get(name, name) for name in names]
            if keys and not document.pack:
                edits |= document_with(tree, document.path, keys)
        return edits

    def first_preview(self) -> Preview:
        preview = self.preview()
        moved = self.adoption.moved(preview)
        old, self.drafts = self.drafts, [draft.following(moved) for draft in self.drafts]
        return preview if self.drafts == old else self.preview()

    def set_limits(self, unlimited: Preview) -> Preview:
        """Raises the advisory limits just enough for the text that moves. The lock knows of the rest."""
        if not self._limits:
            return unlimited
        ids, outputs = {draft.id for draft in self.drafts}, unlimited.compiled.outputs
        moved = {path for path in outputs if any(block.id in ids for block in blocks_of(outputs[path]))}
        budgets = unlimited.survey.budgets
        rules = [each for each in budgets if each.key == "rule_lines" and each.files[0] in moved]
        self._limits = project_files.limits_for(rules)
        limited = self.preview()
        is_narrowed = all(any(map(draft.keys.get, NARROWING_KEYS)) for draft in self.drafts)
        if is_narrowed and not limited.compiled.overruns:
            return limited
        # Pointers can fold, so the least size shows only under the default limit.
        plan = limited.compiled.plan
        has_pointers = plan is not None and any(file.pointers or file.folded for file in plan.shared)
        at_launch = [each.budget for each in limited.compiled.overruns]
        at_launch += (each for each in limited.survey.budgets if each.is_over or not has_pointers)
        launch_lines = [each for each in at_launch if each.key == "launch_lines"]
        limits = project_files.limits_for(rules + launch_lines)
        if limits == self._limits:
            return limited
        self._limits = limits
        return self.preview()

    def preview(self, final: Compiled | None = None) -> Preview:
        """With `final`, the outputs are known, and get their exceptions in .gitignore."""
        start = self.start
        stays = {path for found in self._in_place for path in paths.chain(found.path)}
        linked_folders = [each for each in start.finder.linked_folders if each not in stays]
        taken = {**dict.fromkeys(linked_folders, ()), **self.adoption.taken, **start.setup.taken}
        edits = start.setup.edits | config_with(start.setup.after, self._config_values(), notes_limits=True)
        edits |= {draft.path: draft.text for draft in self.drafts}
        edits |= {**self._renamed_relations, **self.later_edits}
        sources = (path for path in edits if paths.within(path, paths.SOURCE))
        files = [paths.CONFIG, paths.LOCK, *sources, *(found.path for found in self._in_place)]
        view = Overlay(start.tree, dict.fromkeys(linked_folders))
        files += final.outputs if final else ()
        remarks = self.faults if final else []
        exceptions = project_files.exceptions(view, files, start.finder.personal, remarks)
        return ChangeSet(start.tree, exceptions | edits, taken, start.setup.saved).preview(final)


def _add_other_readers(before: Deliveries, agents: Sequence[Agent], originals: Sequence[Original]) -> None:
    """One agent's own text also goes to the others that read its file, as Cursor reads CLAUDE.md."""
    for original in (each for each in originals if each.agents):
        session = Session(files=(paths.child(original.found.folder, "*"),))
        readers = {agent.name for agent in agents if original.real in _loaded(before, agent, session)}
        original.agents = tuple(agent.name for agent in agents if agent.name in (*original.agents, *readers))


def _loaded(before: Deliveries, agent: Agent, session: Session) -> set[str | None]:
    return {before.tree.file(load.path) for load in before.loads(agent, session)}


def _keep_with_their_readers(
    before: Deliveries, agents: Sequence[Agent], originals: Sequence[Original]
) -> None:
    """For a home, where what a person told one agent may contradict what they told another.

    Equal files become one text, which stays with the agents that had it.
    An agent that had no file of its own gets the leading one, and the rules.
    """
    loaded = {agent.name: _loaded(before, agent, Session(any_file=True)) for agent in agents}
    entries = [each for each in originals if each.found.kind == "entry"]
    newcomers = {name for name, files in loaded.items() if files.isdisjoint(each.real for each in entries)}
    equal: dict[str, list[Original]] = defaultdict(list)
    for original in originals:
        if original.activation.scope.is_everywhere:
            equal[text_key(original.written)].append(original)
    for copies in equal.values():
        names = {each.found.agent for each in copies}
        names.update(name for name, files in loaded.items() if any(each.real in files for each in copies))
        if any(each.is_primary or each.found.kind == "rule" for each in copies):
            names |= newcomers
        for each in copies:
            each.agents = () if names >= loaded.keys() else tuple(name for name in loaded if name in names)
