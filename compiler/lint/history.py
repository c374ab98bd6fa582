"""What `lint` asks of git."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from instructc.compiler.graph.project import Project
from instructc.compiler.lint.subjects import Finding, Subject
from instructc.compiler.lint.suspect_links import suspect_links, unconfirmed
from instructc.compiler.lint.symbols import Use, dead_symbols
from instructc.compiler.workspace.git.client import Git, GitError
from instructc.compiler.workspace.git.history import Authorship, whereabouts
from instructc.schemas.diagnostic import Diagnostic, demoted
from instructc.schemas.repo import paths
from instructc.targets.registry import ENTRY_NAMES, RULE_FILES

Answer = TypeVar("Answer")
_UNKNOWN = "changed decisions and removed symbols cannot be found"


@dataclass
class LenientGit:
    """Git, with each failure turned into a diagnostic and the answer None, so that `lint` goes on."""

    git: Git
    faults: list[Diagnostic]

    def kept_out(self, files: Collection[str]) -> set[str] | None:
        return self._ask(lambda: self.git.kept_out(files))

    def whereabouts(self, missing: Collection[str]) -> dict[str, str] | None:
        """A history that cannot be read gives no answers, so that a shallow clone adds no findings."""
        faults_before = len(self.faults)
        answer = self._ask(lambda: whereabouts(self.git, missing))
        return {} if len(self.faults) > faults_before else answer

    def outdated(
        self, project: Project | None, uses: Sequence[Use], subjects: Sequence[Subject]
    ) -> list[Finding]:
        """The suspect links, and the dead ones among these missing symbols."""
        links = unconfirmed(project) if project else []
        if not links and not uses:
            return []
        texts = {*(edge.source.path for edge in links), *(use.subject.path for use in uses)}
        # A text may have moved from one of its outputs, or from a file beside it.
        former = [
            paths.child(each.folder, name) for each in subjects for name in (paths.AGENTS_MD, *ENTRY_NAMES)
        ]
        records = [paths.parent(edge.target.path) or edge.target.path for edge in links]
        places = {
            path
            for path in (*texts, *former, *records, *(rules.folder for rules in RULE_FILES))
            if not paths.within(path, paths.SOURCE)
        }

        def ask() -> list[Finding]:
            if not (self.git.is_available and self.git.commit_of("HEAD")):
                raise GitError(f"there is no git history, so {_UNKNOWN}", "", "info")
            with self.git.blob_reader() as read_blob:
                history = Authorship(self.git, [paths.SOURCE, *sorted(places)], read_blob)
                findings = list(suspect_links(project, links, history)) if project else []
                if self.git.is_shallow():
                    fault = GitError(
                        f"this clone is shallow: history is missing, so {_UNKNOWN}",
                        "Run `git fetch --unshallow`.",
                        "info",
                    )
                    return [*findings, Finding(fault.diagnostic)]
                return [*findings, *dead_symbols(uses, self.git, history, read_blob)]

        return self._ask(ask) or []

    def _ask(self, question: Callable[[], Answer]) -> Answer | None:
        try:
            return question()
        except GitError as failure:
            fault = failure.diagnostic
            if fault.is_error:
                fault = replace(demoted(fault), message=f"history is missing, as {fault.message}")
            self.faults.append(fault)
            return None
