"""Markdown as a tree of plain data, from which the page makes elements. No HTML passes between them."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeAlias
from urllib.parse import unquote

from instructc.schemas.syntax.markdown import display_parser
from instructc.schemas.syntax.secrets import masked

if TYPE_CHECKING:
    from markdown_it.token import Token

Node: TypeAlias = str | list[Any]
"""A text, or a kind followed by children. A link has its target first, and `ol` its first number."""
FindDocument = Callable[[str], str | None]
"""The id of the document that a relative link leads to."""

MOST_CHARACTERS = 200_000
_DEEPEST = 40
_PRIVATE_KEY = r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|\n\n\n|\Z)"


@lru_cache(maxsize=4096)
def without_secrets(text: str) -> str:
    """People pass a report on, so it shows nothing that looks like a credential."""
    return masked(re.sub(_PRIVATE_KEY, "(a private key)", text))


def fact(name: str, value: str) -> tuple[str, str]:
    """A credential is known by the name before it."""
    return name, without_secrets(f"{name}: {value}").removeprefix(f"{name}: ")


def as_nodes(text: str, find_document: FindDocument) -> list[Node]:
    return _tree(display_parser().parse(without_secrets(text)), find_document)


def as_inline_nodes(text: str) -> list[Node]:
    return _tree(display_parser().parseInline(without_secrets(text)), lambda _: None)


def _tree(tokens: Iterable["Token"], find_document: FindDocument) -> list[Node]:
    top: list[Node] = []
    open_nodes = [top]
    for token in _flat(tokens):
        if token.hidden:  # The paragraphs of a tight list.
            continue
        parent = open_nodes[-1]
        if token.nesting == -1:
            open_nodes.pop()
        elif token.nesting == 0:
            parent.append(_leaf(token))
        elif len(open_nodes) > _DEEPEST:
            open_nodes.append(parent)
        else:
            node = _opening(token, find_document)
            parent.append(node)
            open_nodes.append(node)
    return top


def _flat(tokens: Iterable["Token"]) -> Iterator["Token"]:
    for token in tokens:
        if token.type == "inline":
            yield from token.children or ()
        else:
            yield token


def _opening(token: "Token", find_document: FindDocument) -> list[Any]:
    if token.tag == "ol":
        return ["ol", str(token.attrs.get("start", 1))]
    if token.tag != "a":
        return [token.tag]
    target = str(token.attrs["href"])
    if re.match(r"(?i)https?://", target):
        return ["web-link", target]
    if id := find_document(unquote(target)):
        return ["document-link", id]
    return ["dead-link", unquote(target)]


def _leaf(token: "Token") -> Node:
    match token.type:
        case "fence" | "code_block":
            return ["pre", token.content]
        case "code_inline":
            return ["code", token.content]
        case "image":
            return ["em", f"[image: {token.content or token.attrs['src']}]"]
        case "softbreak":
            return "\n"
        case "hardbreak" | "hr":
            return [token.tag]
    return token.content
