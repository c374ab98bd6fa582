"""The lines that make `.gitignore` show our files, while all else that it hides stays hidden."""

from collections.abc import Iterable, Mapping

from instructc.schemas.patterns import globs
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content, Overlay, Tree
from instructc.schemas.syntax.editing import appended
from instructc.targets.registry import OWN_FOLDERS

COMMENT = "# instructc's files belong in git."


def exceptions(tree: Tree, files: Iterable[str], personal: Iterable[str] = ()) -> dict[str, list[str]]:
    """The lines to add to each `.gitignore` that hides one of the files."""
    added: dict[str, list[str]] = {}
    view = tree
    for file in files:
        if not view.is_ignored(file):
            continue
        for step in paths.chain(file)[1:]:
            is_folder = step != file
            gitignore = view.ignoring_file(step, is_folder)
            if gitignore is None or tree.kind(gitignore) != "file":
                continue
            lines = _lines_to_show(step, paths.parent(gitignore), personal, is_folder=is_folder)
            added.setdefault(gitignore, []).extend(lines)
            view = Overlay(tree, with_lines(tree, added))
    return added


def _lines_to_show(path: str, start: str, personal: Iterable[str], *, is_folder: bool) -> list[str]:
    """The lines for a `.gitignore` in `start`. A folder of ours is shown whole, but for personal files."""
    pattern = _pattern(path, start)
    own_folder = next((top for top in (paths.SOURCE, *OWN_FOLDERS) if paths.within(path, top)), "")
    if not own_folder:
        return [f"!{pattern}/", f"{pattern}/*"] if is_folder else [f"!{pattern}"]
    if own_folder != start and paths.within(own_folder, start):
        pattern = _pattern(own_folder, start)
    lines = [f"!{pattern}"]
    if is_folder or own_folder != start:
        lines = [f"!{pattern}/", f"!{pattern}/**"]
    lines += [_pattern(file, start) for file in personal if paths.within(file, own_folder)]
    return [*lines, f"{pattern}/**/*.local.*"]


def with_lines(tree: Tree, added: Mapping[str, Iterable[str]]) -> dict[str, Content]:
    """The text of each `.gitignore` with its lines added."""
    return {path: appended(tree, path, "\n".join([COMMENT, *lines, ""])) for path, lines in added.items()}


def _pattern(path: str, folder: str) -> str:
    return "/" + globs.escape(paths.relative(path, folder))
