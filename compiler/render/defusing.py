"""Keeps the text of a prompt from becoming a shell call, a file or an argument in an agent's format."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from instructc.schemas.document import Skill
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.markdown import Markdown
from instructc.targets.prompts import PromptFormat

_MENTION = re.compile(r"(?<![\w`])@(?P<path>\"[^\"`\n]+\"|(?=[\w./~$])[^\s`]*[\w/])")


class Respelling(NamedTuple):
    written: str
    as_text: str
    meaning: str
    """What the agent would have taken it for."""


def defused(text: str, format: PromptFormat, tree: Tree) -> tuple[str, list[Respelling]]:
    """The text in spellings that the agent leaves alone, and what was changed."""
    changes: list[Respelling] = []
    if format.injects_mentions:  # First, as its backticks could follow a `!`.
        for mention in reversed(list(_file_mentions(text, tree))):
            changes.append(Respelling(mention[0], f"`{mention[0]}`", "a file to bring in"))
            text = f"{text[: mention.start()]}`{mention[0]}`{text[mention.end() :]}"
    for expansion in format.expansions:
        for found in re.finditer(expansion.pattern, text):
            changes.append(Respelling(found[0], found.expand(expansion.as_text), expansion.meaning))
        text = re.sub(expansion.pattern, expansion.as_text, text)
    return text, list(dict.fromkeys(changes))


def _file_mentions(text: str, tree: Tree) -> Iterator[re.Match[str]]:
    """Each `@word` in prose. In code, where most are decorators and packages, those that name a file."""
    markdown = Markdown(text)
    for mention in _MENTION.finditer(text):
        if not _is_code(markdown, mention.start()) or _names_a_file(mention["path"], tree):
            yield mention


def _is_code(markdown: Markdown, offset: int) -> bool:
    is_in_span = any(span.start <= offset < span.end and span.kind == "code" for span in markdown.spans)
    return is_in_span or markdown.line_of(offset) in markdown.code_lines


def _names_a_file(written: str, tree: Tree) -> bool:
    if written.startswith((".", "/", "~", '"', "$")):
        return True
    path = paths.join(re.split(r"[#,]", written)[0])
    # What git ignores exists in some checkouts only, and must give the same bytes in all.
    return paths.escapes(path) or tree.is_ignored(path) or tree.kind(path) is not None


def with_escaped_arguments(text: str, skill: Skill) -> str:
    """A skill's text, in which a price and `$1` in code stay text, unless the skill declares arguments."""
    if re.search(r"(?m)^(argument-hint|arguments) *:", skill.header):
        return text
    markdown = Markdown(text)

    def escaped(found: re.Match[str]) -> str:
        return f"\\{found[0]}" if found["cents"] or _is_code(markdown, found.start()) else found[0]

    return re.sub(r"(?<!\\)\$[0-9]+(?P<cents>[.,][0-9])?", escaped, text)
