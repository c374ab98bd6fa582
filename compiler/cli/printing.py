"""Prints an outcome, as text or as JSON."""

import re
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Any, NoReturn

import click

from instructc.compiler.cli import ci
from instructc.compiler.cli.options import active_home
from instructc.compiler.cli.terminal import echo, echo_json, plain, table
from instructc.compiler.workspace.disk.tree import DiskTree
from instructc.compiler.workspace.workspace import Workspace
from instructc.schemas.diagnostic import Diagnostic, InputError, Location, count
from instructc.schemas.outcome import Outcome, Touched, Usage
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.secrets import masked

_COLOURS = {
    "error": "red",
    "warning": "yellow",
    "info": "cyan",
    "created": "green",
    "updated": "yellow",
    "removed": "red",
}
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "blue"}
_MOST_REMARKS = 40
_MOST_REMARK_FIXES = 5
_MOST_CHANGES = 30
_MOST_DIFF_LINES = 40
_WIDTH = 160
_URL_WITH_USER_OR_QUERY = r"(?i)https?://\S*[@?]"


def finish(root: Path, outcome: Outcome, style: str, *, strict: bool = False, **options: Any) -> NoReturn:
    """Prints the outcome as `show` does, and exits with its status."""
    show(root, outcome, style, **options)
    sys.exit(int(outcome.fails(strict=strict)))


def show(
    root: Path,
    outcome: Outcome,
    style: str,
    *,
    summary: str = "",
    shows_budgets: bool = True,
    lists_all: bool = False,
    more: Mapping[str, object] | None = None,
    tree: Tree | None = None,
) -> None:
    """Prints the outcome in a style. `more` adds fields to the JSON; `tree` is quoted, not the disk."""
    home = active_home()
    if home:
        from instructc.compiler.cli.personal import in_persons_terms

        outcome = in_persons_terms(home, outcome)
    if style == "json":
        echo_json({**as_json(outcome), **(more or {})})
    elif style == "sarif":
        echo_json(ci.sarif(root, outcome))
    elif style == "github":
        ci.to_github(root, outcome, summary)
    else:
        echo(as_text(root, outcome, summary, shows_budgets=shows_budgets, lists_all=lists_all, tree=tree))


def as_json(outcome: Outcome) -> dict[str, object]:
    return {
        "diagnostics": [_diagnostic_as_json(diagnostic) for diagnostic in outcome.diagnostics],
        "changes": [change._asdict() for change in outcome.changes],
        "budgets": [usage._asdict() for usage in outcome.budgets],
    }


def _diagnostic_as_json(diagnostic: Diagnostic) -> dict[str, object]:
    return {**vars(diagnostic), "related": [at._asdict() for at in diagnostic.related]}


def as_text(
    root: Path,
    outcome: Outcome,
    summary: str,
    *,
    shows_budgets: bool = True,
    lists_all: bool = False,
    tree: Tree | None = None,
) -> str:
    tree = tree or DiskTree(active_home() or Workspace(root))
    paragraphs = list(diagnostics_text(tree, outcome.diagnostics))
    lines = list(_changes(outcome.changes, lists_all=lists_all))
    if summary:
        lines.append(summary)
    if lines:
        paragraphs.append("\n".join(lines))
    if shows_budgets and outcome.budgets:
        paragraphs.append(_budget_table(outcome.budgets))
    return "\n\n".join(paragraphs)


def tally(outcome: Outcome) -> str:
    """The sentence that counts the errors and warnings."""
    totals = Counter(diagnostic.severity for diagnostic in outcome.diagnostics)
    counts = [count(totals[severity], severity) for severity in ("error", "warning") if totals[severity]]
    return f"Found {' and '.join(counts)}."


def write_summary(outcome: Outcome, *, dry_run: bool) -> str:
    """The last line of a command that writes files."""
    if outcome.fails():
        was_interrupted = any(diagnostic.code == "write-failed" for diagnostic in outcome.diagnostics)
        if was_interrupted:
            return tally(outcome)
        return f"{tally(outcome)} Nothing was written."
    if not outcome.changes:
        return "Nothing to do: all outputs are current."
    files = count(len(outcome.changes), "file")
    if dry_run:
        return f"{files} would change. Nothing was written."
    return f"{files} changed."


def diagnostics_text(tree: Tree, diagnostics: Sequence[Diagnostic]) -> Iterator[str]:
    """The paragraphs to print: one for the remarks of each code, then one for each warning and error."""
    remarks = [diagnostic for diagnostic in diagnostics if diagnostic.severity == "info"]
    by_code = attrgetter("code")
    for _, group in groupby(sorted(remarks, key=by_code), key=by_code):
        yield "\n".join(_remarks(list(group)))
    unquotable = {each.path for each in diagnostics if each.code == "server-credential"}
    for diagnostic in diagnostics:
        if diagnostic.severity != "info":
            yield "\n".join(_in_full(tree, diagnostic, unquotable))


def _lists_servers(path: str) -> bool:
    """Such a file often holds credentials, in more forms than can be masked."""
    from instructc.targets.registry import READ_SERVER_FILES

    return path.removeprefix(f"{paths.FORMER}/") in READ_SERVER_FILES


