"""A read-only view of a repository: all that compiling and the reader models know of the disk."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import field
from functools import cached_property
from typing import Literal, NamedTuple

from instructc.schemas.diagnostic import Diagnostic, InputError, Location, error
from instructc.schemas.immutable import immutable
from instructc.schemas.patterns.ignore import IgnoreRules, ignore_rules
from instructc.schemas.repo import paths
from instructc.schemas.repo.home import Home
from instructc.schemas.syntax.encoding import decode, with_unix_line_ends

Kind = Literal["file", "folder", "link", "special"]
MAX_SOURCE_BYTES = 2 * 1024 * 1024
_PERSONAL = re.compile(
    r"(?i)(^|/)("
    r"\.git/"
    r"|\.env(\.(?!example$|sample$|template$)[^/]*)?$"  # `.env` and `.env.test`, but not `.env.example`.
    r"|[^/]*\.local\.md$"
    r")"
)
_SUBMODULE_PATH = r'(?m)^\s*path\s*=\s*"?(.*?)/?"?\s*$'  # A line of `.gitmodules`.
_SKIPPED_FOLDERS = (".git", "node_modules")
_MAX_LINK_HOPS = 40


@immutable
class Symlink:
    """A symbolic link."""

    target: str
    is_optional: bool = field(default=False, compare=False)
    """If so, a system that makes no links gets a line of text in its place, as it would from git."""


class Verbatim(NamedTuple):
    """A file whose every byte counts."""

    data: bytes
    is_executable: bool = False


Content = str | Verbatim | Symlink | None
"""What stands at a path; None for nothing."""


def is_personal(path: str) -> bool:
    """Whether a file belongs to one person or checkout, such as `.env`. It goes by the name alone."""
    return bool(_PERSONAL.search(path))


class Tree:
    """The files, folders and links of a repository. This base class is an empty one.

    Names match in their exact letter case on every system, and only `resolve` follows a link.
    """

    home: Home | None = None
    """Set if this is a person's home, and no repository."""

    def __init__(self) -> None:
        self._ignore_files: dict[str, list[tuple[str, IgnoreRules]]] = {}
        self._ignored_folders: dict[str, bool] = {"": False}
        self._gaps: list[Diagnostic] = []

    def entries(self, folder: str) -> Mapping[str, Kind]:
        """The kind of each name in a folder. Empty for anything but a real folder."""
        return {}

    def read_bytes(self, path: str) -> bytes:
        """The bytes of a file. Raises InputError if it cannot be read."""
        return b""

    def link_target(self, path: str) -> str:
        return self.read_bytes(path).decode(errors="surrogateescape")

    def is_executable(self, path: str) -> bool:
        return False

    def peek(self, path: str) -> bytes:
        """As `read_bytes`, for one look at each of many files: it keeps nothing. Empty for all but a file."""
        return self.read_bytes(path) if self.kind(path) == "file" else b""

    def is_owner_only(self, path: str) -> bool:
        """Whether its owner has taken from others the right to read a file."""
        return False

    def committed_with(self, path: str, other: str) -> Iterator[str]:
        """The text of `other` in the commit that last changed `path`; during a merge, of each side.

        Raises InputError if there is a history that cannot tell.
        """
        return iter(())

    def gaps(self) -> list[Diagnostic]:
        """Why some answers so far may differ from those of a full checkout."""
        return list(self._gaps)

    def outside_checkout(self, files: Iterable[str]) -> Iterator[str]:
        """The files that a sparse checkout leaves out, which therefore cannot be written."""
        return iter(())

    def absent_submodules(self, top: str) -> list[str]:
        """The submodules at or below a folder that are not checked out."""
        return sorted(path for path in self._submodules if paths.within(path, top) and not self.entries(path))

    def read_ahead(self, files: Iterable[str]) -> None:
        """A hint that these are about to be read."""

    def kind(self, path: str) -> Kind | None:
        """What stands at a path; None for nothing."""
        if not path:
            return "folder"
        folder, _, name = path.rpartition("/")
        return self.entries(folder).get(name)

    def resolve(self, path: str) -> str | None:
        """The real path behind any links; None if it is missing, in a loop or outside the repository."""
        for _ in range(_MAX_LINK_HOPS):
            if paths.escapes(path):
                return None
            existing = path  # Nothing is listed below a link, so this stops at the first one.
            while (kind := self.kind(existing)) is None:
                existing = paths.parent(existing)
            if kind != "link":
                return path if existing == path else None
            rest = path.removeprefix(existing)
            path = paths.join(paths.parent(existing), self.link_target(existing) + rest)
        return None

    def file(self, path: str) -> str | None:
        """The real path, if this leads to a file."""
        if self.kind(path) == "file" and not paths.escapes(path):
            return path
        real = self.resolve(path)
        return real if real and self.kind(real) == "file" else None

    def read_leniently(self, path: str) -> str:
        """A file as an agent reads it: through links, whatever its bytes; empty if there is none."""
        real = self.file(path)
        if not real:
            return ""
        try:
            return decode(self.read_bytes(real), "replace")
        except InputError:
            return ""

    def read_verbatim(self, path: str) -> Verbatim:
        """A file that we copy. Raises InputError."""
        data = self._read_checked(path)
        return Verbatim(data, self.is_executable(self.file(path) or path))

    def _read_checked(self, path: str) -> bytes:
        """The bytes of a file. Raises InputError if it is too large, or is a link to a private one."""
        real = self.file(path)
        if real is None or (real != path and self.is_private(real)):
            message = "this is no regular file, nor a link to one that is committed with the repository"
            raise InputError(error("unreadable-file", Location(path), message, "Put the file itself here."))
        data = self.read_bytes(real)
        if len(data) > MAX_SOURCE_BYTES:
            fix = "Split it, or link to the bulk of it."
            raise InputError(error("file-too-large", Location(path), "the file is larger than 2 MiB", fix))
        return data

    def read_source(self, path: str) -> str:
        """A file whose text we carry into outputs. Raises InputError rather than alter a byte."""
        try:
            text = decode(self._read_checked(path))
        except UnicodeDecodeError as fault:
            line = fault.object.count(b"\n", 0, fault.start) + 1
            raise _not_utf8(Location(path, line)) from None
        if "\0" in text:
            line = text.count("\n", 0, text.index("\0")) + 1
            raise _not_utf8(Location(path, line))
        return text

    def is_ignored(self, path: str, *, is_folder: bool = False) -> bool:
        """Whether a `.gitignore` hides a path. Git's other lists vary by machine, and do not count."""
        if is_folder and path in self._ignored_folders:
            return self._ignored_folders[path]
        is_below_ignored = self.is_ignored(paths.parent(path), is_folder=True)
        ignored = is_below_ignored or self.ignoring_file(path, is_folder) is not None
        if is_folder:
            self._ignored_folders[path] = ignored
        return ignored

    def ignoring_file(self, path: str, is_folder: bool) -> str | None:
        """The `.gitignore` that hides this very path, whatever becomes of its parent."""
        for folder, rules in self._ignore_rules(paths.parent(path)):
            is_hidden = rules.verdict(path[len(folder) :].lstrip("/"), is_folder)
            if is_hidden is not None:  # A `!` line beats the files further up.
                return paths.child(folder, ".gitignore") if is_hidden else None
        return None

    def _ignore_rules(self, folder: str) -> list[tuple[str, IgnoreRules]]:
        """The rules that apply in a folder, each with the folder of its file, the deepest first."""
        if folder not in self._ignore_files:
            found = []
            if ".gitignore" in self.entries(folder):
                text = self.read_leniently(paths.child(folder, ".gitignore"))
                found.append((folder, ignore_rules(text)))
            if folder:
                found += self._ignore_rules(paths.parent(folder))
            self._ignore_files[folder] = found
        return self._ignore_files[folder]

    def is_private(self, path: str) -> bool:
        """Whether a file may hold secrets or differ between checkouts."""
        return is_personal(path) or self.is_ignored(path)

    @cached_property
    def _submodules(self) -> set[str]:
        return set(re.findall(_SUBMODULE_PATH, self.read_leniently(".gitmodules")))

    def is_repository(self, folder: str) -> bool:
        """Whether a folder below the root is a submodule, or has a repository or source tree of its own."""
        names = self.entries(folder)
        if not folder:
            return False
        return ".git" in names or paths.SOURCE in names or folder in self._submodules

    def is_ours(self, folder: str) -> bool:
        """Whether a folder exists in every checkout of this repository."""
        if self.kind(folder) != "folder" or self.is_ignored(folder, is_folder=True):
            return False
        return not any(self.is_repository(step) or paths.name(step) == ".git" for step in paths.chain(folder))

    def folders(
        self, top: str = "", *, everything: bool = False, prune: Callable[[str], bool] = lambda _: False
    ) -> Iterator[str]:
        """`top` and the folders below it, in a fixed order.

        It leaves out ignored folders and other repositories, unless asked for `everything`.
        """
        pending = [top]
        while pending:
            folder = pending.pop()
            yield folder
            subfolders = []
            for name, kind in self.entries(folder).items():
                if kind != "folder":
                    continue
                path = paths.child(folder, name)
                if everything or not (self._is_skipped(path) or prune(path)):
                    subfolders.append(path)
            pending += sorted(subfolders, reverse=True)

    def walk(self, top: str = "", *, everything: bool = False) -> Iterator[str]:
        """The files, links and special files in each of `folders`, in a fixed order."""
        for folder in self.folders(top, everything=everything):
            start, entries = paths.child(folder, ""), self.entries(folder).items()
            yield from sorted([start + name for name, kind in entries if kind != "folder"])

    def _is_skipped(self, folder: str) -> bool:
        is_hidden = paths.name(folder) in _SKIPPED_FOLDERS or self.is_ignored(folder, is_folder=True)
        return is_hidden or self.is_repository(folder)


