"""What is wrong with a rule's checks, or with a command that the hook would run."""

import re
import warnings
from collections.abc import Iterator, Sequence

from instructc.compiler.graph.conflicts import common_path
from instructc.compiler.graph.project import Project
from instructc.compiler.render.enforcement import Enforced, script_of
from instructc.schemas.diagnostic import Diagnostic, Location, error, warning
from instructc.schemas.document import Examples
from instructc.schemas.patterns.file_index import FileIndex
from instructc.schemas.patterns.lines import LineSearch
from instructc.schemas.repo.tree import Tree

_LONGEST_PATTERN = 2000
_LITERALS = r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]"
_NEWER_SYNTAX = r"\(\?>|[*+?}]\+"
_QUOTING = "Write a regular expression of Python's, in single quotes: in double quotes, YAML reads the `\\`."


def faults_of(project: Project, rules: Sequence[Enforced]) -> Iterator[Diagnostic]:
    search = LineSearch()
    for rule in rules:
        document = rule.instruction.document
        at, examples = document.at("enforce"), document.meta.enforce and document.meta.enforce.examples
        invalid = [(pattern, why) for pattern in rule.patterns if (why := _why_invalid(pattern))]
        for pattern, why in invalid:
            yield error("invalid-value", at, f"in `deny_text`, `{pattern[:200]}` {why}", _QUOTING)
        if examples and not invalid:
            yield from _failed_examples(search, rule.patterns, examples, at)
        yield from missing_script(project.source.tree, rule.run, at)
        yield from _unheeded_exceptions(project, rule)


def missing_script(tree: Tree, command: str, at: Location) -> Iterator[Diagnostic]:
    script = script_of(command)
    if script and not script.startswith("../") and not tree.kind(script):
        message = f"{script} does not exist, so `{command[:200]}` cannot run"
        yield warning("not-enforced", at, message, "Add the file, or correct its path from the root.")


def _why_invalid(pattern: str) -> str:
    if len(pattern) > _LONGEST_PATTERN:
        return f"is longer than {_LONGEST_PATTERN:,} characters"
    if re.search(r"[\x00-\x08\n-\x1f]", pattern):
        return "has a control character or a line break, and so matches no line"
    try:
        with warnings.catch_warnings(action="error"):
            compiled = re.compile(pattern)
    except (re.error, RecursionError, OverflowError, Warning) as fault:
        return f"is not valid: {fault}"
    if re.search(_NEWER_SYNTAX, re.sub(_LITERALS, "x", pattern)):
        return "has a possessive or atomic part, which the hook's oldest Python, 3.9, cannot read"
    return "" if compiled.pattern else "is empty"


def _failed_examples(
    search: LineSearch, patterns: Sequence[str], examples: Examples, at: Location
) -> Iterator[Diagnostic]:
    fix = "Correct `deny_text`, or the example."
    try:
        for example in examples.bad:
            if not search.matching(patterns, example.splitlines()):
                yield error(
                    "failed-example", at, f"`deny_text` passes the bad example `{example[:200]}`", fix
                )
        for example in examples.good:
            if search.matching(patterns, example.splitlines()):
                yield error(
                    "failed-example", at, f"`deny_text` refuses the good example `{example[:200]}`", fix
                )
    except TimeoutError as fault:
        yield error("failed-example", at, f"in `deny_text`, {fault}", "Avoid a repeat inside a repeat.")


def _unheeded_exceptions(project: Project, rule: Enforced) -> Iterator[Diagnostic]:
    """A rule that `overrides` this one changes what agents read, and not what the hook refuses."""
    for edge in project.graph.relations_to(rule.instruction.document, "overrides"):
        exception = project.live.get(edge.source.id)
        held = (rule.edits, rule.reads, rule.checked)
        if exception and (
            rule.commands or any(common_path(FileIndex([]), exception.scope, each) for each in held)
        ):
            message = f"{exception.id} is an exception to {edge.target.id}, whose `enforce` still refuses it"
            fix = f"Leave its files out of {edge.target.id} with a `!` pattern, or remove that denial."
            yield warning("still-enforced", edge.at, message, fix, edge.target.at("enforce"))
