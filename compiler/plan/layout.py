"""Outlines the files that load without a trigger: each AGENTS.md, the entries, and agents' private files."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

from instructc.compiler.graph.instruction import Instruction
from instructc.compiler.graph.project import Project
from instructc.compiler.plan.consumed_folders import is_consumed
from instructc.compiler.plan.files import Outline, Pointer, PointerKind
from instructc.schemas.output import ANY_BANNER
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.targets import templates
from instructc.targets.agent import Agent
from instructc.targets.emitters import EntryFile, Trigger
from instructc.targets.registry import SKILL_FOLDERS, folder_served_by, is_agents_folder


class Layout:
    def __init__(self, project: Project) -> None:
        self.project = project
        self._has_agents_md = project.source.tree.home is None
        """No AGENTS.md in a home is read by all, so there each agent gets all in files of its own."""
        self._in_place = project.source.in_place
        self.takes_agents_md = cache(self._takes_agents_md)
        self._bodies: dict[str, list[Instruction]] = defaultdict(list)
        self._pointers: dict[str, list[Pointer]] = defaultdict(list)
        self.shared = {folder: self._shared_outline(folder) for folder in self._shared_folders()}
        """Each AGENTS.md, by folder."""
        self._own = {outline.path: outline for outline in self._entry_outlines()}
        for instruction in project.sections:
            self._place(instruction)
        for agent in project.source.agents:
            if project.sections and agent.entries and agent.entries.hides_fallback:
                self._private_outline(agent)
        for folder in reversed(self.shared):  # The deepest first, as a pointer names a finished outline.
            self._finish_shared(folder)
        self.root = self.shared[""]
        self.outlines = list(map(self._finished, self._own.values()))
        if self._has_agents_md:
            self.outlines = [*self.shared.values(), *self.outlines]
        if project.source.config.in_place and self._has_agents_md:
            self.outlines = list(self._beside_documents_in_place(self.outlines))

    def _real(self, path: str) -> str:
        return self._in_place.paths.get(path, path)

    def _beside_documents_in_place(self, outlines: Sequence[Outline]) -> Iterator[Outline]:
        """Without empty files, and without entries that may not be needed. The gap filler adds those."""
        filled = {outline for outline in outlines if outline.bodies or outline.pointers}
        generated = {
            each.folder for each in filled if each.agent is None and each.path not in self._in_place.paths
        }
        for outline in outlines:
            if outline.agent and outline.path in self._in_place.paths:
                if outline in filled:
                    yield replace(outline, path=self._real(outline.path), entry=None, template=templates.RULE)
            elif outline in filled or (outline.entry and folder_served_by(outline.path) in generated):
                yield outline
            elif (
                outline.entry
                and outline.entry.is_optional
                and paths.name(outline.path) in self._in_place.paths
            ):
                yield outline  # It completes the import in a person's entry file.

    def host_of(self, instruction: Instruction) -> Outline | None:
        """The AGENTS.md that has its body or its pointer, if it has a scope and stands in one."""
        if instruction.scope and self._is_shared(instruction):
            return self._host_above(instruction.scope.base)
        return None

    def private_outline(self, agent: Agent) -> Outline:
        """The file for this agent alone. It is among `outlines` only if it has something to hold."""
        finished = (outline for outline in self.outlines if outline.path == agent.private_file)
        return next(finished, None) or self._private_outline(agent)

    def _is_shared(self, instruction: Instruction) -> bool:
        """Whether it stands in an AGENTS.md, where every agent can read it."""
        return self._has_agents_md and (
            instruction.agents is None
            or any(not agent.private_file for agent in self.project.audience(instruction))
        )

    def _shared_folders(self) -> list[str]:
        """Beside an agent that loads every AGENTS.md, folders get one only if another agent needs it."""
        source = self.project.source
        loads_all = any(agent.reader.nested == "everywhere" for agent in source.agents)
        if not source.config.nested or (loads_all and not any(agent.needs_nested for agent in source.agents)):
            return [""]
        folders = {each.scope.folder for each in self.project.sections if self._is_shared(each)}
        return ["", *sorted(folder for folder in folders if folder and self.takes_agents_md(folder))]

    def _takes_agents_md(self, folder: str) -> bool:
        """Whether a folder below the root can have an AGENTS.md of ours."""
        tree = self.project.source.tree
        if paths.within(folder, paths.SOURCE) or is_agents_folder(folder) or not tree.is_ours(folder):
            return False
        path = paths.child(folder, paths.AGENTS_MD)
        is_a_link_to_another_folders = (
            path in self._in_place.paths and self._in_place.found[self._real(path)].folder != folder
        )
        if self.project.source.skipped.matches(path) or is_a_link_to_another_folders:
            return False
        if not tree.kind(path) and is_consumed(tree, folder):
            return False
        # On macOS and Windows, `agents.md` would be the same file.
        return all(name == paths.AGENTS_MD for name in tree.entries(folder) if name.lower() == "agents.md")

    def _shared_outline(self, folder: str) -> Outline:
        """An agent may load it only by an import beside it, such as Next.js writes."""
        importers = {
            agent.name
            for agent in self.project.source.agents
            if folder and agent.reader.nested == "never"
            for name in agent.own_files.entry_paths
            if _imports_agents_md(self._in_place.base, agent, folder, name)
        }
        path = self._real(paths.child(folder, paths.AGENTS_MD))
        return Outline(path, templates.SHARED, folder, imported_by=importers)

    def _entry_outlines(self) -> Iterator[Outline]:
        for agent in self.project.source.agents:
            name = agent.entries.name if agent.entries else ""
            is_in_place = name in self._in_place.paths
            has_import = is_in_place and _imports_agents_md(self._in_place.base, agent, "", name)
            for entry in agent.entries.for_folders(list(self.shared)) if agent.entries else ():
                # Beside a person's own entry file, the agent is to get AGENTS.md as often as that says.
                would_add = entry.copies_root if has_import else is_in_place and entry.is_optional
                if not (would_add or (entry.is_optional and self._is_a_persons(entry))):
                    yield Outline(entry.path, templates.ENTRY, agent=agent, entry=entry)

    def _is_a_persons(self, entry: EntryFile) -> bool:
        """Whether something that is not ours stands at a link's path, or on the way there."""
        tree = self.project.source.tree
        if tree.kind(paths.parent(entry.path)) not in (None, "folder"):
            return True
        if tree.kind(entry.path) == "link":
            return tree.link_target(entry.path) != entry.link
        text = tree.read_leniently(entry.path)
        return bool(tree.kind(entry.path)) and text.strip() != entry.link and not ANY_BANNER.search(text)

    def _private_outline(self, agent: Agent) -> Outline:
        path = agent.private_file or ""
        if path not in self._own:
            is_rule = agent.rules and paths.within(path, agent.rules.files.folder)
            trigger = Trigger() if is_rule else None
            self._own[path] = Outline(path, templates.RULE, agent=agent, trigger=trigger)
        return self._own[path]

    def _host_above(self, folder: str) -> Outline:
        while folder not in self.shared:
            folder = paths.parent(folder)
        return self.shared[folder]

    def _place(self, instruction: Instruction) -> None:
        if not self._is_shared(instruction):
            for agent in self.project.audience(instruction):
                self._place_privately(instruction, agent)
            return
        if instruction.scope:
            self._add(self._host_above(instruction.scope.base), instruction)
        if instruction.whens:
            self._pointers[self.shared[""].path].append(Pointer.to(instruction, "situations"))

    def _place_privately(self, instruction: Instruction, agent: Agent) -> None:
        if instruction.scope.is_everywhere or (instruction.scope and not agent.has_scoped_rules):
            self._add(self._private_outline(agent), instruction)
        if instruction.whens and not has_when_rule(instruction, agent):
            self._pointers[self._private_outline(agent).path].append(Pointer.to(instruction, "situations"))

    def _add(self, outline: Outline, instruction: Instruction) -> None:
        if instruction.scope.folder == outline.folder and not instruction.document.is_record:
            self._bodies[outline.path].append(instruction)
        else:
            self._pointers[outline.path].append(Pointer.to(instruction, "scoped"))

    def _finish_shared(self, folder: str) -> None:
        self._pointers[self.shared[folder].path].sort(key=_folder_pointed_at)
        outline = self.shared[folder] = self._finished(self.shared[folder])
        if folder:
            has_must_body = any(each.priority == "must" for each in outline.bodies)
            is_must = has_must_body or any(pointer.kind.is_must for pointer in outline.pointers)
            host = self._host_above(paths.parent(folder))
            self._pointers[host.path].append(Pointer(outline, PointerKind("folders", is_must)))

    def _finished(self, outline: Outline) -> Outline:
        """Each thing stands in it once, although two agents may share their file."""
        bodies = self.project.in_order(list(dict.fromkeys(self._bodies[outline.path])))
        return replace(outline, bodies=bodies, pointers=tuple(dict.fromkeys(self._pointers[outline.path])))


