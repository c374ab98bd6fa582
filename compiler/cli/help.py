"""`help`."""

import click

from instructc.compiler.cli.options import Place, in_repository
from instructc.compiler.cli.terminal import echo, echo_text, table
from instructc.schemas.catalogue.codes import catalogue_file, codes
from instructc.schemas.diagnostic import suggest


def _complete_code(context: click.Context, parameter: click.Parameter, start: str) -> list[str]:
    return [code for code in codes() if code.startswith(start)]


@click.command("help")
@click.argument("code", required=False, shell_complete=_complete_code)
@in_repository
def help_command(place: Place, code: str | None) -> None:
    """Explain a diagnostic's code or a command, or list the codes.

    `help curating` says how to split, type, scope and relate a source tree.
    """
    if code and code.lower() == "curating":
        echo_text(catalogue_file("curating.md"))
        return
    known = codes()
    if code is None:
        rows = [(entry.name, entry.summary) for entry in known.values()]
        echo(table([("Code", "Meaning"), *rows]))
        return
    if code.lower() in known:
        echo(known[code.lower()].explained())
        return
    usage = _command_help(code)
    if usage is None:
        fix = suggest(code, known, "`instructc help` lists them.")
        raise click.BadParameter(f"there is no code `{code}`. {fix}", param_hint="CODE")
    echo(usage)


def _command_help(name: str) -> str | None:
    """The `--help` text of the command of that name, if there is one."""
    context = click.get_current_context().find_root()
    if not isinstance(context.command, click.Group):
        return None
    command = context.command.get_command(context, name)
    if command is None:
        return None
    return command.get_help(click.Context(command, context, name))
