"""The comments in a settings file, and which of them belong to an entry."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from instructc.schemas.syntax.json_text import COMMENT, LINE_END
from instructc.schemas.syntax.text import Edit, apply_edits

_JSON = rf'"(?:[^"\\\r\n]|\\.)*+"|(?P<comment>{COMMENT})'
TOML_STRING = (
    r'"""(?:[^"\\]|\\(?s:.)|"(?!""))*+"{3,5}|"(?:[^"\\\n]|\\.)*+"'  # With escapes,
    r"|'{3}(?s:.*?)'{3,5}|'[^'\n]*+'"  # and without.
)
_TOML = rf"{TOML_STRING}|(?P<comment>#[^\r\n]*+)"
Stretch = tuple[int, int]
"""The offsets of a start and an end."""


@lru_cache(maxsize=8)
def _comments(path: str, text: str) -> list[Stretch]:
    is_toml = path.endswith(".toml")
    if not any(sign in text for sign in (("#",) if is_toml else ("//", "/*"))):
        return []
    return [found.span() for found in re.finditer(_TOML if is_toml else _JSON, text) if found["comment"]]


def comments_of(path: str, text: str) -> Counter[str]:
    return Counter(text[start:end].strip() for start, end in _comments(path, text))


def loses_comments(path: str, old: str, new: str) -> bool:
    """Whether an edit of a JSON or TOML file takes a comment away."""
    may_have_any = path.endswith((".json", ".jsonc", ".toml"))
    return may_have_any and bool(comments_of(path, old) - comments_of(path, new))


def with_its_comments(path: str, text: str, entry: Stretch) -> Stretch:
    """An entry that starts a line, with the comment lines right above it and the comments after it.

    In TOML, a table also has those right below it, unless they lead into the next one.
    """
    start, end = entry
    if not _starts_a_line(text, start):
        return entry
    comments = _comments(path, text)
    for begin, stop in reversed(comments[: bisect_left(comments, (start, 0))]):
        if not (_starts_a_line(text, begin) and _is_gap(text, stop, start, line_ends=1)):
            break
        start = begin
    below = end
    for begin, stop in comments[bisect_left(comments, (end, 0)) :]:
        if _is_gap(text, end, begin, line_ends=0):
            below = end = stop
        elif path.endswith(".toml") and _is_gap(text, below, begin, line_ends=1):
            below = stop
        else:
            break
    if not re.match(r"\r?\n[ \t]*\S", text[below : below + 200]):
        end = below
    return start, end


def without_comments(path: str, text: str, stretches: Sequence[Stretch]) -> str:
    """The text without the comments in these stretches. One that is alone on its line takes that along."""
    comments, removals = _comments(path, text), []
    for first, last in stretches:
        for begin, stop in comments[bisect_left(comments, (first, 0)) : bisect_left(comments, (last, 0))]:
            line_start = text.rfind("\n", 0, begin) + 1
            start = line_start + len(text[line_start:begin].rstrip(" \t"))
            line_end = LINE_END.match(text, stop)
            removals.append(Edit(start, line_end.end() if line_end and start == line_start else stop, ""))
    return apply_edits(text, removals)


def _starts_a_line(text: str, offset: int) -> bool:
    return not text[text.rfind("\n", 0, offset) + 1 : offset].strip(" \t")


def _is_gap(text: str, start: int, end: int, *, line_ends: int) -> bool:
    gap = text[start:end]
    return not gap.strip(" \t\r\n,") and gap.count("\n") == line_ends
