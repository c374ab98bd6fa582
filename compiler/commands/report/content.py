"""All that the page shows, as plain data. The page computes no figure of its own."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from instructc.compiler.commands.report import entries, prose
from instructc.compiler.commands.report.entries import Entry
from instructc.compiler.commands.report.lookup import lookup, row_as_data
from instructc.compiler.commands.report.prose import without_secrets
from instructc.compiler.delivery.contents import POINTING
from instructc.compiler.delivery.deliveries import Deliveries, Delivery
from instructc.compiler.delivery.rows import Row, TextSize
from instructc.compiler.delivery.waivers import waivers
from instructc.compiler.graph.project import Project
from instructc.compiler.lint.checks import inspect
from instructc.compiler.source.in_place import load_in_place
from instructc.compiler.source.packs.addresses import without_credentials
from instructc.compiler.source.packs.pins import read_pins
from instructc.compiler.workspace.checking import check
from instructc.compiler.workspace.checkout import Checkout
from instructc.compiler.workspace.workspace import Workspace
from instructc.schemas.catalogue.codes import codes
from instructc.schemas.diagnostic import Diagnostic, InputError, in_order
from instructc.schemas.output import Block, FileOutput, blocks_of
from instructc.schemas.patterns.scope import EVERYWHERE, NOWHERE
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.inline import one_line, unescaped
from instructc.schemas.syntax.markdown import Markdown, mentioned_path
from instructc.schemas.syntax.text import count_lines
from instructc.targets.agent import Agent
from instructc.targets.budget import Budget
from instructc.targets.loading import Session
from instructc.targets.shared.rule_header import read_header

_Relation = tuple[str, str, str]
"""An id, a kind and an id."""
_SEVERITIES = ("error", "warning", "info")
_SIZES: dict[str, Callable[[str], int]] = {
    "lines": count_lines,
    "bytes": lambda text: len(text.encode()),
    "characters": len,
}
_LISTINGS = ("skill_characters", "subagent_characters")
"""The limits that count only the description in each file."""


def gather(workspace: Workspace) -> dict[str, Any]:
    explainer = Deliveries(Checkout(workspace))
    agents, project, notes = explainer.agents(), explainer.compiled.project, explainer.diagnostics()
    session = Session(root=Path(workspace.root).as_posix())
    deliveries = [explainer.deliver(agent, session) for agent in agents]
    listed = _entries(explainer, deliveries)
    by_path = {each.path: each for each in listed.values() if each.type not in ("server", "hook")}
    doubts = [without_secrets(each.message) for each in notes if each.code == "stale-output"]
    links: set[_Relation] = set()
    return {
        "title": without_secrets(_title(explainer)),
        "hasSource": bool(explainer.tree.kind(paths.SOURCE)),
        "doubts": doubts,
        "unbuilt": sorted(set(_unbuilt(explainer))) if doubts else [],
        "agents": [_agent_as_data(explainer, each) for each in deliveries],
        "limits": [_limit(explainer, budget) for budget in explainer.budgets(agents)],
        "diagnostics": list(_diagnostics(explainer, workspace, notes)),
        "packs": list(_packs(explainer.tree)),
        "coverage": _coverage(project) if project else [],
        "waivers": [
            each._replace(reason=without_secrets(each.reason))._asdict()
            for each in (waivers(project) if project else ())
            if not explainer.tree.is_private(explainer.tree.file(each.path) or each.path)
        ],
        "documents": [_entry_as_data(each, agents, by_path, links) for each in listed.values()],
        "relations": sorted(
            (source, kind, target)
            for source, kind, target in links.union(_relations(explainer, by_path))
            if source != target and source in listed and target in listed
        ),
        "lookup": lookup(explainer, agents, session),
    }


def _title(explainer: Deliveries) -> str:
    """Not the folder's name, which differs between clones."""
    if explainer.config.title:
        return explainer.config.title
    for heading in Markdown(explainer.tree.read_leniently("README.md")).headings[:1]:
        title = unescaped(one_line(heading.text))
        if heading.level == 1 and title and "<" not in heading.text:
            return title
    return "This repository"


