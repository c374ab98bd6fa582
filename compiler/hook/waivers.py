"""`instructc-allow RULE: REASON`, the comment that excuses a line from one rule's checks."""

import re

from instructc.schemas.repo import paths

MARK = "instructc-allow"
_COMMENT = r"#|//|/\*|\(\*|\{-|--|;|%|^\s*(?:\*|'|REM\b|\.\. )"
_WORDS = r"\s+(\S{1,300}):\s*(.*)"
_CLOSERS = ("}", "-->", "*/", "*)", "#", "%>")
_MOST_STACKED = 10


class Waiver:
    def __init__(self, rule: str, reason: str) -> None:
        self.rule = rule
        """A rule's id, or the last part of that."""
        self.reason = reason

    def is_for(self, id: str) -> bool:
        return self.rule in (id, paths.name_in_id(id))


def waivers_in(line: str) -> list[Waiver]:
    """Those that stand in a comment, and give a reason."""
    before, *marked = line.split(MARK)
    found = []
    for words in (re.match(_WORDS, each) for each in marked if re.search(_COMMENT, before[-300:])):
        reason = words[2] if words else ""
        for closer in _CLOSERS:
            reason = reason.rstrip().removesuffix(closer)
        if words and any(map(str.isalnum, reason)):
            found.append(Waiver(words[1], reason.strip()))
    return found


def unwaived(id: str, lines: list[str], breaking: set[int]) -> set[int]:
    """Those of the lines that break a rule for which no waiver stands on them, or directly above."""
    return {index for index in breaking if not _is_waived(id, lines, index, breaking)}


def _is_waived(id: str, lines: list[str], index: int, breaking: set[int]) -> bool:
    for each in range(index, max(index - _MOST_STACKED, -1), -1):
        is_only_a_waiver = MARK in lines[each] and not any(map(str.isalnum, lines[each].partition(MARK)[0]))
        is_spent = each != index and each in breaking and not is_only_a_waiver
        if not is_spent and any(waiver.is_for(id) for waiver in waivers_in(lines[each])):
            return True
        if each != index and not is_only_a_waiver:
            break
    return False
