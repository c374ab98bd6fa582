"""What the agents' models find wrong with the files on disk."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence

from instructc.compiler.delivery.deliveries import Deliveries, Delivery
from instructc.compiler.source.loading import Source
from instructc.compiler.verify import budgets
from instructc.compiler.verify.delivery import misread_mention
from instructc.schemas.diagnostic import Diagnostic, Location, info, listing, warning
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.targets.agent import Agent
from instructc.targets.loading import Session
from instructc.targets.registry import AGENTS

_FIXES = {
    "hidden-file": "Import it from the file that the agent reads, or let `instructc init` arrange the files.",
    "import-too-deep": "Import it from a file nearer to the entry.",
    "misread-front-matter": "Correct the front matter, or let instructc write it.",
}


def reader_faults(
    deliveries: Deliveries, agents: Sequence[Agent], ours: Container[str]
) -> Iterator[Diagnostic]:
    """The faults in how each agent loads the files. Only `ours` count: others are vendored, or fixtures."""
    tree, outputs = deliveries.tree, deliveries.compiled.outputs
    entries = [path for path in budgets.entry_files(tree) if path in ours or path in outputs]
    yield from _over_limits(tree, agents, entries, outputs)
    opened = [*entries, *(path for path in deliveries.nested_rules if path in ours)]
    for agent in agents:
        delivery = deliveries.deliver(agent, Session(), opened)
        yield from _faulty_loads(tree, delivery, outputs)
        yield from _loaded_twice(delivery)
        if agent.reader.garbles_mentions:
            yield from _garbled_mentions(tree, delivery, outputs)


def _faulty_loads(tree: Tree, delivery: Delivery, outputs: Container[str]) -> Iterator[Diagnostic]:
    """The files that an agent misreads or never gets."""
    agent = delivery.agent
    by_cause: dict[tuple[str, str], list[str]] = {}
    for load in delivery.loads:
        # An output that the agent passes over has its text in another.
        is_planned = load.path in outputs and not agent.reader.hidden_by(tree, load.path)
        if load.fault and load.text.strip() and not is_planned:
            by_cause.setdefault((load.fault, load.reason), []).append(load.path)
    for (code, reason), files in by_cause.items():
        effect = "misreads" if code == "misread-front-matter" else "never gets"
        # One change uncovers all hidden files.
        for group in [files] if code == "hidden-file" else ([file] for file in files):
            message = f"{agent.name} {effect} {listing(group, 3)}: {reason}"
            yield warning(code, Location(group[0]), message, _FIXES[code])


def _over_limits(
    tree: Tree, agents: Sequence[Agent], entries: Sequence[str], outputs: Container[str]
) -> Iterator[Diagnostic]:
    reported: set[tuple[str, str]] = set()
    for budget in budgets.measure(tree, agents, entries):
        # A folder's chain holds that of its parent, so one warning stands for both.
        is_new = not any((budget.key, path) in reported for path in budget.files)
        if budget.is_over and budget.unit != "hops" and is_new:
            reported.add((budget.key, budget.files[-1]))
            own = [path for path in budget.files if path not in outputs] or budget.files
            at = Location(max(own, key=lambda path: len(tree.read_leniently(path))))
            fix = "Shorten or scope the text, or move a section to another file and link to that."
            yield warning("over-limit", at, budget.describe(), fix)


def raised_limits(source: Source) -> Iterator[Diagnostic]:
    """A remark for each agent that loads more than its vendor advises, but no more than the config allows."""
    for agent in source.agents:
        for budget in agent.reader.launch_budgets(source.tree, ""):
            advised = AGENTS[agent.name].limits.get(budget.key, budget.limit)
            if budget.is_advisory and advised < budget.used <= budget.limit:
                message = (
                    f"{agent.name} loads {budget.used:,} {budget.unit} at launch, "
                    f"and its vendor advises at most {advised:,}"
                )
                fix = "`instructc slim --dry-run` shows what could move, and what each move saves."
                yield info("could-be-slimmer", source.config_at["limits"], message, fix)


def _loaded_twice(delivery: Delivery) -> Iterator[Diagnostic]:
    # Without a file to open, texts from folders that never meet would count as copies.
    at_launch = [load for load in delivery.loads if load.arrives == "launch"]
    counts = Counter(load.text.strip() for load in at_launch)
    imported = Counter(load.path for load in delivery.loads if load.arrives == "on-read")
    twice = {
        load.text.strip(): load.path
        for load in at_launch
        if counts[load.text.strip()] > 1 and len(load.text.split()) > 1
    }
    files = list(twice.values())
    files += (path for path, times in imported.items() if times > 1)
    if files:
        message = f"{delivery.agent.name} gets the text of {listing(files, 3)} more than once"
        fix = f"`instructc explain --agent {delivery.agent.name}` shows the routes; remove one."
        yield warning("loaded-twice", Location(files[0]), message, fix)


def _garbled_mentions(tree: Tree, delivery: Delivery, outputs: Container[str]) -> Iterator[Diagnostic]:
    for load in delivery.loads:
        if load.arrives == "never" or load.path in outputs:
            continue
        folder = paths.parent(load.path)
        for mention in delivery.agent.reader.mentions(load.text):
            if not tree.file(paths.join(folder, mention.path)):
                at = Location(load.path, load.text.count("\n", 0, mention.start) + 1)
                yield from misread_mention(tree, delivery.agent, mention, folder, at)
