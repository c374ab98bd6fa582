"""Which document a reference names."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property

from instructc.schemas.diagnostic import Diagnostic, InputError, Location, error, listing, suggest
from instructc.schemas.document import Document, RecordNumber
from instructc.schemas.repo import paths

# An id names files, on every system.
_UNSAFE_ID = re.compile(
    r"""[<>:"|?*\\`]"""  # A character that Windows forbids, or that would end a code span.
    r"|/(\.*|\.git)/"  # A part that is empty, only dots, or `.git`.
    r"|[. ]/"  # An ending that Windows drops.
    r"|/[^/]{200}"  # Too long a part.
    r"|/(con|prn|aux|nul|com\d|lpt\d)[./]",  # A device on Windows.
    re.IGNORECASE,
)
_MAX_SUGGESTIONS = 20


def is_safe(id: str) -> bool:
    """Whether an id can name a file on every system."""
    return len(id) < 400 and _is_printable(id) and not _UNSAFE_ID.search(f"/{id}/")


def _is_printable(text: str) -> bool:
    """Whether it is free of control characters, line separators and surrogates."""
    return text.isprintable() or {"Cc", "Cs", "Zl", "Zp"}.isdisjoint(map(unicodedata.category, text))


def _duplicate_id(document: Document, first: Document) -> Diagnostic:
    if document.id == first.id:
        message = f"the id `{document.id}` is also that of {first.path}"
    elif document.pack != first.pack:
        message = f"the ids `{document.id}` and `{first.id}` would name the same files"
    else:
        message = f"the id `{document.id}` is also, but for letter case, that of {first.path}"
    return error("duplicate-id", document.at("id"), message, "Rename one.", first.at("id"))


def _in_pack(pack: str, name: str) -> str:
    return f"{pack}:{name}" if pack else name


class Ids:
    """The documents by id. Of those whose ids a file system could confuse, it keeps the first.

    `sees` has, for each pack, the other packs to whose documents it may refer.
    """

    def __init__(
        self,
        documents: Iterable[Document],
        faults: list[Diagnostic],
        sees: Mapping[str, frozenset[str]] | None = None,
    ) -> None:
        self._sees = sees or {}
        by_folded_id: dict[str, Document] = {}
        for document in documents:
            if not is_safe(document.id_in_tree) or not _is_printable(document.path):
                message = (
                    f"the id `{document.id[:80]}`, or this file's name, cannot name a file on every system"
                )
                fix = "Use letters, digits and hyphens, with `/` between the parts."
                faults.append(error("invalid-id", document.at("id"), message, fix))
            folded_id = unicodedata.normalize("NFC", paths.id_as_path(document.id)).casefold()
            first = by_folded_id.setdefault(folded_id, document)
            if first is not document:
                faults.append(_duplicate_id(document, first))
        self.documents = sorted(by_folded_id.values(), key=lambda document: document.position)
        self.exact = {document.id: document for document in self.documents}
        self._unknown_references = 0

    @cached_property
    def by_path(self) -> dict[str, Document]:
        return {document.path: document for document in self.documents}

    @cached_property
    def by_member(self) -> dict[str, Document]:
        """As `by_path`, with each feature also by its folder and by each text in it."""
        features = [each for each in self.documents if each.members]
        return {path: each for each in features for path in (each.id, *each.members)} | self.by_path

    @cached_property
    def by_number(self) -> dict[RecordNumber, list[Document]]:
        numbered = defaultdict(list)
        for document in self.documents:
            if document.number:
                numbered[document.number].append(document)
        return numbered

    @cached_property
    def _by_tail(self) -> dict[str, list[Document]]:
        """The documents by each shorter form of their id: `b/c` and `c` for `a/b/c`, `p:c` for `p:b/c`."""
        tails = defaultdict(list)
        for document in self.documents:
            tail = document.id_in_tree
            while tail := tail.partition("/")[2]:
                tails[_in_pack(document.pack, tail)].append(document)
            for member in map(paths.stem, document.members):
                for name in (member, paths.relative(member, paths.parent(document.id))):
                    tails[name].append(document)
        return tails

    def pack_at(self, path: str) -> str:
        """The pack whose copy holds a path; else empty."""
        pack = paths.pack_at(path)
        return pack if pack in self._sees else ""

    def find(self, reference: str, at: Location) -> Document | None:
        """The document with this id, end of an id, path or number. Raises InputError if several have it.

        The tree that holds `at` comes first. A pack sees the packs that it names, and never the repository.
        """
        home = self.pack_at(at.path)
        others = sorted(self._sees[home] if home else self._sees)
        pack, _, short = reference.partition(":")
        if short and pack in (home, *others):
            return self._find_in([pack], short, at)
        if short and self._sees:
            return None
        found = self._find_in([home], reference, at) or self.by_path.get(reference)
        if found and found.pack in (home, *others):
            return found
        return self._find_in(others, reference, at)

    def _find_in(self, packs: list[str], reference: str, at: Location) -> Document | None:
        path_as_id = reference.removeprefix(f"{paths.SOURCE}/").removesuffix(".md")
        for name in (reference, path_as_id):
            names = [_in_pack(pack, name) for pack in packs]
            found = [self.exact[each] for each in names if each in self.exact]
            found = found or [document for each in names for document in self._by_tail.get(each, [])]
            found = found or [each for each in self._numbered(name) if each.pack in packs]
            if len(found) > 1:
                ids = sorted(document.id for document in found)
                message = f"`{reference}` could mean {listing(ids)}"
                raise InputError(error("ambiguous-id", at, message, "Write the full id."))
            if found:
                return found[0]
        return None

    def _numbered(self, reference: str) -> list[Document]:
        """The records that `0007` or `ADR-7` could mean."""
        written = re.fullmatch(r"(?:([a-z]+)[-_ ]?)?0*(\d+)", reference.lower())
        if not written:
            return []
        series = [written[1]] if written[1] else ["adr", "spec"]
        return [each for name in series for each in self.by_number.get(RecordNumber(name, written[2]), ())]

    def require(self, reference: str, at: Location) -> Document:
        """The document that a reference names. Raises InputError unless it means exactly one."""
        document = self.find(reference, at)
        if document:
            return document
        fix = "Correct the id, or remove it."
        if self.pack_at(at.path):
            fix = "A pack can refer only to its own documents, and to those of the packs that it names."
            raise InputError(error("unknown-id", at, f"this pack has no document `{reference}`", fix))
        self._unknown_references += 1
        if self._unknown_references <= _MAX_SUGGESTIONS:  # Each one scans all ids.
            fix = suggest(reference, [*self.exact, *self._by_tail], otherwise=fix)
        raise InputError(error("unknown-id", at, f"no document has the id `{reference}`", fix))


def how_to_part(first: Document, second: Document) -> str:
    """The fix for two documents of one name. A repository cannot rename one of a pack."""
    if not (first.pack or second.pack):
        return "Rename one."
    if first.pack == second.pack:
        return "Leave one out with `exclude`, until the pack renames it."
    if first.pack and second.pack:
        return "Leave one out, with `exclude` in its pack's entry."
    return f"Rename yours, or give it `supersedes: {(first if first.pack else second).id}`."
