"""What `lint` asks of git."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import TypeVar

from instructc.compiler.workspace.git.client import Git, GitError
from instructc.compiler.workspace.git.renames import whereabouts
from instructc.schemas.diagnostic import Diagnostic, demoted

Answer = TypeVar("Answer")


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

    def _ask(self, question: Callable[[], Answer]) -> Answer | None:
        try:
            return question()
        except GitError as failure:
            fault = failure.diagnostic
            if fault.is_error:
                fault = replace(demoted(fault), message=f"history is missing, as {fault.message}")
            self.faults.append(fault)
            return None
