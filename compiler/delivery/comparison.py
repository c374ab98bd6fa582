"""The one comparison of what agents get from two trees."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from instructc.compiler.delivery.deliveries import Deliveries
from instructc.compiler.delivery.document_changes import (
    DocumentChange,
    changed_documents,
    changed_files,
    changed_setup,
)
from instructc.compiler.delivery.inventory import KINDS, names_of
from instructc.compiler.delivery.pairing import pair_documents
from instructc.compiler.delivery.text_changes import TextChange, Texts
from instructc.compiler.source.lines import SHORTEST_REPEAT, words_of
from instructc.schemas.syntax.secrets import masked
from instructc.targets.agent import Agent
from instructc.targets.loading import Session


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
            Inventory(agent.name, kind, names_of(kind, agent, self.before), names_of(kind, agent, self.after))
            for agent in agents
            for kind in KINDS
        ]

    def review(self) -> Review:
        """For the configured agents. The tree `after` must have a source tree that compiles."""
        before, after = self.before, self.after
        pairs = pair_documents(before.documents, after.documents)
        texts = Texts(before, after, pairs)
        changes = [*changed_documents(before, after, pairs, texts), *changed_files(before, after)]
        changes += changed_setup(before, after)
        renames = [Rename(old.id, new.id) for old, new, _ in pairs if old and new and old.id != new.id]
        return Review(
            before.compiled.project is not None,
            changes,
            renames,
            texts.changes(),
            self._budgets(),
            _dropped_lines(before, after),
        )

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
