"""Which sections leave, and how. It works from their sizes, and compiles nothing."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import Literal, NamedTuple

from instructc.compiler.plan.files import RECORD_GROUPS
from instructc.compiler.plan.overflow import POINTER_SIZE
from instructc.compiler.plan.plan import Plan
from instructc.compiler.slim.need import Need, is_about_every_task, is_procedure, is_umbrella, need_of
from instructc.compiler.slim.repeats import Repeat, find_repeats
from instructc.compiler.slim.scoping import Scoper
from instructc.compiler.slim.sections import LaunchSection

Size = Counter[str]
"""By unit: lines and bytes."""
Excess = dict[tuple[str, str], int]
"""By agent and unit: how far the text at launch is over its target."""

_POINTER = Counter(lines=1, bytes=POINTER_SIZE["bytes"])
_LIST_HEADING = Counter(lines=3, bytes=20)
_LEAST_SAVING = _LIST_HEADING["lines"]
_SHORT_TEXT = Counter(lines=8, bytes=200)
"""A text below both is no longer than its pointer."""
_LONG_TEXT = 20
"""In lines. Below it, the text under a file's title is its introduction."""


class Departure(NamedTuple):
    """How a section leaves the text at launch."""

    kind: Literal["scope", "skill", "when"]
    scope: str = ""


