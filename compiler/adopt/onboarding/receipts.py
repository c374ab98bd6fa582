"""The lines that an agent receives, by its reader model. `init` compares them before and after."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from instructc.compiler.adopt.text.reading import Original
from instructc.compiler.edit import prose
from instructc.schemas.patterns.file_index import FileIndex
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.targets.agent import Agent
from instructc.targets.loading import Load, Session
from instructc.targets.shared.rule_header import read_header

LAUNCH = Session()
_MOST_FILES_TRIED = 100
SHORTEST_REPEAT = 15
"""In characters of wording. Shorter lines recur by chance."""
_COMMENT = re.compile(r"(?s)<!--.*?-->")
# A heading goes where its text goes, and an import is reworded when its file is put in its place.
_NOT_COMPARED = re.compile(r"^\s*#|(^|[\s*_(])@\S")


@lru_cache(maxsize=4096)
def lines_of(text: str) -> Counter[str]:
    """How often each wording stands on a line of a text. Do not change the result."""
    header = read_header(text)
    if header.keys:
        text = header.body
    lines = (line for line in _without_comments(text).split("\n") if not _NOT_COMPARED.search(line))
    return Counter(filter(None, map(prose.words, lines)))


def _without_comments(text: str) -> str:
    # Searching past the last end would take quadratic time on comments that never close.
    closed, end, rest = text.rpartition("-->")
    return _COMMENT.sub("", closed + end) + rest


class Receipts:
    """What agents receive from one tree."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.loads = cache(self._loads)
        self.lines = cache(self._lines)

    def _loads(self, agent: Agent, session: Session) -> list[Load]:
        """The files that arrive without the model asking for them."""
        loads = agent.reader.load(self.tree, session)
        # What an agent that was never run makes of faulty front matter is only a guess.
        known = (load for load in loads if agent.is_observed or load.fault != "misread-front-matter")
        return [load for load in known if load.arrives in ("launch", "on-read")]

    def _lines(self, agent: Agent, session: Session) -> Counter[str]:
        received: Counter[str] = Counter()
        for load in self.loads(agent, session):
            text = load.text
            if load.lost:
                text = text.rpartition("\n")[0]
            received.update(lines_of(text))
        return received


class Difference(NamedTuple):
    """How one agent fares in one session."""

    agent: Agent
    session: Session
    lost: set[str]
    doubled: set[str]
    """The lines that it got, and now gets more often."""
    gained: set[str]


def difference(before: Receipts, after: Receipts, agent: Agent, session: Session) -> Difference:
    old, new = before.lines(agent, session), after.lines(agent, session)
    doubled = {line for line in old if new[line] > old[line] and len(line) >= SHORTEST_REPEAT}
    return Difference(agent, session, old.keys() - new.keys(), doubled, new.keys() - old.keys())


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
