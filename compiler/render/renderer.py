"""Turns planned files into outputs."""

from collections.abc import Iterator, Sequence
from functools import cache, partial

from instructc.compiler.graph.instruction import Instruction
from instructc.compiler.graph.project import Project
from instructc.compiler.plan.files import (
    ALL_FOLDERS,
    Group,
    Outline,
    PlannedFile,
    Pointer,
    StepDown,
)
from instructc.compiler.plan.plan import Plan
from instructc.compiler.render import links, parts, wording
from instructc.compiler.render.bodies import Bodies, Destination
from instructc.compiler.render.headings import headed
from instructc.compiler.render.pages import Blocks, Head, Page
from instructc.compiler.render.templates import Templates
from instructc.compiler.render.wording import ListItem
from instructc.compiler.source.lines import SHORTEST_REPEAT
from instructc.schemas.diagnostic import Diagnostic, InputError, Location, error, warning
from instructc.schemas.document import Document
from instructc.schemas.output import (
    BANNER,
    Block,
    FileOutput,
    LinkOutput,
    MarkdownOutput,
    Output,
    banner_of_copy,
    blocks_of,
)
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Symlink
from instructc.schemas.syntax.inline import code_span, one_line
from instructc.schemas.syntax.markdown import Markdown
from instructc.schemas.syntax.marked_block import cut_at_markers
from instructc.targets import templates
from instructc.targets.budget import Budget
from instructc.targets.emitters import Header, Rules, Trigger

_SECTION_ORDER = {group: index for index, group in enumerate(wording.SECTIONS)}
_BANNER_ALONE = Head()


