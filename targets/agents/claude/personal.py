"""What Claude Code takes from outside the committed files: user and managed files, settings, auto memory."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Kind, Overlay, Tree
from instructc.schemas.syntax.text import split_lines
from instructc.targets.loading import Load, Session, setting
from instructc.targets.personal import Machine, Notebook
from instructc.targets.shared import dialect

HOME = "~"
MANAGED = "<managed>"
MOVED_CONFIG = "$CLAUDE_CONFIG_DIR"
MOVED_MEMORY = "<autoMemoryDirectory>"
PROJECT_SETTINGS = ".claude/settings.json"
_LOCAL_SETTINGS = ".claude/settings.local.json"
_MANAGED_SETTINGS = f"{MANAGED}/managed-settings.json"
MANAGED_FOLDERS = {
    "linux": "/etc/claude-code",
    "darwin": "/Library/Application Support/ClaudeCode",
    "win32": "C:/Program Files/ClaudeCode",
}
MEMORY_INDEX = "MEMORY.md"
SUBAGENT_MEMORY = ".claude/agent-memory"
MEMORY_LINES = 200
MEMORY_CHARACTERS = 25_000
_PROJECT_NAME_LENGTH = 200


class _Mounted(Tree):
    """The repository, with other trees as some of its top folders."""

    def __init__(self, repository: Tree, mounts: Mapping[str, Tree]) -> None:
        super().__init__()
        self._repository = repository
        self._mounts = mounts

    def _split(self, path: str) -> tuple[Tree, str]:
        top, _, rest = path.partition("/")
        if top in self._mounts:
            return self._mounts[top], rest
        return self._repository, path

    def resolve(self, path: str) -> str | None:
        tree, rest = self._split(path)
        real = tree.resolve(rest)
        if real is None or tree is self._repository:
            return real
        return paths.join(path.partition("/")[0], real)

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
    if session.home is None:
        return repository
    return _Mounted(repository, {HOME: session.home, **dict(session.mounts)})


def is_personal(path: str) -> bool:
    return path.partition("/")[0] in (HOME, MANAGED, MOVED_CONFIG, MOVED_MEMORY)


def config_folder(session: Session) -> str:
    """Where the user's own CLAUDE.md, rules, settings and projects are."""
    return MOVED_CONFIG if MOVED_CONFIG in dict(session.mounts) else f"{HOME}/.claude"


def _settings_files(session: Session) -> list[str]:
    """The settings files of a session. The one that wins comes first."""
    project = paths.child(session.cwd, PROJECT_SETTINGS)
    if not session.home:
        return [project]
    return [_MANAGED_SETTINGS, _LOCAL_SETTINGS, project, f"{config_folder(session)}/settings.json"]


def locate(written: str, folder: str, session: Session) -> str:
    """The path that an import names."""
    if written.startswith(f"{HOME}/"):
        return paths.join(written)
    if written.startswith(f"{session.root}/"):
        return paths.join(written[len(session.root) + 1 :])
    return paths.join(folder, written)


def exclusions(tree: Tree, session: Session) -> Callable[[str], bool]:
    """Whether `claudeMdExcludes` names a file. Its patterns are matched against absolute paths."""
    files = _settings_files(session)
    globs = [pattern for file in files for pattern in setting(tree, file, "claudeMdExcludes")]
    return lambda path: (
        not path.startswith(MANAGED) and dialect.any_plain_match(globs, f"{session.root}/{path}")
    )


def _find_memory(tree: Tree, session: Session) -> str | None:
    """The folder of this repository's auto memory, in the mounted tree."""
    if MOVED_MEMORY in dict(session.mounts):
        return MOVED_MEMORY
    if not session.home:
        return None
    projects = f"{config_folder(session)}/projects"
    wanted = re.sub(r"[^A-Za-z0-9]", "-", session.main_root or session.root)[:_PROJECT_NAME_LENGTH]
    is_cut = len(wanted) == _PROJECT_NAME_LENGTH  # Then Claude adds a suffix of its own.
    for name in sorted(tree.entries(tree.resolve(projects) or projects)):
        if name == wanted or (is_cut and name.startswith(wanted)):
            return f"{projects}/{name}/memory"
    return None


def shown_of_index(text: str) -> str:
    return "".join(split_lines(text)[:MEMORY_LINES])[:MEMORY_CHARACTERS]


def memory_index(tree: Tree, session: Session) -> Iterator[Load]:
    folder = _find_memory(tree, session)
    path = f"{folder}/{MEMORY_INDEX}"
    text = tree.read_leniently(path) if folder else ""
    if not text:
        return
    shown = shown_of_index(text)
    reason = "the auto-memory index"
    if shown != text:
        reason += f", cut at {MEMORY_LINES} lines or {MEMORY_CHARACTERS:,} characters"
    yield Load(path, "launch", reason, shown, text[len(shown) :])


class ClaudesFiles:
    def extend(self, session: Session, repository: Tree, machine: Machine) -> Session:
        managed = MANAGED_FOLDERS.get(machine.platform, MANAGED_FOLDERS["linux"])
        config = machine.environment.get("CLAUDE_CONFIG_DIR", "")
        session = _with_mount(session, MANAGED, machine.open_folder(managed))
        session = _with_mount(session, MOVED_CONFIG, machine.open_folder(config))
        return _with_mount(session, MOVED_MEMORY, _moved_memory(mount(repository, session), session, machine))

    def notebook(self, repository: Tree, session: Session) -> Notebook:
        tree = mount(repository, session)
        auto = _find_memory(tree, session)
        owners = {auto: "auto"} if auto else {}
        for name in sorted(tree.entries(SUBAGENT_MEMORY)):
            owners[f"{SUBAGENT_MEMORY}/{name}"] = name
        return Notebook(
            keeper="Claude Code",
            tree=tree,
            owners=owners,
            usual_folder=next(iter(owners), SUBAGENT_MEMORY),
            index_name=MEMORY_INDEX,
            index_lines=MEMORY_LINES,
            index_characters=MEMORY_CHARACTERS,
            advised_line_length=150,
            shown_of_index=shown_of_index,
        )


def _with_mount(session: Session, name: str, folder: Tree | None) -> Session:
    return replace(session, mounts=(*session.mounts, (name, folder))) if folder else session


def _moved_memory(tree: Tree, session: Session, machine: Machine) -> Tree | None:
    """The folder that `autoMemoryDirectory` names."""
    for file in _settings_files(session):
        for written in setting(tree, file, "autoMemoryDirectory"):
            memory = machine.open_folder(written)
            if memory is None:
                continue
            # A repository must not make us search just any folder of this machine.
            if file == PROJECT_SETTINGS and not memory.file(MEMORY_INDEX):
                return Overlay(None, {})
            return memory
    return None
