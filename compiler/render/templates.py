"""Puts a page through its Jinja template, ours or the project's, and finds its blocks again in the result."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import groupby, pairwise
from operator import attrgetter
from typing import NamedTuple

from instructc.compiler.render.pages import Blocks, Page
from instructc.compiler.render.wording import ListItem
from instructc.schemas.diagnostic import Diagnostic, InputError, Location, error, suggest, warning
from instructc.schemas.output import Block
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


_Render = Callable[[Mapping[str, object]], str]


class Templates:
    """The built-in templates, apart from those that the project overrides."""

    def __init__(self, tree: Tree, variables: Mapping[str, object], faults: list[Diagnostic]) -> None:
        self._variables = variables
        self._overrides = dict(_overrides(tree, faults))
        self._laid_out: dict[tuple[Page, str], Blocks] = {}

    def lay_out(self, page: Page, path: str) -> Blocks:
        """Raises InputError if the project's template is at fault."""
        key = page, path if page.template in self._overrides else ""  # Ours do not print the path.
        if key not in self._laid_out:
            self._laid_out[key] = _into_blocks(self._text(page, path).strip("\n") + "\n", page, path)
        return self._laid_out[key]

    def _text(self, page: Page, path: str) -> str:
        values = {
            "path": path,
            "title": page.title,
            "entry": "".join([block.text for block in page.entry]).rstrip("\n"),
            "note": page.note,
            "documents": [
                _Document(id, "\n".join([block.text for block in blocks])[:-1])
                for id, blocks in groupby(page.blocks, attrgetter("id"))
            ],
            "sections": [
                _Group(title, _list_of(list(items))[:-1])
                for title, items in groupby(page.items, attrgetter("section"))
            ],
            "vars": self._variables,
        }
        if page.template in self._overrides:
            return decode(self._overrides[page.template](values).encode(errors="replace"))
        return _built_in(page.template)(values)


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
    environment.globals.clear()  # Each rendering copies them.
    return environment.get_template(name).render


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
        wanted.append(Block("frame", "", f"{page.note}\n"))
    blocks: list[Block] = []
    done = 0
    for start, block in sorted(_starts(text, wanted)):
        if start < done:
            raise _left_out_error(block, page.template, path)
        if start > done:
            blocks.append(Block("frame", "", text[done:start]))
        blocks.append(block)
        done = start + len(block.text)
    if done < len(text):
        blocks.append(Block("frame", "", text[done:]))
    return tuple(blocks)


def _starts(text: str, blocks: Sequence[Block]) -> Iterable[tuple[int, Block]]:
    """The offset at which each block starts a line of the text. If one does not, only that one, at -1."""
    padded = f"\n{text}"
    places: dict[int, Block] = {}
    cursor = 0
    for block in blocks:
        start = padded.find(f"\n{block.text}", cursor)
        if start < 0:  # A template may put them in another order.
            start = padded.find(f"\n{block.text}")
            while start in places:
                start = padded.find(f"\n{block.text}", start + 1)
        if start < 0:
            return [(start, block)]
        places[start] = block
        cursor = start + len(block.text)
    return places.items()


def _left_out_error(block: Block, template: str, path: str) -> InputError:
    what = f"the text of {block.id}" if block.id else f"the line `{block.text.splitlines()[0][:80]}`"
    fix = "Print `entry`, `note` and the `text` of all `documents` and `sections` on lines of their own."
    at = Location(paths.child(paths.TEMPLATES, template))
    return InputError(error("template-error", at, f"this template leaves {what} out of {path}", fix))
