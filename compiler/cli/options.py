"""The options that commands share."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, NamedTuple

import click

from instructc.compiler.disk.tree import find_root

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


class Place(NamedTuple):
    root: Path
    start: Path
    """Where the command was started."""


def format_option(*others: str) -> Decorator:
    choices = click.Choice(["text", "json", *others], case_sensitive=False)
    return click.option("--format", "style", type=choices, default="text", help="The form of the output.")


def in_repository(command: Callable[..., None]) -> Callable[..., None]:
    """Adds `-C`, passes the place as the first argument, and reports bad input."""

    @directory_option
    @wraps(command)
    def run(directory: Path | None, **options: Any) -> None:
        from instructc.compiler.cli.report import finish
        from instructc.schemas.diagnostic import InputError
        from instructc.schemas.outcome import Outcome

        start = (directory or click.get_current_context().obj or Path()).resolve()
        place = Place(find_root(start), start)
        try:
            command(place, **options)
        except InputError as fault:
            finish(place.root, Outcome([fault.diagnostic]), options.get("style", "text"))

    return run
