"""Which files Claude Code loads in a session, and in what order."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.markdown import possible_imports
from instructc.schemas.syntax.text import count_lines
from instructc.targets.agents.claude import patterns, personal, syntax
from instructc.targets.budget import Budget
from instructc.targets.emitters import RuleFiles
from instructc.targets.loading import Arrival, Load, Session, load_file
from instructc.targets.reader import Mention, Reader
from instructc.targets.shared.rule_header import read_header

RULE_FILES = RuleFiles(".claude/rules", ".md")
SKILLS = ".claude/skills"
_USER_RULES = RULE_FILES._replace(folder="rules")
_MAX_HOPS = 4
_ENTRIES = ("CLAUDE.md", ".claude/CLAUDE.md")
_LOCAL = "CLAUDE.local.md"
_NATIVE = (paths.AGENTS_MD, ".claude/AGENTS.md")
_LAUNCH_BYTES = 4 * 1024 * 1024
_LAZY_CHARACTERS = 150_000


class ClaudeReader(Reader):
    skill_folders = (SKILLS,)
    forgets_scoped_text = True

    def load(self, tree: Tree, session: Session) -> Iterator[Load]:
        return _Loader(tree, session).load()

    def mentions(self, text: str) -> list[Mention]:
        return syntax.imports(text)

    def can_import(self, path: str) -> bool:
        return syntax.is_importable(path)

    def as_sent(self, load: Load) -> str:
        return syntax.as_sent(load.text)

    def launch_budgets(self, tree: Tree, folder: str) -> Iterator[Budget]:
        if folder:
            return
        found = _Loader(tree, Session()).load(with_scoped_rules=False)
        loads = [load for load in found if load.arrives == "launch" or load.hop]
        at_launch = [load for load in loads if load.arrives == "launch"]
        used = sum(count_lines(load.text) for load in at_launch)
        files = tuple(load.path for load in at_launch)
        limit, reserved = self.limits["launch_lines"], self.limits["reserved_lines"]
        yield Budget(self.name, "launch_lines", "the text at launch", used, limit, "lines", files, reserved)
        if loads:
            deepest = max(loads, key=lambda load: load.hop)
            subject = f"the imports down to {deepest.path}"
            limit = min(self.limits["import_depth"], _MAX_HOPS)
            yield Budget(self.name, "import_depth", subject, deepest.hop, limit, "hops", (deepest.path,))

    def listing_budgets(self, tree: Tree) -> Iterator[Budget]:
        skills = list(self.skills(tree, Session()))
        if skills:
            used = sum(len(_line_in_listing(skill)) for skill in skills)
            files, limit = tuple(skill.path for skill in skills), self.limits["skill_characters"]
            subject = "the list of skills"
            yield Budget(self.name, "skill_characters", subject, used, limit, "characters", files)


def _line_in_listing(skill: Load) -> str:
    header = read_header(skill.text)
    if header.text("disable-model-invocation") == "true":
        return ""
    return f"- {header.text('name')}: {header.text('description')}{header.text('when_to_use')}\n"


class _Loader:
    """Loads the files of one session."""

    def __init__(self, tree: Tree, session: Session) -> None:
        self._tree = personal.mount(tree, session)
        self._session = session
        self._is_excluded = personal.exclusions(self._tree, session)
        self._loaded: set[str] = set()
        self._skipped: dict[str, Load] = {}
        self._scoped: list[tuple[str, str, syntax.RuleScope]] = []
        """The rules that wait for a file to be opened, each with the folder at which its patterns start."""

    def load(self, *, with_scoped_rules: bool = True) -> Iterator[Load]:
        yield from self._without_scope()
        if with_scoped_rules:
            yield from self._scoped_rules()
        yield from (load for real, load in self._skipped.items() if real not in self._loaded)

    def _without_scope(self) -> Iterator[Load]:
        session = self._session
        has_entry = any(map(self._has_entry, session.above))
        if session.home:
            for top in (personal.MANAGED, personal.config_folder(session)):
                yield from self._file(f"{top}/CLAUDE.md", "launch", "a personal or managed file")
            own_rules = _USER_RULES.paths_in(self._tree, personal.config_folder(session))
            yield from self._rules(own_rules, "", "launch")
        for folder in session.above:
            yield from self._folder(folder, "launch", native=not has_entry)
        yield from personal.memory_index(self._tree, session)
        for folder in session.below:
            yield from self._folder(folder, "on-read", native=not has_entry and not self._has_entry(folder))

    def _has_entry(self, folder: str) -> bool:
        """Whether a file here stops Claude from reading AGENTS.md by itself."""
        for name in (*_ENTRIES, _LOCAL) if self._session.home else _ENTRIES:
            path = paths.child(folder, name)
            if not self._is_excluded(path) and syntax.has_content(self._tree.read_leniently(path)[:4000]):
                return True
        return False

    def _folder(self, folder: str, arrives: Arrival, *, native: bool) -> Iterator[Load]:
        reason = "read at launch" if arrives == "launch" else f"applies in {folder}/"
        for name in _ENTRIES:
            yield from self._file(paths.child(folder, name), arrives, reason)
        yield from self._rules(RULE_FILES.paths_in(self._tree, folder), folder, arrives)
        if self._session.home:
            yield from self._file(paths.child(folder, _LOCAL), arrives, "a personal file")
        for path in (paths.child(folder, name) for name in _NATIVE):
            if native:
                yield from self._file(path, arrives, f"{reason}, as there is no CLAUDE.md")
            else:
                cause = "a CLAUDE.md stops Claude Code from reading AGENTS.md by itself"
                self._skip(path, cause, "hidden-file")

    def _rules(self, files: list[str], base: str, arrives: Arrival) -> Iterator[Load]:
        """Loads the rules without a scope, and notes the others. Their patterns start at `base`."""
        for path in files:
            text = self._tree.read_leniently(path)
            scope = syntax.scope_of(text)
            if scope.patterns:
                self._scoped.append((path, base, scope))
                if "@" in text:
                    yield from self._imports(Load(path, arrives, "", text), rule_base=base)
            elif scope.misread:
                reason = f"unscoped: {scope.misread}"
                yield from self._file(path, arrives, reason, fault="misread-front-matter")
            else:
                yield from self._file(path, arrives, "a rule without a scope")

    def _scoped_rules(self) -> Iterator[Load]:
        session = self._session
        inside = replace(session, files=tuple(f for f in session.files if paths.within(f, session.cwd)))
        for path, folder, scope in self._scoped:
            if inside.opens(scope.patterns, patterns.matches, folder):
                for load in self._file(path, "on-read", f"scope {scope.written}"):
                    yield load._replace(by_scope=load.path == path)
            else:
                self._skip(path, f"out of scope {scope.written}")

    def _skip(self, path: str, reason: str, fault: str = "", hop: int = 0) -> None:
        for load in load_file(self._tree, path, "never", reason, fault):
            real = self._tree.file(path) or path
            if real not in self._skipped or hop:
                self._skipped[real] = load._replace(hop=hop)

    def _file(
        self, path: str, arrives: Arrival, reason: str, hop: int = 0, fault: str = ""
    ) -> Iterator[Load]:
        real = self._tree.file(path)
        if real is None or real in self._loaded:
            return
        text = self._tree.read_leniently(real)
        if self._is_excluded(path):
            self._skip(path, "matches claudeMdExcludes")
        elif len(text.encode()) > _LAUNCH_BYTES:
            self._skip(path, "larger than 4 MiB", "hidden-file")
        else:
            self._loaded.add(real)
            end = len(text) if arrives == "launch" else _LAZY_CHARACTERS
            load = Load(path, arrives, reason, text[:end], text[end:], hop, fault)
            yield load
            yield from self._imports(load)

    def _imports(self, importer: Load, rule_base: str | None = None) -> Iterator[Load]:
        """Loads a file's imports. `rule_base` is set for a scoped rule: they do not wait for its scope."""
        hop = importer.hop + 1
        locate = partial(personal.locate, folder=paths.parent(importer.path), session=self._session)
        if not any(self._tree.file(locate(written)) for written in set(possible_imports(importer.text))):
            return  # Parsing is most of the time that fitting takes.
        for _, written in syntax.imports(importer.text):
            path = locate(written)
            real = self._tree.file(path)
            if real is None:
                continue
            is_outside = personal.is_personal(real) or not paths.within(real, self._session.cwd)
            if hop > _MAX_HOPS:
                self._skip(path, f"past hop {_MAX_HOPS} of the imports", "import-too-deep", hop)
            elif is_outside and not personal.is_personal(importer.path):
                cause = "headless Claude Code skips an import from outside its working folder"
                self._skip(path, cause, hop=hop)
            elif rule_base is not None and (own := syntax.scope_of(self._tree.read_leniently(real))).patterns:
                self._scoped.append((path, rule_base, own))
            else:
                yield from self._file(path, importer.arrives, f"imported by {importer.path}", hop)