class Chooser:
    """Makes the moves with the least loss first, until no agent has an excess."""

    def __init__(
        self, plan: Plan, tops: Sequence[LaunchSection], excess: Excess, scoper: Scoper | None
    ) -> None:
        self.excess = dict(excess)
        self.repeats: list[tuple[Repeat, int]] = []
        """Each with the lines that it saves."""
        self.short: dict[str, int] = {}
        """The agents whose target is out of reach, each with the lines that it would stay over."""
        self._over_at_first = self._agents_over
        """The other agents keep their text, unless a hard limit leaves no choice."""
        if any(amount > 0 for (_, unit), amount in excess.items() if unit == "bytes"):
            self._over_at_first = {agent for agent, _ in excess}
        self.departures: dict[LaunchSection, Departure] = {}
        """In the order in which they were chosen."""
        self._sections = [section for top in tops for section in top.walk()]
        self._scoper = scoper
        self._own_need = cache(need_of)
        self._files_with_list = {
            path
            for path, file in plan.files.items()
            if file.folded or any(each.kind.group not in RECORD_GROUPS.values() for each in file.pointers)
        }

    @property
    def _due(self) -> Excess:
        """The excess of the agents that have not been given up."""
        return {key: amount for key, amount in self.excess.items() if key[0] not in self.short}

    @property
    def _agents_over(self) -> set[str]:
        return {agent for (agent, _), amount in self._due.items() if amount > 0}

    def choose(self) -> None:
        """An agent whose target is out of reach gets only harmless moves, and those that others need."""
        self._drop_repeats()
        self._take(self._as_scope, Need.CAUTION)
        harmless = dict(self.excess), dict(self.departures), set(self._files_with_list)
        self._make_lossy_moves()
        if self._agents_over:
            self.short = {agent: max(1, self.excess[agent, "lines"]) for agent in sorted(self._agents_over)}
            self.excess, self.departures, self._files_with_list = harmless
            self._make_lossy_moves()
        self._undo_needless()

    def _make_lossy_moves(self) -> None:
        self._take(self._as_skill, Need.CAUTION)
        for need in Need:
            self._take(self._as_best, need)

    def need(self, section: LaunchSection) -> Need:
        """The highest in all that would leave with it."""
        parts = self.parts(section)
        return max(self._own_need(each) for part in parts for each in (part, *part.stands_for))

    def parts(self, section: LaunchSection) -> list[LaunchSection]:
        """Itself, and the sections below it that have no scope or skill of their own."""
        found = [section]
        for child in section.children:
            departure = self.departures.get(child)
            if departure is None or departure.kind == "when":
                found += self.parts(child)
        return found

    def saving(self, section: LaunchSection, departure: Departure) -> Size:
        """What the move saves, if nothing else has a `when`."""
        saving = _size_of(self.parts(section))
        if departure.kind != "skill":
            saving.subtract(_POINTER)
        return saving

    def _drop_repeats(self) -> None:
        for repeat in list(find_repeats(self._sections)):  # Dropping one changes its section.
            section = repeat.section
            if not self._would_help(section):
                continue
            saving = _size_of([section])
            for number in repeat.lines:
                del section.lines[number]
            saving.subtract(_size_of([section]))
            repeat.original.stands_for.append(section)
            self.repeats.append((repeat, saving["lines"]))
            self._count(section, saving)

    def _take(self, way: Callable[[LaunchSection], Departure | None], most: Need) -> None:
        """Moves sections of up to this need: the largest first, and last the smallest that is enough."""
        movable = [each for each in self._movable(most) if each.readers <= self._over_at_first]
        departures = {section: departure for section in movable if (departure := way(section))}
        gains = {section: self._gain(section, departure) for section, departure in departures.items()}
        waiting = [section for section in departures if gains[section]["lines"] >= _LEAST_SAVING]
        waiting.sort(key=lambda section: -gains[section]["lines"])
        for section in waiting:
            if self._has_left(section) or not self._would_help(section):
                continue
            if self._is_enough(section, gains[section]):
                enough = (each for each in reversed(waiting) if self._is_enough(each, gains[each]))
                section = next(each for each in enough if not self._has_left(each))
            self._move(section, departures[section])

    def _movable(self, most: Need) -> Iterator[LaunchSection]:
        for section in self._sections:
            if not section.can_leave or self._has_left(section) or not self._would_help(section):
                continue
            if any(each.pinned_by for each in section.walk()):
                continue
            size = _size_of(self.parts(section))
            is_short = all(size[unit] < _SHORT_TEXT[unit] for unit in _SHORT_TEXT)
            is_introduction = is_umbrella(section) and size["lines"] < _LONG_TEXT
            # No situation describes a mixed bag. Its sections move one by one.
            is_mixed = section.children and is_about_every_task(section)
            if not (is_short or is_introduction or is_mixed) and self.need(section) <= most:
                yield section

    def _as_scope(self, section: LaunchSection) -> Departure | None:
        if self._scoper is None or is_procedure(section):
            return None
        parts = self.parts(section)
        if any(part.stands_for or self._own_need(part) == Need.COMMANDS for part in parts):
            return None
        text = section.body.text + "".join(part.text for part in parts[1:])
        scope = self._scoper.scope_of(section, text + "".join(part.imported for part in parts))
        return Departure("scope", scope) if scope else None

    def _as_skill(self, section: LaunchSection) -> Departure | None:
        # Agents share their folders of skills, so a skill is for all.
        if not is_procedure(section) or section.instruction.agents is not None:
            return None
        for part in section.walk():  # A skill imports nothing, and takes the place of its documents.
            if part in self.departures or part.has_imports or part.is_referred_to or part.stands_for:
                return None
        return Departure("skill")

    def _as_best(self, section: LaunchSection) -> Departure | None:
        if self.need(section) <= Need.CAUTION:  # The other ways have been tried.
            return Departure("when")
        return self._as_scope(section) or self._as_skill(section) or Departure("when")

    def _gain(self, section: LaunchSection, departure: Departure) -> Size:
        """What the move saves beyond the moves below it that it takes along."""
        gain = self.saving(section, departure)
        for part in self.parts(section)[1:]:
            if part in self.departures:
                gain.subtract(self.saving(part, self.departures[part]))
        return gain

    def _move(self, section: LaunchSection, departure: Departure) -> None:
        gain = self._gain(section, departure)
        if departure.kind != "skill" and section.file not in self._files_with_list:
            self._files_with_list.add(section.file)
            gain.subtract(_LIST_HEADING)
        for part in self.parts(section):  # It takes along those that had a `when`.
            self.departures.pop(part, None)
        self.departures[section] = departure
        self._count(section, gain)

    def _undo_needless(self) -> None:
        """Takes back each move that later ones have made needless, the most harmful first."""
        for section, departure in reversed(list(self.departures.items())):
            is_harmless = departure.kind == "scope" and not section.readers.isdisjoint(self.short)
            if is_harmless or any(each in self.departures for each in section.ancestors()):
                continue
            gain = self._gain(section, departure)
            due = ((unit, amount) for (agent, unit), amount in self._due.items() if agent in section.readers)
            if all(amount + gain[unit] <= 0 for unit, amount in due):
                del self.departures[section]
                self._count(section, Counter({unit: -amount for unit, amount in gain.items()}))

    def _count(self, section: LaunchSection, saving: Mapping[str, int]) -> None:
        for agent, unit in self.excess:
            if agent in section.readers:
                self.excess[agent, unit] -= saving[unit]

    def _would_help(self, section: LaunchSection) -> bool:
        return not section.readers.isdisjoint(self._agents_over)

    def _is_enough(self, section: LaunchSection, gain: Size) -> bool:
        heading = Counter[str]() if section.file in self._files_with_list else _LIST_HEADING
        return all(
            amount <= 0 or (agent in section.readers and gain[unit] - heading[unit] >= amount)
            for (agent, unit), amount in self._due.items()
        )

    def _has_left(self, section: LaunchSection) -> bool:
        return any(each in self.departures for each in (section, *section.ancestors()))


def _size_of(sections: Sequence[LaunchSection]) -> Size:
    text = "".join(section.text + section.imported for section in sections)
    # An import's own line may give way to the text that it brings.
    replaced = sum(bool(section.imported) for section in sections)
    return Counter(lines=text.count("\n") - replaced, bytes=len(text.encode()))
