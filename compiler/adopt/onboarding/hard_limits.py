"""Makes room under a hard limit, with the least loss: first what that agent never got, then the end."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from instructc.compiler.adopt.text.drafts import Draft
from instructc.compiler.delivery.deliveries import Deliveries
from instructc.compiler.delivery.lines import lines_of
from instructc.compiler.edit.names import Names
from instructc.compiler.plan.overflow import Overrun
from instructc.schemas.diagnostic import listing
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.inline import code_span, one_line
from instructc.schemas.syntax.markdown import Markdown, Span, mentioned_path
from instructc.schemas.syntax.text import Edit, apply_edits, trim
from instructc.targets.budget import Budget
from instructc.targets.loading import Session
from instructc.targets.registry import AGENTS

_POINTER_BYTES = 120
_LARGE_IMPORT_BYTES = 2000


class _Candidate(NamedTuple):
    draft: Draft
    size: int
    was_received: bool
    folder: str


def make_room(overrun: Overrun, drafts: list[Draft], names: Names, before: Deliveries) -> bool:
    """Gives `priority: low` to about as much text as must go. Returns whether any could get it."""
    budget = overrun.budget
    needed = budget.used - budget.limit
    candidates = _candidates(overrun, drafts, before)
    if _split_off_imports(candidates, needed, drafts, names, before.tree, _why(budget)):
        return True
    for candidate in candidates:
        needed += _POINTER_BYTES
        draft = candidate.draft
        headings = Markdown(draft.body).headings
        if candidate.size > needed:
            draft = _split_off_end(draft, needed, drafts, names)
        draft.keys["priority"] = "low"
        draft.comment = _why(budget)
        _keep_letter_case(draft, candidate.draft, " (continued)")
        if headings and not draft.keys.get("summary") and len(Markdown(draft.body).headings) < 2:
            # The default, its first sentence, would take the room of a line.
            start = "" if draft is candidate.draft else "the rest of "
            draft.keys["summary"] = f"{start}{headings[0].text}."
        needed -= candidate.size
        if needed <= 0:
            break
        needed -= _POINTER_BYTES // 2  # Pointers fold into one line.
    return bool(candidates)


def _keep_letter_case(draft: Draft, section: Draft, ending_of_part: str) -> None:
    """Gives a section, or a part of it, a title where the one made from its id would spell `API` as `Api`."""
    own, whole = Markdown(draft.body), Markdown(section.body)
    if not whole.starts_with_heading:
        return
    heading = one_line(whole.headings[0].text)
    if heading[1:] == heading[1:].lower():
        return
    if own.starts_with_heading:
        draft.keys["title"] = one_line(own.headings[0].text)
    else:
        draft.keys["title"] = heading + ending_of_part


def _why(budget: Budget) -> str:
    return f"`low`, since {budget.agent} reads only {budget.limit:,} {budget.unit} here."


def _split_off_imports(
    candidates: Sequence[_Candidate], needed: int, drafts: list[Draft], names: Names, tree: Tree, why: str
) -> bool:
    """Moves large imports into `low` parts, so that the text around them stays. Returns whether any moved."""
    has_moved = False
    for draft in (each.draft for each in candidates):
        imports = _large_imports(draft.body, tree)
        if needed <= 0 or not imports or not lines_of(draft.body):
            continue
        mentions = (Edit(span.start, span.end, code_span(span.text)) for span in imports)
        draft.body = apply_edits(draft.body, mentions)
        files = listing(dict.fromkeys(map(mentioned_path, imports)))
        keys = {"part_of": draft.id, "priority": "low", "summary": f"the text of {files}."}
        body = "".join(dict.fromkeys(f"{span.text}\n" for span in imports))
        part = Draft(names.free(f"{draft.id}-imports"), keys, body, draft.origin, why)
        _keep_letter_case(part, draft, " (imported files)")
        drafts.insert(drafts.index(draft) + 1, part)
        needed -= sum(imports.values())
        has_moved = True
    return has_moved


def _large_imports(body: str, tree: Tree) -> dict[Span, int]:
    """The imports of a text that take much room, each with its file's size in bytes."""
    sizes = {}
    for span in Markdown(body).spans:
        if span.kind == "mention" and not span.in_html:
            path = tree.file(paths.join(mentioned_path(span)))
            if path:
                sizes[span] = len(tree.read_leniently(path).encode())
    return {span: size for span, size in sizes.items() if size > _LARGE_IMPORT_BYTES}


def _candidates(overrun: Overrun, drafts: Sequence[Draft], before: Deliveries) -> list[_Candidate]:
    """The drafts that count against the limit, the least harmful first."""
    budget = overrun.budget
    received = before.lines(AGENTS[budget.agent], Session(cwd=paths.parent(budget.files[-1]))).keys()
    by_id = {draft.id: draft for draft in drafts}
    found = []
    for cost in overrun.costs:
        section = cost.instruction
        for instruction in (section, *section.parts):
            draft = by_id.get(instruction.id)
            if draft is None or instruction.priority == "low":
                continue
            size = len(draft.body.encode()) if section.parts else cost.size
            lines = lines_of(draft.body).keys()
            # The files that it imports were not received, and may be most of it.
            received_size = len(draft.body.encode()) * len(lines & received) / max(1, len(lines))
            found.append(_Candidate(draft, size, received_size > size / 4, instruction.scope.base))
    places = {draft: place for place, draft in enumerate(drafts)}
    parents = {draft.keys.get("part_of") for draft in drafts}

    def harm(each: _Candidate) -> tuple[bool, int, int]:
        return each.was_received or each.draft.id in parents, -len(each.folder), -places[each.draft]

    return sorted(found, key=harm)


def _split_off_end(draft: Draft, size: int, drafts: list[Draft], names: Names) -> Draft:
    """A part with the last blocks of a draft, `size` bytes or more; the draft, if that is all of it.

    The part of an earlier round grows.
    """
    body = Markdown(draft.body)
    ends_of_headings = {block.line for above, block in pairwise(body.blocks) if above.kind == "heading"}
    for line in reversed(body.breaks[1:]):
        head, end = "".join(body.lines[:line]), "".join(body.lines[line:])
        if len(end.encode()) >= size and line not in ends_of_headings:
            draft.body = trim(head)
            for part in drafts:
                if part.id == f"{draft.id}-end" and part.keys.get("priority") == "low":
                    part.body = end + part.body
                    return part
            part = Draft(names.free(f"{draft.id}-end"), {"part_of": draft.id}, trim(end), draft.origin)
            drafts.insert(drafts.index(draft) + 1, part)
            return part
    return draft
