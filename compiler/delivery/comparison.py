"""The one comparison of what agents get from two trees."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from instructc.compiler.delivery.deliveries import Deliveries
from instructc.compiler.delivery.document_changes import (
    DocumentChange,
    changed_documents,
    changed_files,
    changed_setup,
)
from instructc.compiler.delivery.pairing import pair_documents
from instructc.compiler.delivery.text_changes import TextChange, Texts
from instructc.compiler.source.lines import SHORTEST_REPEAT, words_of
from instructc.schemas.diagnostic import InputError
from instructc.schemas.kinds import DocumentType
from instructc.schemas.output import COMMENTED_BANNER
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.secrets import masked
from instructc.targets.agent import Agent
from instructc.targets.loading import LAUNCH, Session
from instructc.targets.registry import AGENTS
from instructc.targets.shared.prompt_loads import holds_skills, names_in

_KINDS = ("skill", "subagent", "command", "server")


class Rename(NamedTuple):
    before: str
    after: str


class BudgetChange(NamedTuple):
    """The fullest use of one limit of one agent. None where that side has nothing to measure."""

    agent: str
    limit_name: str
    unit: str
    before: int | None
    after: int | None
    limit_before: int | None
    limit_after: int | None


class Difference(NamedTuple):
    """How the lines differ that one agent gets unasked in one session."""

    agent: Agent
    session: Session
    lost: set[str]
    gained: set[str]
    doubled: set[str]
    """Those that it got, and now gets more often."""
    moved: set[str]
    """Those that it got at launch and now gets on a read, or the other way round."""


class Inventory(NamedTuple):
    """The names of the skills, subagents, commands or servers that one agent finds."""

    agent: str
    kind: str
    before: list[str]
    after: list[str]

    @property
    def lost(self) -> list[str]:
        return sorted(set(self.before).difference(self.after))


@dataclass(frozen=True)
class Review:
    """All that a reviewer needs to know of a change to a source tree."""

    had_source: bool
    changes: Sequence[DocumentChange]
    renames: Sequence[Rename]
    texts: Sequence[TextChange]
    budgets: Sequence[BudgetChange]
    dropped_lines: Sequence[str]
    """Those that a live document had, and that none has now in these words."""

    @property
    def losses(self) -> list[DocumentChange]:
        return [change for change in self.changes if change.is_loss]


@dataclass(frozen=True)
class Comparison:
    """What each agent got from one tree and gets from another: by line, by name, or by document."""

    before: Deliveries
    after: Deliveries

    def lines(self, agent: Agent, session: Session) -> Difference:
        """This view needs no source tree on either side."""
        old, new = self.before.lines(agent, session), self.after.lines(agent, session)
        doubled = {line for line in old if new[line] > old[line] and len(line) >= SHORTEST_REPEAT}
        launch = Session(cwd=session.cwd)
        early_on_one_side = self.before.lines(agent, launch).keys() ^ self.after.lines(agent, launch).keys()
        moved = {line for line in early_on_one_side if line in old and line in new}
        return Difference(agent, session, old.keys() - new.keys(), new.keys() - old.keys(), doubled, moved)

    def inventories(self, agents: Iterable[Agent]) -> list[Inventory]:
        return [
            Inventory(
                agent.name, kind, _names_of(kind, agent, self.before), _names_of(kind, agent, self.after)
            )
            for agent in agents
            for kind in _KINDS
        ]

    def review(self) -> Review:
        """For the configured agents. The tree `after` must have a source tree that compiles."""
        before, after = self.before, self.after
        pairs = pair_documents(before.documents, after.documents)
        texts = Texts(before, after, pairs)
        changes = [*changed_documents(before, after, pairs, texts), *changed_files(before, after)]
        changes += changed_setup(before, after)
        renames = [Rename(old.id, new.id) for old, new, _ in pairs if old and new and old.id != new.id]
        had_source, dropped = before.compiled.project is not None, _dropped_lines(before, after)
        return Review(had_source, changes, renames, texts.changes(), self._budgets(), dropped)

    def _budgets(self) -> list[BudgetChange]:
        # A tree without sources is measured as the other's agents read its hand-written files.
        agents = list((self.before.configured or self.after.configured).values())
        old = {(each.agent, each.key): each for each in self.before.budgets(agents)}
        new = {(each.agent, each.key): each for each in self.after.budgets()}
        changes = []
        for key, budget in (new | old).items():
            was, now = old.get(key), new.get(key)
            used = was.used if was else None, now.used if now else None
            limits = was.limit if was else None, now.limit if now else None
            changes.append(BudgetChange(*key, budget.unit, *used, *limits))
        return changes


def compare(before: Deliveries, after: Deliveries) -> Comparison:
    return Comparison(before, after)


def _dropped_lines(before: Deliveries, after: Deliveries) -> list[str]:
    def lines(deliveries: Deliveries) -> Iterator[str]:
        project = deliveries.compiled.project
        for instruction in project.live.values() if project else ():
            yield from instruction.document.body.lines

    old, new = dict.fromkeys(lines(before)), set(lines(after))
    gone = [line for line in old if line not in new]
    kept = set(map(words_of, new)) | {""} if gone else set()
    return [masked(line.strip()) for line in gone if words_of(line) not in kept]


def _names_of(kind: str, agent: Agent, deliveries: Deliveries) -> list[str]:
    """The skills, subagents, commands or servers that an agent finds."""
    if kind == "server":
        return sorted({copy.name for copy in deliveries.servers if agent.name in copy.agents})
    tree, names = deliveries.tree, set()
    for skill in agent.reader.skills(tree, LAUNCH):
        if skill.text and kind == ("command" if COMMENTED_BANNER in skill.text else "skill"):
            names.add(paths.name(paths.parent(skill.path)))
    if kind != "skill":
        names.update(_prompts(agent, "command" if kind == "command" else "subagent", tree))
    return sorted(names)


def _prompts(agent: Agent, kind: DocumentType, tree: Tree) -> Iterator[str]:
    if agent.prompts is None:
        return
    format = agent.prompts.format_of(kind)
    names: dict[str, str] = {}
    places = [agent.prompts.folders[kind], *format.also_reads]
    if kind == "command" and agent.prompts.older_commands:
        places.append(agent.prompts.older_commands.place)
    for place in places:
        if not holds_skills(place):
            names = names_in(tree, place) | names
    for path, name in names.items():
        yield _subagent_called(tree, path, name) if kind == "subagent" else name


def _subagent_called(tree: Tree, path: str, name: str) -> str:
    """Its `name` beats that of its file."""
    for owner in AGENTS.values():
        if owner.prompts and paths.within(path, owner.prompts.folders["subagent"].folder):
            with suppress(InputError):
                return owner.prompts.format_of("subagent").read(tree.read_leniently(path), path, name).name
    return name
