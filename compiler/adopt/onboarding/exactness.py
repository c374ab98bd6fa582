"""`init` moves a file exactly, or leaves it in place.

Exactly means that every agent still loads its text at the same moment, and no configured agent loads it more
often. The checks after `settle` yield the path of each file that must stay, with the reason.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import groupby
from typing import NamedTuple

from instructc.compiler.adopt.onboarding.start import Start
from instructc.compiler.adopt.onboarding.trial import Trial
from instructc.compiler.adopt.text.adopt import lost_lines
from instructc.compiler.adopt.text.references import imports_in
from instructc.compiler.delivery.comparison import Difference, compare
from instructc.compiler.delivery.deliveries import Deliveries
from instructc.compiler.edit.changeset import Preview
from instructc.compiler.pipeline import Compiled
from instructc.compiler.source.activation import ActivationReader
from instructc.compiler.source.finding import Found, real_file
from instructc.compiler.source.lines import lines_of
from instructc.schemas.diagnostic import has_errors
from instructc.schemas.output import ANY_BANNER, Output, blocks_of
from instructc.schemas.patterns.file_index import FileIndex
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.targets.agent import Agent
from instructc.targets.loading import LAUNCH, Session
from instructc.targets.registry import AGENTS, COMMON_AGENTS, agents_in

_MOST_FILES_TRIED = 100
_MOSTLY = 0.5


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
        self._files = _sample_files(start.tree, start.files)
        self._compared: tuple[Trial, Mapping[str, Output]] | None = None
        self._differences: list[Difference] = []

    def after(self, trial: Trial, preview: Preview) -> list[Difference]:
        """Of the lines that a person wrote. The last answer is kept, as limits seldom change an output."""
        if self._compared == (trial, preview.compiled.outputs):
            return self._differences
        self._compared, self._differences = (trial, preview.compiled.outputs), []
        comparison = compare(self._start.before, Deliveries(preview.after))
        uncounted = _uncounted_lines(trial, self._start.before.compiled, preview.compiled)
        for agent in agents_in(self._start.tree).values():
            for session in self._sessions(agent):
                _, _, *lines = comparison.lines(agent, session)
                self._differences.append(Difference(agent, session, *(each - uncounted for each in lines)))
        return self._differences

    def rows(self, trial: Trial, preview: Preview) -> Iterator[AgentRow]:
        now = Deliveries(preview.after)
        for agent, group in groupby(self.after(trial, preview), key=lambda each: each.agent):
            launch, *later = group
            lost = set().union(*(each.lost for each in later)) - launch.lost
            gained = set().union(*(each.gained for each in later)) - launch.gained
            # Folders that never meet may share a line, so the session that reads everything cannot tell.
            real = (each for each in later if not each.session.any_file)
            doubled = set().union(*(each.doubled for each in real)) - launch.doubled
            sizes = self._start.before.lines_at_launch(agent), now.lines_at_launch(agent)
            is_configured = agent.name in self._start.agent_names
            if is_configured or any(sizes) or lost or gained:
                at_launch = len(launch.lost), len(launch.doubled), len(launch.gained)
                afterwards = len(lost), len(doubled), len(gained)
                yield AgentRow(agent.name, *sizes, *at_launch, *afterwards, is_configured)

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


def settle(start: Start, differences: Differences, unasked: Collection[str]) -> tuple[Trial, Preview]:
    """The trial in which every file moves that can. Each round leaves more in place, until none must."""
    staying = {} if start.is_home else {**dict(_never_exact(start)), **dict.fromkeys(unasked, "")}
    while True:
        trial = Trial(start, staying := _with_companions(start, staying))
        preview = trial.first_preview()
        if has_errors(trial.faults) or start.is_home:
            return trial, preview
        movable = {each.found.path for each in trial.adoption.originals}.difference(start.kept_out)
        reasons = dict(_inexact(trial, preview, differences))
        if not (reasons and movable):
            return trial, preview
        more = {path: reason for path, reason in reasons.items() if path in movable}
        # Where the harm is to a file that stays already, any of the moves may be the cause.
        staying |= more or dict.fromkeys(sorted(movable), next(iter(reasons.values())))


def _never_exact(start: Start) -> Iterator[tuple[str, str]]:
    tree = start.tree
    entries = {found.path for found in start.files if found.kind == "entry"}
    linkable = {agent.name for agent in AGENTS.values() if agent.entries and agent.entries.styles}
    for found in start.shared_files:
        real = real_file(tree, found.path)
        is_root_entry = found.kind == "entry" and not found.folder
        is_our_kind_of_link = real == paths.AGENTS_MD and is_root_entry and found.agent in linkable
        imported = (each.target for each in imports_in(tree, found.path, tree.read_leniently(found.path)))
        if real and real != found.path and not is_our_kind_of_link:
            yield found.path, "links must stay links"
            yield real, "links must stay links"
        elif real and not found.is_other_source and not entries.issuperset(imported):
            yield found.path, "its imports would reach agents that do not get them today"


def _with_companions(start: Start, staying: Mapping[str, str]) -> dict[str, str]:
    """A folder's other entries stay with the one that leads it, and a generator's files stay together."""
    files = start.shared_files
    entries = (found for found in files if found.kind in ("entry", "launch"))
    leaders: dict[str, str] = {}
    more = {}
    for found in sorted(entries, key=lambda each: (each.kind, bool(each.agent))):
        leader = leaders.setdefault(found.folder, found.path)
        if leader in staying:
            more[found.path] = staying[leader] and f"the {paths.name(leader)} beside it does"
    generators = [found.kind for found in files if found.is_other_source]
    if generators and any(staying.values()):
        more = {found.path: f"not all that {generators[0]} writes can move exactly" for found in files}
    return {**more, **staying}


def _inexact(trial: Trial, preview: Preview, differences: Differences) -> Iterator[tuple[str, str]]:
    origins = {draft.path: draft.origin for draft in trial.drafts}
    if has_errors(preview.diagnostics):
        yield from _unbuildable(preview, origins)
        return
    for fault in lost_lines(preview, trial.adoption.written):
        yield fault.path, "a line of it would be in no document"
    for fault in preview.diagnostics:
        if fault.code == "agent-leak" and origins.get(fault.path):
            yield origins[fault.path], "it is for one agent, and another reads that file too"
    changed = list(_changed_deliveries(trial, differences.after(trial, preview)))
    yield from reversed(changed)  # So that the first reason counts.
    if not any(found.is_other_source for found in trial.start.files):
        for found in (each.found for each in trial.adoption.originals if not each.is_generated):
            if found.kind == "rule" and found.path not in preview.compiled.outputs:
                yield found.path, "it would lose its name"


def _unbuildable(preview: Preview, origins: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    for budget, costs in preview.compiled.overruns:
        for path in (*budget.files, *(origins.get(cost.instruction.document.path, "") for cost in costs)):
            yield path, f"it would pass {budget.agent}'s limit of {budget.limit:,} {budget.unit}"
    for fault in preview.diagnostics:
        if fault.is_error and not (fault.code == "over-limit" and preview.compiled.overruns):
            yield origins.get(fault.path, fault.path), f"the build would fail ({fault.message})"


def _changed_deliveries(trial: Trial, differences: Sequence[Difference]) -> Iterator[tuple[str, str]]:
    start = trial.start
    lines = {found.path: lines_of(start.tree.read_leniently(found.path)).keys() for found in start.files}
    holders: dict[str, list[str]] = defaultdict(list)
    for path in lines:
        for line in lines[path]:
            holders[line].append(path)
    for each in differences:
        name, is_configured = each.agent.name, each.agent.name in start.agent_names
        loads = start.before.loads(each.agent, each.session)
        if not (is_configured or each.agent.is_observed) and any(load.lost for load in loads):
            continue  # Where it cuts a file is known only from its docs.
        loaded = {start.tree.file(load.path) for load in loads}
        for changed, what in ((each.lost, "lose some of it"), (each.moved, "get it at another moment")):
            for path in {path for line in changed for path in holders[line]}:
                if start.tree.file(path) in loaded:
                    yield path, f"{name} would {what}"
        doubled = (path for line in each.doubled for path in holders[line])
        repeats = Counter(path for path in doubled if path not in trial.staying)
        for path, times in repeats.items() if is_configured else ():
            # A line or two that a folder's text shares with the root's are no second copy.
            if each.session == LAUNCH or (not each.session.any_file and times >= _MOSTLY * len(lines[path])):
                yield path, f"{name} would get some of it twice"
