"""The agents as they are in a person's home: each has a file of its own, and none runs our hook."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from instructc.schemas.repo import paths
from instructc.schemas.repo.home import Home
from instructc.schemas.repo.tree import Tree
from instructc.targets.agent import Agent, UserFiles
from instructc.targets.emitters import Entries
from instructc.targets.loading import Load, Session, load_first
from instructc.targets.prompts import PromptFormat, Prompts
from instructc.targets.reader import Mention, Reader


class _UserReader(Reader):
    def __init__(self, agent: Agent, files: UserFiles, shares_with: Sequence[str]) -> None:
        super().__init__(agent.name, agent.limits, agent.rules)
        self._in_a_repository = agent.reader
        self._files = files
        self.first_of = (*files.overrides, files.instructions, *files.fallbacks)
        self.reads_rules_of = shares_with
        self.skill_folders = files.skill_folders
        self.imports_from_html = agent.reader.imports_from_html
        self.garbles_mentions = agent.reader.garbles_mentions

    def entry_files(self, tree: Tree, session: Session) -> Iterator[Load]:
        return load_first(tree, self.first_of, "", "launch", "a personal file")

    def hidden_by(self, tree: Tree, path: str) -> str | None:
        if path != self._files.instructions:
            return None
        return next(filter(tree.file, self._files.overrides), None)

    def mentions(self, text: str) -> list[Mention]:
        return self._in_a_repository.mentions(text)


def at_home(agents: Iterable[Agent], home: Home) -> list[Agent]:
    """Those that have user-level files. Agents whose instructions are links to one file share the first's."""
    found = []
    first_readers: dict[str, tuple[str, str]] = {}
    for agent in agents:
        if agent.user_files is None:
            continue
        files = agent.user_files(home.environment)
        place = home.locate(files.instructions)
        owner, path = first_readers.setdefault(place, (agent.name, files.instructions))
        shares_with = [] if owner == agent.name else [owner]
        found.append(_with_files(agent, files._replace(instructions=path), shares_with))
    return found


def _with_files(agent: Agent, files: UserFiles, shares_with: Sequence[str]) -> Agent:
    reader = agent.reader if files.reads_as_in_a_repository else _UserReader(agent, files, shares_with)
    servers = agent.servers
    if servers:
        own = [files.server_file] if files.server_file else servers.files
        servers = servers._replace(files=own, other_files=(), trust="")
    entries = Entries(
        paths.name(files.instructions),
        for_folders=lambda _: [],
        private_file=files.instructions,
        hides_fallback=bool(files.fallbacks),
    )
    return replace(
        agent,
        caveats=(),
        reads=lambda *_: reader,
        entries=entries,
        skills=agent.skills._replace(folder=files.skill_folders[0]),
        hooks=None,
        servers=servers,
        prompts=agent.prompts and _own_prompts(agent.prompts, files),
    )


def _own_prompts(prompts: Prompts, files: UserFiles) -> Prompts:
    """No agent reads another's subagents or commands here, and nothing needs a project's trust."""

    def own(format: PromptFormat) -> PromptFormat:
        also_reads = tuple(each for each in format.also_reads if each.folder in files.places)
        return replace(format, also_reads=also_reads, shares={}, trust="")

    return prompts._replace(subagent=own(prompts.subagent), command=own(prompts.command))
