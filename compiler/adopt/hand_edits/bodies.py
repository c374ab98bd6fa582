"""Turns an edit of a rendered body into edits of its source."""

import re
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher

from instructc.compiler.plan.prompts import PlannedPrompt
from instructc.compiler.render.defusing import defused
from instructc.compiler.render.links import rebase, rebase_all, with_links
from instructc.compiler.source.skills import is_skill_file
from instructc.schemas.document import Document
from instructc.schemas.output import MarkdownOutput
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.inline import code_span
from instructc.schemas.syntax.markdown import Markdown, mentioned_path, shift_headings, wikilink_label
from instructc.schemas.syntax.text import Edit, split_lines, trim
from instructc.targets.prompts import PromptFile


class NotInSource(Exception):
    """The edited lines come from an imported file."""


def source_edits(document: Document, rendered: str, edited: str, folder: str) -> Iterator[Edit]:
    """The edits of a document's body that turn `rendered` into `edited`. Raises NotInSource.

    `rendered` is all or a part of the body, as it stood in a file in `folder`.
    """
    body = document.body
    shift = _heading_shift(body, rendered)
    wikilinks = _rendered_wikilinks(body, rendered)
    old, new = (_as_source_lines(text, folder, document, shift, wikilinks) for text in (rendered, edited))
    places = _places([_without_markup(line) for line in old], [_without_markup(line) for line in body.lines])
    mentions = [span for span in body.spans if span.kind == "mention"]
    # A shifted heading was rendered without its underline.
    ends = {heading.line + 1: heading.end_line for heading in body.headings if shift}
    diff = SequenceMatcher(a=[line.rstrip() for line in old], b=[line.rstrip() for line in new])
    for action, old_start, old_end, start, end in diff.get_opcodes():
        if action == "equal":
            continue
        lines = _source_lines(range(old_start, old_end), places, len(old), len(body.lines))
        begin = body.offsets[lines.start]
        stop = body.offsets[ends.get(lines.stop, lines.stop)] if lines else begin
        text = "".join(new[start:end])
        for mention in (each for each in mentions if begin <= each.start < stop):
            forms = "|".join(re.escape(code_span(form)) for form in (mention.text, mentioned_path(mention)))
            text = re.sub(forms, mention.text.replace("\\", "\\\\"), text, count=1)
        yield Edit(begin, stop, text)


def prompt_edits(
    tree: Tree, file: PlannedPrompt, built: MarkdownOutput, old: PromptFile, new: PromptFile
) -> list[Edit]:
    """For a subagent or a command. Raises NotInSource if the text of other documents was edited."""
    own_block = next(block for block in built.blocks if block.role == "body")
    own_text = "".join(split_lines(old.body)[: own_block.text.count("\n")])
    appendix = old.body.removeprefix(own_text)
    if appendix not in new.body:
        raise NotInSource
    texts = [own_text, trim(new.body.replace(appendix, "", 1))]
    document = file.instruction.document
    if not file.keeps_syntax:
        for change in reversed(defused(document.body.text, file.format, tree)[1]):
            texts = [text.replace(change.as_text, change.written) for text in texts]
    return list(source_edits(document, texts[0], texts[1], ""))


def _heading_shift(body: Markdown, rendered: str) -> int:
    """By how many levels rendering moved the body's headings down."""
    levels = {heading.text: heading.level for heading in reversed(body.headings)}
    for heading in Markdown(rendered).headings:
        if heading.text in levels:
            return heading.level - levels[heading.text]
    return 0


def _rendered_wikilinks(body: Markdown, rendered: str) -> dict[str, str]:
    """Each link that rendering made of a wikilink, and that wikilink."""
    labels = {wikilink_label(span): span.text for span in body.spans if span.kind == "wikilink"}
    links = re.finditer(r"\[([^\[\]]+)\]\([^()\s]*\.md\)", rendered)
    return {link[0]: labels[link[1]] for link in links if link[1] in labels}


def _source_lines(lines: range, places: Mapping[int, int], rendered_length: int, source_length: int) -> range:
    """The source's lines for some rendered lines; for an insertion, an empty range. Raises NotInSource."""
    if lines:
        if not all(line in places for line in lines):
            raise NotInSource
        return range(places[lines[0]], places[lines[-1]] + 1)
    if lines.start - 1 in places:
        at = places[lines.start - 1] + 1
    elif lines.start == rendered_length:
        at = source_length
    elif lines.start in places:
        at = places[lines.start]
    else:
        raise NotInSource
    return range(at, at)


def moved_back(text: str, rendered: str, folder: str, origin: str) -> str:
    """Text that was moved to a file in `folder`, as it would stand where it was `rendered`, in `origin`."""
    old, new = Markdown(rendered), Markdown(text)
    # A link that was pasted as it was still means what it did.
    pasted = {span.text for span in old.spans if span.kind == "href"}
    text = with_links(text, lambda href: href if href in pasted else rebase(href, folder, origin))
    if old.headings and new.headings and old.headings[0].level != new.headings[0].level:
        return shift_headings(Markdown(text), old.headings[0].level - new.headings[0].level)
    return text


def _as_source_lines(
    text: str, folder: str, document: Document, shift: int, wikilinks: Mapping[str, str]
) -> list[str]:
    """The lines of a rendered text, with its links and headings as the source would have them."""
    for link, wikilink in wikilinks.items():
        text = text.replace(link, wikilink)
    text = rebase_all(text, folder, paths.parent(document.path), with_folder=is_skill_file(document.path))
    if shift:
        text = shift_headings(Markdown(text), -shift)
    return split_lines(text)


def _without_markup(line: str) -> str:
    """A line without what rendering may change in it."""
    return re.sub(r"\]\([^()]*\)|[`\s@]|^#+", "", line)


def _places(part: list[str], whole: list[str]) -> dict[int, int]:
    """For each line of `part` that stands in `whole`, where."""
    text = "\n".join(["", *whole, ""])
    found = text.find("\n".join(["", *part, ""]))
    if found < 0:
        runs = SequenceMatcher(a=part, b=whole).get_matching_blocks()
        return {run.a + offset: run.b + offset for run in runs for offset in range(run.size)}
    start = text.count("\n", 0, found)
    return {offset: start + offset for offset in range(len(part))}
