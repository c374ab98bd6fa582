"""`absorb`: hand edits of outputs, and new hand-written files, go into the source tree."""

from instructc.compiler.adopt.hand_edits.edits import Edits
from instructc.compiler.adopt.hand_edits.servers import with_server_edits
from instructc.compiler.adopt.setup.everything import more_to_adopt
from instructc.compiler.adopt.text.adopt import Adoption, lost_lines
from instructc.compiler.edit.changeset import ChangeSet
from instructc.compiler.source.finding import Finder
from instructc.compiler.workspace.checkout import Checkout
from instructc.compiler.workspace.disk.transaction import transaction
from instructc.compiler.workspace.ownership.changes import block_as_file
from instructc.compiler.workspace.ownership.hand_written import hand_written
from instructc.compiler.workspace.reporting import describe_all
from instructc.compiler.workspace.survey import survey
from instructc.compiler.workspace.workspace import Workspace
from instructc.schemas.diagnostic import Diagnostic, has_errors, in_order
from instructc.schemas.outcome import Outcome
from instructc.schemas.repo.tree import Overlay
from instructc.schemas.syntax.editing import exact_text, in_place_of
from instructc.schemas.syntax.marked_block import cut_at_markers


def absorb(workspace: Workspace, *, dry_run: bool) -> Outcome:
    with transaction(workspace, read_only=dry_run) as recovery:
        return recovery.added_to(_absorb(Checkout(workspace), dry_run=dry_run))


def _absorb(tree: Checkout, *, dry_run: bool) -> Outcome:
    found = survey(tree)
    unknowable = [change for change in found.changes if change.state in ("conflicted", "unrecorded")]
    faults: list[Diagnostic] = [
        *(d for d in found.diagnostics if d.is_error),
        *describe_all(found, unknowable),
        *found.refusals,
    ]
    if faults or found.compiled.project is None:
        return Outcome(in_order(faults))
    # Taken for an edit, an earlier build's output would undo what a person has written since.
    faults += (change.doubt for change in found.changes if change.doubt)
    source = found.compiled.project.source
    files = [each for each in Finder(tree, tree.git.kept_out).find() if not each.is_other_source]
    edited = [change.path for change in found.changes if change.is_absorbable(found.lock)]
    files = [each for each in hand_written(tree, files, source, found.lock) if each.path not in edited]
    adoption = Adoption(tree, files, source.documents, source.config.agents, faults)
    with_blocks = [path for path in edited if path in source.in_place.found]
    blocks_alone = Overlay(tree, {path: block_as_file(tree, path) for path in with_blocks})
    edits = Edits(blocks_alone, found, adoption.names, faults)
    for path in edited:
        edits.take(path)
    sources = with_server_edits(tree, found, edits.sources(adoption.drafts), faults)
    for path in with_blocks:  # The build fills the block again.
        edits.taken.pop(path, None)
        sources[path] = in_place_of(tree, path, cut_at_markers(exact_text(tree, path), path).holding(""))
    # An output may hold an older build's text, whose "edit" would undo what a person wrote since.
    changes = ChangeSet(tree, sources, adoption.taken | edits.taken, [*filter(tree.kind, sources)])
    if has_errors(faults):
        return Outcome(in_order(fault for fault in faults if fault.is_error))
    changes.edits |= {draft.path: draft.text for draft in adoption.drafts}
    preview = changes.preview()
    faults += lost_lines(preview, adoption.written | edits.written)
    faults += more_to_adopt(tree, source.skipped, {"skills"})
    return preview.commit(tree, faults, dry_run=dry_run)
