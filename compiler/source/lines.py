"""The lines of a text as comparisons count them."""

import re
from collections import Counter
from functools import lru_cache

from instructc.targets.shared.rule_header import read_header

SHORTEST_REPEAT = 15
"""In characters of wording. Shorter lines recur by chance."""
_COMMENT = r"(?s)<!--.*?-->"
# A heading goes where its text goes, and an import is reworded when its file is put in its place.
_NOT_COMPARED = r"^\s*#|(^|[\s*_(])@\S"
_UNDERLINED = r"(?m)^(?![-*+>|] ).+\n(=+|-+)[ \t]*$"


@lru_cache(maxsize=4096)
def lines_of(text: str) -> Counter[str]:
    """How often each wording stands on a line of a text. Do not change the result."""
    header = read_header(text)
    if header.keys:
        text = header.body
    lines = (
        line
        for line in re.sub(_UNDERLINED, "", _without_comments(text)).split("\n")
        if not re.search(_NOT_COMPARED, line)
    )
    return Counter(filter(None, map(words_of, lines)))


def _without_comments(text: str) -> str:
    # Searching past the last end would take quadratic time on comments that never close.
    closed, end, rest = text.rpartition("-->")
    return re.sub(_COMMENT, "", closed + end) + rest


def words_of(text: str) -> str:
    """The wording alone: without link targets, `@words`, markup and letter case."""
    bare = re.sub(r"(?m)\]\([^()\n]*\)|@[^\s`]+|^[ \t]*\[[^\]\n]+\]:\s.*$|\b(href|src)=\S+", " ", text)
    return " ".join(re.findall(r"[^\W_]+", bare.lower()))
