"""`guard`."""

import sys

import click

from instructc.compiler.cli import printing
from instructc.compiler.cli.options import FOR_CI, Invocation, command
from instructc.compiler.cli.terminal import plain
from instructc.schemas.diagnostic import in_order
from instructc.schemas.outcome import Outcome


@command("guard", formats=FOR_CI)
@click.option(
    "--diff", "base", metavar="BASE", help="Hold what has changed since this git revision to `enforce`."
)
@click.option("--all", "is_all", is_flag=True, help="Apply the rules' checks to every file.")
@click.option("--only-checks", is_flag=True, help="Apply `deny_text` and `run`, and not `deny_edit`.")
@click.option("--tracked", is_flag=True, help="Leave out the files that git does not track.")
@click.option("--agent", metavar="NAME", default="", help="The agent that calls the hook.")
def guard_command(
    run: Invocation, base: str | None, is_all: bool, only_checks: bool, tracked: bool, agent: str
) -> None:
    """Apply the rules' `enforce` with --diff or --all, or run as an agent's hook.

    As a hook it reads a tool call from standard input, and serves `enforce`, `inject` and `hooks`.
    """
    if base is None and not is_all:
        from instructc.compiler.hook.entry import hook

        if tracked or only_checks or sys.stdin.isatty():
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
    try:
        fork = "" if base is None else tree.git.base_of_change(base)
    except GitError as failure:
        if has_checks(compiled) or not (only_checks and tree.git.is_repository and tree.git.is_shallow):
            message = plain(f"{failure}. {failure.diagnostic.fix}")
            raise click.BadParameter(message, param_hint="--diff") from None
        fork = ""  # With nothing to check, missing history is no fault.
    found = violations(tree, compiled, fork, only_checks=only_checks, only_tracked=tracked)
    outcome = Outcome([*compiled.errors, *in_order({(d.path, d.line, d.message): d for d in found}.values())])
    summary = printing.tally(outcome) if outcome.fails() else "No rule is broken."
    run.finish(outcome, summary)