def _imports_agents_md(tree: Tree, agent: Agent, folder: str, name: str) -> bool:
    path = paths.child(folder, name)
    if not tree.kind(path) or tree.is_private(path):
        return False
    if tree.kind(path) == "link":
        named = [tree.link_target(path)]
    else:
        named = [mention.path for mention in agent.reader.mentions(tree.read_leniently(path))]
    return paths.child(folder, paths.AGENTS_MD) in (paths.join(paths.parent(path), each) for each in named)


def _folder_pointed_at(pointer: Pointer) -> str:
    return pointer.subject.folder if isinstance(pointer.subject, Outline) else ""


def has_when_rule(instruction: Instruction, agent: Agent) -> bool:
    """Whether the agent fetches it by a description in a rule file of its own."""
    if instruction.scope or instruction.document.is_record:
        return False
    return agent.rules is not None and agent.rules.has_when


def skill_folders(project: Project, skill: Instruction) -> list[str]:
    """Where a skill goes. If one of the agents' folders is a link to another, one copy serves both."""
    tops = set()
    for agent in project.audience(skill):
        real = project.source.tree.resolve(agent.skills.folder)
        tops.add(real if real in SKILL_FOLDERS else agent.skills.folder)
    return sorted(f"{top}/{paths.name_in_id(skill.id)}" for top in tops)
