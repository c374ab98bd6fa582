"""`slim`: brings the text at launch down to a target, by edits of the source, with the least loss."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from instructc.compiler.pipeline import Compiled
from instructc.compiler.slim import launch
from instructc.compiler.slim.choosing import Chooser, Excess
from instructc.compiler.slim.launch import Launch
from instructc.compiler.slim.rewriting import Move, Rewriter
from instructc.compiler.slim.scoping import Scoper
from instructc.compiler.slim.sections import LaunchSection, launch_sections
from instructc.compiler.source.loading import Source
from instructc.schemas.diagnostic import Diagnostic, Location, error, has_errors, listing, warning
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content, Overlay, Tree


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
    underestimates: Mapping[str, int] = field(default_factory=dict)
    """For each agent that is still over, the lines that sizes did not foretell: an index may unfold."""


def plan_slim(tree: Tree, to: int) -> Slimming:
    """Works out how no agent gets more than `to` lines at launch, and writes nothing. Raises InputError."""
    current = Launch.of(tree)
    compiled = current.surveyed.compiled
    if len(compiled.errors) > len(compiled.overruns):
        return Slimming(diagnostics=compiled.errors)
    if not compiled.errors and max(current.lines.values(), default=0) <= to:
        return _with_tight_limits(Slimming(before=current.lines), current.source, current, {})
    whole = current
    if compiled.errors or current.has_stepped_down:  # That text would come back as others leave.
        whole = Launch.of(Overlay(tree, launch.config_with(tree, launch.lifted(current.source))))
    excess = _excess(current.source, whole, to)
    scoper = Scoper(current.source)
    slimming = _attempt(current, whole, to, excess, scoper)
    if has_errors(slimming.diagnostics):
        if any(move.kind == "scope" for move in slimming.moves):
            # Scoped text counts against limits of its own: those of a rule file, and of a folder's chain.
            slimming = _attempt(current, whole, to, excess, None)
    elif slimming.underestimates:
        for name, lines in slimming.underestimates.items():
            excess[name, "lines"] += lines
        slimming = _attempt(current, whole, to, excess, scoper)
    if has_errors(slimming.diagnostics):
        return Slimming(diagnostics=slimming.diagnostics)
    return slimming


def _attempt(current: Launch, whole: Launch, to: int, excess: Excess, scoper: Scoper | None) -> Slimming:
    """Chooses moves by their sizes in `whole`, where no limit holds text back, and measures the result."""
    compiled, plan = current.surveyed.compiled, whole.surveyed.compiled.plan
    if plan is None:
        return Slimming(diagnostics=compiled.errors)
    tops = launch_sections(plan, whole.built)
    chooser = Chooser(plan, tops, excess, whole.room_for_skills, scoper)
    chooser.choose()
    remarks = list(_out_of_reach(tops, to, chooser.short))
    rewriter = Rewriter(current.source, chooser)
    rewriter.rewrite()
    before = whole.lines if compiled.errors else current.lines
    slimming = Slimming(rewriter.edits, rewriter.moves, before, diagnostics=remarks)
    if not rewriter.edits and not compiled.errors:
        return _with_tight_limits(slimming, current.source, current, {})
    saved = {name: excess[name, "lines"] - chooser.excess[name, "lines"] for name in whole.lines}
    expected = {each.agent: each.used - saved[each.agent] for each in whole.budgets if each.is_advisory}
    slimming = _verified(slimming, current.source, launch.tightened(current.source, expected), whole.lines)
    underestimates = {
        name: lines - (whole.lines[name] - saved[name])
        for name, lines in slimming.after.items()
        if lines > to and name not in chooser.short
    }
    return replace(slimming, underestimates=underestimates)


def _excess(source: Source, whole: Launch, to: int) -> Excess:
    """How far each agent is over the target, or over a limit of its own that is tighter."""
    excess = {(name, "lines"): lines - to for name, lines in whole.lines.items()}
    limits = {agent.name: agent.limits for agent in source.agents}
    for budget in whole.budgets:
        limit = limits[budget.agent].get(budget.key, budget.limit)
        key = budget.agent, budget.unit
        excess[key] = max(budget.used - limit, excess.get(key, -limit))
    return excess


def _verified(
    slimming: Slimming, source: Source, limits: launch.Limits, allowed: Mapping[str, int]
) -> Slimming:
    """The slimming as a build measures it, under the limits that are expected to hold."""
    tree = source.tree
    result = Launch.of(Overlay(tree, slimming.edits | launch.config_with(tree, limits)))
    errors = result.surveyed.compiled.errors
    if errors:
        return replace(slimming, diagnostics=[*slimming.diagnostics, *errors])
    grown = [name for name, lines in result.lines.items() if lines > allowed[name]]
    if grown:
        message = f"the moves would give {listing(grown)} more text at launch, so none was made"
        fix = "`instructc explain` shows what each agent loads. Give documents a `when` by hand."
        return replace(slimming, diagnostics=[error("cannot-slim", Location(paths.SOURCE), message, fix)])
    return _with_tight_limits(slimming, source, result, limits)


def _with_tight_limits(slimming: Slimming, source: Source, result: Launch, tried: launch.Limits) -> Slimming:
    """Adds the lines of `result`, a build under the limits `tried`, and tightens config.yaml to them."""
    used = {budget.agent: budget.used for budget in result.budgets if budget.is_advisory}
    limits = launch.tightened(source, used)
    edits = slimming.edits | launch.config_with(source.tree, limits)
    compiled = result.surveyed.compiled if limits == tried else None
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
