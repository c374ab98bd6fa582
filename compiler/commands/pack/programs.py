"""The servers, hooks and permissions that a change of packs adds, alters or removes."""

import json
from collections.abc import Iterator
from typing import Literal, NamedTuple

from instructc.compiler.source.config import load_config
from instructc.compiler.source.packs import trust
from instructc.compiler.source.packs.declarations import Pack, declared_packs
from instructc.compiler.source.packs.loading import documents_of
from instructc.compiler.source.packs.pins import with_plain_line_ends
from instructc.schemas.config import Config
from instructc.schemas.diagnostic import InputError
from instructc.schemas.repo.tree import Tree


class ProgramChange(NamedTuple):
    pack: str
    kind: str
    """`server`, `hook` or `permission`."""
    name: str
    action: Literal["adds", "changes", "removes"]
    before: str | None
    after: str | None
    is_allowed: bool


class _Program(NamedTuple):
    shown: str
    is_allowed: bool
    details: object = None


def program_changes(before: Tree, after: Tree) -> list[ProgramChange]:
    old, new = _programs(before), _programs(after)
    changes = []
    for key in sorted(old.keys() | new.keys()):
        was, now = old.get(key), new.get(key)
        if was and not now:
            changes.append(ProgramChange(*key, "removes", was.shown, None, was.is_allowed))
        elif now and not was:
            changes.append(ProgramChange(*key, "adds", None, now.shown, now.is_allowed))
        elif was and now and was != now:
            changes.append(ProgramChange(*key, "changes", was.shown, now.shown, now.is_allowed))
    return changes


def _programs(tree: Tree) -> dict[tuple[str, str, str], _Program]:
    try:
        config, config_at = load_config(tree, [])
        packs = declared_packs(tree, config, config_at, []).values()
    except InputError:  # Then all count as new.
        return {}
    return {
        (pack.name, kind.removesuffix("s"), name): _Program(shown, kind in pack.allowed, details)
        for pack in packs
        for kind, name, shown, details in _programs_of(tree, pack, config)
    }


def _programs_of(tree: Tree, pack: Pack, config: Config) -> Iterator[tuple[str, str, str, object]]:
    for kind in ("servers", "hooks"):
        for name, program in getattr(pack.config, kind).items():
            keys = {key: value for key, value in vars(program).items() if value}
            shown = json.dumps(keys, ensure_ascii=False)
            scripts = [with_plain_line_ends(tree.read_bytes(path)) for path in pack.files if path in shown]
            yield kind, name, shown, scripts
    for document in documents_of(tree, pack, []):
        for kind, reasons in trust.needs_of(document, config).items():
            details = document.skill, document.prompt, document.body.text
            yield kind, document.id_in_tree, f"in {document.path}, which {' and '.join(reasons)}", details
