"""What agents would get from a source tree after a build, whether or not one has run."""

from collections.abc import Iterator
from contextlib import suppress
from typing import cast

from instructc.compiler.delivery.deliveries import Deliveries
from instructc.compiler.pipeline import Compiled
from instructc.compiler.workspace.ownership.lock import read_lock
from instructc.compiler.workspace.settings import entries
from instructc.schemas.diagnostic import InputError
from instructc.schemas.output import SettingsPatch
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content, Overlay, Tree
from instructc.targets.registry import READ_SERVER_FILES, SETTINGS_FILES, is_settings_path


def as_built(tree: Tree, compiled: Compiled | None) -> Deliveries:
    """As in a fresh clone, without the files that git ignores. `compiled` is None without a source tree."""
    compiled = compiled or Compiled([])
    lock = read_lock(tree)
    outputs = compiled.outputs
    files: dict[str, Content] = dict.fromkeys(path for path in lock.records if not is_settings_path(path))
    if compiled.project:
        in_place = compiled.project.source.in_place
        files = {path: None for path in files if path not in in_place.paths}
        files |= {path: in_place.base.read_leniently(path) for path in in_place.found}
    files |= {path: each.content for path, each in outputs.items() if not isinstance(each, SettingsPatch)}
    shared = Overlay(tree, dict.fromkeys(_private_files(Deliveries(tree, compiled))))
    for path in filter(is_settings_path, {*outputs, *lock.records}):
        patch = outputs.get(path)
        with suppress(InputError):  # The build reports a file that it cannot edit.
            if isinstance(patch, SettingsPatch) or path in lock.records:
                must_change, new = entries.merged(shared, path, cast(SettingsPatch | None, patch), lock)
                if must_change:
                    files[path] = new
    return Deliveries(Overlay(shared, files), compiled)


def _private_files(deliveries: Deliveries) -> Iterator[str]:
    """Those that a configured agent reads, and other checkouts lack."""
    tree = deliveries.tree
    found = {*SETTINGS_FILES, *READ_SERVER_FILES}
    for agent in deliveries.configured.values():
        found.update(load.path for load in deliveries.overview(agent).loads if not load.hop)
        found.update(path for path, _, _ in (agent.hooks.off_switches if agent.hooks else ()))
    for path in sorted(found):
        if tree.kind(path) and (tree.is_private(path) or ".local." in paths.name(path)):
            yield path
