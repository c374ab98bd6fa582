"""What Claude Code takes from outside the committed files: user and managed files, settings, auto memory."""

import re
from collections.abc import Callable, Iterator, Mapping

from instructc.schemas import paths
from instructc.schemas.text import split_lines
from instructc.schemas.tree import Kind, Tree
from instructc.targets import dialect
from instructc.targets.loading import Load, Session, setting

HOME = "~"
MANAGED = "<managed>"
MANAGED_FOLDERS = {
    "linux": "/etc/claude-code",
    "darwin": "/Library/Application Support/ClaudeCode",
    "win32": "C:/Program Files/ClaudeCode",
}
MEMORY_INDEX = "MEMORY.md"
SUBAGENT_MEMORY = ".claude/agent-memory"
MEMORY_LINE_LENGTH = 150
MEMORY_LINES = 200
MEMORY_CHARACTERS = 25_000


class _Mounted(Tree):
    """The repository, with other trees as two of its top folders."""

    def __init__(self, repository: Tree, mounts: Mapping[str, Tree]) -> None:
        super().__init__()
        self._repository = repository
        self._mounts = mounts

    def _split(self, path: str) -> tuple[Tree, str]:
        top, _, rest = path.partition("/")
        return (self._mounts[top], rest) if top in self._mounts else (self._repository, path)

    def resolve(self, path: str) -> str | None:
        tree, rest = self._split(path)
        real = tree.resolve(rest)
        return real if real is None or tree is self._repository else paths.child(path.partition("/")[0], real)

    def entries(self, folder: str) -> Mapping[str, Kind]:
        tree, rest = self._split(folder)
        return tree.entries(rest)

    def read_bytes(self, path: str) -> bytes:
        tree, rest = self._split(path)
        return tree.read_bytes(rest)

    def link_target(self, path: str) -> str:
        tree, rest = self._split(path)
        return tree.link_target(rest)


def mount(repository: Tree, session: Session) -> Tree:
    mounts = {name: tree for name, tree in ((HOME, session.home), (MANAGED, session.managed)) if tree}
    return _Mounted(repository, mounts) if mounts else repository


def is_personal(path: str) -> bool:
    return path.partition("/")[0] in (HOME, MANAGED)


def entries(session: Session) -> list[str]:
    return [f"{MANAGED}/CLAUDE.md", f"{HOME}/.claude/CLAUDE.md"] if session.home else []


def locate(written: str, folder: str, session: Session) -> str:
    """The path that an import names."""
    if written.startswith(f"{HOME}/"):
        return paths.join(written)
    if written.startswith(f"{session.root}/"):
        return paths.join(written[len(session.root) + 1 :])
    return paths.join(folder, written)


def exclusions(tree: Tree, session: Session) -> Callable[[str], bool]:
    """Whether `claudeMdExcludes` names a file. Its patterns are matched against absolute paths."""
    files = [paths.child(session.cwd, ".claude/settings.json")]
    if session.home:
        files += [
            ".claude/settings.local.json",
            f"{HOME}/.claude/settings.json",
            f"{MANAGED}/managed-settings.json",
        ]
    globs = [pattern for file in files for pattern in setting(tree, file, "claudeMdExcludes")]
    return lambda path: (
        not path.startswith(MANAGED) and dialect.any_plain_match(globs, f"{session.root}/{path}")
    )


def memory_folder(root: str) -> str:
    """Below the home folder. Claude adds a suffix of its own to a name that it has cut."""
    return f".claude/projects/{re.sub(r'[^A-Za-z0-9]', '-', root)[:200]}"


def find_memory(home: Tree, root: str) -> str | None:
    wanted = memory_folder(root)
    projects = home.resolve(paths.parent(wanted)) or paths.parent(wanted)
    name = paths.name(wanted)
    found = (
        n for n in sorted(home.entries(projects)) if n == name or (len(name) == 200 and n.startswith(name))
    )
    return next((f"{paths.parent(wanted)}/{project}/memory" for project in found), None)


def shown_of_index(text: str) -> str:
    return "".join(split_lines(text)[:MEMORY_LINES])[:MEMORY_CHARACTERS]


def memory_index(tree: Tree, session: Session) -> Iterator[Load]:
    folder = find_memory(session.home, session.main_root or session.root) if session.home else None
    path = f"{HOME}/{folder}/{MEMORY_INDEX}"
    if folder and (text := tree.read_leniently(path)):
        shown = shown_of_index(text)
        cut = f", cut at {MEMORY_LINES} lines or {MEMORY_CHARACTERS:,} characters" if shown != text else ""
        yield Load(path, "launch", f"the auto-memory index{cut}", shown, text[len(shown) :])
