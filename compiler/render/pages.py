"""What goes into one output."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from instructc.compiler.render.wording import ListItem
from instructc.schemas.output import BANNER, Block, MarkdownOutput

_FIRST_LINE = re.compile(r".*\n(?:(?:=+|-+)[ \t]*\n)?")


class Passage(NamedTuple):
    """One document's blocks, which a blank line parts."""

    id: str
    blocks: Sequence[Block]


class Page(NamedTuple):
    """All that goes into one output."""

    path: str
    template: str
    title: str = ""
    passages: Sequence[Passage] = ()
    items: Sequence[ListItem] = ()
    entry: Sequence[Block] = ()
    note: str = ""
    header: str = ""
    title_first: bool = False
    banner: str = BANNER

    @property
    def sections(self) -> dict[str, list[Block | str]]:
        """The items under each heading, with the blank lines between them."""
        sections: dict[str, list[Block | str]] = {}
        follows_body: dict[str, bool] = {}
        for item in self.items:
            lines = sections.setdefault(item.section, [])
            # Git cannot merge changes to neighbouring lines, so a blank one parts those that follow a body.
            if item.follows_body and follows_body.get(item.section):
                lines.append("\n")
            lines.append(item.block)
            follows_body[item.section] = item.follows_body
        return sections

    def output(self, blocks: Sequence[Block]) -> MarkdownOutput:
        """The file, from the blocks below its front matter."""
        text = _with_banner("".join([block.text for block in blocks]), self)
        if self.header:
            return MarkdownOutput(self.path, self.header + text, (frame(self.header), *blocks))
        return MarkdownOutput(self.path, text, tuple(blocks))


def _with_banner(text: str, page: Page) -> str:
    """The text with the banner at its top, or under a title that has to come first."""
    if page.title_first:
        title = _FIRST_LINE.match(text)
        if title:
            return f"{title[0]}{page.banner}{text[title.end() :]}"
    return page.banner + text


@lru_cache(maxsize=256)
def frame(text: str) -> Block:
    return Block("frame", "", text)
