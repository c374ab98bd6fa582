"""What compiling may know of a person's home folder, when that stands in for a repository."""

from collections.abc import Mapping
from typing import Protocol


class Home(Protocol):
    """Its files have the paths that they would have in a repository, and lie elsewhere on disk."""

    environment: Mapping[str, str]

    def place(self, path: str) -> str:
        """The absolute path at which an agent finds a file."""

    def locate(self, path: str) -> str:
        """The same behind any links. Two paths can be one file."""

    def find(self, written: str, folder: str) -> str | None:
        """The real place of what a file in `folder` names, anywhere on disk. None if nothing is there."""

    def is_link(self, path: str) -> bool: ...

    def shown(self, path: str) -> str:
        """The place as a person would write it, with `~`."""

    def path_shown_as(self, shown: str) -> str: ...

    @property
    def places_line(self) -> str:
        """What the lock records of the places, to notice when a variable moves one."""
