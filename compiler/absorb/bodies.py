"""Turns an edit of a rendered body into edits of its source."""

import re
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher

from instructc.compiler.render.links import rebase_all
from instructc.compiler.source.skills import is_skill_file
from instructc.schemas import paths
from instructc.schemas.document import Document
from instructc.schemas.markdown import Markdown, code_span, mentioned_path, shift_headings
from instructc.schemas.text import Edit, split_lines


class NotInSource(Exception):
    """The edited lines come from an imported file."""


def source_edits(document: Document, rendered: str, edited: str, folder: str) -> Iterator[Edit]:
    """`rendered` is all or a part of the body, as it stood in a file in `folder`. Raises NotInSource."""
    body = document.body
    levels = {heading.text: heading.level for heading in reversed(body.headings)}
    shift = next((h.level - levels[h.text] for h in Markdown(rendered).headings if h.text in levels), 0)
    labels = {span.text[2:-2].rpartition("|")[2]: span.text for span in body.spans if span.kind == "wikilink"}
    made = re.finditer(r"\[([^\[\]]+)\]\([^()\s]*\.md\)", rendered)
    wikilinks = {link[0]: labels[link[1]] for link in made if link[1] in labels}
    old, new = (_restored(text, folder, document, shift, wikilinks) for text in (rendered, edited))
    places = _places([_loose(line) for line in old], [_loose(line) for line in body.lines])
    matcher = SequenceMatcher(None, [line.rstrip() for line in old], [line.rstrip() for line in new], False)
    for action, start, end, first, last in matcher.get_opcodes():
        if action == "equal":
            continue
        if start == end == len(old) and start - 1 not in places:
            span = len(body.lines), len(body.lines)
        elif start == end and (start - 1 in places or start in places):
            span = (places[start - 1] + 1,) * 2 if start - 1 in places else (places[start],) * 2
        elif start < end and all(line in places for line in range(start, end)):
            span = places[start], places[end - 1] + 1
        else:
            raise NotInSource
        underlined = (h.end_line for h in body.headings if shift and span[0] <= h.line < span[1])
        begin, stop = body.offsets[span[0]], body.offsets[max(span[1], *underlined, 0)]
        text = "".join(new[first:last])
        for mention in (each for each in body.spans if each.kind == "mention" and begin <= each.start < stop):
            forms = "|".join(re.escape(code_span(form)) for form in (mention.text, mentioned_path(mention)))
            text = re.sub(forms, mention.text.replace("\\", "\\\\"), text, count=1)
        yield Edit(begin, stop, text)


def _restored(
    text: str, folder: str, document: Document, shift: int, wikilinks: Mapping[str, str]
) -> list[str]:
    for link, wikilink in wikilinks.items():
        text = text.replace(link, wikilink)
    text = rebase_all(text, folder, paths.parent(document.path), with_folder=is_skill_file(document.path))
    return split_lines(shift_headings(Markdown(text), -shift) if shift else text)


def _loose(line: str) -> str:
    """Without what rendering may change in a line."""
    return re.sub(r"\]\([^()]*\)|[`\s@]|^#+", "", line)


def _places(part: list[str], whole: list[str]) -> dict[int, int]:
    """For each line of `part` that stands in `whole`, where."""
    for start in (at for at, line in enumerate(whole) if part and line == part[0]):
        if whole[start : start + len(part)] == part:
            return {offset: start + offset for offset in range(len(part))}
    blocks = SequenceMatcher(None, part, whole, False).get_matching_blocks()
    return {block.a + offset: block.b + offset for block in blocks for offset in range(block.size)}
