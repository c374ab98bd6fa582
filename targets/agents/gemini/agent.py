"""Gemini CLI: GEMINI.md in each folder, with its imports. Observed."""

import re
from collections.abc import Iterator, Mapping, Sequence

from instructc.schemas.config import Config
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.variables import NAME, VARIABLE
from instructc.targets.agent import PROMPT_LIMITS, Agent, OwnFiles, ServerFile, Servers, UserFiles
from instructc.targets.agents.gemini.hook_entries import HOOKS
from instructc.targets.agents.gemini.prompts import PROMPTS
from instructc.targets.budget import limits_of
from instructc.targets.emitters import SHARED_SKILLS, Entries, EntryFile
from instructc.targets.loading import Load, Session, load_file, setting
from instructc.targets.reader import Mention, Reader
from instructc.targets.servers import Entry, Reading, ServerFormat
from instructc.targets.shared.inlining import Inliner, between_comments
from instructc.targets.shared.user_places import folder_with

_ENTRY = "GEMINI.md"
_MISPLACED_ENTRY = ".gemini/GEMINI.md"
"""People put one there, as they do in the home folder."""
# Gemini pairs backticks across the whole file, and knows no other kind of code.
_CODE_OR_MENTION = re.compile(r"(`++).*?\1|`+|(?<!\S)@([./A-Za-z]\S*)", re.DOTALL)


class _Reader(Reader):
    nested = "on-read"
    skill_folders = (SHARED_SKILLS, ".gemini/skills")
    imports_from_html = True
    garbles_mentions = True

    def mentions(self, text: str) -> list[Mention]:
        if "@" not in text:
            return []
        return [Mention(match.start(), match[2]) for match in _CODE_OR_MENTION.finditer(text) if match[2]]

    def skills(self, tree: Tree, session: Session) -> Iterator[Load]:
        return (load for load in super().skills(tree, session) if paths.within(load.path, session.cwd))

    def load(self, tree: Tree, session: Session) -> Iterator[Load]:
        def failure(written: str, path: str) -> str:
            cause = f"ENOENT: no such file or directory, access '{session.root}/{path}'"
            return f"<!-- Import failed: {written} - {cause} -->"

        inliner = Inliner(self.mentions, 5, between_comments, failure)
        added = setting(tree, paths.child(session.cwd, ".gemini/settings.json"), "context", "fileName")
        seen: set[str | None] = set()
        loads: list[Load] = []
        for folder, arrives, reason in session.folders():
            for name in (*added, _ENTRY):
                path = paths.child(folder, name)
                if tree.file(path) in seen:
                    continue
                for load in load_file(tree, path, arrives, reason):
                    seen.add(tree.file(path))
                    loads += inliner.expand(tree, load)
        yield from loads
        seen.update(tree.file(load.path) for load in loads)
        for path in (paths.child(folder, paths.AGENTS_MD) for folder, _, _ in session.folders()):
            if tree.file(path) not in seen:
                yield from load_file(tree, path, "never", f"no {_ENTRY} imports it", "hidden-file")
        if tree.file(_MISPLACED_ENTRY) not in seen:
            yield from load_file(tree, _MISPLACED_ENTRY, "never", "read only in the home folder")


def _entry_files(folders: Sequence[str]) -> list[EntryFile]:
    return [EntryFile(paths.child(folder, _ENTRY), f"@{paths.AGENTS_MD}\n") for folder in folders]


class _ServerFormat(ServerFormat):
    own_variable = rf"{VARIABLE.pattern}|\$(?P<bare>{NAME})"
    also_expands = rf"\${NAME}|\$\{{[^{{}}]*\}}"

    def read(self, entry: Entry) -> Reading:
        if "httpUrl" in entry and "url" not in entry:
            rest = {key: value for key, value in entry.items() if key != "httpUrl"}
            entry = {**rest, "type": "http", "url": entry["httpUrl"]}
        return super().read(entry)


_SERVERS = Servers(
    [ServerFile(".gemini/settings.json", "mcpServers", _ServerFormat)],
    trust="Trust the folder, and start Gemini CLI at its root. Headless, tools need `trust: true`.",
)


def _user_files(environment: Mapping[str, str]) -> UserFiles:
    moved_home = environment.get("GEMINI_CLI_HOME")
    names = ("GEMINI.md", "skills", "agents", "commands", "settings.json")
    shared = () if moved_home else (SHARED_SKILLS,)
    return UserFiles(
        places=folder_with(".gemini", f"{moved_home or '~'}/.gemini", *names),
        instructions=".gemini/GEMINI.md",
        skill_folders=(*shared, ".gemini/skills"),
    )


def describe(config: Config) -> Agent:
    return Agent(
        name="gemini",
        other_names=("geminicli",),
        is_observed=True,
        limits=limits_of("gemini", PROMPT_LIMITS, config),
        own_files=OwnFiles(entry_paths=(_ENTRY, _MISPLACED_ENTRY)),
        reader=_Reader(),
        entries=Entries(_ENTRY, _entry_files, private_file=_ENTRY),
        user_files=_user_files,
        hooks=HOOKS,
        servers=_SERVERS,
        prompts=PROMPTS,
    )
