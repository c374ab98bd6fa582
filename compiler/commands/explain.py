"""`explain --user`: a person's user-level files, counted in with the repository's."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from instructc.compiler.delivery.deliveries import Deliveries, Delivery
from instructc.compiler.delivery.rows import UNASKED, Row
from instructc.compiler.source.lines import SHORTEST_REPEAT, lines_of
from instructc.compiler.workspace.checkout import Checkout
from instructc.compiler.workspace.home.places import HomeWorkspace
from instructc.schemas.diagnostic import Diagnostic, Location, count, warning
from instructc.schemas.output import PERSONAL_BANNER
from instructc.schemas.repo import paths
from instructc.targets.agent import Agent
from instructc.targets.loading import Session
from instructc.targets.registry import agents_in

_PREFIX = "~:"
"""Before the id of a personal document or server. No pack can have this name."""


class WithPersonalFiles:
    """Adds the home's share to what a repository's explainer finds."""

    def __init__(self, repository: Deliveries) -> None:
        self._repository = repository
        self._home = HomeWorkspace()
        self._explainer = Deliveries(Checkout(self._home))
        self._agents = agents_in(self._explainer.tree)

    def deliver(self, agent: Agent, session: Session) -> Delivery:
        teams = self._repository.deliver(agent, session)
        if agent.name not in self._agents:
            return teams
        own = self._explainer.deliver(self._agents[agent.name], Session(files=session.files), entries=())
        loads = [load._replace(path=self._home.shown(load.path)) for load in own.loads]
        if agent.personal:  # Its model has loaded the instructions, and followed their imports.
            loads = [load for load in loads if load.arrives == "on-request"]
        both = Delivery(self._repository, agent, session, [*loads, *teams.loads])
        generated = {load.path for load in both.loads if PERSONAL_BANNER in load.text}
        hand_written = {load.path for load in own.loads if PERSONAL_BANNER not in load.text}
        both.rows = [row for row in both.rows if row.id not in generated]
        both.rows += (self._as_personal(row) for row in own.rows if row.id not in hand_written)
        winning = {row.id for row in both.servers if row.file}
        for row in own.servers:
            if row.id in winning:
                row = replace(row, arrives="never", reason="hidden by the repository's server of this name")
            both.servers.append(self._as_personal(row))
        return both

    def _as_personal(self, row: Row) -> Row:
        return replace(row, id=_PREFIX + row.id, file=row.file and self._home.shown(row.file))

    def diagnostics(self, deliveries: Sequence[Delivery]) -> list[Diagnostic]:
        """A remark if the personal tree is faulty or not built, and each repeat of the repository's text."""
        found = list(self._doubles(deliveries))
        if any(each.code == "stale-output" for each in self._explainer.diagnostics()):
            message = "this shows your user-level files on disk, which are not a build of your source tree"
            at = Location(self._home.shown(paths.SOURCE))
            found.append(warning("stale-output", at, message, "Run `instructc build --global`."))
        return found

    def _doubles(self, deliveries: Sequence[Delivery]) -> Iterator[Diagnostic]:
        readers: dict[tuple[str, str, int], list[tuple[str, str]]] = {}
        for delivery in deliveries:
            arriving = [row for row in delivery.rows if row.arrives in UNASKED and row.file]
            teams = [row for row in arriving if self._repository.tree.file(row.file or "")]
            for own in (row for row in arriving if row not in teams):
                for other in teams:
                    shared = _lines(own) & _lines(other)
                    if shared:
                        key = own.id, other.id, len(shared)
                        readers.setdefault(key, []).append((delivery.agent.name, other.file or ""))
        for (own_id, other_id, lines), found in readers.items():
            agents = ", ".join(agent for agent, _ in found)
            message = f"{own_id} repeats {count(lines, 'line')} of {other_id}, for {agents}"
            fix = "Take it out of your own text, unless you need it in other repositories."
            yield warning("loaded-twice", Location(found[0][1]), message, fix)


def _lines(row: Row) -> set[str]:
    return {line for text in row.texts for line in lines_of(text) if len(line) >= SHORTEST_REPEAT}
