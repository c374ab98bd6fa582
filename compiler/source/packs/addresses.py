"""What a pack's `source`, `ref` and `folder` may be."""

import posixpath
import re
from urllib.parse import unquote

from instructc.schemas.config import PackEntry
from instructc.schemas.repo import paths

_URL = re.compile(
    r"(?s)(?P<start>(?:[\w+.-]+::)?(?P<scheme>[\w+.-]+)://)(?:(?P<user>.*)@(?=[^@]*$))?(?P<rest>.*)"
)
_REMOTE = re.compile(r"[^/\\]{2,}:")
"""As git tells them: a colon before any slash. One letter is a drive."""
_ORDINARY_REMOTE = re.compile(r"(?i)(https?|ssh|git)://|[\w.@-]+:(?!:|//)")
_OPTION_OR_COMMAND = re.compile(r"(?i)(^|://|::|@|\[)-|(^|::)(ext|fd):")
_REF = re.compile(r"(?!.*\.\.)[\w*?\[][\w.+/@*?\[\]!-]{0,199}")


def is_local(source: str) -> bool:
    return source.lower().startswith("file:") or not _REMOTE.match(source)


def is_pattern(ref: str) -> bool:
    return any(sign in ref for sign in "*?[")


def local_path(source: str) -> str:
    """The path that a local source names."""
    if source.lower().startswith("file://"):
        return re.sub(r"^/(?=[A-Za-z]:)", "", unquote(source[len("file://") :]).removeprefix("localhost"))
    return source


def without_credentials(source: str) -> str:
    """The URL without its password and query and, but for SSH, without its user, which may be a token."""
    url = _URL.fullmatch(source)
    if not url or is_local(source):
        return source
    user = url["user"] or ""
    if "/" in user and ":" not in user.partition("/")[0]:  # The `@` is in the path.
        return source.partition("?")[0]
    login = ""
    if user and "ssh" in url["scheme"].lower():
        login = user.partition(":")[0] + "@"
    return url["start"] + login + url["rest"].partition("?")[0]


def resolved(source: str, named_by: str | None) -> str:
    """The source from the repository's root. `named_by` is the source of the pack that names it."""
    if named_by is None or not is_local(source) or source.lower().startswith(("file:", "~/")):
        return source
    return posixpath.normpath(posixpath.join(local_path(named_by), source))


def identity(source: str, folder: str | None) -> tuple[str, str]:
    """What two spellings of one pack have in common."""
    if is_local(source):
        source = posixpath.normpath(local_path(source))
    return source.rstrip("/").removesuffix(".git"), paths.join(folder or ".")


def fault_of(entry: PackEntry, named_by: str | None) -> tuple[str, str] | None:
    """Why this must not be fetched, and the fix. It never repeats the source, which may hold a secret."""
    source = entry.source
    if source != without_credentials(source):
        return "has credentials in its `source`", "Remove them, and let a credential helper of git give them."
    if not source or not source.isprintable() or _OPTION_OR_COMMAND.search(unquote(source)):
        return "has a `source` that git could take for an option or a command", "Give a URL or a folder."
    is_named_by_remote = named_by is not None and not is_local(named_by)
    if is_named_by_remote and (is_local(source) or not _ORDINARY_REMOTE.match(source)):
        fix = "A fetched pack can name only HTTP, SSH and git URLs."
        return "is named by a fetched pack, but is a folder or a program of this machine", fix
    if entry.ref is not None and not _REF.fullmatch(entry.ref):
        return "has a `ref` that is no tag, branch, commit or pattern", "Write one such as `v1.*` or `main`."
    folder = paths.join(entry.folder or ".")
    if paths.escapes(folder) or re.search(r"(?i)[\\:]|(^|/)\.git(/|$)", folder) or not folder.isprintable():
        return "has a `folder` outside its source", "Write a path from the top of the source, with `/`."
    return None
