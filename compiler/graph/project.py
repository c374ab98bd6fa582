"""What the graph makes of each document: whether it is live, and how far it reaches."""

from collections.abc import Iterator, Sequence

from instructc.compiler.graph.conflicts import check_conflicts
from instructc.compiler.graph.instruction import Instruction, widest
from instructc.compiler.graph.network import Graph
from instructc.compiler.graph.relations import Edge
from instructc.compiler.graph.subsections import Subsections, kept_together, position_in_file
from instructc.compiler.source.loading import Source
from instructc.schemas.diagnostic import Diagnostic, error, info, listing, warning
from instructc.schemas.document import Document
from instructc.schemas.kinds import LIVE
from instructc.targets.agent import Agent

_NEVER_HELD = ("draft", "proposed", "rejected")


class Project:
    """A source tree with its graph. Nothing changes it once it is made. Raises InputError."""

    def __init__(self, source: Source, faults: list[Diagnostic]) -> None:
        self._faults = faults
        self.source = source
        self.graph = Graph(source, faults)
        self.successors = self._find_successors()
        """For each document that a live one replaces, at any remove, that live one."""
        self.live = {
            document.id: Instruction.of(document)
            for document in source.documents
            if document.status in LIVE and document.id not in self.successors
        }
        subsections = Subsections(self.graph, self.live)
        self._widen_required()
        while subsections.follow_their_sections():
            self._widen_required()
        for edge in self.graph.relations():
            if edge.source.id in self.live:
                faults += self._apply(edge)
        faults += check_conflicts(source.tree, self.graph.relations("conflicts"), self.live)
        delivered = [each for each in self.live.values() if self._has_readers(each)]
        self.instructions = [each for each in delivered if not each.document.is_called_by_name]
        """The live documents that some configured agent gets, but for skills, subagents and commands."""
        self.sections = subsections.gather(
            [each for each in self.instructions if not each.document.is_in_place]
        )
        """What a plan places: the instructions, without those in place or among another's `parts`."""
        self.skills = [each for each in delivered if each.document.skill]
        self.prompts = [each for each in delivered if each.document.prompt]
        """The subagents and commands."""

    def audience(self, instruction: Instruction) -> Sequence[Agent]:
        return [agent for agent in self.source.agents if instruction.is_for(agent.name)]

    def in_order(self, instructions: Sequence[Instruction]) -> tuple[Instruction, ...]:
        """The order within one file: by position, but after what each requires or is an exception to."""
        if len(instructions) < 2:
            return tuple(instructions)
        ids = [each.id for each in sorted(instructions, key=position_in_file)]
        ordered = tuple([self.live[id] for id in self.graph.reading_order(ids)])
        return kept_together(ordered) if any(each.parent for each in ordered) else ordered

    def with_parts(self, sections: Sequence[Instruction]) -> Sequence[Instruction]:
        """The sections of one file with their parts, in order."""
        parts = [part for section in sections for part in section.parts]
        if not parts:
            return sections
        return self.in_order([*sections, *parts])

    def may_step_down(self, instruction: Instruction) -> bool:
        """Whether a limit may put a pointer in the place of its text."""
        if self.source.config.overflow == "low":
            return instruction.priority == "low"
        return self.source.config.overflow == "fit" and instruction.priority != "must"

    def status_of(self, document: Document) -> str:
        """Its status, as the relations make it."""
        if document.id in self.successors:
            return "superseded"
        return document.status

    def describe_status(self, document: Document) -> str:
        newer = self.successors.get(document.id)
        if newer is None and document.status == "superseded":
            newer = next((edge.source for edge in self.graph.relations_to(document, "supersedes")), None)
        return f"superseded by {newer.id}" if newer else document.status

    def _find_successors(self) -> dict[str, Document]:
        successors: dict[str, Document] = {}
        for document in self.graph.downstream("supersedes"):
            for edge in self.graph.relations_to(document, "supersedes"):
                newer = edge.source
                if newer.id in successors and newer.status not in _NEVER_HELD:
                    successors.setdefault(document.id, successors[newer.id])
                elif newer.status in LIVE:
                    successors.setdefault(document.id, newer)
        return successors

    def _widen_required(self) -> None:
        for document in self.graph.downstream("requires"):
            sources = [edge.source.id for edge in self.graph.relations_to(document, "requires")]
            requirers = [self.live[id] for id in sources if id in self.live]
            if not document.is_called_by_name:  # A prompt carries what it requires.
                requirers = [each for each in requirers if not each.document.prompt]
            if requirers and document.id in self.live and not document.is_in_place:
                self._widen(self.live[document.id], requirers)

    def _widen(self, required: Instruction, requirers: list[Instruction]) -> None:
        reach = widest([each.reach for each in (required, *requirers)])
        if reach.agents != required.agents:
            names = listing(each.id for each in requirers)
            message = f"{required.id} reaches more agents than it names, as {names} requires it"
            self._faults.append(info("widened-agents", required.document.at("agents"), message))
        required.agents = reach.agents
        required.required_by = tuple(requirers)
        if required.document.is_called_by_name:  # It is listed everywhere as it is.
            return
        required.reach = reach
        required.depth = 1 + max(each.depth for each in requirers)

    def _apply(self, edge: Edge) -> Iterator[Diagnostic]:
        source, target = edge.source, edge.target
        if edge.relation == "supersedes" and target.is_in_place:
            message = f"{source.id} supersedes {target.id}, which agents still load from where it stands"
            yield warning("invalid-relation", edge.at, message, "Delete that file, and this relation.")
        if edge.relation in ("supersedes", "conflicts"):
            return
        if edge.relation == "implements" and not target.is_reason:
            message = f"{source.id} implements {target.id}, which is a {target.type}, not a decision or spec"
            yield error("invalid-relation", edge.at, message, "Use `requires` or `related`.", target.at())
        elif target.id not in self.live:
            yield from self._apply_to_dead(edge)
        elif edge.relation == "part_of":
            return
        elif (
            edge.relation != "requires"
            or source.skill
            or target.is_called_by_name
            or target.is_in_place
            or (source.prompt and target.is_record)
        ):
            self.live[source.id].notes.append(edge)

    def _apply_to_dead(self, edge: Edge) -> Iterator[Diagnostic]:
        successor = self.successors.get(edge.target.id)
        if edge.relation == "related" and successor:
            if successor is not edge.source:
                self.live[edge.source.id].notes.append(edge._replace(target=successor))
            return
        status = self.describe_status(edge.target)
        message = f"`{edge.relation}` of {edge.source.id} names {edge.target.id}, which is {status}"
        fix = "Remove the relation, or make that document live."
        if successor and edge.target.is_reason:
            fix = f"Rewrite this text to agree with {successor.id}, or retire it with `status: deprecated`."
        elif successor:
            fix = f"Name {successor.id} instead."
        is_overturned = self.status_of(edge.target) in ("rejected", "superseded")
        if edge.relation == "requires" or (edge.relation == "implements" and is_overturned):
            yield error("dead-relation", edge.at, message, fix, edge.target.at("status"))
        elif edge.relation == "part_of":
            yield warning("dead-relation", edge.at, f"{message}, so this part now stands alone", fix)
        else:
            yield warning("dead-relation", edge.at, f"{message}, so the link is left out", fix)

    def _has_readers(self, instruction: Instruction) -> bool:
        document = instruction.document
        if not document.is_listed:
            return False
        if document.is_in_place:
            return bool(document.body.text)
        if not document.body.text and not document.is_record:
            message, fix = f"{document.id} has no text to deliver", "Write its text, or set `status: draft`."
            self._faults.append(warning("empty-document", document.at(), message, fix))
            return False
        if instruction.agents is not None and not self.audience(instruction):
            names = listing(sorted(instruction.agents))
            message = f"{document.id} is only for {names}, which config.yaml does not enable"
            fix = "Add the agent to `agents` there."
            self._faults.append(info("no-reader", document.at("agents"), message, fix))
            return False
        return True