def _agent_as_data(explainer: Deliveries, delivery: Delivery) -> dict[str, Any]:
    """`pointers` has their tokens at launch, by id. A line that leads to an index has the empty id."""
    pointers: Counter[str] = Counter()
    for load in delivery.loads:
        for block in explainer.contents.blocks(load.path) if load.arrives == "launch" else ():
            if (block.role in POINTING or block.leads_to) and block.text in load.text:
                pointers[block.id] += TextSize.of(block.text).tokens
    return {
        "name": delivery.agent.name,
        "isObserved": delivery.agent.is_observed,
        "atLaunch": delivery.cost(at_launch=True)._asdict(),
        "pointers": list(pointers.items()),
    }


def _packs(tree: Tree) -> Iterator[dict[str, str]]:
    with suppress(InputError):  # It is among the diagnostics.
        for name, pin in sorted(read_pins(tree).items()):
            source = without_secrets(without_credentials(pin.source))
            version = without_secrets(pin.version or (pin.commit or "")[:10])
            yield {"name": name, "source": source, "version": version}


def _coverage(project: Project) -> list[tuple[str, list[str]]]:
    from instructc.compiler.graph.coverage import HEADINGS, coverage  # Deferred: it imports networkx.
    from instructc.compiler.graph.found import add_found_edges

    add_found_edges(project)
    return list(zip(HEADINGS, coverage(project), strict=True))


def _entries(explainer: Deliveries, deliveries: Sequence[Delivery]) -> dict[str, Entry]:
    """The documents, servers and hooks, then the other files that agents meet or that documents import."""
    tree, project = explainer.tree, explainer.compiled.project
    found = {each.id: entries.of_document(project, each) for each in explainer.documents if project}
    imports = {id: project.graph.imported_by(each.path) for id, each in found.items() if project}
    found |= {each.id: each for each in entries.of_programs(explainer, deliveries)}
    files = {row.id for delivery in deliveries for row in delivery.rows}
    if project:
        files.update(project.source.imports.files.keys() - project.source.ids.by_path.keys())
    files -= found.keys()
    # To learn where they apply, the hand-written files are read as if they were all in place.
    hand_written = load_in_place(tree, EVERYWHERE, NOWHERE, []).documents if files else ()
    by_path = {each.path: each for each in hand_written}
    found |= {path: entries.of_file(tree, path, by_path.get(tree.file(path) or "")) for path in sorted(files)}
    for delivery in deliveries:
        name = delivery.agent.name
        for row in (*delivery.rows, *delivery.servers, *delivery.hooks()):
            if row.id in found:
                found[row.id].reach[name] = row
            for each in imports.get(row.id, ()) if row.arrives != "never" else ():
                if each.path in files:
                    imported = Row(each.path, row.file, row.arrives, f"imported by {row.id}")
                    found[each.path].reach.setdefault(name, imported)
    return found


def _entry_as_data(
    entry: Entry, agents: Sequence[Agent], by_path: Mapping[str, Entry], links: set[_Relation]
) -> dict[str, Any]:
    """Adds the links in its text to `links`."""

    def find_document(link: str) -> str | None:
        target = by_path.get(_path_meant(entry.path, link))
        if target:
            links.add((entry.id, "links", target.id))
        return target.id if target else None

    text, note = entry.text[: prose.MOST_CHARACTERS], entry.note
    if text != entry.text:
        note = f"Only the first {prose.MOST_CHARACTERS:,} characters are shown."
    body = prose.as_nodes(text, find_document) if entry.is_markdown else [["pre", without_secrets(text)]]
    rows = (entry.reach.get(agent.name) for agent in agents)
    return {
        **{key: getattr(entry, key) for key in ("id", "type", "path", "pack", "status")},
        "isInPlace": entry.is_in_place,
        "title": without_secrets(entry.title),
        "summary": prose.as_inline_nodes(entry.summary),
        "applies": without_secrets(entry.applies),
        "facts": [prose.fact(name, value) for name, value in entry.facts.items() if value],
        "checks": [(name, list(map(without_secrets, each))) for name, each in entry.checks.items() if each],
        "tokens": TextSize.of(entry.text).tokens,
        "reach": [row and [*row_as_data(row), row.file, row.trust] for row in rows],
        "body": body,
        "note": note,
    }


