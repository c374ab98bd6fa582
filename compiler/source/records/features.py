"""A feature: a folder of files about one piece of work, which becomes one spec."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from instructc.compiler.source.imports import PROSE
from instructc.compiler.source.records.decisions import section_of
from instructc.schemas.document import Document, FrontMatter
from instructc.schemas.kinds import Status
from instructc.schemas.patterns import globs
from instructc.schemas.patterns.file_index import FileIndex
from instructc.schemas.patterns.parsing import parse_scope
from instructc.schemas.patterns.scope import EVERYWHERE
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.inline import first_sentence
from instructc.schemas.syntax.markdown import Markdown
from instructc.schemas.syntax.text import split_front_matter
from instructc.targets.registry import is_output_path

_TASK = re.compile(r"(?P<indent>\s*)[-*+] \[(?P<mark>.)\](?P<optional>\\?\*(?!\*))?\W*(?P<number>\d[\d.]*)?")
_PATH = re.compile(r"(?a)(?<![\w./@:-])(?:\./|/)?([\w.@-]++(?:/[\w.@\[\]()+-]*+)*+)")
_SHARED_BY_ALL = ("", "json", "yaml", "yml", "toml", "lock", "mod", "sum", "cfg", "xml")
"""The extensions of the manifests and settings at the root, which most features touch in passing."""
_OPENING_SECTIONS = ("purpose", "why", "summary", "overview", "introduction", "problem statement", "problem")
_NOT_A_SUMMARY = re.compile(r"\W*(TBD|TODO)\b|\*\*[^*]{1,30}(\*\*:|:\*\*)")
"""A placeholder, or a field such as `**Created**:`."""


class Feature(NamedTuple):
    """What a layout makes of a feature's folder."""

    files: Sequence[str]
    """The names of the files that say what it is and what it touches. The first one there is the main."""
    status: Status
    title: str = ""
    """By default, the folder's name."""
    summary: str = ""
    """For want of an opening section that gives one."""


def progress(tasks: str) -> Status:
    """How far a list of checkboxes has got. Optional tasks and the headers of subtasks need no tick."""
    text = Markdown(tasks)
    found = (_TASK.match(line) for number, line in enumerate(text.lines) if number not in text.code_lines)
    listed = [task for task in found if task]
    if not any(task["mark"] in "xX" for task in listed):
        return "draft"
    leaves = [task for task, following in pairwise(listed) if not _is_subtask(following, task)] + listed[-1:]
    if all(task["mark"] in "xX" or task["optional"] for task in leaves):
        return "implemented"
    return "approved"


def _is_subtask(task: re.Match[str], above: re.Match[str]) -> bool:
    if task["number"] and above["number"]:
        return task["number"].startswith(above["number"].rstrip(".") + ".")
    return len(task["indent"]) > len(above["indent"])


class FeatureReader:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    def document(self, folder: str, feature: Feature, members: Sequence[str]) -> Document:
        """`members` are all the texts in its folder. Raises InputError."""
        by_name = {paths.relative(path, folder).lower(): path for path in members}
        files = [by_name[name] for name in feature.files if name in by_name] or members[:1]
        parts = split_front_matter(self._tree.read_source(files[0]))
        body = Markdown(parts.body)
        patterns = self._patterns("\n".join(map(self._tree.read_leniently, files)), paths.parent(folder))
        title = feature.title or re.sub("[-_]", " ", paths.name(folder)).capitalize()
        summary = _first_sentence(Markdown(section_of(body, each)) for each in _OPENING_SECTIONS)
        summary = summary or feature.summary or _first_sentence([body]) or title
        meta = FrontMatter(title=title, summary=summary, scope=patterns or None)
        scope = parse_scope(patterns, lambda _: "file") if patterns else EVERYWHERE
        return Document(
            folder, files[0], "spec", feature.status, scope, meta, body, parts.body_line, {}, members=members
        )

    def _patterns(self, text: str, home: str) -> tuple[str, ...]:
        """For the code that a text names. A folder with subfolders is often named only in passing."""
        named = {self._resolve(written.rstrip(".)]")) for written in set(_PATH.findall(text))}
        named = {path for path in named if path and not (home and paths.within(path, home))}
        holders = {folder for path in named for folder in paths.chain(paths.parent(path))}
        files = [path for path in named if self._tree.kind(path) == "file" and self._is_code(path)]
        folders = [path for path in named - holders if self._tree.kind(path) == "folder" and "/" in path]
        if files:
            folders = [path for path in folders if "folder" not in self._tree.entries(path).values()]
        patterns = [*map(globs.escape, files), *(f"{globs.escape(path)}/**" for path in folders)]
        return tuple(pattern if "/" in pattern else f"/{pattern}" for pattern in sorted(patterns))

    def _resolve(self, written: str) -> str:
        """The path that every checkout has. In a monorepo, people start from their package's folder."""
        path = written.rstrip("/")
        if not self._tree.kind(path) and "/" in path and paths.extension(path):
            found = self._index.ending_in(path)
            path = found[0] if len(found) == 1 else ""
        if self._tree.kind(path) == "folder":
            names = (name for name, kind in self._tree.entries(path).items() if kind == "file")
            is_code = any(self._is_code(paths.child(path, name)) for name in names)
            return path if is_code and self._tree.is_ours(path) else ""
        return path if self._tree.kind(path) == "file" and self._tree.is_ours(paths.parent(path)) else ""

    def _is_code(self, path: str) -> bool:
        """An output is none, or a build would change the scope."""
        if "/" not in path and paths.extension(path) in _SHARED_BY_ALL:
            return False
        is_tools = path.startswith(".") and not path.startswith(".github/workflows/")
        return not (
            paths.extension(path) in PROSE or is_tools or is_output_path(path) or self._tree.is_private(path)
        )

    @cached_property
    def _index(self) -> FileIndex:
        return FileIndex(self._tree.walk())


def _first_sentence(texts: Iterable[Markdown]) -> str:
    prose = (each for text in texts for each in text.paragraphs() if not _NOT_A_SUMMARY.match(each))
    return next(filter(None, map(first_sentence, prose)), "")


def text_in(tree: Tree, folder: str, name: str) -> str:
    """A file of a feature, in any letter case; empty if there is none."""
    found = (each for each in sorted(tree.entries(folder)) if each.lower() == name)
    return tree.read_leniently(paths.child(folder, next(found, name)))
