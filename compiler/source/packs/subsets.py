"""Which of the packs' documents a repository takes: `only`, `exclude`, and what those cannot leave out."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any

from instructc.compiler.source.ids import Ids
from instructc.compiler.source.imports import Imports
from instructc.compiler.source.packs import trust
from instructc.compiler.source.packs.declarations import Declaration, Pack, declarations_in
from instructc.schemas.config import Config
from instructc.schemas.diagnostic import Diagnostic, InputError, Location, error, suggest, warning
from instructc.schemas.document import Document
from instructc.schemas.kinds import LIVE, RELATIONS
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree


def subset(
    tree: Tree,
    config: Config,
    config_at: Mapping[str, Location],
    packs: Mapping[str, Pack],
    own: Sequence[Document],
    offered: Sequence[Document],
    faults: list[Diagnostic],
) -> list[Document]:
    """The documents that are taken, with their seals, and without relations to those that are not."""
    links = _Links(tree, [*own, *offered], packs)
    sealed = _seal(offered, links)
    choice = _Choice(packs, offered, links, faults)
    chosen = choice.of(declarations_in(config, config_at))

    def brought(document: Document) -> list[Document]:
        parts = [each for each in links.parts_in_pack(document) if each not in choice.excluded]
        return [*links.required(document), *parts]

    wanted = _reached([*own, *chosen, *sealed], brought)
    wanted = _reached(wanted, lambda each: [*links.required(each), *links.named(each, "part_of")])
    for document in wanted.intersection(choice.excluded) - chosen - sealed:
        message = f"{document.id} is excluded, but it comes along with a document that needs it"
        faults.append(warning("pack-subset", choice.excluded[document], message, "Exclude that one too."))
    taken = [
        each
        for each in offered
        if each in wanted and trust.may_compile(each, packs[each.pack], config, faults)
    ]
    kept = {*own, *taken}
    held_back = wanted - kept
    for document in kept:
        if document.pack or any(held_back.intersection(links.named(document, each)) for each in RELATIONS):
            links.rewrite(document, kept, packs)
    return taken


def _seal(offered: Sequence[Document], links: "_Links") -> set[Document]:
    """Marks each document that is under a seal, and returns them."""
    sealed = [each for each in offered if each.meta.sealed and each.status in LIVE]
    for document in sealed:
        document.sealed_by = document.id
    for document in sealed:  # It grows.
        for covered in links.under_its_seal(document):
            if not covered.is_sealed:
                covered.sealed_by = document.sealed_by
                sealed.append(covered)
    return set(sealed)


def _reached(start: Iterable[Document], step: Callable[[Document], Iterable[Document]]) -> set[Document]:
    found = set(start)
    pending = list(found)
    while pending:
        new = set(step(pending.pop())) - found
        found |= new
        pending += new
    return found


class _Links:
    """What refers to what, before any document is left out. Later stages report the faults."""

    def __init__(self, tree: Tree, documents: Sequence[Document], packs: Mapping[str, Pack]) -> None:
        self._ids = Ids(documents, [], {name: pack.sees for name, pack in packs.items()})
        self._imports = Imports(tree, documents, [], packs)
        self._parts: dict[Document, list[Document]] = defaultdict(list)
        self._successors: dict[Document, list[Document]] = defaultdict(list)
        for document in documents:
            for section in self.named(document, "part_of"):
                self._parts[section].append(document)
            for older in self.named(document, "supersedes"):
                if older.pack == document.pack:
                    self._successors[older].append(document)

    def _find(self, document: Document, reference: str) -> Document | None:
        with suppress(InputError):
            return self._ids.find(reference, document.at())
        return None

    def named(self, document: Document, relation: str) -> list[Document]:
        found = (self._find(document, reference) for reference in getattr(document.meta, relation))
        return [each for each in found if each]

    def parts_in_pack(self, section: Document) -> list[Document]:
        return [part for part in self._parts.get(section, ()) if part.pack == section.pack]

    def under_its_seal(self, document: Document) -> list[Document]:
        """What a sealed document would be nothing without, or would be replaced by."""
        return [*self.required(document), *self.parts_in_pack(document), *self._successors.get(document, ())]

    def required(self, document: Document) -> list[Document]:
        """Those that it requires or imports."""
        found = self.named(document, "requires")
        files = [document.path]
        for path in files:
            for each in self._imports.of.get(path, ()):
                if each.path in self._ids.by_path:
                    found.append(self._ids.by_path[each.path])
                elif each.path not in files:
                    files.append(each.path)
        return found

    def rewrite(self, document: Document, kept: Collection[Document], packs: Mapping[str, Pack]) -> None:
        """Writes each reference in full, so that it means the same among fewer documents."""
        relations: dict[str, Any] = {}
        for relation in RELATIONS:
            for reference in getattr(document.meta, relation):
                references = relations.setdefault(relation, ())
                target = self._find(document, reference)
                if target and target in kept:
                    relations[relation] = (*references, target.id)
                elif not target and not (
                    document.pack and trust.is_withheld_server(reference, packs[document.pack], packs)
                ):
                    relations[relation] = (*references, reference)
        if relations:
            document.meta = replace(document.meta, **relations)


class _Choice:
    """Applies each entry's `only` and `exclude` to its pack, and to what that takes from other packs."""

    def __init__(
        self, packs: Mapping[str, Pack], offered: Sequence[Document], links: _Links, faults: list[Diagnostic]
    ) -> None:
        self._packs = packs
        self._links = links
        self._faults = faults
        self.excluded: dict[Document, Location] = {}
        self._documents: dict[str, list[Document]] = {name: [] for name in packs}
        for document in offered:
            self._documents[document.pack].append(document)
        self._offers: dict[str, set[Document]] = {}
        for name, pack in reversed(list(packs.items())):
            nested = self.of(declarations_in(pack.config, pack.config_at, name))
            self._offers[name] = nested.union(self._documents[name])

    def of(self, declarations: Iterable[Declaration]) -> set[Document]:
        chosen: set[Document] = set()
        refused: set[Document] = set()
        for declaration in declarations:
            offer = self._offers[declaration.name]
            if declaration.entry.only:
                offer = offer & self._matching(declaration, "only")
            chosen |= offer
            refused |= self._exclude(declaration)
        return chosen - refused

    def _exclude(self, declaration: Declaration) -> set[Document]:
        named = self._matching(declaration, "exclude")
        excluded = _reached(named, self._links.parts_in_pack)
        for document in excluded:
            self.excluded[document] = declaration.at
            if document.is_sealed and document in named:
                message = f"{document.id} is {document.seal_in_words}, so it cannot be excluded"
                fix = "Narrow `exclude`, or ask the pack's owners for a change."
                self._faults.append(error("sealed", declaration.at, message, fix, document.at("sealed")))
        return excluded

    def _matching(self, declaration: Declaration, key: str) -> set[Document]:
        found: set[Document] = set()
        names = (declaration.name, *self._packs[declaration.name].sees)
        for pattern in getattr(declaration.entry, key):
            documents = [document for name in names for document in self._documents[name]]
            matches = [document for document in documents if _matches(pattern, document)]
            if key == "only" and pattern.startswith("tag:"):
                # Such a document may have the tag. Taken, it shows its fault and does not vanish.
                matches += (document for document in documents if not document.is_readable)
            if not matches:
                message = f"`{pattern}` in `{key}` matches nothing in the pack {declaration.name}"
                fix = suggest(pattern, (each.id_in_tree for each in documents), "Correct it, or remove it.")
                self._faults.append(warning("pack-subset", declaration.at, message, fix))
            found.update(matches)
        return found


def _matches(pattern: str, document: Document) -> bool:
    """A pattern is `tag:NAME`, or a glob for an id, the end of one, or a folder."""
    if pattern.startswith("tag:"):
        return pattern.removeprefix("tag:").strip() in document.meta.tags
    pack, _, glob = pattern.removesuffix(".md").rstrip("/").rpartition(":")
    if pack not in ("", document.pack):
        return False
    id = document.id_in_tree
    return fnmatchcase(f"/{id}", f"*/{glob}") or any(fnmatchcase(each, glob) for each in paths.chain(id))
