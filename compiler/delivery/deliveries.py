"""What each agent loads from the files as they are on disk, document by document."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

from instructc.compiler.delivery.by_hook import Given, given_by_hook, why_no_hook
from instructc.compiler.delivery.contents import Contents
from instructc.compiler.delivery.rows import Row, RowBuilder, TextSize
from instructc.compiler.graph.project import Project
from instructc.compiler.pipeline import Compiled, compile_source, reportable
from instructc.compiler.verify import budgets
from instructc.compiler.verify.pointers import could_inject
from instructc.compiler.workspace.ownership.changes import compare
from instructc.schemas.config import Config
from instructc.schemas.diagnostic import Diagnostic, Location, listing, warning
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.targets.agent import Agent
from instructc.targets.budget import Budget
from instructc.targets.loading import Load, Session
from instructc.targets.registry import AGENTS, COMMON_AGENTS, configured, folder_served_by
from instructc.targets.shared.prompt_loads import load_prompts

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


class Explainer:
    """Runs the agents' reader models over a tree, which need not have a source tree."""

    def __init__(self, tree: Tree, compiled: Compiled | None = None) -> None:
        self.tree = tree
        if compiled is None and tree.kind(paths.SOURCE):
            compiled = compile_source(tree)
        self.compiled = compiled or Compiled([])
        self.contents = Contents(tree, self.compiled)
        self._why_no_hook = cache(partial(why_no_hook, tree, self.compiled))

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

    def budgets(self) -> list[Budget]:
        return budgets.fullest(budgets.measure(self.tree, self.agents(), self.entries))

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
        path = None
        if session.files:
            path = session.files[0]
        else:
            if entries is None:
                entries = [*self.entries, *self.nested_rules]
            files = (paths.child(folder_served_by(entry), paths.name(entry)) for entry in entries)
            session = replace(session, files=tuple(files), any_file=True)
        prompts = {load.path: load for load in load_prompts(agent, self.tree)}
        skills = [load for load in agent.reader.skills(self.tree, session) if load.path not in prompts]
        loads = [*personal, *agent.reader.load(self.tree, session), *skills, *prompts.values()]
        loads.sort(key=lambda load: _ARRIVAL_ORDER.index(load.arrives))
        no_hook = self._why_no_hook(agent, session.cwd)
        by_hook = (
            [] if no_hook else list(given_by_hook(self.contents, self.compiled.plan, agent, path, loads))
        )
        rows = RowBuilder(self.contents, self.compiled, agent, path, no_hook).build(loads, by_hook)
        return Delivery(agent, loads, rows, path is not None, by_hook, self._trust(agent))

    def _trust(self, agent: Agent) -> str:
        if agent.hooks and any(path in self.compiled.outputs for path in agent.hooks.files):
            return agent.hooks.trust
        return ""

    def diagnostics(self) -> list[Diagnostic]:
        """The source tree's errors or, without any, the warnings that bear on an explanation."""
        project, errors = self.compiled.project, self.compiled.errors
        if project is None or errors:
            return errors
        found = [*self._stale_outputs(), *scoped_musts(project), *could_inject(self.compiled.plan)]
        return reportable(project.source, found)

    def _stale_outputs(self) -> Iterator[Diagnostic]:
        changes = compare(self.tree, self.compiled.outputs, self.contents.lock)
        stale = [change.path for change in changes if change.state != "link-as-text"]
        if stale:
            message = f"this shows the files on disk, but a build would change {listing(stale, 3)}"
            yield warning("stale-output", Location(stale[0]), message, "Run `instructc build`.")


def scoped_musts(project: Project) -> Iterator[Diagnostic]:
    """A warning for each `must` rule that an agent forgets on compaction, as it is scoped."""
    if project.source.config.inject:
        return  # The hook gives it again before a write.
    for instruction in project.instructions:
        is_scoped = instruction.scope and not instruction.scope.is_everywhere
        if instruction.document.meta.priority != "must" or not is_scoped:
            continue
        for agent in project.audience(instruction):
            if agent.reader.forgets_scoped_text:
                message = (
                    f"{instruction.id} is `must` but scoped: compaction drops it, until {agent.name} opens "
                    "a matching file again"
                )
                fix = "Remove the scope if the rule must never be out of sight."
                yield warning("scoped-must", instruction.document.at("scope"), message, fix)
