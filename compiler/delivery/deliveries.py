"""What each agent gets from a tree, by its reader model. Every command that needs to know asks here."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

from instructc.compiler.delivery.by_hook import Given, given_by_hook, why_no_hook
from instructc.compiler.delivery.contents import Contents
from instructc.compiler.delivery.rows import Row, RowBuilder, TextSize
from instructc.compiler.delivery.server_files import ListedServer, find_servers
from instructc.compiler.pipeline import Compiled, compile_source, reportable
from instructc.compiler.source.lines import lines_of
from instructc.compiler.verify import budgets
from instructc.compiler.verify.advice import scoped_musts
from instructc.compiler.verify.pointers import could_inject
from instructc.compiler.workspace.ownership.changes import changed_outputs
from instructc.schemas.config import Config
from instructc.schemas.diagnostic import Diagnostic, Location, listing, warning
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.text import count_lines
from instructc.targets.agent import Agent
from instructc.targets.budget import Budget
from instructc.targets.loading import LAUNCH, Load, Session
from instructc.targets.registry import AGENTS, COMMON_AGENTS, configured, folder_served_by
from instructc.targets.shared.prompt_loads import load_prompts

_UNASKED = ("launch", "on-read")
_ARRIVAL_ORDER = ("launch", "on-read", "on-request", "never")


@dataclass(frozen=True)
class Delivery:
    """What one agent loads in a session, by file and by document."""

    agent: Agent
    loads: Sequence[Load]
    """What arrives at launch, then on a read, then the rest."""
    rows: Sequence[Row]
    has_path: bool
    by_hook: Sequence[Given] = ()
    trust: str = ""
    """What a person must do before the agent runs our hook; empty if it has none here."""

    @cached_property
    def by_id(self) -> dict[str, Row]:
        return {row.id: row for row in self.rows}

    def texts(self, *, at_launch: bool = False) -> Iterator[str]:
        """What the model gets unasked. Without a file to open, that is the text at launch."""
        arrivals, given = ["launch"], []
        if self.has_path and not at_launch:
            arrivals.append("on-read")
            given = [each.text for each in self.by_hook]
        sent = (self.agent.reader.as_sent(load) for load in self.loads if load.arrives in arrivals)
        return filter(str.strip, [*sent, *given])

    def cost(self, *, at_launch: bool = False) -> TextSize:
        return TextSize.of(*self.texts(at_launch=at_launch))


class Deliveries:
    """Runs the agents' reader models over the files of a tree, which need not have a source tree."""

    def __init__(self, tree: Tree, compiled: Compiled | None = None, *, moving: Sequence[str] = ()) -> None:
        """The paths below the `moving` folders are no part of a line's wording."""
        self.tree = tree
        self._moving = moving
        self._compiled = compiled
        self.loads = cache(self._loads)
        self.lines = cache(self._lines)
        self.overview = cache(self._overview)
        self.why_no_hook = cache(self._why_no_hook)

    @cached_property
    def compiled(self) -> Compiled:
        if self._compiled is None and self.tree.kind(paths.SOURCE):
            return compile_source(self.tree)
        return self._compiled or Compiled([])

    @cached_property
    def contents(self) -> Contents:
        return Contents(self.tree, self.compiled)

    @cached_property
    def configured(self) -> dict[str, Agent]:
        """The agents of config.yaml, by name. None without a source tree."""
        project = self.compiled.project
        return {agent.name: agent for agent in project.source.agents} if project else {}

    @cached_property
    def servers(self) -> list[ListedServer]:
        """The MCP servers in the agents' files."""
        return [copy for copy in find_servers(self.tree, []) if not copy.is_source]

    def _loads(self, agent: Agent, session: Session) -> list[Load]:
        """The files that arrive without the model asking for them."""
        loads = agent.reader.load(self.tree, session)
        # What an agent that was never run makes of faulty front matter is only a guess.
        known = (load for load in loads if agent.is_observed or load.fault != "misread-front-matter")
        return [load for load in known if load.arrives in _UNASKED]

    def _lines(self, agent: Agent, session: Session) -> Counter[str]:
        """How often each line arrives in those files. Do not change the result."""
        received: Counter[str] = Counter()
        for load in self.loads(agent, session):
            received.update(self.lines_in(load))
        return received

    def lines_in(self, load: Load) -> Counter[str]:
        """Without a line that the agent cuts short."""
        text = load.text.rpartition("\n")[0] if load.lost else load.text
        for folder in map(re.escape, self._moving):
            text = re.sub(rf"`{folder}/[^`\n]*`|{folder}\S*", "", text)
        return lines_of(text)

    def lines_at_launch(self, agent: Agent, *, uncut: bool = False) -> int:
        """With comments and front matter, as `launch_lines` counts. `uncut` adds what the agent cuts off."""
        loads = (load for load in agent.reader.load(self.tree, LAUNCH) if load.arrives == "launch")
        return sum(count_lines(load.text + load.lost if uncut else load.text) for load in loads)

    def _overview(self, agent: Agent) -> Delivery:
        """All that could arrive after a start at the root."""
        return self.deliver(agent, LAUNCH)

    def _why_no_hook(self, agent: Agent, cwd: str) -> str:
        return why_no_hook(self.tree, self.compiled, agent, cwd)

    def agents(self, names: Sequence[str] = ()) -> list[Agent]:
        """The agents to explain: those named, else the configured ones, else the likely ones."""
        project = self.compiled.project
        if project is None:
            return [configured(name, Config()) for name in names or self._likely_agents()]
        if names:
            return [configured(name, project.source.config) for name in names]
        return list(project.source.agents)

    def _likely_agents(self) -> Iterator[str]:
        """The common agents, and those that have rules here."""
        for name, agent in AGENTS.items():
            has_rules = agent.rules and self.tree.kind(agent.rules.files.folder)
            if name in COMMON_AGENTS or has_rules:
                yield name

    @cached_property
    def entries(self) -> list[str]:
        return budgets.entry_files(self.tree)

    @cached_property
    def nested_rules(self) -> list[str]:
        """The files in folders of rules below the root, such as `web/.cursor/rules`."""
        endings = tuple(f"/{agent.rules.files.folder}" for agent in AGENTS.values() if agent.rules)
        folders = (folder for folder in self.tree.folders() if folder.endswith(endings))
        return [path for folder in folders for path in self.tree.walk(folder)]

    def budgets(self, agents: Sequence[Agent] = ()) -> list[Budget]:
        """The fullest use of each limit."""
        return budgets.fullest(budgets.measure(self.tree, agents or self.agents(), self.entries))

    def deliver(
        self,
        agent: Agent,
        session: Session,
        entries: Sequence[str] | None = None,
        personal: Sequence[Load] = (),
    ) -> Delivery:
        """What an agent loads in a session.

        A session that opens no file shows all that could arrive, in the folders of `entries`.
        `personal` is what it loads from outside the tree, before the rest.
        """
        path = session.files[0] if session.files else None
        loads = [*personal, *self.all_loads(agent, session, entries)]
        loads.sort(key=lambda load: _ARRIVAL_ORDER.index(load.arrives))
        no_hook = self.why_no_hook(agent, session.cwd)
        by_hook = (
            [] if no_hook else list(given_by_hook(self.contents, self.compiled.plan, agent, path, loads))
        )
        rows = RowBuilder(self.contents, self.compiled, agent, path, no_hook).build(loads, by_hook)
        return Delivery(agent, loads, rows, path is not None, by_hook, self._trust(agent))

    def all_loads(self, agent: Agent, session: Session, entries: Sequence[str] | None = None) -> list[Load]:
        """Each instruction file, skill, subagent and command that concerns the agent, arriving or not."""
        if not session.files:
            if entries is None:
                entries = [*self.entries, *self.nested_rules]
            files = (paths.child(folder_served_by(entry), paths.name(entry)) for entry in entries)
            session = replace(session, files=tuple(files), any_file=True)
        prompts = {load.path: load for load in load_prompts(agent, self.tree)}
        skills = [load for load in agent.reader.skills(self.tree, session) if load.path not in prompts]
        return [*agent.reader.load(self.tree, session), *skills, *prompts.values()]

    def _trust(self, agent: Agent) -> str:
        if agent.hooks and any(path in self.compiled.outputs for path in agent.hooks.files):
            return agent.hooks.trust
        return ""

    def diagnostics(self) -> list[Diagnostic]:
        """The source tree's errors, and the warnings that bear on an explanation."""
        project, errors = self.compiled.project, self.compiled.errors
        if errors:
            message = "the source has errors, so text by hook, pointers and reasons may be wrong here"
            return [warning("stale-output", Location(paths.SOURCE), message, "Mend the errors."), *errors]
        if project is None:
            return []
        found = [*self._stale_outputs(), *scoped_musts(project), *could_inject(self.compiled.plan)]
        return reportable(project.source, found)

    def _stale_outputs(self) -> Iterator[Diagnostic]:
        changes = changed_outputs(
            self.tree, self.compiled.outputs, self.contents.lock, self.contents.in_place
        )
        stale = [change.path for change in changes if change.state != "link-as-text"]
        if stale:
            message = f"this shows the files on disk, but a build would change {listing(stale, 3)}"
            yield warning("stale-output", Location(stale[0]), message, "Run `instructc build`.")
