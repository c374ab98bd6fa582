"""What a text refers to without declaring it: documents, paths and symbols."""

import re
from collections.abc import Iterator
from posixpath import commonpath
from typing import NamedTuple
from urllib.parse import unquote

from instructc.compiler.graph.conflicts import is_ours
from instructc.compiler.source.ids import Ids
from instructc.compiler.source.imports import PROSE
from instructc.schemas.diagnostic import InputError, Location
from instructc.schemas.document import Document, RecordNumber
from instructc.schemas.repo import paths
from instructc.schemas.syntax.markdown import Markdown, Span, mentioned_path, wikilink_name

_NUMBER = re.compile(r"(?<![\w/.-])([A-Za-z]{2,10})[ #-]{0,2}0*(\d{1,6})\b(?![.,-]\d)")
_LINK = re.compile(r"\[[^\[\]]{0,300}\]\([^()]{0,300}\)|https?://\S+")
_PATH = re.compile(r"(?:\./)?([\w.@-]+(?:/[\w.@\[\]()-]+)*)(?:/|:[\d-]+)?")
_IDENTIFIER = r"[A-Za-z_][A-Za-z0-9_]*+"
_SYMBOL = re.compile(
    r"(?:@|[\w./-]++::(?<=\.py::))?"  # A decorator, or the file of a test.
    rf"(?P<chain>{_IDENTIFIER}(?:(?:\.|::|#|->){_IDENTIFIER})*+)(?P<call>\([^`]*\))?;?"
)
_COMPOUND = re.compile(r"[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}|[A-Za-z0-9]_[A-Za-z0-9]")
"""Tells `load_user` and `UserStore` from words of the language."""
_EXTENSION = re.compile(r"[a-z0-9]{1,5}")
_DEFINITION = re.compile(
    r"(?m)\b(?:def|class|function\*?|fn|fun|interface|struct|enum|trait|record) +(\w+)"
    r"|\bfunc (?:\([^()\n]{0,80}\) )?(\w+)"
    r"|^(?:export |pub )?(?:const|var|type|static) (\w+)|^([A-Z][A-Z0-9_]+)(?::[^=\n]{0,80})? = "
)


class Mention(NamedTuple):
    """A document that a text cites, between two offsets."""

    target: Document
    start: int
    end: int


def mentions(ids: Ids, body: Markdown, path: str) -> Iterator[Mention]:
    """By a link, an import, a path or a number. `path` is the text's own."""
    for span in body.spans:
        target = _document_named(ids, span, path)
        if target and target.path != path:
            yield Mention(target, span.start, span.end)
    if not ids.by_number:
        return
    # The number in a link's label is that of its target, which may be another project's record.
    text = _LINK.sub(lambda link: " " * len(link[0]), body.text)
    for found in _NUMBER.finditer(text):
        series = found[1].lower().replace("decision", "adr")
        target = _nearest(ids.by_number.get(RecordNumber(series, found[2]), []), path)
        if target and target.path != path and body.line_of(found.start()) not in body.code_lines:
            yield Mention(target, found.start(), found.end())


def _document_named(ids: Ids, span: Span, path: str) -> Document | None:
    if span.kind == "wikilink":
        try:
            return ids.find(wikilink_name(span), Location(path))
        except InputError:  # The build reports it.
            return None
    written = span.text.strip("` ")
    if span.kind == "mention":
        written = mentioned_path(span)
    elif span.kind == "href":
        written = unquote(re.split("[#?]", written.removeprefix("mdc:"))[0])
    if span.kind == "comment" or not written:
        return None
    candidates = (paths.join(base, written.lstrip("/") or ".") for base in (paths.parent(path), ""))
    return next(filter(None, map(ids.by_member.get, candidates)), None)


def _nearest(records: list[Document], path: str) -> Document | None:
    """Each package of a monorepo may count from 1. None if two are as near."""
    nearness = [len(commonpath([each.path, path])) for each in records]
    nearest = [each for each, near in zip(records, nearness, strict=True) if near == max(nearness)]
    return nearest[0] if len(nearest) == 1 else None


def named_paths(body: Markdown) -> Iterator[tuple[Span, str]]:
    """The code spans that read as a path with a folder in it, or as a file's name."""
    for span in body.spans:
        found = _PATH.fullmatch(span.text.strip("` ")) if span.kind == "code" else None
        if found and ("/" in span.text or _EXTENSION.fullmatch(paths.extension(found[1]))):
            yield span, found[1]


def named_symbols(body: Markdown) -> Iterator[tuple[Span, str]]:
    """The identifiers of code spans such as `load_user`, `UserStore.save()` and `charge(card)`."""
    for span in body.spans:
        found = _SYMBOL.fullmatch(span.text.strip("` ")) if span.kind == "code" else None
        if not found:
            continue
        *owners, last = re.findall(_IDENTIFIER, found["chain"])
        if owners and not found["call"] and _EXTENSION.fullmatch(last):
            continue  # A file, such as `user_store.py`.
        yield from ((span, owner) for owner in owners if _COMPOUND.search(owner))
        if _COMPOUND.search(last) or (found["call"] and len(last) > 3):
            yield span, last


def is_code(path: str) -> bool:
    """Settings count too. Prose does not, nor a file that may hold a rule's text, as `.cursorrules` does."""
    is_for_agents = path.endswith(("rules", paths.REPORT)) or (path.startswith(".") and is_ours(path))
    return paths.extension(path) not in PROSE and not is_for_agents


def definitions(code: str) -> set[tuple[str, str]]:
    """Each name that the code defines, with the text from there to the next definition."""
    found = list(_DEFINITION.finditer(code))
    ends = [each.start() for each in found[1:]] + [len(code)]
    return {
        ("".join(each.groups("")), code[each.start() : end].strip())
        for each, end in zip(found, ends, strict=False)
    }
