"""OpenSpec: `openspec/specs/` holds today's truth, `changes/` proposals, and `changes/archive/` history."""

import re

from instructc.compiler.source.records.features import Feature, text_in
from instructc.schemas.diagnostic import listing
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree

_CAPABILITY = re.compile(r"(^|/)openspec/specs/.")
_CHANGE = re.compile(r"(^|/)openspec/changes/(?!archive$)[^/]+$")


def is_home(tree: Tree, folder: str) -> bool:
    return paths.name(folder) == "openspec"


def is_feature(tree: Tree, folder: str) -> bool:
    return bool(_CHANGE.search(folder) or (_CAPABILITY.search(folder) and text_in(tree, folder, "spec.md")))


def read(tree: Tree, folder: str) -> Feature:
    """The folder is the status."""
    if _CHANGE.search(folder):
        return Feature(("proposal.md", "design.md", "tasks.md"), "draft")
    requirements = re.findall(r"(?im)^### +requirement: *(.*\S)", text_in(tree, folder, "spec.md"))
    return Feature(("spec.md", "context.md", "design.md"), "implemented", summary=listing(requirements, 2))
