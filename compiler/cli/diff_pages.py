"""A comparison as a page: for the terminal, and in Markdown for a pull request."""

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate

import click

from instructc.compiler.cli.terminal import loggable, plain, table
from instructc.compiler.delivery.comparison import Review
from instructc.compiler.delivery.text_changes import TextChange
from instructc.schemas.diagnostic import count, listing
from instructc.schemas.syntax.inline import code_span

_COLOURS = {"+": "green", "-": "red", "@": "blue"}
_ARRIVALS_HEAD = ("Document", "Agents", "Before", "After", "Less", "Why")
_BUDGETS_HEAD = ("Agent", "Limit", "Before", "After")

# In bytes, which are never fewer than characters. GitHub takes a comment of 65,536 characters.
_PAGE_SIZE = 60_000
_ARRIVALS_SIZE = 25_000
_RENAMES_SIZE = 5_000
_LEAST_TEXT_SIZE = 2_000
_LONGEST_CODE = 300


def _arrival_rows(review: Review, show: Callable[[str], str] = str) -> list[tuple[str, ...]]:
    """A row for each document and the agents for which it changed in one way. The losses come first."""
    agents: dict[tuple[str, ...], list[str]] = {}
    for each in sorted(review.changes, key=lambda delivery: not delivery.is_loss):
        if each.reason:
            key = show(each.id), each.before, each.after, "yes" if each.is_loss else "", show(each.reason)
            agents.setdefault(key, []).append(each.agent)
    return [(id, ", ".join(names), *rest) for (id, *rest), names in agents.items()]


def _budget_rows(review: Review) -> list[tuple[str, ...]]:
    """Empty if nothing at all changed."""
    rows: list[tuple[str, ...]] = [
        (agent, name, _use(before, limit_before), _use(after, limit_after))
        for agent, name, _, before, after, limit_before, limit_after in review.budgets
    ]
    return rows if review.changes or any(row[2] != row[3] for row in rows) else []


def _use(used: int | None, limit: int | None) -> str:
    return "-" if used is None else f"{used:,} of {limit:,}"


def _verdict(review: Review, commit: str) -> str:
    """The first paragraph. It holds no text of the repository's."""
    if not commit:
        return "There is no commit yet, so every document is new."
    if not review.had_source:
        return (
            f"{commit} has no source tree, so every document is new. Its own files count only in the budgets."
        )
    if not review.changes and not review.texts:
        return f"Each agent gets the same documents as at {commit}."
    changed = len({each.id for each in review.changes})
    summary = f"Since {commit}, {count(changed, 'document') if changed else 'only page templates'} changed."
    if review.dropped_lines:
        summary += f" {count(len(review.dropped_lines), 'line')} went or got other words."
    elif review.changes:
        summary += " Every line is still in a document."
    if not review.losses:
        return f"{summary} No document arrives worse."
    agents = ", ".join(dict.fromkeys(each.agent for each in review.losses))
    lost = count(len({each.id for each in review.losses}), "document")
    return f"{summary} Less of {lost} reaches {agents}."


def _captions(review: Review) -> dict[str, str]:
    """What follows the path of each changed file: its counts of lines, and the agents that get or got it."""
    agents_of: dict[str, list[str]] = {}
    for delivery in review.changes:
        agents_of.setdefault(delivery.id, []).append(delivery.agent)
    captions = {}
    for change in review.texts:
        agents = dict.fromkeys(agent for id in change.ids for agent in agents_of.get(id, ()))
        readers = f", for {listing(agents, 20)}" if agents else ""
        captions[change.path] = f"(+{change.added:,} -{change.removed:,}){readers}"
    return captions


def as_text(review: Review, commit: str) -> str:
    return "\n\n".join([_verdict(review, commit[:10]), *details(review)])


def details(review: Review) -> list[str]:
    """The paragraphs of the text form, after its verdict."""
    paragraphs = []
    arrivals, budgets, captions = _arrival_rows(review), _budget_rows(review), _captions(review)
    if arrivals:
        paragraphs.append(table([_ARRIVALS_HEAD, *arrivals]))
    if review.renames:
        paragraphs.append("\n".join(plain(f"renamed {old} to {new}") for old, new in review.renames))
    for change in review.texts:
        lines = [f"{click.style(plain(change.path), bold=True)} {captions[change.path]}"]
        lines += (
            f"  {click.style(plain(line), fg=_COLOURS.get(line[:1]))}" for line in change.diff.split("\n")
        )
        paragraphs.append("\n".join(lines))
    if budgets:
        paragraphs.append(table([_BUDGETS_HEAD, *budgets], right=(2, 3)))
    return paragraphs


def as_markdown(review: Review, commit: str) -> str:
    """A repository's text stands only in code spans and fences, where GitHub obeys none of it."""
    paragraphs = ["### What the agents get", _verdict(review, commit[:10])]
    arrivals = list(map(_table_row, _arrival_rows(review, _cell)))
    renames = [f"- Renamed {_code(old)} to {_code(new)}" for old, new in review.renames]
    paragraphs += _bounded(arrivals, _ARRIVALS_SIZE, "row", _table_head(_ARRIVALS_HEAD))
    paragraphs += _bounded(renames, _RENAMES_SIZE, "rename")
    budgets = list(map(_table_row, _budget_rows(review)))
    if budgets:
        paragraphs += ["#### Budgets", _table_head(_BUDGETS_HEAD) + "\n".join(budgets)]
    if review.texts:
        room, captions = _PAGE_SIZE - _size("\n\n".join(paragraphs)), _captions(review)
        # Each file gets an even share, so that a long one hides no other.
        share = max(_LEAST_TEXT_SIZE, room // len(review.texts)) - _LEAST_TEXT_SIZE // 2
        blocks = [_text_block(change, captions[change.path], share) for change in review.texts]
        paragraphs += ["#### Text", *_bounded(blocks, room, "changed file")]
    return "\n\n".join(paragraphs).rstrip("\n")


def _text_block(change: TextChange, caption: str, room: int) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", change.diff))])
    lines = [plain(line) for line in change.diff.split("\n")]
    shown = _bounded(lines, room - 2 * len(fence), "line", f"{fence}diff\n", f"\n{fence}")
    return "\n\n".join([f"{_code(change.path)} {caption}", *shown]) + "\n"


def _bounded(lines: Sequence[str], room: int, noun: str, head: str = "", tail: str = "") -> list[str]:
    """As many of the first lines as there is room for, and a paragraph that counts the rest."""
    shown = bisect_right(list(accumulate(_size(line) + 1 for line in lines)), room)
    paragraphs = [head + "\n".join(lines[:shown]) + tail] if shown else []
    if shown < len(lines):
        left_out = count(len(lines) - shown, f"more {noun}")
        paragraphs.append(f"Left out: {left_out}. `instructc diff` prints everything.")
    return paragraphs


def _size(text: str) -> int:
    return len(loggable(text).encode())


def _table_head(names: Sequence[str]) -> str:
    return f"{_table_row(names)}\n{'|---' * len(names)}|\n"


def _table_row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _code(text: str) -> str:
    line = plain(text)
    if len(line) > _LONGEST_CODE:
        line = line[:_LONGEST_CODE] + "..."
    return code_span(line)


def _cell(text: str) -> str:
    """Even in a code span, a pipe ends the cell, unless an odd number of backslashes precedes it."""
    return re.sub(r"(\\*)\|", r"\1\1\\|", _code(text))
