"""All that the page shows, as plain data. The page computes no figure of its own."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from instructc.compiler.adopt.agents_in_use import agents_in_use
from instructc.compiler.commands.report import attention, entries, packs, prose, reach, relations
from instructc.compiler.commands.report.entries import Entry
from instructc.compiler.commands.report.lookup import Lookup
from instructc.compiler.commands.report.path_classes import PathClasses
from instructc.compiler.commands.report.prose import without_secrets
from instructc.compiler.commands.report.reach import Reach
from instructc.compiler.delivery.deliveries import Deliveries, Delivery
from instructc.compiler.delivery.rows import TextSize
from instructc.compiler.delivery.servers import server_rows
from instructc.compiler.source.finding import Finder
from instructc.compiler.workspace.checkout import Checkout
from instructc.compiler.workspace.workspace import Workspace
from instructc.schemas.repo import paths
from instructc.schemas.syntax.inline import one_line, unescaped
from instructc.schemas.syntax.markdown import Markdown
from instructc.targets.agent import Agent
from instructc.targets.loading import Session
from instructc.targets.registry import AGENTS


def gather(workspace: Workspace) -> dict[str, Any]:
    explainer = Deliveries(Checkout(workspace))
    agents = _agents(explainer)
    session = Session(root=Path(workspace.root).as_posix())
    classes = PathClasses(explainer, agents)
    everywhere = [paths.child(folder, paths.AGENTS_MD) for folder in sorted(classes.folders)]
    deliveries = [explainer.deliver(agent, session, everywhere) for agent in agents]
    reaches = _reaches(explainer, deliveries)
    listed = _entries(explainer, (id for of_agent in reaches for id in of_agent))
    ids_by_path = {each.path: each.id for each in listed.values() if each.type != "server"}
    return {
        "title": without_secrets(_title(explainer)),
        "hasSource": bool(explainer.tree.kind(paths.SOURCE)),
        "agents": list(map(_agent_as_data, deliveries)),
        "limits": list(attention.limits(explainer, agents)),
        "diagnostics": list(attention.diagnostics(explainer, workspace)),
        "packs": list(packs.pinned(explainer.tree)),
        "documents": [_entry_as_data(each, reaches, ids_by_path) for each in listed.values()],
        "relations": _relations(explainer, listed, ids_by_path),
        "lookup": Lookup(explainer, agents, session).as_data(classes),
    }


def _agents(explainer: Deliveries) -> list[Agent]:
    """Those of `explain` and, before `init`, any other that has files here."""
    agents = explainer.agents()
    if explainer.compiled.project:
        return agents
    in_use = agents_in_use(explainer.tree, Finder(explainer.tree, lambda _: None).find())
    names = {*in_use, *(agent.name for agent in agents)}
    return explainer.agents([name for name in AGENTS if name in names])


def _title(explainer: Deliveries) -> str:
    """Not the folder's name, which differs between clones."""
    project = explainer.compiled.project
    if project and project.source.config.title:
        return project.source.config.title
    for heading in Markdown(explainer.tree.read_leniently("README.md")).headings[:1]:
        title = unescaped(one_line(heading.text))
        if heading.level == 1 and title and "<" not in heading.text:
            return title
    return "This repository"


def _agent_as_data(delivery: Delivery) -> dict[str, Any]:
    return {
        "name": delivery.agent.name,
        "isObserved": delivery.agent.is_observed,
        "atLaunch": delivery.cost(at_launch=True)._asdict(),
        "trust": delivery.trust,
    }


def _reaches(explainer: Deliveries, deliveries: Sequence[Delivery]) -> list[dict[str, Reach]]:
    """For each agent, by id."""
    servers = server_rows(explainer, [each.agent for each in deliveries])
    project = explainer.compiled.project
    declared = list(relations.declared(project)) if project else []
    reaches = []
    for delivery in deliveries:
        of_agent = dict(reach.of_documents(explainer.compiled.plan, delivery))
        of_agent |= reach.of_imported_files(of_agent, declared)
        for row in servers[delivery.agent.name]:
            of_agent.setdefault(row.id, reach.of_server(row))
        reaches.append(of_agent)
    return reaches


def _entries(explainer: Deliveries, met_by_agents: Iterable[str]) -> dict[str, Entry]:
    project = explainer.compiled.project
    found: dict[str, Entry] = {}
    files = list(met_by_agents)
    if project:
        found = {each.id: each for each in entries.of_documents(project)}
        files += (path for path in project.source.imports.files if path not in project.source.ids.by_path)
    for server in entries.of_servers(explainer):
        found.setdefault(server.id, server)
    for path in sorted(set(files) - found.keys()):
        found[path] = entries.of_file(explainer.tree, path)
    return found


def _relations(
    explainer: Deliveries, listed: Mapping[str, Entry], ids_by_path: Mapping[str, str]
) -> list[relations.Relation]:
    found: set[relations.Relation] = set()
    if explainer.compiled.project:
        found.update(relations.declared(explainer.compiled.project))
    for entry in listed.values():
        found.update(relations.in_text(explainer.tree, entry, ids_by_path))
    found.update(relations.by_nesting(listed.values()))
    return sorted(each for each in found if each.source in listed and each.target in listed)


def _entry_as_data(
    entry: Entry, reaches: Sequence[Mapping[str, Reach]], ids_by_path: Mapping[str, str]
) -> dict[str, Any]:
    whole = entry.linked_text or entry.text
    text, note = whole[: prose.MOST_CHARACTERS], entry.withheld
    if text != whole:
        note = f"Only the first {prose.MOST_CHARACTERS:,} characters are shown."
    if entry.is_markdown:
        body = prose.as_nodes(text, partial(relations.linked_document, entry, ids_by_path=ids_by_path))
    else:
        body = prose.as_code(text)
    return {
        "id": entry.id,
        "title": without_secrets(entry.title),
        "type": entry.type,
        "path": entry.path,
        "pack": entry.pack,
        "status": entry.status,
        "summary": without_secrets(entry.summary),
        "applies": without_secrets(entry.applies),
        "facts": [(name, _fact_shown(name, value)) for name, value in entry.facts.items() if value],
        "tokens": TextSize.of(entry.text).tokens,
        "reach": [_reach_as_data(of_agent.get(entry.id)) for of_agent in reaches],
        "body": body,
        "note": note,
    }


def _fact_shown(name: str, value: str) -> str:
    """A credential is known by the name before it."""
    return without_secrets(f"{name}: {value}").partition(": ")[2]


def _reach_as_data(found: Reach | None) -> Reach | None:
    if found is None:
        return None
    return found._replace(reason=without_secrets(found.reason))
