"""Puts a page through its Jinja template, ours or the project's, and finds its blocks again in the result."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from instructc.compiler.render.pages import Page, frame
from instructc.schemas.diagnostic import Diagnostic, InputError, Location, error, suggest, warning
from instructc.schemas.output import Block
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.encoding import decode
from instructc.targets import templates
from instructc.targets.templates import NAMES


class _Document(NamedTuple):
    id: str
    text: str


class _Group(NamedTuple):
    title: str
    text: str


_Render = Callable[[Mapping[str, object]], str]


class Templates:
    """The built-in templates, apart from those that the project overrides."""

    def __init__(self, tree: Tree, variables: Mapping[str, object], faults: list[Diagnostic]) -> None:
        self._variables = variables
        self._overrides = dict(_overrides(tree, faults))

    def lay_out(self, page: Page) -> list[Block]:
        """Raises InputError if the project's template is at fault."""
        documents = [
            _Document(passage.id, "\n".join([block.text for block in passage.blocks])[:-1])
            for passage in page.passages
        ]
        values = {
            "path": page.path,
            "title": page.title,
            "entry": _text_of(page.entry).rstrip("\n"),
            "note": page.note,
            "documents": documents,
            "sections": [_Group(title, _text_of(lines)[:-1]) for title, lines in page.sections.items()],
            "vars": self._variables,
        }
        render = self._overrides.get(page.template)
        if render:
            text = decode(render(values).encode(errors="replace"))
        else:
            text = _built_in(page.template)(values)
        return _into_blocks(text.strip("\n") + "\n", _wanted(page), page)


@cache
def _built_in(name: str) -> _Render:
    """Ours need no sandbox."""
    from jinja2 import Environment, FileSystemLoader  # Deferred: slow to import.

    environment = Environment(
        loader=FileSystemLoader(templates.__path__),
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.clear()  # Each rendering copies them.
    return environment.get_template(name).render


def _overrides(tree: Tree, faults: list[Diagnostic]) -> Iterator[tuple[str, _Render]]:
    for name in sorted(tree.entries(paths.TEMPLATES)):
        path = paths.child(paths.TEMPLATES, name)
        if name in NAMES:
            from instructc.schemas.syntax.sandbox import Template  # Deferred: few trees have any.

            try:
                yield name, Template(tree.read_source(path), Location(path)).render
            except InputError as fault:
                faults.append(fault.diagnostic)
        elif not name.startswith("."):
            message = "no output uses a template of this name"
            faults.append(warning("skipped-file", Location(path), message, suggest(name, NAMES)))


def _text_of(pieces: Iterable[Block | str]) -> str:
    return "".join(piece if isinstance(piece, str) else piece.text for piece in pieces)


def _wanted(page: Page) -> list[Block]:
    """The blocks that a template must print."""
    wanted = [block for block in page.entry if block.text.strip()]
    for passage in page.passages:
        wanted += passage.blocks
    for lines in page.sections.values():
        wanted += [line for line in lines if isinstance(line, Block)]
    if page.note:
        wanted.append(frame(f"{page.note}\n"))
    return wanted


def _find_blocks(text: str, wanted: Sequence[Block], page: Page) -> dict[int, Block]:
    """The wanted blocks, by the offset at which each starts in the text."""
    padded = f"\n{text}"
    places: dict[int, Block] = {}
    cursor = 0
    for block in wanted:
        start = cursor
        if text.startswith("\n", start):
            start += 1
        if not text.startswith(block.text, start):
            start = padded.find(f"\n{block.text}", cursor)
        if start < 0:  # A template may put them in another order.
            start = padded.find(f"\n{block.text}")
            while start in places:
                start = padded.find(f"\n{block.text}", start + 1)
        if start < 0:
            raise _left_out_error(block, page)
        places[start] = block
        cursor = start + len(block.text)
    return places


def _into_blocks(text: str, wanted: Sequence[Block], page: Page) -> list[Block]:
    """The text as the wanted blocks, with frames between them."""
    places = _find_blocks(text, wanted, page)
    blocks: list[Block] = []
    done = 0
    for start in sorted(places):
        block = places[start]
        if start < done:
            raise _left_out_error(block, page)
        if start > done:
            blocks.append(frame(text[done:start]))
        blocks.append(block)
        done = start + len(block.text)
    if done < len(text):
        blocks.append(frame(text[done:]))
    return blocks


def _left_out_error(block: Block, page: Page) -> InputError:
    what = f"the text of {block.id}" if block.id else f"the line `{block.text.splitlines()[0][:80]}`"
    fix = "Print `entry`, `note` and the `text` of all `documents` and `sections` on lines of their own."
    at = Location(paths.child(paths.TEMPLATES, page.template))
    return InputError(error("template-error", at, f"this template leaves {what} out of {page.path}", fix))