def _headline(diagnostic: Diagnostic) -> str:
    label = click.style(
        f"{diagnostic.severity}[{diagnostic.code}]", fg=_COLOURS[diagnostic.severity], bold=True
    )
    return f"{label}: {plain(diagnostic.message)}"


def _help(fix: str) -> str:
    return f"{click.style('help', fg='cyan', bold=True)}: {plain(fix)}"


def _remarks(remarks: Sequence[Diagnostic]) -> Iterator[str]:
    """The lines for remarks that share a code."""
    for remark in remarks[:_MOST_REMARKS]:
        line = _headline(remark)
        if remark.path not in remark.message:
            line += click.style(f" ({plain(remark.path)}:{remark.line})", dim=True)
        yield line
    if len(remarks) > _MOST_REMARKS:
        yield f"... and {len(remarks) - _MOST_REMARKS:,} more; `--format json` lists all"
    fixes = list(dict.fromkeys(remark.fix for remark in remarks if remark.fix))
    yield from map(_help, fixes[:_MOST_REMARK_FIXES])


def _in_full(tree: Tree, diagnostic: Diagnostic, unquotable: set[str]) -> Iterator[str]:
    yield _headline(diagnostic)
    home = active_home()
    for at in (Location(diagnostic.path, diagnostic.line), *diagnostic.related):
        yield f"{click.style(' -->', fg='blue')} {plain(at.path)}:{at.line}"
        path = home.path_shown_as(at.path) if home else at.path
        if not (diagnostic.diff or at.path in unquotable or _lists_servers(path)):
            yield from _excerpt(tree, at._replace(path=path))
    yield from _diff_lines(diagnostic.diff)
    if diagnostic.fix:
        yield _help(diagnostic.fix)


def _diff_lines(diff: str) -> Iterator[str]:
    lines = diff.split("\n")[2:-1]  # The first two name the file.
    for line in lines[:_MOST_DIFF_LINES]:
        yield "  " + click.style(_clipped(line), fg=_DIFF_COLOURS.get(line[:1]))
    if len(lines) > _MOST_DIFF_LINES:
        yield f"  ... and {count(len(lines) - _MOST_DIFF_LINES, 'more line')}"


def _clipped(line: str) -> str:
    """A line of a file, fit to print: short, harmless and without credentials."""
    text = plain(masked(line[: 4 * _WIDTH]).expandtabs(4))
    if len(text) > _WIDTH:
        return text[:_WIDTH] + "..."
    return text


def _quotable_lines(tree: Tree, path: str) -> list[str]:
    """The lines of a file. Empty if it cannot be read, or is a link to a private one."""
    try:
        real = tree.file(path)
        if not real or (real != path and tree.is_private(real)):
            return []
        return tree.read_leniently(real).split("\n")
    except InputError:
        return []


def _hold_credential(lines: Sequence[str]) -> bool:
    """Lines that are at fault in another way have not been checked as a server's."""
    from instructc.schemas.syntax.credentials import credentials_in

    if any(re.search(_URL_WITH_USER_OR_QUERY, line[: 4 * _WIDTH]) for line in lines):
        return True
    return any(credentials_in([line[: 4 * _WIDTH] for line in lines]))


def _excerpt(tree: Tree, at: Location) -> Iterator[str]:
    """The line at a location, underlined, and the one before it."""
    lines = _quotable_lines(tree, at.path)
    if not lines or at.line > len(lines) or not lines[at.line - 1].strip():
        return
    if paths.name(at.path) == paths.name(paths.CONFIG) and _hold_credential(
        lines[max(0, at.line - 2) : at.line]
    ):
        return
    width = len(str(at.line))
    empty_gutter = click.style(f"{'':{width}} |", fg="blue")
    yield empty_gutter
    for number in range(max(1, at.line - 1), at.line + 1):
        gutter = click.style(f"{number:{width}} |", fg="blue")
        yield f"{gutter} {_clipped(lines[number - 1])}".rstrip()
    text = _clipped(lines[at.line - 1])
    indent = " " * (len(text) - len(text.lstrip()))
    carets = click.style("^" * len(text.strip()), fg="red")
    yield f"{empty_gutter} {indent}{carets}"


def _changes(changes: Sequence[Touched], *, lists_all: bool) -> Iterator[str]:
    listed = changes
    if not lists_all:
        later_removals = (change for change in changes[_MOST_CHANGES:] if change.action == "removed")
        listed = [*changes[:_MOST_CHANGES], *later_removals]
    for change in listed:
        yield f"{click.style(change.action, fg=_COLOURS[change.action])} {plain(change.path)}"
    if len(changes) > len(listed):
        yield f"... and {len(changes) - len(listed):,} more"


def _budget_table(budgets: Sequence[Usage]) -> str:
    rows = [
        (usage.agent, f"{usage.used:,}", f"{usage.limit:,}", usage.unit, usage.subject) for usage in budgets
    ]
    return table([("Agent", "Used", "Limit", "Unit", "Fullest"), *rows], right=(1, 2))
