"""A planned file, and how far a plan has given way to the limits."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from instructc.compiler.graph import Instruction
from instructc.targets.base import Agent, Entry, Trigger

Group = Literal["more", "folders", "scoped", "situations", "decisions", "specs", "memory"]
"""Lines of one group fold into one index. "more" holds the documents that have stepped down."""


class Line(NamedTuple):
    """Stands for an instruction, or for the AGENTS.md of a folder."""

    group: Group
    subject: "Instruction | Sheet"
    is_must: bool


@dataclass(eq=False)
class Sheet:
    path: str
    template: str
    folder: str = ""
    """The folder that all of its text is about."""
    agent: Agent | None = None
    """Its reader, unless it is an AGENTS.md."""
    bodies: list[Instruction] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    trigger: Trigger | None = None
    """Set for a file of an agent's rule folder."""
    entry: Entry | None = None


class Fold(NamedTuple):
    sheet: Sheet
    group: Group
    is_must: bool


class Step(NamedTuple):
    sheet: Sheet
    instruction: Instruction


Move = Fold | Step


def line_for(instruction: Instruction, group: Group) -> Line:
    """A record's line has the group of its type."""
    records: dict[str, Group] = {"decision": "decisions", "spec": "specs", "memory": "memory"}
    return Line(records.get(instruction.document.type, group), instruction, instruction.priority == "must")


class View(NamedTuple):
    """A sheet after the moves."""

    bodies: list[Instruction]
    lines: list[Line]
    folded: dict[Group, list[Line]]


def view(sheet: Sheet, moves: "set[Move]") -> View:
    bodies = [each for each in sheet.bodies if (sheet, each) not in moves]
    stepped = [each for each in sheet.bodies if (sheet, each) in moves]
    lines = [*(line_for(instruction, "more") for instruction in stepped), *sheet.lines]
    folded: dict[Group, list[Line]] = {}
    for line in lines:
        if (sheet, line.group, line.is_must) in moves:
            folded.setdefault(line.group, []).append(line)
    # An index of one line saves nothing.
    folded = {group: hidden for group, hidden in folded.items() if len(hidden) > 1}
    shown = [
        line for line in lines if line.group not in folded or (sheet, line.group, line.is_must) not in moves
    ]
    return View(bodies, shown, folded)
