"""The folder or file type that a section is about. A wrong scope is a silent loss, so doubt gives none."""

import re
from collections.abc import Sequence
from functools import cached_property
from posixpath import commonpath

from instructc.compiler.edit import prose
from instructc.compiler.slim.need import count_commands, is_umbrella, prose_lines
from instructc.compiler.slim.sections import LaunchSection
from instructc.compiler.source.lines import words_of
from instructc.compiler.source.loading import Source
from instructc.schemas.patterns.file_index import FileIndex
from instructc.schemas.patterns.parsing import parse_scope
from instructc.schemas.repo import paths
from instructc.schemas.syntax.markdown import Markdown

_FILE_TYPES = {
    "python": ("py", "pyi"),
    "typescript": ("ts", "tsx", "mts", "cts"),
    "javascript": ("js", "jsx", "mjs", "cjs"),
    "go": ("go",),
    "rust": ("rs",),
    "java": ("java",),
    "kotlin": ("kt", "kts"),
    "swift": ("swift",),
    "ruby": ("rb",),
    "php": ("php",),
    "c++": ("cc", "cpp", "cxx", "h", "hpp", "mm"),
    "c#": ("cs",),
    "css": ("css", "scss"),
    "vue": ("vue",),
    "terraform": ("tf", "tfvars"),
    "protobuf": ("proto",),
}
_FILLER = re.compile(
    r"the|and|for|in|on|of|working|writing|code|coding|files?|style|guides?|guidelines?|rules?|conventions?"
    r"|standards?|requirements|naming|notes|specific|best|practices|patterns|development|\d+"
)
_PART_WORDS = frozenset(("package", "service", "app", "crate", "module", "folder", "directory"))
_PARTS = frozenset(("frontend", "backend", "web", "webapp", "website", "mobile", "ios", "android", "infra"))
"""Names of folders in which work stays."""
_SHARED_FOLDER = re.compile(
    r"src|lib|docs?|tests?|packages|apps|scripts?|examples?|utils?|common|shared|config"
)
"""Text on these is mostly for those who work elsewhere: "add a test", "update the docs"."""
_REACHES_OUT = re.compile(
    r"(?i)\b(everywhere|elsewhere|anywhere|outside|throughout|(whole|entire|across the) (repo\w*"
    r"|code ?base|project)"
    r"|(all|any|every|other) (code|change|feature|package|service|module|language)s?)\b"
)
_SAYS_WHERE = re.compile(
    r"(?i)^\W*(?:(?:when|while) (?:you )?(?:work|edit|chang|touch|modify)\w*(?: (?:files|code"
    r"|anything))?(?: (?:in|on|under))?"
    r"|(?:this|these)(?: \w+)? (?:only )?appl(?:y|ies)(?: only)? (?:to|in|under)(?: \w+ (?:in|under))?)"
    r" (?:the )?`(?P<place>[^`]+)`(?! (?:and|or) )"
)
_SENDS_THERE = re.compile(
    r"(?i)\b(use|using|import\w*|see|from|call|through|via|read|put|go(es)?|add|copy|lives?|located|defined"
    r"|found|is|are)\b[^`]*`[^`]*/"
)
_PLAIN_PATH = re.compile(r"[\w.@-]+(/[\w.@-]+)*")
_FEWEST_MENTIONS = 3


