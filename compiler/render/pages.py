"""What goes into one output."""

import re
from typing import NamedTuple

from instructc.compiler.render.wording import ListItem
from instructc.schemas.output import BANNER, Block

Blocks = tuple[Block, ...]

_FIRST_LINE = re.compile(r".*\n(?:(?:=+|-+)[ \t]*\n)?")


class Page(NamedTuple):
    """What a template lays out. Several agents' rule files can have the same page."""

    template: str
    title: str = ""
    blocks: Blocks = ()
    """Those of the documents."""
    items: tuple[ListItem, ...] = ()
    entry: Blocks = ()
    note: str = ""


class Head(NamedTuple):
    """What stands above a page in one file."""

    front_matter: str = ""
    banner: str = BANNER
    title_first: bool = False
    """Whether the banner must go under the title."""
    note: str = ""
    """What the page must say because the front matter cannot."""

    def above(self, text: str) -> str:
        title = self.title_first and _FIRST_LINE.match(text)
        start = title.end() if title else 0
        return f"{self.front_matter}{text[:start]}{self.banner}{text[start:]}"
