"""The one Markdown parser: where things stand in a text, so that the rest can keep its bytes."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any, Final, Literal, NamedTuple

from instructc.schemas.syntax.text import split_lines

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

SpanKind = Literal["code", "comment", "href", "mention", "wikilink"]

# Expressions that many builds never use stay text here: `re` compiles each on first use, and keeps it.
_PATH_PIECE = (
    r"(?:[\w./~+@#%=$-]"
    r"|\\[ ]"  # An escaped space.
    r"|(?<=/)\*+"  # A wildcard, as opposed to the end of emphasis.
    r"|[?:!,;](?=\w)"  # Punctuation inside a word.
    r"|\[[\w.-]*\](?!\()|\([\w.-]*\))"  # A folder such as `[id]` or `(admin)`.
)
_MENTION = (
    r"(?<![^\s*_\[>`|])(?<!!\[)"  # After a space or markup, but not in an image's text.
    r"(?P<mention>@"
    r"(?=[./~_-]*[^\W_])(?=[!-~])"  # It starts in ASCII, and soon has a letter or a digit.
    rf"{_PATH_PIECE}+)"
)
INLINE_MARKUP = (
    r"(?s)\\."  # An escaped character starts nothing.
    r"|(?P<code>(?P<ticks>`++).{1,4000}?(?<!`)(?P=ticks)(?!`))"
    r"|`+"  # Backticks that are never closed.
    r"|(?P<comment><!--(?:[^-]*+-++){1,100}?(?<=--)>)"
    r"|(?P<wikilink>\[\[[^\[\]\n]+\]\])(?!\()"
    r"|\]\(\s*(?:<(?P<angled>[^<>\n]*)>"  # A link's target, as in `](<a b.md>)`,
    r"""|(?P<bare>(?:[^\s()\\]|\\.|\([^\s()]*\))++)(?=\s*[)"'(]))"""  # or in `](a.md "title")`.
    r"|(?P<tag></?[a-zA-Z][^<>`]*>)"
    rf"|{_MENTION}"
)
_KIND_OF_GROUP: dict[str, SpanKind] = {
    "code": "code",
    "comment": "comment",
    "wikilink": "wikilink",
    "angled": "href",
    "bare": "href",
}
_MAY_HAVE_SPANS = r"[@`<]|\][(:\]]"
_MAY_HAVE_REFERENCES = r"@|\][(:\]]|(?:href|src)="
# It ends one line after the last that could make a heading, as that next line could make it a table's row.
_UP_TO_LAST_HEADING = re.compile(r"(?s)(?:.*\n)? {0,3}(?:#[^\n]*|[=-]+[ \t]*(?![^\n]))\n?[^\n]*")
_LINK_ATTRIBUTE = r"""\s(?:href|src)=["'](?P<target>[^"'<>]+)"""
_DEFINITION = (
    r"(?s)\[(?!\^).*?\]:\s*"  # `[label]:`, but not a footnote's `[^1]:`.
    r"(?:<(?P<angled>[^<>\n]*)>|(?P<bare>\S+))"
)


class Heading(NamedTuple):
    """A heading. `end_line` is the first line after it. The least of several is the highest."""

    level: int
    text: str
    line: int
    end_line: int


class MarkdownBlock(NamedTuple):
    """A top-level block; `kind` is markdown-it's name for it."""

    kind: str
    line: int
    end_line: int


class Definition(NamedTuple):
    """A line such as `[label]: target`."""

    target: str
    line: int


class Span(NamedTuple):
    """A piece of inline markup, with its offsets in the text."""

    kind: SpanKind
    start: int
    end: int
    text: str
    in_list: bool = False
    in_html: bool = False


def wikilink_name(link: Span) -> str:
    """The name in `[[name#section|label]]`. In a table, the bar has a backslash before it."""
    return re.split(r"\\?\||#", link.text[2:-2])[0].strip()


def wikilink_label(link: Span) -> str:
    """What `[[name|label]]` shows: its label, or else all that is in the brackets."""
    return link.text[2:-2].rpartition("|")[2]


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt, rules_block  # Deferred: slow to import.

    parser = MarkdownIt("commonmark", {"inline_definitions": True}).enable("table")
    # Headings are what a build asks for, and only a table can take their line. So they are tried early.
    parser.block.ruler.after("table", "early_heading", rules_block.heading)
    return parser.disable(["inline", "text_join"])


