"""Advice that `init`, `explain` or `lint` gives, and a build does not."""

from collections.abc import Iterator

from instructc.compiler.graph.project import Project
from instructc.compiler.plan.plan import Plan
from instructc.schemas.diagnostic import Diagnostic, Location, info, listing, warning
from instructc.schemas.repo import paths


def scoped_musts(project: Project) -> Iterator[Diagnostic]:
    """A warning for each `must` rule that an agent forgets on compaction, as it is scoped."""
    if project.source.config.inject:
        return  # The hook gives it again before a write.
    for instruction in project.instructions:
        is_scoped = instruction.scope and not instruction.scope.is_everywhere
        if instruction.document.meta.priority != "must" or not is_scoped:
            continue
        for agent in project.audience(instruction):
            if agent.reader.forgets_scoped_text:
                message = (
                    f"{instruction.id} is `must` but scoped: compaction drops it, until {agent.name} opens "
                    "a matching file again"
                )
                fix = "Remove the scope if the rule must never be out of sight."
                yield warning("scoped-must", instruction.document.at("scope"), message, fix)


def could_inject(plan: Plan | None) -> Iterator[Diagnostic]:
    """Tells where `inject` would give an agent a text in place of a pointer to it."""
    if plan is None or plan.project.source.config.inject:
        return
    gains = {agent.name: plan.gains_by_hook(agent) for agent in plan.project.source.agents}
    agents = [name for name, sections in gains.items() if sections]
    if agents:
        ids = sorted({section.id for sections in gains.values() for section in sections})
        message = f"for {listing(agents)}, scoped text is only a pointer away: {listing(ids, 3)}"
        fix = "With `inject: true` in config.yaml, a hook gives the text itself."
        yield info("could-inject", Location(paths.CONFIG), message, fix)
