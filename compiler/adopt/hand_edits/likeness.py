"""How far an edited text still resembles the text that it was."""

import re

_MIN_SHARE_KEPT = 0.4
ALIKE = 0.5
"""Above this `likeness`, one text is taken for an edit of the other."""


def comparable(line: str) -> str:
    """A line without what depends on where it stands: a heading's level and the targets of links."""
    return re.sub(r"\]\([^()]*\)", "]", re.sub(r"^#+ ", "# ", line.rstrip()))


def words_in(*texts: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", comparable(" ".join(texts)).lower()))


def likeness(one: set[str], other: set[str]) -> float:
    """The share of their words that two texts have in common, from 0 to 1."""
    return 2 * len(one & other) / max(1, len(one) + len(other))


def resembles(old: str, new: str) -> bool:
    """Whether the new text has enough of the old one's words that it may be a rewrite of it."""
    words = words_in(old)
    return len(words & words_in(new)) >= _MIN_SHARE_KEPT * max(1, len(words))
