"""Gives each configured agent the documents in place that it would miss, with the fewest files.

A link is tried first, then an import, then a copy. The reader models judge each new file: it stays if it
gives some agent a text that the agent lacked, and gives no agent a text twice.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from instructc.compiler.graph.instruction import Instruction
from instructc.compiler.plan.consumed_folders import is_consumed
from instructc.compiler.plan.files import Outline, PlannedFile
from instructc.compiler.plan.layout import Layout
from instructc.compiler.plan.measuring import Measurer, Oversize
from instructc.compiler.plan.rule_files import free_path
from instructc.compiler.source.activation import whole
from instructc.compiler.source.lines import SHORTEST_REPEAT, lines_of
from instructc.compiler.source.stubs import only_leads_to
from instructc.schemas.diagnostic import Diagnostic, info, listing
from instructc.schemas.document import Document
from instructc.schemas.output import ANY_BANNER
from instructc.schemas.patterns.scope import Scope
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Overlay
from instructc.targets import templates
from instructc.targets.agent import Agent
from instructc.targets.emitters import EntryFile, Trigger
from instructc.targets.loading import ALREADY_LOADED, Load, Session
from instructc.targets.registry import ENTRY_NAMES

_MOSTLY = 0.5
"""The share of its lines that makes a text a second copy of one with another scope."""
_MOST_HOLDERS = 50
"""Of one line. Boilerplate would make the comparison quadratic."""


class _Text(NamedTuple):
    """A text that is for every agent: a document in place, or an AGENTS.md that the build writes."""

    path: str
    scope: Scope
    folder: str | None
    """The folder that it leads. None for a rule."""
    instruction: Instruction | None = None


class GapFiller:
    def __init__(self, layout: Layout, measurer: Measurer, planned: Sequence[PlannedFile]) -> None:
        self.files: dict[str, PlannedFile] = {}
        """Those that it adds."""
        self._layout = layout
        self._source = layout.project.source
        self._measurer = measurer
        in_place = self._source.in_place
        self._tree = Overlay(in_place.base)
        self._copied: dict[str, str] = {}
        """By the path of each copy, that of its text."""
        self._put(planned)
        self._texts = list(self._shared_texts(planned))
        led = {text.folder for text in self._texts if text.folder}
        self._folders = sorted({"", *led, *(each.folder for each in in_place.found.values())})
        self._scopes = {each.path: each.scope for each in in_place.documents}
        self._scopes |= {text.path: text.scope for text in self._texts}
        self._lines = {path: self._telling_lines(path) for path in self._scopes}
        self._holders: dict[str, list[str]] = defaultdict(list)
        for path, lines in self._lines.items():
            for line in lines:
                self._holders[line].append(path)
        self._times = self._times_loaded()

    def add_links_and_imports(self) -> None:
        """Comes before the rules are outlined, as an agent that loads an AGENTS.md needs no rule for it."""
        at_the_root = [text for text in self._texts if text.folder == ""]
        for texts in (at_the_root, [text for text in self._texts if text.folder]):
            for agent in self._source.agents:
                self._try(agent, texts, partial(self._link, paths.AGENTS_MD))
            for agent in self._source.agents:
                names = sorted(agent.own_files.entry_paths if agent.entries else (), key=len)
                for name in (each for each in names if paths.name(each) != paths.AGENTS_MD):
                    self._try(agent, texts, partial(self._import, name))
                if agent.entries:  # Another agent may follow an import, and yet know a link for a repeat.
                    self._try(agent, texts, partial(self._link, agent.entries.name))
        for outline in self._layout.shared.values():
            loaders = (agent for agent in self._source.agents if self._times[agent][outline.path])
            outline.imported_by.update(agent.name for agent in loaders if agent.reader.nested == "never")

    def add_copies(self, planned: Mapping[str, PlannedFile]) -> None:
        self._put(planned.values())
        self._times = self._times_loaded()
        for agent in self._source.agents:
            self._try(agent, self._texts, self._copy)

    def remarks(self) -> Iterator[Diagnostic]:
        for agent in self._source.agents:
            missed = [text for text in self._texts if text.scope and self._misses(agent, text)]
            if not missed:
                continue
            message = f"{agent.name} does not get all of {listing((text.path for text in missed), 3)}"
            fix = "That would take an edit of your files, a second copy for some agent, or a higher limit."
            if self._would_repeat(agent, missed[0], ""):
                shared = self._shared_lines(agent, missed[0])
                other = max(sorted(shared), key=lambda path: shared[path])
                fix = f"It would get lines twice. Take those of {missed[0].path} out of {other}, and build."
            yield info("left-gap", self._source.config_at["in_place"], message, fix)

    def _shared_texts(self, planned: Sequence[PlannedFile]) -> Iterator[_Text]:
        """An agent's own entry beside an AGENTS.md is for that agent alone."""
        in_place, live = self._source.in_place, self._layout.project.live
        led = set()
        for outline in (file.outline for file in planned if file.outline.agent is None):
            if outline.path not in in_place.found:
                led.add(outline.folder)
                yield _Text(outline.path, whole(outline.folder).scope, outline.folder)
        for id, found in sorted(in_place.found.items(), key=lambda item: (item[1].kind, bool(item[1].agent))):
            instruction = live.get(id)
            if instruction is None or found.is_for_review(self._tree) or _only_leads_on(instruction.document):
                continue
            if found.kind == "rule":
                yield _Text(id, instruction.scope, None, instruction)
            elif found.folder not in led:
                led.add(found.folder)
                yield _Text(id, instruction.scope, found.folder, instruction)

    def _link(self, name: str, agent: Agent, text: _Text) -> Outline | None:
        path = paths.child(text.folder or "", name)
        entry = EntryFile(path, link=paths.relative(text.path, text.folder or ""))
        return self._entry(agent, text, entry) if text.instruction else None

    def _import(self, name: str, agent: Agent, text: _Text) -> Outline | None:
        path = paths.child(text.folder or "", name)
        target = paths.relative(text.path, paths.parent(path)).replace(" ", "\\ ")
        return self._entry(agent, text, EntryFile(path, f"@{target}\n"))

    def _entry(self, agent: Agent, text: _Text, entry: EntryFile) -> Outline | None:
        if text.folder and is_consumed(self._source.tree, text.folder):
            return None
        return Outline(entry.path, templates.ENTRY, agent=agent, entry=entry)

    def _copy(self, agent: Agent, text: _Text) -> Outline | None:
        rules, instruction = agent.rules, text.instruction
        if rules is None or instruction is None:
            return None
        found = self._source.in_place.found[text.path]
        name = found.name or (text.folder or "root").lstrip(".").replace("/", "-")
        if text.scope.is_everywhere:
            trigger = Trigger()
        elif text.scope and rules.has_scopes:
            trigger = Trigger(text.scope)
        elif instruction.whens and rules.has_when:
            trigger = Trigger(when=instruction.whens[0], name=paths.name(name))
        else:
            return None
        if text.folder is None:
            name = paths.child(found.folder, name)
        path = free_path(rules.files, name if rules.files.has_subfolders else name.replace("/", "-"), set())
        if path in self._source.in_place.paths:
            return None  # The person keeps a version of this rule for this agent.
        if self._tree.kind(path):  # A rule of the source tree has the name.
            start, dot, suffix = paths.name(path).partition(".")
            path = paths.child(paths.parent(path), f"{start}-2{dot}{suffix}")
        return Outline(path, templates.RULE, text.scope.folder or "", agent, [instruction], (), trigger)

    def _try(
        self, agent: Agent, texts: Iterable[_Text], outline_for: Callable[[Agent, _Text], Outline | None]
    ) -> None:
        """Adds a file for each text that the agent lacks, and takes back those that do not serve."""
        trials: dict[_Text, PlannedFile] = {}
        tried: set[str] = set()
        for text in texts:
            outline = None if self._times[agent][text.path] else outline_for(agent, text)
            if outline is None or not self._is_free(outline.path):
                continue
            file = PlannedFile(outline, outline.bodies, ())
            if not self._would_repeat(agent, text, outline.path, tried) and self._put_if_it_fits(text, file):
                trials[text] = file
                tried.add(text.path)
        if not trials:
            return
        times = self._times_loaded()
        for text, file in trials.items():
            brought = [text, *self._mentioned_in(text)] if file.outline.entry else [text]
            gains = [
                (reader, each)
                for reader in times
                for each in brought
                if times[reader][each.path] > self._times[reader][each.path]
            ]
            is_harmful = any(
                times[reader][each.path] > 1 or self._would_repeat(reader, each, file.outline.path)
                for reader, each in gains
            )
            if (agent, text) in gains and not is_harmful:
                self.files[file.outline.path] = file
            else:
                self._tree.put(file.outline.path, None)
                self._copied.pop(file.outline.path, None)
        self._times = self._times_loaded()

    def _mentioned_in(self, text: _Text) -> Iterator[_Text]:
        """The other texts that it may import, and so bring to an agent that gains it."""
        for span in text.instruction.document.body.references if text.instruction else ():
            if span.kind == "mention":
                yield from (each for each in self._texts if paths.name(each.path) in span.text)

    def _put_if_it_fits(self, text: _Text, file: PlannedFile) -> bool:
        """A file that an earlier build wrote stays, so that text which outgrows a limit fails the build."""
        outline = file.outline
        try:
            if outline.trigger:
                self._measurer.parts(file)
        except Oversize:
            return False
        self._put([file])
        is_new = not self._source.tree.kind(outline.path)
        if is_new and any(self._crowds_out(each, text, outline) for each in self._source.agents):
            self._tree.put(outline.path, None)
            return False
        if outline.bodies:
            self._copied[outline.path] = text.path
        return True

    def _crowds_out(self, agent: Agent, text: _Text, outline: Outline) -> bool:
        """Whether a copy takes the launch past its advised size, or a file makes the agent cut another."""
        if not outline.loads_at_launch:
            return False
        below = (folder for folder in self._folders if paths.within(folder, text.folder or ""))
        for folder in below if outline.entry else [""]:
            for budget in agent.reader.launch_budgets(self._tree, folder):
                is_harmed = bool(outline.bodies) if budget.is_advisory else len(budget.files) > 1
                if budget.is_over and is_harmed and outline.path in budget.files:
                    return True
        return False

    def _is_free(self, path: str) -> bool:
        tree = self._source.tree
        if self._tree.kind(path) or self._source.skipped.matches(path):
            return False
        if tree.kind(path) and not ANY_BANNER.search(tree.read_leniently(path)):
            return False
        *folders, _ = paths.chain(path)
        is_twin = any(name.lower() == paths.name(path).lower() for name in self._tree.entries(folders[-1]))
        return not is_twin and all(tree.kind(folder) in (None, "folder") for folder in folders)

    def _put(self, files: Iterable[PlannedFile]) -> None:
        for file in files:
            self._tree.put(file.outline.path, self._measurer.content_of(file))

    def _times_loaded(self) -> dict[Agent, Counter[str]]:
        """How often each agent gets each real file in one session. A copy counts as its text."""
        everywhere = Session(files=tuple(paths.child(folder, "*") for folder in self._folders), any_file=True)
        times: dict[Agent, Counter[str]] = {}
        for agent in self._source.agents:
            sessions = [everywhere]
            if agent.reader.nested == "if-started-there":
                sessions += map(Session, self._folders)
            times[agent] = Counter()
            for session in sessions:
                loads = list(agent.reader.load(self._tree, session))
                times[agent] |= self._count(load for load in loads if load.arrives != "never")
                repeats = self._count(load for load in loads if load.reason == ALREADY_LOADED)
                times[agent] |= Counter(repeats.keys())
        return times

    def _count(self, loads: Iterable[Load]) -> Counter[str]:
        files = (self._tree.file(load.path) or "" for load in loads)
        return Counter(self._copied.get(each, each) for each in files)

    def _telling_lines(self, path: str) -> set[str]:
        return {line for line in lines_of(self._tree.read_leniently(path)) if len(line) >= SHORTEST_REPEAT}

    def _shared_lines(self, agent: Agent, text: _Text, also: Container[str] = ()) -> Counter[str]:
        """For each other file that the agent gets for the same files, how many lines of the text it has."""
        holders = (path for line in self._lines[text.path] for path in self._holders[line][:_MOST_HOLDERS])
        shared = Counter(path for path in holders if self._times[agent][path] or path in also)
        others = {path: self._scopes[path] for path in shared if path != text.path}
        nested = (path for path, its in others.items() if its.covers(text.scope) or text.scope.covers(its))
        return Counter({path: shared[path] for path in nested})

    def _would_repeat(self, agent: Agent, text: _Text, new_path: str, also: Container[str] = ()) -> bool:
        """One shared line keeps a new file out. It does not take a whole text from an agent that has it."""
        is_new = self._source.tree.kind(new_path) not in ("file", "link")
        return any(
            (is_new and self._scopes[path] == text.scope) or count >= _MOSTLY * len(self._lines[text.path])
            for path, count in self._shared_lines(agent, text, also).items()
        )

    def _misses(self, agent: Agent, text: _Text) -> bool:
        has_twin = max(self._shared_lines(agent, text).values(), default=-1) == len(self._lines[text.path])
        return not self._times[agent][text.path] and not has_twin


def _only_leads_on(document: Document) -> bool:
    """Whether it says nothing but to read another entry file."""
    text = document.body.text
    return not text or any(only_leads_to(text, name) for name in ENTRY_NAMES)
