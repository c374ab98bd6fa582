"""Brings each tool's exclusions in line with the outputs. A tool that is not in use gets nothing."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial

from instructc.compiler.workspace.formatters.patterns import in_ignore_file, patterns_for
from instructc.compiler.workspace.formatters.tools import (
    Formatter,
    exclusions_file,
    reads_another_ignore_file,
    tools_in,
)
from instructc.compiler.workspace.ownership.changes import Change, State
from instructc.schemas.diagnostic import Diagnostic, InputError, Location, warning
from instructc.schemas.patterns.scope import Scope
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content, Tree
from instructc.schemas.syntax.editing import as_saved, exact_text, in_place_of
from instructc.schemas.syntax.encoding import decode_exactly
from instructc.schemas.syntax.text import conflict_sides
from instructc.targets.registry import folder_served_by, is_entry_path


def changed_exclusions(tree: Tree, outputs: Collection[str], skipped: Scope) -> Iterator[Change]:
    """A change for each file whose exclusions are out of date. `skipped` are the files to leave alone."""
    files = {path: tool for path, tool in _files(tree, outputs).items() if not skipped.matches(path)}
    # We cannot lay out our entries as each tool would, so the JSON files that we edit are excluded too.
    hidden = [*outputs, *(path for path in files if ".json" in path)]
    for path, tool in files.items():
        yield from _change(tree, path, tool, patterns_for(paths.parent(path), hidden))


def _change(tree: Tree, path: str, tool: Formatter, patterns: Sequence[str]) -> Iterator[Change]:
    from instructc.compiler.workspace.settings.comments import loses_comments  # Deferred: slow to import.

    old, new = exact_text(tree, path), _with_patterns(tree, path, tool, patterns)
    if new is not None and new != old:
        content = in_place_of(tree, path, new) if new else None
        state: State = "stale" if tree.kind(path) else "missing"
        loses_text = loses_comments(path, old, new)
        yield Change(path, state, tree.read_leniently(path), content, loses_text=loses_text)


def out_of_reach(tree: Tree) -> Iterator[Diagnostic]:
    """A warning for each tool at the root whose exclusions only a person can set."""
    tools, reached = tools_in(tree, ""), set()
    for tool in tools:
        path = exclusions_file(tree, tool, "")
        is_read = path and not reads_another_ignore_file(tree, tool)
        if is_read and _with_patterns(tree, path, tool, [f"/{paths.SOURCE}/"]) is not None:
            reached.add(tool.name)
    for name in sorted({tool.name for tool in tools} - reached):
        message = f"{name} is in use here, and instructc cannot keep it off its files"
        fix = f"Exclude {paths.SOURCE}/ and the generated files where you run it."
        yield warning("formatter", Location(paths.SOURCE), message, fix)


def removals(tree: Tree, outputs: Collection[str]) -> dict[str, Content]:
    """For `eject`: each file without our exclusions."""
    files = _files(tree, outputs)
    return {path: change.new for path, tool in files.items() for change in _change(tree, path, tool, [])}


def _files(tree: Tree, outputs: Iterable[str]) -> dict[str, Formatter]:
    """A tool reads the files of the folder that it runs in, which may be any above an AGENTS.md."""
    parents = {"", *(folder_served_by(path) for path in outputs if is_entry_path(path))}
    found = {}
    for folder in sorted({above for parent in parents for above in paths.chain(parent)}):
        for tool in tools_in(tree, folder):
            path = exclusions_file(tree, tool, folder)
            if path and not (tree.home or tree.is_ignored(path)):
                found[path] = tool
    return found


def _with_patterns(tree: Tree, path: str, tool: Formatter, patterns: Sequence[str]) -> str | None:
    """None for a file that cannot take them. One that the tool itself would refuse is its owner's to mend."""
    if not tool.key:
        return in_ignore_file(exact_text(tree, path), patterns)
    from instructc.compiler.workspace.formatters import config_files  # Deferred: few trees need it.

    is_yaml = path.endswith(".yaml")
    edit = partial(config_files.with_patterns, tree, path, tool)
    try:
        first, *others = conflict_sides(tree.read_source(path) if is_yaml else exact_text(tree, path))
        if any(edit(other, []) != edit(first, []) for other in others):
            return None  # The conflict is not only in our list.
        new = edit(first, patterns)
    except InputError:
        return None
    return decode_exactly(as_saved(tree, path, new).data) if new and is_yaml else new
