"""The parts of an entry file that only lead to another entry file, or name the file itself."""

import re

from instructc.schemas.repo import paths
from instructc.schemas.syntax.markdown import Markdown
from instructc.targets.registry import ENTRY_NAMES

_NAMES = "|".join(map(paths.stem, ENTRY_NAMES))
_FILE_TITLE = re.compile(rf"(?i)#+ *`?(?P<name>{_NAMES})(\.md)?`? *#*(\n+|\Z)")
_LINK_TARGET = re.compile(r"\]\([^()]*\)")
_SENDS_ELSEWHERE = re.compile(
    r"(?i)\b(read|see|refer|follow|consult|use|load|look|found|lives?|moved"
    r"|source of truth|(are|is) in)\b"
)
_SAYS_MORE = re.compile(r"(?i)\b(not|never|don't|but|except|unless|only|then|update|edit)\b")
_INTRODUCES_ITSELF = re.compile(r"(?i)this file provides guidance to [^,;]+ repository\.?")
_LONGEST_SENTENCE = 160
_MOST_LINES = 8


def file_title(text: str, path: str) -> str:
    """The first line with the blank ones after it, if it is a title such as `# CLAUDE.md`; else empty.

    In an AGENTS.md the title `# AGENTS.md` stays true, so it does not count.
    """
    title = _FILE_TITLE.match(text)
    if title is None:
        return ""
    is_still_true = paths.name(path) == paths.AGENTS_MD == f"{title['name'].upper()}.md"
    if is_still_true and text[title.end() :].strip():
        return ""
    return title[0]


def only_leads_to(text: str, entry_name: str) -> bool:
    """Whether a text says nothing but to read the entry file of this name."""
    if entry_name not in text or len(text.strip().splitlines()) > _MOST_LINES:
        return False
    body = Markdown(text)
    if any(block.kind not in ("heading", "paragraph", "blockquote") for block in body.blocks):
        return False
    paragraphs = (" ".join(_LINK_TARGET.sub("]", each).split()) for each in body.paragraphs())
    sentences = (each for paragraph in paragraphs for each in re.split(r"(?<=[.!:;])\s+(?=[A-Z])", paragraph))
    return all(_is_signpost(sentence, entry_name) for sentence in sentences)


def _is_signpost(sentence: str, entry_name: str) -> bool:
    if _INTRODUCES_ITSELF.fullmatch(sentence):
        return True
    mention = rf"`?@?(?<![\w/])[./]*{re.escape(entry_name)}`?"
    rest, mentions = re.subn(mention, " ", sentence)
    if not mentions or len(sentence) > _LONGEST_SENTENCE or _SAYS_MORE.search(rest):
        return False
    names_something_else = "`" in rest or re.search(r"\w[./]\w", rest)
    is_bare_mention = not re.search(r"\w", rest)
    return not names_something_else and (is_bare_mention or bool(_SENDS_ELSEWHERE.search(rest)))
