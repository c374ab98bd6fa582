"""The wording of every line that instructc adds: pointers, records, relations, and lines to an index."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from instructc.compiler.graph.instruction import Instruction
from instructc.compiler.plan.files import ALL_FOLDERS, Group, Outline, Pointer
from instructc.compiler.render.links import link
from instructc.schemas.diagnostic import listing
from instructc.schemas.document import Document
from instructc.schemas.output import Block
from instructc.schemas.repo import paths
from instructc.schemas.syntax.inline import code_span, one_line

POINTERS = "Read first"
SECTIONS: dict[Group, str] = {
    **dict.fromkeys(("more", "folders", "scoped", "situations"), POINTERS),
    "decisions": "Decisions",
    "specs": "Specs",
    "memory": "Team memory",
}
INDEX_TITLES: dict[Group, str] = {
    **SECTIONS,
    "more": "More instructions",
    "folders": "Folders with their own instructions",
    "scoped": "Instructions for certain files",
    "situations": "Instructions for certain situations",
}
_INDEX_LINES: dict[Group, str] = {
    "more": "before you start, and follow what bears on your task: {}",
    "folders": "before working in a folder, to find its instructions: {}",
    "scoped": "before working on a file, to find its rules: {}",
    "situations": "before you start, to learn what to read when: {}",
    "decisions": "before changing the design: the decisions that hold",
    "specs": "before changing behaviour: the specs",
    "memory": "before you start: the team's notes",
}
_NOTES = {
    "requires": "Read first: {}",
    "overrides": "Exception: where this differs from {}, this applies.",
    "implements": "Why: {}",
    "related": "See also: {}",
}
_MEMORY_LINE = 150
_MOST_NAMED_SUBJECTS = 25
_TELLING_SITUATION = 80
"""In characters. After a longer one, the first sentence of the body would only repeat it."""
# People word a situation as a clause, as an order to use the rule, or as a topic.
_OPENING = r"(when|whenever|before|after|if|while|for|on) "
_LEAD_IN = r"(?i)^(use|apply|follow|read)( \w+){0,3}? (?=(when|whenever|before|after|if|for) )"
_CLAUSE = r"(You|How|The user|Asked|[A-Z][a-z]+ing) [a-z]"
_TOPIC = r"(?i)how |(?!\w+ing |your? |an? |the )(\S+ ){0,4}(guide\w*|rules|standards|conventions|practices)\b"


class ListItem(NamedTuple):
    """One generated line, and the section that lists it."""

    section: str
    block: Block
    follows_body: bool = False
    """Whether an edit of a document's body can change it."""


def _leading_to(files: Sequence[str], occasion: str) -> ListItem:
    """A line that tells an agent when to read other outputs."""
    text = f"- Read {', '.join(map(code_span, files))} {occasion}\n"
    return ListItem(POINTERS, Block("frame", "", text, tuple(files)))


ALL_FOLDERS_ITEM = _leading_to([ALL_FOLDERS], "to find the instructions of a deep folder.")


def item_for(pointer: Pointer, about: str, folder: str, locate: Callable[[Instruction], str]) -> ListItem:
    """The line as it stands in a file in `folder`, all of whose text is for the folder `about`."""
    group, subject = pointer.kind.group, pointer.subject
    if isinstance(subject, Outline):
        summary = _folder_summary(subject)
        ending = f": {summary}" if summary else "."
        return _leading_to([subject.path], f"before working in {code_span(subject.folder + '/')}{ending}")
    if subject.document.is_record:
        text = _record(subject, about, locate(subject), folder)
        follows_body = not {"title", "summary"} <= subject.document.key_lines.keys()
        return ListItem(SECTIONS[group], Block("record", subject.id, text), follows_body)
    words, follows_body = _when_and_why(subject, group, about)
    text = f"- Read {code_span(locate(subject))}{words}\n"
    return ListItem(POINTERS, Block("pointer", subject.id, text), follows_body)


def _when_and_why(subject: Instruction, group: Group, about: str) -> tuple[str, bool]:
    """What a pointer says after the name of its file, and whether that comes from the body."""
    document = subject.document
    has_summary = "summary" in document.key_lines
    is_about_the_whole_file = subject.scope.is_everywhere or (
        group == "more" and subject.scope.folder == about
    )
    contents = _contents(subject) if not has_summary and (subject.parts or is_about_the_whole_file) else ""
    has_only_first_sentence = not has_summary and not contents
    if group == "situations":
        if subject.whens == (document.meta.summary,):  # It names no situation.
            return f": {document.summary}", False
        occasion = _situations(subject)
        if len(occasion) > _TELLING_SITUATION and has_only_first_sentence:
            return f" {occasion}.", False
    elif is_about_the_whole_file:
        # A first sentence seldom says what a whole section is about.
        occasion = "before work that it covers"
        if (
            has_only_first_sentence
            and document.body.starts_with_heading
            and document.summary != document.title
        ):
            occasion += f" ({document.title})"
    else:
        occasion = f"before working on {subject.scope.describe()}"
    return f" {occasion}: {contents or document.summary}", not has_summary


