"""Ranges of versions, in the notations of npm, Python, Cargo and Bundler."""

import re
import sys
from typing import NamedTuple

Version = tuple[int, ...]

_CONDITION = re.compile(
    r"([<>=~^!]*+)\s*+v?(\d{1,6}+(?:\.\d{1,6}+){0,3})(?:[-+.]?[A-Za-z*][\w.*+-]*+)?[\s,]*+"
)


class Range(NamedTuple):
    """From `low` up to, but without, `high`. `||` gives one range that spans all its choices."""

    low: Version = ()
    high: Version = (sys.maxsize,)

    def overlaps(self, other: "Range") -> bool:
        return max(_bare(self.low), _bare(other.low)) < min(_bare(self.high), _bare(other.high))


def parse_version(text: str) -> Version:
    return tuple(map(int, text.split(".")))


def series(version: Version) -> Range:
    """The versions that start with these numbers."""
    return Range(version, (*version[:-1], version[-1] + 1))


def parse_range(text: str) -> Range:
    """What cannot be understood, such as `latest` or `workspace:*`, allows every version."""
    choices = [_parse_choice(choice.strip()) for choice in text[:200].split("||")]
    return Range(min(choice.low for choice in choices), max(choice.high for choice in choices))


def _parse_choice(text: str) -> Range:
    if " - " in text:
        text = ">=" + text.replace(" - ", " <=")
    if _CONDITION.sub("", text):
        return Range()
    bounds = [Range(), *(_bound(sign, parse_version(numbers)) for sign, numbers in _CONDITION.findall(text))]
    return Range(max(bound.low for bound in bounds), min(bound.high for bound in bounds))


def _bound(sign: str, version: Version) -> Range:
    match sign:
        case ">=" | ">":
            return Range(low=version)
        case "<":
            return Range(high=version)
        case "<=":
            return Range(high=series(version).high)
        case "!=":
            return Range()
        case "^":
            fixed = next((at for at, number in enumerate(version, 1) if number), len(version))
            return Range(version, series(version[:fixed]).high)
        case "~":
            return Range(version, series(version[:2]).high)
        case "~=" | "~>":
            return Range(version, series(version[:-1] or version).high)
    return series(version)


def _bare(version: Version) -> Version:
    """Without zeros at the end, so that 18 and 18.0.0 are equal."""
    while version and not version[-1]:
        version = version[:-1]
    return version
