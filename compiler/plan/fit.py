"""Holds the text that loads without a trigger to each reader's limits, giving way no more than needed.

For each limit that is over, it climbs a ladder of moves, the least harmful first, until the limit is met.
Then it undoes each move that turns out not to be needed.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate, takewhile
from typing import NamedTuple

from instructc.compiler.plan import overflow
from instructc.compiler.plan.files import Fold, Group, Move, Moves, Outline, Pointer, PointerKind, StepDown
from instructc.compiler.plan.layout import Layout
from instructc.compiler.plan.measuring import Measurer
from instructc.compiler.plan.search import longest
from instructc.schemas.kinds import PRIORITIES
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Overlay
from instructc.targets.agent import Agent
from instructc.targets.budget import Budget
from instructc.targets.registry import AGENTS

MAX_READS = 4
"""How far a document may lie from the root AGENTS.md."""
_FOLD_ORDER: tuple[Group, ...] = ("specs", "decisions", "memory", "situations", "scoped", "folders", "more")
_MAX_MISSES = 30


class _Limit(NamedTuple):
    agent: Agent
    folder: str
    key: str


class _Size(NamedTuple):
    lines: int
    bytes: int

    def in_unit(self, unit: str) -> int:
        return self.lines if unit == "lines" else self.bytes


def _is_too_deep(layout: Layout, moves: Moves) -> bool:
    reads = {layout.root: 0}
    for outline in layout.shared.values():
        file = moves.applied_to(outline)
        through_index = [(2, hidden) for hidden in file.folded.values()]
        for distance, pointers in ((1, file.pointers), *through_index):
            if pointers and reads[outline] + distance > MAX_READS:
                return True
            for pointer in pointers:
                if isinstance(pointer.subject, Outline):
                    reads[pointer.subject] = reads[outline] + distance
    return False


def _is_worth_a_try(size: _Size, misses: Sequence[_Size]) -> bool:
    """Whether a body may have room in a file where these had none."""
    smaller = [each for each in misses if each.lines <= size.lines and each.bytes <= size.bytes]
    return len(smaller) < 2 and len(misses) < _MAX_MISSES


class Fitter:
    """Every budget is measured on rendered text, by the agent's own reader model."""

    def __init__(self, layout: Layout, moves: Moves, measurer: Measurer) -> None:
        self._layout = layout
        self._source = layout.project.source
        self._moves = moves
        self._measurer = measurer
        self._outlines = {outline.path: outline for outline in layout.outlines}
        self._copies = [each for each in layout.outlines if each.copies_root]
        imported = {path: self._source.tree.read_leniently(path) for path in self._source.imports.files}
        in_place = self._source.in_place
        self._tree = Overlay(in_place.base if in_place else None, imported)
        self._size = cache(self._measure_size)
        moves.changed.update(layout.outlines)
        self._budgets = {
            _Limit(agent, folder, budget.key): budget
            for folder in layout.shared
            for agent in self._source.agents
            for budget in self._launch_budgets(agent, folder)
            if not self._is_the_persons_to_meet(budget, folder)
        }
        self._limits_on: dict[Outline, list[_Limit]] = defaultdict(list)
        for limit, budget in self._budgets.items():
            for outline in self._outlines_in(budget):
                self._limits_on[outline].append(limit)

    def fit(self) -> None:
        """Makes the moves."""
        self._meet_limits()
        if _is_too_deep(self._layout, self._moves):
            nested = [outline for outline in self._layout.shared.values() if outline.folder]
            self._moves.all_folders = [Pointer(each, PointerKind("folders", False)) for each in nested]
            self._moves.changed.add(self._layout.root)
            self._budgets = {limit: self._measure(limit) for limit in self._budgets}
            self._meet_limits()

    def has_room_for(self, outline: Outline) -> bool:
        """Whether its reader's limits hold with this version of an agent's own file."""
        self._render_changed()
        self._moves.changed.add(outline)
        own_limits = (limit for limit in self._budgets if limit.agent is outline.agent)
        return not any(self._measure(limit).is_over for limit in own_limits)

    def overruns(self) -> Iterator[overflow.Overrun]:
        failed: set[tuple[Agent, str]] = set()
        for limit, budget in self._budgets.items():
            # A folder's chain holds that of its parent, so one error stands for both.
            is_reported = any((limit.agent, folder) in failed for folder in paths.chain(limit.folder))
            if not budget.is_over or budget.only_warns or is_reported:
                continue
            costs = self._costs_within(budget)
            # Beside a document in place, the few lines of folded pointers do not count against advice.
            if costs or not (self._source.in_place and budget.is_advisory):
                failed.add((limit.agent, limit.folder))
                yield overflow.Overrun(budget, costs)

    def _costs_within(self, budget: Budget) -> list[overflow.Cost]:
        outlines = self._outlines_in(budget)
        costs = [
            overflow.Cost(step.instruction, self._size(step).in_unit(budget.unit))
            for step in self._steps_left(outlines)
            if not any(each.leaves_out(step.instruction) for each in outlines)
        ]
        return sorted(costs, key=lambda cost: (-cost.size, cost.instruction.id))

    def _launch_budgets(self, agent: Agent, folder: str) -> Iterator[Budget]:
        self._render_changed()
        for budget in agent.reader.launch_budgets(self._tree, folder):
            yield budget._replace(used=budget.used + budget.reserved)

    def _is_the_persons_to_meet(self, budget: Budget, folder: str) -> bool:
        """Whether documents in place pass a limit by themselves. The build judges that against the lock."""
        in_place = self._source.in_place
        if not (in_place and budget.is_over):
            return False
        if not budget.is_advisory and any(outline.bodies for outline in self._outlines_in(budget)):
            return False  # Our text would be cut off.
        alone = AGENTS[budget.agent].reader.launch_budgets(in_place.base, folder)
        return any(each.key == budget.key and each.used > budget.limit for each in alone)

    def _render_changed(self) -> None:
        changed = self._moves.changed
        if self._layout.root in changed:
            changed.update(self._copies)
        while changed:
            outline = changed.pop()
            self._tree.put(outline.path, self._measurer.content_of(self._moves.applied_to(outline)))

    def _measure(self, limit: _Limit) -> Budget:
        return next(each for each in self._launch_budgets(limit.agent, limit.folder) if each.key == limit.key)

    def _measure_size(self, step: StepDown) -> _Size:
        text = self._measurer.text_freed_by(step)
        return _Size(text.count("\n"), len(text.encode()))

    def _outlines_in(self, budget: Budget) -> list[Outline]:
        real_paths = (self._tree.file(path) for path in budget.files)
        outlines = [self._outlines[path] for path in real_paths if path in self._outlines]
        return [self._layout.root, *outlines] if any(each.copies_root for each in outlines) else outlines

    def _meet_limits(self) -> None:
        if self._source.config.overflow == "error":
            return
        causes, earlier = self._moves.causes, len(self._moves.causes)
        is_moving = any(each.is_over for each in self._budgets.values())
        while is_moving:  # A pointer can be longer than the body that it replaces.
            count = len(causes)
            for limit in self._budgets:
                self._meet(limit)
            is_moving = len(causes) > count
        # What has room comes back: `must` pointers, then bodies, then other pointers.
        latest_first = list(causes)[earlier:][::-1]
        folds = [move for move in latest_first if isinstance(move, Fold)]
        self._unfold([fold for fold in folds if fold.kind.is_must])
        self._step_back_up([move for move in latest_first if isinstance(move, StepDown)])
        self._unfold([fold for fold in folds if not fold.kind.is_must])

    def _meet(self, limit: _Limit) -> None:
        budget = self._budgets[limit] = self._measure(limit)
        if not budget.is_over:
            return
        outlines = self._outlines_in(budget)
        folds, steps = self._folds(outlines, is_must=False), self._steps(outlines, budget)
        ladder: list[Move] = [*folds, *steps, *self._folds(outlines, is_must=True)]
        made = 0

        def excess_after(count: int) -> int:
            nonlocal made
            self._moves.make(ladder[made:count], budget)
            self._moves.undo(ladder[count:made])
            made = count
            measured = self._measure(limit)
            return measured.used - measured.limit

        too_few = 0
        excess = excess_after(len(folds))
        if excess > 0:
            # No step frees more than its size, so the search can start where their sum meets the excess.
            freed = accumulate(self._size(step).in_unit(budget.unit) for step in steps)
            too_few = len(folds) + len(list(takewhile(lambda total: total < excess, freed)))
        too_few += longest(len(ladder) - too_few, lambda more: excess_after(too_few + more) > 0)
        excess_after(min(too_few + 1, len(ladder)))

    def _folds(self, outlines: list[Outline], *, is_must: bool) -> list[Fold]:
        folds = (
            Fold(each, PointerKind(group, is_must)) for group in _FOLD_ORDER for each in reversed(outlines)
        )
        return [fold for fold in folds if fold not in self._moves.causes]

    def _steps(self, outlines: list[Outline], budget: Budget) -> list[StepDown]:
        """The possible steps down, the least harmful first."""

        def harm(step: StepDown) -> tuple[int, int, int, int, str]:
            each, size = step.instruction, self._size(step).in_unit(budget.unit)
            return PRIORITIES.index(each.priority), each.depth, -len(step.outline.folder), -size, each.id

        may_step_down = self._layout.project.may_step_down
        possible = [step for step in self._steps_left(outlines) if may_step_down(step.instruction)]
        return sorted(possible, key=harm)

    def _steps_left(self, outlines: list[Outline]) -> list[StepDown]:
        """One for each body that is still in these files."""
        return [StepDown(outline, each) for outline in outlines for each in self._moves.bodies_left(outline)]

    def _step_back_up(self, steps: list[StepDown]) -> None:
        steps.sort(key=lambda step: (-PRIORITIES.index(step.instruction.priority), -step.instruction.depth))
        missed: dict[Outline, list[_Size]] = defaultdict(list)
        held_down: set[object] = set()
        for step in steps:
            size, misses = self._size(step), missed[step.outline]
            is_hopeful = step.instruction not in held_down and _is_worth_a_try(size, misses)
            if is_hopeful and self._may_have_room(step) and not self._try_to_undo(step):
                misses.append(size)
            if step in self._moves.causes:  # What requires it stays down too.
                held_down.update(step.instruction.required_by)

    def _unfold(self, folds: Sequence[Fold]) -> None:
        @cache
        def hidden_counts(outline: Outline) -> Counter[PointerKind]:
            folded = self._moves.applied_to(outline).folded
            return Counter(pointer.kind for pointers in folded.values() for pointer in pointers)

        for fold in folds:
            count = hidden_counts(fold.outline)[fold.kind]
            budgets = [self._budgets[limit] for limit in self._limits_on[fold.outline]]
            if not count:
                self._moves.undo([fold])
            elif all(count <= budget.limit for budget in budgets if budget.unit == "lines"):
                self._try_to_undo(fold)

    def _may_have_room(self, step: StepDown) -> bool:
        for limit in self._limits_on[step.outline]:
            budget = self._budgets[limit]
            if budget.unit in overflow.POINTER_SIZE:
                # Without its last pointer, a file also loses a heading.
                room = budget.limit - budget.used + 2 * overflow.POINTER_SIZE[budget.unit]
                if self._size(step).in_unit(budget.unit) > room:
                    return False
        return True

    def _try_to_undo(self, move: Move) -> bool:
        cause, measured = self._moves.causes[move], {}
        self._moves.undo([move])
        for limit in self._limits_on[move.outline]:
            measured[limit] = self._measure(limit)
            if measured[limit].is_over:
                self._moves.make([move], cause)
                return False
        self._budgets |= measured
        return True
