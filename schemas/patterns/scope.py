"""A set of files, such as those to which a document applies. `parsing` makes one from patterns."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from posixpath import commonpath

from instructc.schemas.immutable import immutable
from instructc.schemas.patterns import globs
from instructc.schemas.patterns.globs import Glob
from instructc.schemas.repo import paths
from instructc.schemas.syntax.inline import code_span


@immutable
class Clause:
    """The files that match an `include` and no `exclude`."""

    include: tuple[Glob, ...]
    exclude: tuple[Glob, ...] = ()
    written: tuple[str, ...] = field(default=(), compare=False)

    def matches(self, path: str) -> bool:
        if not any(glob.matches(path) for glob in self.include):
            return False
        return not any(glob.matches(path) for glob in self.exclude)

    def covers(self, other: "Clause") -> bool:
        """Whether every file of `other` is one of ours. True is certain; False is not."""
        if not set(self.exclude) <= set(other.exclude):
            return False
        return all(any(glob.covers(theirs) for glob in self.include) for theirs in other.include)

    def describe(self) -> str:
        """The patterns as they were written, in Markdown."""
        included = [code_span(each) for each in self.written if not each.startswith("!")]
        excluded = [code_span(each[1:]) for each in self.written if each.startswith("!")]
        description = ", ".join(included)
        if excluded:
            description += f" (except {', '.join(excluded)})"
        return description


@dataclass(frozen=True)
class Scope:
    """A union of clauses: one as written, more where `requires` has widened it, none for nowhere."""

    clauses: tuple[Clause, ...]

    def __bool__(self) -> bool:
        return bool(self.clauses)

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash(self.clauses)

    @cached_property
    def include(self) -> tuple[Glob, ...]:
        """The included globs of all clauses, each once."""
        return tuple(dict.fromkeys(glob for clause in self.clauses for glob in clause.include))

    @cached_property
    def has_exclusions(self) -> bool:
        return any(clause.exclude for clause in self.clauses)

    @cached_property
    def base(self) -> str:
        """The deepest folder that holds every match."""
        return commonpath([glob.base for glob in self.include]) if self.clauses else ""

    @cached_property
    def folder(self) -> str | None:
        """The folder that this is the whole of; "" for everywhere."""
        whole = (glob for clause in self.clauses if not clause.exclude for glob in clause.include)
        return self.base if any(glob.is_folder and glob.base == self.base for glob in whole) else None

    @property
    def is_everywhere(self) -> bool:
        return self.folder == ""

    def matches(self, path: str) -> bool:
        if not globs.composed(path).startswith(self._start):  # Most paths are ruled out here.
            return False
        return any(clause.matches(path) for clause in self.clauses)

    @cached_property
    def _start(self) -> str:
        return globs.composed(paths.child(self.base, ""))

    def covers(self, other: "Scope") -> bool:
        """Whether every file of `other` is one of ours. True is certain; False is not."""
        return all(any(clause.covers(theirs) for clause in self.clauses) for theirs in other.clauses)

    @cached_property
    def _description(self) -> str:
        return ", ".join(clause.describe() for clause in self.clauses)

    def describe(self) -> str:
        return self._description


EVERYWHERE = Scope((Clause((Glob("**"),), written=("**",)),))
NOWHERE = Scope(())


def union(scopes: Iterable[Scope]) -> Scope:
    """The files of all the scopes. A clause is dropped if another is a whole folder that holds it."""
    clauses = dict.fromkeys(clause for scope in scopes for clause in scope.clauses)
    alone = {clause: Scope((clause,)) for clause in clauses}
    clause_of_folder = {scope.folder: clause for clause, scope in alone.items()}
    kept = []
    for clause, scope in alone.items():
        if all(clause_of_folder.get(folder, clause) is clause for folder in paths.chain(scope.base)):
            kept.append(clause)
    return Scope(tuple(kept))
