"""The command line. A command imports what it needs when it runs: imports are most of a build's time."""

import io
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from instructc import __version__
from instructc.compiler.cli.options import directory_option

_COMMANDS = {
    "init": "adopt",
    "build": "build",
    "check": "build",
    "diff": "diff",
    "absorb": "adopt",
    "slim": "slim",
    "eject": "adopt",
    "pack": "pack",
    "explain": "explain",
    "lint": "lint",
    "affected": "affected",
    "confirm": "edit",
    "help": "help",
    "new": "edit",
    "supersede": "edit",
    "mv": "edit",
    "list": "documents",
    "show": "documents",
    "graph": "documents",
    "report": "documents",
    "guard": "guard",
    "memory": "edit",
    "mcp": "documents",
}
"""Each command, and the module that defines it."""


class _LazyGroup(click.Group):
    """A group that imports a command's module only when the command is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module = import_module(f"{__package__}.{_COMMANDS[cmd_name]}")
        command: click.Command = getattr(module, f"{cmd_name}_command")
        return command

    def main(self, *args: Any, **keywords: Any) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")
        return super().main(*args, **keywords)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="instructc", message="%(prog)s %(version)s")
@directory_option
@click.pass_context
def main(context: click.Context, directory: Path | None) -> None:
    """Compile .instructions/ into the instruction files of every coding agent."""
    context.obj = directory
