"""Reads the source tree: config, documents, and the files that they import."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from instructc.compiler.source import migration
from instructc.compiler.source.config import files_named, load_config
from instructc.compiler.source.discovery import has_packs, load_documents
from instructc.compiler.source.documents import still_holds
from instructc.compiler.source.ids import Ids
from instructc.compiler.source.imports import Imports
from instructc.compiler.source.start_folders import start_folders
from instructc.schemas.config import Config
from instructc.schemas.diagnostic import Diagnostic, Location
from instructc.schemas.document import Document
from instructc.schemas.patterns.scope import Scope
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.targets.agent import Agent
from instructc.targets.registry import AGENTS, configured

if TYPE_CHECKING:
    from instructc.compiler.source.finding import Found


class InPlace(NamedTuple):
    """The documents in place."""

    base: Tree
    """The repository as agents would find it in a fresh clone, if no build had written anything."""
    paths: Mapping[str, str] = {}
    """For each such file and each link to one, the real file."""
    found: Mapping[str, "Found"] = {}
    """By its id, which is its real path, what kind of file a document is."""
    documents: Sequence[Document] = ()

    def __bool__(self) -> bool:
        return bool(self.paths)


class Source(NamedTuple):
    """All that was read from the source tree."""

    tree: Tree
    config: Config
    config_at: Mapping[str, Location]
    """Where each top-level key of the config stands, and each `servers.NAME`."""
    agents: Sequence[Agent]
    documents: Sequence[Document]
    ids: Ids
    left_out: Ids
    """The documents of packs that the repository does not take."""
    imports: Imports
    faulty: Container[str]
    """The files of which parsing had something to report."""
    skipped: Scope
    """The instruction files that the config says to leave alone."""
    in_place: InPlace

    def pack_at(self, path: str) -> str:
        """The pack whose copy holds a path; else empty."""
        return self.ids.pack_at(path)


def load_source(tree: Tree, faults: list[Diagnostic], earlier: Source | None = None) -> Source:
    """Reads as much of the source tree as it can, so that later stages report their faults in the same run.

    Documents that have not changed are taken from `earlier`. Raises InputError if nothing can be read.
    """
    tree = migration.opened(tree)
    config, config_at = load_config(tree, faults)
    skipped = files_named(config.skip, config_at["skip"], faults)
    unchanged = _unchanged_documents(earlier, tree)
    documents = load_documents(tree, config, config_at["sources"], unchanged, faults)
    sees: Mapping[str, frozenset[str]] = {}
    not_taken: list[Document] = []
    if has_packs(tree, config):
        from instructc.compiler.source.packs.loading import with_packs  # Deferred: many trees have none.

        config, config_at, documents, sees, not_taken = with_packs(tree, config, config_at, documents, faults)
    in_place, wanted = InPlace(tree), files_named(config.in_place, config_at["in_place"], faults)
    if wanted and not tree.home:
        from instructc.compiler.source.in_place import load_in_place  # Deferred: slow to import.

        in_place = load_in_place(tree, wanted, skipped, faults)
    documents = [*(each for each in documents if each.path not in in_place.found), *in_place.documents]
    config = replace(
        config, start_folders=start_folders(tree, config, config_at["start_folders"], documents, faults)
    )
    agents = [configured(name, config) for name in AGENTS if name in config.agents]
    faulty = {fault.path for fault in faults}
    ids = Ids(documents, faults, sees)
    left_out = Ids(not_taken, [], sees)
    imports = Imports(tree, ids.documents, faults, sees)
    return Source(
        tree, config, config_at, agents, ids.documents, ids, left_out, imports, faulty, skipped, in_place
    )


def _unchanged_documents(earlier: Source | None, tree: Tree) -> dict[str, Document]:
    """The documents of an earlier run that need not be parsed again, by path."""
    if earlier is None:
        return {}
    if earlier.tree.read_leniently(paths.CONFIG) != tree.read_leniently(paths.CONFIG):
        return {}
    faultless = (
        each for each in earlier.documents if each.path not in earlier.faulty and not each.is_in_place
    )
    return {each.path: each for each in faultless if still_holds(each, earlier.tree, tree)}