@cache
def display_parser() -> "MarkdownIt":
    """For showing a text to people: it parses inline markup too, and takes HTML for plain text."""
    from markdown_it import MarkdownIt  # Deferred: slow to import.

    return MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])


@lru_cache(maxsize=1024)
def _parse(text: str) -> list[Any]:
    """markdown-it's tokens that have a place in the text. `map` has a token's line, and the one after it."""
    return [token for token in _parser().parse(text) if token.map]


class Markdown:
    """A text with `\\n` line ends. Lines count from 0."""

    def __init__(self, text: str) -> None:
        self.text: Final = text
        self.is_plain = not ("@" in text or "]" in text or "<" in text or "```" in text or "~~~" in text)
        """Whether it can have no link, `@word`, HTML or fence."""

    @cached_property
    def _tokens(self) -> list[Any]:
        return _parse(self.text)

    @cached_property
    def lines(self) -> list[str]:
        return split_lines(self.text)

    @cached_property
    def offsets(self) -> list[int]:
        """Where each line starts, and where the text ends."""
        return [0, *accumulate(map(len, self.lines))]

    def line_of(self, offset: int) -> int:
        """The line that holds an offset. The end of the text counts as on the last line."""
        last_line = max(0, len(self.lines) - 1)
        return min(bisect_right(self.offsets, offset) - 1, last_line)

    @cached_property
    def blocks(self) -> list[MarkdownBlock]:
        return [
            MarkdownBlock(token.type.removesuffix("_open"), *token.map)
            for token in self._tokens
            if token.level == 0
        ]

    @cached_property
    def headings(self) -> list[Heading]:
        """The top-level headings. One in a quote or a list is part of that block."""
        start = _UP_TO_LAST_HEADING.match(self.text)
        if not start:
            return []
        tokens: list[Any] = [] if self.is_plain else self._tokens
        if self.is_plain:  # A build needs nothing else of such a text.
            _parser().block.parse(start[0], _parser(), {}, tokens)
        return [
            Heading(int(token.tag.removeprefix("h")), inside.content, *token.map)
            for token, inside in pairwise(tokens)
            if token.type == "heading_open" and token.level == 0
        ]

    @property
    def starts_with_heading(self) -> bool:
        if not self.headings:
            return False
        line = self.headings[0].line
        return line == 0 or not "".join(self.lines[:line]).strip()

    @cached_property
    def breaks(self) -> list[int]:
        """The lines before which the text may be split: blocks, and the items of top-level lists."""
        starts = set()
        for token in self._tokens:
            if token.level == 0 or (token.level == 1 and token.type == "list_item_open"):
                starts.add(token.map[0])
        return sorted(starts)

    def numbered_paragraphs(self) -> Iterator[tuple[int, str]]:
        """The line and text of each paragraph, also in lists and quotes."""
        for index, token in enumerate(self._tokens):
            if token.type == "paragraph_open":
                yield token.map[0], self._tokens[index + 1].content

    def paragraphs(self) -> Iterator[str]:
        return (text for _, text in self.numbered_paragraphs())

    @cached_property
    def code_lines(self) -> set[int]:
        """The lines of fenced and indented code blocks."""
        code = (token for token in self._tokens if token.type in ("fence", "code_block"))
        return {line for token in code for line in range(*token.map)}

    @cached_property
    def open_fence(self) -> str:
        """The marks that would close a top-level fence that runs to the end; else empty."""
        if not self.blocks or self.blocks[-1].kind != "fence":
            return ""
        fence = self._tokens[-1]
        lines_after_opening = fence.map[1] - fence.map[0] - 1
        has_closing_line = len(split_lines(fence.content)) < lines_after_opening
        if has_closing_line:
            return ""
        return str(fence.markup)

    @cached_property
    def spans(self) -> list[Span]:
        """Code spans, comments, link targets, `[[links]]` and `@words`, outside code blocks."""
        if not re.search(_MAY_HAVE_SPANS, self.text):
            return []
        spans: list[Span] = []
        next_line = 0
        in_list = False
        for token in self._tokens:
            if token.level == 0:
                in_list = token.type.endswith("list_open")
            # The cells of a table row share one line, which is scanned once.
            if token.type in ("inline", "html_block", "definition") and token.map[0] >= next_line:
                spans += self._spans_of(token, in_list)
                next_line = token.map[1]
        return spans

    def _spans_of(self, token: Any, in_list: bool) -> list[Span]:
        start = self.offsets[min(token.map[0], len(self.lines))]
        end = self.offsets[min(token.map[1], len(self.lines))]
        if token.type == "definition":
            return _definition_target(self.text, start, end)
        in_html = token.type == "html_block" and not token.content.lstrip().startswith("<!--")
        return [
            span._replace(in_list=in_list, in_html=in_html) for span in _inline_spans(self.text, start, end)
        ]

    @property
    def definitions(self) -> dict[str, Definition]:
        """The link definitions, by label in lower case. The first of a label counts."""
        tokens = (token for token in reversed(self._tokens) if token.type == "definition")
        return {token.meta["id"].lower(): Definition(token.meta["url"], token.map[0]) for token in tokens}

    @property
    def references(self) -> list[Span]:
        """The spans, if any could be a link or an `@word`. Most texts have none, and need no parsing."""
        if not self.is_plain and re.search(_MAY_HAVE_REFERENCES, self.text):
            return self.spans
        return []


