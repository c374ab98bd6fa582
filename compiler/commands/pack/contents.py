"""Which files of a source make the pack, and whether it is safe to copy them."""

import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from instructc.compiler.source.discovery import TYPE_OF_FOLDER
from instructc.compiler.source.ids import is_safe
from instructc.compiler.source.packs.pins import HIDDEN, is_copied, with_plain_line_ends
from instructc.compiler.workspace.disk.obstacles import folded
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import MAX_SOURCE_BYTES, Kind, Verbatim, is_personal

MAX_FILES = 5_000
MAX_BYTES = 20 * 2**20
CONFIG = paths.name(paths.CONFIG)
_SUPPORTING_FILE = re.compile(r"(?i)skills?/[^/]+/(?!(.*/)?skill\.md$)")
_HIDDEN_PART = re.compile(r"(?i)skills?/[^/.][^/]*/([^/.][^/]*/)*\.(?!ds_store$)[^/]+")
_RESERVED = re.compile(rf"(?i:/git~)|^{CONFIG}/")  # `git~1` is the short name of `.git` on Windows.
_FLAWS = {"link": "a link that leads to none of its files", "special": "a submodule or a special file"}
_TOO_LARGE = "a file larger than 2 MiB"


class RefusedError(Exception):
    """A pack cannot be taken. The arguments end a sentence about it, and give the fix."""


class Item(NamedTuple):
    """A file of a source, not yet read."""

    path: str
    kind: Kind
    size: int
    is_executable: bool
    read: Callable[[], bytes]


def is_read(top: str) -> bool:
    """Whether a name at the top of a source tree is part of a pack."""
    return top == CONFIG or top.lower() in TYPE_OF_FOLDER


def pack_files(
    items_below: Callable[[str], Iterable[Item]], folder: str
) -> tuple[dict[str, Verbatim], dict[str, str]]:
    """The pack in `folder`, by paths in its tree; and what of its skills cannot be copied, with the reason.

    `items_below` gives paths from its argument.
    """
    gaps: dict[str, str] = {}
    inner = paths.child(folder, paths.SOURCE)
    items = _bounded(items_below(inner), gaps) or _bounded(items_below(folder), gaps)
    if not items:
        fix = "Name the folder that holds `rules/`, `skills/` or the like, with `--folder`."
        where = f"in {folder}/" if folder else "at its top"
        raise RefusedError(f"has no source tree {where} or in {inner}/", fix)
    _require_portable(items)
    copied = {}
    for path in sorted(items):
        item = _followed(items[path], items)
        flaw = _FLAWS.get(item.kind) or (_TOO_LARGE if item.size > MAX_SOURCE_BYTES else "")
        if not flaw:
            copied[path] = item
        elif _SUPPORTING_FILE.match(path):
            gaps[path] = f"is {flaw}"
        else:
            raise RefusedError(f"has {flaw}, {path}", "Ask its owners to remove or replace that.")
    if sum(item.size for item in copied.values()) > MAX_BYTES:
        raise RefusedError(f"is larger than {MAX_BYTES // 2**20} MiB", "Take a part of it with `--folder`.")
    return {path: Verbatim(item.read(), item.is_executable) for path, item in copied.items()}, gaps


def _bounded(items: Iterable[Item], gaps: dict[str, str]) -> dict[str, Item]:
    found: dict[str, Item] = {}
    for item in items:
        top, _, rest = item.path.partition("/")
        is_loose_file = item.kind == "file" and not rest and top != CONFIG
        hidden = _HIDDEN_PART.match(item.path)
        if is_read(top) and not is_loose_file and is_copied(item.path):
            found[item.path] = item
        elif hidden and hidden[0].isprintable() and not is_personal(item.path):
            gaps[hidden[0]] = HIDDEN
        if len(found) + len(gaps) > MAX_FILES:
            fix = "Split it, and take a part with `--folder`."
            raise RefusedError(f"has more than {MAX_FILES:,} files", fix)
    return found


def _require_portable(items: Mapping[str, Item]) -> None:
    spellings: dict[str, str] = {}
    for path in items:
        if not is_safe(path) or not path.isprintable() or _RESERVED.search(path):
            message = f"has a file that not every system can hold, {path[:200]!r}"
            raise RefusedError(message, "It must be renamed.")
        for step in paths.chain(path):
            other = spellings.setdefault(folded(step), step)
            if other != step or (step != path and step in items):
                message = f"has both {other} and {step}, which are one name on macOS and Windows"
                raise RefusedError(message, "One must be renamed.")


def _followed(item: Item, items: Mapping[str, Item]) -> Item:
    """The item or, for a link to another of the pack's files, that one. The copy holds no link."""
    if item.kind != "link" or item.size >= 4096:
        return item
    target = items.get(paths.join(paths.parent(item.path), os.fsdecode(item.read())))
    return target if target and target.kind == "file" else item


def items_on_disk(root: str, top: str) -> Iterator[Item]:
    """What may be part of a pack, in a folder below `root`. It follows no link. Raises OSError."""
    start = os.path.join(root, top)
    is_behind_link = any(os.path.islink(os.path.join(root, step)) for step in paths.chain(top)[1:])
    if is_behind_link or not os.path.isdir(start):
        return
    pending = [name for name in os.listdir(start) if is_read(name)]
    while pending:
        path = pending.pop()
        place = os.path.join(start, path)
        facts = os.lstat(place)
        if stat.S_ISDIR(facts.st_mode):
            if is_copied(f"{path}/"):
                pending += (f"{path}/{name}" for name in os.listdir(place))
            else:
                yield Item(f"{path}/", "folder", 0, False, bytes)
        elif stat.S_ISLNK(facts.st_mode):
            yield Item(path, "link", 0, False, partial(os.fsencode, os.readlink(place)))
        else:
            kind: Kind = "file" if stat.S_ISREG(facts.st_mode) else "special"
            yield Item(path, kind, facts.st_size, bool(facts.st_mode & stat.S_IXUSR), partial(_read, place))


def _read(place: str) -> bytes:
    return with_plain_line_ends(Path(place).read_bytes())
