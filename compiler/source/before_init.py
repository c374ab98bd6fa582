"""A repository without a source tree, read as if it had one."""

import json

from instructc.compiler.source.records.finding import find_sources
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Overlay, Tree


def as_if_set_up(tree: Tree) -> Tree:
    """The tree with a config that names its instruction files and records. One that is set up stays as is."""
    if tree.kind(paths.SOURCE):
        return tree
    config = {"in_place": ["**"], "sources": [vars(source) for source in find_sources(tree)]}
    return Overlay(tree, {paths.CONFIG: json.dumps(config, ensure_ascii=False)})
