"""Reads one entry of `sources`: the features in a layout that we know, and each other file as a record."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Protocol

from instructc.compiler.source.records import kiro, openspec, spec_kit
from instructc.compiler.source.records.decisions import parse_records
from instructc.compiler.source.records.features import Feature, FeatureReader
from instructc.schemas.config import SourceFolder
from instructc.schemas.diagnostic import Diagnostic, InputError
from instructc.schemas.document import Document
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree

MOST_LISTED_AT_LAUNCH = 10


class SpecLayout(Protocol):
    """The module of a tool that keeps a feature in a folder of files."""

    def is_home(self, tree: Tree, folder: str, /) -> bool:
        """Whether the tool owns a folder, so that the features are the only specs in its subfolders."""

    def is_feature(self, tree: Tree, folder: str, /) -> bool: ...

    def read(self, tree: Tree, folder: str, /) -> Feature: ...


LAYOUTS: Sequence[SpecLayout] = (openspec, kiro, spec_kit)


def read_source(
    tree: Tree, source: SourceFolder, files: Sequence[str], faults: list[Diagnostic]
) -> list[Document]:
    documents: list[Document] = []
    if source.type == "spec":
        documents, files = _features(tree, files, faults)
    documents += parse_records(tree, files, source.type, faults)
    is_large = len(documents) > MOST_LISTED_AT_LAUNCH
    return [
        replace(each, is_listed=source.listed, is_in_index=is_large or not each.scope.is_everywhere)
        for each in documents
    ]


def _features(tree: Tree, files: Sequence[str], faults: list[Diagnostic]) -> tuple[list[Document], list[str]]:
    """The features, and the files that are specs by themselves."""

    @cache
    def owner(folder: str) -> SpecLayout | None:
        """The layout of the outermost home at or above a folder."""
        above = owner(paths.parent(folder)) if paths.parent(folder) else None
        return above or next((each for each in LAYOUTS if folder and each.is_home(tree, folder)), None)

    @cache
    def feature_of(folder: str) -> str:
        """The innermost feature at or above a folder; else empty."""
        if not folder or (owner(folder) or spec_kit).is_feature(tree, folder):
            return folder
        return feature_of(paths.parent(folder))

    members: dict[str, list[str]] = {}
    for path in files:
        members.setdefault(feature_of(paths.parent(path)), []).append(path)
    others = members.pop("", [])
    documents, reader = [], FeatureReader(tree)
    for folder, inside in members.items():
        try:
            documents.append(reader.document(folder, (owner(folder) or spec_kit).read(tree, folder), inside))
        except InputError as fault:
            faults.append(fault.diagnostic)
    # Beside spec-kit's features, people keep specs of one file.
    return documents, [
        path
        for path in others
        if owner(paths.parent(path)) in (None, spec_kit) and not owner(paths.parent(paths.parent(path)))
    ]
