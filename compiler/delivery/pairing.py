"""Which document of the base is which of the working source, through renames and moves."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from functools import cache, partial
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
    old, new = {each.id: each for each in before}, {each.id: each for each in after}
    keys: list[Callable[[Document], Hashable]] = [
        lambda document: document.id,
        lambda document: document.path,
        # Documents with one text are told apart by what else they kept.
        lambda document: (prose(document), _audience(document), paths.name_in_id(document.id)),
        lambda document: (prose(document), _audience(document)),
        prose,
    ]
    pairs = []
    finders = [partial(_equal, key) for key in keys] + [partial(_similar, prose)]
    for find in finders:
        for old_id, new_id in find(list(old.values()), list(new.values())) if old and new else ():
            if old_id in old and new_id in new:
                pairs.append(Pair(old.pop(old_id), new.pop(new_id)))
    removed = [Pair(document, None) for document in old.values()]
    moved_out = [pair for pair in removed if pair.latest.is_in_place]
    added = list(_added(new.values(), [*pairs, *moved_out]))
    return sorted([*pairs, *removed, *added], key=lambda pair: pair.latest.id)


def _equal(
    key: Callable[[Document], Hashable], old: Sequence[Document], new: Sequence[Document]
) -> Iterator[tuple[str, str]]:
    partners: dict[Hashable, deque[str]] = defaultdict(deque)
    for document in new:
        partners[key(document)].append(document.id)
    return ((each.id, partners[key(each)].popleft()) for each in old if partners[key(each)])


def _similar(
    prose: Callable[[Document], str], old: Sequence[Document], new: Sequence[Document]
) -> Iterator[tuple[str, str]]:
    """The ids of those that may have been moved and edited, the most alike first."""
    if len(old) * len(new) > _MOST_COMPARISONS:
        return
    words = {each: set(prose(each).split()) for each in (*old, *new)}
    likeness = {
        (one.id, other.id): len(words[one] & words[other]) / max(1, len(words[one]), len(words[other]))
        for one, other in product(old, new)
    }
    alike = [ids for ids, shared in likeness.items() if shared >= _LEAST_SHARED_WORDS]
    yield from sorted(alike, key=lambda ids: (-likeness[ids], ids))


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
        is_split_off = owners.total() * 2 > len(lines)
        yield Pair(None, document, cut_from=owners.most_common(1)[0][0] if is_split_off else None)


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
