"""What `lint` asks of git."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from instructc.compiler.graph.project import Project
from instructc.compiler.graph.relations import Edge
from instructc.compiler.lint.subjects import Finding
from instructc.compiler.lint.suspect_links import suspect_links
from instructc.compiler.lint.symbols import Use, dead_symbols
from instructc.compiler.workspace.git.client import Git, GitError
from instructc.compiler.workspace.git.history import Authorship, whereabouts
from instructc.schemas.diagnostic import Diagnostic, demoted
from instructc.schemas.repo import paths
from instructc.targets.registry import ENTRY_NAMES, RULE_FILES

Answer = TypeVar("Answer")
Otherwise = TypeVar("Otherwise")
_UNKNOWN = "changed decisions and removed symbols cannot be found"


@dataclass
class LenientGit:
    """Git, with each failure turned into a diagnostic, so that `lint` goes on."""

    git: Git
    faults: list[Diagnostic]

    def kept_out(self, files: Collection[str]) -> set[str] | None:
        return self._ask(lambda: self.git.kept_out(files), None)

    def whereabouts(self, missing: Collection[str]) -> dict[str, str] | None:
        """A history that cannot be read gives no answers, so that a shallow clone adds no findings."""
        return self._ask(lambda: whereabouts(self.git, missing) if missing else {}, {})

    def outdated(self, project: Project, links: Sequence[Edge], uses: Sequence[Use]) -> list[Finding]:
        """The suspect ones among these links, and the dead ones among these missing symbols."""
        if not links and not uses:
            return []
        return self._ask(lambda: list(_outdated(self.git, project, links, uses)), [])

    def _ask(self, question: Callable[[], Answer], otherwise: Otherwise) -> Answer | Otherwise:
        try:
            return question()
        except GitError as failure:
            fault = failure.diagnostic
            if fault.is_error:
                fault = replace(demoted(fault), message=f"history is missing, as {fault.message}")
            self.faults.append(fault)
            return otherwise


def _outdated(git: Git, project: Project, links: Sequence[Edge], uses: Sequence[Use]) -> Iterator[Finding]:
    if not (git.is_available and git.commit_of("HEAD")):
        raise GitError(f"there is no git history, so {_UNKNOWN}", "", "info")
    if git.is_shallow:
        message = f"this clone is shallow: history is missing, so {_UNKNOWN}"
        raise GitError(message, "Run `git fetch --unshallow`.", "info")
    folders = {folder for use in uses for folder in paths.chain(use.subject.scope.base)}
    places = {
        *(use.subject.path for use in uses),
        *(edge.source.path for edge in links),
        *(paths.parent(edge.target.path) or edge.target.path for edge in links),
        # A text may have moved from one of its outputs, or from a file beside or above it.
        *(paths.child(folder, name) for folder in folders for name in (paths.AGENTS_MD, *ENTRY_NAMES)),
        *(rules.folder for rules in RULE_FILES),
    }
    outside = sorted(path for path in places if not paths.within(path, paths.SOURCE))
    with git.blob_reader() as read_blob:
        history = Authorship(git, [paths.SOURCE, *outside], read_blob)
        yield from suspect_links(project, links, history)
        yield from dead_symbols(uses, git, history, read_blob)
