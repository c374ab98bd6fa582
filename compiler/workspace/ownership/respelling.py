"""Tells front matter that a formatter has only spelled anew from front matter that a person has edited."""

import re
from collections.abc import Sequence

from instructc.compiler.workspace.ownership.lock import Record, digest, solid_lines
from instructc.schemas.diagnostic import InputError, Location
from instructc.schemas.output import COMMENTED_BANNER, with_commented_banner
from instructc.schemas.syntax.text import split_front_matter
from instructc.schemas.syntax.yaml_reader import read_yaml
from instructc.schemas.syntax.yaml_text import quote

_SINGLE_QUOTED = r"(?m)(?:(?<=: )|(?<=- ))'((?:[^'\n]|'')*)'$"


def with_header_as_built(text: str, fresh: str, records: Sequence[Record]) -> str:
    """The text with its front matter as a build spelled it, if that means the same. Else the text itself.

    `fresh` is what a build would write now. Of earlier builds there are only the hashes in `records`.
    """
    if text.startswith(f"---\n{COMMENTED_BANNER}"):
        plain, plain_fresh = (each.replace(COMMENTED_BANNER, "", 1) for each in (text, fresh))
        return with_commented_banner(_with_header_as_built(plain, plain_fresh, records))
    return _with_header_as_built(text, fresh, records)


def _with_header_as_built(text: str, fresh: str, records: Sequence[Record]) -> str:
    parts = split_front_matter(text)
    if parts.header is None:
        return text
    known = {record[0].hash for record in records if record}
    double_quoted = re.sub(_SINGLE_QUOTED, lambda found: quote(found[1].replace("''", "'")), parts.header)
    for header in (split_front_matter(fresh).header or "", double_quoted):
        fenced = f"---\n{header}---\n"
        if digest(solid_lines(fenced)) in known and _mean_the_same(header, parts.header):
            return fenced + parts.body
    return text


def _mean_the_same(one: str, other: str) -> bool:
    if one.count("#") != other.count("#"):  # A comment is a person's text.
        return False
    try:
        return bool(read_yaml(one, Location("")).value == read_yaml(other, Location("")).value)
    except InputError:
        return False
