"""What can be told from the wording of an instruction, without a model."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from posixpath import commonpath

from instructc.compiler.graph import references
from instructc.compiler.source.lines import words_of
from instructc.schemas.patterns.globs import composed
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.markdown import Markdown, Span
from instructc.targets.registry import ENTRY_NAMES

_LONGEST_SLUG = 40
_TEXT_FILE = re.compile(r"(?i)(\.(md[cx]?|rst|txt|ya?ml|toml|json|cfg|ini|mk|sh)|(^|/)\.?[^./]+)$")
_VAGUE_FOLDERS = ("src", "lib", "packages", "scripts", "test")
_OCCASION = re.compile(
    r"(?i)\b(how to|releas\w+|deploy\w*|publish\w*|migrat\w+|upgrad\w+"
    r"|add(ing)?|creating|debugging|procedure)\b"
)
# On macOS and Windows an agent would take these for its own files; Windows reserves the rest.
_RESERVED = re.compile(
    rf"{'|'.join(paths.stem(name).lower() for name in ENTRY_NAMES)}|agent|skill|con|prn|aux|nul|com\d|lpt\d"
)


def slug(text: str, otherwise: str = "notes") -> str:
    """A file name of at most six words."""
    plain = re.sub(r"^\W*\d+(\.\d+)*[.)]\s|\]\([^()]*\)|['\u2019]", "", text)
    short = re.sub(r"(?<=\w\w\w)\W*\s\(.*", "", plain)
    # In many scripts a vowel or an accent is a combining mark, which `\w` leaves out.
    letters = (each if unicodedata.category(each)[0] in "LMN" else " " for each in composed(short.lower()))
    whole = "-".join([word for word in "".join(letters).split() if any(map(str.isalnum, word))][:6])
    name = whole or otherwise
    if len(whole) > _LONGEST_SLUG:
        name = whole[: _LONGEST_SLUG + 1].rsplit("-", 1)[0]
    if _RESERVED.fullmatch(name):
        return f"{name}-notes"
    return name


def is_text_file(path: str) -> bool:
    """Whether a file may mention others: documentation, settings and scripts."""
    return bool(_TEXT_FILE.search(path))


def named_paths(body: Markdown) -> Iterator[tuple[Span, str]]:
    """The code spans that read as a path with a folder in it."""
    return ((span, path) for span, path in references.named_paths(body) if "/" in span.text)


def only_folder(body: Markdown, tree: Tree) -> str:
    """The folder that a text speaks of alone; else empty."""
    named = {path for _, path in named_paths(body) if tree.kind(path)}
    is_reading_list = any(path.endswith(".md") for path in named) or body.text.count("](") > len(named)
    if not named or is_reading_list:
        return ""
    common = commonpath([path if tree.kind(path) == "folder" else paths.parent(path) for path in named])
    if common.startswith(".") or not tree.is_ours(common) or not _is_subject(common, body, len(named)):
        return ""
    return common


def _is_subject(folder: str, body: Markdown, mentions: int) -> bool:
    """Whether the heading, or without one a second path, agrees. One path is often only an example."""
    heading = words_of(body.headings[0].text).split() if body.headings else []
    if not heading:
        return mentions > 1 and folder not in _VAGUE_FOLDERS
    return any(part in heading for part in folder.lower().split("/") if part not in _VAGUE_FOLDERS)


def is_procedure(section: Markdown, steps: Sequence[str]) -> bool:
    """Whether numbered lines are the steps of one task, and not a list of rules."""
    title = section.headings[0].text if section.headings else section.lines[0]
    runs = sum(bool(re.search(r"(?i)\brun\b.*`", step)) for step in steps)
    return bool(_OCCASION.search(title)) or runs * 2 >= len(steps)
