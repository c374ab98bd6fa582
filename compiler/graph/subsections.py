"""`part_of`: a subsection takes its section's reach, and stands under its heading."""

from collections.abc import Mapping, Sequence

from instructc.compiler.graph.instruction import Instruction, Reach, widest
from instructc.compiler.graph.network import Graph
from instructc.schemas.document import Document


class Subsections:
    """Gives each live subsection its parent, and what it does not name of that one's reach."""

    def __init__(self, graph: Graph, live: Mapping[str, Instruction]) -> None:
        self._parts: list[Instruction] = []
        # A section that is not live still lends its reach, so that its parts do not spread everywhere.
        known = dict(live)
        for document in reversed(graph.downstream("part_of")):
            part = known.setdefault(document.id, Instruction.of(document))
            for edge in graph.relations_from(document, "part_of"):
                part.reach = _inherited(document, part.reach, known[edge.target.id].reach)
                part.parent = None if edge.target.is_in_place else live.get(edge.target.id)
            if part.parent and document.id in live:
                self._parts.append(part)

    def follow_their_sections(self) -> bool:
        """Widens the parts of sections that `requires` has widened. Returns whether there were any."""
        has_widened = False
        for part in self._parts:
            assert part.parent
            due = _inherited(part.document, part.reach, part.parent.reach)
            wider = widest([part.reach, due])
            if not _takes_in(part.reach, wider):
                part.reach = wider
                has_widened = True
        return has_widened

    def gather(self, instructions: Sequence[Instruction]) -> Sequence[Instruction]:
        """Gives each section the parts that have its reach. Returns the instructions without those."""
        delivered = set(instructions)
        for part in sorted(self._parts, key=position_in_file):
            parent = part.parent
            if parent and part in delivered and parent in delivered and _goes_with(part, parent):
                part.carrier = parent.carrier or parent
                part.carrier.parts += (part,)
        return [each for each in instructions if each.carrier is None]


def _inherited(document: Document, own: Reach, section: Reach) -> Reach:
    meta = document.meta
    if meta.scope is None and not meta.when:
        own = own._replace(scope=section.scope, whens=section.whens)
    if meta.agents is None:
        own = own._replace(agents=section.agents)
    if not document.is_sealed and not any(key.lower() == "priority" for key in document.key_lines):
        own = own._replace(priority=section.priority)
    return own


def _takes_in(reach: Reach, wider: Reach) -> bool:
    if (set(reach.whens), reach.agents, reach.priority) != (set(wider.whens), wider.agents, wider.priority):
        return False
    return set(wider.scope.clauses) <= set(reach.scope.clauses) or reach.scope.covers(wider.scope)


def _goes_with(part: Instruction, section: Instruction) -> bool:
    return _takes_in(part.reach, section.reach) and _takes_in(section.reach, part.reach)


def position_in_file(instruction: Instruction) -> list[tuple[int, int, str]]:
    """The sort key that puts a subsection after its section, and before the next one."""
    return [each.document.position for each in instruction.lineage]


def kept_together(ordered: Sequence[Instruction]) -> tuple[Instruction, ...]:
    """The same order, but with each section and its parts at the place of the last of them."""
    last_places = {each.lineage[0]: place for place, each in enumerate(ordered)}
    return tuple(sorted(ordered, key=lambda each: (last_places[each.lineage[0]], position_in_file(each))))