def _not_utf8(at: Location) -> InputError:
    return InputError(error("not-utf8", at, "this is not UTF-8 text", "Save it as UTF-8."))


class Overlay(Tree):
    """A tree as it would be after some changes. Without a base, it holds only those."""

    def __init__(self, base: Tree | None = None, changes: Mapping[str, Content] | None = None) -> None:
        super().__init__()
        changes = changes or {}
        self._base = base or Tree()
        self._gaps = self._base._gaps
        self.home = self._base.home
        if ".gitignore" not in map(paths.name, changes):
            self._ignored_folders = dict(self._base._ignored_folders)
        self._contents: dict[str, Content] = {}
        self._entries: dict[str, dict[str, Kind]] = {}
        for path, content in changes.items():
            self.put(path, content)

    def put(self, path: str, content: Content) -> None:
        """Sets what stands at a path, and makes the folders above it. None removes it."""
        self._contents[path] = content
        if content is None:
            self._writable_entries(paths.parent(path)).pop(paths.name(path), None)
            return
        kind: Kind = "link" if isinstance(content, Symlink) else "file"
        while path:
            folder, _, name = path.rpartition("/")
            siblings = self._writable_entries(folder)
            if kind == "folder" and siblings.get(name) == "folder":
                break  # It exists, and so do those above it.
            siblings[name] = kind
            path = folder
            kind = "folder"

    def _writable_entries(self, folder: str) -> dict[str, Kind]:
        """A folder's entries, in a copy that this overlay may change."""
        if folder not in self._entries:
            self._entries[folder] = dict(self._base.entries(folder))
        return self._entries[folder]

    def entries(self, folder: str) -> Mapping[str, Kind]:
        return self._entries[folder] if folder in self._entries else self._base.entries(folder)

    def read_leniently(self, path: str) -> str:
        content = self._contents.get(path)
        if isinstance(content, str) and self.kind(path) == "file":
            return with_unix_line_ends(content)
        return super().read_leniently(path)

    def read_bytes(self, path: str) -> bytes:
        content = self._contents.get(path)
        if isinstance(content, str):
            return content.encode()
        if isinstance(content, Verbatim):
            return content.data
        return self._base.read_bytes(path)

    def peek(self, path: str) -> bytes:
        return super().peek(path) if path in self._contents else self._base.peek(path)

    def link_target(self, path: str) -> str:
        content = self._contents.get(path)
        return content.target if isinstance(content, Symlink) else self._base.link_target(path)

    def is_executable(self, path: str) -> bool:
        if path not in self._contents:
            return self._base.is_executable(path)
        content = self._contents[path]
        return isinstance(content, Verbatim) and content.is_executable

    def is_owner_only(self, path: str) -> bool:
        return path not in self._contents and self._base.is_owner_only(path)

    def committed_with(self, path: str, other: str) -> Iterator[str]:
        return self._base.committed_with(path, other)

    def outside_checkout(self, files: Iterable[str]) -> Iterator[str]:
        return self._base.outside_checkout(files)

    def absent_submodules(self, top: str) -> list[str]:
        return self._base.absent_submodules(top)
