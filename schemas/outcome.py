"""What a command that compiles has to tell."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from instructc.schemas.diagnostic import Diagnostic


class Touched(NamedTuple):
    path: str
    action: Literal["created", "updated", "removed"]

    @classmethod
    def of(cls, path: str, old: object, new: object) -> "Touched":
        """None stands for no file."""
        return cls(path, "removed" if new is None else "created" if old is None else "updated")


class Usage(NamedTuple):
    """The fullest use of one limit of one agent."""

    agent: str
    limit_name: str
    subject: str
    used: int
    limit: int
    unit: str


@dataclass(frozen=True)
class Outcome:
    diagnostics: Sequence[Diagnostic]
    changes: Sequence[Touched] = ()
    budgets: Sequence[Usage] = ()

    def fails(self, *, strict: bool = False) -> bool:
        return any(d.is_error or (strict and d.severity == "warning") for d in self.diagnostics)
