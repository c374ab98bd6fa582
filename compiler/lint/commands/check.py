"""Make targets, just recipes and package scripts that do not exist."""

from collections.abc import Iterator

from instructc.compiler.lint.commands.calls import calls_in, may_call
from instructc.compiler.lint.commands.just import Just
from instructc.compiler.lint.commands.make import Make
from instructc.compiler.lint.commands.runner import Missing, Runner
from instructc.compiler.lint.commands.scripts import Scripts
from instructc.compiler.lint.context import context_of
from instructc.compiler.lint.subjects import Finding, Subject
from instructc.schemas.diagnostic import suggest, warning
from instructc.schemas.patterns.file_index import FileIndex
from instructc.schemas.repo.tree import Tree

_LONGEST_NAME = 80
_MOST_REPORTED = 100
"""For one text."""


class Commands:
    """The check for dead commands."""

    def __init__(self, tree: Tree, index: FileIndex) -> None:
        self._runners: dict[str, Runner] = {"make": Make(tree, index), "just": Just(tree, index)}
        self._scripts = Scripts(tree, index)

    def check(self, subject: Subject) -> Iterator[Finding]:
        """Each dead command, where the text first orders it."""
        if not subject.is_instruction or not may_call(subject.text):
            return
        findings: dict[tuple[str, str], Finding] = {}
        for call in sorted(calls_in(subject.body), key=lambda call: call.start):
            runner = self._runners.get(call.runner, self._scripts)
            for missing in runner.missing(subject, call):
                key = (runner.noun, missing.name)
                if key in findings or len(missing.name) > _LONGEST_NAME or len(findings) >= _MOST_REPORTED:
                    continue
                context = context_of(subject.body, call.start, call.end)
                if context.is_past or context.is_denied or context.is_example or context.is_future:
                    continue
                fix = suggest(missing.name, missing.known, "Correct it, or remove it.")
                at = subject.at_offset(call.start)
                findings[key] = Finding(warning("dead-command", at, _message(runner, missing), fix))
        yield from findings.values()


def _message(runner: Runner, missing: Missing) -> str:
    if len(missing.files) == 1:
        return f"{missing.files[0]} has no {runner.noun} `{missing.name}`"
    return f"no {runner.file_names[0]} that applies here has the {runner.noun} `{missing.name}`"
