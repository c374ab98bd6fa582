"""What the hook gives an agent, beyond the files that it loads by itself."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from instructc.compiler.delivery.contents import Contents
from instructc.compiler.graph.instruction import Instruction
from instructc.compiler.pipeline import Compiled
from instructc.compiler.plan.plan import Plan
from instructc.compiler.render.hook_tables import text_in
from instructc.compiler.workspace.settings.silenced import why_silenced
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.targets.agent import Agent
from instructc.targets.loading import Load


class Given(NamedTuple):
    """A section's text, as the hook has it on disk."""

    section: Instruction
    text: str


def given_by_hook(
    contents: Contents, plan: Plan | None, agent: Agent, path: str | None, loads: Sequence[Load]
) -> Iterator[Given]:
    """What it gives on a read of `path`, or without one, on any read."""
    if plan is None or not plan.injections:
        return
    arriving = [load for load in loads if load.arrives in ("launch", "on-read")]
    blocks = [block for load in arriving for block in contents.blocks(load.path)]
    loaded = {block.id for block in blocks if block.role != "pointer"}
    for section, injection in plan.injections.items():
        if agent.name not in injection.agents or section.id in loaded:
            continue
        if path is None or section.scope.matches(path):
            text = text_in(contents.tree.read_leniently(paths.injected_text(section.id)))
            if text:
                yield Given(section, text)


def why_no_hook(tree: Tree, compiled: Compiled, agent: Agent, cwd: str) -> str:
    """Why an agent that starts in `cwd` does not run our hook; empty if it does."""
    if agent.hooks is None:
        return f"{agent.name} has no hook; enforced by `guard --diff` only"
    enabled = {each.name: each for each in compiled.project.source.agents} if compiled.project else {}
    host = enabled.get(agent.name) or enabled.get(agent.hooks.also_runs)
    if host is None or host.hooks is None:
        return f"config.yaml does not enable {agent.name}"
    if cwd and agent.hooks.only_at_root and f"{cwd}/{host.hooks.files[0]}" not in compiled.outputs:
        return f"{agent.name} runs the hook only when it starts at the root, or in one of `start_folders`"
    if not tree.kind(paths.GUARDS) or not any(map(tree.kind, host.hooks.files)):
        return "the hook is not built"
    causes = (each.message.partition(": ")[2] for each in why_silenced(tree, host, compiled.outputs))
    return next(causes, "")
