"""`explain`'s answer for every file and folder, in a form that is small enough for one page."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from instructc.compiler.commands.report.page import GENERATOR
from instructc.compiler.commands.report.path_classes import PathClasses, any_file_in
from instructc.compiler.commands.report.prose import without_secrets
from instructc.compiler.delivery.deliveries import Deliveries, Delivery
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.targets.agent import Agent
from instructc.targets.loading import Session

MOST_ROWS = 2_000_000
"""A limit on the work: classes of paths, times agents, times documents."""


class _Row(NamedTuple):
    id: str
    arrives: str
    reason: str
    times: int
    tokens: int


class Lookup:
    """Each path has the number of an answer. An answer lists how its rows differ from the root's."""

    def __init__(self, explainer: Deliveries, agents: Sequence[Agent], session: Session) -> None:
        self._explainer = explainer
        self._agents = agents
        self._session = session
        self._row_numbers: dict[_Row, int] = {}
        self._root_rows = [set(self._rows_of(each)) for each in self._deliveries(any_file_in(""))]

    def as_data(self, classes: PathClasses) -> dict[str, Any]:
        opened = dict(_paths_with_opened_files(self._explainer.tree))
        groups = sorted(classes.group(set(opened.values())), key=len, reverse=True)
        del groups[MOST_ROWS // max(1, sum(map(len, self._root_rows))) :]
        answers = [self._answer(group[0]) for group in groups]
        numbers = {file: number for number, group in enumerate(groups) for file in group}
        folders: dict[str, list[object]] = {}
        for path, file in opened.items():
            folder, _, name = path.rpartition("/")
            folders.setdefault(folder, []).append([name, numbers.get(file)])
        return {
            "folders": list(folders.items()),
            "answers": answers,
            "rootRows": [sorted(rows) for rows in self._root_rows],
            "rows": [row._replace(reason=without_secrets(row.reason)) for row in self._row_numbers],
        }

    def _deliveries(self, file: str) -> list[Delivery]:
        session = replace(self._session, files=(file,))
        return [self._explainer.deliver(agent, session) for agent in self._agents]

    def _answer(self, file: str) -> list[dict[str, Any]]:
        answer = []
        for delivery, root_rows in zip(self._deliveries(file), self._root_rows, strict=True):
            rows = set(self._rows_of(delivery))
            changes = {"added": sorted(rows - root_rows), "removed": sorted(root_rows - rows)}
            answer.append({**delivery.cost()._asdict(), **changes})
        return answer

    def _rows_of(self, delivery: Delivery) -> Iterator[int]:
        for row in delivery.rows:
            tokens = row.cost.tokens if row.texts else 0
            key = _Row(row.id, row.arrives, row.reason, row.times, tokens)
            yield self._row_numbers.setdefault(key, len(self._row_numbers))


def _paths_with_opened_files(tree: Tree) -> Iterator[tuple[str, str]]:
    """Each path with the file that `explain` opens for it. A folder's path ends in a slash."""
    for folder in tree.folders():
        yield f"{folder}/", any_file_in(folder)
    for path in tree.walk():
        real = tree.resolve(path)
        if real is None or tree.is_private(path) or _is_report(tree, path):
            continue
        if tree.kind(real) == "folder":
            yield path, any_file_in(real)
        else:
            yield path, real


def _is_report(tree: Tree, path: str) -> bool:
    """One report must not change the next."""
    return (
        paths.extension(path).lstrip(".") in ("html", "htm") and GENERATOR in tree.read_leniently(path)[:200]
    )
