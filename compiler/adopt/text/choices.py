"""Where adoption departs from its defaults, so that each agent keeps what it got."""

from dataclasses import dataclass, field


@dataclass
class Choices:
    """Each is by the path of a found file."""

    audiences: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The agents that get its text; empty for all."""
    at_launch: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The agents that get a copy of its text without its scope. If empty, the text itself loses that."""
    on_any_read: set[str] = field(default_factory=set)
    """Its scope of all files stays a scope, so that its text waits for the first read."""
    with_onlookers: set[str] = field(default_factory=set)
    """An agent that its text is not for reads it all the same, as it did before."""
    unmerged: set[str] = field(default_factory=set)
    """Its text is kept whole, even where another file says the same."""
    with_blocks: set[str] = field(default_factory=set)
    """Other tools' blocks in it are adopted with the rest."""
