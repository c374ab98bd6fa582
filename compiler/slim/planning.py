"""`slim`: brings the text at launch down to a target, by edits of the source, with the least loss."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from instructc.compiler.delivery.deliveries import Deliveries
from instructc.compiler.edit.config import REMOVED, Values, config_with
from instructc.compiler.pipeline import Compiled
from instructc.compiler.plan.files import StepDown
from instructc.compiler.plan.overflow import rounded_up
from instructc.compiler.slim.choosing import Chooser, Excess
from instructc.compiler.slim.rewriting import Move, Rewriter
from instructc.compiler.slim.scoping import Scoper
from instructc.compiler.slim.sections import LaunchSection, launch_sections
from instructc.compiler.source.loading import Source
from instructc.compiler.workspace.survey import survey
from instructc.schemas.diagnostic import Diagnostic, Location, error, has_errors, listing, warning
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content, Overlay, Tree
from instructc.targets.budget import Budget
from instructc.targets.registry import AGENTS

_LAUNCH_LINES = "launch_lines"
_UNLIMITED = 1_000_000_000


@dataclass(frozen=True)
class Slimming:
    """The edits that slim a source tree, and what they do."""

    edits: dict[str, Content] = field(default_factory=dict)
    """By path, in the order in which to write them. None removes a file."""
    moves: Sequence[Move] = ()
    before: Mapping[str, int] = field(default_factory=dict)
    after: Mapping[str, int] = field(default_factory=dict)
    """Each agent's lines at launch."""
    diagnostics: Sequence[Diagnostic] = ()
    """A warning if the target is out of reach. With an error, there are no edits."""
    compiled: Compiled | None = None
    """The tree after the edits, if it has been compiled just so."""


