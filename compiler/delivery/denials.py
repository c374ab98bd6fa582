"""What the rules with `enforce` deny to each agent, and which of that a change lifts."""

from functools import cached_property

from instructc.compiler.delivery.deliveries import Deliveries
from instructc.compiler.render.enforcement import enforced
from instructc.schemas.diagnostic import listing
from instructc.schemas.patterns.scope import Scope, union


class Denials:
    """The denials of one tree for one agent."""

    def __init__(self, deliveries: Deliveries, name: str) -> None:
        project, agent = deliveries.compiled.project, deliveries.configured.get(name)
        rules = enforced(project, []) if project and agent else ()
        self.rules = {rule.instruction.id: rule for rule in rules if rule.instruction.is_for(name)}
        self.why_no_hook = deliveries.why_no_hook(agent, "") if agent and self.rules else ""

    @cached_property
    def _edits(self) -> Scope:
        return union(rule.edits for rule in self.rules.values())

    @cached_property
    def _reads(self) -> Scope:
        return union(rule.reads for rule in self.rules.values())

    def lifted(self, before: "Denials", id: str) -> str:
        """What a rule denied before and no rule denies here, in words. Empty if that is nothing."""
        old = before.rules.get(id)
        if old is None:
            return ""
        same = self.rules.get(id)
        lifted = []
        if not (same and same.edits == old.edits) and not self._edits.covers(old.edits):
            lifted.append(f"edits of {old.edits.describe()}")
        if not (same and same.reads == old.reads) and not self._reads.covers(old.reads):
            lifted.append(f"reading {old.reads.describe()}")
        lifted += (f"`{command}`" for command in old.commands if not self._denies(command))
        checks = {*same.patterns, same.run} if same and same.checked.covers(old.checked) else set()
        for check in (*old.patterns, old.run):
            if check and check not in checks:
                lifted.append(f"what `{check}` finds in {old.checked.describe()}")
        if lifted:
            return f"no longer denies {listing(lifted)}"
        if self.why_no_hook and not before.why_no_hook:
            return f"no longer enforced, as {self.why_no_hook}"
        return ""

    def _denies(self, command: str) -> bool:
        words = command.split()
        return any(" ".join(words[:end]) in self._commands for end in range(1, len(words) + 1))

    @cached_property
    def _commands(self) -> set[str]:
        return {command for rule in self.rules.values() for command in rule.commands}
