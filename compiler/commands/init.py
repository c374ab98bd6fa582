"""`init`: a source tree from the files that a repository has today."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from instructc.compiler.adopt.agents_in_use import agents_in_use, entry_in_use
from instructc.compiler.adopt.ejected import undo_eject, was_ejected
from instructc.compiler.adopt.onboarding import mentions, project_files, records, remarks, settings
from instructc.compiler.adopt.onboarding.attempt import Attempt, Starting
from instructc.compiler.adopt.onboarding.baseline import Baseline
from instructc.compiler.adopt.onboarding.keeping import Keeper
from instructc.compiler.adopt.onboarding.shipped import shipped_files
from instructc.compiler.adopt.onboarding.table import AgentRow, agent_rows
from instructc.compiler.adopt.setup import everything
from instructc.compiler.adopt.setup.skills import adopt_skills
from instructc.compiler.adopt.text import at_home
from instructc.compiler.adopt.text.adopt import lost_lines
from instructc.compiler.adopt.text.choices import Choices
from instructc.compiler.delivery.comparison import Difference, Inventory, compare
from instructc.compiler.delivery.deliveries import Deliveries
from instructc.compiler.delivery.lines import lines_of
from instructc.compiler.delivery.server_files import find_servers
from instructc.compiler.edit.changeset import ChangeSet, Preview
from instructc.compiler.slim.planning import Slimming, plan_slim
from instructc.compiler.slim.rewriting import Move
from instructc.compiler.source.config import skipped_files
from instructc.compiler.source.loading import load_source
from instructc.compiler.verify.pointers import could_inject
from instructc.compiler.workspace.checkout import Checkout
from instructc.compiler.workspace.disk.transaction import transaction
from instructc.compiler.workspace.formatters import exclusions
from instructc.compiler.workspace.ownership.finding import Finder, hand_written
from instructc.compiler.workspace.ownership.lock import read_lock
from instructc.compiler.workspace.workspace import Workspace
from instructc.schemas.diagnostic import Diagnostic, Location, demoted, has_errors, in_order, info
from instructc.schemas.document import Document
from instructc.schemas.outcome import Outcome
from instructc.schemas.output import blocks_of
from instructc.schemas.patterns import globs
from instructc.schemas.patterns.scope import Scope
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content, Tree
from instructc.targets.registry import agents_in

_MOST_ATTEMPTS = 8
_FITTING_LINES = 200


@dataclass(frozen=True)
class Options:
    """The flags of `init`."""

    agents: Sequence[str] = ()
    entry: str = ""
    skip: Sequence[str] = ()
    skills: bool = False
    everything: bool = False
    """`--all`. In a home, all but the servers are adopted without it."""
    servers: bool = False
    """`init` sets this."""
    fit: bool = False
    makefile: bool = True
    dry_run: bool = False


@dataclass(frozen=True)
class Onboarded:
    outcome: Outcome
    comparison: Sequence[AgentRow] = ()
    moves: Sequence[Move] = ()
    """Those of `--fit`."""
    inventories: Sequence[Inventory] = ()
    """With `--all`."""


def init(workspace: Workspace, options: Options) -> Onboarded:
    options = replace(options, servers=options.everything, everything=options.everything or workspace.is_home)
    with transaction(workspace, read_only=options.dry_run) as recovery:
        done = _init(Checkout(workspace), options)
    return replace(done, outcome=recovery.added_to(done.outcome))


def _init(tree: Checkout, options: Options) -> Onboarded:
    faults: list[Diagnostic] = []
    if was_ejected(tree):
        return Onboarded(undo_eject(tree, _project_edits(tree, options, faults), dry_run=options.dry_run))
    skipped = skipped_files(options.skip, Location("--skip"), faults)
    is_set_up = tree.kind(paths.LOCK) and tree.kind(paths.SOURCE)  # In a home, the two lie apart.
    if is_set_up and (options.skills or options.everything):
        changes = _setup(tree, options, "", skipped, faults)
        if options.servers:
            everything.add_servers(tree, skipped, changes, faults)
        return _commit(tree, changes.preview(), options, faults)
    if is_set_up:
        fix = "`instructc build` compiles it; `instructc absorb` takes in new hand-written files."
        message = f"{paths.SOURCE} is set up"
        remark = info("already-set-up", Location(paths.SOURCE), message, fix)
        return Onboarded(Outcome([remark, *everything.more_to_adopt(tree, skipped)]))
    if tree.git.is_repository and not tree.git.is_available:
        message = "git is not installed, so only .gitignore tells personal files from the team's"
        faults.append(info("git-failed", Location(".git"), message, "Review the new documents."))
    start = _starting_point(tree, options, skipped, faults)
    first = Attempt(start, Choices(), start.settings.entry)
    if has_errors([*faults, *first.faults]):
        return Onboarded(Outcome(in_order(fault for fault in (*faults, *first.faults) if fault.is_error)))
    return _adopt(tree, start, first, options, faults)


def _adopt(
    tree: Checkout, start: Starting, first: Attempt, options: Options, faults: list[Diagnostic]
) -> Onboarded:
    agents = [agent for agent in agents_in(tree).values() if agent.name in start.settings.agents]
    may_copy_root = not start.has_config and start.settings.entry in ("", "inline")
    baseline = Baseline(start.tree, agents, first.adoption.originals)
    keeper = Keeper(baseline, first.adoption, may_copy_root=may_copy_root)
    attempt, preview = _best_attempt(start, baseline, keeper)
    if has_errors(preview.diagnostics):
        return Onboarded(preview.commit(tree, dry_run=True))
    differences = _differences(baseline, attempt, preview)
    faults += [
        *lost_lines(preview, attempt.adoption.written),
        *remarks.losses(differences, attempt, baseline.before, is_chosen=options.fit or start.has_config),
        *remarks.doubles(differences, baseline.before),
    ]
    slimming = Slimming()
    if options.fit:
        slimming = plan_slim(preview.after, _FITTING_LINES)
        faults += (demoted(fault) if fault.is_error else fault for fault in slimming.diagnostics)
        attempt.later_edits = slimming.edits
        preview = attempt.preview()
        differences = _differences(baseline, attempt, preview)
    else:
        faults += remarks.scope_hints(tree, attempt.drafts)
    if any(map(tree.is_ignored, [*preview.compiled.outputs, *preview.changes.edits])):
        preview = attempt.preview(preview.compiled)
    faults += [
        *attempt.faults,
        *attempt.server_remarks,
        *attempt.adoption.marker_remarks(),
        *remarks.starts_in_subfolders(agents, baseline.before, preview.after),
        *remarks.kept_apart(keeper, attempt.adoption.originals),
        *remarks.kept_at_launch(keeper, attempt.adoption.originals),
        *remarks.dropped_blocks(attempt, preview.after),
        *remarks.left_in_place(start),
        *could_inject(preview.compiled.plan),
        *mentions.moved_entries(agents, preview),
        *mentions.stale_mentions(attempt, preview),
    ]
    comparison = list(agent_rows(differences, baseline.before, preview.after))
    return replace(_commit(tree, preview, options, faults), comparison=comparison, moves=slimming.moves)


def _commit(tree: Checkout, preview: Preview, options: Options, faults: list[Diagnostic]) -> Onboarded:
    """Writes, unless an agent would lose something of its set-up."""
    inventories: list[Inventory] = []
    project = preview.compiled.project
    if options.everything and project and not has_errors(preview.diagnostics):
        inventories = compare(Deliveries(tree), Deliveries(preview.after)).inventories(project.source.agents)
        faults += remarks.lost_setup(inventories)
    outcome = preview.commit(tree, faults, dry_run=options.dry_run)
    return Onboarded(
        replace(outcome, diagnostics=remarks.summarised(outcome.diagnostics)), inventories=inventories
    )


def _setup(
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


def _starting_point(tree: Checkout, options: Options, skipped: Scope, faults: list[Diagnostic]) -> Starting:
    finder = Finder(tree, tree.git.kept_out)
    skip = list(options.skip)
    files = [found for found in finder.find() if not skipped.matches(found.path)]
    shipped = {each.path: each.reason for each in shipped_files(tree, files)}
    for path, reason in shipped.items():
        skip.append(f"/{globs.escape(path)}")
        message = f"{path} is left alone {reason}"
        fix = "To adopt one, take it out of `skip` in config.yaml and run `instructc absorb`."
        faults.append(info("kept-in-place", Location(path), message, fix))
    files = [found for found in files if found.path not in shipped]
    with_a_setup = everything.agents_with_a_setup(tree, skipped) if options.everything else ()
    agents = options.agents or agents_in_use(tree, files, with_a_setup)
    documents: Sequence[Document] = ()
    if tree.kind(paths.SOURCE):  # A person has begun the source tree.
        source = load_source(tree, faults)
        documents = source.documents
        files = [found for found in files if not source.skipped.matches(found.path)]
        if tree.kind(paths.CONFIG):
            agents = source.config.agents
        if documents:
            files = hand_written(tree, files, source, read_lock(tree))
    before: Tree = tree
    if tree.home:
        files = at_home.adoptable(tree, [found for found in files if found.agent in agents], faults)
        before = at_home.with_shared_text_in_place(tree, files)
    entry = options.entry or entry_in_use(tree)
    config = settings.Settings(
        agents, records.decision_folders(tree), entry, skip, is_personal=bool(tree.home)
    )
    faults += project_files.task_runner_hints(tree)
    setup = _setup(tree, options, config.text(), skipped, faults)
    start = Starting(before, finder, files, documents, config, setup, _project_edits(tree, options, faults))
    if options.servers:
        return replace(start, add_servers=partial(everything.add_servers, tree, skipped))
    return start


def _project_edits(tree: Checkout, options: Options, faults: list[Diagnostic]) -> dict[str, Content]:
    if tree.home:
        return {}
    faults += exclusions.out_of_reach(tree)
    return project_files.makefile(tree, faults) if options.makefile else {}


def _best_attempt(start: Starting, baseline: Baseline, keeper: Keeper) -> tuple[Attempt, Preview]:
    """The first attempt that the keeper cannot improve, with its limits recorded."""
    for _ in range(_MOST_ATTEMPTS):
        entry = "inline" if keeper.copies_root else start.settings.entry
        attempt = Attempt(start, keeper.choices, entry)
        preview = attempt.within_hard_limits(baseline.before)
        if has_errors(preview.diagnostics):
            return attempt, preview
        forced = attempt.low_lines
        differences = [
            each._replace(lost=each.lost - forced) for each in _differences(baseline, attempt, preview)
        ]
        if not keeper.mend(attempt.adoption, differences, preview.after):
            break
    if start.has_config:
        return attempt, preview
    return attempt, attempt.record_sizes(preview)


def _differences(baseline: Baseline, attempt: Attempt, preview: Preview) -> list[Difference]:
    blocks = (block for output in preview.compiled.outputs.values() for block in blocks_of(output))
    ours = {line for block in blocks if block.role != "body" for line in lines_of(block.text)}
    return baseline.differences(attempt.adoption, preview.after, ours)
