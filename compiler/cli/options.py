"""The options that commands share."""

import os
from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from instructc.compiler.cli.terminal import echo
from instructc.compiler.workspace.roots import find_root, root_notice
from instructc.compiler.workspace.workspace import Workspace
from instructc.schemas.diagnostic import Diagnostic, InputError, suggest
from instructc.schemas.repo import paths

if TYPE_CHECKING:
    from instructc.compiler.graph.project import Project
    from instructc.compiler.pipeline import Compiled
    from instructc.compiler.workspace.home.places import HomeWorkspace

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

directory_option = click.option(
    "-C",
    "directory",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="Run as if started in DIR.",
)
dry_run_option = click.option("--dry-run", is_flag=True, help="Show what would change, and write nothing.")
strict_option = click.option("--strict", is_flag=True, help="Fail on warnings too.")


_HOME = "instructc.home"


def _use_home(context: click.Context, option: click.Parameter, is_given: bool) -> None:
    if is_given:
        from instructc.compiler.workspace.home.places import HomeWorkspace

        context.meta[_HOME] = HomeWorkspace()


global_option = click.option(
    "--global",
    is_flag=True,
    expose_value=False,
    callback=_use_home,
    help="Work on your own source tree, ~/.config/instructc, and the agents' user-level files.",
)


def active_home() -> "HomeWorkspace | None":
    """The workspace of the running command, if it was given `--global`."""
    context = click.get_current_context(silent=True)
    return context.meta.get(_HOME) if context else None


class Place(NamedTuple):
    """Where a command runs."""

    root: Path
    start: Path
    """Where the command was started."""

    @property
    def workspace(self) -> Workspace:
        return active_home() or Workspace(self.root)

    def compile(self) -> tuple["Compiled", "Project"]:
        """Compiles the source tree. Raises InputError if the source tree cannot be read at all."""
        from instructc.compiler.pipeline import compile_source
        from instructc.compiler.workspace.checkout import Checkout

        compiled = compile_source(Checkout(self.workspace))
        return compiled, compiled.readable_project()

    def read(self) -> tuple["Compiled", "Project"]:
        """As `compile`. Without a source tree, it reads instruction files and records where they stand."""
        if os.path.lexists(self.workspace.locate(paths.SOURCE)):
            return self.compile()
        from instructc.compiler.pipeline import Compiled, load_project
        from instructc.compiler.source.before_init import as_if_set_up
        from instructc.compiler.workspace.checkout import Checkout

        faults: list[Diagnostic] = []
        project = load_project(as_if_set_up(Checkout(self.workspace)), faults)
        return (Compiled(faults, project), project) if project.source.documents else self.compile()

    def pack_folder(self) -> Path | None:
        """Where a pack has its source tree at its top, if the command runs in one."""
        sources = self.root / paths.SOURCE
        if active_home() or self.start.is_relative_to(sources):
            return None
        folders = [self.start, self.root]
        if os.path.lexists(sources):  # Below a source tree, only a config.yaml of its own marks a pack.
            if self.start == self.root or not os.path.isfile(self.start / paths.name(paths.CONFIG)):
                return None
            folders = [self.start]
        from instructc.compiler.commands.pack.authoring import is_pack

        return next(filter(is_pack, folders), None)

    def inside(self, path: Path, hint: str) -> str:
        """A path that the user typed, from the root. It need not exist."""
        whole = Path(os.path.realpath(self.start / path))
        if not whole.is_relative_to(self.root):
            raise click.BadParameter(f"{path} is outside the repository {self.root}", param_hint=hint)
        return paths.join(whole.relative_to(self.root).as_posix())

    def file(self, path: Path) -> str:
        """The file that a typed path names, from the root. A folder stands for a file in it."""
        inner = self.inside(path, "PATH")
        if os.path.isdir(self.root / inner):
            return paths.child(inner, "*")
        return inner


def complete_id(context: click.Context, parameter: click.Parameter, start: str) -> list[str]:
    """The shell's completions for the id of a document."""
    from instructc.compiler.source.loading import load_source
    from instructc.compiler.workspace.checkout import Checkout

    directory = context.params.get("directory") or context.find_root().params.get("directory") or Path()
    try:
        ids = load_source(Checkout(Workspace(find_root(directory))), []).ids.exact
    except InputError:
        return []
    return [id for id in ids if f"/{start}" in f"/{id}"]


def agent_names(context: click.Context, option: click.Parameter, values: Sequence[str]) -> list[str]:
    """The callback of an option that may be repeated, or hold a comma-joined list."""
    if not values:
        return []
    from instructc.targets.registry import AGENTS

    names = " ".join(values).lower().replace(",", " ").split() or [""]
    for name in names:
        if name not in AGENTS:
            raise click.BadParameter(f"unknown agent `{name}`. {suggest(name, AGENTS)}")
    return list(dict.fromkeys(names))


def format_option(*others: str) -> Decorator:
    choices = click.Choice(["text", "json", *others], case_sensitive=False)
    return click.option("--format", "style", type=choices, default="text", help="The form of the output.")


def in_repository(command: Callable[..., None]) -> Callable[..., None]:
    """Adds `-C`, passes the place as the first argument, and reports bad input."""

    @directory_option
    @wraps(command)
    def run(directory: Path | None, **options: Any) -> None:
        from instructc.compiler.cli.printing import finish
        from instructc.schemas.outcome import Outcome

        start = (directory or click.get_current_context().obj or Path()).resolve()
        home = active_home()
        place = Place(Path(home.root if home else find_root(start)), start)
        if not home and place.root != start and options.get("style") == "text":
            echo(root_notice(place.root), err=True)
        try:
            command(place, **options)
        except InputError as fault:
            finish(place.root, Outcome([fault.diagnostic]), options.get("style", "text"))

    return run
