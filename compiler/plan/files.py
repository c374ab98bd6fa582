"""The files of a plan: what belongs in each, and what is left of that once the limits are met."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from operator import attrgetter
from typing import Final, Literal, NamedTuple

from instructc.compiler.graph.instruction import Instruction
from instructc.schemas.repo import paths
from instructc.targets.agent import Agent
from instructc.targets.budget import Budget
from instructc.targets.emitters import EntryFile, Rules, Trigger
from instructc.targets.reader import Nested

Group = Literal["more", "folders", "scoped", "situations", "decisions", "specs", "memory"]
"""Pointers of one group fold into one index. "more" holds the documents that have stepped down."""

RECORD_GROUPS: Mapping[str, Group] = {"decision": "decisions", "spec": "specs", "memory": "memory"}
ALL_FOLDERS = f"{paths.GENERATED}/index/all-folders.md"
_PAGE_ENTRIES = 200
_MAX_PAGES = 10


class PointerKind(NamedTuple):
    """Pointers of one kind fold together."""

    group: Group
    is_must: bool
    is_in_index: bool = False
    """Whether they fold in a file that loads at launch, even if it has room."""


class Pointer(NamedTuple):
    """A line that stands for an instruction, or for the AGENTS.md of a folder."""

    subject: "Instruction | Outline"
    kind: PointerKind

    @classmethod
    def to(cls, instruction: Instruction, group: Group) -> "Pointer":
        """A record's line has the group of its type."""
        group = RECORD_GROUPS.get(instruction.document.type, group)
        kind = PointerKind(group, instruction.priority == "must", instruction.document.is_in_index)
        return cls(instruction, kind)

    @property
    def is_of_record(self) -> bool:
        return self.kind.group in RECORD_GROUPS.values()


# These two are `Final` and not frozen, which would make each several times slower to create.
@dataclass(eq=False, repr=False)
class Outline:
    """All that belongs in one file, before any limit is met."""

    path: Final[str]
    template: Final[str]
    folder: Final[str] = ""
    """The folder that all of its text is about."""
    agent: Final[Agent | None] = None
    """Its reader, unless it is an AGENTS.md."""
    bodies: Final[Sequence[Instruction]] = ()
    pointers: Final[Sequence[Pointer]] = ()
    trigger: Final[Trigger | None] = None
    """Set for a file of an agent's rule folder."""
    entry: Final[EntryFile | None] = None
    imported_by: Final[set[str]] = field(default_factory=set)
    """Of a folder's AGENTS.md: the agents that load it here, although they do not in our usual layout."""

    @property
    def is_root(self) -> bool:
        return self.agent is None and not self.folder

    @property
    def rules(self) -> Rules | None:
        return self.agent.rules if self.agent else None

    def nested_for(self, agent: Agent) -> Nested:
        """When an agent gets this AGENTS.md of a folder."""
        return "on-read" if agent.name in self.imported_by else agent.reader.nested

    @property
    def loads_at_launch(self) -> bool:
        """Whether no scope or situation of a rule holds it back."""
        return self.trigger is None or self.trigger.is_always

    @property
    def copies_root(self) -> bool:
        return self.entry is not None and self.entry.copies_root

    def leaves_out(self, subject: "Instruction | Outline") -> bool:
        """Whether this is a copy of the root AGENTS.md for an agent that the subject is not for."""
        if isinstance(subject, Outline) or not (self.agent and self.copies_root):
            return False
        return not subject.is_for(self.agent.name)

    @cached_property
    def stand_ins(self) -> list[Pointer]:
        """The pointer that would stand for each body."""
        return [Pointer.to(instruction, "more") for instruction in self.bodies]

    @cached_property
    def always_folded(self) -> set[PointerKind]:
        if self.folder or not self.loads_at_launch:
            return set()
        return {each.kind for each in self.pointers if each.kind.is_in_index}


