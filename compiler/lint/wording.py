"""What a text says, or hides, that will not age well."""

import datetime
import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise

from instructc.compiler.edit import prose
from instructc.compiler.lint.subjects import Finding, Repair, Subject
from instructc.schemas.diagnostic import Location, info, warning
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.markdown import Markdown
from instructc.schemas.syntax.text import Edit, apply_edits

_INVISIBLE = re.compile("[\x1b\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff\U000e0000-\U000e01ef]+")
_SHAPING = "\u200c\u200d\u200e\u200f"
"""Some scripts, and emoji, need these."""
_FLAG = re.compile("\U0001f3f4[\U000e0061-\U000e007a]{5}\U000e007f")
_DAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_RELATIVE_DATE = re.compile(
    rf"(?i)\b(yesterday|tomorrow|tonight|(?:last|next|this) (?:week(?:end)?|month|quarter|year|sprint|{_DAY})"
    rf"|(?:\d+|a|two|three|a few) (?:day|week|month)s? ago|(?:until|by) {_DAY})\b"
)
_REASON = re.compile(
    r"(?i)\b(because|since|why|reasons?|rationale|context|motivation|problem|drivers?|due to"
    r"|so|in order to|as it|background|consequences|trade-?offs?|to avoid|to keep)\b"
    r"|[^\x00-\u052f\u2000-\u2bff]"
)
_EMPTY_SECTION = re.compile(r"(?m)^(#+ .*|\*\*[\w ]+:\*\*)\n+(?=#|\*\*|\Z)")
_FOR_ALL_WORK = re.compile(
    r"(?i)\b(commands?|architecture|structure|layout|overview|set-?up|getting started|quick ?start)\b"
)
_EVERYDAY = re.compile(
    r"(?i)\b(check ?list|(?:every|each|any|all) (?:change|commit|task|session|pr|pull request|edit)s?"
    r"|(?:before|after) (?:you )?(?:commit|push|submit|finish|open|complet|mak|chang|edit)\w*"
    r"|(?:development|daily|standard) workflow|definition of done|session|pre-?commit|always)\b"
)
_FEWEST_STEPS = 5
_LONGEST_WITHOUT_REASON = 1500
"""In characters. A longer text is taken to give its reason somewhere."""


def hidden_text(subject: Subject) -> Iterator[Finding]:
    """The lines that hold invisible characters."""
    if not _INVISIBLE.search(subject.text):
        return
    for number, line in enumerate(subject.text.split("\n"), 1):
        text = _FLAG.sub(lambda flag: " " * len(flag[0]), line)
        runs = [run for run in _INVISIBLE.finditer(text) if not _is_needed(text, run)]
        if not runs:
            continue
        first = runs[0][0][0]
        character = f"U+{ord(first):04X} {unicodedata.name(first, '')}".strip()
        message = f"this line holds an invisible character, {character}"
        fix = "Remove it: an agent reads what a reviewer cannot see."
        cleaned = apply_edits(line, (Edit(*run.span(), "") for run in runs))
        yield Finding(
            warning("hidden-text", Location(subject.path, number), message, fix), Repair(line, cleaned)
        )


def _is_needed(line: str, run: re.Match[str]) -> bool:
    """Whether the invisible characters shape the script or emoji beside them."""
    beside = line[max(0, run.start() - 1) : run.start()] + line[run.end() : run.end() + 1]
    return run[0] in _SHAPING and any(ord(character) >= 0x590 for character in beside)


def ageing(subject: Subject, today: datetime.date) -> Iterator[Finding]:
    """What has expired, or will be hard to judge later."""
    document = subject.document
    if document is None or not subject.is_live:
        return
    if document.meta.expires and document.meta.expires < today:
        message = f"{document.id} expired on {document.meta.expires}"
        yield Finding(warning("expired", document.at("expires"), message, "Retire it, or set a later date."))
    if document.type in ("memory", "decision"):
        yield from _relative_dates(subject)
    is_feedback = document.type == "memory" and document.meta.kind == "feedback"
    is_short = len(subject.text) < _LONGEST_WITHOUT_REASON
    needs_reason = is_short and (document.type == "decision" or is_feedback)
    if needs_reason and not _REASON.search(_EMPTY_SECTION.sub("", subject.text)):
        fix = "Say why, so that a reader can tell when it no longer holds."
        yield Finding(warning("missing-why", document.at(), f"{document.id} gives no reason", fix))


def _relative_dates(subject: Subject) -> Iterator[Finding]:
    for line, paragraph in subject.body.numbered_paragraphs():
        text = re.sub(r"`[^`\n]*`", "", paragraph)
        for date in _RELATIVE_DATE.finditer(text):
            at = subject.at(line + text.count("\n", 0, date.start()))
            message = f"`{date[0]}` means another time each day"
            yield Finding(warning("relative-date", at, message, "Write the date."))


def misplaced(subject: Subject, tree: Tree) -> Iterator[Finding]:
    """Text that every conversation pays for, and few need."""
    if not subject.is_live or not subject.scope.is_everywhere:
        return
    if subject.document and subject.document.type not in ("rule", "guide"):
        return
    for line, section in _sections(subject).items():
        yield from _could_be_scoped(subject, line, section, tree)
        yield from _could_be_skill(subject, line, section)


def _sections(subject: Subject) -> dict[int, Markdown]:
    """The parts that could move, by their first lines. A document moves as a whole."""
    body = subject.body
    if subject.document:
        return {0: body}
    bounds = pairwise(sorted({0, *(heading.line for heading in body.headings), len(body.lines)}))
    return {start: Markdown("".join(body.lines[start:end])) for start, end in bounds}


def _could_be_scoped(subject: Subject, line: int, section: Markdown, tree: Tree) -> Iterator[Finding]:
    if "/" not in section.text:
        return
    folder = prose.only_folder(section, tree)
    if not folder or any(_FOR_ALL_WORK.search(heading.text) for heading in section.headings[:1]):
        return
    # A command is run from anywhere, and one path is often only where something happens to be.
    if section.code_lines or len(list(prose.named_paths(section))) < 2:
        return
    fix = f"Move it to {folder}/AGENTS.md."
    if subject.document:
        fix = f'Give it `scope: "{folder}/**"`.'
    message = f"this speaks only of {folder}/, but always loads"
    yield Finding(info("could-be-scoped", subject.at(line), message, fix))


def _could_be_skill(subject: Subject, line: int, section: Markdown) -> Iterator[Finding]:
    steps = re.findall(r"(?m)^\d+[.)] .*", section.text)
    if len(steps) < _FEWEST_STEPS or _EVERYDAY.search(section.text.partition(steps[0])[0]):
        return
    if prose.is_procedure(section, steps):
        message = f"this procedure of {len(steps)} steps always loads"
        fix = "Make it a skill, which loads when it is needed."
        yield Finding(info("could-be-skill", subject.at(line), message, fix))
