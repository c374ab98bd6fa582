"""Reads the source tree: config, documents, and the files that they import."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from instructc.compiler.source.config import load_config
from instructc.compiler.source.discovery import load_documents
from instructc.compiler.source.ids import Ids
from instructc.compiler.source.imports import Imports
from instructc.schemas.config import Config
from instructc.schemas.diagnostic import Diagnostic, Location
from instructc.schemas.document import Document
from instructc.schemas.tree import Tree
from instructc.targets import AGENTS
from instructc.targets.base import Agent


@dataclass(frozen=True)
class Source:
    tree: Tree
    config: Config
    config_at: Mapping[str, Location]
    """Where each top-level key of the config stands."""
    agents: Sequence[Agent]
    documents: Sequence[Document]
    ids: Ids
    imports: Imports


def load_source(tree: Tree, faults: list[Diagnostic]) -> Source:
    """As much as can be read, so that later stages report their faults in the same run.

    Raises InputError if nothing can.
    """
    config, config_at = load_config(tree, faults)
    agents = [agent(config) for name, agent in AGENTS.items() if name in config.agents]
    documents = load_documents(tree, config, config_at["sources"], faults)
    ids = Ids(documents, faults)
    return Source(tree, config, config_at, agents, ids.documents, ids, Imports(tree, ids.documents, faults))
