"""Which agents a repository uses, judged by the files that it has."""

from collections.abc import Iterable
from contextlib import suppress

from instructc.compiler.source.finding import Found
from instructc.compiler.workspace.settings.entries import open_settings
from instructc.schemas.config import Config
from instructc.schemas.diagnostic import InputError
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.targets.loading import texts_in
from instructc.targets.registry import AGENTS, ENTRIES, agent_named, agents_in


def agents_in_use(tree: Tree, everything: Iterable[Found], more: Iterable[str] = ()) -> list[str]:
    """The default agents, those that have files here, and those that rulesync or Ruler builds for."""
    if tree.home:
        return list(agents_in(tree))
    names = {*Config().agents, *(found.agent for found in everything), *generated_for(tree), *more}
    return [name for name in AGENTS if name in names]


def generated_for(tree: Tree) -> list[str]:
    """The agents that the config of rulesync or Ruler names."""
    names: set[str] = set()
    for path, key in (("rulesync.jsonc", "targets"), (".ruler/ruler.toml", "default_agents")):
        with suppress(InputError):
            names.update(map(agent_named, texts_in(open_settings(tree, path).get((key,)))))
    return [name for name in AGENTS if name in names]


def entry_in_use(tree: Tree) -> str:
    """`symlink` where an agent's entry file and AGENTS.md are one file; else empty."""
    shared = tree.file(paths.AGENTS_MD)
    if shared and any(entries.styles and tree.file(entries.name) == shared for entries in ENTRIES):
        return "symlink"
    return ""
