"""The places where prose says which version the project uses."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from instructc.compiler.lint.context import context_of
from instructc.compiler.lint.versions.ranges import Version, parse_version
from instructc.compiler.lint.versions.tools import EDITION, TOOLS
from instructc.schemas.syntax.markdown import Markdown

_NAMES = sorted((tool.names for tool in TOOLS), key=len, reverse=True)
_NUMBER = re.compile(r"(?<![\d.])(\d{1,2}+(?:\.\d{1,3}+){0,2}+|20(?:15|18|21|24))(?:\.x)*+(?![\w%]|\.\d)")
_NAME_BEFORE = re.compile(
    rf"(?i)(?<![\w/@.=-])(?P<name>{'|'.join(_NAMES)}|edition)"
    r"(?P<gap>[ *_`:|(]*+(?:(?:version|edition)(?: is)?[ *_`:|(=\"]*+)?|@)"
    r"(?P<sign>>=|\u2265|[>^~]|)[ `]?(?P<v>v?)$"
)
_NAME_REACH = 48
_OR_LATER = re.compile(
    r"(?i)[*`]*+(?:\+|\s\(?(?:or|and) (?:later|newer|higher|above|up|greater)|\s\(?minimum|\s?\u4ee5\u4e0a)"
)
_MORE_VERSIONS = re.compile(r"(?:[ *`]*+(?:[,/&\u2013-]|\b(?:or|and|to|through)\b)){1,2}[ *`]*+v?\d")
_AT_LEAST = re.compile(r"(?i)\b(?:at least|minimum|min|msrv)\b")
_NO_CLAIM_BEFORE = re.compile(
    r"(?i)\b(?:from|since|until|before|after|prior|if|when|unless|than|below|under|old\w*|legacy|was|were|had"
    r"|migrat\w+|upgrad\w+|downgrad\w+|port(?:ed|ing)|mov(?:e|ed|ing)|switch\w*|bump\w*|drop\w*|will|would|may"
    r"|plan\w*|introduced|added|removed|deprecated|because|tested|ci|docker\w*|images?|lambda|upstream|vs"
    r"|compatib\w+|also|consumers?|users?|docs|documentation|training|system|validated|verified)\b"
    r'|"$'  # A quotation.
)
_PREPOSITION = re.compile(r"(?i)\b(\w*?) ?\b(?:in|for|on) \W{0,3}$")
_MAKING = re.compile(r"(?i)built|runs?|running|based|written|develop\w*|implemented|is|are")
"""A preposition makes a claim only after these, as in "written in Go 1.24"."""
_SUPPORT = re.compile(r"(?i)\bsupports?\b")
_NO_CLAIM_AFTER = re.compile(
    r"(?i)\+?[ *`)]*+(?:(?:or|and) (?:earlier|older|lower|below)|(?:->|\u2192|=>)"
    r"|-?(?:style|syntax|era|compat\w*|features?|apis?|idioms|patterns|conventions|typing|type hints|types"
    r"|docs|migration|upgrade|support|users|only|tests?|files?|times|components?|workers?|lines?|steps?)\b"
    r"|(?:was|had|has|added|adds|introduce[ds]|remove[ds]|drop(?:s|ped)|change[ds]|broke|breaks|lacks|requires"
    r"|needs|ships|will|would|reached|is (?:eol|end))\b)"
)
_NO_CLAIM_TITLE = re.compile(
    r"(?i)\b(?:migrat\w+|upgrad\w+|troubleshoot\w*|known issues|legacy|compatib\w+)\b"
)


class Claim(NamedTuple):
    """A tool and its version. Of the version, only the first two numbers count."""

    tool: str
    version: Version
    is_minimum: bool
    start: int
    end: int


def mentions_in(body: Markdown) -> Iterator[Claim]:
    """Each version that follows the name of a tool, outside code blocks."""
    text = body.text
    for number in _NUMBER.finditer(text):
        name = _NAME_BEFORE.search(text, max(0, number.start() - _NAME_REACH), number.start())
        if not name or body.line_of(number.start()) in body.code_lines:
            continue
        version = parse_version(number[1])[:2]
        tool = _tool_of(name, version, following=text[number.end() : number.end() + 2])
        if not tool:
            continue
        or_later = _OR_LATER.match(text, number.end())
        is_minimum = bool(
            or_later
            or name["sign"] in (">=", ">", "\u2265")
            or _MORE_VERSIONS.match(text, number.end())
            or _AT_LEAST.search(text, max(0, name.start() - 20), name.end())
            or name["name"].lower().endswith("jdk")  # A newer JDK builds for an older Java.
        )
        end = number.end() + text.startswith("+", number.end())
        yield Claim(tool, version, is_minimum, name.start(), end)


def _tool_of(name: re.Match[str], version: Version, following: str) -> str | None:
    """The tool that is meant, if the number can be a version of it."""
    word = name["name"].lower()
    if version[0] > 2000:
        return EDITION if word in ("rust", "edition") else None
    tool = next((tool for tool in TOOLS if re.fullmatch(tool.names, word)), None)
    if tool is None or version[0] < tool.least:
        return None
    if tool.key in ("go", "rust") and (version[0] != 1 or len(version) < 2):
        return None
    is_bare = len(version) == 1 and not (name["v"] or name["sign"])
    may_count = re.search("[:|(]", name["gap"]) and re.match(r" [a-z]", following)  # As in "Jest: 12 suites".
    return None if is_bare and may_count else tool.key


def is_about_today(body: Markdown, claim: Claim) -> bool:
    """Whether a mention says what the project uses, and is no history, warning, example or aside."""
    context = context_of(body, claim.start, claim.end)
    if not context.is_claim:
        return False
    if context.before.rstrip().endswith("(") and body.text.endswith("+", 0, claim.end):
        return False  # It says since when a feature exists, as in "`X | Y` (Python 3.10+)".
    if _SUPPORT.search(context.before) and not claim.is_minimum:
        return False  # One of several.
    preposition = _PREPOSITION.search(context.before)
    if preposition and not _MAKING.fullmatch(preposition[1]):
        return False
    return not (
        _NO_CLAIM_BEFORE.search(context.before)
        or _NO_CLAIM_AFTER.match(context.after)
        or _NO_CLAIM_TITLE.search(f"{context.heading} {context.lead}")
    )
