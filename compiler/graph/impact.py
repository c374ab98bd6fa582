"""Which documents govern a change."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from instructc.compiler.graph.conflicts import is_ours
from instructc.compiler.graph.found import add_found_edges, reasons_for, resting_on
from instructc.compiler.graph.network import APPLIES_TO, IMPORTS, MENTIONS, NAMES
from instructc.compiler.graph.project import Project
from instructc.compiler.graph.references import definitions, is_code
from instructc.schemas.diagnostic import listing
from instructc.schemas.document import Document
from instructc.schemas.patterns.file_index import FileIndex
from instructc.schemas.patterns.globs import Glob, escape
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.encoding import decode

_VERBS = {"overrides": "is an exception to", "part_of": "is part of", MENTIONS: "cites"}
Specificity = tuple[bool, int, int]


@dataclass
class Affected:
    """A document that bears on a change."""

    document: Document
    reasons: list[str] = field(default_factory=list)
    files: set[str] = field(default_factory=set)
    specificity: Specificity = (False, 0, 0)
    sections: set[int] | None = None
    """Of a text that is listed only for what it names: where it does."""

    @property
    def because(self) -> str:
        return listing(sorted(dict.fromkeys(self.reasons), key=lambda each: each.startswith(NAMES)), 3)


def affected(project: Project, changed: Collection[str], before: Tree) -> list[Affected]:
    """Those that apply to the files or name them, the most specific first; then what rests on a changed
    document; then the decisions and specs behind them all. `before` is the tree without the change."""
    ids, changed = project.source.ids, dict.fromkeys(changed)
    code = [path for path in changed if path not in ids.by_member and not is_ours(path)]
    add_found_edges(project, changed)
    _add_scope_edges(project, code)
    direct = _governing(project, code, before)
    found = dict(sorted(direct.items(), key=lambda item: item[1].specificity, reverse=True))

    def add(document: Document, reason: str, files: Collection[str]) -> None:
        entry = found.setdefault(document.id, Affected(document))
        entry.reasons.append(reason)
        entry.files.update(files)

    for path in changed:
        for document, reason in _dependents(project, path):
            if document.path not in changed or ids.by_member[path].is_reason:
                add(document, reason, [path])
    pending, have_own_reason = list(found), set(found)
    for id in pending:
        for record, kind in reasons_for(project, id, found[id].sections):
            if record.id in have_own_reason or (record.path in changed and id not in direct):
                continue
            if record.id not in found:
                pending.append(record.id)
            add(record, f"{id} {_VERBS.get(kind, kind)} it", list(found[id].files))
    return list(found.values())


def _add_scope_edges(project: Project, files: Collection[str]) -> None:
    index, matches = FileIndex(files), {}
    for id, instruction in project.live.items():
        scope = instruction.scope
        if scope.is_everywhere or instruction.document.is_called_by_name:
            continue
        if scope not in matches:
            matches[scope] = {
                path: next(glob for glob in scope.include if glob.matches(path))
                for path in index.matching(scope)
            }
        for path, glob in matches[scope].items():
            project.graph.network.add_edge(id, project.graph.add_node("file", path), APPLIES_TO, glob=glob)


def _governing(project: Project, files: Collection[str], before: Tree) -> dict[str, Affected]:
    network, found = project.graph.network, dict[str, Affected]()
    for node, touched in _changed_nodes(project, files, before).items():
        label = network.nodes[node]["label"]
        for id, _, kind, data in network.in_edges(node, keys=True, data=True):
            if id not in project.live or kind not in (APPLIES_TO, NAMES, IMPORTS):
                continue
            entry = found.setdefault(id, Affected(project.live[id].document, sections=set()))
            entry.files.update(touched)
            if kind == APPLIES_TO:
                glob, entry.sections = data["glob"], None
                entry.reasons.append(f"applies to {glob.literal or glob.text}")
            else:
                is_folder = network.nodes[node]["type"] == "file" and label not in touched
                glob = Glob(f"{escape(label)}/**" if is_folder else escape(touched[0]))
                entry.reasons.append(f"{kind} {label}")
            if entry.sections is not None:
                entry.sections.update(data.get("sections", ()))
            entry.specificity = max(entry.specificity, _specificity(glob))
    return dict(sorted(found.items()))


def _changed_nodes(project: Project, files: Collection[str], before: Tree) -> dict[str, list[str]]:
    """The nodes of the files, of their folders and of the definitions that changed, each with its files."""
    nodes = defaultdict(list)
    for path in files:
        # A top folder, such as `src/`, says nothing about a file deep inside it.
        places = [path, paths.parent(path), *paths.chain(paths.parent(path))[2:]]
        symbols = []
        if is_code(path):
            old, new = (
                definitions(decode(tree.peek(path), "replace")) for tree in (before, project.source.tree)
            )
            symbols = sorted(name for name, _ in old ^ new)
        for node in dict.fromkeys(
            [*(f"file:{each}" for each in places), *(f"symbol::{each}" for each in symbols)]
        ):
            if node in project.graph.network:
                nodes[node].append(path)
    return nodes


def _specificity(glob: Glob) -> Specificity:
    """One file, then the deepest folder, then the pattern that says most."""
    return glob.literal is not None, len(paths.chain(glob.base)), len(glob.text.replace("*", ""))


def _dependents(project: Project, path: str) -> Iterator[tuple[Document, str]]:
    """What rests on the document at a path, or on one that it replaces."""
    document = project.source.ids.by_member.get(path)
    if document is None:
        return
    replaced = [edge.target for edge in project.graph.relations_from(document, "supersedes")]
    for changed in (document, *replaced):
        fate = "changed" if changed is document else f"{document.id} supersedes"
        for dependent, kind, target in resting_on(project, changed):
            reason = f"{_VERBS.get(kind, kind)} {target}"
            yield dependent, f"{reason}, which {fate}" if target == changed.id else reason
