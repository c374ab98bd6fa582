"""The folders below the root in which people start an agent, and where it must find the hook too."""

from collections.abc import Sequence

from instructc.schemas.config import Config
from instructc.schemas.diagnostic import Diagnostic, Location, error
from instructc.schemas.document import Document
from instructc.schemas.kinds import LIVE
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.targets.registry import is_agents_folder

MANIFESTS = {
    *("package.json", "deno.json", "pyproject.toml", "setup.py", "Cargo.toml", "go.mod", "composer.json"),
    *("pom.xml", "build.gradle", "build.gradle.kts", "Gemfile", "mix.exs", "pubspec.yaml", "Package.swift"),
}


def start_folders(
    tree: Tree, config: Config, at: Location, documents: Sequence[Document], faults: list[Diagnostic]
) -> tuple[str, ...]:
    """Those of the config, or else each folder with a package manifest in which some scope lies."""
    live = [each for each in documents if each.status in LIVE]
    holds_agents = config.enforce == "everywhere" and any(each.meta.enforce for each in live)
    if tree.home or not (holds_agents or config.inject or config.hooks):
        return ()
    if config.start_folders is None:
        bases = {glob.base for each in live if not each.is_record for glob in each.scope.include}
        folders = sorted({folder for base in bases for folder in paths.chain(base)})
        return tuple(each for each in folders if _is_package(tree, each) and _is_ours_to_write(tree, each))
    listed = sorted(set(map(paths.join, config.start_folders)) - {""})
    for folder in listed:
        if not _is_ours_to_write(tree, folder):
            message = f"`{folder}` of `start_folders` is no folder of this repository"
            faults.append(error("invalid-value", at, message, "Correct its path."))
            return ()
    return tuple(listed)


def _is_package(tree: Tree, folder: str) -> bool:
    if not folder or tree.kind(folder) != "folder":
        return False
    return any(name in MANIFESTS or name.endswith(".csproj") for name in tree.entries(folder))


def _is_ours_to_write(tree: Tree, folder: str) -> bool:
    if paths.escapes(folder) or is_agents_folder(folder) or tree.is_ignored(folder, is_folder=True):
        return False
    return all(
        tree.kind(each) == "folder" and not tree.is_repository(each) for each in paths.chain(folder)[1:]
    )
