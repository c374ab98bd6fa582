"""A glob in canonical form: from the repository root, without braces, matching files only.

The hook imports this module before each tool call, so it avoids slow imports such as `dataclasses`.
"""

import re
from functools import cache, cached_property, lru_cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

MAX_EXPANSIONS = 1000
_TOKEN = (
    r"\\."  # An escaped character.
    r"|\[[!^]?\]?(?:\\.|[^\]\\])*\]"  # A class, in which `]` may come first.
    r"|\*+"
    r"|."
)


def tokens(segment: str) -> list[str]:
    """The characters, escapes, classes and wildcards of one path segment."""
    if "\\" not in segment and "[" not in segment and "**" not in segment:
        return list(segment)
    return re.findall(_TOKEN, segment, re.DOTALL)


def is_class(token: str) -> bool:
    """Whether a token is a character class, such as `[a-z]`."""
    return token[0] == "[" and len(token) > 1


def composed(text: str) -> str:
    """The text in Unicode's form NFC, so that the two spellings of an accented letter are equal."""
    if text.isascii():
        return text
    import unicodedata  # Deferred: few names need it.

    return unicodedata.normalize("NFC", text)


def escape(path: str) -> str:
    """The pattern that matches just this path."""
    return re.sub(r"[\\*?\[\]{},]|^!", r"\\\g<0>", path)


def split_commas(text: str) -> list[str]:
    """The trimmed patterns of a comma-joined list. A comma inside braces does not split."""
    parts = [""]
    depth = 0
    for character in text:
        if character == "{":
            depth += 1
        elif character == "}" and depth > 0:
            depth -= 1
        if character == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += character
    return [part.strip() for part in parts if part.strip()]


@cache
def _literal(segment: str) -> str | None:
    """The one name that a segment matches; None if it has a wildcard."""
    parts = tokens(segment)
    if any(token[0] in "*?" or is_class(token) for token in parts):
        return None
    return "".join(token[-1] for token in parts)


@cache
def _matcher(segment: str) -> "Callable[[str], object]":
    """A function that says whether a name matches the segment."""
    if segment.count("*") <= 1 and not set(segment) & set("?[\\"):  # Spares compiling an expression.
        start, star, end = segment.partition("*")
        if not star:
            return segment.__eq__
        return lambda name: name.startswith(start) and name[len(start) :].endswith(end)
    import fnmatch

    pattern = "".join(map(_fnmatch_form, tokens(segment)))
    # fnmatch's expressions do not backtrack, so a hostile pattern costs no time.
    return re.compile(fnmatch.translate(pattern)).match


@lru_cache(maxsize=4096)
def _matches(pattern: str, path: str) -> bool:
    """Many rules share a pattern, and each is asked about the same path."""
    segments = composed(pattern).split("/")
    names = composed(path).split("/")
    # Each number of names that the segments so far can have matched, in rising order.
    reached = [0]
    for index, segment in enumerate(segments, 1):
        if segment != "**":
            match = _matcher(segment)
            reached = [at + 1 for at in reached if at < len(names) and match(names[at])]
        elif index == len(segments):
            return reached[0] < len(names)
        else:
            reached = list(range(reached[0], len(names)))
        if not reached:
            return False
    return reached[-1] == len(names)


def _fnmatch_form(token: str) -> str:
    """A token as fnmatch spells it, which knows neither `[^a]` nor escapes."""
    if is_class(token):
        token = re.sub(r"^\[\^", "[!", token)
        return re.sub(r"\\(.)", r"\1", token)
    return f"[{token[-1]}]" if token in (r"\*", r"\?", r"\[") else token[-1]


def _example_character(token: str) -> str:
    if token[0] in "*?":
        return "x"
    return token[1] if is_class(token) else token[-1]


class Glob:
    """A pattern of file paths.

    `**` stands for any folders, or at the end for every file below. Wildcards match dotfiles.
    """

    def __init__(self, text: str) -> None:
        self.text = text

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Glob) and self.text == other.text

    def __hash__(self) -> int:
        return hash(self.text)

    def __repr__(self) -> str:
        return f"Glob({self.text!r})"

    @cached_property
    def segments(self) -> list[str]:
        return self.text.split("/")

    @cached_property
    def _prefix(self) -> list[str]:
        """The leading segments that have no wildcard, unescaped."""
        names = []
        for segment in self.segments:
            name = _literal(segment)
            if name is None:
                break
            if name:
                names.append(name)
        return names

    @property
    def literal(self) -> str | None:
        """The one path that matches, if there is no wildcard."""
        return "/".join(self._prefix) if len(self._prefix) == len(self.segments) else None

    @cached_property
    def base(self) -> str:
        """The deepest folder that holds every match."""
        return "/".join(self._prefix[: len(self.segments) - 1])

    @property
    def is_folder(self) -> bool:
        """Whether this is all of `base`."""
        return self.segments[-1] == "**" and len(self._prefix) == len(self.segments) - 1

    def matches(self, path: str) -> bool:
        return _matches(self.text, path)

    def covers(self, other: "Glob") -> bool:
        """Whether every match of `other` is one of ours. True is certain; False is not."""
        if self.text.endswith("**") and other.text.startswith(self.text[:-2]):
            return True
        if len(self.segments) == 2 and self.segments[0] == "**":
            return other.segments[-1] == self.segments[1]
        return self == other

    def avoids(self, other: "Glob") -> bool:
        """Whether no path matches both, in any letter case. True is certain; False is not."""
        return any(a.lower() != b.lower() for a, b in zip(self._prefix, other._prefix, strict=False))

    def example(self) -> str:
        """A path of this shape."""
        *folders, name = self.segments
        segments = [*(folder for folder in folders if folder != "**"), name]
        names = ["".join(map(_example_character, tokens(segment))) for segment in segments]
        return "/".join(names)
