"""`retired-decision`: a text cites a record that no longer holds, as if it did."""

import re
from collections.abc import Iterator, Sequence

from instructc.compiler.graph.project import Project
from instructc.compiler.graph.references import Mention, mentions
from instructc.compiler.lint.context import context_of
from instructc.compiler.lint.subjects import Finding, Subject
from instructc.schemas.diagnostic import warning

_RETIRED = ("superseded", "rejected", "deprecated")
_KNOWS = re.compile(
    r"(?i)\b(super[sc]ed\w+|reject\w+|deprecat\w+|obsolete\w*|revers(ed|es)|revert\w+|replace[ds]|retire[ds]|withdr[ae]wn?"
    r"|abandoned|overturn\w+|histor\w+|earlier|background|decided against)\b"
)


def retired_decisions(project: Project, subjects: Sequence[Subject]) -> Iterator[Finding]:
    ids = project.source.ids
    retired = {each for each in ids.documents if each.is_reason and project.status_of(each) in _RETIRED}
    for subject in subjects if retired else ():
        if not subject.is_instruction:
            continue
        cited = list(mentions(ids, subject.body, subject.path))
        for mention in cited:
            record, successor = mention.target, project.successors.get(mention.target.id)
            line = subject.body.line_of(mention.start)
            beside = [each.target for each in cited if subject.body.line_of(each.start) == line]
            if record not in retired or successor in beside or _is_told_as_history(subject, mention):
                continue
            message = f"this cites {record.id}, which is {project.describe_status(record)}"
            fix = "Rewrite this text, or retire it."
            if successor:
                fix = f"Rewrite this text to agree with {successor.id}, or retire it."
            yield Finding(warning("retired-decision", subject.at(line), message, fix, record.at("status")))


def _is_told_as_history(subject: Subject, mention: Mention) -> bool:
    context = context_of(subject.body, mention.start, mention.end)
    return context.is_past or bool(_KNOWS.search(f"{context.heading} {context.lead} {context.sentence}"))
