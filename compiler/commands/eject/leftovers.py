"""What else in a project knows of instructc: the Makefile's targets go, and other mentions are named."""

import re
from collections.abc import Container, Iterator

from instructc.compiler.edit.prose import is_text_file
from instructc.compiler.workspace.git import unignoring
from instructc.schemas.diagnostic import Diagnostic, Location, warning
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content, Tree, Verbatim

_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_TARGETS_OF_INIT = re.compile(
    rb"(?m)(?:^\r?\n)?^\.PHONY:(?: instructions(?:-check)?)+\r?\n"
    rb"(?:\r?\ninstructions:(?: ; |\r?\n\t)instructc build\r?\n)?"
    rb"(?:\r?\ninstructions-check:(?: ; |\r?\n\t)instructc check\r?\n)?"
    rb"(?!\s*^\t)"  # A line that a person added to the recipe.
)
_USE_OF_TARGET = re.compile(
    rb"(?m)^[^\t#\n]*(?<![\w./-])instructions(-check)?(?![\w./-])[^\n]*:"  # As a target,
    rb"|(^[^\t#\n]*:|MAKE\)|make )[^#\n]*(?<![\w./-])instructions(-check)?(?![\w./-])"  # or needed by one.
)
_MENTION = re.compile(r"(?<![a-z])instructc(?![a-z])|\bmake instructions\b|(?<![\w*}])\.instructions/")


def makefile_without_targets(tree: Tree) -> dict[str, Content]:
    """The Makefile without the targets that `init` added, unless a person has changed or used them."""
    edits: dict[str, Content] = {}
    for path in _MAKEFILES:
        if tree.kind(path) != "file":
            continue
        rest, found = _TARGETS_OF_INIT.subn(b"", tree.read_bytes(path), 1)
        if found and not _USE_OF_TARGET.search(rest):
            edits[path] = Verbatim(rest, tree.is_executable(path)) if rest else None
    return edits


def reworded_gitignores(tree: Tree) -> dict[str, Content]:
    """The exceptions that `init` added must stay, as they show the outputs. Their comment gets new words."""
    edits: dict[str, Content] = {}
    ours = unignoring.COMMENT.encode()
    for folder in tree.folders():
        path = paths.child(folder, ".gitignore")
        if tree.kind(path) == "file" and ours in tree.read_bytes(path):
            new = tree.read_bytes(path).replace(ours, b"# The agents' files belong in git.")
            edits[path] = Verbatim(new, tree.is_executable(path))
    return edits


def mentions(tree: Tree, moved_to: str, outputs: Container[str]) -> Iterator[Diagnostic]:
    """A warning for each file of the project that still speaks of instructc, at its first mention."""
    for path in tree.walk():
        is_searched = path in outputs or is_text_file(path)
        is_moved = paths.within(path, moved_to) or paths.within(path, paths.SOURCE)
        if is_moved or not is_searched or tree.kind(path) != "file" or tree.is_private(path):
            continue
        text = tree.read_leniently(path)
        found = _MENTION.search(text)
        if found and "\0" not in text:
            at = Location(path, text.count("\n", 0, found.start()) + 1)
            yield warning("left-mention", at, f"{path} still mentions `{found[0]}`", "Update or remove that.")
