"""What each agent got before `init`, and from which files."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from instructc.compiler.adopt.text.adopt import Adoption
from instructc.compiler.adopt.text.reading import Original
from instructc.compiler.delivery.comparison import Difference, compare
from instructc.compiler.delivery.deliveries import Deliveries
from instructc.compiler.delivery.lines import LAUNCH, lines_of
from instructc.schemas.patterns.file_index import FileIndex
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.targets.agent import Agent
from instructc.targets.loading import Session

_NEARLY_ALL = 0.95
"""An agent that received this share of a text's lines read that text, from whatever file."""
_MOST_FILES_TRIED = 100


class Baseline:
    """The repository as it was, seen in a few sessions of each agent."""

    def __init__(self, tree: Tree, agents: Sequence[Agent], originals: Sequence[Original]) -> None:
        self.before = Deliveries(tree)
        self.agents = agents
        files = sample_files(tree, originals)
        self._sessions = {agent: list(sessions_for(agent, files)) for agent in agents}
        self._loaders = self._find_loaders()
        self._received = {agent.name: self._all_lines(agent) for agent in agents}

    @property
    def newcomers(self) -> set[str]:
        """The agents that got nothing."""
        return {name for name, lines in self._received.items() if not lines}

    def loaded(self, agent: Agent, original: Original) -> bool:
        """Whether an agent loaded this very file."""
        return agent.name in self._loaders[original.real]

    def differences(self, adoption: Adoption, after: Tree, ours: set[str]) -> list[Difference]:
        """For each agent and session. A line given up on purpose is no loss, and one of `ours` no gain."""
        comparison, given_up = compare(self.before, Deliveries(after)), self._given_up(adoption.originals)
        found = (
            comparison.lines(agent, session)
            for agent, sessions in self._sessions.items()
            for session in sessions
        )
        return [each._replace(lost=each.lost - given_up, gained=each.gained - ours) for each in found]

    def readers(self, original: Original) -> set[str]:
        """The agents that got an original's text."""
        by_text = {name for name, lines in self._received.items() if _is_among(original, lines)}
        return self._loaders[original.real] | by_text

    def _find_loaders(self) -> dict[str | None, set[str]]:
        """By its real path, the agents that load a file."""
        loaders: dict[str | None, set[str]] = defaultdict(set)
        for agent, sessions in self._sessions.items():
            loaded = {load.path for session in sessions for load in self.before.loads(agent, session)}
            for path in loaded:
                loaders[self.before.tree.file(path)].add(agent.name)
        return loaders

    def _all_lines(self, agent: Agent) -> set[str]:
        return {line for session in self._sessions[agent] for line in self.before.lines(agent, session)}

    def had_at_launch(self, agent: Agent, original: Original) -> bool:
        if agent.reader.nested == "everywhere" and original.found.kind == "entry":
            return False  # It still will.
        loaded = (self.before.tree.file(load.path) for load in self.before.loads(agent, LAUNCH))
        if original.found.is_other_source:  # Agents get its text from that tool's outputs.
            return _is_among(original, set(self.before.lines(agent, LAUNCH)))
        return original.real in loaded

    def _given_up(self, originals: Sequence[Original]) -> set[str]:
        """The lines of stubs, of our own wording and of rulesync's index."""
        saved = {
            line for each in originals for line in lines_of(self.before.tree.read_leniently(each.found.path))
        }
        indexes = {line for each in originals for line in lines_of(each.index)}
        # A pattern that can match no file counts as matched in the session that reads everything.
        unmatchable = (each for each in originals if each.activation.when and each.found.kind == "rule")
        never_due = {line for each in unmatchable for line in lines_of(each.written)}
        due = {line for each in originals if not each.activation.when for line in lines_of(each.written)}
        return saved.difference(holders_of(originals)) | indexes | (never_due - due)


def _is_among(original: Original, received: set[str]) -> bool:
    lines = lines_of(original.written).keys() - lines_of(original.index).keys()
    return bool(lines) and len(lines & received) >= _NEARLY_ALL * len(lines)


def holders_of(originals: Sequence[Original]) -> dict[str, list[Original]]:
    """For each line, the originals that have it, also in another tool's block."""
    holders: dict[str, list[Original]] = defaultdict(list)
    for original in originals:
        texts = [original.written, *(marker.text for marker in original.markers)]
        for line in {line for text in texts for line in lines_of(text)}:
            holders[line].append(original)
    return holders


def sessions_for(agent: Agent, files: Sequence[str]) -> Iterator[Session]:
    """The launch at the root, a read of each file, and a session that reads them all."""
    yield LAUNCH
    if agent.reader.nested == "if-started-there":
        folders = dict.fromkeys(paths.parent(file) for file in files if paths.name(file) == "*")
        yield from (Session(cwd=folder) for folder in folders)
        return
    yield from (Session(files=(file,)) for file in files[:_MOST_FILES_TRIED])
    yield Session(files=tuple(files), any_file=True)


def sample_files(tree: Tree, originals: Iterable[Original]) -> list[str]:
    """A file in each folder that has instructions, and one in the scope of each rule."""
    index = cache(lambda: FileIndex(tree.walk()))
    in_folders, in_scopes = [], []
    for original in originals:
        scope = original.activation.scope
        if original.found.folder:
            in_folders.append(paths.child(original.found.folder, "*"))
        if original.found.kind == "rule" and scope and not scope.is_everywhere:
            in_scopes.append(next(iter(index().matching(scope)), paths.child(scope.base, "x")))
    return list(dict.fromkeys([*in_folders, *in_scopes]))
