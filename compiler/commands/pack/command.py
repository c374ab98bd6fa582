"""`pack`: add, update, remove and list. Each change is one write, together with its build."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from instructc.compiler.commands.pack.copies import Copies, PinChange
from instructc.compiler.commands.pack.programs import ProgramChange, program_changes
from instructc.compiler.delivery.comparison import Review, compare
from instructc.compiler.delivery.unbuilt import as_built
from instructc.compiler.edit.changeset import ChangeSet
from instructc.compiler.pipeline import compile_source
from instructc.compiler.source.config import load_config
from instructc.compiler.source.packs import addresses
from instructc.compiler.source.packs.declarations import Declaration, own_declarations
from instructc.compiler.source.packs.pins import Pin, digests_of_copy
from instructc.compiler.workspace.checkout import Checkout
from instructc.compiler.workspace.disk.transaction import transaction
from instructc.compiler.workspace.workspace import Workspace
from instructc.schemas.config import PackEntry
from instructc.schemas.diagnostic import InputError, Location, error, has_errors, in_order, suggest
from instructc.schemas.outcome import Outcome
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content, Overlay, Tree
from instructc.schemas.syntax import editing

_AT = Location(paths.CONFIG)


@dataclass(frozen=True)
class Changed:
    outcome: Outcome
    moves: Sequence[PinChange] = ()
    programs: Sequence[ProgramChange] = ()
    review: Review | None = None
    refused: Tree | None = None
    """The tree that was not written, if the errors are in that."""


def add(workspace: Workspace, name: str, entry: PackEntry, *, dry_run: bool) -> Changed:
    """Credentials in the source serve this one fetch. Raises InputError, as all of these do."""
    stored = replace(entry, source=addresses.without_credentials(entry.source))
    try:
        Declaration(name, stored, _AT).require_valid()
    except InputError as fault:  # It is in the command line, so no line of a file is quoted.
        return Changed(Outcome([fault.diagnostic]), refused=Overlay(None, {}))
    keys = {key: value for key, value in vars(stored).items() if value}

    def request(tree: Tree, copies: Copies) -> None:
        old = next((each for each in own_declarations(tree) if each.name == name), None)
        if old is None:
            _require_free_folder(tree, name)
            copies.edits |= _edit_packs(tree, lambda packs: packs.update({name: editing.as_typed(keys)}))
        elif PackEntry(old.entry.source, old.entry.ref, old.entry.folder) != stored:
            fix = f"Change its entry there and run `instructc pack update {name}`, or choose another name."
            raise InputError(error("pack-conflict", old.at, f"there is a pack {name} already", fix))
        copies.follow([name], typed={name: entry.source} if stored != entry else {})

    return _change(workspace, f"pack add {name} {keys}", request, dry_run=dry_run)


def update(workspace: Workspace, name: str | None, *, dry_run: bool, accepts_moved_tag: bool) -> Changed:
    def request(tree: Tree, copies: Copies) -> None:
        names = [each.name for each in own_declarations(tree)]
        if name is not None:
            _require_known(tree, name, [*names, *copies.old_pins])
        copies.accepts_moved_tag = accepts_moved_tag
        copies.follow([name] if name else names)

    return _change(workspace, f"pack update {name}", request, dry_run=dry_run)


def remove(workspace: Workspace, name: str, *, dry_run: bool) -> Changed:
    def request(tree: Tree, copies: Copies) -> None:
        # Not only the valid entries: removing a faulty one is a way to mend it.
        names = list(load_config(tree, [])[0].packs)
        _require_known(tree, name, [*names, *copies.old_pins])
        if name in names:  # Else its entry was removed by hand.
            copies.edits |= _edit_packs(tree, lambda packs: packs.pop(_key_of(packs, name)))
        copies.follow()
        if name in copies.pins:
            fix = f'Remove that one, or add `exclude: ["{name}:*"]` to its entry.'
            raise InputError(error("pack-conflict", _AT, f"the pack {name} comes with another pack", fix))

    return _change(workspace, f"pack remove {name}", request, dry_run=dry_run)


def _change(
    workspace: Workspace, words: str, request: Callable[[Tree, Copies], None], *, dry_run: bool
) -> Changed:
    with transaction(workspace, read_only=dry_run) as recovery:
        if recovery.finished_request == words:
            return Changed(recovery.added_to(Outcome([])))
        tree = Checkout(workspace)
        copies = Copies(tree)
        try:
            request(tree, copies)
        except InputError as fault:
            return Changed(
                recovery.added_to(Outcome([fault.diagnostic])), refused=Overlay(tree, copies.edits)
            )
        changed = _commit(tree, copies, words, dry_run=dry_run)
    return replace(changed, outcome=recovery.added_to(changed.outcome))


def _commit(tree: Checkout, copies: Copies, words: str, *, dry_run: bool) -> Changed:
    if has_errors(copies.faults):
        return Changed(Outcome(in_order(copies.faults)))
    preview = ChangeSet(tree, copies.edits, saved=copies.unaccounted).preview()
    if has_errors(preview.diagnostics):
        return Changed(
            preview.commit(tree, dry_run=True), copies.moves(), refused=Overlay(tree, copies.edits)
        )
    before = _as_pinned(tree, copies.old_pins)
    programs = program_changes(before, preview.after)
    compiled = compile_source(before)
    review = None
    if not compiled.errors:
        review = compare(as_built(before, compiled), as_built(preview.after, preview.compiled)).review()
    outcome = preview.commit(tree, copies.faults, dry_run=dry_run, request=words)
    return Changed(outcome) if outcome.fails() else Changed(outcome, copies.moves(), programs, review)


def _as_pinned(tree: Tree, pins: Mapping[str, Pin]) -> Tree:
    """The tree without the hand edits of config.yaml that wait for a fetch, so that it compiles."""

    def follow_pins(packs: Any) -> None:
        for declaration in stale:
            key, pin = _key_of(packs, declaration.name), pins.get(declaration.name)
            if pin:
                editing.setting({"source": pin.source, "ref": pin.ref, "folder": pin.folder})(packs[key])
            else:
                del packs[key]

    with suppress(InputError):
        stale = [each for each in own_declarations(tree) if not each.is_met_by(pins.get(each.name, Pin()))]
        if stale:
            return Overlay(tree, _edit_packs(tree, follow_pins))
    return tree


def _require_free_folder(tree: Tree, name: str) -> None:
    """Until the first pack, `packs/` is a folder of the repository's own documents."""
    folder = paths.pack_folder(name)
    if not tree.kind(paths.PACKS_LOCK) and digests_of_copy(tree, name):
        message = f"{folder}/ holds files of this repository, where the pack's copy belongs"
        raise InputError(error("pack-conflict", Location(folder), message, "Move them to another folder."))


def _require_known(tree: Tree, name: str, names: Sequence[str]) -> None:
    if name not in names:
        at = load_config(tree, [])[1].get("packs", _AT)
        fix = suggest(name, names, "`instructc pack list` shows the packs.")
        raise InputError(error("unknown-pack", at, f"config.yaml names no pack `{name[:60]}`", fix))


def _key_of(packs: Mapping[Any, Any], name: str) -> Any:
    """The key as ruamel.yaml read it, which may be a number."""
    return next((key for key in packs if str(key) == name), name)


def _edit_packs(tree: Tree, change: Callable[[Any], object]) -> dict[str, Content]:
    """The edit of config.yaml that `change` makes to its `packs`."""

    def change_config(config: Any) -> None:
        packs = editing.mapping_at(config, "packs")
        change(packs)
        if not packs:
            del config[editing.key_in(config, "packs")]

    return {paths.CONFIG: editing.edited_config(tree, change_config)}
