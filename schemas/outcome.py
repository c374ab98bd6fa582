"""What a command that compiles has to tell."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from instructc.schemas.diagnostic import Diagnostic, has_errors
from instructc.schemas.immutable import immutable


class Touched(NamedTuple):
    """A file that a command changes, and how."""

    path: str
    action: Literal["created", "updated", "removed"]

    @classmethod
    def of(cls, path: str, old: object, new: object) -> "Touched":
        """The change from one content to another. None stands for no file."""
        if new is None:
            return cls(path, "removed")
        return cls(path, "created" if old is None else "updated")


class Usage(NamedTuple):
    """The fullest use of one limit of one agent."""

    agent: str
    limit_name: str
    subject: str
    used: int
    limit: int
    unit: str


@immutable
class Outcome:
    """What a command found, what it changed, and how full the limits are."""

    diagnostics: Sequence[Diagnostic]
    changes: Sequence[Touched] = ()
    budgets: Sequence[Usage] = ()

    def fails(self, *, strict: bool = False) -> bool:
        """Whether there is an error or, if `strict`, a warning."""
        if has_errors(self.diagnostics):
            return True
        return strict and any(diagnostic.severity == "warning" for diagnostic in self.diagnostics)
