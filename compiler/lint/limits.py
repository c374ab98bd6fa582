"""Text at launch that fits only because config.yaml has raised an advisory limit."""

from collections.abc import Iterator

from instructc.compiler.source.loading import Source
from instructc.schemas.diagnostic import Diagnostic, info
from instructc.targets.registry import AGENTS


def raised_limits(source: Source) -> Iterator[Diagnostic]:
    """A remark for each agent that loads more than its vendor advises, but no more than the config allows."""
    for agent in source.agents:
        for budget in agent.reader.launch_budgets(source.tree, ""):
            advised = AGENTS[agent.name].limits.get(budget.key, budget.limit)
            if budget.is_advisory and advised < budget.used <= budget.limit:
                message = (
                    f"{agent.name} loads {budget.used:,} {budget.unit} at launch, "
                    f"and its vendor advises at most {advised:,}"
                )
                fix = "`instructc slim --dry-run` shows what could move, and what each move saves."
                yield info("could-be-slimmer", source.config_at["limits"], message, fix)
