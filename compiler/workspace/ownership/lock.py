"""`outputs.lock`: each output's blocks, laid out so that git can merge it wherever it can merge the sources.

It is read piece by piece and not as one YAML document, since it must open with conflict markers or damage.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import field
from functools import cache, cached_property, lru_cache
from hashlib import blake2b
from json.encoder import encode_basestring as _quoted
from typing import Any, Literal, NamedTuple

from instructc.schemas.diagnostic import InputError, Location, error
from instructc.schemas.immutable import immutable
from instructc.schemas.output import (
    RENDERER,
    Block,
    FileOutput,
    LinkOutput,
    MarkdownOutput,
    Output,
    Role,
    SettingsPatch,
)
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree

VERSION = 1

_STRING = r'"(?:[^"\\\n]++|\\.)*+"'
_PATH = re.compile(rf"(?m)\n[ \t]*+({_STRING}):[ \t]*$")
_MARK = (
    rf"(?m)^[ \t]*- (\w+): ({_STRING})"
    r'(?:\s+lines: (\d{1,9})\s+hash: "(\w+)"'
    r"|\s+each_line: \|((?:\s+[0-9a-f]{6}\b)++)"
    rf"|\s+as_in: ({_STRING}))?[ \t]*$"
)
_LINE_HASH_DIGITS = 6
_LIST = r"(?m)^(adopted_as|past_limits): *(\[.*\])"
_NUMBER = re.compile(r"\n(version|renderer): *(\d{1,9})\b")


class Mark(NamedTuple):
    """What the lock keeps of a block. A link is one mark, with its target for an id."""

    role: Role | Literal["link", "file", "setting"]
    id: str
    lines: int = 0
    hash: str = ""

    def hash_of(self, lines: Iterable[str]) -> str:
        """The hash of some lines, of the same kind as its own."""
        return digest(lines) if len(self.hash) % _LINE_HASH_DIGITS else digest_of_each(lines)


Record = tuple[Mark, ...]

OWNERS_PART = "(theirs)"
"""Begins the id of a `setting` mark that names a part of the owner's, and not an entry of ours."""
MEMBER = "(member)"
"""Begins the id of a `setting` mark for a named member of an object."""


class AcceptedLimits(NamedTuple):
    """The limits that documents in place had already passed when they were adopted."""

    adopted_as: list[str]
    """The agents and the `in_place` patterns of that time."""
    past_limits: list[str]


@immutable
class Lock:
    """The lock as it was read: a record of each output of the last build."""

    text: str = ""
    renderer: int = RENDERER
    records: Mapping[str, Sequence[Record]] = field(default_factory=dict)
    """A path has several after a merge conflict."""

    def says_the_same(self, text: str) -> bool:
        """Whether another lock differs only in spacing, or in the release that wrote it."""
        if text == self.text or not self.text:
            return text == self.text
        same_renderer = text.replace(f"renderer: {RENDERER}", f"renderer: {self.renderer}", 1)
        return same_renderer.split() == self.text.split()

    @property
    def accepted_limits(self) -> AcceptedLimits:
        lists: dict[str, list[str]] = {key: [] for key in AcceptedLimits._fields}
        for key, written in re.findall(_LIST, self.text):
            lists[key] += map(_unquoted, re.findall(_STRING, written))
        return AcceptedLimits(**lists)

    @cached_property
    def has_conflict(self) -> bool:
        return bool(re.search(r"(?m)^<{7}", self.text))


def solid_lines(text: str) -> list[str]:
    """The lines that count: editors and formatters change blank lines and trailing spaces."""
    return list(filter(None, map(str.rstrip, text.split("\n"))))


def digest(lines: Iterable[str]) -> str:
    return blake2b("\n".join(lines).encode(), digest_size=8).hexdigest()


def digest_of_each(lines: Iterable[str]) -> str:
    """For a body, which two branches may change in different lines."""
    return "".join(map(_line_hash, lines))


