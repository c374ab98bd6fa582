"""Packs, as their committed copies have them. Only a tree that has packs imports this."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from instructc.compiler.source import migration
from instructc.compiler.source.discovery import documents_below
from instructc.compiler.source.packs import trust
from instructc.compiler.source.packs.declarations import Declaration, Pack, declarations_in, declared_packs
from instructc.compiler.source.packs.pins import HIDDEN
from instructc.compiler.source.packs.subsets import subset
from instructc.compiler.source.skills import is_skill_file
from instructc.schemas.config import Config
from instructc.schemas.diagnostic import Diagnostic, Location, demoted, error, suggest, warning
from instructc.schemas.document import Document
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree, Verbatim


class WithPacks(NamedTuple):
    """A source tree's config and documents, with what its packs add."""

    config: Config
    config_at: dict[str, Location]
    documents: list[Document]
    sees: Mapping[str, frozenset[str]]
    """For each pack, the packs that it names, at any remove."""
    left_out: list[Document]


def with_packs(
    tree: Tree,
    config: Config,
    config_at: Mapping[str, Location],
    own: Sequence[Document],
    faults: list[Diagnostic],
) -> WithPacks:
    packs = declared_packs(tree, config, config_at, faults)
    sees = {name: pack.sees for name, pack in packs.items()}
    found: list[Diagnostic] = []
    offered = [document for pack in packs.values() for document in documents_of(tree, pack, found)]
    taken = subset(tree, config, config_at, packs, own, offered, faults)
    taken_paths = {each.path for each in taken}
    left_out = {each.path: each for each in offered if each.path not in taken_paths}
    faults += (fault for fault in found if fault.path not in left_out)
    faults += (fault for each in taken if each.skill for fault in _gaps_of_skill(each, packs[each.pack]))
    for document in taken:
        if document.skill:
            files = {name: file for name, file in document.skill.files.items() if not _is_lfs_pointer(file)}
            document.skill = document.skill._replace(files=files)
    faults += _unused_vars(tree, declarations_in(config, config_at), packs)
    config, places = trust.with_allowed(config, config_at, packs.values(), faults)
    return WithPacks(config, places, [*own, *taken], sees, list(left_out.values()))


def documents_of(tree: Tree, pack: Pack, faults: list[Diagnostic]) -> list[Document]:
    """All the documents of a pack. Its templates see only its own `vars`, and those given to it."""
    config = replace(pack.config, vars={**pack.config.vars, **pack.vars})
    files = [path for path in pack.files if path != f"{pack.folder}/{paths.name(paths.CONFIG)}"]
    documents = documents_below(migration.opened_pack(tree, pack.folder), config, pack.folder, files, faults)
    for document in documents:
        document.id, document.pack = f"{pack.name}:{document.id}", pack.name
    return documents


def _unused_vars(tree: Tree, own: Sequence[Declaration], packs: Mapping[str, Pack]) -> Iterator[Diagnostic]:
    """A warning for each name that no file of the pack holds: a misspelt one would leave the default."""
    for declaration in own:
        reached = [packs[name] for name in (declaration.name, *packs[declaration.name].sees)]
        known = {name for pack in reached for name in pack.config.vars}
        for name in sorted(declaration.entry.vars.keys() - known):
            texts = (tree.read_bytes(path) for pack in reached for path in pack.files)
            if not any(name.encode() in text for text in texts):
                message = f"the pack {declaration.name} does not use `{name}` of `vars`"
                yield warning("unused-var", declaration.at, message, suggest(name, known))


def _gaps_of_skill(document: Document, pack: Pack) -> Iterator[Diagnostic]:
    """What a skill lacks of the files that it has in its pack's source."""
    assert document.skill
    folder = paths.parent(document.path)
    fix = "Ask the pack's owners for a plain file, or leave the skill out with `exclude`."
    for inner, why in pack.gaps.items():
        if is_skill_file(document.path) and paths.within(f"{pack.folder}/{inner}", folder):
            fault = error("invalid-pack", pack.named[0].at, f"{document.id} lacks {inner}, which {why}", fix)
            yield demoted(fault) if why == HIDDEN else fault
    for name, file in document.skill.files.items():
        if _is_lfs_pointer(file):
            message = f"{document.id} lacks {name}: the pack has only its Git LFS pointer"
            yield warning("invalid-pack", pack.named[0].at, message, fix)


def _is_lfs_pointer(file: Verbatim) -> bool:
    return file.data.startswith(b"version https://git-lfs.")
