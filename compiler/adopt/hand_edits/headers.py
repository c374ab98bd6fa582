"""What an edit of the front matter of a rule, a subagent or a command means for its document's."""

import re
from typing import Any

from instructc.compiler.plan.prompts import PlannedPrompt
from instructc.compiler.source.activation import ActivationReader
from instructc.compiler.source.finding import Found
from instructc.schemas.diagnostic import Diagnostic
from instructc.schemas.document import Document
from instructc.schemas.patterns.parsing import parse_scope
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax import editing
from instructc.schemas.syntax.text import split_front_matter
from instructc.targets.prompts import PromptFile
from instructc.targets.shared.rule_keys import KNOWN_KEYS

_KEYS_OF_REACH = KNOWN_KEYS - {"root", "localroot", "targets"}


def is_displaced(built: str, text: str) -> bool:
    """Whether a file that no longer starts with front matter still has keys of the header that we built."""
    keys = {line for line in built.split("\n") if ":" in line}
    lines = text.split("\n")
    return "---" in lines and not keys.isdisjoint(lines) and split_front_matter(text).header is None


def rule_keys(
    tree: Tree, rule: Found, document: Document, built: str, edited: str, faults: list[Diagnostic]
) -> dict[str, Any]:
    """Only the keys whose meaning differs between the two headers. None removes a key."""
    remarks: list[Diagnostic] = []
    old = ActivationReader(tree, []).of_rule(rule, f"{built}x")
    new = ActivationReader(tree, remarks).of_rule(rule, f"{_without_comments(edited, built)}x")
    keys: dict[str, Any] = {}
    if new.patterns != old.patterns:
        faults += remarks
        keys["scope"] = None
        if new.patterns:
            written = document.meta.scope or ()
            keys["scope"] = [_as_written(pattern, written) for pattern in new.patterns]
            if "!" not in built:  # A header that could not state the exclusions does not take them back.
                keys["scope"] += [pattern for pattern in written if pattern.startswith("!")]
    if new.when != old.when:
        keys["when"] = new.when or None
    if new.summary and new.summary not in (old.summary, old.when):
        keys["summary"] = new.summary
    return keys


def additions(built: str, edited: str) -> tuple[list[str], list[str]]:
    """The comments that a person added, with the lines of unknown keys as comments; and those keys."""
    ours = set(built.split("\n"))
    comments: list[str] = []
    keys, key = [], ""
    for line in (split_front_matter(edited).header or "").split("\n"):
        start = re.match(r"([^\s#-][^:]*?)\s*(:|$)", line)
        if start:
            key = start[1].strip("\"'")
        is_known = key.lower() in _KEYS_OF_REACH
        if not line.strip() or (line in ours and is_known):
            continue
        if is_known or line.lstrip().startswith("#"):
            comments += filter(None, [editing.comment_in(line)])
        elif not start or line not in ours:
            comments.append(f"# {line}")
            keys += [key] if start else []
    return comments, keys


def _without_comments(edited: str, built: str) -> str:
    """Some agents would read a comment after a pattern as a part of it."""
    ours, lines = set(built.split("\n")), map(str.rstrip, edited.split("\n"))
    return "\n".join(
        line if line in ours else line.removesuffix(editing.comment_in(line)).rstrip() for line in lines
    )


def _as_written(pattern: str, written: tuple[str, ...]) -> str:
    """The source's own spelling of a pattern, if it has one."""
    if pattern.startswith("!"):
        return pattern
    for each in written:
        if not each.startswith("!") and parse_scope([each]).include == parse_scope([pattern]).include:
            return each
    return pattern


def prompt_keys(file: PlannedPrompt, old: PromptFile, new: PromptFile) -> dict[str, Any]:
    """The document's keys that change, but for `native`. None removes one."""
    keys: dict[str, Any] = {}
    if new.name != old.name:
        keys["name"] = new.name
    if new.description != old.description:
        keys["description"] = new.description or None
    if new.is_read_only and not file.content.is_read_only:
        keys["access"] = "read-only"
    return keys


def native_keys(file: PlannedPrompt, new: PromptFile) -> dict[str, Any]:
    """The agent's own keys. A limit that is lifted in one agent's file is lifted for that agent alone."""
    is_read_only = new.is_read_only or file.content.is_read_only
    content = new._replace(is_read_only=is_read_only, servers=file.content.servers)
    return file.format.native_keys(file.format.keys(new), content)
