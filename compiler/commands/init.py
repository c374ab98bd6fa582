"""`init`: a source tree from the files that a repository has today."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from instructc.compiler.adopt.ejected import undo_eject, was_ejected
from instructc.compiler.adopt.onboarding import project_files, remarks
from instructc.compiler.adopt.onboarding.exactness import AgentRow, Differences, settle
from instructc.compiler.adopt.onboarding.start import Options, Start
from instructc.compiler.adopt.setup import everything
from instructc.compiler.adopt.text.adopt import lost_lines
from instructc.compiler.delivery.comparison import Inventory, compare
from instructc.compiler.delivery.deliveries import Deliveries
from instructc.compiler.edit.changeset import Preview
from instructc.compiler.slim.planning import Slimming, plan_slim
from instructc.compiler.slim.rewriting import Move
from instructc.compiler.source.config import files_named
from instructc.compiler.verify.advice import could_inject
from instructc.compiler.workspace.checkout import Checkout
from instructc.compiler.workspace.disk.transaction import transaction
from instructc.compiler.workspace.formatters import exclusions
from instructc.compiler.workspace.workspace import Workspace
from instructc.schemas.diagnostic import Diagnostic, Location, demoted, has_errors, in_order, info
from instructc.schemas.outcome import Outcome
from instructc.schemas.repo import paths

_FITTING_LINES = 200


@dataclass(frozen=True)
class Onboarded:
    outcome: Outcome
    comparison: Sequence[AgentRow] = ()
    moves: Sequence[Move] = ()
    """Those of `--fit`."""
    inventories: Sequence[Inventory] = ()
    """With `--all`."""


def init(workspace: Workspace, options: Options) -> Onboarded:
    if workspace.is_home:  # Only its servers wait for `--all`.
        options = replace(options, kinds=options.kinds | {"skills", "prompts"}, makefile=False)
    with transaction(workspace, read_only=options.dry_run) as recovery:
        done = _init(Checkout(workspace), options)
    return replace(done, outcome=recovery.added_to(done.outcome))


def _init(tree: Checkout, options: Options) -> Onboarded:
    faults: list[Diagnostic] = []
    if not options.is_for_some_files and was_ejected(tree):
        makefile = project_files.makefile(tree, faults, may_create=True) if options.makefile else {}
        return Onboarded(undo_eject(tree, makefile, dry_run=options.dry_run))
    # In a home, the lock and the source tree lie apart.
    if tree.kind(paths.LOCK) and tree.kind(paths.SOURCE) and not options.is_for_some_files:
        return _add_to_set_up_tree(tree, options)
    if tree.git.is_repository and not tree.git.is_available:
        message = "git is not installed, so only .gitignore tells personal files from the team's"
        faults.append(info("git-failed", Location(".git"), message, "Review the new documents."))
    start = Start(tree, options, faults)
    unasked = start.unasked(faults)
    if has_errors(faults):
        return Onboarded(Outcome(in_order(fault for fault in faults if fault.is_error)))
    return _adopt(tree, start, unasked, faults)


def _add_to_set_up_tree(tree: Checkout, options: Options) -> Onboarded:
    faults: list[Diagnostic] = []
    skipped = files_named(options.skip, Location("--skip"), faults)
    faults += everything.more_to_adopt(tree, skipped, options.kinds)
    if options.kinds:
        changes = everything.adopt_setup(tree, options.kinds, {}, skipped, faults)
        return _commit(tree, changes.preview(), options, faults)
    fix = "`instructc build` compiles it; `instructc init PATH` moves a hand-written file into it."
    remark = info("already-set-up", Location(paths.SOURCE), f"{paths.SOURCE} is set up", fix)
    return Onboarded(Outcome([remark, *faults]))


def _adopt(tree: Checkout, start: Start, unasked: Sequence[str], faults: list[Diagnostic]) -> Onboarded:
    options, differences = start.options, Differences(start)
    trial, preview = settle(start, differences, unasked)
    if not has_errors([*trial.faults, *preview.diagnostics]):
        preview = trial.set_limits(preview)
    if has_errors(trial.faults):
        return Onboarded(Outcome(in_order(fault for fault in trial.faults if fault.is_error)))
    if has_errors(preview.diagnostics):
        return Onboarded(preview.commit(tree, dry_run=True))
    rows = list(differences.rows(trial, preview))
    faults += [*lost_lines(preview, trial.adoption.written), *remarks.harm(rows, start)]
    slimming = Slimming()
    if options.fit:
        slimming = plan_slim(preview.after, _FITTING_LINES)
        faults += (demoted(fault) if fault.is_error else fault for fault in slimming.diagnostics)
        trial.later_edits = slimming.edits
        preview = trial.preview()
        rows = list(differences.rows(trial, preview))
    else:
        faults += remarks.scope_hints(tree, trial.drafts)
    if any(map(tree.is_ignored, [*preview.compiled.outputs, *preview.changes.edits, *trial.staying])):
        preview = trial.preview(preview.compiled)
    faults += [
        *trial.faults,
        *exclusions.out_of_reach(tree),
        *(() if options.in_place else project_files.task_runner_hints(tree)),
        *remarks.starts_in_subfolders(start, preview.after),
        *remarks.staying(trial),
        *remarks.left_alone(trial),
        *remarks.found_records(trial, preview),
        *could_inject(preview.compiled.plan),
        *remarks.stale_mentions(trial, preview),
    ]
    return replace(_commit(tree, preview, options, faults), comparison=rows, moves=slimming.moves)


def _commit(tree: Checkout, preview: Preview, options: Options, faults: list[Diagnostic]) -> Onboarded:
    """Writes, unless an agent would lose something of its set-up."""
    inventories: list[Inventory] = []
    project = preview.compiled.project
    if "prompts" in options.kinds and project and not has_errors(preview.diagnostics):
        inventories = compare(Deliveries(tree), Deliveries(preview.after)).inventories(project.source.agents)
        faults += remarks.lost_setup(inventories)
    outcome = preview.commit(tree, faults, dry_run=options.dry_run)
    outcome = replace(outcome, diagnostics=remarks.summarised(outcome.diagnostics))
    return Onboarded(outcome, inventories=inventories)
