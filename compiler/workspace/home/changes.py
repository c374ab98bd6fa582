"""What a home adds to the comparison of outputs and disk: files behind links, and folders that moved."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from instructc.compiler.workspace.home.places import HomeWorkspace
from instructc.compiler.workspace.ownership.changes import NEEDS_FORCE, Change, changed_outputs
from instructc.compiler.workspace.ownership.lock import Lock
from instructc.schemas.diagnostic import Diagnostic, InputError, Location, error, warning
from instructc.schemas.output import Output
from instructc.schemas.repo import paths
from instructc.schemas.repo.paths import FORMER
from instructc.schemas.repo.tree import Content, Kind, Tree
from instructc.targets.registry import RULE_FILES, agents_in


class _AsLastBuilt(Tree):
    """The files that lie in a former place, under the paths that the lock has for them."""

    def __init__(self, tree: Tree) -> None:
        super().__init__()
        self._tree = tree
        self.home = tree.home

    def entries(self, folder: str) -> Mapping[str, Kind]:
        return self._tree.entries(paths.join(FORMER, folder))

    def read_bytes(self, path: str) -> bytes:
        return self._tree.read_bytes(f"{FORMER}/{path}")


def at_home(
    tree: Tree, outputs: Mapping[str, Output], lock: Lock, changes: Sequence[Change], faults: list[Diagnostic]
) -> list[Change]:
    """The changes, with those that clear former places, and without any that would harm another output."""
    home = tree.home
    assert isinstance(home, HomeWorkspace)
    faults += _shared_files(home, outputs)
    changes = [*changes, *_left_behind(tree, home, lock, faults)]
    writes = sparing_links(tree, outputs, {change.path: change.new for change in changes})
    return [change._replace(new=writes[change.path]) for change in changes if change.path in writes]


def sparing_links(tree: Tree, outputs: Collection[str], writes: Mapping[str, Content]) -> dict[str, Content]:
    """The writes, but none that takes an output away under another name.

    Instructions behind a link are emptied and not removed, or the link would lead nowhere.
    """
    home = tree.home
    assert home
    in_use = set(map(home.locate, outputs))
    kept = {}
    for path, new in writes.items():
        if path not in outputs and home.locate(path) in in_use:
            continue
        kept[path] = new
        if new is None and home.is_link(path) and _holds_instructions(tree, path.removeprefix(f"{FORMER}/")):
            kept[path] = ""
    return kept


def _holds_instructions(tree: Tree, path: str) -> bool:
    is_launch_file = any(path == agent.private_file for agent in agents_in(tree).values())
    return is_launch_file or any(paths.within(path, rules.folder) for rules in RULE_FILES)


def _left_behind(tree: Tree, home: HomeWorkspace, lock: Lock, faults: list[Diagnostic]) -> Iterator[Change]:
    if not home.moved:
        return
    fix = "Move what you want of it into the source tree, and remove the rest."
    for path in lock.records:
        former = f"{FORMER}/{path}"
        try:
            changes = list(
                changed_outputs(_AsLastBuilt(tree), {}, replace(lock, records={path: lock.records[path]}), {})
            )
        except InputError as fault:
            message = f"{former} is in a former place, and stays: {fault.diagnostic.message}"
            faults.append(warning("stray-output", Location(former), message, fix))
            continue
        for change in changes:
            if change.state in NEEDS_FORCE:
                message = f"{former} is in a former place, and stays because it was edited"
                faults.append(warning("stray-output", Location(former), message, fix))
            else:
                yield change._replace(path=former)


def _shared_files(home: HomeWorkspace, outputs: Mapping[str, Output]) -> Iterator[Diagnostic]:
    """An error for each output that links make one file with a source, or with an output unlike it."""
    sources = home.locate(paths.SOURCE)
    first_at: dict[str, Output] = {}
    for path, output in outputs.items():
        real = home.locate(path)
        first = first_at.setdefault(real, output)
        if Path(real).is_relative_to(sources) and not paths.within(path, paths.SOURCE):
            message = f"{path} leads into the source tree, which a build would overwrite"
        elif first.content != output.content:
            message = f"{first.path} and {path} are one file, but each agent needs its own text there"
        else:
            continue
        yield error(
            "blocked-output", Location(path), message, "Remove the link, or lead it to another place."
        )
