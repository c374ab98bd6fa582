"""Turns planned files into outputs."""

from collections.abc import Iterator, Sequence
from functools import cache

from instructc.compiler.graph.instruction import Instruction
from instructc.compiler.graph.project import Project
from instructc.compiler.plan.files import ALL_FOLDERS, RECORD_GROUPS, Outline, PlannedFile, Pointer, StepDown
from instructc.compiler.plan.measuring import Oversize
from instructc.compiler.plan.plan import Plan
from instructc.compiler.render import links, parts, wording
from instructc.compiler.render.bodies import Bodies, Destination
from instructc.compiler.render.defusing import with_escaped_arguments
from instructc.compiler.render.headings import Headings
from instructc.compiler.render.pages import Page, Passage
from instructc.compiler.render.templates import Templates
from instructc.compiler.render.wording import ListItem
from instructc.compiler.source.lines import SHORTEST_REPEAT
from instructc.schemas.diagnostic import Diagnostic, InputError, Location, error, warning
from instructc.schemas.document import Document
from instructc.schemas.output import (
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
from instructc.targets.agent import Agent
from instructc.targets.budget import Budget
from instructc.targets.emitters import Header, Rules, Trigger

_SECTION_ORDER = {group: index for index, group in enumerate(wording.SECTIONS)}


class Renderer:
    """It also measures for the planner, and keeps what it made then. Raises InputError."""

    def __init__(self, project: Project, faults: list[Diagnostic]) -> None:
        self._project = project
        self._faults = faults
        self._config = project.source.config
        self._in_place = project.source.in_place.found
        self._templates = Templates(project.source.tree, self._config.vars, faults)
        self._bodies = Bodies(project, self._link_target, faults)
        self._linked_templates: dict[Instruction, None] = {}
        self._passages: dict[object, list[Passage]] = {}
        self._items: dict[tuple[Pointer, Outline, str], ListItem] = {}
        self._passage = cache(self._make_passage)
        self._header = cache(_header)
        self._index_item = cache(wording.index_item)
        self._rule_parts: dict[PlannedFile, list[MarkdownOutput]] = {}

    def outputs(self, plan: Plan) -> list[Output]:
        found: list[Output] = []
        for file in plan.files.values():
            found += self._rule_parts.get(file) or [self.whole(file)]
            found += self._indexes(file)
        for folder, skill in plan.skills.items():
            found += self._skill(folder, skill)
        if plan.prompts:
            from instructc.compiler.render import prompts  # Deferred: many trees have none.

            found += prompts.outputs(plan, self._passage, self._faults)
        tree = self._project.source.tree
        for agent in self._project.source.agents:
            if agent.ignore_file and not tree.home:
                found += agent.ignore_file.outputs(tree, found)
        return [*found, *self._body_pages(found)]

    def whole(self, file: PlannedFile) -> Output:
        outline = file.outline
        if outline.entry and outline.entry.link:
            target = paths.join(paths.parent(outline.path), outline.entry.link)
            link = Symlink(outline.entry.link, outline.entry.is_optional)
            return LinkOutput(outline.path, link, target in self._in_place)
        page = self._page(file, outline.path)
        if outline.path in self._in_place:
            return self._in_a_persons_file(page)
        return self._output(page)

    def _in_a_persons_file(self, page: Page) -> MarkdownOutput:
        """Raises InputError."""
        marked = cut_at_markers(self._project.source.tree.read_leniently(page.path), page.path)
        if marked.inside is None and Markdown(marked.before).open_fence:
            at = Location(page.path, Markdown(marked.before).blocks[-1].line + 1)
            message = "this code fence is never closed, so it would take in the text that instructc adds"
            raise InputError(error("broken-block", at, message, "Close it."))
        blocks = tuple(self._templates.lay_out(page))
        for block in blocks:
            if (
                block.role == "body"
                and len(block.text) > SHORTEST_REPEAT
                and block.text.strip() in marked.own
            ):
                at = Location(page.path, marked.own.count("\n", 0, marked.own.index(block.text.strip())) + 1)
                message = f"{page.path} has the text of {block.id} outside instructc's block too"
                self._faults.append(
                    warning("loaded-twice", at, message, "Remove it here, or remove that document.")
                )
        ours = "".join(block.text for block in blocks)
        return MarkdownOutput(page.path, marked.holding(ours), blocks, ours)

    def text_freed_by(self, step: StepDown) -> str:
        destination = Destination(paths.parent(step.outline.path), 2)
        section = (step.instruction, *step.instruction.parts)
        return "".join([self._bodies.render(each, destination) + "\n" for each in section])

    def oversize_in(self, rule: PlannedFile) -> Oversize | None:
        """Cuts a rule file into parts that each fit, unless one block of it is too large."""
        outline, agent = rule.outline, rule.outline.agent
        assert agent and agent.rules
        page = self._page(rule, outline.path)
        whole = self._output(page)
        budget = _exceeded(agent, whole)
        if budget is None:
            self._rule_parts[rule] = [whole]
            return None
        topic = page.title or "Instructions"
        if len(outline.bodies) == 1:
            topic = outline.bodies[0].document.topic

        def fits(part: Page) -> bool:
            return _exceeded(agent, self._output(part)) is None

        try:
            pages = parts.split(
                page, topic, agent.rules.files.suffix, fits, budget.used / max(1, budget.limit)
            )
        except parts.Unsplittable as fault:
            return Oversize(fault.id, budget)
        self._rule_parts[rule] = [self._output(each) for each in pages]
        return None

    def for_hook(self, instruction: Instruction) -> str:
        """A section with its parts, or a record's line, with links that start at the root."""
        if instruction.document.is_record:
            root = Outline(paths.AGENTS_MD, templates.SHARED)
            return self._item(Pointer.to(instruction, "scoped"), root, "").block.text
        passages = self._passages_of([instruction], Destination(""), "")
        return "\n".join(block.text for passage in passages for block in passage.blocks)

    def _output(self, page: Page) -> MarkdownOutput:
        return page.output(self._templates.lay_out(page))

    def _indexes(self, file: PlannedFile) -> Iterator[Output]:
        for group in file.folded:
            for path, pointers in file.index_pages(group).items():
                yield self._index(path, wording.INDEX_TITLES[group], file.outline, pointers)
        if file.all_folders:
            yield self._index(ALL_FOLDERS, wording.INDEX_TITLES["folders"], file.outline, file.all_folders)

    def _index(self, path: str, title: str, outline: Outline, pointers: Sequence[Pointer]) -> Output:
        items = [self._item(pointer, outline, paths.parent(path)) for pointer in pointers]
        return self._output(Page(path, templates.INDEX, title, items=items))

    def _skill(self, folder: str, instruction: Instruction) -> Iterator[Output]:
        skill = instruction.document.skill
        assert skill
        passage = self._passage(instruction, Destination(folder))
        if self._escapes_arguments(paths.parent(folder), instruction):
            blocks = [each._replace(text=with_escaped_arguments(each.text, skill)) for each in passage.blocks]
            passage = passage._replace(blocks=blocks)
        path, header = f"{folder}/{paths.SKILL_MD}", f"---\n{skill.header}---\n"
        yield self._output(Page(path, templates.RULE, passages=[passage], header=header))
        for name, content in skill.files.items():
            yield FileOutput(f"{folder}/{name}", content)

    def _escapes_arguments(self, top: str, skill: Instruction) -> bool:
        """Not where a link makes the folder that of other agents too, nor for a skill of that agent alone."""
        tree = self._project.source.tree
        readers = [
            agent
            for agent in self._project.audience(skill)
            if top in (agent.skills.folder, tree.resolve(agent.skills.folder))
        ]
        return all(
            agent.skills.escapes_arguments and skill.agents != frozenset([agent.name]) for agent in readers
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
        destination = Destination(paths.parent(path), stands_alone=True)
        passages = [self._passage(instruction, destination)]
        if instruction.parts:
            passages = self._passages_of([instruction], destination, "")
        return self._output(Page(path, templates.RULE, passages=passages))

    def _link_target(self, document: Document) -> str:
        """A link can do with the source file, unless that is a template."""
        if not document.meta.template:
            return self._for_reader(document.path)
        instruction = self._project.live[document.id]
        self._linked_templates[instruction] = None
        return self._named_target(instruction)

    def _for_reader(self, path: str) -> str:
        return links.for_reader(self._project.source.tree, path)

    def _named_target(self, instruction: Instruction) -> str:
        return self._for_reader(self.pointer_target(instruction))

    def pointer_target(self, instruction: Instruction) -> str:
        """The file that a pointer tells an agent to read."""
        if self._bodies.differs_from_source(instruction):
            return f"{paths.GENERATED}/pages/{paths.id_as_path(instruction.id)}.md"
        return instruction.document.path

    def _page(self, file: PlannedFile, path: str) -> Page:
        """`path` is not the file's own where another file copies it."""
        outline, folder = file.outline, paths.parent(path)
        title = self._title(outline, file.bodies)
        top_level = 2 if title or outline.entry or path in self._in_place else 1
        importer = outline.agent if outline.loads_at_launch else None
        passages = self._passages_of(file.bodies, Destination(folder, top_level, importer), title)
        items = self._items_of(file, folder)
        if outline.trigger is None:
            return Page(path, outline.template, title, passages, items, self._entry_of(file, path))
        assert outline.agent and outline.agent.rules
        rules = outline.agent.rules
        header = self._header(rules, outline.trigger)
        note = ""
        if not header.is_exact:
            note = f"This applies only to {outline.trigger.scope.describe()}."
        page = Page(path, outline.template, title, passages, items, (), note, header.text, rules.title_first)
        if file.bodies and file.bodies[0].document.is_in_place:
            return page._replace(banner=banner_of_copy(file.bodies[0].document.path))
        return page

    def _entry_of(self, file: PlannedFile, path: str) -> Sequence[Block]:
        if file.copy_of:
            return self._output(self._page(file.copy_of, path)).blocks
        if file.outline.entry:
            return [Block("frame", "", file.outline.entry.lines)]
        return ()

    def _items_of(self, file: PlannedFile, folder: str) -> list[ListItem]:
        items: list[ListItem] = []
        if not (file.folded or file.all_folders or file.pointers):
            return items
        for group, hidden in file.folded.items():
            pages = tuple(map(self._for_reader, file.index_pages(group)))
            items.append(self._index_item(group, pages, tuple(hidden)))
        if file.all_folders:
            items.append(wording.all_folders_item(ALL_FOLDERS))
        for pointer in sorted(file.pointers, key=lambda pointer: _SECTION_ORDER[pointer.kind.group]):
            items.append(self._item(pointer, file.outline, folder))
        return items

    def _item(self, pointer: Pointer, outline: Outline, folder: str) -> ListItem:
        if pointer.kind.group not in RECORD_GROUPS.values():
            folder = ""  # Only a record's line has a link, which depends on the folder.
        key = pointer, outline, folder
        if key not in self._items:
            self._items[key] = wording.item_for(pointer, outline, folder, self._named_target)
        return self._items[key]

    def _title(self, outline: Outline, bodies: Sequence[Instruction]) -> str:
        """The file's first heading; empty where its first document leads it."""
        if outline.path in self._in_place:
            return ""
        is_personal_root = self._project.source.tree.home and outline.trigger is None
        if (outline.is_root or is_personal_root) and self._config.title:
            title = one_line(self._config.title)
            return "" if bodies and _starts_with_title(bodies[0].document, title) else title
        needs_title = bool(outline.agent and outline.agent.rules and outline.agent.rules.title_first)
        if outline.entry or (outline.agent and not needs_title and not outline.folder):
            return ""
        if bodies and (bodies[0].document.type == "guide" or (len(bodies) == 1 and not outline.is_root)):
            leader = bodies[0].document
            return leader.topic if needs_title and not leader.body.starts_with_heading else ""
        if outline.folder:
            return code_span(outline.folder + "/")
        return "Instructions for agents"

    def _passages_of(self, sections: Sequence[Instruction], start: Destination, title: str) -> list[Passage]:
        instructions = tuple(self._project.with_parts(sections))
        # Fitting measures a file many times over, and each agent has a rule file with the same text.
        place = start.top_level if all(map(_reads_the_same_anywhere, instructions)) else start
        key = instructions, place, title
        passages = self._passages.get(key)
        if passages is None:
            headings = Headings(title, start.top_level)
            passages = self._passages[key] = []
            for instruction in instructions:
                heading, level = headings.above(instruction)
                destination = Destination(start.folder, level, start.importer, start.stands_alone)
                passages.append(self._passage(instruction, destination, heading))
        return passages

    def _make_passage(self, instruction: Instruction, destination: Destination, heading: str = "") -> Passage:
        blocks = []
        if heading:
            blocks.append(Block("note", instruction.id, heading))
        body = self._bodies.render(instruction, destination)
        if body.strip():
            blocks.append(Block("body", instruction.id, body))
        if instruction.notes:
            notes = wording.notes(instruction, destination.folder, self._link_target)
            blocks.append(Block("note", instruction.id, notes))
        return Passage(instruction.id, blocks)


def _reads_the_same_anywhere(instruction: Instruction) -> bool:
    return instruction.document.body.is_plain and not instruction.notes


def _header(rules: Rules, trigger: Trigger) -> Header:
    return rules.header(trigger)


def _starts_with_title(document: Document, title: str) -> bool:
    if not document.body.starts_with_heading:
        return False
    heading = document.body.headings[0]
    return heading.level == 1 and heading.text == title


def _exceeded(agent: Agent, rule: MarkdownOutput) -> Budget | None:
    for budget in agent.rule_budgets(rule.path, rule.text):
        if budget.is_over:
            return budget
    return None
