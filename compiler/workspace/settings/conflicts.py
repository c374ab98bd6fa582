"""Mends a settings file that a merge has left with conflicts, if they are only about our entries."""

from instructc.compiler.workspace.ownership.lock import Lock, format_lock, read_lock
from instructc.compiler.workspace.settings import entries
from instructc.compiler.workspace.settings.comments import comments_of
from instructc.schemas.diagnostic import InputError
from instructc.schemas.output import SettingsPatch
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Overlay, Tree, Verbatim
from instructc.schemas.syntax.editing import exact_text, in_place_of
from instructc.schemas.syntax.text import conflict_sides


def one_side(tree: Tree, path: str, patch: SettingsPatch | None, lock: Lock) -> Verbatim | None:
    """The file as one branch has it, from which a build can go on. None if a person must choose."""
    if tree.kind(path) != "file" or b"<<<<<<<" not in tree.read_bytes(path):
        return None
    sides = [in_place_of(tree, path, side) for side in conflict_sides(exact_text(tree, path))]
    try:
        first, second = (_owners_part(Overlay(tree, {path: side}), path, patch, lock) for side in sides)
    except InputError:
        return None
    return sides[0] if sides[0] != sides[1] and first == second else None


def _owners_part(tree: Tree, path: str, patch: SettingsPatch | None, lock: Lock) -> object:
    """The values and comments that are left when our entries are taken out. Raises InputError."""
    locks = lock.text
    if patch:
        entries.claimed(tree, patch, lock)  # Refuses a server of the owner's that has a name of ours.
        locks += format_lock([patch])
    must_change, rest = entries.merged(tree, path, None, read_lock(Overlay(None, {paths.LOCK: locks})))
    editor = entries.open_settings(Overlay(tree, {path: rest}) if must_change else tree, path)
    values = {key: value for key, value in (editor.get(()) or {}).items() if value not in ({}, [])}
    return values, comments_of(path, editor.text)