@dataclass(eq=False, slots=True, repr=False)
class PlannedFile:
    """An outline after the moves."""

    outline: Final[Outline]
    bodies: Final[Sequence[Instruction]]
    pointers: Final[Sequence[Pointer]]
    folded: Final[Mapping[Group, Sequence[Pointer]]] = field(default_factory=dict)
    all_folders: Final[Sequence[Pointer]] = ()
    """At the root: a direct way to each folder, where the chain of pointers is too long."""
    copy_of: Final["PlannedFile | None"] = None

    def index_pages(self, group: Group) -> dict[str, Sequence[Pointer]]:
        """The pages of one folded group: short enough to be read whole, and few enough for a line to name."""
        name = paths.child(self.outline.folder, group)
        if self.outline.agent:
            name = f"{self.outline.agent.name}-{group}"
        hidden = self.folded[group]
        size = max(_PAGE_ENTRIES, -(-len(hidden) // _MAX_PAGES))
        pages = {}
        for number, start in enumerate(range(0, len(hidden), size), 1):
            suffix = f"-{number}" if number > 1 else ""
            pages[f"{paths.GENERATED}/index/{name}{suffix}.md"] = hidden[start : start + size]
        return pages


class Fold(NamedTuple):
    """A move: the pointers of one kind go to an index page."""

    outline: Outline
    kind: PointerKind


class StepDown(NamedTuple):
    """A move: a pointer takes the place of a body."""

    outline: Outline
    instruction: Instruction


Move = Fold | StepDown


class Moves:
    """The moves that have been made so far."""

    def __init__(self, root: Outline) -> None:
        self.causes: dict[Move, Budget] = {}
        """Each move, with the limit that forced it."""
        self.changed: set[Outline] = set()
        """The files that have to be measured again."""
        self.all_folders: Sequence[Pointer] = ()
        self._root = root
        self._given_way: dict[Outline, set[Instruction | PointerKind]] = defaultdict(set)
        """For each file, the bodies that have stepped down and the kinds of pointer that are folded."""

    def make(self, moves: Iterable[Move], cause: Budget) -> None:
        for move in moves:
            self.causes[move] = cause
            self._given_way[move.outline].add(move[1])
            self.changed.add(move.outline)

    def undo(self, moves: Iterable[Move]) -> None:
        for move in moves:
            del self.causes[move]
            self._given_way[move.outline].remove(move[1])
            self.changed.add(move.outline)

    def bodies_left(self, outline: Outline) -> list[Instruction]:
        given_way = self._given_way[outline]
        return [each for each in outline.bodies if each not in given_way]

    def applied_to(self, outline: Outline) -> PlannedFile:
        bodies, pointers = outline.bodies, outline.pointers
        folded: dict[Group, list[Pointer]] = {}
        if outline in self._given_way or pointers:
            given_way = self._given_way[outline] | outline.always_folded
            bodies = self.bodies_left(outline)
            pointers = [each for each in outline.stand_ins if each.subject in given_way] + list(pointers)
            pointers, folded = _folded(pointers, given_way)
        all_folders = self.all_folders if outline is self._root else ()
        copy = self._copy_in(outline) if outline.entry else None
        return PlannedFile(outline, bodies, pointers, folded, all_folders, copy)

    def _copy_in(self, outline: Outline) -> PlannedFile | None:
        """The root AGENTS.md, if this file copies it, without what is only for other agents."""
        if not outline.copies_root:
            return None
        root = self.applied_to(self._root)
        bodies = [each for each in root.bodies if not outline.leaves_out(each)]
        pointers = [each for each in root.pointers if not outline.leaves_out(each.subject)]
        return replace(root, bodies=bodies, pointers=pointers)


def _folded(
    pointers: Sequence[Pointer], kinds: Container[object]
) -> tuple[list[Pointer], dict[Group, list[Pointer]]]:
    """The pointers that stay in the file when these kinds fold, and those of each index."""
    runs = [(kind, list(run)) for kind, run in groupby(pointers, attrgetter("kind"))]
    hidden: dict[Group, list[Pointer]] = {}
    for kind, run in runs:
        if kind in kinds:
            hidden.setdefault(kind.group, []).extend(run)
    # An index of one line saves nothing.
    indexes = {group: each for group, each in hidden.items() if len(each) > 1 or each[0].kind.is_in_index}
    staying = (run for kind, run in runs if kind not in kinds or kind.group not in indexes)
    return [pointer for run in staying for pointer in run], indexes
