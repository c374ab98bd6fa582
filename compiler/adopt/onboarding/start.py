"""Finds what `init` starts from: the files, the agents in use, and what its flags adopt beside them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from instructc.compiler.adopt.agents_in_use import agents_in_use, entry_in_use
from instructc.compiler.adopt.onboarding import project_files
from instructc.compiler.adopt.onboarding.settings import Settings
from instructc.compiler.adopt.onboarding.shipped import shipped_files
from instructc.compiler.adopt.onboarding.trial import Start
from instructc.compiler.adopt.setup import everything
from instructc.compiler.adopt.setup.prompts import ignored_among
from instructc.compiler.adopt.setup.skills import adopt_skills
from instructc.compiler.adopt.text import at_home
from instructc.compiler.delivery.server_files import find_servers
from instructc.compiler.edit.changeset import ChangeSet
from instructc.compiler.source.finding import Finder, Found
from instructc.compiler.source.loading import load_source
from instructc.compiler.source.records.finding import find_sources
from instructc.compiler.workspace.checkout import Checkout
from instructc.compiler.workspace.formatters import exclusions
from instructc.compiler.workspace.ownership.hand_written import hand_written
from instructc.compiler.workspace.ownership.lock import read_lock
from instructc.schemas.diagnostic import Diagnostic, Location, info
from instructc.schemas.document import Document
from instructc.schemas.patterns import globs
from instructc.schemas.patterns.scope import Scope
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content, Tree


@dataclass(frozen=True)
class Options:
    """The flags of `init`."""

    agents: Sequence[str] = ()
    entry: str = ""
    skip: Sequence[str] = ()
    in_place: bool = False
    only: Sequence[str] = ()
    """The paths to move, if not all."""
    skills: bool = False
    everything: bool = False
    """`--all`. In a home, all but the servers are adopted without it."""
    servers: bool = False
    """`init` sets this."""
    fit: bool = False
    makefile: bool = True
    dry_run: bool = False


def setup_changes(
    tree: Checkout, options: Options, new_config: str, skipped: Scope, faults: list[Diagnostic]
) -> ChangeSet:
    """What the flags adopt beside the instructions."""
    if options.everything and not options.servers and find_servers(tree, []):
        fix = "`instructc init --all` adopts those that plainly hold no secret."
        faults.append(
            info("kept-in-place", Location(paths.SOURCE), "your MCP servers stay where they are", fix)
        )
    if options.everything:
        return everything.adopt_setup(tree, new_config, skipped, faults)
    faults += everything.more_to_adopt(tree, skipped, with_skills=not options.skills)
    if options.skills:
        return adopt_skills(tree, faults, skipped.matches)
    return ChangeSet(tree)


def find_start(tree: Checkout, options: Options, skipped: Scope, faults: list[Diagnostic]) -> Start:
    finder = Finder(tree, tree.git.kept_out)
    skip = list(options.skip)
    everything_found = finder.find()
    files = [found for found in everything_found if not skipped.matches(found.path)]
    shipped = dict(shipped_files(tree, files))
    for path, reason in shipped.items():
        skip.append(f"/{globs.escape(path)}")
        message = f"{path} is left alone {reason}"
        fix = "To adopt one, take it out of `skip` in config.yaml and run `instructc absorb`."
        faults.append(info("kept-in-place", Location(path), message, fix))
    files = [found for found in files if found.path not in shipped]
    with_a_setup = everything.agents_with_a_setup(tree, skipped) if options.everything else ()
    agents = options.agents or agents_in_use(tree, files, with_a_setup)
    documents: Sequence[Document] = ()
    in_place: list[Found] = []
    if tree.kind(paths.SOURCE):  # A person has begun the source tree.
        source = load_source(tree, faults)
        documents = [each for each in source.documents if not each.is_in_place]
        files = [found for found in files if not source.skipped.matches(found.path)]
        if tree.kind(paths.CONFIG):
            agents = source.config.agents
        if source.documents:
            in_place = [found for found in files if found.path in source.in_place.paths]
            files = [*in_place, *hand_written(tree, files, source, read_lock(tree))]
    before: Tree = tree
    if tree.home:
        files = at_home.adoptable(
            tree, tree.home, [found for found in files if found.agent in agents], faults
        )
        before = at_home.with_shared_text_in_place(tree, tree.home, files)
    entry = options.entry or ("" if options.in_place else entry_in_use(tree))
    config = Settings(agents, find_sources(tree), entry, skip)
    if not options.in_place:
        faults += project_files.task_runner_hints(tree)
    setup = setup_changes(tree, options, config.text(), skipped, faults)
    start = Start(
        before,
        finder,
        files,
        documents,
        config,
        setup,
        project_edits(tree, options, faults),
        ignored_among(tree, [found.path for found in files]),
        {found.path for found in everything_found}.difference(found.path for found in files),
        {found.path for found in in_place},
        options.in_place,
    )
    if options.servers:
        return replace(start, add_servers=partial(everything.add_servers, tree, skipped))
    return start


def project_edits(tree: Checkout, options: Options, faults: list[Diagnostic]) -> dict[str, Content]:
    faults += exclusions.out_of_reach(tree)
    if not options.makefile:
        return {}
    return project_files.makefile(tree, faults, may_create=not (options.in_place or options.only))