class Scoper:
    """Finds scopes among a repository's files."""

    def __init__(self, source: Source) -> None:
        self._tree = source.tree
        # An agent that loads each folder's AGENTS.md at launch would gain nothing.
        self._has_folders = not any(agent.reader.nested == "everywhere" for agent in source.agents)

    @cached_property
    def _index(self) -> FileIndex:
        return FileIndex(path for path in self._tree.walk() if not path.startswith("."))

    def scope_of(self, section: LaunchSection, text: str) -> str:
        """The pattern for a section with this text below its heading; else empty."""
        if is_umbrella(section):
            return ""
        body = Markdown(text)
        sentences = prose_lines(body)
        if not sentences or any(map(_REACHES_OUT.search, sentences)):
            return ""
        title = section.title
        words = [word for word in re.findall(r"[\w+#-]+", title.lower()) if not _FILLER.fullmatch(word)]
        return self._file_type(title, words, body, sentences) or self._folder(title, words, body, sentences)

    def _file_type(self, title: str, words: Sequence[str], body: Markdown, sentences: Sequence[str]) -> str:
        stated = _SAYS_WHERE.match(sentences[0])
        glob = re.search(r"(?<![\w/*])\*\.(\w+)\b", stated["place"] if stated else title)
        if glob and title.count("*.") < 2:
            endings = [glob[1]]
        elif words and all(word in _FILE_TYPES for word in words):
            endings = [ending for word in words for ending in _FILE_TYPES[word]]
        else:
            return ""
        # How to install or run it is needed before any file is open.
        if count_commands(body) * 3 > len(sentences):
            return ""
        languages = set(re.findall(r"(?m)^\s*```(\w+)", body.text)) & {*_FILE_TYPES, "bash", "sh", "shell"}
        if languages - set(words):
            return ""
        present = [ending for ending in endings if any(self._index.matching(parse_scope([f"*.{ending}"])))]
        if len(present) > 1:
            return f"*.{{{','.join(present)}}}"
        return "".join(f"*.{ending}" for ending in present)

    def _folder(self, title: str, words: Sequence[str], body: Markdown, sentences: Sequence[str]) -> str:
        if not self._has_folders:
            return ""
        named = {path for _, path in prose.named_paths(body) if self._tree.kind(path)}
        folder = (
            self._stated_folder(title, sentences[0])
            or self._part_named(words, bool(named))
            or self._folder_of_most_lines(named, sentences)
        )
        if not folder or folder.startswith(".") or not self._tree.is_ours(folder):
            return ""
        if not all(paths.within(path, folder) for path in named) or not _PLAIN_PATH.fullmatch(folder):
            return ""
        if any(word in _PARTS and word not in folder.lower() for word in words_of(body.text).split()):
            return ""  # It speaks of another part too.
        return f"{folder}/**"

    def _stated_folder(self, title: str, first_line: str) -> str:
        """The folder that the opening words name as the place, or that is the heading's subject."""
        stated = _SAYS_WHERE.match(first_line)
        places = [stated["place"]] if stated else re.findall(r"[\w.@-]+/[\w.@/*-]*", title)
        if len(places) != 1:
            return ""
        folder = places[0].removeprefix("./").rstrip("/*")
        if self._tree.kind(folder) != "folder" or (not stated and _SHARED_FOLDER.fullmatch(folder)):
            return ""
        return folder

    def _part_named(self, words: Sequence[str], names_paths: bool) -> str:
        """The folder of a heading such as "Frontend conventions" or "The billing service"."""
        name = "-".join(word for word in words if word not in _PART_WORDS)
        is_called_a_part = names_paths and not _PART_WORDS.isdisjoint(words)
        if not name or _SHARED_FOLDER.fullmatch(name) or not (name in _PARTS or is_called_a_part):
            return ""
        folders = [path for path in self._index.ending_in(name) if self._tree.kind(path) == "folder"]
        if len(folders) == 1 and (names_paths or folders[0] == name):
            return folders[0]
        return ""

    def _folder_of_most_lines(self, named: set[str], sentences: Sequence[str]) -> str:
        """The folder that most lines speak of, other than to send a reader there."""
        if not named or any(path.endswith(".md") for path in named):
            return ""
        folders = [path if self._tree.kind(path) == "folder" else paths.parent(path) for path in named]
        folder = commonpath(folders)
        if not folder or _SHARED_FOLDER.fullmatch(paths.name(folder)):
            return ""
        # "Handlers in `api/` return JSON" is about the folder. A map is for those who are not there yet.
        places = (f"{word} `{folder}/" for word in ("in", "under", "inside"))
        in_folder = re.compile("|".join(map(re.escape, places)), re.IGNORECASE)
        about = [line for line in sentences if in_folder.search(line) and not _SENDS_THERE.search(line)]
        if len(about) >= _FEWEST_MENTIONS and len(about) * 2 >= len(sentences):
            return folder
        return ""
