"""What the words around a path, command or version say of it: that it is gone, forbidden, or an example."""

import re
from bisect import bisect_right
from dataclasses import dataclass

from instructc.schemas.syntax.markdown import Markdown

_REACH = 300
"""The most characters that are read on each side."""
_MOST_LINES_BACK = 30
_ITEM = r"[ \t>]*+(?:[-*+] |\d++[.)] |\|)"
_BOUNDARY = re.compile(
    rf"(?<!e\.g)(?<!i\.e)(?<!\bvs)[.!?]\**+\s|[\u3002\uff01\uff1f]|\n(?={_ITEM}|[ \t>]*+(?:\n|#|```))"
)
_ENDED = (
    r"(?:removed|deleted|dropped|retired|renamed|moved|replaced|merged|split|superseded|archived|migrated"
    r"|folded|consolidated|extracted|inlined|ported|deprecated)"
)
_PAST = re.compile(
    rf"(?i)(?:\b(?:was|were|been|got|we|has|have)\s(?:\w++\s)?|\(){_ENDED}\b"
    r"|\b(?:is|are)\s(?:now\s|long\s)?(?:gone|deprecated|obsolete|dead)\b"
    r"|\b(?:no longer|any ?more|formerly|previously|originally|historically|used to (?:be|live|have|hold|run)"
    r"|re-?(?:introduce|create|add)|resurrect|bring(?:ing)?\s(?:\S++\s){0,2}back)\b"
    r"|(?:not|n['\u2019]t)\s(?:yet\s|currently\s)?exist"
    r"|\u5df2(?:\u5220\u9664|\u79fb\u9664|\u5e9f\u5f03)"
)
_PAST_BEFORE = re.compile(
    rf"(?i)\b(?:{_ENDED}(?:\s(?:from|out of))?|replaces?|supersedes|old|former|was|instead of|rather than"
    r"|not|no|unlike|without)(?:\s(?:the|an?|in|at))?\W{0,6}$"
)
_PAST_AFTER = re.compile(rf"(?i)\W{{0,40}}(?:{_ENDED}\b|gone\b|is now\s+`|(?:was|were|had|used to|became)\b)")
# Such as "Deleted: `a.ts`, `b.ts` and `c.ts`", in which the word holds for the whole list.
_PAST_LIST = re.compile(
    rf"(?i)^\W*(?:(?:we|files?|now)\s)?{_ENDED}\b(?!\sby)[^`]{{0,60}}(?:``[^`]{{0,40}})*$"
)
_PAST_TITLE = re.compile(
    r"(?i)\b(?:removed|deleted|renamed|retired|deprecated|obsolete|changelog|recent changes)\b"
    r"|(?:^\W*|\b(?:version|change|project|release|migration) )history\b"
)
_NEGATION = re.compile(
    r"(?i)\b(?:not|never|nor|avoid\w*|without|instead of|rather than|unlike|forbidden|wrong|bad|dont)\b"
    r"|\bno\b(?! (?:\w++ ){0,2}(?:errors|warnings|failures|regressions)\b)"
    r"|n['\u2019]t\b|[\u274c\u2717\U0001f6ab]|\u4e0d\u8981|\u7981\u6b62"
)
_NEGATION_AFTER = re.compile(
    r"(?i)\W{0,6}(?:(?:is|are|does|do|will|must|should|can)(?:\s?not|n['\u2019]t)|won['\u2019]t|fails|breaks"
    r"|(?:is|are) (?:unsupported|forbidden|broken)|not (?:yet|configured|defined|available|supported|set))\b"
)
_CLAUSE_START = re.compile(
    r"[;\u2014]|\b(?:but|always|before|until|then)\b"
    r"|[,:-]\s(?:use|run)\b"
)
_ASIDE = re.compile(r"\((?!examples?\))[^()]*+\)")
"""What stands in closed brackets says nothing of the words after them."""
_EXAMPLE = re.compile(r"(?i)\b(?:e\.g\b|eg\b|examples?\b|such as\b|like\b|for instance\b|say\b)")
_FUTURE = re.compile(
    r"(?i)\b(?:if (?:\w++ ){0,3}(?:available|present|exists?|defined|configured|added|any|applicable)"
    r"|(?:once|when|after) (?:\w++ ){0,3}(?:added|exists?|available|configured|scaffolded|set up|introduced)"
    r"|planned|roadmap|future|todo|to be (?:added|created)|not yet"
    r"|or (?:the |its |your )?(?:equivalent|similar|repo\w*|project)"
    r"|(?:add|create|define|expose|introduce|wire)\s(?:\S++\s){0,4}(?:script|target|recipe)s?)\b"
)


