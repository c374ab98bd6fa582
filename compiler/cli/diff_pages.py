"""A comparison as a page: for the terminal, and in Markdown for a pull request."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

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


class _Row(NamedTuple):
    """A document, and the agents for which it changed in one way."""

    id: str
    agents: str
    before: str
    after: str
    less: str
    reason: str


def _arrival_rows(review: Review) -> list[_Row]:
    """The losses come first."""
    agents: dict[_Row, list[str]] = {}
    for each in sorted(review.changes, key=lambda delivery: not delivery.is_loss):
        if each.reason:
            row = _Row(each.id, "", each.before, each.after, "yes" if each.is_loss else "", each.reason)
            agents.setdefault(row, []).append(each.agent)
    return [row._replace(agents=", ".join(names)) for row, names in agents.items()]


def _budget_rows(review: Review) -> list[tuple[str, ...]]:
    """Empty if nothing at all changed."""
    if not review.changes and not any(each.has_changed for each in review.budgets):
        return []
    return [
        (
            each.agent,
            each.limit_name,
            _use(each.before, each.limit_before),
            _use(each.after, each.limit_after),
        )
        for each in review.budgets
    ]


def _use(used: int | None, limit: int | None) -> str:
    if used is None:
        return "-"
    return f"{used:,} of {limit:,}"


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
    arrivals = [
        _table_row(row._replace(id=_cell(row.id), reason=_cell(row.reason))) for row in _arrival_rows(review)
    ]
    if arrivals:
        paragraphs += _bounded(_table_head(_ARRIVALS_HEAD), arrivals, _ARRIVALS_SIZE, "more row")
    renames = [f"- Renamed {_code(old)} to {_code(new)}" for old, new in review.renames]
    if renames:
        paragraphs += _bounded([], renames, _RENAMES_SIZE, "more rename")
    budgets = _budget_rows(review)
    if budgets:
        paragraphs += ["#### Budgets", "\n".join([*_table_head(_BUDGETS_HEAD), *map(_table_row, budgets)])]
    if review.texts:
        room = _PAGE_SIZE - _size("\n\n".join(paragraphs))
        paragraphs += ["#### Text", *_text_blocks(review, room)]
    return "\n\n".join(paragraphs)


def _text_blocks(review: Review, room: int) -> Iterator[str]:
    """Each file gets an even share of the room that is left, so that a long one hides no other."""
    changes, captions = review.texts, _captions(review)
    shortest_first = sorted(changes, key=lambda change: len(change.diff))
    blocks = {}
    for done, change in enumerate(shortest_first):
        share = max(_LEAST_TEXT_SIZE, room // (len(changes) - done))
        block = _text_block(change, captions[change.path], share - _LEAST_TEXT_SIZE // 2)
        if _size(block) <= room:
            blocks[change.path] = block
            room -= _size(block) + 2
    yield from (blocks[change.path] for change in changes if change.path in blocks)
    if len(blocks) < len(changes):
        yield _left_out(len(changes) - len(blocks), "more changed file")


def _text_block(change: TextChange, caption: str, room: int) -> str:
    lines = [plain(line) for line in change.diff.split("\n")]
    shown = "\n".join(_fitting(lines, room))
    paragraphs = [f"{_code(change.path)} {caption}"]
    left_out = len(lines)
    if shown:
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", shown))])
        paragraphs.append(f"{fence}diff\n{shown}\n{fence}")
        left_out -= shown.count("\n") + 1
    if left_out:
        paragraphs.append(_left_out(left_out, "more line"))
    return "\n\n".join(paragraphs)


def _bounded(head: Sequence[str], lines: Sequence[str], room: int, noun: str) -> list[str]:
    shown = _fitting(lines, room)
    paragraphs = ["\n".join([*head, *shown])]
    if len(shown) < len(lines):
        paragraphs.append(_left_out(len(lines) - len(shown), noun))
    return paragraphs


def _fitting(lines: Sequence[str], room: int) -> Sequence[str]:
    """As many of the first lines as there is room for."""
    for index, line in enumerate(lines):
        room -= _size(line) + 1
        if room < 0:
            return lines[:index]
    return lines


def _size(text: str) -> int:
    return len(loggable(text).encode())


def _left_out(number: int, noun: str) -> str:
    return f"Left out: {count(number, noun)}. `instructc diff` prints everything."


def _table_head(names: Sequence[str]) -> list[str]:
    return [_table_row(names), "|---" * len(names) + "|"]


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
