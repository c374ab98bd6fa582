"""How Claude Code reads the text of an instruction file."""

import re
from functools import lru_cache
from typing import NamedTuple

from instructc.schemas.diagnostic import InputError, Location
from instructc.schemas.repo import paths
from instructc.schemas.syntax.markdown import Markdown, Span, mentioned_path, mentions_inside
from instructc.schemas.syntax.text import end_of_match
from instructc.schemas.syntax.yaml_reader import read_yaml
from instructc.schemas.syntax.yaml_text import quote
from instructc.targets.agents.claude import patterns
from instructc.targets.loading import texts_in
from instructc.targets.reader import Mention

_FRONT_MATTER = re.compile(r"---\s*\n(.*?)---\s*\n?", re.DOTALL)
_COMMENT = re.compile(r"(?s)<!--.*?-->")
_TO_LINE_AFTER_COMMENT = re.compile(r"(?s).*?-->[^\n]*\n?[^\n]*\n?|.*")
_TEXT_EXTENSIONS = (
    r"|md|txt|rst|adoc|json|ya?ml|toml|ini|cfg|xml|html|css|csv|pyi?|js|tsx?|go|rs|java|c|h|cpp|rb|sh|sql"
    r"|proto|graphql|lock|log|env"
)
_OTHER_SCOPE_KEYS = r"(?im)^(paths|globs|applyTo)\s*:"


class RuleScope(NamedTuple):
    """What Claude Code makes of a rule's front matter."""

    patterns: tuple[str, ...] = ()
    """Empty if the rule loads at launch."""
    misread: str = ""
    """Why a rule that looks scoped is not."""
    written: str = ""


def scope_of(text: str) -> RuleScope:
    header = _FRONT_MATTER.match(text)
    if header:
        return _read_header(header[1])
    if re.search(r"^---\s*\n(.*\n){0,5}paths\s*:", text[:2000], re.MULTILINE) and "```" not in text[:200]:
        return RuleScope(misread="its front matter does not start on line 1, or is not closed")
    return RuleScope()


@lru_cache(maxsize=4096)
def _read_header(header: str) -> RuleScope:
    # Claude tries again with quotes around each value on a key's own line.
    quoted = re.sub(r"(?m)^([\w-]+:\s*?) ([^\s\"'].*)$", lambda m: f"{m[1]} {quote(m[2])}", header)
    for attempt in (header, quoted.replace("\t", "  ")):
        try:
            keys = read_yaml(attempt, Location("")).value
        except InputError:
            continue
        written = list(filter(None, texts_in(keys.get("paths")))) if isinstance(keys, dict) else []
        if written:
            return RuleScope(patterns.split(written), written=", ".join(written))
        key = re.search(_OTHER_SCOPE_KEYS, header)
        if key:
            return RuleScope(misread=f"`{key[1]}:` gives Claude Code no pattern; it reads `paths:`")
        return RuleScope()
    return RuleScope(misread="its front matter is not valid YAML")


def _body(text: str) -> str:
    header = _FRONT_MATTER.match(text)
    return text[header.end() :] if header else text


def as_sent(text: str) -> str:
    """The text that reaches the model: without front matter and top-level comments."""
    body = _body(text)
    if "<!--" not in body:
        return body
    # Only the lines up to the last comment, and the one after it, bear on which comments are blocks.
    end = end_of_match(_TO_LINE_AFTER_COMMENT, body, body.rindex("<!--"))
    start = Markdown(body[:end])
    lines = [*start.lines, body[end:]]
    for block in reversed(start.blocks):
        html = "".join(lines[block.line : block.end_line])
        if block.kind == "html_block" and html.lstrip().startswith("<!--"):
            lines[block.line : block.end_line] = [_COMMENT.sub("", html).lstrip()]
    return "".join(lines).lstrip("\n")


def has_content(text: str) -> bool:
    """Whether any of the text reaches the model. Text outside every comment settles it without parsing."""
    return bool(_COMMENT.sub("", _body(text)).strip() or as_sent(text).strip())


def is_importable(path: str) -> bool:
    """Whether Claude follows an import of this path. Markdown's emphasis breaks one with `__`."""
    is_text = re.fullmatch(_TEXT_EXTENSIONS, paths.extension(path))
    return bool(is_text) and not re.search(r"__\w+__|[#*`]", path)


def imports(text: str) -> list[Mention]:
    """The paths after each `@` that Claude follows, if the file exists."""
    if "@" not in text:
        return []
    found: list[Span] = []
    body = _body(text)
    for span in Markdown(body).spans:
        if span.kind == "mention" and not span.in_html:
            found.append(span)
        elif span.kind in ("code", "comment") and span.in_list:
            found += mentions_inside(span)
    mentions = (Mention(len(text) - len(body) + span.start, mentioned_path(span)) for span in found)
    return [mention for mention in mentions if is_importable(mention.path)]
