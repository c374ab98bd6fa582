"""Where each file of the source tree goes."""

from collections.abc import Iterator, Mapping

from instructc.compiler.edit.moves import Relocation
from instructc.compiler.edit.origin import FOLDERS
from instructc.compiler.plan.consumed_folders import is_claimed
from instructc.compiler.workspace.disk.obstacles import folded
from instructc.schemas.diagnostic import Diagnostic, InputError, Location, error, warning
from instructc.schemas.output import MarkdownOutput, Output
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.targets.registry import is_entry_path


def out_of_source_tree(tree: Tree, outputs: Mapping[str, Output]) -> Relocation:
    """The move of all but the files that only instructc reads. Raises InputError."""
    folder, files = _free_folder(tree), {}
    for path in tree.walk(paths.SOURCE, everything=True):
        if tree.kind(path) == "special":
            message = "this is no regular file, so it cannot be moved"
            raise InputError(error("unreadable-file", Location(path), message, "Remove it."))
        is_compiled = path in outputs and not isinstance(outputs[path], MarkdownOutput)
        if paths.within(path, paths.BACKUPS):
            files[path] = paths.join(folder, paths.EJECTED_BACKUPS, paths.relative(path, paths.BACKUPS))
        elif not (is_compiled or path == paths.LOCK or paths.within(path, paths.STATE)):
            files[path] = paths.join(folder, _plain_name(tree, path))
    if list(files) == [paths.CONFIG] and "#" not in tree.read_leniently(paths.CONFIG):
        files = {}  # With no document and no comment, there is nothing of a person's to keep.
    return Relocation(paths.SOURCE, folder, files)


def visibility_changes(before: Tree, after: Tree, relocation: Relocation) -> Iterator[Diagnostic]:
    """A warning for each file that git would begin to see, or stop seeing."""
    for old, new in relocation.files.items():
        was_ignored = before.is_ignored(old)
        if paths.within(old, paths.BACKUPS) or was_ignored == after.is_ignored(new):
            continue
        if was_ignored:
            message = f".gitignore hid {old}, and does not hide {new}"
            yield warning("moved-file", Location(new), message, "Ignore it before you commit.")
        else:
            message = f".gitignore hides {new}, so other checkouts will miss it"
            yield warning("ignored-output", Location(new), message, "Add an exception to .gitignore.")


def _plain_name(tree: Tree, path: str) -> str:
    """A file's path inside the new folder."""
    inner = paths.relative(path, paths.SOURCE)
    if paths.within(path, paths.GENERATED):
        # From now on people edit these pages, so the folder's name would mislead.
        shorter = paths.relative(path, paths.GENERATED)
        top, _, _ = shorter.partition("/")
        if top not in tree.entries(paths.SOURCE):
            inner = shorter
    if is_entry_path(inner):  # An agent would load it as its folder's instructions.
        return f"{paths.stem(inner)}.source.md"
    return inner


def _free_folder(tree: Tree) -> str:
    """The first choice that is free: if possible, one that git sees and no site publishes."""
    free = [folder for folder in FOLDERS if _is_free(tree, folder)]
    if not free:
        message = f"the source tree must move to {FOLDERS[0]}, which is taken"
        raise InputError(error("blocked-output", Location(FOLDERS[0]), message, "Move this away."))
    visible = [
        folder
        for folder in free
        if not tree.is_ignored(folder, is_folder=True) and not is_claimed(tree, folder)
    ]
    return (visible or free)[0]


def _is_free(tree: Tree, folder: str) -> bool:
    """In any letter case. A run that was undone leaves empty folders, which are free."""
    for step in filter(None, paths.chain(folder)):
        is_taken = folded(paths.name(step)) in map(folded, tree.entries(paths.parent(step)))
        if tree.is_repository(step) or (is_taken and tree.kind(step) != "folder"):
            return False
    return not any(tree.walk(folder, everything=True))
