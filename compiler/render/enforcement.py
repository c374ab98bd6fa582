"""`enforce`: what each rule denies, and the file in which the hook reads that."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from instructc.compiler.graph.instruction import Instruction
from instructc.compiler.graph.project import Project
from instructc.compiler.source.config import files_named
from instructc.schemas.diagnostic import Diagnostic, error
from instructc.schemas.output import FileOutput, Output
from instructc.schemas.patterns.scope import EVERYWHERE, NOWHERE, Clause, Scope
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Verbatim
from instructc.schemas.syntax.text import split_lines

_MOST_CHARACTERS = 2000
_STARTS_A_SCRIPT = (
    r"(?:(?:(?:uv|poetry) run )?(?:\S*/)?(?:python[\d.]*|py|sh|bash|node|ruby|perl)(?: -[BEISux])* "
    r"(?P<interpreted>[\w.][\w./-]*)|(?P<direct>(?!\.venv/|node_modules/)[\w.-]+/[\w./-]+))(?:\s|$)"
)


class Enforced(NamedTuple):
    """A rule with `enforce`: the edits, reads and commands that it denies, and its checks."""

    instruction: Instruction
    edits: Scope
    reads: Scope
    commands: list[str]
    checked: Scope
    """The files that its checks are for; none without a check."""
    patterns: tuple[str, ...]
    run: str
    is_lifted: bool = False
    """Whether it is the base's version of a rule that a branch has changed."""

    @property
    def reason(self) -> str:
        """The rule's own words, and the decisions behind it."""
        document = self.instruction.document
        words = re.sub(r"\A#+ .*\n", "", document.body.text.strip()).strip()
        if len(words) > _MOST_CHARACTERS:
            words = document.summary
        lines = [words, f"Rule: {document.path}" + (", as the base has it" if self.is_lifted else "")]
        for edge in self.instruction.notes:
            if edge.relation == "implements":
                decision = edge.target
                lines.append(f"Why: {decision.title}: {decision.summary} ({decision.path})")
        return "\n".join(lines)


def enforced(project: Project, faults: list[Diagnostic]) -> Iterator[Enforced]:
    """The live rules that deny something."""
    for instruction in project.live.values():
        enforce = instruction.document.meta.enforce
        if enforce is None or not any(vars(enforce).values()):
            continue
        at = instruction.document.at("enforce")
        commands = [_command_prefix(command) for command in enforce.deny_command]
        for command in commands:
            if set(command) & set("*;&|<>$`"):
                message = f"`{command}` is not the start of one command"
                fix = "Write plain words, such as `git push --force`."
                faults.append(error("invalid-value", at, message, fix))
        edits = files_named(enforce.deny_edit, at, faults, "deny_edit")
        reads = files_named(enforce.deny_read, at, faults, "deny_read")
        checked = _own_scope(instruction) if enforce.deny_text or enforce.run else NOWHERE
        yield Enforced(instruction, edits, reads, commands, checked, enforce.deny_text, enforce.run or "")


def _own_scope(instruction: Instruction) -> Scope:
    """Its `scope`, or that of its section. `requires` widens the reach of its text, not of its checks."""
    scoped = (each.document for each in reversed(instruction.lineage) if each.document.meta.scope)
    return next((document.scope for document in scoped), EVERYWHERE)


def script_of(command: str) -> str:
    """The file of the repository that a command starts, where its first words make that plain."""
    found = re.match(_STARTS_A_SCRIPT, command)
    return paths.join(found["interpreted"] or found["direct"]) if found else ""


def _command_prefix(command: str) -> str:
    """A denied command's words, without a trailing wildcard."""
    return " ".join(command.removesuffix(":*").removesuffix(" *").split())


def scope_fields(scope: Scope) -> list[dict[str, list[str]]]:
    """A scope as the hook reads it."""
    return [
        {"include": [glob.text for glob in clause.include], "exclude": [glob.text for glob in clause.exclude]}
        for clause in scope.clauses
    ]


def _clause_fields(clause: Clause) -> dict[str, list[str]]:
    return {
        "deny_edit": [glob.text for glob in clause.include],
        "allow_edit": [glob.text for glob in clause.exclude],
    }


def rule_fields(rule: Enforced) -> dict[str, object]:
    """A rule's compiled file. `deny_again` holds the patterns that follow a `!`."""
    first, *later = rule.edits.clauses or [Clause(())]
    fields: dict[str, object] = {
        "agents": sorted(rule.instruction.agents or ()),
        **_clause_fields(first),
        "deny_command": rule.commands,
        "reason": split_lines(rule.reason),  # A row for each line, so that branches merge.
    }
    if later:
        fields["deny_again"] = [_clause_fields(clause) for clause in later]
    if rule.reads:
        fields["deny_read"] = scope_fields(rule.reads)
    if rule.checked:
        fields["scope"] = scope_fields(rule.checked)
        fields |= {"deny_text": list(rule.patterns), "run": rule.run, "script": script_of(rule.run)}
    return fields


def rule_file(rule: Enforced) -> Output:
    data = Verbatim((json.dumps(rule_fields(rule), indent=2) + "\n").encode())
    return FileOutput(paths.guard_rule(rule.instruction.id), data)
