"""The types, statuses, priorities and relations of documents."""

from collections.abc import Mapping
from typing import Literal, get_args

DocumentType = Literal["guide", "rule", "decision", "spec", "memory", "skill"]
Priority = Literal["low", "normal", "high", "must"]
Relation = Literal["requires", "implements", "supersedes", "overrides", "conflicts", "related"]
Status = Literal[
    "active",
    "accepted",
    "approved",
    "implemented",
    "draft",
    "proposed",
    "rejected",
    "deprecated",
    "superseded",
]

TYPES: tuple[DocumentType, ...] = get_args(DocumentType)
PRIORITIES: tuple[Priority, ...] = get_args(Priority)
ALL_STATUSES: tuple[Status, ...] = get_args(Status)
RELATIONS: tuple[Relation, ...] = get_args(Relation)
FOLDERS: Mapping[DocumentType, str] = {kind: kind if kind == "memory" else f"{kind}s" for kind in TYPES}
RECORD_TYPES: tuple[DocumentType, ...] = ("decision", "spec", "memory")
LIVE: frozenset[Status] = frozenset({"active", "accepted", "approved", "implemented"})
STATUSES: Mapping[DocumentType, tuple[Status, ...]] = {
    **dict.fromkeys(TYPES, ("active", "draft", "deprecated")),
    "decision": ("accepted", "proposed", "rejected", "deprecated", "superseded"),
    "spec": ("approved", "implemented", "draft", "deprecated", "superseded"),
}
"""The first is the default."""
