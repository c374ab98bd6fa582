"""Writes a repository's text as inline Markdown that is safe inside a line of ours."""

import re

from instructc.schemas.syntax.markdown import INLINE_MARKUP, mention_of

_MARKUP = re.compile(r"[@`<\[]")
_LINK_OR_COMMENT = (
    r"(?P<code>`[^`]*`)"  # Matched so that a link inside it is passed over.
    r"|!?\[(?P<link_text>[^\[\]]*)\]\((?:[^()]|\([^()]*\))*\)"
    r"|\[\[(?:[^\[\]|]*\|)?(?P<wikilink_text>[^\[\]]+)\]\]"
    r"|<!--.*?-->"
)
_SENTENCE_END = (
    r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\betc)"  # Not after an abbreviation,
    r"(?<!:[ ]\d)"  # nor in `Steps: 1. Build`.
    r"[.!?](?=\s)"
    r"|[\u3002\uff01\uff1f]"  # The full-width marks need no space.
)


def code_span(text: str) -> str:
    """The text as inline code, between more backticks than it holds in a row."""
    if "`" not in text:
        return f"`{text}`"
    longest_run = max(re.findall("`+", text), key=len)
    ticks = longest_run + "`"
    return f"{ticks} {text} {ticks}"


def one_line(text: str) -> str:
    """Inline Markdown that is safe inside a line of ours: no links, imports, HTML or open code span."""
    line = " ".join(text.split())
    if not _MARKUP.search(line):
        return line
    line = re.sub(_LINK_OR_COMMENT, r"\g<code>\g<link_text>\g<wikilink_text>", line)  # What a reader sees.
    line = re.sub(INLINE_MARKUP, _escaped_markup, line)
    return line.replace("<!--", "<\\!--").strip()


def _escaped_markup(match: re.Match[str]) -> str:
    """A match of `INLINE_MARKUP`, written so that it imports nothing and opens nothing."""
    if match["code"]:
        return match[0]
    if match["mention"]:
        word = mention_of(match).text
        return code_span(word) + match[0].removeprefix(word)
    return re.sub(r"(?<!\\)[<`]", r"\\\g<0>", match[0])


def unescaped(line: str) -> str:
    """The inverse of `one_line`'s escapes, for text that is shown outside Markdown."""
    return re.sub(r"\\([<`!])", r"\1", line)


def first_sentence(paragraph: str, most: int = 160) -> str:
    """A paragraph's first sentence, as `one_line` gives it. Past `most` characters, it is cut at a word."""
    line = one_line(paragraph[: most * 20])
    # Punctuation inside code ends nothing. The mask keeps every offset.
    masked = re.sub(r"`[^`]*`", lambda code: "x" * len(code[0]), line)
    stop = re.search(_SENTENCE_END, masked)
    end = stop.end() if stop else len(masked)
    if end <= most:
        sentence = line[:end].rstrip(":")
    else:
        cut = masked.rfind(" ", 0, most)
        if cut <= 0:
            cut = most
        sentence = one_line(line[:cut]).rstrip(",;:") + "…"
    leaves_bold_open = masked.count("**", 0, len(sentence)) == 1
    return sentence.replace("**", "", 1) if leaves_bold_open else sentence
