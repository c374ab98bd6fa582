"""Finds and reads the subagents and commands in the agents' folders, and in those of rulesync and Ruler."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from instructc.compiler.render import links
from instructc.schemas.diagnostic import InputError, Location, warning
from instructc.schemas.kinds import DocumentType
from instructc.schemas.output import ANY_BANNER
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree, is_personal
from instructc.schemas.syntax.text import trim
from instructc.targets.prompts import OlderCommands, PromptFolder, PromptFormat
from instructc.targets.registry import AGENTS, PROMPT_FOLDERS, agent_named, agents_in
from instructc.targets.shared.prompt_loads import holds_skills, names_in
from instructc.targets.shared.prompt_syntax import FrontMatterSyntax, Syntax

_MAYBE_COMMENT = re.compile(r"(?<!\S)#(?=(.*))")
_OTHER_SOURCES: Mapping[str, DocumentType] = {
    ".rulesync/subagents": "subagent",
    ".rulesync/commands": "command",
    ".ruler/agents": "subagent",
}
_COMMON_KEYS = ("name", "description", "targets")


class Written(NamedTuple):
    """A hand-written file of a subagent or a command."""

    kind: DocumentType
    agent: str
    path: str
    name: str
    """Its path in its folder, without the suffix."""
    older: OlderCommands | None = None
    """Its format, if that is one that the agent has replaced."""

    @property
    def format(self) -> PromptFormat:
        prompts = AGENTS[self.agent].prompts
        assert prompts
        return prompts.format_of(self.kind)


class Copy(NamedTuple):
    """What one agent has of a subagent or a command."""

    file: Written
    name: str
    keys: Mapping[str, Any]
    """All that the agent's file must hold, but for the body."""
    body: str
    """With `$ARGUMENTS`, and with links that start at the root."""
    comments: Sequence[str] = ()

    @property
    def description(self) -> str:
        return str(self.keys.get("description", ""))


def hand_written_prompts(tree: Tree) -> list[Written]:
    """Each file once, for the agent whose folder it is in. Skills and `*.local.md` are not among them."""
    found: dict[str, Written] = {}
    for file in _all_files(tree):
        if not is_personal(file.path) and not ANY_BANNER.search(tree.read_leniently(file.path)):
            found.setdefault(file.path, file)
    return list(found.values())


def _all_files(tree: Tree) -> Iterator[Written]:
    for agent in agents_in(tree).values():
        if agent.prompts is None:
            continue
        for kind, own in agent.prompts.folders.items():
            format = agent.prompts.format_of(kind)
            for place in (own, *format.also_reads):
                is_anothers = place.folder != own.folder and place.folder in PROMPT_FOLDERS
                if is_anothers or holds_skills(place):
                    continue
                for path, name in names_in(tree, place).items():
                    yield Written(kind, agent.name, path, name)
        older = agent.prompts.older_commands
        if older:
            for path, name in names_in(tree, older.place).items():
                yield Written("command", agent.name, path, name, older)


def read_copy(tree: Tree, file: Written) -> Copy:
    """Raises InputError if the file cannot be read."""
    real = tree.file(file.path)
    if real is None:
        raise refusal(file.path, "it is a link that leads to no file of the repository")
    text, format = tree.read_source(real), file.format
    content = format.read(text, file.path, file.name)
    keys, _ = format.syntax.parse(text, file.path)
    keys = {key: value for key, value in keys.items() if value is not None}
    if content.description:
        keys["description"] = content.description
    if file.older:
        keys = {**format.fixed_keys, **keys}
    body = with_links_from_root(tree, content.body, paths.parent(real))
    return Copy(file, content.name, keys, body, comments_in(text, format.syntax))


def with_links_from_root(tree: Tree, body: str, folder: str) -> str:
    """Only links that lead somewhere from the file's folder change: the others may be examples."""

    def from_root(href: str) -> str:
        target = links.target_of(href, folder)
        if target and tree.home:
            return links.from_anywhere(tree, href, folder)
        return links.rebase(href, folder, "") if target and tree.resolve(target) else href

    return links.with_links(body, from_root)


def comments_in(text: str, syntax: Syntax) -> list[str]:
    """The comments among a file's keys: each `#...` without which the file says the same."""
    meaning = syntax.parse(text, "")
    body_lines = set(meaning[1].splitlines())
    comments = []
    taken_to = 0
    for found in _MAYBE_COMMENT.finditer(text):
        line = text[text.rfind("\n", 0, found.start()) + 1 : found.end(1)]
        if found.start() < taken_to or line in body_lines:
            continue
        try:
            is_comment = syntax.parse(text[: found.start()] + text[found.end(1) :], "") == meaning
        except InputError:
            continue
        if is_comment:
            comments.append(f"#{found[1]}")
            taken_to = found.end(1)
    return comments


def refusal(path: str, reason: str, fix: str = "") -> InputError:
    """Why a file cannot be carried over whole."""
    return InputError(warning("kept-in-place", Location(path), reason, fix))


def other_source_files(tree: Tree) -> Iterator[Written]:
    """The files from which rulesync and Ruler generate the agents' own. They belong to no agent."""
    for folder, kind in _OTHER_SOURCES.items():
        for path, name in names_in(tree, PromptFolder(folder, ".md")).items():
            yield Written(kind, "", path, name)


def read_other_source(tree: Tree, file: Written) -> Copy:
    """Raises InputError if the file cannot be read."""
    text, syntax = tree.read_source(file.path), FrontMatterSyntax()
    keys, body = syntax.parse(text, file.path)
    name = str(keys.get("name") or file.name) if file.kind == "subagent" else file.name
    body = with_links_from_root(tree, trim(body), paths.parent(file.path))
    return Copy(file, name, keys, body, comments_in(text, syntax))


def copies_from(source: Copy, agents: Collection[str]) -> list[Copy]:
    """What each of these agents would get, where the tool's outputs are absent. Raises InputError."""
    kind, path, sections = source.file.kind, source.file.path, {}
    for key, value in source.keys.items():
        if isinstance(value, dict) and agent_named(key):
            sections[agent_named(key)] = value
        elif key not in _COMMON_KEYS:
            fix = "Let that tool generate the agents' files, then run `instructc init --all`."
            raise refusal(path, f"only its own tool knows what `{key}` means to each agent", fix)
    copies = []
    for agent in _targets(source, agents):
        file = Written(kind, agent, path, source.name)
        keys = {"description": str(source.keys.get("description") or "").strip()}
        if file.format.has_name or kind == "subagent":  # Else the tool lets the model call it.
            keys |= file.format.fixed_keys
        keys |= sections.get(agent, {})
        keys = {key: value for key, value in keys.items() if value not in ("", None)}
        copies.append(source._replace(file=file, keys=keys))
    if not copies:
        raise refusal(path, f"no agent of this build takes that {kind}")
    return [copy for copy in copies if copy.file.format.expansions_in(source.body)] or copies


def _targets(source: Copy, agents: Collection[str]) -> list[str]:
    written = source.keys.get("targets", "*")
    if not isinstance(written, list):
        written = [written]
    named = {agent_named(str(each)) for each in written}
    return [name for name in agents if AGENTS[name].prompts and ("*" in written or name in named)]
