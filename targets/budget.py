"""How much of one of an agent's limits is used."""

from typing import Literal, NamedTuple

Unit = Literal["lines", "bytes", "characters", "hops"]


class Budget(NamedTuple):
    agent: str
    key: str
    """The limit's name."""
    subject: str
    """What is measured, in words."""
    used: int
    limit: int
    unit: Unit
    files: tuple[str, ...]
    reserved: int = 0
    """Room that the config keeps for text that instructc does not own."""
    only_warns: bool = False
    """For a limit that no client was seen to enforce. Passing it does not stop a build."""

    @property
    def is_over(self) -> bool:
        return self.used > self.limit

    @property
    def is_advisory(self) -> bool:
        """Whether the limit is its vendor's advice. Past the others, an agent drops text."""
        return self.unit == "lines"

    def describe(self) -> str:
        usage = f"{self.used:,} {self.unit}"
        return f"{self.subject}: {usage}, against a limit of {self.limit:,} for {self.agent}"


def utf16_length(text: str) -> int:
    """The number of characters as the agents count them, being written in JavaScript."""
    if text.isascii():
        return len(text)
    return len(text.encode("utf-16-le", "replace")) // 2
