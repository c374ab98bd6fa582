"""The folders below the root in which people start an agent, and where it must find the hook too."""

from collections.abc import Iterator

from instructc.compiler.graph.project import Project
from instructc.compiler.plan.plan import Plan
from instructc.schemas.diagnostic import Diagnostic, error
from instructc.schemas.output import LinkOutput, Output
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Symlink, Tree
from instructc.targets.agent import Agent
from instructc.targets.emitters import HookNeeds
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


def package_outputs(plan: Plan, agent: Agent, folder: str, needs: HookNeeds) -> Iterator[Output]:
    """What an agent needs in one start folder. Whatever a person has put in the way stays."""
    assert agent.hooks
    source = plan.project.source
    outputs = list(agent.hooks.in_package(folder, needs))
    link = agent.hooks.root_link.format(folder=folder)
    target = paths.relative(paths.AGENTS_MD, paths.parent(link))
    if (
        link
        and link not in plan.files
        and _imports_the_root(plan, agent)
        and _is_free(source.tree, link, target)
    ):
        outputs.append(LinkOutput(link, Symlink(target, is_optional=True)))
    for output in outputs:
        if source.tree.kind(paths.parent(output.path)) in (None, "folder") and not source.skipped.matches(
            output.path
        ):
            yield output


def _imports_the_root(plan: Plan, agent: Agent) -> bool:
    """Only then is a link the same file that it loads at the root, and no second copy."""
    in_place = plan.project.source.in_place
    name = agent.entries.name if agent.entries else ""
    if name not in in_place.paths:
        return paths.AGENTS_MD in plan.files or paths.AGENTS_MD in in_place.paths
    mentions = agent.reader.mentions(in_place.base.read_leniently(name))
    return any(paths.join(written) == paths.AGENTS_MD for _, written in mentions)


def _is_free(tree: Tree, link: str, target: str) -> bool:
    if tree.kind(link) == "link":
        return tree.link_target(link) == target
    return not tree.kind(link) or tree.read_leniently(link).strip() == target
