"""What the editors of JSON and TOML settings have in common."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from typing import Any

from instructc.compiler.workspace.settings.comments import Stretch, with_its_comments
from instructc.schemas.diagnostic import InputError, Location, error
from instructc.schemas.syntax.json_text import LINE_END, line_at

Route = tuple[int | str, ...]
"""The keys and indexes that lead to a value."""

PLAIN = "plain"
"""The layout of a container that needs no `restore`."""
_SHAPES: dict[type, str] = {list: "a list, in `[ ]`", dict: "an object or a table, with keys"}


class Editor(ABC):
    """A settings file. An edit leaves every other byte as it is. Any method may raise InputError.

    The text is parsed again after each edit, so `put` and `remove` take many routes at once.
    """

    def __init__(self, text: str, path: str) -> None:
        self.text = text
        self.path = path

    @abstractmethod
    def get(self, route: Route) -> Any:
        """The value, or None."""

    @abstractmethod
    def put(self, values: Mapping[Route, Any]) -> None:
        """Replaces the value at each route, or adds it at the end of its container."""

    @abstractmethod
    def remove(self, routes: Collection[Route]) -> None:
        """Removes these items or members, with all that they hold."""

    @abstractmethod
    def is_empty(self, route: Route) -> bool:
        """Whether this is a container that holds nothing, not even a comment."""

    @abstractmethod
    def places(self, route: Route) -> list[Stretch]:
        """Where a value stands in the text, with its name. In TOML, a table can have several places."""

    def stretches(self, route: Route) -> list[Stretch]:
        """The places, with the comments that belong to them."""
        return [with_its_comments(self.path, self.text, each) for each in self.places(route)]

    def line_of(self, route: Route) -> int:
        return next((line_at(self.text, start) for start, _ in self.places(route)), 1)

    def require(self, route: Route, kind: type) -> None:
        """Prepares for adding to a list or dict. Raises InputError if something else is there."""
        if not isinstance(self.get(route), kind) and self.places(route):
            subject = f"`{'.'.join(map(str, route))}`" if route else "the file"
            fix = "Correct it; instructc must add its entries here."
            raise self._invalid(self.line_of(route), f"{subject} must be {_SHAPES[kind]}", fix)

    def layout(self, route: Route) -> str:
        """One word for what `restore` must know of a container, before we add to it."""
        return PLAIN

    def restore(self, route: Route, layout: str) -> None:  # noqa: B027
        """Gives a container that is empty again its earlier form."""

    def _line_end(self, offset: int) -> str:
        """That of the line with this offset, or else of the file."""
        found = LINE_END.search(self.text, offset) or LINE_END.search(self.text)
        return found[0] if found else "\n"

    def _invalid(self, line: int, message: str, fix: str) -> InputError:
        return InputError(error("invalid-settings", Location(self.path, line), message, fix))
