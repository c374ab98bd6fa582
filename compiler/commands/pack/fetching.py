"""Gets a pack from its source. Nothing is checked out, so no hook, filter or submodule of it can run."""

import os
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import NamedTuple

from packaging.version import InvalidVersion, Version

from instructc.compiler.commands.pack.contents import Item, RefusedError, items_on_disk, pack_files
from instructc.compiler.source.packs import addresses
from instructc.compiler.source.packs.declarations import Declaration
from instructc.compiler.source.packs.pins import Pin, digest
from instructc.compiler.workspace.checkout import Checkout
from instructc.compiler.workspace.git.client import Entry, GitError
from instructc.compiler.workspace.git.remote import Remote
from instructc.schemas.diagnostic import InputError, error, listing
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Kind, Verbatim

_TAGS, _BRANCHES = "refs/tags/", "refs/heads/"
_KIND_OF_MODE: Mapping[str, Kind] = {"link": "link", "submodule": "special"}


def fetch(
    tree: Checkout, declaration: Declaration, typed_source: str = ""
) -> tuple[Pin, dict[str, Verbatim]]:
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
    return Pin(declaration.source, entry.ref, entry.folder, version, commit, digests, gaps), files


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
    prefix = re.split(r"\d", tag)[0]  # Such as `v`.
    newest = _highest_tag(refs, f"{prefix}[0-9]*") or tag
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
                fix = "Give a folder that exists, or a whole git URL."
                raise RefusedError(f"is not at {declaration.source}", fix)
            if _is_plain_folder(source):
                if declaration.entry.ref:
                    fix = "Name the top of its repository."
                    raise RefusedError("is a plain folder, which has no `ref`", fix)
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
        fault = error("fetch-failed", declaration.at, _scrubbed(message, typed_source), fix)
        raise InputError(fault) from None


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


def _chosen(refs: Mapping[str, str], ref: str | None) -> str:
    """The full name of the ref that is meant, or else a commit."""
    ref = ref or "HEAD"
    if re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", ref):  # No tag of that name may stand in for it.
        return ref
    name = ref
    if addresses.is_pattern(ref):
        name = _highest_tag(refs, ref) or ref
    for candidate in (name, _TAGS + name, _BRANCHES + name):
        if candidate in refs:
            return candidate
    if re.fullmatch(r"[0-9a-f]{7,}", ref):
        return ref
    known = [name.split("/", 2)[-1] for name in sorted(refs, reverse=True) if name != "HEAD"]
    raise RefusedError(f"has no tag or branch `{ref}`", f"It has: {listing(known) or 'no commit'}.")


def _items_in_git(listed: Sequence[Entry], read: Callable[[str], bytes], top: str) -> Iterator[Item]:
    for entry in listed:
        if paths.within(paths.parent(entry.path), top):
            path = entry.path.removeprefix(paths.child(top, ""))
            kind = _KIND_OF_MODE.get(entry.mode, "file")
            yield Item(path, kind, entry.size, entry.mode == "executable", partial(read, entry.object_id))


def _highest_tag(refs: Iterable[str], pattern: str) -> str | None:
    """The highest matching tag. A pre-release counts only if no release matches."""
    start = re.split(r"[*?\[]", pattern)[0].rpartition("/")[0]
    tags = (name.removeprefix(_TAGS) for name in refs if name.startswith(_TAGS))
    matching = [tag for tag in tags if fnmatchcase(tag, pattern)]
    return max(matching, key=lambda tag: _rank(tag.removeprefix(start)), default=None)


def is_lower_tag(tag: str, other: str) -> bool:
    return _rank(paths.name(tag))[1] < _rank(paths.name(other))[1]


def _rank(tag: str) -> tuple[int, Version, str]:
    """Releases, then pre-releases, then tags that are no versions."""
    number = re.sub(r"\D*", "", tag, count=1)
    try:
        version = Version(number)
    except InvalidVersion:
        release = re.match(r"\d+(\.\d+)*", number)
        if not release:
            return 0, Version("0"), tag
        version = Version(f"{release[0]}.dev0")  # Such as `1.2.0-nightly`.
    # To Python, `1.2.0-1` follows `1.2.0`; in a tag it precedes.
    if version.is_postrelease and "-" in number:
        version = Version(f"{version.base_version}.dev{version.post}")
    return 1 if version.is_prerelease else 2, version, tag
