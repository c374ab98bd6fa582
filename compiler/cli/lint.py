"""`lint` and `guard`: the checks of the instructions, and of the code against them."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

import click

from instructc.compiler.cli import printing
from instructc.compiler.cli.options import FOR_CI, TYPED_PATH, Invocation, command
from instructc.compiler.cli.terminal import echo, plain
from instructc.schemas.diagnostic import count, in_order
from instructc.schemas.outcome import Outcome
from instructc.schemas.repo import paths
from instructc.schemas.syntax.secrets import masked


@command("lint", "--strict", formats=FOR_CI)
@click.option("--fix", is_flag=True, help="Make the fixes that are certain.")
@click.option("--diff", "preview", is_flag=True, help="Show what --fix would change, and write nothing.")
@click.option(
    "--all",
    "everything",
    is_flag=True,
    help="Add the opt-in checks, missing paths that git has never seen, and the remarks of a build.",
)
def lint_command(run: Invocation, fix: bool, preview: bool, everything: bool) -> None:
    """Find what has gone stale in the instructions.

    It reads the source tree or, without one, the repository's instruction files.
    """
    from instructc.compiler.commands.lint import lint

    run.finish_if_in_pack(lints=True)
    outcome, diff = lint(run.workspace, fix=fix, preview=preview, everything=everything)
    summary = "No faults found."
    if outcome.fails(strict=True):
        summary = f"{printing.tally(outcome)} `instructc help CODE` explains a code."
    if preview:
        _finish_preview(run, outcome, diff)
    if any(change.path.startswith(paths.SOURCE) for change in outcome.changes):
        summary += " Run `instructc build` to update the outputs."
    run.finish(outcome, summary)


def _finish_preview(run: Invocation, outcome: Outcome, diff: str) -> NoReturn:
    """As text, the diff stands in place of the warnings. The exit status is that of a plain `lint`."""
    summary = "Nothing to fix."
    if outcome.changes:
        summary = f"{count(len(outcome.changes), 'file')} would change. Nothing was written."
    if outcome.fails(strict=True):
        summary = f"{printing.tally(outcome)} {summary}"
    shown = outcome
    if run.style == "text":
        for line in diff.split("\n") if diff else ():
            echo(plain(masked(line)))
        shown = Outcome([each for each in outcome.diagnostics if each.is_error or each.code == "git-failed"])
    run.show(shown, summary, more={"diff": masked(diff)})
    sys.exit(int(outcome.fails(strict=run.strict)))


@command("guard", formats=FOR_CI)
@click.argument("given", metavar="[PATH]...", nargs=-1, type=TYPED_PATH)
@click.option(
    "--diff", "base", metavar="BASE", help="Hold what has changed since this git revision to `enforce`."
)
@click.option("--all", "is_all", is_flag=True, help="Apply the rules' checks to every file.")
@click.option("--only-checks", is_flag=True, help="Apply `deny_text` and `run`, and not `deny_edit`.")
@click.option("--agent", metavar="NAME", default="", help="The agent that calls the hook.")
def guard_command(
    run: Invocation, given: Sequence[Path], base: str | None, is_all: bool, only_checks: bool, agent: str
) -> None:
    """Apply the rules' `enforce` with --diff or --all, or run as an agent's hook.

    PATH narrows that to some files or folders. As a hook it reads a tool call from standard input, and
    serves `enforce`, `inject` and `hooks`.
    """
    if base is None and not is_all:
        from instructc.compiler.hook.entry import hook

        if given or only_checks or sys.stdin.isatty():
            raise click.UsageError("give --diff or --all, or an agent's tool call on standard input")
        sys.exit(hook(str(run.start), agent))
    if base is not None and is_all:
        raise click.UsageError("give --diff or --all, not both")
    from instructc.compiler.commands.guard import has_checks, violations
    from instructc.compiler.pipeline import compile_source
    from instructc.compiler.workspace.checkout import Checkout
    from instructc.compiler.workspace.git.client import GitError

    tree = Checkout(run.workspace)
    compiled = compile_source(tree)
    if only_checks and not has_checks(compiled) and tree.git.is_repository and tree.git.is_shallow():
        base = "HEAD"  # With nothing to check, missing history is no fault.
    try:
        fork = "" if base is None else tree.git.base_of_change(base)
    except GitError as failure:
        raise click.BadParameter(plain(f"{failure}. {failure.diagnostic.fix}"), param_hint="--diff") from None
    only = [run.inside(path, "PATH") for path in given]
    found = dict.fromkeys(violations(tree, compiled, fork, only, only_checks=only_checks))
    outcome = Outcome([*compiled.errors, *in_order(found)])
    summary = printing.tally(outcome) if outcome.fails() else "No rule is broken."
    run.finish(outcome, summary)
