"""`init --all`: the skills, subagents, commands and servers of a repository."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from instructc.compiler.adopt.agents_in_use import agents_in_use
from instructc.compiler.adopt.onboarding.settings import Settings
from instructc.compiler.adopt.setup.prompt_files import hand_written_prompts
from instructc.compiler.adopt.setup.prompt_sources import other_source_files
from instructc.compiler.adopt.setup.prompts import adopt_prompts, ignored_among
from instructc.compiler.adopt.setup.servers import adopt_servers, agents_with_servers
from instructc.compiler.adopt.setup.skills import adopt_skills, hand_written_skills
from instructc.compiler.delivery.server_files import find_servers
from instructc.compiler.edit.changeset import ChangeSet
from instructc.compiler.source.config import files_named, load_config
from instructc.compiler.source.loading import load_source
from instructc.compiler.workspace.checkout import Checkout
from instructc.schemas.diagnostic import Diagnostic, InputError, Location, info, listing, warning
from instructc.schemas.patterns.scope import Scope
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Overlay, Tree
from instructc.targets.registry import SERVER_FILES, agents_in

_HOOKS_OR_PERMISSIONS = re.compile(r"""(?m)("|^\[*)(hooks|permissions?)["\].]""")


def adopt_setup(tree: Checkout, new_config: str, skipped: Scope, faults: list[Diagnostic]) -> ChangeSet:
    """All but the servers. `new_config` stands in for a config.yaml that is not written yet."""
    config = {} if tree.kind(paths.CONFIG) else {paths.CONFIG: new_config}
    is_skipped = _skipping(tree, skipped)
    skills = adopt_skills(tree, faults, is_skipped)
    source = load_source(Overlay(tree, {**dict.fromkeys(skills.taken), **config, **skills.edits}), [])
    prompts = adopt_prompts(tree, source, is_skipped, faults)
    faults += _what_stays(tree)
    return ChangeSet(tree, skills.edits | prompts.edits, skills.taken | prompts.taken)


def add_servers(checkout: Checkout, skipped: Scope, changes: ChangeSet, faults: list[Diagnostic]) -> None:
    """Comes last, as it edits the config.yaml that the changes leaves."""
    tree = _without_skipped_servers(Overlay(changes.tree, changes.edits), skipped)
    private = {copy.file.path for copy in find_servers(tree, [])}
    if not tree.home:
        private = ignored_among(checkout, sorted(private))
    adopted = adopt_servers(tree, private)
    gains = (
        each for each in adopted.diagnostics if each.code == "server-gained" and each.severity == "warning"
    )
    staying = dict.fromkeys(each.path for each in gains if each.path not in SERVER_FILES)
    if staying:
        adopted = adopt_servers(Overlay(tree, staying), private)
    for path in staying:
        message = f"the file {path} stays as it is: in the shared file, another agent would gain its servers"
        faults.append(
            warning("kept-in-place", Location(path), message, "To share one, list it under `servers`.")
        )
    changes.edits |= adopted.edits
    changes.saved = [*changes.saved, *adopted.copied]
    faults += adopted.diagnostics


def _without_skipped_servers(tree: Tree, skipped: Scope) -> Tree:
    files = dict.fromkeys(copy.file.path for copy in find_servers(tree, []))
    return Overlay(tree, dict.fromkeys(filter(_skipping(tree, skipped), files)))


def agents_with_a_setup(tree: Checkout, skipped: Scope) -> set[str]:
    """The agents in whose own files the team keeps subagents, commands or servers."""
    files = [file for file in hand_written_prompts(tree) if not skipped.matches(file.path)]
    ignored = ignored_among(tree, [file.path for file in files])
    agents = {file.agent for file in files if file.path not in ignored}
    return agents.union(agents_with_servers(_without_skipped_servers(tree, skipped)))


def more_to_adopt(tree: Checkout, skipped: Scope, *, with_skills: bool = True) -> Iterator[Diagnostic]:
    """One remark, if `init --all` would adopt something. `skipped` adds to the `skip` of config.yaml."""
    try:
        kinds = _adoptable(tree, skipped)
    except InputError:  # `init --all` reports that.
        return
    if not with_skills:
        kinds.discard("skills")
    if kinds:
        message = f"hand-written {listing(sorted(kinds))} stay where they are"
        yield info("kept-in-place", Location(paths.SOURCE), message, "`instructc init --all` adopts them.")


def _adoptable(tree: Checkout, skipped: Scope) -> set[str]:
    """The kinds of thing that a trial of `init --all` adopts."""
    has_prompts = hand_written_prompts(tree) or any(other_source_files(tree))
    if not (has_prompts or hand_written_skills(tree) or find_servers(tree, [])):
        return set()
    agents = agents_in_use(tree, (), agents_with_a_setup(tree, skipped))
    config = Settings(agents, (), "", ()).text()
    changes = adopt_setup(tree, config, skipped, [])
    kinds = {paths.relative(path, paths.SOURCE).partition("/")[0] for path in changes.edits}
    if not tree.kind(paths.CONFIG):
        changes.edits[paths.CONFIG] = config
    without_servers = dict(changes.edits)
    add_servers(tree, skipped, changes, [])
    if changes.edits != without_servers:
        kinds.add("servers")
    return kinds


def _skipping(tree: Tree, skipped: Scope) -> Callable[[str], bool]:
    """Whether `--skip` or config.yaml says to leave a file alone."""
    scopes = [skipped]
    with suppress(InputError):  # The build reports a config that it cannot read.
        config, config_at = load_config(tree, [])
        scopes.append(files_named(config.skip, config_at["skip"], []))
    return lambda path: any(scope.matches(path) for scope in scopes)


def _what_stays(tree: Tree) -> Iterator[Diagnostic]:
    agents = agents_in(tree).values()
    files = dict.fromkeys(path for agent in agents if agent.hooks for path in agent.hooks.files)
    holders = [path for path in files if _HOOKS_OR_PERMISSIONS.search(tree.read_leniently(path))]
    if holders:
        message = f"hooks and permissions are not adopted, and stay in {listing(holders)}"
        yield info("kept-in-place", Location(holders[0]), message)
