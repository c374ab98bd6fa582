"""The messages about limits: what gave way, and what cannot be made to fit."""

from collections.abc import Sequence
from typing import NamedTuple

from instructc.compiler.graph.instruction import Instruction
from instructc.compiler.plan.files import Fold, Move
from instructc.compiler.source.loading import Source
from instructc.schemas.diagnostic import Diagnostic, Location, error, info, listing
from instructc.targets.budget import Budget
from instructc.targets.registry import AGENTS

POINTER_SIZE = {"lines": 2, "bytes": 400}
"""The most that a step down is thought to add."""


class Cost(NamedTuple):
    instruction: Instruction
    size: int
    """In the unit of the budget."""


class Overrun(NamedTuple):
    """A limit that cannot be met."""

    budget: Budget
    costs: Sequence[Cost]
    """The texts that still count against it, the largest first."""


def failure(source: Source, overrun: Overrun) -> Diagnostic:
    budget, costs = overrun
    largest = listing((f"{cost.instruction.id} ({cost.size:,} {budget.unit})" for cost in costs), 10)
    by_size = f"By size: {largest or 'only pointers'}"
    at = source.config_at["limits"]
    if costs:
        at = costs[0].instruction.document.at("priority")
    if source.config.overflow == "low":
        return error("over-limit", at, f"{budget.describe()}. {by_size}", _ways_to_make_room(overrun))
    if source.config.overflow == "error":
        fix = f"Shorten or scope documents, set `overflow: fit`{_or_raise(budget)}."
        return error("over-limit", at, f"{budget.describe()}. {by_size}", fix)
    fix = f"Shorten or scope them, lower a priority{_or_raise(budget)}."
    return error("over-limit", at, f"{budget.describe()}, with all but `must` moved out. {by_size}", fix)


def _ways_to_make_room(overrun: Overrun) -> str:
    """The one-line edits of the source from which a person can choose."""
    budget = overrun.budget
    excess = budget.used - budget.limit
    lowerable = [cost for cost in overrun.costs if _is_lowered_by_its_own_key(cost.instruction)]
    movable = [cost for cost in lowerable if not cost.instruction.document.pack]
    of_packs = listing((cost.instruction.id for cost in lowerable if cost.instruction.document.pack), 5)
    enough = [cost for cost in movable if cost.size > excess + POINTER_SIZE.get(budget.unit, 0)]
    files = listing((cost.instruction.document.path for cost in enough or movable), 5)
    ways = [f"Make room for {excess:,} {budget.unit}: shorten documents, or run `instructc slim`."]
    if files:
        how_many = "one" if enough else "several"
        ways.append(
            f"Or add `scope: PATTERN`, `when: SITUATION` or `priority: low` to {how_many} of {files}."
        )
    if of_packs:
        ways.append(
            f"Or leave some of {of_packs} out, with `only` or `exclude`, until the pack narrows their scope."
        )
    if budget.is_advisory:
        ways.append(
            f"Or set `limits.{budget.agent}.{budget.key}` to {rounded_up(budget.used)} in config.yaml."
        )
    return " ".join(ways)


def _is_lowered_by_its_own_key(instruction: Instruction) -> bool:
    return instruction.priority != "must" and not instruction.required_by


def rounded_up(lines: int) -> int:
    """The least round limit that holds this many lines."""
    return -(-lines // 10) * 10


def remark(move: Move, budget: Budget) -> Diagnostic:
    cause = f"to keep {budget.subject} within {budget.limit:,} {budget.unit} for {budget.agent}"
    path = move.outline.path
    if isinstance(move, Fold):
        message = f"the `{move.kind.group}` lines of {path} are in an index page, {cause}"
        return info(
            "folded-pointers", Location(path), message, f"Shorten or scope documents{_or_raise(budget)}."
        )
    message = f"{move.instruction.id} stepped down to a pointer in {path}, {cause}"
    fix = f"To undo: raise its `priority` (`must` pins it), shorten or scope others{_or_raise(budget)}."
    return info("stepped-down", move.instruction.document.at("priority"), message, fix)


def _or_raise(budget: Budget) -> str:
    if budget.key in AGENTS[budget.agent].limits:
        return f", or raise `limits.{budget.agent}.{budget.key}`"
    return ""
