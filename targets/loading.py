"""The words in which each agent's model says what it loads."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from instructc.schemas.diagnostic import InputError
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax import json_text

Arrival = Literal["launch", "on-read", "on-request", "never"]
ALREADY_LOADED = "the same text is already loaded"
"""The reason of a load that an agent drops as a repeat."""
Matcher = Callable[[Sequence[str], str], bool]
"""Whether a rule's patterns match a path, in one agent's dialect."""


@dataclass(frozen=True)
class Session:
    """A conversation: where the agent starts, and which files it opens."""

    cwd: str = ""
    files: tuple[str, ...] = ()
    any_file: bool = False
    """Take every scope as matched, to see all that could arrive."""
    home: Tree | None = None
    """The user's home folder. Personal files count only when this is set."""
    mounts: tuple[tuple[str, Tree], ...] = ()
    """Other folders of this machine that an agent reads, each with the name that its model gives it."""
    root: str = "/repository"
    """The absolute path of the repository, for settings that name it."""
    main_root: str = ""
    """That of the main checkout, if this is a worktree."""

    @cached_property
    def above(self) -> Sequence[str]:
        """From the root down to the working folder."""
        return paths.chain(self.cwd)

    @cached_property
    def visited(self) -> list[str]:
        """The other folders that lead to an opened file, outermost first."""
        steps = {folder for file in self.files for folder in paths.chain(paths.parent(file))}
        return sorted(steps.difference(self.above))

    @cached_property
    def below(self) -> list[str]:
        return [folder for folder in self.visited if paths.within(folder, self.cwd)]

    def folders(self) -> list[tuple[str, Arrival, str]]:
        """For an agent that follows the files it opens: each folder, when its text arrives, and why."""
        return [
            *((folder, "launch", "read at launch") for folder in self.above),
            *((folder, "on-read", f"applies in {folder}/") for folder in self.below),
        ]

    def opens(self, patterns: Sequence[str], matches: Matcher, folder: str = "") -> bool:
        """Whether an opened file matches patterns that start at `folder`."""
        inside = (paths.relative(file, folder) for file in self.files if paths.within(file, folder))
        return self.any_file or any(matches(patterns, file) for file in inside)


class Load(NamedTuple):
    """One file as an agent takes it in, or passes it over."""

    path: str
    arrives: Arrival
    reason: str
    text: str = ""
    """As saved, up to where the agent cuts it."""
    lost: str = ""
    """What the agent cuts off."""
    hop: int = 0
    """How many imports lead here."""
    fault: str = ""
    """A diagnostic code, if the file's author would be surprised."""
    sent: str | None = None
    """For an agent that puts imports in place: the text with them, or nothing for an imported file."""
    by_scope: bool = False
    """Whether it arrives because one of its own patterns matched."""


def load_file(tree: Tree, path: str, arrives: Arrival, reason: str, fault: str = "") -> list[Load]:
    """The file, if there is one."""
    return [Load(path, arrives, reason, tree.read_leniently(path), fault=fault)] if tree.file(path) else []


def cut_at(load: Load, size: int) -> Load:
    """The load with no more than `size` bytes."""
    data = load.text.encode()
    if len(data) <= size:
        return load
    kept = data[:size].decode(errors="ignore")
    reason = f"{load.reason}; cut after {size:,} of {len(data):,} bytes"
    return load._replace(reason=reason, text=kept, lost=load.text[len(kept) :])


def setting_value(tree: Tree, path: str, *keys: str) -> object:
    """The value under these keys of a JSON file; None if the file is missing or faulty."""
    try:
        root = json_text.parse(tree.read_leniently(path), path)
    except InputError:
        return None
    value = root.value if root else None
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def setting(tree: Tree, path: str, *keys: str) -> list[str]:
    """The text, or the list of texts, under these keys of a JSON file."""
    return texts_in(setting_value(tree, path, *keys))


def texts_in(value: object) -> list[str]:
    """A setting that may be one text or a list of them, as a list."""
    if not isinstance(value, list):
        value = [value]
    return [item for item in value if isinstance(item, str)]


LAUNCH = Session()
