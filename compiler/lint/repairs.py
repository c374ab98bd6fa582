"""The certain fixes, as new contents of files, and as a diff."""

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from difflib import unified_diff
from io import StringIO

from instructc.compiler.lint.subjects import Finding, Repair
from instructc.schemas.diagnostic import InputError
from instructc.schemas.output import ANY_BANNER
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree, Verbatim
from instructc.schemas.syntax.editing import exact_text, in_place_of
from instructc.schemas.syntax.encoding import decode

_NOT_OURS_TO_EDIT = (paths.GENERATED, f"{paths.SOURCE}/packs")


def is_editable(tree: Tree, path: str, outputs: Container[str]) -> bool:
    """Whether people edit a file by hand, and we can do so without harm to its other bytes."""
    if tree.kind(path) != "file" or (path in outputs and ANY_BANNER.search(tree.read_leniently(path))):
        return False
    if any(paths.within(path, folder) for folder in _NOT_OURS_TO_EDIT):
        return False
    try:
        tree.read_source(path)
    except InputError:
        return False
    return True


def repaired_files(tree: Tree, findings: Sequence[Finding]) -> dict[str, Verbatim]:
    """The new content of each file that the repairs change. Each line keeps its own line end."""
    repairs: dict[str, set[tuple[int, Repair]]] = defaultdict(set)
    for diagnostic, repair in findings:
        if repair:
            repairs[diagnostic.path].add((diagnostic.line - 1, repair))
    files = {}
    for path, in_file in repairs.items():
        text = exact_text(tree, path)
        lines = StringIO(text, newline="").readlines()
        # From right to left, so that the columns hold.
        for at, (old, new, column) in sorted(in_file, key=lambda each: (-each[1].column, each)):
            lines[at] = lines[at][:column] + lines[at][column:].replace(old, new, 1)
        if "".join(lines) != text:
            files[path] = in_place_of(tree, path, "".join(lines))
    return files


def as_diff(tree: Tree, files: Mapping[str, Verbatim]) -> str:
    lines: list[str] = []
    for path, content in sorted(files.items()):
        old, new = (
            decode(data).removesuffix("\n").split("\n") for data in (tree.read_bytes(path), content.data)
        )
        lines += unified_diff(old, new, f"a/{path}", f"b/{path}", n=1, lineterm="")
    return "\n".join(lines)
