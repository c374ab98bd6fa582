"""The words that name a section which has left. They are its own headings: slim invents no trigger."""

import re
from collections.abc import Sequence

from instructc.compiler.slim.sections import LaunchSection

_MOST_NAMED = 20


def title(section: LaunchSection) -> str:
    """Without numbering, emphasis and pictures."""
    plain = re.sub(r"^[^\w`.@]*((\d+(\.\d+)*|[A-Z])[.)]\s+)?", "", section.title.replace("**", ""))
    return plain.rstrip(" :.") or section.document.topic


def full_title(section: LaunchSection) -> str:
    """With the headings above it, apart from the file's own. "Priorities" says little alone."""
    above = [each for each in section.ancestors() if each.heading and each.heading.level > 1]
    return " > ".join(map(title, [*reversed(above), section]))


def summary(section: LaunchSection, parts: Sequence[LaunchSection]) -> str:
    """Its title and its subheadings."""
    names = [title(part) for part in parts if part.parent is section and part.lines]
    if len(names) > _MOST_NAMED:
        names[_MOST_NAMED:] = ["…"]
    return f"{full_title(section)}: {', '.join(names)}" if names else full_title(section)
