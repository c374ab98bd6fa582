"""Keeps each text once: it drops the lines that a file of equal or wider scope already has."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, zip_longest
from typing import NamedTuple

from instructc.compiler.adopt.text.reading import Original
from instructc.compiler.edit.sections import has_only_headings
from instructc.compiler.render.links import rebase_all
from instructc.compiler.source.activation import Activation
from instructc.schemas.diagnostic import Diagnostic, Location, count, info, warning
from instructc.schemas.document import Document
from instructc.schemas.patterns.parsing import parse_scope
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
        return self.key in keys and (
            not self.under or bool({f"{self.under}\n{self.key}", f"\n{self.key}"} & keys)
        )


@dataclass(eq=False)
class _Kept:
    """A text that stays, and whose lines later ones need not repeat."""

    path: str
    scope: Scope
    agents: Sequence[str]
    keys: set[str]
    original: Original | None = None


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
    return _NOT_TELLING.sub("", " ".join(text.split())).rstrip(".:")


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
            original.text = _own_text(original, pieces, wider, faults)
        scope = original.activation.scope
        keep(_Kept(original.found.path, scope, original.agents, _keys(original.text), original))


def _keys(text: str) -> set[str]:
    return {key for piece in _pieces(text) for key in (piece.key, f"{piece.under}\n{piece.key}")}


def _precedence(original: Original) -> tuple[bool, bool, bool, int, bool]:
    scope, found = original.activation.scope, original.found
    return (
        not found.is_other_source,
        bool(original.agents),
        scope.folder is None,
        len(scope.base),
        not original.is_primary,
    )


def _stands_for(kept: _Kept, original: Original, keys: set[str], faults: list[Diagnostic]) -> bool:
    """Whether `kept` reaches all who get the original. Of two copies of one rule, it widens `kept`."""
    found, other, scope = original.found, kept.original, original.activation.scope
    if other and other.found.is_other_source and not found.is_other_source:
        if found.kind == "rule" and found.name == other.found.name and not kept.scope.covers(scope):
            _widen(kept, original, faults)
        return True
    if kept.agents and not (original.agents and set(original.agents) <= set(kept.agents)):
        return False
    if kept.scope.is_everywhere or (scope and kept.scope.covers(scope)):
        return True
    both_on_request = not scope and not kept.scope
    if other is None:
        return both_on_request and keys == kept.keys
    if not (found.kind == other.found.kind == "rule" and found.agent != other.found.agent):
        return False
    is_same_rule = keys == kept.keys or (not scope and found.name == other.found.name)
    return is_same_rule and (both_on_request or _widen(kept, original, faults))


def _widen(kept: _Kept, twin: Original, faults: list[Diagnostic]) -> bool:
    """Gives a kept rule the scope of its twin too. Returns whether the two scopes can be joined."""
    scopes = kept.scope, twin.activation.scope
    if kept.original is None or not all(each and not each.has_exclusions for each in scopes):
        return False
    if twin.activation.scope.is_everywhere:
        return False
    own = kept.original.activation
    still_needed = [each for each in own.patterns if not twin.activation.scope.covers(parse_scope([each]))]
    patterns = tuple(dict.fromkeys([*still_needed, *twin.activation.patterns]))
    kept.original.activation = Activation(patterns, summary=own.summary or twin.activation.summary)
    kept.scope = kept.original.activation.scope
    message = f"{twin.found.path} and {kept.path} are one rule, which gets both scopes"
    faults.append(info("widened-scope", Location(twin.found.path), message))
    return True


def _own_text(original: Original, pieces: list[_Piece], wider: list[_Kept], faults: list[Diagnostic]) -> str:
    """An original's text without what the `wider` texts have."""
    known = set().union(*(each.keys for each in wider))
    content = [piece for piece in pieces if not piece.level]
    source = max(wider, key=lambda each: sum(piece.is_in(each.keys) for piece in content))
    is_from_a_tool = source.original is not None and source.original.found.is_other_source
    is_all_known = all(piece.is_in(known) for piece in pieces if piece.level != 1)
    if original.is_primary and source.original and not is_from_a_tool and not is_all_known:
        return original.text  # What leads a folder is not cut up for the sake of another hand-written file.
    shared_size = sum(len(piece.key) for piece in content if piece.is_in(known))
    is_copy = shared_size >= _COPY * sum(len(piece.key) for piece in content)
    is_copy = is_copy or (is_from_a_tool and not original.found.is_other_source)
    text = trim("".join(_new_pieces(pieces, known) if is_copy else _new_sections(pieces, known)))
    path = original.found.path
    if has_only_headings(text):
        original.drop(text)
        faults.append(info("merged-copy", Location(path), f"{path} says the same as {source.path}"))
        return ""
    if is_copy:
        first = next((piece.text.strip() for piece in content if not piece.is_in(known)), text)
        faults.append(_diverged(original, source.path, text, first))
    return text


def _diverged(original: Original, source: str, own_text: str, first_piece: str) -> Diagnostic:
    path, lines = original.found.path, [line for line in own_text.splitlines() if line.strip()]
    message = (
        f"{path} is a copy of {source} that has diverged, and keeps {count(len(lines), 'line')} of its own"
    )
    at = Location(path, original.written.count("\n", 0, max(0, original.written.find(first_piece))) + 1)
    fault = warning("diverged-copy", at, message, "Merge the two, or keep them if the difference is meant.")
    return replace(fault, diff="\n\n" + "".join(f"+{line}\n" for line in lines))


def _by_heading(pieces: list[_Piece]) -> Iterator[list[_Piece]]:
    starts = sorted({0, *(index for index, piece in enumerate(pieces) if piece.level)})
    return (pieces[start:end] for start, end in pairwise([*starts, len(pieces)]))


def _new_sections(pieces: list[_Piece], known: set[str]) -> Iterator[str]:
    """Whole, each section that has something new. A bare heading may be that of the next ones."""
    for section in _by_heading(pieces):
        is_bare_heading = len(section) == 1 and section[0].level
        if is_bare_heading or not all(piece.is_in(known) for piece in section):
            yield from (piece.text for piece in section)


def _new_pieces(pieces: list[_Piece], known: set[str]) -> Iterator[str]:
    """Each new piece, under the heading that it stood under."""
    for section in _by_heading(pieces):
        new = [piece for piece in section if not piece.is_in(known)]
        if new and section[0].level and new[0] is not section[0]:
            new.insert(0, section[0])
        for piece, following in zip_longest(new, new[1:]):
            if following and _LIST_ITEM.match(piece.text) and _LIST_ITEM.match(following.text):
                yield piece.text
            else:
                yield piece.text.rstrip("\n") + "\n\n"
