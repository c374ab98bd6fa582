"""Our block in a file that a person writes. Every other byte of the file is theirs."""

import re
from typing import NamedTuple

from instructc.schemas.diagnostic import InputError, Location, error
from instructc.schemas.signs import END, START
from instructc.schemas.syntax.markdown import Markdown
from instructc.schemas.syntax.text import with_paragraph

_MARKER = r"(?im)^[ \t]*<!-- *instructc (start|end) *-->[ \t]*(\r?\n|\Z)"


class Marked(NamedTuple):
    """A text with any line ends, cut at the markers."""

    before: str
    inside: str | None = None
    """None if there is no block."""
    after: str = ""
    is_unended: bool = False
    """Whether the file ends in the last marker, without a line end. Then the person's text had none."""

    @property
    def own(self) -> str:
        """The text as it was before it got the block."""
        if self.inside is None:
            return self.before
        gap = r"(\r?\n){2}\Z" if self.is_unended else r"(?<=\n)\r?\n\Z"
        return self.before[:-5] + re.sub(gap, "", self.before[-5:]) + self.after

    def holding(self, block: str | None) -> str:
        """The text with this in its block, which is added at the end if there is none. None takes it out."""
        if block is None:
            return self.own
        marked = f"{START}\n\n{block}\n{END}\n"
        if self.inside is None:
            return with_paragraph(self.before, marked if self.before.endswith("\n") else marked[:-1])
        if self.is_unended:
            marked = marked[:-1]
        if "\r\n" in self.before + self.inside:
            marked = marked.replace("\n", "\r\n")
        return self.before + marked + self.after


def cut_at_markers(text: str, path: str) -> Marked:
    """From the first marker to the last, outside code. Raises InputError if they are no pair."""
    markers = list(re.finditer(_MARKER, text))
    if markers:
        code_lines = Markdown(text.replace("\r", "")).code_lines
        markers = [each for each in markers if text.count("\n", 0, each.start()) not in code_lines]
    if not markers:
        return Marked(text)
    first, last = markers[0], markers[-1]
    if (first[1].lower(), last[1].lower()) != ("start", "end"):
        at = Location(path, text.count("\n", 0, first.start()) + 1)
        fix = f"Put `{START}` above the generated text and `{END}` below it, or remove both with that text."
        raise InputError(error("broken-block", at, "the markers of instructc's block are no pair", fix))
    return Marked(text[: first.start()], text[first.end() : last.start()], text[last.end() :], not last[2])
