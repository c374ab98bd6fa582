"""What was left over from making a document: the text of `new`, or a number that another record has."""

import re
from collections.abc import Iterator, Sequence

from instructc.compiler.edit.documents import SKELETONS
from instructc.compiler.lint.subjects import Finding, Subject
from instructc.schemas.diagnostic import Location, info, warning
from instructc.schemas.repo import paths

_PROMPTS = [skeleton.partition("\n")[0] for skeleton in SKELETONS.values()]
_NUMBER = re.compile(r"(?i)(?:adr[-_]?)?(\d{1,6})[-_](?!\d\d?[-_])[^.]*\.md")
"""Not a date, and not a translation such as `0001-x.de.md`."""


def placeholder_text(subject: Subject) -> Iterator[Finding]:
    """In a draft it is only a remark, as no agent gets a draft."""
    if subject.document is None:
        return
    report = warning if subject.is_live else info
    for prompt in _PROMPTS:
        if prompt in subject.text and prompt in map(str.strip, subject.body.lines):
            message = f"{subject.document.id} still holds the text that `instructc new` wrote"
            fix = "Replace it with what the agents should know."
            yield Finding(report("placeholder-text", subject.at_text(prompt), message, fix))


def shared_numbers(subjects: Sequence[Subject]) -> Iterator[Finding]:
    """Each folder of decisions counts for itself."""
    first_with: dict[tuple[str, int], str] = {}
    for path in sorted(each.path for each in subjects if each.document and each.document.type == "decision"):
        numbered = _NUMBER.fullmatch(paths.name(path))
        if not numbered:
            continue
        first = first_with.setdefault((paths.parent(path), int(numbered[1])), path)
        if first != path:
            message = f"this decision has the number {numbered[1]}, as has {paths.name(first)}"
            fix = "Give the later one the next free number."
            yield Finding(warning("duplicate-number", Location(path), message, fix, Location(first)))
