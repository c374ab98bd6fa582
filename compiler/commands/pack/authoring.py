"""`check` and `lint` in a pack whose source tree is at its top, and so has no outputs of its own.

The pack is compiled in an empty repository in memory, which takes all of it.
"""

import json
import os
from dataclasses import replace
from functools import partial
from pathlib import Path

from instructc.compiler.commands.pack.contents import CONFIG, RefusedError, is_read, items_on_disk, pack_files
from instructc.compiler.pipeline import PACK_ADVICE, compile_source
from instructc.compiler.source.packs.declarations import declarations_in, pack_config
from instructc.compiler.source.packs.pins import Pin, digest, format_pins
from instructc.compiler.source.validation import keys_of
from instructc.compiler.workspace.disk.tree import DiskTree
from instructc.compiler.workspace.workspace import Workspace
from instructc.schemas.config import VERSION, Config
from instructc.schemas.diagnostic import Diagnostic, InputError, Location, error, in_order, info, listing
from instructc.schemas.outcome import Outcome
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Overlay
from instructc.schemas.syntax.yaml_reader import read_yaml

_NAME = "this-pack"
_FOLDER = paths.pack_folder(_NAME)
_NEED_A_REPOSITORY = ("dead-scope", "dead-path", "dead-command", "no-reader")
_NEED_THE_NAMED_PACKS = ("unknown-id", "pack-subset")


def is_pack(folder: Path) -> bool:
    """Other projects have a `rules/` or `specs/` too, so it takes our config.yaml, or no other folder."""
    tree = DiskTree(Workspace(folder))
    folders = [name for name, kind in tree.entries("").items() if kind == "folder" and name[0] != "."]
    if not any(map(is_read, folders)):
        return False
    return _has_our_config(tree) or (all(map(is_read, folders)) and not tree.kind(paths.AGENTS_MD))


def _has_our_config(tree: DiskTree) -> bool:
    try:
        keys = read_yaml(tree.read_leniently(CONFIG), Location(CONFIG)).value
    except InputError:
        return False
    if not isinstance(keys, dict):
        return False
    ours = keys.keys() & keys_of(Config).keys()
    return 2 * len(ours) >= len(keys)  # A misspelt key is a fault of a pack, and no sign of another tool.


def examine(folder: Path, *, lints: bool) -> Outcome:
    """What a repository would be told of the pack, with paths from the pack's top."""
    try:
        tree, config = _in_a_repository(folder)
    except InputError as fault:
        return Outcome([_from_top(fault.diagnostic)])
    found = _lint(tree, folder) if lints else compile_source(tree).diagnostics
    ignored = {*_NEED_A_REPOSITORY}
    if config.packs:
        ignored.update(_NEED_THE_NAMED_PACKS)
        message = f"references to other documents are not checked, as it names {listing(config.packs)}"
        fix = f"Keep the pack in {paths.SOURCE}/, where `instructc pack update` fetches those."
        found.append(info("stale-pack", Location(CONFIG), message, fix))
    kept = (each for each in found if each.is_error or each.code not in config.lint.ignore)
    return Outcome(in_order(_from_top(each) for each in kept if each.code not in ignored))


def _lint(tree: Overlay, folder: Path) -> list[Diagnostic]:
    from instructc.compiler.delivery.deliveries import Deliveries
    from instructc.compiler.lint.checks import inspect

    return inspect(Deliveries(tree), Workspace(folder)).diagnostics


def _in_a_repository(folder: Path) -> tuple[Overlay, Config]:
    """Also the pack's config. The packs that it names are there, but empty. Raises InputError."""
    try:
        files, gaps = pack_files(partial(items_on_disk, os.fspath(folder)), "")
    except RefusedError as refusal:
        problem, fix = refusal.args
        raise InputError(error("invalid-pack", Location(CONFIG), f"this pack {problem}", fix)) from None
    except OSError as failure:
        message = f"this pack cannot be read: {failure}"
        raise InputError(error("unreadable-file", Location(CONFIG), message, "Check its files.")) from None
    tree = Overlay(None, {f"{_FOLDER}/{path}": file for path, file in files.items()})
    config, config_at = pack_config(tree, _NAME, [])
    pins = {_NAME: Pin(".", files={path: digest(file.data) for path, file in files.items()}, gaps=gaps)}
    for named in declarations_in(config, config_at, _NAME, "."):
        named.require_valid()
        pins[named.name] = Pin(named.source, named.entry.ref, named.entry.folder)
    entry = {"source": ".", "allow": ["servers", "hooks", "permissions"]}
    own = {"version": VERSION, "agents": config.agents, "limits": config.limits, "packs": {_NAME: entry}}
    tree.put(paths.CONFIG, json.dumps(own))
    tree.put(paths.PACKS_LOCK, format_pins(pins))
    return tree, config


def _from_top(diagnostic: Diagnostic) -> Diagnostic:
    def shortened(text: str) -> str:
        text = text.replace(f"{_FOLDER}/", "").replace(paths.CONFIG, CONFIG)
        return text.replace(f"the pack {_NAME}", "this pack").replace(f"{_NAME}:", "")

    return replace(
        diagnostic,
        path=shortened(diagnostic.path),
        message=shortened(diagnostic.message),
        fix=shortened(diagnostic.fix.removesuffix(PACK_ADVICE)),
        related=tuple(at._replace(path=shortened(at.path)) for at in diagnostic.related),
    )
