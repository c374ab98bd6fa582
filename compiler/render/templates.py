"""Puts a page through its Jinja template, ours or the project's, and finds its blocks again in the result."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import groupby, pairwise
from operator import attrgetter
from typing import NamedTuple

from instructc.compiler.render.pages import Blocks, Page
from instructc.compiler.render.wording import ListItem
from instructc.schemas.diagnostic import Diagnostic, InputError, Location, error, suggest, warning
from instructc.schemas.output import Block, frame
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.encoding import decode
from instructc.targets import templates


class _Document(NamedTuple):
    id: str
    text: str


class _Group(NamedTuple):
    title: str
    text: str


LaidOut = tuple[str, Blocks]
"""A text, and the same cut into blocks."""
_Render = Callable[[Mapping[str, object]], str]


class Templates:
    """The built-in templates, apart from those that the project overrides."""

    def __init__(self, tree: Tree, variables: Mapping[str, object], faults: list[Diagnostic]) -> None:
        self._variables = variables
        self._overrides = dict(_overrides(tree, faults))
        self._lay_out = cache(self._find_blocks)  # Several agents' rule files can have the same page.

    def lay_out(self, page: Page, path: str) -> LaidOut:
        """Raises InputError if the project's template is at fault."""
        return self._lay_out(page, path if page.template in self._overrides else "")  # Ours print no path.

    def _find_blocks(self, page: Page, path: str) -> LaidOut:
        text = self.text(page, path)
        return text, _into_blocks(text, page, path)

    def text(self, page: Page, path: str) -> str:
        """Enough for measuring. It does not check that the template has printed everything."""
        documents: list[_Document] = []
        for _, id, text, _ in page.blocks:
            if documents and documents[-1].id == id:
                text = f"{documents.pop().text}\n\n{text}"
            documents.append(_Document(id, text[:-1]))
        values = {
            "path": path,
            "title": page.title,
            "entry": "".join([block.text for block in page.entry]).rstrip("\n"),
            "note": page.note,
            "documents": documents,
            "sections": [
                _Group(title, _list_of(list(items))[:-1])
                for title, items in groupby(page.items, attrgetter("section"))
            ],
            "vars": self._variables,
        }
        if page.template in self._overrides:
            text = decode(self._overrides[page.template](values).encode(errors="replace"))
        else:
            text = _built_in(page.template)(values)
        return text.strip("\n") + "\n"


@cache
def _built_in(name: str) -> _Render:
    """Ours need no sandbox."""
    from jinja2 import Environment, FileSystemLoader  # Deferred: slow to import.

    environment = Environment(
        loader=FileSystemLoader(templates.__path__),
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        optimized=False,  # They have no constants to fold.
    )
    template = environment.get_template(name)
    template.globals = {}  # Ours use none, and each rendering copies them.
    return template.render


def _overrides(tree: Tree, faults: list[Diagnostic]) -> Iterator[tuple[str, _Render]]:
    for name in sorted(tree.entries(paths.TEMPLATES)):
        path = paths.child(paths.TEMPLATES, name)
        if name in templates.NAMES:
            from instructc.schemas.syntax.sandbox import Template  # Deferred: few trees have any.

            try:
                yield name, Template(tree.read_source(path), Location(path)).render
            except InputError as fault:
                faults.append(fault.diagnostic)
        elif not name.startswith("."):
            message = "no output uses a template of this name"
            faults.append(warning("skipped-file", Location(path), message, suggest(name, templates.NAMES)))


def _list_of(items: Sequence[ListItem]) -> str:
    """Git cannot merge changes to neighbouring lines, so a blank one parts those that follow a body."""
    gaps = ["", *("\n" if one.follows_body and other.follows_body else "" for one, other in pairwise(items))]
    return "".join([gap + item.block.text for gap, item in zip(gaps, items, strict=True)])


def _into_blocks(text: str, page: Page, path: str) -> Blocks:
    """The text as the blocks that a template must print, with frames between them."""
    wanted = [block for block in page.entry if block.text.strip()]
    wanted += [*page.blocks, *(item.block for item in page.items)]
    if page.note:
        wanted.append(frame(f"{page.note}\n"))
    places: dict[int, Block] = {}  # By the offset at which each starts a line.
    padded, cursor = f"\n{text}", 0
    for block in wanted:
        start = padded.find(f"\n{block.text}", cursor)
        if start < 0:  # A template may put them in another order.
            start = padded.find(f"\n{block.text}")
            while start in places:
                start = padded.find(f"\n{block.text}", start + 1)
        if start < 0:
            raise _left_out_error(block, page.template, path)
        places[start], cursor = block, start + len(block.text)
    blocks, done = [], 0
    for start in sorted(places):
        if start < done:
            raise _left_out_error(places[start], page.template, path)
        if start > done:
            blocks.append(frame(text[done:start]))
        blocks.append(places[start])
        done = start + len(places[start].text)
    return (*blocks, frame(text[done:])) if done < len(text) else tuple(blocks)


def _left_out_error(block: Block, template: str, path: str) -> InputError:
    what = f"the text of {block.id}" if block.id else f"the line `{block.text.splitlines()[0][:80]}`"
    fix = "Print `entry`, `note` and the `text` of all `documents` and `sections` on lines of their own."
    at = Location(paths.child(paths.TEMPLATES, template))
    return InputError(error("template-error", at, f"this template leaves {what} out of {path}", fix))
