"""Tags, ordered as versions."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from packaging.version import InvalidVersion, Version

from instructc.schemas.repo import paths


def highest(tags: Iterable[str], pattern: str) -> str | None:
    """The highest matching tag. A pre-release counts only if no release matches."""
    start = re.split(r"[*?\[]", pattern)[0].rpartition("/")[0]
    matching = [tag for tag in tags if fnmatchcase(tag, pattern)]
    return max(matching, key=lambda tag: _rank(tag.removeprefix(start)), default=None)


def highest_like(tags: Iterable[str], tag: str) -> str:
    """The highest of the tags that have this one's prefix, such as `v`."""
    prefix = re.split(r"\d", tag)[0]
    return highest(tags, f"{prefix}[0-9]*") or tag


def is_lower(tag: str, other: str) -> bool:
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
