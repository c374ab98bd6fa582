"""What an agent loads in a session, and the steps of loading that the reader models share."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from instructc.schemas.diagnostic import InputError
from instructc.schemas.immutable import immutable
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.targets.emitters import Rule, Rules
from instructc.targets.shared import dialect

Arrival = Literal["launch", "on-read", "on-request", "never"]
ALREADY_LOADED = "the same text is already loaded"
"""The reason of a load that an agent drops as a repeat."""
Matcher = Callable[[Sequence[str], str], bool]
"""Whether a rule's patterns match a path, in one agent's dialect."""


@immutable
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


LAUNCH = Session()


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


def load_file(
    tree: Tree, path: str, arrives: Arrival = "launch", reason: str = "read at launch", fault: str = ""
) -> list[Load]:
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
    if not tree.file(path):
        return None
    from instructc.schemas.syntax import json_text  # Deferred: many trees have no settings.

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
    items = value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, str)]


def load_all(tree: Tree, names: Sequence[str], folder: str, arrives: Arrival, reason: str) -> list[Load]:
    """Those of these files that a folder has."""
    return [load for name in names for load in load_file(tree, paths.child(folder, name), arrives, reason)]


def load_first(
    tree: Tree, names: Sequence[str], folder: str, arrives: Arrival = "launch", reason: str = "read at launch"
) -> Iterator[Load]:
    """The first of these files in a folder, then the others as hidden by it."""
    loads = load_all(tree, names, folder, arrives, reason)
    yield from loads[:1]
    for load in loads[1:]:
        fault = "hidden-file" if load.path == paths.child(folder, paths.AGENTS_MD) else ""
        yield load._replace(arrives="never", reason=f"hidden by {loads[0].path}", fault=fault)


def load_each(tree: Tree, names: Sequence[str], session: Session) -> Iterator[Load]:
    """Every one of these files, in each folder that leads to the working one or to an opened file."""
    for folder, arrives, reason in session.folders():
        yield from load_all(tree, names, folder, arrives, reason)


def load_named(tree: Tree, settings_file: str, loaded: Collection[str]) -> Iterator[Load]:
    """The files that match the `instructions` of a JSON file, apart from those already loaded."""
    patterns = setting(tree, settings_file, "instructions")
    if not patterns:
        return
    for path in tree.walk():
        if path not in loaded and dialect.any_plain_match(patterns, path):
            yield from load_file(tree, path, "launch", f"named in {settings_file}")


def load_rules(
    tree: Tree, rules: Rules, session: Session, folder: str = "", arrives: Arrival = "launch"
) -> Iterator[Load]:
    for path in rules.files.paths_in(tree, folder):
        load = Load(path, arrives, "always applies", tree.read_leniently(path))
        yield triggered(load, rules.read(load.text), rules, session, folder)


def triggered(load: Load, rule: Rule, rules: Rules, session: Session, folder: str = "") -> Load:
    """What a rule's front matter makes of `load`, which is as for a rule that always applies."""
    patterns = ", ".join(rule.patterns)
    match rule.mode:
        case "scoped" if session.opens(rule.patterns, rules.matches, folder):
            load = load._replace(arrives="on-read", reason=f"scope {patterns}", by_scope=True)
        case "scoped":
            load = load._replace(arrives="never", reason=f"out of scope {patterns}")
        case "described":
            load = load._replace(arrives="on-request", reason="fetched by its description")
        case "manual":
            load = load._replace(arrives="on-request", reason="loaded only when named")
        case "never":
            load = load._replace(arrives="never", reason="no pattern of it can match")
    if rule.misread:
        return load._replace(reason=rule.misread, fault="misread-front-matter", by_scope=False)
    return load


def load_skills(tree: Tree, skill_folders: Sequence[str], session: Session) -> Iterator[Load]:
    """The skills at and above the working folder, one for each name."""
    listed_names: set[str] = set()
    tops = [paths.child(above, name) for above in session.above for name in skill_folders]
    for top in tops:
        for name in sorted(set(tree.entries(tree.resolve(top) or top)) - listed_names):
            for load in load_file(tree, f"{top}/{name}/{paths.SKILL_MD}", "on-request", "a skill"):
                listed_names.add(name)
                if not load.text.startswith("---"):
                    reason = "a skill whose front matter does not start on line 1 is not listed"
                    load = load._replace(arrives="never", reason=reason, fault="misread-front-matter")
                yield load
