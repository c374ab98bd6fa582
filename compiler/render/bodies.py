"""A document's text as it stands in another file: links rebased, headings shifted, imports inlined."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import NamedTuple

from instructc.compiler.graph.inliners import inliners
from instructc.compiler.graph.instruction import Instruction
from instructc.compiler.graph.project import Project
from instructc.compiler.render import links
from instructc.compiler.source.imports import MARKDOWN, Import
from instructc.compiler.source.skills import is_skill_file
from instructc.schemas.diagnostic import Diagnostic, InputError, Location, warning
from instructc.schemas.document import Document
from instructc.schemas.repo import paths
from instructc.schemas.syntax.inline import code_span, one_line
from instructc.schemas.syntax.markdown import (
    Markdown,
    MarkdownBlock,
    Span,
    mentions_inside,
    shift_headings,
    wikilink_label,
    wikilink_name,
)
from instructc.schemas.syntax.text import Edit, apply_edits
from instructc.targets.agent import Agent

_MOST_IMPORT_HOPS = 4


class Destination(NamedTuple):
    """Where a body is to stand."""

    folder: str
    top_level: int = 1
    """No heading may be higher."""
    importer: Agent | None = None
    """The agent that will follow its imports, if one does."""
    stands_alone: bool = False
    """Whether to inline even what a wider document inlines."""


class _Job(NamedTuple):
    """The rendering of one body for one destination."""

    instruction: Instruction
    destination: Destination
    inlined: set[str]
    """The files whose text is in the body by now."""
    kept: list[str]
    """The files that stay `@path` imports, for the agent to follow."""


class Bodies:
    """Renders the bodies of a project's documents."""

    def __init__(self, project: Project, locate: Callable[[Document], str], faults: list[Diagnostic]) -> None:
        self._project = project
        self._source = project.source
        self._locate = locate
        self._faults = faults
        self._guards_html = any(agent.reader.imports_from_html for agent in self._source.agents)
        self._inliners = {path: set(found) for path, found in inliners(project).items()}

    def render(self, instruction: Instruction, destination: Destination) -> str:
        document = instruction.document
        if document.body.is_plain and not _heading_shift(document.body, destination.top_level):
            return document.body.text
        job, start = _Job(instruction, destination, set(), []), Location(document.path, document.body_line)
        text = self._rewrite(job, start, document.body, destination.top_level)
        return text + "".join(f"\n{_import_of(path, job)}\n" for path in self._beyond_import_depth(job))

    def differs_from_source(self, instruction: Instruction) -> bool:
        """Whether an agent that opened the source file would miss something."""
        document = instruction.document
        if document.meta.template or document.is_record:
            return document.meta.template
        if instruction.notes or instruction.parts or document.path in self._source.imports.of:
            return True
        return not document.body.is_plain and any(
            self._wikilink_target(span, document.at(), []) or self._names_left_out(span, document.at())
            if span.kind == "wikilink"
            else span.kind == "href" and document.pack
            for span in document.body.references
        )

    def _rewrite(self, job: _Job, start: Location, body: Markdown, top_level: int) -> str:
        shift = _heading_shift(body, top_level)
        imports = self._source.imports.of.get(start.path, [])
        edits = list(self._import_edits(job, body, imports, top_level - shift))
        imported = {each.span.start for each in imports}
        for span in body.references:
            if span.start not in imported:
                edits += self._span_edits(job, start, body, span)
        edits += self._end_open_block(start, body)
        text = apply_edits(body.text, edits)
        return shift_headings(Markdown(text), shift) if shift else text

    def _end_open_block(self, start: Location, body: Markdown) -> Iterator[Edit]:
        """Keeps an open fence or comment from running on into the next document."""
        if not re.search(r"```|~~~|<!--", body.text) or not body.blocks:
            return
        last = body.blocks[-1]
        at, begin = Location(start.path, start.line + last.line), body.offsets[last.line]
        if body.open_fence:
            fix = f"Close it with {code_span(body.open_fence)}."
            self._faults.append(warning("unclosed-block", at, "this code fence is never closed", fix))
            yield Edit(len(body.text), len(body.text), f"{body.open_fence}\n")
        elif last.kind == "html_block" and re.match(r"(?s)\s*<!--(?!.*-->)", body.text[begin:]):
            fix = "Close it with `-->`."
            self._faults.append(warning("unclosed-block", at, "this comment is never closed", fix))
            # Escaped, not closed: Claude Code drops the text of a closed comment.
            opening = body.text.index("<!--", begin)
            yield Edit(opening, opening, "\\")

    def _span_edits(self, job: _Job, start: Location, body: Markdown, span: Span) -> Iterator[Edit]:
        at = Location(start.path, start.line + body.line_of(span.start))
        if span.kind == "href":
            yield Edit(span.start, span.end, self._href(job, span.text, at))
        elif span.kind == "wikilink":
            target, label = self._wikilink_target(span, at, self._faults), wikilink_label(span)
            if target:
                link = links.link(label, self._locate(target), job.destination.folder)
                yield Edit(span.start, span.end, link)
            elif self._names_left_out(span, at):
                yield Edit(span.start, span.end, f"*{one_line(label)}*")
        else:
            yield from (_as_code(body, word, word.text) for word in self._false_imports(job, at, body, span))

    def _href(self, job: _Job, href: str, at: Location) -> str:
        tree, pack, base = self._source.tree, self._source.pack_at(at.path), paths.parent(at.path)
        if pack and links.leaves(href, base, paths.pack_folder(pack)):
            message = f"this link leads out of the pack {pack}, so it is cut"
            fix = "Link to a file of the pack, or to a URL."
            self._faults.append(warning("outside-pack", at, message, fix))
            return "#"
        is_in_skill = job.instruction.document.skill and is_skill_file(at.path)
        if is_in_skill and paths.within(links.target_of(href, base) or "", base):
            return href  # The files of a skill move with it.
        if tree.home:
            return links.from_anywhere(tree, href, base)
        return links.rebase(href, base if pack else links.base_of(tree, href, base), job.destination.folder)

    def _false_imports(self, job: _Job, at: Location, body: Markdown, span: Span) -> list[Span]:
        """The `@words` of a span that an agent could take for imports. Of a pack, none is left to chance."""
        is_of_pack = self._source.pack_at(at.path)
        # No agent expands one in a skill. What it does in a prompt depends on the agent's format.
        is_harmless = job.instruction.document.is_called_by_name or (
            (span.in_html or span.kind == "comment") and not self._guards_html
        )
        if span.kind == "code" or (is_harmless and not is_of_pack):
            return []
        if span.kind == "comment":
            return mentions_inside(span)
        importer = None if is_of_pack else job.destination.importer
        if span.text.startswith("@~/") and importer and importer.reader.can_import(span.text):
            return []  # The author means this personal file.
        starts_a_word = not body.text[span.start - 1 : span.start].strip()
        return [span] if starts_a_word or "." in span.text or "/" in span.text else []

    def _wikilink_target(self, span: Span, at: Location, faults: list[Diagnostic]) -> Document | None:
        """The live document that a `[[wikilink]]` names, or its successor."""
        try:
            target = self._source.ids.find(wikilink_name(span), at)
        except InputError as fault:
            faults.append(fault.diagnostic)
            return None
        target = target and self._project.successors.get(target.id, target)
        if target and target.id not in self._project.live:
            message = f"{span.text} names {target.id}, which is {target.status}, so it stays text"
            fix = "Remove the link, or make that document live."
            faults.append(warning("dead-relation", at, message, fix))
            return None
        return target

    def _names_left_out(self, wikilink: Span, at: Location) -> bool:
        """Whether a pack links to a document that the repository does not take."""
        if not self._source.pack_at(at.path):
            return False
        try:
            return self._source.left_out.find(wikilink_name(wikilink), at) is not None
        except InputError:  # It could mean several of them.
            return True

    def _import_edits(self, job: _Job, body: Markdown, imports: list[Import], top: int) -> Iterator[Edit]:
        """`top` is the level for an import above all headings. The body's own shift comes afterwards."""

        def block_of(each: Import) -> MarkdownBlock:
            line = body.line_of(each.span.start)
            return body.blocks[bisect_right(body.blocks, line, key=lambda block: block.line) - 1]

        for block, in_block in groupby(imports, block_of):
            above = [heading.level + 1 for heading in body.headings if heading.line <= block.line]
            yield from self._inline_at_block(job, body, list(in_block), block, above[-1] if above else top)

    def _inline_at_block(
        self, job: _Job, body: Markdown, imports: list[Import], block: MarkdownBlock, level: int
    ) -> Iterator[Edit]:
        """Puts the imported texts after their Markdown block, or in its place if it holds only imports."""
        begin = body.offsets[block.line]
        end = begin + len(body.text[begin : body.offsets[block.end_line]].rstrip())
        texts = [self._inlined_text(job, each.path, level) for each in imports]
        mentions = [self._mention_edit(job, body, each) for each in imports]
        removals = [Edit(each.span.start - begin, each.span.end - begin, "") for each in imports]
        holds_only_imports = not apply_edits(body.text[begin:end], removals).strip()
        if holds_only_imports and any(texts):
            replacements = [text or f"{edit.text}\n" for text, edit in zip(texts, mentions, strict=True)]
            yield Edit(begin, end, "\n".join(replacements).rstrip("\n"))
        else:
            yield from mentions
            yield Edit(end, end, "".join(f"\n\n{text.rstrip()}" for text in texts if text))
        if any(texts) and body.text[end : end + 2] not in ("\n", "\n\n"):
            yield Edit(end, end, "\n")

    def _keeps_import(self, job: _Job, path: str) -> bool:
        """Whether the import stays one, because the agent would follow it just as we do."""
        importer, imports = job.destination.importer, self._source.imports
        if importer is None or self._source.tree.home or not self._must_deliver(job, path):
            return False
        reached = [path, *(each.path for each in self._project.graph.imported_by(path))]
        return all(importer.reader.can_import(file) and imports.is_verbatim(file) for file in reached)

    def _must_deliver(self, job: _Job, path: str) -> bool:
        """Whether it falls to this body, and not to a wider document, to deliver an imported file."""
        is_ours = job.destination.stands_alone or job.instruction in self._inliners.get(path, ())
        return is_ours and path in self._source.imports.files

    def _mention_edit(self, job: _Job, body: Markdown, each: Import) -> Edit:
        """Rewrites an `@path` as an import from the destination, or else as code."""
        if self._keeps_import(job, each.path):
            job.kept.append(each.path)
            return Edit(each.span.start, each.span.end, _import_of(each.path, job))
        return _as_code(body, each.span, links.for_reader(self._source.tree, each.path))

    def _inlined_text(self, job: _Job, path: str, top_level: int) -> str:
        """The text to put in place of an import, or "" if none is needed."""
        if path in job.inlined or not self._must_deliver(job, path) or self._keeps_import(job, path):
            return ""
        job.inlined.add(path)
        file = self._source.imports.files[path]
        if paths.extension(path) in MARKDOWN:
            return self._rewrite(job, Location(path), file, top_level)
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", file.text))])
        language = paths.extension(path) if paths.extension(path).isalnum() else ""
        name = code_span(links.for_reader(self._source.tree, path))
        return f"{name}:\n\n{fence}{language}\n{file.text.rstrip()}\n{fence}\n"

    def _beyond_import_depth(self, job: _Job) -> Iterator[str]:
        """The files that the kept imports would not reach, walked depth first as the agent does."""
        limits = job.destination.importer.limits if job.destination.importer else {}
        most_hops = min(limits.get("import_depth", _MOST_IMPORT_HOPS), _MOST_IMPORT_HOPS)
        starts, loaded = list(job.kept), set[str]()

        def follow(path: str, hop: int) -> None:
            if hop > most_hops:
                starts.append(path)
            elif path not in loaded:
                loaded.add(path)
                for each in self._source.imports.of.get(path, ()):
                    follow(each.path, hop + 1)

        for number, path in enumerate(starts):
            if number >= len(job.kept) and path not in loaded:
                yield path
            follow(path, 1)


def _heading_shift(body: Markdown, top_level: int) -> int:
    """By how many levels the headings must move down, so that none is above `top_level`."""
    if top_level <= 1 or not body.headings:
        return 0
    return max(0, top_level - min(body.headings).level)


def _import_of(path: str, job: _Job) -> str:
    relative = paths.relative(path, job.destination.folder).replace(" ", "\\ ")
    return f"@{relative}" if relative.startswith("../") else f"@./{relative}"


def _as_code(body: Markdown, span: Span, text: str) -> Edit:
    """Replaces a span by `text` as code, apart from a neighbouring code span with which it would merge."""
    code = code_span(text)
    if body.text.endswith("`", 0, span.start):
        code = f" {code}"
    if body.text.startswith("`", span.end):
        code = f"{code} "
    return Edit(span.start, span.end, code)
