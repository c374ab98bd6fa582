"""What each agent gets before and after `init`, in the sessions that can tell a difference."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import groupby
from typing import NamedTuple

from instructc.compiler.adopt.onboarding.start import Start
from instructc.compiler.adopt.onboarding.trial import Trial
from instructc.compiler.delivery.comparison import Difference, compare
from instructc.compiler.delivery.deliveries import Deliveries
from instructc.compiler.edit.changeset import Preview
from instructc.compiler.pipeline import Compiled
from instructc.compiler.source.activation import ActivationReader
from instructc.compiler.source.finding import Found
from instructc.compiler.source.lines import lines_of
from instructc.schemas.output import ANY_BANNER, Output, blocks_of
from instructc.schemas.patterns.file_index import FileIndex
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.targets.agent import Agent
from instructc.targets.loading import LAUNCH, Session
from instructc.targets.registry import COMMON_AGENTS, agents_in

_MOST_FILES_TRIED = 100


class AgentRow(NamedTuple):
    """One row of the table. `before` and `after` count the lines of the files that it loads at launch."""

    agent: str
    before: int
    after: int
    lost_at_launch: int
    doubled_at_launch: int
    gained_at_launch: int
    lost_later: int
    """On a read, or when started in a folder."""
    doubled_later: int
    gained_later: int
    is_configured: bool


class Differences:
    """For every agent that can read the files, configured or not."""

    def __init__(self, start: Start) -> None:
        self._start = start
        self._before = start.before
        self._files = _sample_files(start.tree, start.files)
        self._compared: tuple[Trial, Mapping[str, Output]] | None = None
        self._differences: list[Difference] = []

    def after(self, trial: Trial, preview: Preview) -> list[Difference]:
        """The last answer is kept, since setting the limits seldom changes an output."""
        if self._compared != (trial, preview.compiled.outputs):
            self._compared = trial, preview.compiled.outputs
            self._differences = self._compare(trial, preview)
        return self._differences

    def _compare(self, trial: Trial, preview: Preview) -> list[Difference]:
        """Only lines that a person wrote count, and not our pointers or titles."""
        comparison = compare(self._before, Deliveries(preview.after))
        uncounted = _uncounted_lines(trial, self._start.before.compiled, preview.compiled)
        differences = []
        for agent in agents_in(self._start.tree).values():
            for session in self._sessions(agent):
                _, _, *lines = comparison.lines(agent, session)
                differences.append(Difference(agent, session, *(each - uncounted for each in lines)))
        return differences

    def rows(self, trial: Trial, preview: Preview) -> Iterator[AgentRow]:
        now = Deliveries(preview.after)
        for agent, group in groupby(self.after(trial, preview), key=lambda each: each.agent):
            launch, *later = group
            lost = set().union(*(each.lost for each in later)) - launch.lost
            gained = set().union(*(each.gained for each in later)) - launch.gained
            # Folders that never meet may share a line, so the session that reads everything cannot tell.
            doubled = (
                set().union(*(each.doubled for each in later if not each.session.any_file)) - launch.doubled
            )
            sizes = self._before.lines_at_launch(agent), now.lines_at_launch(agent)
            is_configured = agent.name in self._start.agent_names
            if is_configured or any(sizes) or lost or gained:
                at_launch = len(launch.lost), len(launch.doubled), len(launch.gained)
                yield AgentRow(
                    agent.name, *sizes, *at_launch, len(lost), len(doubled), len(gained), is_configured
                )

    def _sessions(self, agent: Agent) -> Iterator[Session]:
        """The launch at the root, a read of each sample file, and a session that reads them all."""
        yield LAUNCH
        if agent.reader.nested == "if-started-there":
            folders = dict.fromkeys(paths.parent(file) for file in self._files if paths.name(file) == "*")
            yield from (Session(cwd=folder) for folder in folders)
            return
        if agent.name in (*COMMON_AGENTS, *self._start.agent_names):
            yield from (Session(files=(file,)) for file in self._files[:_MOST_FILES_TRIED])
        yield Session(files=tuple(self._files), any_file=True)


def _uncounted_lines(trial: Trial, *builds: Compiled) -> set[str]:
    """The lines that instructc or another generator words, and those of files that are left alone."""
    start, originals = trial.start, trial.adoption.originals
    blocks = (block for build in builds for output in build.outputs.values() for block in blocks_of(output))
    lines = {line for block in blocks if block.role != "body" for line in lines_of(block.text)}
    files = [path for path in start.left_alone if not ANY_BANNER.search(start.tree.read_leniently(path))]
    for original in originals:
        path = original.found.path
        if original.is_generated or original.real != path or path in start.kept_out or start.is_home:
            files.append(path)
    lines.update(line for path in files for line in lines_of(start.tree.read_leniently(path)))
    texts = (text for each in originals for text in (each.written, *(marker.text for marker in each.markers)))
    return lines.difference(*map(lines_of, texts))


def _sample_files(tree: Tree, files: Iterable[Found]) -> list[str]:
    """A file in each folder that has instructions, and one in the scope of each rule."""
    index, activations = cache(lambda: FileIndex(tree.walk())), ActivationReader(tree, [], widens=False)
    in_folders, in_scopes = [], []
    for found in files:
        if found.folder:
            in_folders.append(paths.child(found.folder, "*"))
        if found.kind == "rule":
            scope = activations.of_rule(found, tree.read_leniently(found.path)).scope
            if scope and not scope.is_everywhere:
                in_scopes.append(next(iter(index().matching(scope)), paths.child(scope.base, "x")))
    return list(dict.fromkeys([*in_folders, *in_scopes]))
