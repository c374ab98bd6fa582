"""Judges the limits that the files pass after a build.

Where documents in place count against a limit, passing it is an error, unless they had passed it when they
were adopted. The lock remembers those limits.
"""

from collections.abc import Iterator, Sequence

from instructc.compiler.pipeline import Compiled
from instructc.compiler.verify import budgets
from instructc.compiler.workspace.ownership.lock import AcceptedLimits, Lock
from instructc.schemas.diagnostic import Diagnostic, Location, demoted, error, listing
from instructc.schemas.output import MarkdownOutput, blocks_of
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.text import count_lines
from instructc.targets.budget import Budget
from instructc.targets.loading import Session


class PassedLimits:
    def __init__(self, compiled: Compiled, built: Tree, measured: Sequence[Budget], lock: Lock) -> None:
        self._outputs = compiled.outputs
        self._source = source = compiled.readable_project().source
        self._built = built
        passed = [budget for budget in measured if budget.used - self._pointer_lines(budget) > budget.limit]
        self._in_place = [each for each in passed if any(map(self._holds_a_document_in_place, each.files))]
        self._others = [budget for budget in passed if budget not in self._in_place]
        self.accepted: AcceptedLimits | None = None
        """For the lock."""
        if source.config.in_place:
            self.accepted = lock.accepted_limits
            adopted_as = [*source.config.agents, *source.config.in_place]
            if self.accepted.adopted_as != adopted_as:
                past = sorted({_name(budget, budget.files[-1]) for budget in self._in_place})
                self.accepted = AcceptedLimits(adopted_as, past)

    def diagnostics(self) -> Iterator[Diagnostic]:
        yield from budgets.overruns(self._others, self._outputs)
        accepted = set(self.accepted.past_limits if self.accepted else ())
        reported: set[str] = set()
        for budget in self._in_place:
            names = {_name(budget, path) for path in budget.files}
            if not reported.isdisjoint(names):  # A folder's chain holds that of its parent.
                continue
            reported.add(_name(budget, budget.files[-1]))
            if accepted.isdisjoint(names) and not budget.only_warns:
                yield self._passed(budget)
            elif not budget.is_advisory:
                yield demoted(self._passed(budget))

    def _pointer_lines(self, budget: Budget) -> int:
        """Of a block with no text. They do not count against advice, so a rule can always get a scope."""
        lines = 0
        for path in budget.files if budget.is_over and budget.is_advisory else ():
            output = self._block_in(path)
            if output and all(block.role != "body" for block in output.blocks):
                persons_text = self._source.in_place.base.read_leniently(path)
                lines += count_lines(output.text) - count_lines(persons_text)
        return lines

    def _block_in(self, path: str) -> MarkdownOutput | None:
        output = self._outputs.get(self._built.file(path) or "")
        return output if isinstance(output, MarkdownOutput) and output.marked_block else None

    def _holds_a_document_in_place(self, path: str) -> bool:
        documents = self._source.in_place.found
        return self._built.file(path) in documents or any(
            block.id in documents for block in blocks_of(self._outputs.get(path))
        )

    def _passed(self, budget: Budget) -> Diagnostic:
        longest = max(budget.files, key=lambda path: len(self._built.read_leniently(path)))
        at, message = Location(longest), budget.describe()
        fix = (
            f"Shorten {listing(budget.files)}, or move a section to a rule that has a `when`. "
            "For the text at launch in the root, `instructc slim` does that."
        )
        if budget.is_advisory:
            fix += f" Or raise `limits.{budget.agent}.{budget.key}` in config.yaml."
        if with_block := [path for path in budget.files if self._block_in(path)]:
            message += f", with instructc's block in {listing(with_block)}"
        agent = next(each for each in self._source.agents if each.name == budget.agent)
        for load in agent.reader.load(self._built, Session(paths.parent(budget.files[-1]), any_file=True)):
            if load.lost and load.path in budget.files:
                at = Location(load.path, load.text.count("\n") + 1)
                last = count_lines(load.text + load.lost)
                message += f". It drops lines {at.line} to {last} of {load.path}"
        return error("over-limit", at, message, fix)


def _name(budget: Budget, path: str) -> str:
    return f"{budget.agent} {budget.key} {path}"