class Renderer:
    """It also measures for the planner, and keeps what it made then. Raises InputError."""

    def __init__(self, project: Project, faults: list[Diagnostic]) -> None:
        self._project = project
        self._faults = faults
        self._config = project.source.config
        self._tree = project.source.tree
        self._in_place = project.source.in_place.found
        self._templates = Templates(self._tree, self._config.vars, faults)
        self._bodies = Bodies(project, self._link_target, faults)
        self._linked_templates: dict[Instruction, None] = {}
        # Fitting measures a file many times over, and several agents have rule files with the same text.
        self._passage = cache(self._make_passage)
        self._passages = cache(self._make_passages)
        self._item = cache(partial(wording.item_for, locate=self._named_target))
        self._index_item = cache(wording.index_item)
        self._header = cache(_header)
        self.parts = cache(self._make_parts)

    def outputs(self, plan: Plan) -> list[Output]:
        found: list[Output] = []
        for file in plan.files.values():
            found += self.parts(file) if file.outline.trigger else [self.whole(file)]
            found += self._indexes(file)
        for folder, skill in plan.skills.items():
            found += self._skill(folder, skill)
        if plan.prompts:
            from instructc.compiler.render import prompts  # Deferred: many trees have none.

            found += prompts.outputs(plan, self._passage, self._faults)
        for agent in self._project.source.agents:
            if agent.ignore_file and not self._tree.home:
                found += agent.ignore_file.outputs(self._tree, found)
        return [*found, *self._body_pages(found)]

    def whole(self, file: PlannedFile) -> Output:
        outline = file.outline
        if outline.entry and outline.entry.link:
            target = paths.join(paths.parent(outline.path), outline.entry.link)
            link = Symlink(outline.entry.link, outline.entry.is_optional)
            return LinkOutput(outline.path, link, target in self._in_place)
        page = self._page(file, outline.path)
        if outline.path in self._in_place:
            return self._in_a_persons_file(outline.path, page)
        return self._output(outline.path, page, self._head(file))

    def text_freed_by(self, step: StepDown) -> str:
        destination = Destination(paths.parent(step.outline.path), 2)
        section = (step.instruction, *step.instruction.parts)
        return "".join([self._bodies.render(each, destination) + "\n" for each in section])

    def for_hook(self, instruction: Instruction) -> str:
        """A section with its parts, or a record's line, with links that start at the root."""
        if instruction.document.is_record:
            return self._item(Pointer.to(instruction, "scoped"), "", "").block.text
        return "\n".join(block.text for block in self._passages((instruction,), Destination(""), ""))

    def pointer_target(self, instruction: Instruction) -> str:
        """The file that a pointer tells an agent to read."""
        if self._bodies.differs_from_source(instruction):
            return f"{paths.GENERATED}/pages/{paths.id_as_path(instruction.id)}.md"
        return instruction.document.path

    def _output(self, path: str, page: Page, head: Head = _BANNER_ALONE) -> MarkdownOutput:
        return head.above(self._templates.lay_out(page, path), path)

    def _in_a_persons_file(self, path: str, page: Page) -> MarkdownOutput:
        """Raises InputError."""
        marked = cut_at_markers(self._tree.read_leniently(path), path)
        if marked.inside is None and Markdown(marked.before).open_fence:
            at = Location(path, Markdown(marked.before).blocks[-1].line + 1)
            message = "this code fence is never closed, so it would take in the text that instructc adds"
            raise InputError(error("broken-block", at, message, "Close it."))
        blocks = self._templates.lay_out(page, path)
        for block in (each for each in blocks if each.role == "body" and len(each.text) > SHORTEST_REPEAT):
            start = marked.own.find(block.text.strip())
            if start >= 0:
                at = Location(path, marked.own.count("\n", 0, start) + 1)
                message = f"{path} has the text of {block.id} outside instructc's block too"
                fix = "Remove it here, or remove that document."
                self._faults.append(warning("loaded-twice", at, message, fix))
        ours = "".join(block.text for block in blocks)
        return MarkdownOutput(path, marked.holding(ours), blocks, ours)

    def _make_parts(self, rule: PlannedFile) -> list[Output]:
        outline, agent = rule.outline, rule.outline.agent
        assert agent and agent.rules
        page, head, suffix = self._page(rule, outline.path), self._head(rule), agent.rules.files.suffix

        def output(part: Page, number: int) -> MarkdownOutput:
            path = f"{outline.path.removesuffix(suffix)}.part{number}{suffix}" if number > 1 else outline.path
            return self._output(path, part, head)

        def exceeded(file: MarkdownOutput) -> list[Budget]:
            return [budget for budget in agent.rule_budgets(file.path, file.text) if budget.is_over]

        whole = output(page, 1)
        budgets = exceeded(whole)
        if not budgets:
            return [whole]
        topic = outline.bodies[0].document.topic if len(outline.bodies) == 1 else page.title or "Instructions"
        pages = parts.split(page, topic, lambda part, number: not exceeded(output(part, number)), budgets[0])
        return [output(part, number) for number, part in enumerate(pages, 1)]

    def _indexes(self, file: PlannedFile) -> Iterator[Output]:
        for group in file.folded:
            for path, pointers in file.index_pages(group).items():
                yield self._index(path, group, file.outline, pointers)
        if file.all_folders:
            yield self._index(ALL_FOLDERS, "folders", file.outline, file.all_folders)

    def _index(self, path: str, group: Group, outline: Outline, pointers: Sequence[Pointer]) -> Output:
        items = self._items(pointers, outline, paths.parent(path))
        return self._output(path, Page(templates.INDEX, wording.INDEX_TITLES[group], items=tuple(items)))

    def _skill(self, folder: str, instruction: Instruction) -> Iterator[Output]:
        from instructc.compiler.render.defusing import with_escaped_arguments  # Deferred: slow to import.

        skill = instruction.document.skill
        assert skill
        blocks = self._passage(instruction, Destination(folder))
        if self._escapes_arguments(paths.parent(folder), instruction):
            blocks = tuple(each._replace(text=with_escaped_arguments(each.text, skill)) for each in blocks)
        page, head = Page(templates.RULE, blocks=blocks), Head(f"---\n{skill.header}---\n")
        yield self._output(f"{folder}/{paths.SKILL_MD}", page, head)
        for name, content in skill.files.items():
            yield FileOutput(f"{folder}/{name}", content)

    def _escapes_arguments(self, top: str, skill: Instruction) -> bool:
        """Not where a link makes the folder that of other agents too, nor for a skill of that agent alone."""
        return all(
            agent.skills.escapes_arguments and skill.agents != frozenset([agent.name])
            for agent in self._project.audience(skill)
            if top in (agent.skills.folder, self._tree.resolve(agent.skills.folder))
        )

    def _body_pages(self, outputs: Sequence[Output]) -> Iterator[Output]:
        """The rendered bodies that these outputs point at, and of the templates that any text links to."""
        blocks = (block for output in outputs for block in blocks_of(output))
        ids = sorted({block.id for block in blocks if block.role in ("pointer", "record")})
        pointed_at = [self._project.live[id] for id in ids]
        due = dict.fromkeys(filter(self._bodies.differs_from_source, pointed_at)) | self._linked_templates
        done: set[Instruction] = set()
        while due:
            yield from map(self._body_page, due)
            done.update(due)
            due = dict.fromkeys(each for each in self._linked_templates if each not in done)

    def _body_page(self, instruction: Instruction) -> Output:
        path = self.pointer_target(instruction)
        place = Destination(paths.parent(path), stands_alone=True)
        blocks = self._passage(instruction, place)
        if instruction.parts:
            blocks = self._passages((instruction,), place, "")
        return self._output(path, Page(templates.RULE, blocks=blocks))

    def _link_target(self, document: Document) -> str:
        """A link can do with the source file, unless that is a template."""
        if not document.meta.template:
            return links.for_reader(self._tree, document.path)
        instruction = self._project.live[document.id]
        self._linked_templates[instruction] = None
        return self._named_target(instruction)

    def _named_target(self, instruction: Instruction) -> str:
        return links.for_reader(self._tree, self.pointer_target(instruction))

    def _head(self, file: PlannedFile) -> Head:
        trigger, rules = file.outline.trigger, file.outline.rules
        if not (trigger and rules):
            return _BANNER_ALONE
        is_copy = file.bodies and file.bodies[0].document.is_in_place
        banner = banner_of_copy(file.bodies[0].document.path) if is_copy else BANNER
        return Head(self._header(rules, trigger).text, banner, rules.title_first)

    def _page(self, file: PlannedFile, path: str) -> Page:
        """`path` is not the file's own where another file copies it."""
        outline, folder = file.outline, paths.parent(path)
        title = self._title(outline, file.bodies)
        top_level = 2 if title or outline.entry or path in self._in_place else 1
        start = Destination(folder, top_level, outline.agent if outline.loads_at_launch else None)
        if all(map(_reads_the_same_anywhere, file.bodies)):
            start = Destination("", top_level)  # So that the agents' rule files share the work.
        blocks, items = self._passages(tuple(file.bodies), start, title), tuple(self._items_of(file, folder))
        entry: Blocks = ()
        if file.copy_of:
            entry = self._templates.lay_out(self._page(file.copy_of, path), path)
        elif outline.entry:
            entry = (Block("frame", "", outline.entry.lines),)
        note = ""
        if outline.trigger and outline.rules and not self._header(outline.rules, outline.trigger).is_exact:
            note = f"This applies only to {outline.trigger.scope.describe()}."
        return Page(outline.template, title, blocks, items, entry, note)

    def _items_of(self, file: PlannedFile, folder: str) -> Iterator[ListItem]:
        for group, hidden in file.folded.items():
            pages = tuple(links.for_reader(self._tree, path) for path in file.index_pages(group))
            yield self._index_item(group, pages, tuple(hidden))
        if file.all_folders:
            yield wording.ALL_FOLDERS_ITEM
        if file.pointers:
            pointers = sorted(file.pointers, key=lambda pointer: _SECTION_ORDER[pointer.kind.group])
            yield from self._items(pointers, file.outline, folder)

    def _items(self, pointers: Sequence[Pointer], outline: Outline, folder: str) -> Iterator[ListItem]:
        for pointer in pointers:
            # Only a record's line has a link, which depends on the folder.
            yield self._item(pointer, outline.folder, folder if pointer.is_of_record else "")

    def _title(self, outline: Outline, bodies: Sequence[Instruction]) -> str:
        """The file's first heading; empty where its first document leads it."""
        if outline.path in self._in_place:
            return ""
        if self._config.title and (outline.is_root or (self._tree.home and outline.trigger is None)):
            title = one_line(self._config.title)
            return "" if bodies and _starts_with_title(bodies[0].document.body, title) else title
        needs_title = outline.rules and outline.rules.title_first
        if outline.entry or (outline.agent and not needs_title and not outline.folder):
            return ""
        if bodies and (bodies[0].document.type == "guide" or (len(bodies) == 1 and not outline.is_root)):
            leader = bodies[0].document
            return leader.topic if needs_title and not leader.body.starts_with_heading else ""
        return code_span(outline.folder + "/") if outline.folder else "Instructions for agents"

    def _make_passages(self, sections: Sequence[Instruction], start: Destination, title: str) -> Blocks:
        """The blocks of these sections and their parts, as they follow each other in one file."""
        blocks = []
        for each, heading, level in headed(self._project.with_parts(sections), title, start.top_level):
            if heading:
                blocks.append(Block("note", each.id, heading))
            blocks += self._passage(
                each, Destination(start.folder, level, start.importer, start.stands_alone)
            )
        return tuple(blocks)

    def _make_passage(self, instruction: Instruction, destination: Destination) -> Blocks:
        """One document's body, and the relations that it states."""
        body = self._bodies.render(instruction, destination)
        blocks = [Block("body", instruction.id, body)] if body.strip() else []
        if instruction.notes:
            notes = wording.notes(instruction, destination.folder, self._link_target)
            blocks.append(Block("note", instruction.id, notes))
        return tuple(blocks)


def _reads_the_same_anywhere(section: Instruction) -> bool:
    return section.document.body.is_plain and not (section.notes or section.parts)


def _header(rules: Rules, trigger: Trigger) -> Header:
    return rules.header(trigger)


def _starts_with_title(body: Markdown, title: str) -> bool:
    return body.starts_with_heading and (body.headings[0].level, body.headings[0].text) == (1, title)
