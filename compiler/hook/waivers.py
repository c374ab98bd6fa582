"""`instructc-allow RULE: REASON`, the comment that excuses a line from one rule's checks."""

import re

from instructc.schemas.repo import paths

MARK = "instructc-allow"
_COMMENT = r"#|//|/\*|\(\*|\{-|--|;|%|^\s*(?:\*|'|REM\b|\.\. )"
_WORDS = r"\s+(\S{1,300}):\s*(.*)"
_CLOSERS = ("}", "-->", "*/", "*)", "#", "%>")


class Waiver:
    def __init__(self, rule: str, reason: str, is_alone: bool) -> None:
        self.rule = rule
        """A rule's id, or the last part of that."""
        self.reason = reason
        self.is_alone = is_alone
        """Whether its line has nothing but the comment."""

    def is_for(self, id: str) -> bool:
        return self.rule in (id, paths.name_in_id(id))


def waiver_in(line: str) -> "Waiver | None":
    """None too if it stands in no comment, or gives no reason."""
    before, mark, rest = line.partition(MARK)
    words = re.match(_WORDS, rest) if mark and re.search(_COMMENT, before) else None
    if not words:
        return None
    reason = words[2]
    for closer in _CLOSERS:
        reason = reason.rstrip().removesuffix(closer)
    if not any(map(str.isalnum, reason)):
        return None
    return Waiver(words[1], reason.strip(), is_alone=not any(map(str.isalnum, before)))


def unwaived(id: str, lines: list[str], breaking: set[int]) -> set[int]:
    """Those of the lines that break a rule for which neither they nor the line above have a waiver."""
    waived = set()
    for index in breaking | {each - 1 for each in breaking if each}:
        waiver = waiver_in(lines[index])
        if waiver and waiver.is_for(id):
            waived.add(index)
            if waiver.is_alone or index not in breaking:  # Else it is for its own line.
                waived.add(index + 1)
    return breaking - waived
