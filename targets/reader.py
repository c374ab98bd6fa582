"""The reader model: which files an agent loads from a repository, when, and within which limits."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.targets.budget import Budget
from instructc.targets.emitters import SHARED_SKILLS, Rules
from instructc.targets.loading import Load, Session, cut_at, load_first, load_rules, load_skills

Nested = Literal["never", "if-started-there", "on-read", "everywhere"]


class Mention(NamedTuple):
    """An `@path` that an agent takes for an import."""

    start: int
    path: str


class Reader:
    """A subclass sets the traits that differ, and overrides a step if it finds files in another way."""

    first_of: Sequence[str] = (paths.AGENTS_MD,)
    """Of these files in a folder, it reads only the first that exists."""
    nested: Nested = "never"
    """When it gets the AGENTS.md of a folder below the root, in the layout that we write."""
    reads_rules_of: Sequence[str] = ()
    """The other agents whose rule files it loads too."""
    skill_folders: Sequence[str] = (SHARED_SKILLS,)
    imports_from_html = False
    """Whether it takes an `@word` in HTML or a comment for an import."""
    garbles_mentions = False
    """Whether it replaces an `@word` that names no file with an error."""
    forgets_scoped_text = False
    """Whether compacting a conversation drops what arrived on a read."""

    def __init__(self, name: str, limits: Mapping[str, int], rules: Rules | None) -> None:
        self.name = name
        self.limits = limits
        self.rules = rules

    def load(self, tree: Tree, session: Session) -> Iterator[Load]:
        """The instruction files that concern this agent, in the order in which they arrive."""
        yield from self.entry_files(tree, session)
        if self.rules:
            yield from load_rules(tree, self.rules, session)

    def entry_files(self, tree: Tree, session: Session) -> Iterator[Load]:
        """Those that are no rules."""
        for folder, arrives, reason in session.folders():
            if self.nested == "never" and folder:
                continue
            if self.nested != "if-started-there" or arrives == "launch":
                yield from load_first(tree, self.first_of, folder, arrives, reason)

    def skills(self, tree: Tree, session: Session) -> Iterator[Load]:
        """The skills that it lists, one for each name."""
        return load_skills(tree, self.skill_folders, session)

    def hidden_by(self, tree: Tree, path: str) -> str | None:
        """The file that this agent reads in place of one of our outputs."""
        folder, name = paths.parent(path), paths.name(path)
        if name != paths.AGENTS_MD or (folder and self.nested == "never"):
            return None
        for earlier in self.first_of[: self.first_of.index(name)]:
            if tree.file(paths.child(folder, earlier)):
                return paths.child(folder, earlier)
        return None

    def mentions(self, text: str) -> list[Mention]:
        """What it would import from an AGENTS.md with this text."""
        return []

    def can_import(self, path: str) -> bool:
        """Whether `@path` in its private file loads that file."""
        return False

    def as_sent(self, load: Load) -> str:
        """The text that the model gets."""
        return load.text if load.sent is None else load.sent

    def launch_budgets(self, tree: Tree, folder: str) -> Iterator[Budget]:
        """The limits that the AGENTS.md of `folder` counts against."""
        return iter(())

    def listing_budgets(self, tree: Tree) -> Iterator[Budget]:
        """The limits on what it lists to the model, such as skills."""
        return iter(())


class CuttingReader(Reader):
    """For an agent that cuts each entry file at the limit `file_bytes`."""

    nested = "on-read"
    only_warns = False

    @property
    def file_bytes(self) -> int:
        return self.limits["file_bytes"]

    def cut(self, load: Load) -> Load:
        return cut_at(load, self.file_bytes)

    def launch_budgets(self, tree: Tree, folder: str) -> Iterator[Budget]:
        path = paths.child(folder, paths.AGENTS_MD)
        used = len(tree.read_leniently(path).encode())
        budget = Budget(self.name, "file_bytes", path, used, self.file_bytes, "bytes", (path,))
        yield budget._replace(reserved=self.limits.get("reserved_bytes", 0), only_warns=self.only_warns)
