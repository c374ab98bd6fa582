"""Which document of the base is which of the working source, through renames and moves."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

from instructc.compiler.edit.sections import text_key
from instructc.schemas.document import Document
from instructc.schemas.repo import paths
from instructc.schemas.syntax.text import Edit, apply_edits

_LEAST_SHARED_WORDS = 0.7
_MOST_COMPARISONS = 40_000


class Pair(NamedTuple):
    """One document on both sides. None where it does not exist."""

    before: Document | None
    after: Document | None
    cut_from: Document | None = None
    """For a new document: the one of the base that had its lines, and lost them."""

    @property
    def latest(self) -> Document:
        document = self.after or self.before
        assert document
        return document


def pair_documents(before: Sequence[Document], after: Sequence[Document]) -> list[Pair]:
    """Every document once, in the order of the ids."""
    prose = cache(_prose)
    matcher = _Matcher(before, after)
    matcher.match_by(lambda document: document.id)
    matcher.match_by(lambda document: document.path)
    # Documents with one text are told apart by what else they kept.
    matcher.match_by(lambda document: (prose(document), _audience(document), paths.name_in_id(document.id)))
    matcher.match_by(lambda document: (prose(document), _audience(document)))
    matcher.match_by(prose)
    matcher.match_similar(cache(lambda document: set(prose(document).split())))
    removed = [Pair(document, None) for document in matcher.old.values()]
    moved_out = [pair for pair in removed if pair.latest.is_in_place]
    added = list(_added(matcher.new.values(), [*matcher.pairs, *moved_out]))
    return sorted([*matcher.pairs, *removed, *added], key=lambda pair: pair.latest.id)


def _added(documents: Collection[Document], pairs: Sequence[Pair]) -> Iterator[Pair]:
    """The new documents. A section that was split off must not pass for new text."""
    former_owners: dict[str, Document] = {}
    for pair in pairs if documents else ():
        if pair.before and (pair.after is None or pair.before.body.text != pair.after.body.text):
            kept = _lines(pair.after) if pair.after else set()
            former_owners |= dict.fromkeys(_lines(pair.before) - kept, pair.before)
    for document in documents:
        lines = _lines(document)
        owners = Counter(former_owners[line] for line in sorted(lines) if line in former_owners)
        if owners.total() * 2 > len(lines):
            yield Pair(None, document, cut_from=owners.most_common(1)[0][0])
        else:
            yield Pair(None, document)


def _lines(document: Document) -> set[str]:
    return set(map(text_key, document.body.lines)) - {""}


def _audience(document: Document) -> Hashable:
    return document.type, document.status, document.scope, document.meta.when, document.meta.agents


def _prose(document: Document) -> str:
    """The body without what `mv` rewrites."""
    body = document.body
    removals = [
        Edit(span.start, span.end, "")
        for span in body.spans
        if span.kind in ("href", "wikilink", "mention") or (span.kind == "code" and paths.SOURCE in span.text)
    ]
    return apply_edits(body.text, removals)


class _Matcher:
    """The pairs so far, and the documents of each side that have no partner yet."""

    def __init__(self, before: Sequence[Document], after: Sequence[Document]) -> None:
        self.old = {document.id: document for document in before}
        self.new = {document.id: document for document in after}
        self.pairs: list[Pair] = []

    def match_by(self, key: Callable[[Document], Hashable]) -> None:
        if not self.old or not self.new:
            return
        candidates: dict[Hashable, deque[Document]] = defaultdict(deque)
        for new in self.new.values():
            candidates[key(new)].append(new)
        for old in list(self.old.values()):
            partners = candidates[key(old)]
            if partners:
                self._match(old.id, partners.popleft().id)

    def match_similar(self, words: Callable[[Document], set[str]]) -> None:
        """Pairs those that were moved and edited, the most alike first."""
        if len(self.old) * len(self.new) > _MOST_COMPARISONS:
            return
        candidates = []
        for old, new in product(self.old.values(), self.new.values()):
            shared = len(words(old) & words(new)) / max(1, len(words(old)), len(words(new)))
            if shared >= _LEAST_SHARED_WORDS:
                candidates.append((-shared, old.id, new.id))
        for _, old_id, new_id in sorted(candidates):
            if old_id in self.old and new_id in self.new:
                self._match(old_id, new_id)

    def _match(self, old_id: str, new_id: str) -> None:
        self.pairs.append(Pair(self.old.pop(old_id), self.new.pop(new_id)))