def _line_hash(line: str) -> str:
    return blake2b(line.encode(), digest_size=_LINE_HASH_DIGITS // 2).hexdigest()


def mark_of_file(data: bytes) -> Mark:
    return Mark("file", "", 1, blake2b(data.replace(b"\r\n", b"\n"), digest_size=8).hexdigest())


def record_of(output: Output) -> Record:
    match output:
        case MarkdownOutput():
            return tuple([mark for mark in map(_mark_of, output.blocks) if mark.lines])
        case FileOutput(path) if paths.within(path, paths.GUARDS):
            return (mark_of_file(b""),)  # No edit of these is kept, and a hash would conflict in merges.
        case FileOutput():
            return (mark_of_file(output.content.data),)
        case LinkOutput():
            return (Mark("link", output.content.target),)
        case SettingsPatch():
            return tuple(_setting_marks(output))


def _setting_marks(output: SettingsPatch) -> Iterator[Mark]:
    for part in output.owners_parts:
        yield Mark("setting", f"{OWNERS_PART} {part.layout} {'.'.join(part.keys)}".rstrip())
    for setting in output.entries:
        if setting.name:
            place = json.dumps([*setting.keys, setting.name])
            yield Mark("setting", f"{MEMBER} {place}, {setting.value}")
            continue
        text = f"{'.'.join(setting.keys)} {setting.value}"
        if setting.identity:
            text += f", {json.dumps(setting.identity)}"
        yield Mark("setting", text)


def _mark_of(block: Block) -> Mark:
    lines = solid_lines(block.text)
    hash = digest_of_each(lines) if block.role == "body" else digest(lines)
    return Mark(block.role, block.id, len(lines), hash)


def first_mismatch(record: Record, lines: Sequence[str]) -> tuple[int, Mark | None] | None:
    """The index of the solid line at which a text departs from its record, and the block that starts there.

    There is no block if the text only goes on after the last. None if the text is as recorded.
    """
    done = 0
    for mark in record:
        if mark.hash_of(lines[done : done + mark.lines]) != mark.hash:
            return done, mark
        done += mark.lines
    return None if done == len(lines) else (done, None)


def format_lock(outputs: Iterable[Output], accepted: AcceptedLimits | None = None) -> str:
    lines = [
        "# Written by instructc. Commit it; after a merge conflict, run `instructc build`.",
        f"version: {VERSION}",
        f"renderer: {RENDERER}",
    ]
    if accepted:
        lines += (f"{key}: {json.dumps(values)}" for key, values in accepted._asdict().items())
    lines.append("outputs:")
    as_repeated: dict[Block, list[str]] = {}
    for output in filter(is_recorded, outputs):
        path = _quoted(output.path)
        lines.append(f"  {path}:")
        if not isinstance(output, MarkdownOutput):
            lines += map(_mark_line, record_of(output))
            continue
        for block in output.blocks:
            rows = as_repeated.get(block)
            if rows is None:
                rows, as_repeated[block] = _block_lines(block, path)
            lines += rows
    return "\n".join([*lines, ""])


def is_recorded(output: Output) -> bool:
    return not (isinstance(output, LinkOutput) and output.joins_the_persons_files)


def _block_lines(block: Block, quoted_path: str) -> tuple[list[str], list[str]]:
    """A block's rows in the first output that has it, and in the others.

    A longer body gets a row for each line, blank ones too, so that the rows merge as the lines do.
    """
    if block.role != "body" or "\n" not in block.text.strip():
        mark = _mark_of(block)
        rows = [_mark_line(mark)] if mark.lines else []
        return rows, rows
    head, lines = f"  - body: {_quoted(block.id)}", map(str.rstrip, block.text.strip("\n").split("\n"))
    rows = [line and f"      {_line_hash(line)}" for line in lines]
    return [head, "    each_line: |", *rows], [head, f"    as_in: {quoted_path}"]


def _mark_line(mark: Mark) -> str:
    head = f"  - {mark.role}: {_quoted(mark.id)}"
    return f'{head}\n    lines: {mark.lines}\n    hash: "{mark.hash}"' if mark.hash else head


def read_lock(tree: Tree) -> Lock:
    """Whatever can be read of the lock. Raises InputError for a format of a later release."""
    if tree.kind(paths.LOCK) != "file":
        return Lock()
    text = tree.read_leniently(paths.LOCK)
    numbers = {"version": VERSION, "renderer": RENDERER}
    # The highest of each key counts, since a merge conflict leaves two.
    numbers |= sorted((key, int(number)) for key, number in _NUMBER.findall(f"\n{text}"))
    version = numbers["version"]
    if version != VERSION:
        message = f"unknown lock version {version}; this instructc reads version {VERSION}"
        raise InputError(error("unknown-version", Location(paths.LOCK), message, "Upgrade instructc."))
    return Lock(text, numbers["renderer"], _Records(text))


def other_records(tree: Tree, lock: Lock, path: str) -> Iterator[Record]:
    """The records that stand apart from a file: as its folder was moved or copied, or in another commit."""
    for old in lock.records if path not in lock.records else ():
        if paths.name(old) == paths.name(path):
            yield from lock.records[old]
    for text in tree.committed_with(path, paths.LOCK):
        yield from _records_in(text).get(path, ())


class _Records(Mapping[str, Sequence[Record]]):
    """The records in the text of a lock. Marks are read on demand: a file as built needs none."""

    def __init__(self, lock: str) -> None:
        self._texts: dict[str, list[str]] = {}
        self._rows_in = cache(self._find_rows)
        pieces = _PATH.split(f"\n{lock}")
        for path, marks in zip(pieces[1::2], pieces[2::2], strict=True):
            self._texts.setdefault(_unquoted(path), []).append(marks)

    def __getitem__(self, path: str) -> list[Record]:
        return [tuple(map(self._mark, re.findall(_MARK, text))) for text in self._texts[path]]

    def _mark(self, fields: Sequence[Any]) -> Mark:
        role, id, lines, hash, each_line, holder = fields
        if holder:
            each_line = self._rows_in(_unquoted(holder)).get(id, "")
        if each_line:
            return Mark(role, _unquoted(id), len(each_line.split()), "".join(each_line.split()))
        return Mark(role, _unquoted(id), int(lines or 0), hash)

    def _find_rows(self, path: str) -> dict[str, str]:
        marks = (mark for text in self._texts.get(path, ()) for mark in re.findall(_MARK, text))
        return {id: each_line for _, id, _, _, each_line, _ in marks if each_line}

    def __iter__(self) -> Iterator[str]:
        return iter(self._texts)

    def __len__(self) -> int:
        return len(self._texts)


_records_in = lru_cache(maxsize=16)(_Records)  # Many edited files were committed with the same lock.


def _unquoted(string: str) -> str:
    if "\\" not in string:
        return string[1:-1]
    try:
        return str(json.loads(string))
    except ValueError:
        return ""
