"""What each agent gets from a tree, by its reader model. Every command that needs to know asks here."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property

from instructc.compiler.delivery.contents import Contents
from instructc.compiler.delivery.rows import UNASKED, Row, Rows, TextSize
from instructc.compiler.delivery.server_files import ListedServer, find_servers
from instructc.compiler.graph.instruction import Instruction
from instructc.compiler.graph.relations import SERVER
from instructc.compiler.pipeline import Compiled, compile_source, reportable
from instructc.compiler.render.hook_tables import runs_in, text_in
from instructc.compiler.source.lines import lines_of
from instructc.compiler.verify import budgets
from instructc.compiler.verify.advice import could_inject, scoped_musts
from instructc.compiler.workspace.ownership.changes import changed_outputs
from instructc.compiler.workspace.settings.silenced import why_silenced
from instructc.schemas.config import Config
from instructc.schemas.diagnostic import Diagnostic, Location, listing, warning
from instructc.schemas.document import Document
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.secrets import masked
from instructc.schemas.syntax.text import count_lines
from instructc.targets.agent import Agent
from instructc.targets.budget import Budget
from instructc.targets.loading import LAUNCH, Load, Session
from instructc.targets.registry import AGENTS, COMMON_AGENTS, configured, folder_served_by
from instructc.targets.shared.prompt_loads import load_prompts

HOOK = "hook:"
_ARRIVAL_ORDER = ("launch", "on-read", "on-request", "never")


class Delivery:
    """What one agent loads in a session, by file and by document."""

    def __init__(self, source: "Deliveries", agent: Agent, session: Session, loads: Iterable[Load]) -> None:
        self._source = source
        self._no_hook = source.why_no_hook(agent, session.cwd)
        self.agent = agent
        self.path = session.files[0] if session.files else None
        self.loads = sorted(loads, key=lambda load: _ARRIVAL_ORDER.index(load.arrives))
        self.by_hook = {} if self._no_hook else dict(self._given_by_hook())
        """The text of each section that our hook gives on a read of `path`, or without one, on any read."""

    def _given_by_hook(self) -> Iterator[tuple[Instruction, str]]:
        plan, contents = self._source.compiled.plan, self._source.contents
        if plan is None or not plan.injections:
            return
        arriving = (load.path for load in self.loads if load.arrives in UNASKED)
        loaded = {block.id for path in arriving for block in contents.blocks(path) if block.role != "pointer"}
        for section, injection in plan.injections.items():
            is_missing = self.agent.name in injection.agents and section.id not in loaded
            if is_missing and (self.path is None or section.scope.matches(self.path)):
                text = text_in(contents.tree.read_leniently(paths.injected_text(section.id)))
                if text:
                    yield section, text

    @property
    def trust(self) -> str:
        """What a person must do before the agent runs our hook; empty if it has none here."""
        hooks, outputs = self.agent.hooks, self._source.compiled.outputs
        return hooks.trust if hooks and any(path in outputs for path in hooks.files) else ""

    @cached_property
    def servers(self) -> list[Row]:
        """The MCP servers in its files, then those of config.yaml that it lacks."""
        agent, plan, rows = self.agent, self._source.compiled.plan, []
        ours = {(each.name, each.file.path) for each in plan.servers} if plan else set()
        found = [copy for copy in self._source.servers if agent.name in copy.agents]
        for copy in found:
            assert agent.servers
            reason = "from config.yaml" if (copy.name, copy.file.path) in ours else "written by hand"
            id, trust = SERVER + masked(copy.name), agent.servers.trust
            rows.append(Row(id, copy.file.path, "launch", reason, trust=trust, settings=copy.entry))
        if plan is None:
            return rows
        config, present = plan.project.source.config, {copy.name for copy in found}
        planned = plan.servers_of(agent.name)
        for name in (each for each in config.servers if each not in present):
            if not config.servers[name].is_for(agent.name) or agent.name not in config.agents:
                reason = "only for other agents"
            elif not agent.servers:
                reason = "instructc writes no servers for this agent"
            else:
                reason = "not built yet" if name in planned else "this agent cannot express it"
            rows.append(Row(SERVER + name, None, "never", reason))
        return rows

    def hooks(self) -> Iterator[Row]:
        """The team's hooks, which our hook runs."""
        for name, hook in self._source.config.hooks.items():
            if not hook.is_for(self.agent.name):
                yield Row(HOOK + name, None, "never", "only for other agents")
            elif self._no_hook or not runs_in(hook, self.agent):
                yield Row(HOOK + name, None, "never", self._no_hook or "this agent cannot express it")
            else:
                settings = vars(replace(hook, agents=()))
                yield Row(HOOK + name, paths.GUARDS, "launch", "from config.yaml", settings=settings)

    @cached_property
    def rows(self) -> list[Row]:
        return self.rows_of(document.id for document in self._source.documents)

    def rows_of(self, ids: Iterable[str]) -> list[Row]:
        """For these documents, and for each text in a file that the agent loads or passes over."""
        rows = Rows(self._source.contents, self._source.compiled, self.agent, self.path, self._no_hook)
        rows.add(self.loads, self.by_hook)
        return rows.of(ids)

    @cached_property
    def by_id(self) -> dict[str, Row]:
        return {row.id: row for row in self.rows}

    def texts(self, *, at_launch: bool = False) -> Iterator[str]:
        """What the model gets unasked. Without a file to open, that is the text at launch."""
        arrivals, given = ["launch"], []
        if self.path and not at_launch:
            arrivals.append("on-read")
            given = list(self.by_hook.values())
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
        self.overview = cache(self.deliver)
        """For an agent, all that could arrive after a start at the root."""
        self.why_no_hook = cache(self._why_no_hook)

    @cached_property
    def compiled(self) -> Compiled:
        if self._compiled is None and self.tree.kind(paths.SOURCE):
            return compile_source(self.tree)
        return self._compiled or Compiled([])

    @cached_property
    def contents(self) -> Contents:
        return Contents(self.tree, self.compiled)

    @property
    def config(self) -> Config:
        return self.compiled.project.source.config if self.compiled.project else Config()

    @property
    def documents(self) -> Sequence[Document]:
        return self.compiled.project.source.documents if self.compiled.project else ()

    @cached_property
    def configured(self) -> dict[str, Agent]:
        """The agents of config.yaml, by name. None without a source tree."""
        project = self.compiled.project
        return {agent.name: agent for agent in project.source.agents} if project else {}

    @cached_property
    def servers(self) -> list[ListedServer]:
        """The MCP servers in the agents' files."""
        return [copy for copy in find_servers(self.tree, []) if not copy.is_source]

    def _why_no_hook(self, agent: Agent, cwd: str) -> str:
        """Why an agent that starts in `cwd` does not run our hook; empty if it does."""
        if agent.hooks is None:
            return f"{agent.name} has no hook; enforced by `guard --diff` only"
        tree, outputs = self.tree, self.compiled.outputs
        host = self.configured.get(agent.name) or self.configured.get(agent.hooks.also_runs)
        if host is None or host.hooks is None:
            return f"config.yaml does not enable {agent.name}"
        if cwd and agent.hooks.only_at_root and f"{cwd}/{host.hooks.files[0]}" not in outputs:
            return f"{agent.name} runs the hook only when it starts at the root, or in one of `start_folders`"
        if not tree.kind(paths.GUARDS) or not any(map(tree.kind, host.hooks.files)):
            return "the hook is not built"
        return next((each.message.partition(": ")[2] for each in why_silenced(tree, host, outputs)), "")

    def _loads(self, agent: Agent, session: Session) -> list[Load]:
        """The files that arrive without the model asking for them."""
        loads = agent.reader.load(self.tree, session)
        # What an agent that was never run makes of faulty front matter is only a guess.
        known = (load for load in loads if agent.is_observed or load.fault != "misread-front-matter")
        return [load for load in known if load.arrives in UNASKED]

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

    def agents(self, names: Sequence[str] = ()) -> list[Agent]:
        """The agents to explain: those named, else the configured ones, else the likely ones."""
        if self.compiled.project and not names:
            return list(self.configured.values())
        return [configured(name, self.config) for name in names or self._likely_agents()]

    def _likely_agents(self) -> Iterator[str]:
        """The common agents, and those that have files of their own at the root."""
        for name, agent in AGENTS.items():
            own = agent.own_files
            folders = [*own.rule_folders, *([agent.rules.files] if agent.rules else [])]
            places = [own.launch_file, *own.entry_paths, *(each.folder for each in folders)]
            if name in COMMON_AGENTS or any(map(self.tree.kind, filter(None, places))):
                yield name

    @cached_property
    def entries(self) -> list[str]:
        return budgets.entry_files(self.tree)

    @cached_property
    def instruction_folders(self) -> set[str]:
        """Those with an AGENTS.md or its like, or with a hidden folder such as `.cursor`."""
        found = {"", *map(folder_served_by, self.entries)}
        for folder in self.tree.folders():
            if any(name[0] == "." and kind != "file" for name, kind in self.tree.entries(folder).items()):
                found.add(folder)
        return found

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
        self, agent: Agent, session: Session = LAUNCH, entries: Sequence[str] | None = None
    ) -> Delivery:
        """With each instruction file, skill, subagent and command that concerns the agent, arriving or not.

        A session that opens no file shows all that could arrive, in the folders of `entries`.
        """
        opening = session
        if not session.files:
            folders = self.instruction_folders if entries is None else map(folder_served_by, entries)
            files = tuple(paths.child(folder, paths.AGENTS_MD) for folder in folders)
            opening = replace(session, files=files, any_file=True)
        prompts = {load.path: load for load in load_prompts(agent, self.tree)}
        skills = [load for load in agent.reader.skills(self.tree, session) if load.path not in prompts]
        loads = [*agent.reader.load(self.tree, opening), *skills, *prompts.values()]
        return Delivery(self, agent, session, loads)

    def diagnostics(self) -> list[Diagnostic]:
        """The source tree's errors, and the warnings that bear on an explanation."""
        project, errors = self.compiled.project, self.compiled.errors
        if errors:
            message = "the source has errors, so text by hook, pointers and reasons may be wrong here"
            return [warning("stale-output", Location(paths.SOURCE), message, "Mend the errors."), *errors]
        if project is None:
            return []
        found = [*scoped_musts(project), *could_inject(self.compiled.plan)]
        outputs, contents = self.compiled.outputs, self.contents
        changes = changed_outputs(self.tree, outputs, contents.lock, contents.in_place)
        stale = [change.path for change in changes if change.state != "link-as-text"]
        if stale:
            message = f"this shows the files on disk, but a build would change {listing(stale, 3)}"
            found.append(warning("stale-output", Location(stale[0]), message, "Run `instructc build`."))
        return reportable(project.source, found)
