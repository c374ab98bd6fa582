"""Instruction files to leave alone: those that the product ships, and those that concern another program."""

import re
from collections.abc import Iterator, Sequence
from itertools import product

from instructc.compiler.plan.consumed_folders import is_consumed
from instructc.compiler.source.finding import Found
from instructc.compiler.workspace.ownership.installers import Installers
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree

_FOR_SHIPPING = frozenset(
    ("assets", "boilerplate", "presets", "scaffold", "skel", "skeleton", "stubs", "template-files")
)
_MANIFESTS = (
    "package.json",
    "pyproject.toml",
    "setup.py",
    "MANIFEST.in",
    "Cargo.toml",
    "go.mod",
    "composer.json",
)
_MAY_BE_SHIPPED = _FOR_SHIPPING | {"data", "files", "public", "resources", "static", "template", "templates"}


def shipped_files(tree: Tree, everything: Sequence[Found]) -> Iterator[tuple[str, str]]:
    """The path of each, with why it is left alone."""
    installers = Installers(tree)
    for found in everything:
        has_no_place = found.kind == "entry" and not tree.kind(paths.child(found.folder, paths.AGENTS_MD))
        if sign := _sign_of_shipping(tree, found.folder):
            yield found.path, f"as a file that the product ships, since {sign}"
        elif lock := installers.lock_of(found.path):
            yield found.path, f"since another tool maintains it, by {lock}"
        elif found.folder and has_no_place and is_consumed(tree, found.folder):
            yield found.path, "since another program may take a new AGENTS.md there for one of its files"


def _sign_of_shipping(tree: Tree, folder: str) -> str:
    if any(name in tree.entries(folder) for name in _MANIFESTS):
        return ""  # A project of its own, with its own instructions.
    for resources in (each for each in paths.chain(folder) if paths.name(each).lower() in _MAY_BE_SHIPPED):
        for above, name in product(paths.chain(paths.parent(resources)), _MANIFESTS):
            # A manifest lists the folder, or an instruction file in it.
            listed = rf"""["' ](\./)?{re.escape(paths.relative(resources, above))}([/*]*["']|/\S*\.md\b)"""
            if re.search(listed, tree.read_leniently(paths.child(above, name))):
                return f"{paths.child(above, name)} packs it"
    if paths.name(folder).lower() not in _FOR_SHIPPING:
        return ""
    is_named_at_the_root = f"{folder}/{paths.AGENTS_MD}" in tree.read_leniently(paths.AGENTS_MD)
    return "" if is_named_at_the_root else f"its folder is named {paths.name(folder)}"