def _contents(section: Instruction) -> str:
    """A sentence that names a section and its subsections; empty if it has fewer than two headings."""
    headings = [heading for each in (section, *section.parts) for heading in each.document.body.headings]
    own_level = headings.pop(0).level if section.document.body.starts_with_heading else 0
    top = max(own_level + 1, min((heading.level for heading in headings), default=0))
    names = [one_line(heading.text) for heading in headings if heading.level <= top]
    names += [part.document.title for part in section.parts if not part.document.body.headings]
    if not names:
        return ""
    return f"{section.document.title}, with {_enumeration(names)}."


def _enumeration(names: Sequence[str]) -> str:
    """The names as words of a sentence. Of too many for one line, the rest are counted."""
    named = list(dict.fromkeys(names))
    if len(named) > _MOST_NAMED_SUBJECTS + 1:
        named[_MOST_NAMED_SUBJECTS:] = [f"{len(named) - _MOST_NAMED_SUBJECTS:,} others that it lists"]
    *others, last = named
    return f"{', '.join(others)} and {last}" if others else last


def _folder_summary(outline: Outline) -> str:
    """The stated summary of a folder's overview or only document; else its documents' topics."""
    documents = [each.document for each in outline.bodies]
    if not documents:
        return ""
    first = documents[0]
    has_overview = paths.name_in_id(first.id) == "overview"
    if first.meta.summary and (has_overview or len(documents) == 1):
        return first.summary
    if has_overview:
        return ""
    folder_names = {paths.name(outline.folder).lower(), outline.folder.replace("/", "-").lower()}
    topics = [each.topic for each in documents if paths.name_in_id(each.id).lower() not in folder_names]
    return listing(dict.fromkeys(topics), 4)


def _situations(instruction: Instruction) -> str:
    return ", or ".join(map(_situation_clause, instruction.whens))


def _situation_clause(when: str) -> str:
    """A `when` as a clause that can follow "Read this file"."""
    text = re.sub(_LEAD_IN, "", one_line(when).rstrip("."))
    lowered = text[:1].lower() + text[1:]
    if re.match(_OPENING, lowered):
        return lowered
    if text[:1].isupper() and not re.match(_CLAUSE, text):
        return f'when your task concerns "{text}"'
    if re.match(_TOPIC, lowered):
        return f"for {lowered}"
    return f"when {lowered}"


def _record(instruction: Instruction, about: str, path: str, folder: str) -> str:
    """The line that lists a decision, a spec or a memory."""
    document, scope = instruction.document, instruction.scope
    conditions = []
    if document.members and document.meta.scope:  # A feature names too many files for one line.
        conditions.append(f"for {listing(map(code_span, document.meta.scope), 3)}")
    elif scope and scope.folder != about:
        conditions.append(f"for {scope.describe()}")
    if instruction.whens:
        conditions.append(_situations(instruction))
    start = f"- {link(document.title, path, folder)}"
    if conditions:
        start += f" ({'; '.join(conditions)})"
    summary = "" if document.summary == document.title else f": {document.summary}"
    if document.type == "memory":
        return _within_one_line(document, start, summary, path, folder) + "\n"
    return f"{start}{summary}\n"


def _within_one_line(memory: Document, start: str, summary: str, path: str, folder: str) -> str:
    """A memory's line loses the end of its summary first, then its conditions and the end of its title."""
    if len(start) > _MEMORY_LINE:
        room = _MEMORY_LINE - len(f"- {link('', path, folder)}") - 8
        title = f"{memory.title[: max(0, room)]}…" if len(memory.title) > room else memory.title
        start = f"- {link(title, path, folder)}"
    if len(start + summary) <= _MEMORY_LINE:
        return start + summary
    room = _MEMORY_LINE - len(start) - 3
    words = one_line(memory.summary[: max(0, room - 4)].rpartition(" ")[0])
    return f"{start}: {words}…" if 0 < len(words) <= room else start


def index_item(group: Group, pages: Sequence[str], hidden: Sequence[Pointer]) -> ListItem:
    """The line that leads to an index. It names the subjects by what no edit of a body changes."""
    names = []
    for subject, _ in hidden:
        if isinstance(subject, Outline):
            names.append(code_span(subject.folder + "/"))
        else:
            names.append(subject.scope.describe() if group == "scoped" else subject.document.topic)
    return _leading_to(pages, f"{_INDEX_LINES[group].format(_enumeration(names))}.")


def notes(instruction: Instruction, folder: str, locate: Callable[[Document], str]) -> str:
    """The relations that a document's text states, a line for each kind."""
    text = ""
    for relation, wording in _NOTES.items():
        targets = dict.fromkeys(edge.target for edge in instruction.notes if edge.relation == relation)
        if targets:
            links = ", ".join(link(each.title, locate(each), folder) for each in targets)
            text += wording.format(links) + "\n"
    return text
