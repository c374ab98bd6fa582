"""The folders below the root in which people start an agent, and where it must find the hook too."""

from instructc.compiler.graph.project import Project
from instructc.compiler.plan.plan import Plan
from instructc.schemas.diagnostic import Diagnostic, error
from instructc.schemas.output import LinkOutput, Output
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.targets.registry import is_agents_folder

_MANIFESTS = {
    *("package.json", "deno.json", "pyproject.toml", "setup.py", "Cargo.toml", "go.mod", "composer.json"),
    *("pom.xml", "build.gradle", "build.gradle.kts", "Gemfile", "mix.exs", "pubspec.yaml", "Package.swift"),
}


def start_folders(project: Project, faults: list[Diagnostic]) -> list[str]:
    """Those of the config, or else each folder with a package manifest in which some scope lies."""
    source = project.source
    tree = source.tree
    if source.config.start_folders is None:
        bases = {glob.base for each in project.live.values() for glob in each.scope.include}
        folders = {folder for base in bases for folder in paths.chain(base)}
        return sorted(each for each in folders if _is_package(tree, each) and _is_ours_to_write(tree, each))
    listed = sorted(set(map(paths.join, source.config.start_folders)) - {""})
    for folder in listed:
        if not _is_ours_to_write(tree, folder):
            message = f"`{folder}` of `start_folders` is no folder of this repository"
            faults.append(
                error("invalid-value", source.config_at["start_folders"], message, "Correct its path.")
            )
            return []
    return listed


def _is_package(tree: Tree, folder: str) -> bool:
    if not folder or tree.kind(folder) != "folder":
        return False
    return any(name in _MANIFESTS or name.endswith(".csproj") for name in tree.entries(folder))


def _is_ours_to_write(tree: Tree, folder: str) -> bool:
    if paths.escapes(folder) or is_agents_folder(folder) or tree.is_ignored(folder, is_folder=True):
        return False
    return all(
        tree.kind(each) == "folder" and not tree.is_repository(each) for each in paths.chain(folder)[1:]
    )


def has_room(plan: Plan, output: Output) -> bool:
    """Whether a start folder can take this output. What a person has put in a link's place stays."""
    source = plan.project.source
    tree = source.tree
    if tree.kind(paths.parent(output.path)) not in (None, "folder") or source.skipped.matches(output.path):
        return False
    if not isinstance(output, LinkOutput):
        return True
    if paths.join(paths.parent(output.path), output.content.target) not in (
        *plan.files,
        *source.in_place.paths,
    ):
        return False
    if tree.kind(output.path) == "link":
        return tree.link_target(output.path) == output.content.target
    return not tree.kind(output.path) or tree.read_leniently(output.path).strip() == output.content.target
