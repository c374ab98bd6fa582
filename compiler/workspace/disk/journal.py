"""The journal: the record of a write in progress, from which it can be finished or undone."""

import json
from collections.abc import Sequence
from contextlib import suppress
from hashlib import blake2b
from typing import Any, NamedTuple

from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Symlink, Verbatim

Stored = Verbatim | Symlink | None
"""What a path holds on disk; None for no file."""


class Step(NamedTuple):
    """The change of one path."""

    path: str
    staged: str
    """Where the new content waits, below the staging folder. Empty for a removal."""
    new_digest: str
    old: Stored


def digest(content: Stored) -> str:
    if content is None:
        return ""
    if isinstance(content, Symlink):
        return f"->{content.target}"
    return blake2b(content.data, digest_size=12).hexdigest()


def encode(request: str, steps: Sequence[Step]) -> bytes:
    """`request` is the command and its arguments, if running it twice would do its work twice."""
    rows = [(step.path, step.staged, step.new_digest, _encode_content(step.old)) for step in steps]
    return json.dumps({"request": request, "steps": rows}).encode()


def decode(data: bytes) -> tuple[str, list[Step]] | None:
    """None for a damaged one, and for one that names a path where we never write: a clone can bring one."""
    with suppress(ValueError, TypeError, KeyError, AttributeError, RecursionError):
        fields = json.loads(data)
        steps = [
            Step(str(path), str(staged), str(new_digest), _decode_content(old))
            for path, staged, new_digest, old in fields["steps"]
        ]
        if all(_is_inside(step.path) and _is_inside(step.staged or "-") for step in steps):
            return str(fields["request"]), steps
    return None


def _is_inside(path: str) -> bool:
    is_normal = bool(path) and paths.join(path) == path and not paths.escapes(path)
    names = path.lower().replace("\\", "/").split("/")
    return is_normal and "\0" not in path and not {".git", ".."}.intersection(names)


def _encode_content(content: Stored) -> dict[str, object] | None:
    if content is None:
        return None
    if isinstance(content, Symlink):
        return {"link": content.target}
    return {"text": content.data.decode(errors="surrogateescape"), "executable": content.is_executable}


def _decode_content(fields: Any) -> Stored:
    if fields is None:
        return None
    if "link" in fields:
        return Symlink(str(fields["link"]))
    return Verbatim(fields["text"].encode(errors="surrogateescape"), bool(fields["executable"]))
