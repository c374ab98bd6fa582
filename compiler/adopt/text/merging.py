"""Keeps each text once: it drops the lines that a file of equal or wider scope already has."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from instructc.compiler.adopt.text.reading import Original
from instructc.compiler.edit.sections import has_only_headings, text_key
from instructc.compiler.render.links import rebase_all
from instructc.schemas.diagnostic import Diagnostic, Location, count, info, warning
from instructc.schemas.document import Document
from instructc.schemas.patterns.scope import Scope
from instructc.schemas.repo import paths
from instructc.schemas.syntax.markdown import Markdown
from instructc.schemas.syntax.text import trim

_COPY = 0.5
"""The share of its text that a file must have in common with others to be a copy."""
_MOST_HOLDERS = 50
"""Of one piece. Boilerplate would make the comparison quadratic."""
_LIST_ITEM = re.compile(r"([-*+]|\d+[.)]) ")
_NOT_TELLING = re.compile(r"`|(?<=\]\()(\.{1,2}/|\.[\w-]+/(rules/|instructions/)?)+")


class _Piece(NamedTuple):
    """A Markdown block, or an item of a list."""

    text: str
    key: str
    level: int
    """Of a heading; else 0."""
    under: str
    """The heading above it, unless that is the title. "Do" and "Never" give one line opposite meanings."""

    def is_in(self, keys: set[str]) -> bool:
        placed = (f"{self.under}\n{self.key}", f"\n{self.key}")
        return self.key in keys and not (self.under and keys.isdisjoint(placed))


@dataclass(eq=False)
class _Kept:
    """A text that stays, and whose lines later ones need not repeat."""

    path: str
    scope: Scope
    agents: Sequence[str]
    keys: set[str]
    original: Original | None = None
    """None for a document of the source tree."""


def _pieces(text: str) -> list[_Piece]:
    body = Markdown(text)
    levels = {heading.line: heading for heading in body.headings}
    pieces, under = [], ""
    for start, end in pairwise([*body.breaks, len(body.lines)]):
        block = "".join(body.lines[start:end])
        heading = levels.get(start)
        if heading is None:
            pieces.append(_Piece(block, _key(block), 0, under))
            continue
        pieces.append(_Piece(block, _key(f"# {heading.text}"), heading.level, ""))
        under = pieces[-1].key if heading.level > 1 else ""
    return pieces


def _key(text: str) -> str:
    """What copies have in common. A relative link that is copied as it is starts from another folder."""
    return _NOT_TELLING.sub("", text_key(text)).rstrip(".:")


def merge(originals: Sequence[Original], documents: Iterable[Document], faults: list[Diagnostic]) -> None:
    """Cuts each original's text down to what is its own."""
    holders: dict[str, list[_Kept]] = defaultdict(list)

    def keep(kept: _Kept) -> None:
        for key in kept.keys:
            holders[key].append(kept)

    for document in documents:
        text = rebase_all(document.body.text, paths.parent(document.path), "")
        keep(_Kept(document.path, document.scope, document.meta.agents or (), _keys(text)))
    for original in sorted(originals, key=_precedence):
        pieces, keys = _pieces(original.text), _keys(original.text)
        sharing = dict.fromkeys(each for piece in pieces for each in holders[piece.key][:_MOST_HOLDERS])
        wider = [each for each in sharing if _stands_for(each, original, keys, faults)]
        if any(piece.is_in(each.keys) for each in wider for piece in pieces if not piece.level):
            faults += _cut_down(original, pieces, wider)
        scope = original.activation.scope
        keep(_Kept(original.found.path, scope, original.agents, _keys(original.text), original))


def _keys(text: str) -> set[str]:
    return {key for piece in _pieces(text) for key in (piece.key, f"{piece.under}\n{piece.key}")}


def _precedence(original: Original) -> tuple[int, ...]:
    scope, found = original.activation.scope, original.found
    narrowness = bool(original.agents), scope.folder is None, len(scope.base)
    return not found.is_other_source, *narrowness, not original.is_primary


def _is_source_of(kept: _Kept, original: Original) -> bool:
    """Whether `kept` is a source of another generator, and the original may be its output."""
    return bool(kept.original and kept.original.found.is_other_source and not original.found.is_other_source)


def _stands_for(kept: _Kept, original: Original, keys: set[str], faults: list[Diagnostic]) -> bool:
    """Whether `kept` reaches all who get the original. Of two copies of one rule, it widens `kept`."""
    found, other, scope = original.found, kept.original, original.activation.scope
    if _is_source_of(kept, original):
        return True
    if kept.agents and not (original.agents and set(original.agents) <= set(kept.agents)):
        return False
    if kept.scope.is_everywhere or (scope and kept.scope.covers(scope)):
        return True
    if not scope and not kept.scope:  # Both come on request.
        return keys == kept.keys or bool(other and other.found.name == found.name)
    can_join = all(each and not (each.has_exclusions or each.is_everywhere) for each in (scope, kept.scope))
    is_twin = other and found.kind == other.found.kind == "rule" and found.agent != other.found.agent
    if not (other and is_twin and can_join and keys == kept.keys):
        return False
    patterns = dict.fromkeys([*other.activation.patterns, *original.activation.patterns])
    other.activation = other.activation._replace(patterns=tuple(patterns))
    kept.scope = other.activation.scope
    message = f"{found.path} and {kept.path} are one rule, which gets both scopes"
    faults.append(info("widened-scope", Location(found.path), message))
    return True


def _cut_down(original: Original, pieces: list[_Piece], wider: list[_Kept]) -> Iterator[Diagnostic]:
    """If the original is a copy, takes out of it what the `wider` texts have. Any other stays whole."""
    known = set().union(*(each.keys for each in wider))
    content = [piece for piece in pieces if not piece.level]
    source = max(wider, key=lambda each: sum(piece.is_in(each.keys) for piece in content))
    path, own = original.found.path, trim("".join(_new_pieces(pieces, known)))
    if has_only_headings(own):
        original.text = own
        original.drop(own)
        yield info("merged-copy", Location(path), f"{path} says the same as {source.path}")
        return
    shared_size = sum(len(piece.key) for piece in content if piece.is_in(known))
    is_copy = shared_size >= _COPY * sum(len(piece.key) for piece in content)
    # What leads a folder is not cut up for the sake of another hand-written file.
    if _is_source_of(source, original) or (is_copy and not (original.is_primary and source.original)):
        original.text, lines = own, [line for line in own.splitlines() if line.strip()]
        kept = count(len(lines), "line")
        message = f"{path} is a copy of {source.path} that has diverged, and keeps {kept} of its own"
        fix = "Merge the two, or keep them if the difference is meant."
        fault = warning("diverged-copy", Location(path), message, fix)
        yield replace(fault, diff="\n\n" + "".join(f"+{line}\n" for line in lines))


def _new_pieces(pieces: list[_Piece], known: set[str]) -> Iterator[str]:
    """Each new piece, under the heading that it stood under."""
    heading, last = None, ""
    for piece in pieces:
        if piece.level:
            heading = piece
        if piece.is_in(known):
            continue
        for each in (heading, piece) if heading and heading is not piece else (piece,):
            is_same_list = _LIST_ITEM.match(last) and _LIST_ITEM.match(each.text)
            yield each.text if is_same_list or last.endswith("\n\n") else f"\n{each.text}"
            heading, last = None, each.text
