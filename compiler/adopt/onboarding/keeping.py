"""Sees to it that each agent keeps what it got: then, once, and not buried under other agents' text.

Adoption first gives every text to every agent. Where the reader models show that an agent would be worse off,
the keeper makes a choice that mends it, and adoption is tried again.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from instructc.compiler.adopt.onboarding.baseline import Baseline, holders_of
from instructc.compiler.adopt.text.adopt import Adoption
from instructc.compiler.adopt.text.choices import Choices
from instructc.compiler.adopt.text.reading import Original
from instructc.compiler.delivery.comparison import Difference
from instructc.compiler.delivery.lines import LAUNCH, lines_of
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.targets.agent import Agent

_TOLERATED_ON_READ = 4
"""So few doubled lines do not keep a scoped rule from the agents that lacked it."""
_TOLERATED_GAIN = 0.1
"""The share by which others' text may grow a launch that is past its advisory limit."""


class Keeper:
    """`may_copy_root` says whether an agent's entry may become a copy of AGENTS.md that leaves text out."""

    def __init__(self, baseline: Baseline, first: Adoption, *, may_copy_root: bool) -> None:
        self._baseline = baseline
        self.choices = Choices()
        self.copies_root = False
        self.kept_apart: dict[str, str] = {}
        """By path, the agent for whose sake a text stays with the agents that had it."""
        self._agents = baseline.agents
        self._may_copy_root = may_copy_root
        self._pinned: set[str] = set()
        self._wider_audiences: dict[str, tuple[str, ...]] = {}
        """By path, what to go back to if an agent turns out to need the copy that was taken from it."""
        for original in first.originals:
            self._keep_its_readers(original)
        if baseline.before.tree.home:
            self._keep_personal_texts_apart([each for each in first.originals if each.found.kind == "entry"])

    def mend(self, adoption: Adoption, differences: Sequence[Difference], after: Tree) -> bool:
        """Makes choices against what is lost, doubled or swollen. Returns whether there is a new one."""
        holders = holders_of(adoption.originals)
        earlier = repr((self.choices, self.copies_root))
        mended: set[Original] = set()
        for each in differences:
            loaded = {
                self._baseline.before.tree.file(load.path)
                for load in self._baseline.before.loads(each.agent, each.session)
            }
            for line in sorted(each.lost):
                for original in holders[line]:
                    if original not in mended and original.real in loaded:
                        mended.add(original)
                        self._restore(original, line, was_merged=original in adoption.shortened)
        for each in differences:
            if self._is_doubled(each):
                holding = {original for line in each.doubled for original in holders[line]}
                repeated = [one for one in adoption.originals if one in holding]
                if not self._keep_from(each.agent, repeated):
                    self._take_own_copy(each.agent, repeated)
            if each.session == LAUNCH and self._is_swollen(each, after):
                self._relieve(each.agent, adoption.originals)
        return repr((self.choices, self.copies_root)) != earlier

    def _keep_its_readers(self, original: Original) -> None:
        path = original.found.path
        if original.agents:
            self.choices.audiences[path] = self._audience(
                {*original.agents, *self._baseline.readers(original)}
            )
        if original.activation.scope.is_everywhere:
            return
        launchers = [agent for agent in self._agents if self._baseline.had_at_launch(agent, original)]
        names = tuple(agent.name for agent in launchers)
        others_had_it_later = self._baseline.readers(original).difference(names)
        if launchers and others_had_it_later and all(agent.private_file for agent in launchers):
            self.choices.at_launch[path] = names
        elif launchers:
            self.choices.at_launch[path] = ()

    def _keep_personal_texts_apart(self, entries: Sequence[Original]) -> None:
        """Equal files become one text. Each stays with its readers, and the first goes to those with none."""
        equal: dict[tuple[str, ...], list[Original]] = defaultdict(list)
        for entry in entries:
            equal[tuple(entry.written.split())].append(entry)
        served = {agent.name for entry in entries for agent in self._loaders(entry)}
        for copies in equal.values():
            names = {agent.name for entry in copies for agent in self._loaders(entry)}
            names.update(entry.found.agent for entry in copies)
            if any(entry.is_primary for entry in copies):
                names.update(agent.name for agent in self._agents if agent.name not in served)
            for entry in copies:
                self.choices.audiences[entry.found.path] = self._audience(names)
                self._pinned.add(entry.found.path)
            if served - names:
                self.kept_apart[copies[0].found.path] = min(served - names)

    def _loaders(self, original: Original) -> Iterator[Agent]:
        return (agent for agent in self._agents if self._baseline.loaded(agent, original))

    def _audience(self, names: set[str]) -> tuple[str, ...]:
        """The value of `agents` for these agents: empty if they are all."""
        audience = tuple(agent.name for agent in self._agents if agent.name in names)
        if len(audience) == len(self._agents):
            return ()
        return audience

    def _restore(self, original: Original, line: str, *, was_merged: bool) -> None:
        path = original.found.path
        if line not in lines_of(original.written):
            self.choices.with_blocks.add(path)
        elif path in self._wider_audiences:
            self.choices.audiences[path] = self._wider_audiences.pop(path)
        elif was_merged:
            self.choices.unmerged.add(path)
        elif original.agents:
            self.choices.audiences[path] = ()
            self._pinned.add(path)

    def _is_doubled(self, change: Difference) -> bool:
        if change.session == LAUNCH:
            return bool(change.doubled)
        return not change.session.any_file and len(change.doubled) > _TOLERATED_ON_READ

    def _is_swollen(self, change: Difference, after: Tree) -> bool:
        """Whether others' text takes an agent's own past its advisory limit; in a home, joins it."""
        had = self._baseline.before.lines(change.agent, LAUNCH)
        if after.home:  # What a person told one agent may contradict what they told another.
            return bool(change.gained and self._baseline.before.tree.file(change.agent.private_file or ""))
        if not had or len(change.gained) <= _TOLERATED_GAIN * len(had):
            return False
        return any(
            each.is_advisory and each.is_over for each in change.agent.reader.launch_budgets(after, "")
        )

    def _relieve(self, agent: Agent, originals: Sequence[Original]) -> None:
        """Takes text out of a swollen launch: first what the agent had on a read, then what it never had."""
        at_launch = [each for each in originals if each.text and each.activation.scope.is_everywhere]
        if self._restore_scopes(agent, at_launch):
            return
        too_early = set(self._had_on_any_read(agent, at_launch))
        self.choices.on_any_read |= too_early
        if not too_early:
            self._keep_from(agent, at_launch)

    def _restore_scopes(self, agent: Agent, originals: Sequence[Original]) -> bool:
        """For rules that lost their scope because an AGENTS.md held them. Returns whether there are any."""
        has_restored = False
        for original in originals:
            launchers = [each.name for each in self._agents if self._baseline.had_at_launch(each, original)]
            had_it_later = agent.name in self._baseline.readers(original).difference(launchers)
            if original.meant and had_it_later and self._can_be_spared(agent, original):
                self.choices.at_launch[original.found.path] = tuple(launchers)
                self.copies_root = has_restored = True
        return has_restored

    def _had_on_any_read(self, agent: Agent, originals: Sequence[Original]) -> Iterator[str]:
        """The rules for all files that this agent got on its first read, and that others can get so."""
        for original in originals:
            launchers = [each for each in self._agents if self._baseline.had_at_launch(each, original)]
            is_read_later = agent.name in self._baseline.readers(original) and agent not in launchers
            is_rule = original.found.kind in ("rule", "rulesync")
            if is_rule and is_read_later and all(each.has_scoped_rules for each in launchers):
                yield original.found.path

    def _keep_from(self, agent: Agent, originals: Sequence[Original]) -> bool:
        """Leaves these texts to the agents that had them. Returns whether that is a change.

        One that leads its folder is the last resort.
        """
        foreign = [each for each in originals if not self._baseline.loaded(agent, each)]
        for candidates in ([e for e in foreign if not e.is_primary], [e for e in foreign if e.is_primary]):
            changes = [self._leave_to_its_readers(original, agent) for original in candidates]
            if any(changes):
                return True
        return False

    def _take_own_copy(self, agent: Agent, originals: Sequence[Original]) -> None:
        """For an agent that also reads another's entry file, where the text will stand again."""
        for original in originals:
            found = original.found
            is_anothers_entry = found.kind == "entry" and found.agent not in ("", agent.name)
            others = tuple(name for name in original.agents if name != agent.name)
            if is_anothers_entry and others not in ((), original.agents) and found.path not in self._pinned:
                self._wider_audiences[found.path] = original.agents
                self.choices.audiences[found.path] = others
                self.choices.with_onlookers.add(found.path)
                self._pinned.add(found.path)

    def _leave_to_its_readers(self, original: Original, agent: Agent) -> bool:
        path, names = original.found.path, self._baseline.readers(original)
        if not names or path in self._pinned:
            return False
        if original.is_primary:
            names |= self._baseline.newcomers
        is_in_agents_md = any(not each.private_file for each in self._agents if each.name in names)
        if is_in_agents_md and original.activation.scope.folder is not None:
            names |= {each.name for each in self._agents if not self._can_be_spared(each, original)}
        needs_copy = (
            is_in_agents_md
            and original.activation.scope.is_everywhere
            and self._can_be_spared(agent, original)
        )
        has_foreign_block = bool(original.markers) and paths.name(path) == paths.AGENTS_MD
        if agent.name in names and not (needs_copy and has_foreign_block):
            return False
        audience = self._audience(names)
        is_new = audience != original.agents or (needs_copy and not self.copies_root)
        self.choices.audiences[path] = audience
        self.copies_root = self.copies_root or needs_copy
        if audience:
            self.kept_apart.setdefault(path, agent.name)
        return is_new

    def _can_be_spared(self, agent: Agent, original: Original) -> bool:
        """Whether an agent can be kept from a text that stands in an AGENTS.md."""
        if not original.activation.scope.is_everywhere:
            return agent.reader.nested == "never"
        return self._may_copy_root and agent.entries is not None and agent.entries.styles is not None
