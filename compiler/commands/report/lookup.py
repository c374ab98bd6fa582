"""`explain`'s answer for every file and folder, in a form that is small enough for one page."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from instructc.compiler.commands.report.page import GENERATOR
from instructc.compiler.commands.report.path_classes import PathClass, PathClasses, any_file_in
from instructc.compiler.commands.report.prose import without_secrets
from instructc.compiler.delivery.deliveries import Deliveries, Delivery
from instructc.compiler.delivery.rows import Row
from instructc.schemas.repo.tree import Tree
from instructc.targets.agent import Agent
from instructc.targets.loading import Session

MOST_ANSWERS = 60_000
"""A limit on the work: classes of paths, times agents."""


def lookup(explainer: Deliveries, agents: Sequence[Agent], session: Session) -> dict[str, Any]:
    """Each path has the number of an answer. An answer has the rows that differ from the root's."""
    opened = dict(_paths_with_opened_files(explainer.tree))
    classes = PathClasses(explainer, agents, set(opened.values()))
    kept = sorted(classes.all, key=lambda each: -len(each.files))[: MOST_ANSWERS // max(1, len(agents))]
    row_numbers: dict[tuple[object, ...], int] = {}

    def numbered(rows: Sequence[Row]) -> set[int]:
        return {row_numbers.setdefault(row_as_data(row), len(row_numbers)) for row in rows}

    def answer(group: PathClass, agent: Agent, root_rows: set[int]) -> dict[str, Any]:
        opening = replace(session, files=(group.files[0],))
        delivery = Delivery(explainer, agent, opening, agent.reader.load(classes.tree_for(group), opening))
        rows = numbered(delivery.rows_of(sorted(group.names | classes.root.names)))
        return {**delivery.cost()._asdict(), "rows": sorted(rows - root_rows)}

    at_root = replace(session, files=(any_file_in(""),))
    roots = {agent: numbered(explainer.deliver(agent, at_root).rows) for agent in agents}
    numbers = {file: number for number, group in enumerate(kept) for file in group.files}
    folders: dict[str, list[object]] = {}
    for path, file in opened.items():
        folder, _, name = path.rpartition("/")
        folders.setdefault(folder, []).append([name, numbers.get(file)])
    return {
        "folders": list(folders.items()),
        "answers": [[answer(group, agent, roots[agent]) for agent in agents] for group in kept],
        "rootRows": list(map(sorted, roots.values())),
        "rows": list(row_numbers),
    }


def row_as_data(row: Row) -> tuple[object, ...]:
    return row.id, row.arrives, without_secrets(row.reason), row.times, row.cost.tokens, row.index_pages


def _paths_with_opened_files(tree: Tree) -> Iterator[tuple[str, str]]:
    """Each path with the file that `explain` opens for it. A folder's path ends in a slash."""
    for folder in tree.folders():
        yield f"{folder}/", any_file_in(folder)
    for path in tree.walk():
        real = tree.resolve(path)
        # One report must not change the next.
        is_report = path.endswith((".html", ".htm")) and GENERATOR in tree.read_leniently(path)[:200]
        if real is not None and not is_report and not tree.is_private(path):
            yield path, any_file_in(real) if tree.kind(real) == "folder" else real
