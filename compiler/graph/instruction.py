"""A live document, with the reach that its relations give it."""

from dataclasses import dataclass, field
from typing import NamedTuple

from instructc.compiler.graph.relations import Edge
from instructc.schemas.document import Document
from instructc.schemas.kinds import PRIORITIES, Priority
from instructc.schemas.patterns.scope import Scope, union


class Reach(NamedTuple):
    """Where, when and to whom a text goes, and how firmly it keeps its place."""

    scope: Scope
    whens: tuple[str, ...]
    agents: frozenset[str] | None
    priority: Priority


def widest(reaches: list[Reach]) -> Reach:
    """The least reach that takes in all of these."""
    scope = union(each.scope for each in reaches)
    whens = tuple(dict.fromkeys(when for each in reaches for when in each.whens))
    if scope.is_everywhere:
        whens = ()
    priority = max((each.priority for each in reaches), key=PRIORITIES.index)
    named = [each.agents for each in reaches if each.agents is not None]
    agents = frozenset().union(*named) if len(named) == len(reaches) else None
    return Reach(scope, whens, agents, priority)


@dataclass(eq=False, repr=False, slots=True)
class Instruction:
    """A live document, with the reach that `part_of` and `requires` make of its own."""

    id: str
    document: Document
    scope: Scope
    priority: Priority
    whens: tuple[str, ...] = ()
    agents: frozenset[str] | None = None
    """None for all."""
    required_by: tuple["Instruction", ...] = ()
    depth: int = 0
    """The longest chain of `requires` that ends here."""
    notes: list[Edge] = field(default_factory=list)
    """The relations that its text states."""
    parent: "Instruction | None" = None
    """The section of which it is a subsection."""
    parts: tuple["Instruction", ...] = ()
    """The subsections, at any depth, that have its reach and go wherever it goes."""
    carrier: "Instruction | None" = None
    """The section that has this one among its `parts`."""

    @classmethod
    def of(cls, document: Document) -> "Instruction":
        instruction = cls(document.id, document, document.scope, document.meta.priority)
        if document.is_sealed:
            instruction.priority = "must"
        if document.meta.when and not document.skill:
            instruction.whens = (document.meta.when,)
        if document.meta.agents:
            instruction.agents = frozenset(document.meta.agents)
        return instruction

    @property
    def reach(self) -> Reach:
        return Reach(self.scope, self.whens, self.agents, self.priority)

    @reach.setter
    def reach(self, reach: Reach) -> None:
        self.scope, self.whens, self.agents, self.priority = reach

    @property
    def lineage(self) -> list["Instruction"]:
        """The sections above it, outermost first, and then itself."""
        found = [self]
        while found[-1].parent:
            found.append(found[-1].parent)
        return found[::-1]

    def is_for(self, agent: str) -> bool:
        return self.agents is None or agent in self.agents