class _Launch:
    """A build in memory, and the text at launch after it."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.surveyed = survey(tree)
        self.compiled = self.surveyed.compiled

    @property
    def source(self) -> Source:
        return self.compiled.readable_project().source

    @cached_property
    def built(self) -> Deliveries:
        return Deliveries(Overlay(self.tree, self.surveyed.writes), self.compiled)

    @cached_property
    def lines(self) -> dict[str, int]:
        """By agent. They are counted as for `launch_lines`, with comments and front matter."""
        return {agent.name: self.built.lines_at_launch(agent, uncut=True) for agent in self.source.agents}

    @cached_property
    def budgets(self) -> list[Budget]:
        """The limits on the size of the text at launch. Room that is reserved counts as used."""
        own_files: dict[str, Content] = {path: each.text for path, each in self.source.imports.files.items()}
        own_files |= {path: output.content for path, output in self.compiled.outputs.items()}
        ours = Overlay(None, own_files)
        budgets = []
        for agent in self.source.agents:
            own = {each.key: each.used for each in agent.reader.launch_budgets(ours, "")}
            for budget in agent.reader.launch_budgets(self.built.tree, ""):
                if budget.unit in ("lines", "bytes"):
                    used = max(budget.used, own.get(budget.key, 0) + budget.reserved)
                    budgets.append(budget._replace(used=used))
        return budgets


def plan_slim(tree: Tree, to: int) -> Slimming:
    """Works out how no agent gets more than `to` lines at launch, and writes nothing. Raises InputError."""
    current = _Launch(tree)
    compiled = current.compiled
    if len(compiled.errors) > len(compiled.overruns):
        return Slimming(diagnostics=compiled.errors)
    if not compiled.errors and max(current.lines.values(), default=0) <= to:
        return _with_tight_limits(Slimming(before=current.lines), current.source, current, {})
    whole = current
    has_stepped_down = compiled.plan and any(isinstance(move, StepDown) for move in compiled.plan.moves)
    if compiled.errors or has_stepped_down:  # That text would come back as others leave.
        whole = _Launch(Overlay(tree, config_with(tree, _lifted(current.source))))
    excess, scoper = _excess(current.source, whole, to), Scoper(current.source)
    slimming, missed = _attempt(current, whole, to, excess, scoper)
    if has_errors(slimming.diagnostics):
        # Scoped text counts against limits of its own: those of a rule file, and of a folder's chain.
        return _attempt(current, whole, to, excess, None)[0]
    if missed:
        excess = {key: amount + missed.get(key, 0) for key, amount in excess.items()}
        return _attempt(current, whole, to, excess, scoper)[0]
    return slimming


def _attempt(
    current: _Launch, whole: _Launch, to: int, excess: Excess, scoper: Scoper | None
) -> tuple[Slimming, Excess]:
    """Chooses moves by their sizes in `whole`, where no limit holds text back, and measures the result.

    It also returns the lines that sizes did not foretell, for each agent still over: an index may unfold.
    """
    source, errors, plan = current.source, current.compiled.errors, whole.compiled.plan
    if plan is None:
        return Slimming(diagnostics=errors), {}
    tops = launch_sections(plan, whole.built)
    chooser = Chooser(plan, tops, excess, scoper)
    chooser.choose()
    remarks = list(_out_of_reach(tops, to, chooser.short))
    rewriter = Rewriter(source, chooser)
    saved = {name: excess[name, "lines"] - chooser.excess[name, "lines"] for name in whole.lines}
    expected = {each.agent: each.used - saved[each.agent] for each in whole.budgets if each.is_advisory}
    limits = _tightened(source, expected)
    result = _Launch(Overlay(source.tree, rewriter.edits | config_with(source.tree, limits)))
    if result.compiled.errors:
        return Slimming(diagnostics=[*remarks, *result.compiled.errors]), {}
    if grown := [name for name, lines in result.lines.items() if lines > whole.lines[name]]:
        message = f"the moves would give {listing(grown)} more text at launch, so none was made"
        fix = "`instructc explain` shows what each agent loads. Give documents a `when` by hand."
        return Slimming(diagnostics=[error("cannot-slim", Location(paths.SOURCE), message, fix)]), {}
    before = whole if errors else current
    slimming = Slimming(rewriter.edits, rewriter.moves, before.lines, diagnostics=remarks)
    over = (name for name, lines in result.lines.items() if lines > to and name not in chooser.short)
    missed = {(name, "lines"): result.lines[name] - whole.lines[name] + saved[name] for name in over}
    return _with_tight_limits(slimming, source, result, limits), missed


def _excess(source: Source, whole: _Launch, to: int) -> Excess:
    """How far each agent is over the target, or over a limit of its own that is tighter."""
    excess = {(name, "lines"): lines - to for name, lines in whole.lines.items()}
    limits = {agent.name: agent.limits for agent in source.agents}
    for budget in whole.budgets:
        limit = limits[budget.agent].get(budget.key, budget.limit)
        key = budget.agent, budget.unit
        excess[key] = max(budget.used - limit, excess.get(key, -limit))
    return excess


def _with_tight_limits(slimming: Slimming, source: Source, result: _Launch, tried: Values) -> Slimming:
    """Adds the lines of `result`, a build under the limits `tried`, and tightens config.yaml to them."""
    used = {budget.agent: budget.used for budget in result.budgets if budget.is_advisory}
    limits = _tightened(source, used)
    edits = slimming.edits | config_with(source.tree, limits)
    compiled = result.compiled if limits == tried else None
    return replace(slimming, edits=edits, after=result.lines, compiled=compiled)


def _out_of_reach(tops: Sequence[LaunchSection], to: int, short: Mapping[str, int]) -> Iterator[Diagnostic]:
    """The warning that says what stands in the way of the agents for which the moves fall `short`."""
    if not short:
        return
    least = to + max(short.values())
    pinned: dict[str, Counter[str]] = {}
    for section in (section for top in tops for section in top.walk() if section.pinned_by):
        pinned.setdefault(section.pinned_by, Counter())[section.document.id] += len(section.lines)
    causes = [
        f"{sizes.total():,} lines that are {reason} ({listing((id for id, _ in sizes.most_common()), 3)})"
        for reason, sizes in pinned.items()
    ]
    causes.append("pointers, short sections, and text that agents within the target read too")
    message = (
        f"{to:,} lines are out of reach for {listing(short)}, so only harmless moves were made for that. "
        f"With every move, {least:,} would remain: {'; '.join(causes)}"
    )
    fix = f"Shorten that text, or accept more: `instructc slim --to {least}`."
    yield warning("cannot-slim", Location(paths.SOURCE), message, fix)


def _lifted(source: Source) -> Values:
    """Limits under which all text stays where the source puts it."""
    limits: Values = {}
    for agent in source.agents:
        for budget in agent.reader.launch_budgets(source.tree, ""):
            if budget.key in agent.limits:
                limits["limits", agent.name, budget.key] = _UNLIMITED
    return limits


def _tightened(source: Source, lines: Mapping[str, int]) -> Values:
    """For each raised `launch_lines` that can come down, the least that holds an agent's lines."""
    limits: Values = {}
    for name, used in lines.items():
        written = source.config.limits.get(name, {}).get(_LAUNCH_LINES, 0)
        default = AGENTS[name].limits.get(_LAUNCH_LINES, _UNLIMITED)
        if used <= default < written:
            limits["limits", name, _LAUNCH_LINES] = REMOVED
        elif default < rounded_up(used) < written:
            limits["limits", name, _LAUNCH_LINES] = rounded_up(used)
    return limits
