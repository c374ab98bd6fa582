"""`init --all`: the skills, subagents, commands and servers of a repository."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress

from instructc.compiler.adopt.agents_in_use import agents_in_use
from instructc.compiler.adopt.onboarding.project_files import new_config
from instructc.compiler.adopt.setup.prompt_files import hand_written_prompts
from instructc.compiler.adopt.setup.prompts import adopt_prompts, ignored_among
from instructc.compiler.adopt.setup.servers import adopt_servers
from instructc.compiler.adopt.setup.skills import adopt_skills
from instructc.compiler.delivery.server_files import find_servers
from instructc.compiler.edit.changeset import ChangeSet
from instructc.compiler.source.config import files_named, load_config
from instructc.compiler.workspace.checkout import Checkout
from instructc.schemas.diagnostic import Diagnostic, InputError, Location, info, listing
from instructc.schemas.patterns.scope import Scope
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content, Tree

_STEPS = {"skills": adopt_skills, "prompts": adopt_prompts, "servers": adopt_servers}
"""Each adds what it adopts to a change set. Prompts are subagents and commands."""
KINDS = frozenset(_STEPS)


def adopt_setup(
    tree: Checkout,
    kinds: Collection[str],
    config: Mapping[str, Content],
    skipped: Scope,
    faults: list[Diagnostic],
) -> ChangeSet:
    """The changes begin with `config`, which is a config.yaml that is not written yet."""
    changes, is_skipped = ChangeSet(tree, dict(config)), _skipping(tree, skipped)
    for kind, step in _STEPS.items():
        if kind in kinds:
            step(tree, changes, is_skipped, faults)
    return changes


def agents_with_a_setup(tree: Checkout, skipped: Scope) -> set[str]:
    """The agents in whose own files the team keeps subagents, commands or servers."""
    is_skipped = _skipping(tree, skipped)
    files = [file for file in hand_written_prompts(tree) if not is_skipped(file.path)]
    ignored = ignored_among(tree, [file.path for file in files])
    servers = (copy for copy in find_servers(tree, []) if not (copy.is_source or is_skipped(copy.file.path)))
    # Of the agents that share a file of servers, the first counts.
    return {file.agent for file in files if file.path not in ignored} | {copy.agents[0] for copy in servers}


def more_to_adopt(tree: Checkout, skipped: Scope, unmentioned: Collection[str]) -> Iterator[Diagnostic]:
    """One remark, if a trial of `init --all` adopts something, of other kinds than the `unmentioned`."""
    try:
        config = new_config(tree, agents_in_use(tree, (), agents_with_a_setup(tree, skipped)))
        edits = adopt_setup(tree, KINDS.difference(unmentioned), config, skipped, []).edits
    except InputError:  # `init --all` reports that.
        return
    names = {path.split("/")[1] for path in edits if paths.within(paths.parent(path), paths.SOURCE)}
    found = names & {"skills", "subagents", "commands"} | ({"servers"} if paths.LOCK in edits else set())
    if found:
        message = f"hand-written {listing(sorted(found))} stay where they are"
        yield info("kept-in-place", Location(paths.SOURCE), message, "`instructc init --all` adopts them.")


def _skipping(tree: Tree, skipped: Scope) -> Callable[[str], bool]:
    """Whether `--skip` or config.yaml says to leave a file alone."""
    scopes = [skipped]
    with suppress(InputError):  # The build reports a config that it cannot read.
        config, config_at = load_config(tree, [])
        scopes.append(files_named(config.skip, config_at["skip"], []))
    return lambda path: any(scope.matches(path) for scope in scopes)
