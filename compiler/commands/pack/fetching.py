"""Gets a pack from its source. Nothing is checked out, so no hook, filter or submodule of it can run."""

import os
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from instructc.compiler.commands.pack import versions
from instructc.compiler.commands.pack.contents import Item, RefusedError, items_on_disk, pack_files
from instructc.compiler.source.packs import addresses
from instructc.compiler.source.packs.declarations import Declaration
from instructc.compiler.source.packs.pins import Pin, digest
from instructc.compiler.workspace.checkout import Checkout
from instructc.compiler.workspace.git.client import (
    EXECUTABLE_MODE,
    LINK_MODE,
    SUBMODULE_MODE,
    Entry,
    GitError,
)
from instructc.compiler.workspace.git.remote import Remote
from instructc.schemas.diagnostic import InputError, error, listing
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Kind, Verbatim

_TAGS, _BRANCHES = "refs/tags/", "refs/heads/"
_KIND_OF_MODE: Mapping[str, Kind] = {LINK_MODE: "link", SUBMODULE_MODE: "special"}


class Fetched(NamedTuple):
    pin: Pin
    files: Mapping[str, Verbatim]


def fetch(tree: Checkout, declaration: Declaration, typed_source: str = "") -> Fetched:
    """`typed_source` is the source with the credentials that the user typed. Raises InputError."""
    entry, version, commit = declaration.entry, None, None
    folder = paths.join(entry.folder or ".")
    with _opened(tree, declaration, typed_source) as source:
        if isinstance(source, str):
            files, gaps = pack_files(partial(items_on_disk, source), folder)
        else:
            refs = source.refs()
            wanted = _chosen(refs, entry.ref)
            commit = source.fetch(wanted, refs)
            if wanted.startswith(_TAGS):
                version = wanted.removeprefix(_TAGS)
            listed = source.files_at(commit)
            with source.blob_reader() as read:
                files, gaps = pack_files(partial(_items_in_git, listed, read), folder)
    digests = {path: digest(file.data) for path, file in files.items()}
    return Fetched(Pin(declaration.source, entry.ref, entry.folder, version, commit, digests, gaps), files)


class Upstream(NamedTuple):
    """What a source has now. A plain folder has none of it."""

    latest: str | None = None
    """The tag or commit that the entry's `ref` leads to; for a fixed tag, the highest of its kind."""
    newest: str | None = None
    """The highest tag of that kind, whatever `ref` says."""
    moved_tag: bool = False
    """Whether the pinned tag is gone, or names another commit."""


def upstream(tree: Checkout, declaration: Declaration, pin: Pin) -> Upstream:
    """Raises InputError."""
    ref = declaration.entry.ref
    with _opened(tree, declaration) as source:
        if isinstance(source, str):
            return Upstream()
        refs = source.refs()
        has_moved = bool(pin.version) and refs.get(f"{_TAGS}{pin.version}") != pin.commit
        wanted = f"{_TAGS}{ref}" if ref == pin.version and has_moved else _chosen(refs, ref)
    if not wanted.startswith(_TAGS):
        return Upstream(refs.get(wanted) or pin.commit or ref, None, has_moved)
    tag = wanted.removeprefix(_TAGS)
    newest = versions.highest_like(_tags(refs), tag)
    return Upstream(tag if addresses.is_pattern(ref or "") else newest, newest, has_moved)


@contextmanager
def _opened(tree: Checkout, declaration: Declaration, typed_source: str = "") -> Iterator[Remote | str]:
    """The repository, or the path of a plain folder. It words each failure."""
    declaration.require_valid()
    name, source = declaration.name, declaration.source
    try:
        if addresses.is_local(source):
            written = os.path.expanduser(addresses.local_path(source))
            source = os.path.join(os.path.abspath(tree.workspace.root), written)
            if not os.path.exists(source):
                raise RefusedError(
                    f"is not at {declaration.source}", "Give a folder that exists, or a whole git URL."
                )
            if _is_plain_folder(source):
                if declaration.entry.ref:
                    raise RefusedError(
                        "is a plain folder, which has no `ref`", "Name the top of its repository."
                    )
                yield source
                return
        with tempfile.TemporaryDirectory(prefix="instructc-", ignore_cleanup_errors=True) as scratch:
            yield Remote(Path(scratch), typed_source or source, tree.git)
    except RefusedError as refusal:
        problem, fix = refusal.args
        raise InputError(error("invalid-pack", declaration.at, f"the pack {name} {problem}", fix)) from None
    except (GitError, OSError) as failure:
        message = f"the pack {name} cannot be fetched from {declaration.source}: {failure}"
        fix = (
            failure.diagnostic.fix if isinstance(failure, GitError) else "Check that the folder can be read."
        )
        raise InputError(
            error("fetch-failed", declaration.at, _scrubbed(message, typed_source), fix)
        ) from None


def _scrubbed(message: str, typed_source: str) -> str:
    """Git hides a URL's credentials in most of its messages, but not in all."""
    clean = addresses.without_credentials(typed_source)
    for word in re.findall(r"[^:/@?&=]+", typed_source):
        if word not in clean:
            message = message.replace(word, "***")
    return re.sub(r"(?<=://)[^/\s]*:[^/\s]*@", "", message)


def _is_plain_folder(place: str) -> bool:
    is_bare = all(os.path.exists(os.path.join(place, name)) for name in ("HEAD", "objects"))
    return os.path.isdir(place) and not is_bare and not os.path.exists(os.path.join(place, ".git"))


def _tags(refs: Mapping[str, str]) -> list[str]:
    return [name.removeprefix(_TAGS) for name in refs if name.startswith(_TAGS)]


def _chosen(refs: Mapping[str, str], ref: str | None) -> str:
    """The full name of the ref that is meant, or else a commit."""
    ref = ref or "HEAD"
    if re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", ref):  # No tag of that name may stand in for it.
        return ref
    name = ref
    if addresses.is_pattern(ref):
        name = versions.highest(_tags(refs), ref) or ref
    for candidate in (name, _TAGS + name, _BRANCHES + name):
        if candidate in refs:
            return candidate
    if re.fullmatch(r"[0-9a-f]{7,}", ref):
        return ref
    known = [name.split("/", 2)[-1] for name in sorted(refs, reverse=True) if name != "HEAD"]
    raise RefusedError(f"has no tag or branch `{ref}`", f"It has: {listing(known) or 'no commit'}.")


def _items_in_git(
    listed: Sequence[tuple[Entry, int]], read: Callable[[str], bytes], top: str
) -> Iterator[Item]:
    for entry, size in listed:
        if paths.within(paths.parent(entry.path), top):
            path = entry.path.removeprefix(paths.child(top, ""))
            kind = _KIND_OF_MODE.get(entry.mode, "file")
            yield Item(path, kind, size, entry.mode == EXECUTABLE_MODE, partial(read, entry.object_id))
