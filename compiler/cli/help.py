"""`help`."""

import click

from instructc.compiler.cli.options import Invocation, command
from instructc.compiler.cli.terminal import echo, echo_text, table
from instructc.schemas.catalogue.codes import catalogue_file, codes
from instructc.schemas.diagnostic import suggest


def _complete_code(context: click.Context, parameter: click.Parameter, start: str) -> list[str]:
    return [code for code in codes() if code.startswith(start)]


@command("help", formats=())
@click.argument("code", required=False, shell_complete=_complete_code)
def help_command(run: Invocation, code: str | None) -> None:
    """Explain a diagnostic's code or a command, or list the codes.

    `help curating` says how to split, type, scope and relate a source tree.
    """
    known, top = codes(), click.get_current_context().find_root()
    assert isinstance(top.command, click.Group)
    if code is None:
        echo(table([("Code", "Meaning"), *((entry.name, entry.summary) for entry in known.values())]))
    elif code.lower() == "curating":
        echo_text(catalogue_file("curating.md"))
    elif code.lower() in known:
        echo(known[code.lower()].explained())
    elif named := top.command.get_command(top, code):
        echo(named.get_help(click.Context(named, top, code)))
    else:
        fix = suggest(code, known, "`instructc help` lists them.")
        raise click.BadParameter(f"there is no code `{code}`. {fix}", param_hint="CODE")
