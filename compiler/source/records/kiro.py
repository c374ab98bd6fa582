"""Kiro: `.kiro/specs/NAME/`, with requirements, a design and tasks. The cc-sdd variant adds `spec.json`."""

import json
import re
from contextlib import suppress
from typing import Any

from instructc.compiler.source.records.features import Feature, progress, text_in
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree

_FINISHED = re.compile(r"(implementation.)?(completed?|done|implemented)")
_GIVEN_UP = re.compile(r"deprecated|superseded|abandoned|cancell?ed|obsolete|rejected")


def is_home(tree: Tree, folder: str) -> bool:
    return f"/{folder}".endswith("/.kiro/specs")


def is_feature(tree: Tree, folder: str) -> bool:
    return is_home(tree, paths.parent(folder))


def read(tree: Tree, folder: str) -> Feature:
    state = _state(text_in(tree, folder, "spec.json"))
    phase = str(state.get("phase")).lower()
    status = progress(text_in(tree, folder, "tasks.md"))
    if _GIVEN_UP.match(phase):
        status = "deprecated"
    elif _FINISHED.fullmatch(phase):
        status = "implemented"
    elif status == "draft" and state.get("ready_for_implementation") is True:
        status = "approved"
    return Feature(("requirements.md", "bugfix.md", "design.md", "tasks.md"), status)


def _state(text: str) -> dict[str, Any]:
    with suppress(ValueError, TypeError, RecursionError):
        return dict(json.loads(text))
    return {}
