"""What a decision or spec says, apart from its layout, its status and its dates."""

import re
from functools import lru_cache
from hashlib import blake2b

from instructc.compiler.source.records.decisions import written_status
from instructc.schemas.syntax.text import split_front_matter

_DATE = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}"
    r"|(?:\d\d? )?[A-Z][a-z]{2,8}\.?(?: \d\d?,?)? \d{4}"  # With the month's name.
)
_LABEL = r"(?:last[ -])?(?:date|updated|modified|reviewed|created)(?: on| at)?|status|deciders|authors?"
_ASIDE = r"(?:[^\w\n]|_)*+"
_FIELD = re.compile(
    rf"(?im)^{_ASIDE}(?:{_LABEL})[*_ ]*+(?:[:|].*)?$|^{_ASIDE}(?:{_LABEL})?{_ASIDE}(?:{_DATE}){_ASIDE}$"
)
_MARKUP = re.compile(
    r"(?m)^[ \t]*=+[ \t]*$"  # The line under a heading.
    r"|^[ \t>]*(?:(?:[-*+]|\d+[.)]) +(?:\[.\])?|(?:```|~~~).*)?"  # The start of a quote, an item or a fence.
    r"|\]\([^()\n]*\)|<!--[^<]{0,2000}?-->|</?[a-z]+ ?/?>"  # A link's target, a comment, a tag.
)
_SUMMARY = re.compile(r"(?im)^summary:(.*(?:\n[ \t].*)*)")
_TOKEN = re.compile(r"[^\W_]+|[<>!]?=|[<>%$+\u2264\u2265]|(?<=\s)-(?=\d)")


def lines_of_substance(text: str) -> list[str]:
    """The summary and the body, without the status and the lines that only give a date."""
    parts = split_front_matter(text)
    body, written = parts.body, written_status(parts.body)
    label = re.search(r"(?i)status", body)
    if written and label:
        body = body[: label.end()] + body[label.end() :].replace(written, "", 1)
    summary = [each.strip(" >|-") for each in _SUMMARY.findall(parts.header or "")]
    return [line for line in (*summary, *_FIELD.sub("", body).split("\n")) if line.strip()]


@lru_cache(maxsize=4096)
def fingerprint(text: str) -> str:
    """Equal for two texts that have the same words and signs in the same order."""
    words = _TOKEN.findall(_MARKUP.sub(" ", "\n".join(lines_of_substance(text))).lower())
    return blake2b(" ".join(words).encode(errors="replace"), digest_size=6).hexdigest()
