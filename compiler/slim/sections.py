"""The text at launch as a tree of sections: documents, their headings, and their `part_of` subsections."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

from instructc.compiler.delivery.deliveries import Deliveries
from instructc.compiler.graph.instruction import Instruction
from instructc.compiler.plan.plan import Plan
from instructc.compiler.render import links
from instructc.schemas.document import Document
from instructc.schemas.repo import paths
from instructc.schemas.syntax.inline import one_line
from instructc.schemas.syntax.markdown import Heading, Markdown, wikilink_name


@dataclass(eq=False)
class LaunchSection:
    """A document, or one heading of it, with all that stands under it."""

    instruction: Instruction
    file: str
    """The output that holds it."""
    readers: frozenset[str]
    """The agents that load it at launch."""
    heading: Heading | None
    lines: dict[int, str]
    """Its own, up to the next heading, by their numbers in the body. Dropping a repeat changes them."""
    parent: "LaunchSection | None" = None
    children: list["LaunchSection"] = field(default_factory=list)
    imported: str = ""
    """The text that its imports, and no others, bring along."""
    has_imports: bool = False
    pinned_by: str = ""
    """Why neither it nor any section above it may move or change."""
    can_leave: bool = True
    """Whether the source can say that it moves as a whole."""
    is_referred_to: bool = False
    """Whether its file must stay, for a link, a relation or a key that only it has."""
    stands_for: list["LaunchSection"] = field(default_factory=list)
    """The sections that lost a repeat of its text."""

    @property
    def document(self) -> Document:
        return self.instruction.document

    @property
    def is_document(self) -> bool:
        return self.parent is None or self.parent.instruction is not self.instruction

    @property
    def top(self) -> "LaunchSection":
        """The section that is its whole document."""
        return next(each for each in (self, *self.ancestors()) if each.is_document)

    @cached_property
    def title(self) -> str:
        if self.heading:
            return one_line(self.heading.text)
        return self.document.topic

    @property
    def text(self) -> str:
        return "".join(self.lines.values())

    @property
    def body(self) -> Markdown:
        """Its own text, without the heading."""
        start = self.heading.end_line if self.heading else 0
        return Markdown("".join(line for number, line in self.lines.items() if number >= start))

    def walk(self) -> Iterator["LaunchSection"]:
        """Itself and all below it, in reading order."""
        yield self
        for child in self.children:
            yield from child.walk()

    def ancestors(self) -> Iterator["LaunchSection"]:
        """The sections above it, the nearest first."""
        section = self.parent
        while section:
            yield section
            section = section.parent


def can_be_cut(document: Document) -> bool:
    """Whether each piece of its body means the same alone: not in a template, nor with reference links."""
    has_definitions = "]:" in document.body.text and document.body.definitions
    return not document.meta.template and not has_definitions


def launch_sections(plan: Plan, built: Deliveries) -> list[LaunchSection]:
    """The outermost sections of the text that applies everywhere, in reading order."""
    reader = _SectionReader(plan, built)
    project = plan.project
    everywhere = [each for each in project.instructions if each.scope.is_everywhere]
    documents = {}
    for instruction in project.in_order(everywhere):
        if section := reader.read(instruction):
            documents[instruction] = section
    for instruction, section in documents.items():
        parent = documents.get(instruction.parent) if instruction.parent else None
        if parent:
            section.parent = parent
            parent.children.append(section)
            if instruction.carrier is None or instruction.document.meta.scope:
                for above in section.ancestors():  # This part would not travel with them.
                    above.can_leave = False
    tops = [section for section in documents.values() if section.parent is None]
    for section, following in pairwise(tops):
        # A document without `part_of` that starts with a subheading would be left under another heading.
        if section.heading and following.heading and following.heading.level > max(2, section.heading.level):
            section.can_leave = False
    return tops


class _SectionReader:
    """Cuts documents at their headings."""

    def __init__(self, plan: Plan, built: Deliveries) -> None:
        self._built = built
        self._project = plan.project
        self._source = plan.project.source
        self._importers = Counter(each.path for found in self._source.imports.of.values() for each in found)
        self._linked = set(self._linked_paths())

    def read(self, instruction: Instruction) -> LaunchSection | None:
        """None if no agent gets its text at launch."""
        document = instruction.document
        rows = {each.name: self._built.overview(each).by_id[document.id] for each in self._source.agents}
        files = {name: row.file or "" for name, row in rows.items() if row.arrives == "launch"}
        if not files:
            return None
        body, pinned_by = document.body, self._pinned_by(instruction)
        headings = list(body.headings)
        if not can_be_cut(document):
            headings = headings[:1] if body.starts_with_heading else []
        lines = [*body.lines, "\n"]  # A blank line parts it from the next document.

        def section_from(heading: Heading | None, start: int, end: int) -> LaunchSection:
            own = {number: lines[number] for number in range(start, end)}
            section = LaunchSection(instruction, min(files.values()), frozenset(files), heading, own)
            section.pinned_by = pinned_by
            self._add_imports(section)
            return section

        has_title = body.starts_with_heading and all(each.level > headings[0].level for each in headings[1:])
        title = headings.pop(0) if has_title else None
        starts = [*(heading.line for heading in headings), len(lines)]
        top = section_from(title, 0, starts[0])
        top.is_referred_to = self._is_referred_to(instruction)
        last = top
        for heading, end in zip(headings, starts[1:], strict=True):
            section = section_from(heading, heading.line, end)
            section.parent = next(each for each in (last, *last.ancestors()) if _holds(each, heading))
            section.parent.children.append(section)
            last = section
        if document.is_in_place:  # The file stays, and so does each import, for the agents that follow it.
            for section in top.walk():
                spans = (span for each in section.walk() for span in each.body.references)
                section.can_leave = section is not top and not any(span.kind == "mention" for span in spans)
        elif not top.lines:  # Only a row of headings: no title could name it, and its file cannot be empty.
            top.can_leave = False
            top.children[0].can_leave = not top.is_referred_to and not instruction.parts
        return top

    def _pinned_by(self, instruction: Instruction) -> str:
        document = instruction.document
        if document.pack:
            return f"part of the pack {document.pack}"
        if instruction.priority == "must":
            return "`priority: must`"
        if instruction.required_by:
            return "required by another document"
        if document.meta.enforce:
            return "the reason for an `enforce`"
        if document.is_in_place and document.type == "guide":
            return ""
        is_linked = self._source.tree.resolve(document.path) != document.path
        if is_linked or not paths.within(document.path, paths.SOURCE):
            return "kept outside the source tree"
        return ""

    def _add_imports(self, section: LaunchSection) -> None:
        document = section.document
        for each in self._source.imports.of.get(document.path, ()):
            if document.body.line_of(each.span.start) not in section.lines:
                continue
            section.has_imports = True
            for path in (each.path, *(inner.path for inner in self._project.graph.imported_by(each.path))):
                if self._importers[path] == 1 and path in self._source.imports.files:
                    section.imported += self._source.imports.files[path].text

    def _is_referred_to(self, instruction: Instruction) -> bool:
        document, graph = instruction.document, self._project.graph
        if document.is_in_place or self._linked & {document.path, paths.name_in_id(document.id)}:
            return True
        if document.meta.template or document.meta.metadata or document.meta.id:
            return True
        travellers = {part.document for part in (instruction.carrier or instruction).parts}
        for edge in graph.relations_to(document):
            if edge.relation != "part_of" or edge.source not in travellers:
                return True
        return any(edge.relation != "part_of" for edge in graph.relations_from(document))

    def _linked_paths(self) -> Iterator[str]:
        """The path behind each link of a document, and the last name in each `[[link]]`."""
        for document in self._source.documents:
            for span in document.body.references:
                if span.kind == "href":
                    yield links.target_of(span.text, paths.parent(document.path)) or ""
                    yield links.target_of(span.text, "") or ""
                elif span.kind == "wikilink":
                    yield paths.name(wikilink_name(span))


def _holds(section: LaunchSection, heading: Heading) -> bool:
    return section.parent is None or (section.heading is not None and section.heading.level < heading.level)
