"""Reads the status of a decision record, which is free prose.

A record leaves the outputs only on plain words. Anything else is unclear, and the caller keeps the record.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from instructc.schemas.kinds import Status

_MOST_CHARACTERS = 4000
_ACCEPTED = r"accepted|approved|adopted|decided"
_WORDS: dict[Status, str] = {
    "superseded": r"super[sc]eded|replaced|obsoleted(?= by)",
    "accepted": r"accepted|approved|implemented|active|adopted|decided|done|final|agreed|completed?|ratified"
    r"|in (?:force|effect)|reinstated",
    "proposed": r"proposed|proposal|draft|open|pending|wip|on hold|deferred|postponed"
    rf"|(?:in|under) (?:review|discussion|consideration)|not yet (?:{_ACCEPTED})",
    "rejected": rf"rejected|declined|withdrawn|abandoned|cancell?ed|(?:not|never) (?:{_ACCEPTED})",
    "deprecated": r"deprecated|obsoleted?|retired|reverted|revoked"
    r"|no longer (?:valid|applies|applicable|relevant|active|accepted|in (?:force|effect|use))",
}
_STAGE: dict[Status, int] = {"proposed": 0, "accepted": 1, "rejected": 2, "deprecated": 2, "superseded": 2}
_ANY_WORD = "|".join(_WORDS.values())
_DATE = re.compile(r"\d{4}-\d\d-\d\d")

# Markup. A link becomes `@N`, so that the words of another record's title say nothing about this one.
_WITHDRAWN_TEXT = re.compile(r"(?s:<!--.*?-->|~~.*?~~|<(s|del|strike)>.*?</\1>)|(?m:^\W*\[ \].*)")
_LINK = re.compile(r"\[([^\[\]]*)\]\(<?([^)#>\s]*+)[^)]*+\)")
_DECORATION = re.compile(r"</?\w[^<>]*>|:[a-z_]+:(?!\w)|\[x\]|[*`]|(?<![^\W_])_+|_+(?![^\W_])")
_WRAPPED_LINE = re.compile(r"(?<=[a-z,])[ ]?\n[ >]*(?=[a-z]|[@\[]|ADR)")
_SENTENCE_END = re.compile(r"(?<=[^\d\s])\.\s|(?<=\d)\.\s(?=[A-Z])|\n")
_ARROW = r"-+>|=+>|[\u2192\u21d2\u27f6\u2794\u27a1]"
_CLAUSE_END = re.compile(rf"{_ARROW}|[,;(|/]|\s[-\u2013\u2014]+\s|\u2014|\b(?:but|and|then)\b")

# The patterns below read lower-case text.
_LEAD_IN = (
    r"(?:[\W\d]|(?:status|now|later|since|currently|fully|(?:this|it)(?: \w+)? (?:is|was|has been))\b)*+"
)
_STANDS_ALONE = r"\s*(?:$|[^\w\s]|\d|(?:by|on|in|as|at|since|because|due|per|with|after)\b)"
_CHOICES = re.compile(rf"\b({_ANY_WORD})\s*(?:[|/]|\bor\b|,(?=\s*(?:{_ANY_WORD}),))\s*(?=({_ANY_WORD})\b)")
_PARTLY = r"partial(ly)?|partly|(?<!as )parts?|portions?|mostly|largely"
_IN_PART = re.compile(rf"\b({_PARTLY})\b")
_MAYBE_IN_PART = re.compile(rf"\b({_PARTLY}|sections?|points?|clauses?|only|except)\b")
_STILL_HOLDS = re.compile(
    r"\b(still (appl|hold|stand|valid|in )|remains? (in |valid|accepted|active)|stands?\b|itself remains)"
)
_IMPLIES_ACCEPTED = re.compile(
    rf"{_LEAD_IN}(super[sc]edes|replaces|(amend|extend|refin|updat|clarifi|revis|modifi)(ed|e?s))\b"
)
_REFERENCE = r"@\d+|\[?(?:adr|arch|decision|record)?[ #-]{0,2}\d+\b(?!-\d)\]?"
_REFERENCES = rf"(?:{_REFERENCE})(?:(?:,? and |, | & )(?:{_REFERENCE}))*+"
_NAMED_RECORD = re.compile(r"@\d|\badr[ #-]{0,2}\d")
_SUCCESSOR = re.compile(
    rf"\b(?:super[sc]eded|replaced|obsoleted)\b[^@;]{{0,25}}?\bby\b[:\s]*({_REFERENCES})?"
)
_PREDECESSOR = re.compile(rf"\b(?:super[sc]edes|replaces)\b[:\s]*({_REFERENCES})?")
_QUALIFIER = re.compile(
    r"['\u2019]s|[\s,(]*(for|regarding|concerning|where|when|if|once|as to|with re[gs]\w+)\b"
)
_NOT_YET = re.compile(r"\b(will|would|may|might|to be|not|never)\b[^,;]{0,20}\b(super[sc]ede|replace)")


class Reference(NamedTuple):
    """Another record, by the target of a link or else by its number."""

    link: str = ""
    number: str = ""


@dataclass
class StatusReading:
    status: Status | None = None
    """None if the wording is unclear."""
    supersedes: list[Reference] = field(default_factory=list)
    superseded_by: list[Reference] = field(default_factory=list)
    outlives: list[Reference] = field(default_factory=list)
    """Records that replace only a part of this one, or of which that is unclear."""
    may_supersede: bool = False
    """Whether it replaces something of another record, without saying if that is all of it."""


class _Statement(NamedTuple):
    status: Status
    date: str


def read_status(written: str) -> StatusReading:
    text, links = _plain_text(written[:_MOST_CHARACTERS])
    sentences = [" ".join(each.lower().split()) for each in _SENTENCE_END.split(text) if each.strip()]
    reader = _Reader(links, says_it_holds=bool(_STILL_HOLDS.search(text.lower())))
    for sentence in sentences:
        reader.read(sentence)
    if reader.statements and not reader.is_unclear:
        reader.reading.status = _latest(reader.statements, has_arrows=bool(re.search(_ARROW, text)))
    elif reader.implies_accepted and not reader.is_unclear:
        reader.reading.status = "accepted"
    return reader.reading


def _plain_text(written: str) -> tuple[str, list[str]]:
    """The text without markup, and the targets of its links."""
    links: list[str] = []

    def number_link(link: re.Match[str]) -> str:
        links.append(link[2])
        is_first_word = not re.search(r"\w", link.string[: link.start()])
        if is_first_word:  # A badge, or a status that is itself a link.
            return f"{link[1]} @{len(links) - 1}"
        return f"@{len(links) - 1}"

    text = _LINK.sub(number_link, _WITHDRAWN_TEXT.sub("", written))
    text = _DECORATION.sub("", text)
    text = re.sub(rf"(?im)^(\W*(?:{_ANY_WORD}))[ ]*\n(?!by\b)", r"\1\n\n", text)
    return _WRAPPED_LINE.sub(" ", text), links


def _status_of(clause: str, followed_by: str = r"\b") -> Status | None:
    for status, words in _WORDS.items():
        if re.match(rf"{_LEAD_IN}(?:{words}){followed_by}", clause):
            return status
    return None


@dataclass
class _Reader:
    links: Sequence[str]
    says_it_holds: bool
    reading: StatusReading = field(default_factory=StatusReading)
    statements: list[_Statement] = field(default_factory=list)
    implies_accepted: bool = False
    is_unclear: bool = False
    is_first_clause: bool = True

    def read(self, sentence: str) -> None:
        if any(_status_of(one) != _status_of(other) for one, other in _CHOICES.findall(sentence)):
            self.is_unclear = True  # A template's list of choices.
        self._read_predecessors(sentence)
        stated = list(self._statements_in(sentence))
        ends = [each for each in stated if _STAGE[each.status] == _STAGE["superseded"]]
        successor = _SUCCESSOR.search(sentence)
        if self._ends_the_whole(sentence, successor, ends):
            self.statements += stated
            self.reading.superseded_by += self._references(successor)
        else:
            self.statements += [each for each in stated if each not in ends]
            self.reading.outlives += self._references(successor)

    def _statements_in(self, sentence: str) -> Iterator[_Statement]:
        for clause in _CLAUSE_END.split(sentence):
            if not re.search(r"[^\W\d]", clause):
                continue
            # Further down, "Rejected options are ..." is commentary.
            status = _status_of(clause) if self.is_first_clause else _status_of(clause, _STANDS_ALONE)
            self.is_first_clause = False
            if status:
                date = _DATE.search(clause) or _DATE.search(sentence)
                yield _Statement(status, date[0] if date else "")
            elif _IMPLIES_ACCEPTED.match(clause):
                self.implies_accepted = True

    def _ends_the_whole(self, sentence: str, successor: re.Match[str] | None, ends: list[_Statement]) -> bool:
        """Whether the sentence plainly takes the whole record out of force. Notes what else it does."""
        own_words = _without_title(sentence, successor)
        if _IN_PART.search(own_words):
            if re.search(rf"\b({_ANY_WORD})\b", own_words):
                self.implies_accepted = True
            return False
        if ends and ends[-1].status == "rejected":
            return True
        is_limited = self.says_it_holds or _MAYBE_IN_PART.search(own_words)
        if not ends:
            if successor and not is_limited and not _NOT_YET.search(sentence):
                self.is_unclear = True
            return False
        if is_limited or "?" in sentence or (successor and _QUALIFIER.match(sentence, successor.end())):
            self.is_unclear = True
            return False
        return True

    def _read_predecessors(self, sentence: str) -> None:
        for found in _PREDECESSOR.finditer(sentence):
            if _MAYBE_IN_PART.search(_without_title(sentence, found)) or _NOT_YET.search(sentence):
                continue
            if found[1] and not _QUALIFIER.match(sentence, found.end()) and not self.says_it_holds:
                self.reading.supersedes += self._references(found)
            elif _NAMED_RECORD.search(sentence, found.start()) and not self.says_it_holds:
                self.reading.may_supersede = True

    def _references(self, found: re.Match[str] | None) -> Iterator[Reference]:
        if found is None or not found[1]:
            return
        for mark, number in re.findall(r"(@?)0*(\d{1,9})", found[1]):
            if not mark:
                yield Reference(number=number)
            elif int(number) < len(self.links):
                yield Reference(link=self.links[int(number)])


def _without_title(sentence: str, found: re.Match[str] | None) -> str:
    """The sentence without the title that follows a record's number, as in `ADR 4: Partial indexes`."""
    if found and found[1] and sentence.startswith(":", found.end()):
        return sentence[: found.end()]
    return sentence


def _latest(history: Sequence[_Statement], *, has_arrows: bool) -> Status | None:
    """The status that holds now; None if the order of events is unclear."""
    dates = {each.date for each in history}
    if all(dates) and len(dates) == len(history):
        return max(history, key=lambda each: each.date).status
    statuses = [each.status for each in history]
    if has_arrows and statuses[-1] != "proposed":
        return statuses[-1]
    # Nothing becomes a proposal again: "Accepted, pending a review".
    statuses = [each for each in statuses if each != "proposed"]
    if not statuses:
        return "proposed"
    for earlier, later in pairwise(statuses):
        if _STAGE[later] < _STAGE[earlier] or (earlier, later) == ("accepted", "rejected"):
            return None
    return statuses[-1]
