"""Brings a source tree that an earlier release stored up to today's format, with the same deliveries.

No other module knows a format's version. Reading goes through `opened`, which changes nothing on disk.
The first command that writes makes the edits for good.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from instructc.compiler.source.skills import is_skill_file
from instructc.schemas.config import VERSION
from instructc.schemas.diagnostic import InputError, Location, error
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content, Overlay, Tree
from instructc.schemas.syntax import editing
from instructc.schemas.syntax.text import split_front_matter
from instructc.schemas.syntax.yaml_reader import read_yaml

KNOWN_VERSIONS = (1, VERSION)
_UNVERSIONED_LOCK = re.compile(r"(?m)^renderer: *[12]\b")
"""The releases with these renderers took a tree without a `version` for version 1."""
_NEWLY_TYPED_FOLDERS = ("commands", "subagents")
"""In version 1, they hold rules."""


def opened(tree: Tree) -> Tree:
    """The tree in today's format. Raises InputError for the format of a later release."""
    edits = along_with(tree, {})
    return Overlay(tree, edits) if edits else tree


def along_with(tree: Tree, edits: Mapping[str, Content]) -> dict[str, Content]:
    """Some edits of a tree, and its migration if it needs one. New files are in today's format already."""
    if not _is_version_1(tree):
        return dict(edits)
    edited = Overlay(tree, edits)
    return {**edits, **_typed_rules(edited, tree, paths.SOURCE), **_config(edited)}


def opened_pack(tree: Tree, folder: str) -> Tree:
    """The same for a pack's copy, which is pinned and so stays as it is on disk."""
    if _version_in(tree, f"{folder}/{paths.name(paths.CONFIG)}") != "1":
        return tree
    return Overlay(tree, _typed_rules(tree, tree, folder))


def require_known(version: object, at: Location) -> None:
    """Raises InputError for the `version` of a later release."""
    if version is not None and str(version).removesuffix(".0") not in map(str, KNOWN_VERSIONS):
        message = (
            f"unknown config version `{str(version)[:40]}`; this instructc reads up to version {VERSION}"
        )
        fix = f"Upgrade instructc, or write `version: {VERSION}`."
        raise InputError(error("unknown-version", at, message, fix))


def _is_version_1(tree: Tree) -> bool:
    version = _version_in(tree, paths.CONFIG)
    if version == "" and tree.kind(paths.SOURCE):
        return bool(_UNVERSIONED_LOCK.search(tree.read_leniently(paths.LOCK)))
    return version == "1"


def _version_in(tree: Tree, path: str) -> str | None:
    """Empty if the config states none. None if it cannot be read, which loading it reports."""
    try:
        keys = read_yaml(tree.read_source(path) if tree.kind(path) else "", Location(path)).value or {}
    except InputError:
        return None
    if not isinstance(keys, dict):
        return None
    return str(keys.get(editing.key_in(keys, "version")) or "").removesuffix(".0")


def _config(tree: Tree) -> dict[str, Content]:
    """Version 1 had another default for `overflow`, which now has to be stated."""

    def change(keys: Any) -> None:
        keys[editing.key_in(keys, "version")] = VERSION
        if not keys.get(editing.key_in(keys, "overflow")):
            keys[editing.key_in(keys, "overflow")] = "fit"

    real = tree.file(paths.CONFIG) or paths.CONFIG
    text = editing.edit_yaml(tree.read_leniently(real), change, Location(paths.CONFIG))
    return {real: editing.as_saved(tree, real, text)}


def _typed_rules(tree: Tree, stored: Tree, top: str) -> dict[str, Content]:
    """The `stored` documents that would get another type from their folder, with `type: rule`."""
    edits: dict[str, Content] = {}
    folders = [f"{top}/{name}" for name in stored.entries(top) if name.lower() in _NEWLY_TYPED_FOLDERS]
    for path in (path for folder in folders for path in stored.walk(folder, everything=True)):
        real = tree.file(path)
        if real is None or paths.extension(path) not in ("md", "markdown") or is_skill_file(path):
            continue
        with suppress(InputError):  # Loading the document reports it.
            text = tree.read_source(path)
            keys = read_yaml(split_front_matter(text).header or "", Location(path)).value or {}
            if isinstance(keys, dict) and not keys.get(editing.key_in(keys, "type")):
                edits[real] = editing.as_saved(tree, real, editing.with_keys(text, {"type": "rule"}, path))
    return edits
