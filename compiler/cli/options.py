"""What all commands share: their common options, where they run, and how they end."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import partial, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

import click

from instructc.compiler.cli import printing
from instructc.compiler.cli.terminal import echo, echo_json, plain
from instructc.compiler.workspace.disk.tree import DiskTree
from instructc.compiler.workspace.git.client import UnknownRevisionError
from instructc.compiler.workspace.roots import find_root, root_notice
from instructc.compiler.workspace.workspace import Workspace
from instructc.schemas.diagnostic import Diagnostic, InputError, suggest
from instructc.schemas.outcome import Outcome
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree

if TYPE_CHECKING:
    from instructc.compiler.graph.project import Project
    from instructc.compiler.pipeline import Compiled
    from instructc.compiler.workspace.home.places import HomeWorkspace

TYPED_PATH = click.Path(path_type=Path)
choice = partial(click.Choice, case_sensitive=False)
FOR_CI = ("text", "json", "github", "sarif")
_FLAGS = {
    "--dry-run": "Show what would change, and write nothing.",
    "--strict": "Fail on warnings too.",
    "--global": "Work on your own source tree, ~/.config/instructc, and the agents' user-level files.",
}

directory_option = click.option(
    "-C",
    "directory",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="Run as if started in DIR.",
)


class Invocation(NamedTuple):
    """One run of a command: where it works, and its common options."""

    root: Path
    start: Path
    """Where the command was started."""
    home: "HomeWorkspace | None"
    style: str
    dry_run: bool
    strict: bool

    @property
    def workspace(self) -> Workspace:
        return self.home or Workspace(self.root)

    def show(
        self,
        outcome: Outcome,
        summary: str = "",
        *,
        more: Mapping[str, object] = {},
        quoted: Tree | None = None,
        shows_budgets: bool = False,
    ) -> None:
        """Prints the outcome. `more` adds fields to the JSON. Excerpts come from `quoted`, else the disk."""
        if self.home:
            from instructc.compiler.cli.personal import in_persons_terms

            outcome = in_persons_terms(self.home, outcome)
        if self.style == "json":
            echo_json({**printing.as_json(outcome), **more})
        elif self.style == "sarif":
            from instructc.compiler.cli.ci import sarif

            echo_json(sarif(self.root, outcome))
        elif self.style == "github":
            from instructc.compiler.cli.ci import to_github

            to_github(self.root, outcome, summary)
        else:
            tree = quoted or DiskTree(self.workspace)
            echo(
                printing.as_text(tree, outcome, summary, shows_budgets=shows_budgets, lists_all=self.dry_run)
            )

    def finish(self, outcome: Outcome, summary: str = "", **options: Any) -> NoReturn:
        """Prints the outcome as `show` does, and exits with its status."""
        self.show(outcome, summary, **options)
        sys.exit(int(outcome.fails(strict=self.strict)))

    def finish_write(self, outcome: Outcome, *paragraphs: str, **options: Any) -> NoReturn:
        """As `finish`, for a command that writes. The paragraphs follow the count of its changes."""
        summary = printing.write_summary(outcome, dry_run=self.dry_run)
        self.finish(outcome, "\n\n".join([summary, *paragraphs]), **options)

    def show_aside(self, outcome: Outcome) -> None:
        """Prints any diagnostics on standard error, for a command whose output is a page of its own."""
        if outcome.diagnostics:
            echo(printing.as_text(DiskTree(self.workspace), outcome), err=True)

    def read(self) -> tuple["Compiled", "Project"]:
        """Compiles the source tree or, without one, reads the files where they stand. Raises InputError."""
        from instructc.compiler.pipeline import Compiled, compile_source, load_project
        from instructc.compiler.source.before_init import as_if_set_up
        from instructc.compiler.workspace.checkout import Checkout

        if not os.path.lexists(self.workspace.locate(paths.SOURCE)):
            faults: list[Diagnostic] = []
            project = load_project(as_if_set_up(Checkout(self.workspace)), faults)
            if project.source.documents:
                return Compiled(faults, project), project
        compiled = compile_source(Checkout(self.workspace))
        return compiled, compiled.readable_project()

    def finish_if_in_pack(self, *, lints: bool) -> None:
        """`check` or `lint` for a pack's author, if the command runs in a pack whose tree is at its top."""
        sources = self.root / paths.SOURCE
        if self.home or self.start.is_relative_to(sources):
            return
        folders = [self.start, self.root]
        if os.path.lexists(sources):  # Below a source tree, only a config.yaml of its own marks a pack.
            if self.start == self.root or not os.path.isfile(self.start / paths.name(paths.CONFIG)):
                return
            folders = [self.start]
        from instructc.compiler.commands.pack.authoring import examine, is_pack

        for folder in filter(is_pack, folders):
            outcome = examine(folder, lints=lints)
            summary = (
                printing.tally(outcome) if outcome.fails(strict=True) else "No faults found in this pack."
            )
            self._replace(root=folder).finish(outcome, summary)

    def inside(self, path: Path, hint: str) -> str:
        """A path that the user typed, from the root. It need not exist."""
        whole = Path(os.path.realpath(self.start / path))
        if not whole.is_relative_to(self.root):
            raise click.BadParameter(f"{path} is outside the repository {self.root}", param_hint=hint)
        return paths.join(whole.relative_to(self.root).as_posix())

    def file(self, path: Path) -> str:
        """The file that a typed path names, from the root. A folder stands for a file in it."""
        inner = self.inside(path, "PATH")
        return paths.child(inner, "*") if os.path.isdir(self.root / inner) else inner


def command(
    name: str, *flags: str, formats: Sequence[str] = ("text", "json"), group: click.Group | None = None
) -> Callable[[Callable[..., None]], click.Command]:
    """Makes a command with `-C`, `--format` and some of `_FLAGS`. Its function gets an Invocation first."""

    def decorate(function: Callable[..., None]) -> click.Command:
        @click.command(name)
        @wraps(function)
        def call(**options: Any) -> None:
            run = _invocation(options)
            if not run.home and run.root != run.start and run.style == "text":
                echo(root_notice(run.root), err=True)
            try:
                function(run, **options)
            except UnknownRevisionError as fault:
                raise click.UsageError(plain(f"{fault}. {fault.diagnostic.fix}")) from None
            except InputError as fault:
                run.finish(Outcome([fault.diagnostic]))

        call.params += [click.Option([flag], is_flag=True, help=_FLAGS[flag]) for flag in flags]
        if formats:
            help = f"The form of the output. Default: {formats[0]}."
            click.option("--format", "style", type=choice(formats), default=formats[0], help=help)(call)
        if group:
            group.add_command(call)
        return directory_option(call)

    return decorate


def _invocation(options: dict[str, Any]) -> Invocation:
    """Takes the common options out of a command's."""
    start = (options.pop("directory") or click.get_current_context().obj or Path()).resolve()
    home = None
    if options.pop("global", False):
        from instructc.compiler.workspace.home.places import HomeWorkspace

        home = HomeWorkspace()
    root, style = Path(home.root if home else find_root(start)), options.pop("style", "")
    return Invocation(root, start, home, style, options.pop("dry_run", False), options.pop("strict", False))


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
