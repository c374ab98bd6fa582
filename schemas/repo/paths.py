"""Paths inside a repository: relative to its root, with `/`, and "" for the root itself."""

import posixpath
from functools import lru_cache

SOURCE = ".instructions"
CONFIG = f"{SOURCE}/config.yaml"
LOCK = f"{SOURCE}/outputs.lock"
PACKS = f"{SOURCE}/packs"
PACKS_LOCK = f"{SOURCE}/packs.lock"
TEMPLATES = f"{SOURCE}/templates"
GENERATED = f"{SOURCE}/generated"
GUARDS = f"{GENERATED}/guard"
HOOK_INDEX = f"{GUARDS}/index.tsv"
HOOK_START = f"{GUARDS}/hook.start"
SKILL_MD = "SKILL.md"
STATE = f"{SOURCE}/.state"
JOURNAL = f"{STATE}/journal.json"
STAGING = f"{STATE}/staging"
BACKUPS = f"{STATE}/backups"
EJECTED_BACKUPS = ".backups"
"""Where `eject` puts the saved copies, inside its new folder."""
AGENTS_MD = "AGENTS.md"
REPORT = "instructc-report.html"
FORMER = ".former"
"""In a home: the files of the last build whose place a variable has changed since."""


def pack_folder(name: str) -> str:
    return f"{PACKS}/{name}"


def pack_at(path: str) -> str:
    """The name of the pack whose copy would hold a path; else empty."""
    return path.split("/")[2] if path.startswith(f"{PACKS}/") else ""


def id_as_path(id: str) -> str:
    """`acme.pack/rules/a` for `acme:rules/a`: Windows allows no colon in a name."""
    return id.replace(":", ".pack/", 1)


def path_as_id(path: str) -> str:
    top, _, rest = path.partition("/")
    if rest and top.endswith(".pack"):
        return f"{top.removesuffix('.pack')}:{rest}"
    return path


def name_in_id(id: str) -> str:
    """The last part of an id, without its pack."""
    return name(id.rpartition(":")[2])


def guard_rule(id: str) -> str:
    """Where the hook finds what a document denies."""
    return f"{GUARDS}/{id_as_path(id)}.json"


def injected_text(id: str) -> str:
    """Where the hook finds a document's text."""
    return f"{GUARDS}/{id_as_path(id)}.txt"


def join(*parts: str) -> str:
    """The parts as one normalised path. It starts with `..` or `/` if it leaves the repository."""
    path = posixpath.normpath(posixpath.join(*parts))
    return "" if path == "." else path


def child(folder: str, entry: str) -> str:
    return f"{folder}/{entry}" if folder else entry


def parent(path: str) -> str:
    return path.rpartition("/")[0]


def name(path: str) -> str:
    return path.rpartition("/")[2]


def stem(path: str) -> str:
    """The path without its extension."""
    return posixpath.splitext(path)[0]


def extension(path: str) -> str:
    """The extension in lower case, without its dot. A name such as `.env` has none."""
    start, _, end = path.rpartition("/")[2].lstrip(".").rpartition(".")
    return end.lower() if start else ""


@lru_cache(maxsize=4096)
def chain(folder: str) -> tuple[str, ...]:
    """The root, and each folder from there down to this one."""
    parts = _segments(folder)
    return tuple("/".join(parts[:depth]) for depth in range(len(parts) + 1))


def _segments(path: str) -> list[str]:
    return path.split("/") if path else []


def within(path: str, folder: str) -> bool:
    """Whether a path is the folder itself, or lies below it."""
    return not folder or path == folder or path.startswith(folder + "/")


def escapes(path: str) -> bool:
    """Whether a normalised path lies outside the repository."""
    return path.startswith(("/", "~/", "../")) or path == ".."


def relative(path: str, folder: str) -> str:
    """How a file in `folder` refers to `path`. Unlike `relpath`, it never asks for the working folder."""
    if folder and path.startswith(folder + "/"):
        return path[len(folder) + 1 :] or "."
    target = _segments(path)
    start = _segments(folder)
    shared = len(posixpath.commonprefix([target, start]))
    steps_up = [".."] * (len(start) - shared)
    return "/".join(steps_up + target[shared:]) or "."
