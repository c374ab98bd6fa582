"""What planning asks of rendering. Limits are measured on the text itself, and never estimated."""

from collections.abc import Callable, Sequence
from typing import Protocol

from instructc.compiler.plan.files import PlannedFile, StepDown
from instructc.schemas.output import Output
from instructc.schemas.repo.tree import Content
from instructc.targets.budget import Budget


class Oversize(Exception):
    """One Markdown block that no part of a rule file can hold. `id` is empty for a line of ours."""

    def __init__(self, id: str, budget: Budget) -> None:
        self.id, self.budget = id, budget


class Measurer(Protocol):
    def content_of(self, file: PlannedFile) -> Content:
        """The file in one piece."""

    def text_freed_by(self, step: StepDown) -> str:
        """About the text that a step down takes out of its file."""

    @property
    def parts(self) -> Callable[[PlannedFile], Sequence[Output]]:
        """Cuts a rule file into parts that each fit. Raises Oversize."""