def _relations(deliveries: Deliveries, by_path: Mapping[str, Entry]) -> Iterator[_Relation]:
    """Some have an end that the report does not list."""
    project = deliveries.compiled.project
    for source, target, kind in project.graph.network.edges(keys=True) if project else ():
        yield source.removeprefix("file:"), kind, target.removeprefix("file:")
    for path, entry in by_path.items():
        real = deliveries.tree.file(path)
        if real and real != path and real in by_path:
            yield entry.id, "symlink", by_path[real].id
        elif entry.id == path and entry.is_markdown:
            for span in Markdown(entry.text).references:
                imported = by_path.get(_path_meant(path, mentioned_path(span)))
                if span.kind == "mention" and imported:
                    yield entry.id, "imports", imported.id
        above = (paths.child(folder, paths.name(path)) for folder in paths.chain(paths.parent(path))[:-1])
        outer = [each for each in above if each in by_path]
        if outer and entry.type == "guide" and entry.id == path:
            yield entry.id, "nested", by_path[outer[-1]].id


def _path_meant(source: str, link: str) -> str:
    path = link.partition("#")[0]
    return path[1:] if path.startswith("/") else paths.join(paths.parent(source), path)


def _diagnostics(
    explainer: Deliveries, workspace: Workspace, notes: Sequence[Diagnostic]
) -> Iterator[dict[str, Any]]:
    """Errors first. `notes` are those of `explain`."""
    found = [*explainer.compiled.diagnostics]
    if explainer.tree.kind(paths.SOURCE):
        found += check(workspace, compiled=explainer.compiled).diagnostics
        # `check` has told a hand edit from a changed source, which `explain` does not.
        found += (each for each in notes if each.code != "stale-output")
    # Where two say the same, that of `lint` comes last and has the better fix.
    found += inspect(explainer, workspace, also=["suspect-link"]).diagnostics
    distinct = {replace(each, fix=""): each for each in found}.values()
    for each in sorted(in_order(distinct), key=lambda each: _SEVERITIES.index(each.severity)):
        yield {
            "severity": each.severity,
            "code": each.code,
            "meaning": codes()[each.code].summary,
            "path": each.path,
            "line": each.line,
            "message": without_secrets(each.message),
            "fix": without_secrets(each.fix),
            "diff": without_secrets(each.diff) if each.code == "suspect-link" else "",
        }


def _limit(explainer: Deliveries, budget: Budget) -> dict[str, Any]:
    """With what fills it, by id. Our own headings and lists count for the file that has them."""
    sizes: Counter[str] = Counter()
    for path in budget.files if budget.unit in _SIZES else ():
        blocks = explainer.contents.blocks(path) or [Block("body", path, explainer.tree.read_leniently(path))]
        if budget.key in _LISTINGS:
            description = read_header(explainer.tree.read_leniently(path)).text("description")
            blocks = [block._replace(text=description) for block in blocks if block.role == "body"][:1]
        for block in blocks:
            sizes[block.id or path] += _SIZES[budget.unit](block.text)
    return {**budget._asdict(), "files": (+sizes).most_common(), "isAdvice": budget.is_advisory}


def _unbuilt(explainer: Deliveries) -> Iterator[str]:
    """The documents of which the agents' files, or the hook's, have other text than a build would write."""
    tree, outputs = explainer.tree, explainer.compiled.outputs
    for path, output in outputs.items():
        on_disk = {(block.id, block.text.strip()) for block in explainer.contents.blocks(path)}
        yield from (block.id for block in blocks_of(output) if (block.id, block.text.strip()) not in on_disk)
    for document in explainer.documents:
        for path in (paths.guard_rule(document.id), paths.injected_text(document.id)):
            file = outputs.get(path)
            if isinstance(file, FileOutput) and file.content.data.decode() != tree.read_leniently(path):
                yield document.id