def _inline_spans(text: str, start: int, end: int) -> Iterator[Span]:
    for match in re.compile(INLINE_MARKUP).finditer(text, start, end):
        group = match.lastgroup
        if group == "mention":
            yield mention_of(match)
        elif group == "tag":
            for attribute in re.compile(_LINK_ATTRIBUTE).finditer(text, match.start(), match.end()):
                yield _span("href", attribute, "target")
        elif group and match[group]:
            yield _span(_KIND_OF_GROUP[group], match, group)


def _definition_target(text: str, start: int, end: int) -> list[Span]:
    """The target of the definition between two offsets, if it has one."""
    match = re.compile(_DEFINITION).search(text, start, end)
    if not match:
        return []
    return [_span("href", match, group) for group in ("angled", "bare") if match[group]]


def _span(kind: SpanKind, match: re.Match[str], group: str) -> Span:
    return Span(kind, match.start(group), match.end(group), match[group])


def mention_of(match: re.Match[str]) -> Span:
    """The `@word` of a match, without a full stop or the end of emphasis."""
    word = match["mention"].rstrip("._")
    return Span("mention", match.start(), match.start() + len(word), word)


def mentions_inside(span: Span) -> list[Span]:
    """The `@words` that follow a space inside a code span or comment, which some readers import."""
    mentions = []
    for match in re.finditer(rf"(?<=\s){_MENTION}", span.text):
        inner, offset = mention_of(match), span.start
        mentions.append(inner._replace(start=offset + inner.start, end=offset + inner.end, in_html=True))
    return mentions


def possible_imports(text: str) -> Iterator[str]:
    """Every path that a text may mention. It does not parse, so it also finds those in code."""
    if "@" not in text:
        return
    for match in re.finditer(f"(?=@){_MENTION}", text):
        yield mentioned_path(mention_of(match))


def mentioned_path(mention: Span) -> str:
    """The path that an `@word` names, without its `#fragment`."""
    path, _, _ = mention.text[1:].partition("#")
    return path.replace("\\ ", " ")


def shift_headings(markdown: Markdown, levels: int) -> str:
    """The text with each heading `levels` deeper, within the six that exist."""
    lines = list(markdown.lines)
    for heading in reversed(markdown.headings):
        marks = "#" * max(1, min(6, heading.level + levels))
        is_underlined = heading.end_line - heading.line != 1
        if is_underlined:
            text = " ".join(heading.text.split())
            lines[heading.line : heading.end_line] = [f"{marks} {text}\n"]
        else:
            lines[heading.line] = re.sub("#+", marks, lines[heading.line], count=1)
    return "".join(lines)


def conflict_line(text: str) -> int:
    """The line of git's first conflict marker outside a code block, from 1; else 0."""
    if "<<<<<<<" not in text or not re.search(r"(?m)^>{7}( |$)", text):
        return 0
    markdown = Markdown(text)
    for number, line in enumerate(markdown.lines):
        if re.match(r"<{7}( |$)", line) and number not in markdown.code_lines:
            return number + 1
    return 0
