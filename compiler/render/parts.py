"""Splits a rule file that is too long into parts, between Markdown blocks."""

from collections.abc import Callable, Sequence
from itertools import groupby, pairwise
from operator import attrgetter

from instructc.compiler.plan.measuring import Oversize
from instructc.compiler.plan.search import longest
from instructc.compiler.render.pages import Page
from instructc.compiler.render.wording import ListItem
from instructc.schemas.output import Block
from instructc.schemas.syntax.markdown import Markdown
from instructc.targets.budget import Budget

Piece = Block | ListItem


def split(page: Page, topic: str, fits: Callable[[Page, int], bool], exceeded: Budget) -> list[Page]:
    """The parts of a page. `fits` takes a part and its number. Raises Oversize."""
    pieces: list[Piece] = [*page.blocks, *page.items]
    parts: list[Page] = []
    already_cut: set[Block] = set()
    guess = len(pieces) * exceeded.limit // exceeded.used - 1

    def next_part(content: Sequence[Piece]) -> Page:
        return _filled(page._replace(title=f"{topic} (continued)") if parts else page, content)

    def has_room(content: Sequence[Piece]) -> bool:
        return fits(next_part(content), len(parts) + 1)

    while pieces or not parts:
        count = longest(len(pieces), lambda count: has_room(pieces[:count]), guess)
        following = pieces[count] if count < len(pieces) else None
        # A document that could fit in a part of its own is not cut.
        if isinstance(following, Block) and following not in already_cut and not has_room([following]):
            cuts = _cut_at_breaks(following)
            pieces[count : count + 1] = cuts
            already_cut.update(cuts)
            continue
        if not count:
            raise Oversize(following.id if isinstance(following, Block) else "", exceeded)
        while 1 < count < len(pieces) and _is_heading(pieces[count - 1]):
            count -= 1
        parts.append(next_part(pieces[:count]))
        del pieces[:count]
    return parts


def _cut_at_breaks(block: Block) -> list[Block]:
    markdown = Markdown(block.text)
    bounds = [0, *(markdown.offsets[line] for line in markdown.breaks if line), len(block.text)]
    return [block._replace(text=block.text[start:end]) for start, end in pairwise(bounds)]


def _is_heading(piece: Piece) -> bool:
    return isinstance(piece, Block) and piece.text.startswith("#") and piece.text.strip().count("\n") == 0


def _filled(page: Page, pieces: Sequence[Piece]) -> Page:
    """The page with these pieces for its content. Neighbouring cuts of one block are joined again."""
    cuts = [piece for piece in pieces if isinstance(piece, Block)]
    blocks = []
    for (role, id), neighbours in groupby(cuts, attrgetter("role", "id")):
        text = "".join([cut.text for cut in neighbours])
        blocks.append(Block(role, id, text.rstrip() + "\n"))
    items = [piece for piece in pieces if isinstance(piece, ListItem)]
    return page._replace(blocks=tuple(blocks), items=tuple(items))
