"""Turns planned files into outputs."""

from collections.abc import Iterator, Sequence
from functools import cache, partial

from instructc.compiler.graph.instruction import Instruction
from instructc.compiler.graph.project import Project
from instructc.compiler.plan.files import ALL_FOLDERS, Group, Outline, PlannedFile, Pointer, StepDown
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
    Block,
    FileOutput,
    LinkOutput,
    MarkdownOutput,
    Output,
    banner_of_copy,
    blocks_of,
    frame,
)
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content, Symlink
from instructc.schemas.syntax.inline import code_span, one_line
from instructc.schemas.syntax.markdown import Markdown
from instructc.schemas.syntax.marked_block import cut_at_markers
from instructc.targets import templates
from instructc.targets.budget import Budget
from instructc.targets.emitters import Rules, Trigger

_SECTION_ORDER = {group: index for index, group in enumerate(wording.SECTIONS)}
_LEADING_ELSEWHERE = ("pointer", "record")
_BANNER_ALONE = Head()
_ANYWHERE = {level: Destination("", level) for level in (1, 2)}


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
        self._rule_head = cache(_rule_head)
        self._needs_page = cache(self._bodies.differs_from_source)
        self.parts = cache(self._make_parts)

    def outputs(self, plan: Plan) -> list[Output]:
        found: list[Output] = []
        for file in plan.files.values():
            found += self.parts(file) if file.outline.trigger else [self._whole(file)]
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

    def content_of(self, file: PlannedFile) -> Content:
        path, entry = file.outline.path, file.outline.entry
        if path in self._in_place or (entry and entry.link):
            return self._whole(file).content
        head = self._head(file)
        return head.above(self._templates.text(self._page(file, path, head.note), path))

    def _whole(self, file: PlannedFile) -> Output:
        outline = file.outline
        if outline.entry and outline.entry.link:
            target = paths.join(paths.parent(outline.path), outline.entry.link)
            link = Symlink(outline.entry.link, outline.entry.is_optional)
            return LinkOutput(outline.path, link, target in self._in_place)
        page = self._page(file, outline.path)
        if outline.path in self._in_place:
            return self._in_a_persons_file(outline.path, page)
        return self._output(outline.path, page)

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
        if self._needs_page(instruction):
            return f"{paths.GENERATED}/pages/{paths.id_as_path(instruction.id)}.md"
        return instruction.document.path

    def _output(self, path: str, page: Page, head: Head = _BANNER_ALONE) -> MarkdownOutput:
        text, blocks = self._templates.lay_out(page, path)
        above = (frame(head.front_matter),) if head.front_matter else ()
        return MarkdownOutput(path, head.above(text), above + blocks)

    def _in_a_persons_file(self, path: str, page: Page) -> MarkdownOutput:
        """Raises InputError."""
        marked = cut_at_markers(self._tree.read_leniently(path), path)
        if marked.inside is None and Markdown(marked.before).open_fence:
            at = Location(path, Markdown(marked.before).blocks[-1].line + 1)
            message = "this code fence is never closed, so it would take in the text that instructc adds"
            raise InputError(error("broken-block", at, message, "Close it."))
        ours, blocks = self._templates.lay_out(page, path)
        for block in (each for each in blocks if each.role == "body" and len(each.text) > SHORTEST_REPEAT):
            start = marked.own.find(block.text.strip())
            if start >= 0:
                at = Location(path, marked.own.count("\n", 0, start) + 1)
                message = f"{path} has the text of {block.id} outside instructc's block too"
                fix = "Remove it here, or remove that document."
                self._faults.append(warning("loaded-twice", at, message, fix))
        return MarkdownOutput(path, marked.holding(ours), blocks, ours)

    def _make_parts(self, rule: PlannedFile) -> list[Output]:
        path, agent, head = rule.outline.path, rule.outline.agent, self._head(rule)
        assert agent
        page = self._page(rule, path, head.note)
        whole = self._output(path, page, head)
        for budget in agent.rule_budgets(path, whole.text):
            if budget.is_over:
                return self._split(rule.outline, page, head, budget)
        return [whole]

    def _split(self, rule: Outline, page: Page, head: Head, exceeded: Budget) -> list[Output]:
        agent = rule.agent
        assert agent and agent.rules
        suffix = agent.rules.files.suffix

        def path_of(number: int) -> str:
            return f"{rule.path.removesuffix(suffix)}.part{number}{suffix}" if number > 1 else rule.path

        def fits(part: Page, number: int) -> bool:
            text = head.above(self._templates.text(part, path_of(number)))
            return not any(budget.is_over for budget in agent.rule_budgets(path_of(number), text))

        topic = rule.bodies[0].document.topic if len(rule.bodies) == 1 else page.title or "Instructions"
        pages = parts.split(page, topic, fits, exceeded)
        return [self._output(path_of(number), part, head) for number, part in enumerate(pages, 1)]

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
        ids = {id for output in outputs for role, id, _, _ in blocks_of(output) if role in _LEADING_ELSEWHERE}
        pointed_at = [self._project.live[id] for id in sorted(ids)]
        due = dict.fromkeys(filter(self._needs_page, pointed_at)) | self._linked_templates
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
        head = self._rule_head(rules, trigger)
        if file.bodies and file.bodies[0].document.is_in_place:
            return head._replace(banner=banner_of_copy(file.bodies[0].document.path))
        return head

    def _page(self, file: PlannedFile, path: str, note: str = "") -> Page:
        """`path` is not the file's own where another file copies it."""
        outline, folder = file.outline, paths.parent(path)
        title = self._title(outline, file.bodies)
        top_level = 2 if title or outline.entry or path in self._in_place else 1
        if all(map(_reads_the_same_anywhere, file.bodies)):
            start = _ANYWHERE[top_level]  # So that the agents' rule files share the work.
        else:
            start = Destination(folder, top_level, outline.agent if outline.loads_at_launch else None)
        blocks, items = self._passages(tuple(file.bodies), start, title), tuple(self._items_of(file, folder))
        entry: Blocks = ()
        if file.copy_of:
            _, entry = self._templates.lay_out(self._page(file.copy_of, path), path)
        elif outline.entry:
            entry = (frame(outline.entry.lines),)
        return Page(outline.template, title, blocks, items, entry, note)

    def _items_of(self, file: PlannedFile, folder: str) -> Iterator[ListItem]:
        for group, hidden in file.folded.items():
            pages = tuple(links.for_reader(self._tree, path) for path in file.index_pages(group))
            yield wording.index_item(group, pages, hidden)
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
            if level != start.top_level:
                start = start._replace(top_level=level)
            blocks += self._passage(each, start)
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


def _rule_head(rules: Rules, trigger: Trigger) -> Head:
    header = rules.header(trigger)
    note = "" if header.is_exact else f"This applies only to {trigger.scope.describe()}."
    return Head(header.text, title_first=rules.title_first, note=note)


def _starts_with_title(body: Markdown, title: str) -> bool:
    return body.starts_with_heading and (body.headings[0].level, body.headings[0].text) == (1, title)
