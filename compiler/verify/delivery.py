"""Warns where an agent would read the outputs otherwise than their authors expect."""

from collections.abc import Iterator, Mapping

from instructc.compiler.plan.plan import Plan
from instructc.compiler.source.built_in_names import taken_names
from instructc.compiler.source.loading import Source
from instructc.compiler.verify.pack_imports import imports_from_outside
from instructc.schemas.diagnostic import Diagnostic, Location, info, listing, warning
from instructc.schemas.output import Output, blocks_of, text_of
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Overlay, Tree
from instructc.schemas.syntax.markdown import Markdown
from instructc.targets.agent import Agent
from instructc.targets.loading import Session
from instructc.targets.reader import Mention


def check_delivery(plan: Plan, outputs: Mapping[str, Output]) -> Iterator[Diagnostic]:
    source = plan.project.source
    for agent in source.agents:
        yield from (info("agent-overlap", source.config_at["agents"], text) for text in agent.caveats)
    yield from taken_names(source)
    yield from _leaks(plan, outputs)
    yield from _lost_scopes(plan)
    for output in outputs.values():
        if "]:" in text_of(output):
            yield from _label_clashes(source, output)
        if source.config.packs:
            yield from imports_from_outside(source, output)
    for file in plan.shared:
        yield from _misread_mentions(source, outputs[file.outline.path], file.outline.folder)


def _misread_mentions(source: Source, output: Output, folder: str) -> Iterator[Diagnostic]:
    for block in (each for each in blocks_of(output) if each.id and "@" in each.text):
        for agent in source.agents:
            for mention in agent.reader.mentions(block.text):
                at = source.ids.exact[block.id].at_text(f"@{mention.path}")
                yield from misread_mention(source.tree, agent, mention, folder, at)


def misread_mention(
    tree: Tree, agent: Agent, mention: Mention, folder: str, at: Location
) -> Iterator[Diagnostic]:
    """A warning if the agent would take an `@word` in a file in `folder` for an import."""
    if tree.file(paths.join(folder, mention.path)):
        result = "loads that file"
    elif agent.reader.garbles_mentions:
        result = "puts an error in its place"
    else:
        return
    message = f"{agent.name} takes `@{mention.path}` for an import, and {result}"
    fix = "Start a code span with the `@`, or move it into a code block between backticks."
    yield warning("misread-mention", at, message, fix)


def _label_clashes(source: Source, output: Output) -> Iterator[Diagnostic]:
    """A warning for each link label with two targets: a label holds for a whole file, not one document."""
    first_definitions: dict[str, tuple[str, str]] = {}
    for block in blocks_of(output):
        if block.role != "body" or "]:" not in block.text:
            continue
        for label, definition in Markdown(block.text).definitions.items():
            first_id, target = first_definitions.setdefault(label, (block.id, definition.target))
            if target != definition.target:
                message = f"{first_id} has the link label `[{label}]` too, and wins in a file that they share"
                fix = "Rename one label, or write the link as `[text](target)`."
                at, other = (_label_location(source, id, label) for id in (block.id, first_id))
                yield warning("label-clash", at, message, fix, other)


def _label_location(source: Source, id: str, label: str) -> Location:
    document = source.ids.exact[id]
    definition = document.body.definitions.get(label)  # None if an imported file has it.
    return Location(document.path, document.body_line + (definition.line if definition else 0))


def _lost_scopes(plan: Plan) -> Iterator[Diagnostic]:
    """A warning for each agent that loads the folders' AGENTS.md files outside their folders."""
    agents = plan.project.source.agents
    nested = [file.outline.path for file in plan.shared if file.outline.folder]
    dependents = listing(agent.name for agent in agents if agent.needs_nested)
    for agent in agents:
        if nested and agent.reader.nested == "everywhere":
            message = f"{agent.name} loads {listing(nested, 3)} at launch, wherever it works"
            fix = (
                f"`nested: false` keeps that text in scope, but leaves only pointers for {dependents}; "
                "`lint: {ignore: [agent-leak]}` accepts this."
            )
            yield warning("agent-leak", plan.project.source.config_at["agents"], message, fix)


def _leaks(plan: Plan, outputs: Mapping[str, Output]) -> Iterator[Diagnostic]:
    """A warning for each document that reaches an agent which its `agents` key leaves out."""
    texts = (*plan.project.instructions, *plan.project.skills)
    restricted = {each.id: each for each in texts if each.agents is not None}
    if not restricted:
        return
    tree = Overlay(None, {path: output.content for path, output in outputs.items()})
    session = Session(files=tuple(file.outline.path for file in plan.shared), any_file=True)
    behind_pointers = [file.outline.path for file in plan.shared if file.outline.folder]
    unintended_readers: dict[str, dict[str, str]] = {}
    for agent in plan.project.source.agents:
        loads = (*agent.reader.load(tree, session), *agent.reader.skills(tree, session))
        loaded = {load.path for load in loads if load.arrives != "never"}
        for path in sorted(loaded.union(behind_pointers).intersection(outputs)):
            for block in blocks_of(outputs[path]):
                if block.id in restricted and not restricted[block.id].is_for(agent.name):
                    unintended_readers.setdefault(block.id, {})[agent.name] = path
    for id, others in unintended_readers.items():
        message = f"{listing(others)} can read {id} too, as its only place is {min(others.values())}"
        fix = "Word it so that others can skip it; `lint: {ignore: [agent-leak]}` accepts this."
        yield warning("agent-leak", restricted[id].document.at("agents"), message, fix)
