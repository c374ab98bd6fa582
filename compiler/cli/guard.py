"""`guard`."""

import sys

import click

from instructc.compiler.cli import printing
from instructc.compiler.cli.options import Place, format_option, in_repository
from instructc.compiler.cli.terminal import plain
from instructc.schemas.outcome import Outcome


@click.command("guard")
@click.option(
    "--diff", "base", metavar="BASE", help="Fail if a denied path has changed since this git revision."
)
@click.option("--agent", metavar="NAME", default="", help="The agent that calls the hook.")
@format_option()
@in_repository
def guard_command(place: Place, base: str | None, agent: str, style: str) -> None:
    """Run as an agent's hook, or check denied paths with --diff.

    As a hook it reads a tool call from standard input, and serves `enforce`, `inject` and `hooks`.
    """
    if base is None:
        from instructc.compiler.hook.entry import hook

        if sys.stdin.isatty():
            raise click.UsageError("without --diff, this reads an agent's tool call from standard input")
        sys.exit(hook(str(place.start), agent))
    from instructc.compiler.commands.guard_diff import denied
    from instructc.compiler.workspace.git.client import Git, GitError

    git = Git(place.root)
    try:
        fork = git.fork_point(base)
    except GitError as failure:
        raise click.BadParameter(plain(f"{failure}. {failure.diagnostic.fix}"), param_hint="--diff") from None
    if not fork:
        message = f"git finds no commit that `{base}` shares with HEAD. Fetch more history."
        raise click.BadParameter(message, param_hint="--diff")
    compiled, _ = place.compile()
    outcome = Outcome([*compiled.errors, *denied(git, compiled, fork)])
    summary = "No denied path has changed."
    if outcome.fails():
        summary = printing.tally(outcome)
    printing.finish(place.root, outcome, style, summary=summary)
