"""The relations between the things that the report lists, apart from the links in their texts."""

from collections.abc import Iterator, Mapping

from instructc.compiler.commands.report.entries import Entry
from instructc.compiler.delivery.deliveries import Deliveries
from instructc.schemas.repo import paths
from instructc.schemas.syntax.markdown import Markdown, mentioned_path

Relation = tuple[str, str, str]
"""An id, a kind and an id."""


def relations(deliveries: Deliveries, by_path: Mapping[str, Entry]) -> Iterator[Relation]:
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
                imported = by_path.get(path_meant(path, mentioned_path(span)))
                if span.kind == "mention" and imported:
                    yield entry.id, "imports", imported.id
        above = (paths.child(folder, paths.name(path)) for folder in paths.chain(paths.parent(path))[:-1])
        outer = [each for each in above if each in by_path]
        if outer and entry.type == "guide" and entry.id == path:
            yield entry.id, "nested", by_path[outer[-1]].id


def path_meant(source: str, link: str) -> str:
    path = link.partition("#")[0]
    return path[1:] if path.startswith("/") else paths.join(paths.parent(source), path)
