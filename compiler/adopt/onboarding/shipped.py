"""Instruction files to leave alone: those that the product ships, and those that concern another program."""

import json
from collections.abc import Iterator, Sequence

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
    """The path of each, with why it is left alone. A sign for one file holds for all those of its folder."""
    signs: dict[str, str] = {}
    for found in everything:
        if found.folder and not signs.get(found.folder):
            signs[found.folder] = _sign(tree, found)
    installers = Installers(tree)
    for found in everything:
        has_no_place = found.kind == "entry" and not tree.kind(paths.child(found.folder, paths.AGENTS_MD))
        if signs.get(found.folder):
            yield found.path, f"as a file that the product ships, since {signs[found.folder]}"
        elif installers.lock_of(found.path):
            yield found.path, f"since another tool maintains it, by {installers.lock_of(found.path)}"
        elif found.folder and has_no_place and is_consumed(tree, found.folder):
            yield found.path, "since another program may take a new AGENTS.md there for one of its files"


def _sign(tree: Tree, found: Found) -> str:
    if any(name in tree.entries(found.folder) for name in _MANIFESTS):
        return ""  # A project of its own, with its own instructions.
    names = set(found.folder.lower().split("/"))
    if names & _MAY_BE_SHIPPED:
        for manifest in _manifests_above(tree, found.folder):
            if _packs(tree, manifest, found.path):
                return f"{manifest} packs it"
        if found.kind == "launch":
            return f"no agent reads {paths.name(found.path)} there"
    is_named_at_the_root = found.path in tree.read_leniently(paths.AGENTS_MD)
    if paths.name(found.folder).lower() in _FOR_SHIPPING and not is_named_at_the_root:
        return f"its folder is named {paths.name(found.folder)}"
    return ""


def _manifests_above(tree: Tree, folder: str) -> Iterator[str]:
    for above in paths.chain(folder):
        yield from (paths.child(above, name) for name in _MANIFESTS if name in tree.entries(above))


def _packs(tree: Tree, manifest: str, path: str) -> bool:
    inner, text = paths.relative(path, paths.parent(manifest)), tree.read_leniently(manifest)
    if paths.name(manifest) != "package.json":
        return inner in text
    try:
        listed = [entry.removeprefix("./").rstrip("/*") for entry in json.loads(text)["files"]]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return False
    return any(
        (paths.name(entry) in _MAY_BE_SHIPPED and paths.within(inner, entry)) or inner == entry
        for entry in listed
    )
