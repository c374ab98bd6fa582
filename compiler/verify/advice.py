"""Advice that `explain` and `lint` give, and a build does not."""

from collections.abc import Iterator

from instructc.compiler.graph.project import Project
from instructc.schemas.diagnostic import Diagnostic, warning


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
