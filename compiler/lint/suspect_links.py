"""`suspect-link`: a decision or spec has changed under a document that implements it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import unified_diff

from instructc.compiler.graph.project import Project
from instructc.compiler.graph.relations import Edge
from instructc.compiler.lint.subjects import Finding
from instructc.compiler.source.records.substance import fingerprint, lines_of_substance
from instructc.compiler.workspace.git.authorship import UNCOMMITTED, Authorship
from instructc.schemas.diagnostic import warning
from instructc.schemas.repo import paths
from instructc.schemas.syntax.secrets import masked
from instructc.schemas.syntax.text import split_front_matter


def unconfirmed(project: Project) -> list[Edge]:
    """The `implements` relations that only history can vouch for."""
    tree = project.source.tree
    return [
        edge
        for edge in project.graph.relations("implements")
        if edge.source.id in project.live and edge.target.id in project.live and not edge.source.pack
        if fingerprint(tree.read_leniently(edge.target.path)) not in edge.source.meta.confirmed
    ]


def suspect_links(project: Project, edges: Sequence[Edge], history: Authorship) -> Iterator[Finding]:
    for edge in edges:
        source, target = edge.source, edge.target
        now = project.source.tree.read_leniently(target.path)
        earlier = [history.text(change.old_id) for change in history.versions(target.path) if change.old_id]
        if all(fingerprint(each) == fingerprint(now) for each in earlier):
            continue
        edited = _last_edit(project, edge, history)
        then = history.text_at(edited, target.path) if edited != UNCOMMITTED else ""
        if not then or fingerprint(then) == fingerprint(now):
            continue
        read = next(
            (each for each in earlier if fingerprint(each) in source.meta.confirmed or each == then), then
        )
        lines = unified_diff(lines_of_substance(read), lines_of_substance(now), "a", "b", n=1, lineterm="")
        message = (
            f"{target.id} has changed since {source.id}, which implements it, was last edited or confirmed"
        )
        fix = f"Bring this text in line, or run `instructc confirm {source.id}` if it is still right."
        diagnostic = warning("suspect-link", edge.at, message, fix, target.at())
        yield Finding(replace(diagnostic, diff=masked("\n".join(lines)) + "\n"))


def _last_edit(project: Project, edge: Edge, history: Authorship) -> str:
    """The commit that gave the document its wording, or its relation to this record."""
    wording = fingerprint(project.source.tree.read_leniently(edge.source.path))
    target = edge.target
    former_paths = {change.old_path for change in history.versions(target.path)}
    names = {paths.name(paths.parent(path) if target.members else paths.stem(path)) for path in former_paths}
    names.update(
        each for each in edge.source.meta.implements if project.source.ids.find(each, edge.at) is target
    )

    def is_in(text: str) -> bool:
        header = split_front_matter(text).header or ""
        return any(name in header for name in names) and fingerprint(text) == wording

    return history.written(edge.source.path, is_in)