@dataclass(frozen=True)
class Context:
    """The sentence around a piece of text, and what introduces it. Code is blanked out of each."""

    before: str
    after: str
    lead: str
    """The line above its list, table or code block."""
    heading: str

    @property
    def sentence(self) -> str:
        return f"{self.before}`` {self.after.lstrip()}"

    @property
    def is_past(self) -> bool:
        """Whether the text itself says that the thing is gone."""
        return bool(
            _PAST.search(self.sentence)
            or _PAST_BEFORE.search(self.before)
            or _PAST_LIST.search(self.before)
            or _PAST_AFTER.match(self.after)
            or _PAST.search(self.lead)
            or _PAST_TITLE.search(f"{self.heading} {self.lead}")
        )

    @property
    def is_denied(self) -> bool:
        """Whether it is named as what not to use. "Never push without running X" still says to use X."""
        is_negated = len(_NEGATION.findall(_CLAUSE_START.split(self.before)[-1])) == 1
        lead = _CLAUSE_START.split(_ASIDE.sub("", self.lead))[-1]
        is_in_banned_list = lead.rstrip("*_ ").endswith(":") and _NEGATION.search(lead)
        return bool(is_negated or is_in_banned_list or _NEGATION_AFTER.match(self.after))

    @property
    def is_example(self) -> bool:
        return any(_EXAMPLE.search(_ASIDE.sub("", text)) for text in (self.before, self.lead))

    @property
    def is_future(self) -> bool:
        """Whether the text allows that the thing is not there yet."""
        return bool(_FUTURE.search(f"{self.heading}\n{self.lead}\n{self.sentence}"))

    @property
    def is_claim(self) -> bool:
        """Whether the text takes the thing for present today."""
        return not (self.is_past or self.is_denied or self.is_example or self.is_future)


def context_of(body: Markdown, start: int, end: int) -> Context:
    """The context of the text between two offsets. In a code block, its comments count as its sentence."""
    line = body.line_of(start)
    before = body.text[max(0, start - _REACH) : start]
    after = body.text[end : end + _REACH]
    if line in body.code_lines:
        above = before.rpartition("\n")[0].rpartition("\n")[2]
        before = above if above.lstrip().startswith("#") else ""
        after = after.partition("\n")[0].partition("#")[2]
    else:
        before = _BOUNDARY.split(_without_code(before))[-1]
        after = _BOUNDARY.split(_without_code(after))[0]
    return Context(before, after, _without_code(_lead(body, line)), _heading(body, line))


def _without_code(text: str) -> str:
    return re.sub(r"`[^`\s][^`\n]{0,80}`(?!\w)", "``", text)


def _lead(body: Markdown, line: int) -> str:
    def is_listed(number: int) -> bool:
        return number in body.code_lines or bool(re.match(rf"{_ITEM}|\s", body.lines[number][:_REACH]))

    if not is_listed(line):
        return ""
    for number in range(line - 1, max(-1, line - _MOST_LINES_BACK), -1):
        is_parent_item = _indent(body, number) < _indent(body, line) and line not in body.code_lines
        if (is_parent_item and body.lines[number].rstrip("*_ \n").endswith(":")) or not is_listed(number):
            return _BOUNDARY.split(body.lines[number][-_REACH:].strip())[-1]
    return ""


def _indent(body: Markdown, line: int) -> int:
    return len(body.lines[line]) - len(body.lines[line].lstrip(" \t"))


def _heading(body: Markdown, line: int) -> str:
    index = bisect_right(body.headings, line, key=lambda heading: heading.line)
    return body.headings[index - 1].text[:_REACH] if index else ""
