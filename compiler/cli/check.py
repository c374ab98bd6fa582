"""`check`."""

import click

from instructc.compiler.cli import printing
from instructc.compiler.cli.options import Place, format_option, global_option, in_repository, strict_option
from instructc.compiler.cli.terminal import progress


@click.command("check")
@strict_option
@click.option("--tracked", is_flag=True, help="Also fail if git does not track a file that a clone needs.")
@format_option("github", "sarif")
@global_option
@in_repository
def check_command(place: Place, strict: bool, tracked: bool, style: str) -> None:
    """Fail if a build would change anything."""
    from instructc.compiler.workspace.checking import check

    pack = place.pack_folder()
    if pack:
        from instructc.compiler.cli.pack import finish_in_pack

        finish_in_pack(pack, style, strict=strict, lints=False)
    with progress("Checking"):
        outcome = check(place.workspace, tracked=tracked)
    summary = "All outputs are current."
    if outcome.fails(strict=strict):
        summary = printing.tally(outcome)
    printing.finish(place.root, outcome, style, strict=strict, summary=summary, shows_budgets=False)
