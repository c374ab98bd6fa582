"""Prints an outcome, as text or as JSON."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import click

from instructc.compiler.cli.terminal import plain, table
from instructc.schemas.diagnostic import Diagnostic, InputError, Location, count
from instructc.schemas.outcome import Outcome, Touched
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.secrets import masked

DIFF_COLOURS = {"+": "green", "-": "red", "@": "blue"}
_SEVERITY_COLOURS = {"error": "red", "warning": "yellow", "info": "cyan"}
_ACTION_COLOURS = {"created": "green", "updated": "yellow", "removed": "red"}
_MOST_REMARKS = 40
_MOST_REMARK_FIXES = 5
_MOST_CHANGES = 30
_MOST_DIFF_LINES = 40
_WIDTH = 160
_URL_WITH_USER_OR_QUERY = r"(?i)https?://\S*[@?]"


def as_json(outcome: Outcome) -> dict[str, object]:
    return {
        "diagnostics": [
            {**vars(each), "related": [at._asdict() for at in each.related]} for each in outcome.diagnostics
        ],
        "changes": [change._asdict() for change in outcome.changes],
        "budgets": [usage._asdict() for usage in outcome.budgets],
    }


def as_text(
    tree: Tree, outcome: Outcome, summary: str = "", *, shows_budgets: bool = False, lists_all: bool = False
) -> str:
    paragraphs = list(diagnostics_text(tree, outcome.diagnostics))
    paragraphs.append("\n".join(filter(None, [*_changes(outcome.changes, lists_all=lists_all), summary])))
    if shows_budgets and outcome.budgets:
        rows = [
            (each.agent, f"{each.used:,}", f"{each.limit:,}", each.unit, each.subject)
            for each in outcome.budgets
        ]
        paragraphs.append(table([("Agent", "Used", "Limit", "Unit", "Fullest"), *rows], right=(1, 2)))
    return "\n\n".join(filter(None, paragraphs))


def tally(outcome: Outcome) -> str:
    """The sentence that counts the errors and warnings."""
    totals = Counter(diagnostic.severity for diagnostic in outcome.diagnostics)
    counts = [count(totals[severity], severity) for severity in ("error", "warning") if totals[severity]]
    return f"Found {' and '.join(counts)}."


def write_summary(outcome: Outcome, *, dry_run: bool) -> str:
    """The last line of a command that writes files."""
    if outcome.fails():
        was_interrupted = any(diagnostic.code == "write-failed" for diagnostic in outcome.diagnostics)
        return tally(outcome) if was_interrupted else f"{tally(outcome)} Nothing was written."
    if not outcome.changes:
        return "Nothing to do: all outputs are current."
    files = count(len(outcome.changes), "file")
    return f"{files} would change. Nothing was written." if dry_run else f"{files} changed."


def diagnostics_text(tree: Tree, diagnostics: Sequence[Diagnostic]) -> Iterator[str]:
    """The paragraphs to print: one for the remarks of each code, then one for each warning and error."""
    remarks = [diagnostic for diagnostic in diagnostics if diagnostic.severity == "info"]
    for code in sorted({remark.code for remark in remarks}):
        yield "\n".join(_remarks([remark for remark in remarks if remark.code == code]))
    unquotable = {each.path for each in diagnostics if each.code == "server-credential"}
    for diagnostic in diagnostics:
        if diagnostic.severity != "info":
            yield "\n".join(_in_full(tree, diagnostic, unquotable))


def _lists_servers(path: str) -> bool:
    """Such a file often holds credentials, in more forms than can be masked."""
    from instructc.targets.registry import READ_SERVER_FILES

    return path.removeprefix(f"{paths.FORMER}/") in READ_SERVER_FILES


def _headline(diagnostic: Diagnostic) -> str:
    colour = _SEVERITY_COLOURS[diagnostic.severity]
    label = click.style(f"{diagnostic.severity}[{diagnostic.code}]", fg=colour, bold=True)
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
    for at in (Location(diagnostic.path, diagnostic.line), *diagnostic.related):
        yield f"{click.style(' -->', fg='blue')} {plain(at.path)}:{at.line}"
        path = tree.home.path_shown_as(at.path) if tree.home else at.path
        if not (diagnostic.diff or at.path in unquotable or _lists_servers(path)):
            yield from _excerpt(tree, at._replace(path=path))
    yield from _diff_lines(diagnostic.diff)
    if diagnostic.fix:
        yield _help(diagnostic.fix)


def _diff_lines(diff: str) -> Iterator[str]:
    lines = diff.split("\n")[2:-1]  # The first two name the file.
    for line in lines[:_MOST_DIFF_LINES]:
        yield "  " + click.style(_clipped(line), fg=DIFF_COLOURS.get(line[:1]))
    if len(lines) > _MOST_DIFF_LINES:
        yield f"  ... and {count(len(lines) - _MOST_DIFF_LINES, 'more line')}"


def _clipped(line: str) -> str:
    """A line of a file, fit to print: short, harmless and without credentials."""
    text = plain(masked(line[: 4 * _WIDTH]).expandtabs(4))
    return text if len(text) <= _WIDTH else f"{text[:_WIDTH]}..."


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

    starts = [line[: 4 * _WIDTH] for line in lines]
    return any(re.search(_URL_WITH_USER_OR_QUERY, line) for line in starts) or any(credentials_in(starts))


def _excerpt(tree: Tree, at: Location) -> Iterator[str]:
    """The line at a location, underlined, and the one before it."""
    lines = _quotable_lines(tree, at.path)
    if not lines or at.line > len(lines) or not lines[at.line - 1].strip():
        return
    is_config = paths.name(at.path) == paths.name(paths.CONFIG)
    if is_config and _hold_credential(lines[max(0, at.line - 2) : at.line]):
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
        yield f"{click.style(change.action, fg=_ACTION_COLOURS[change.action])} {plain(change.path)}"
    if len(changes) > len(listed):
        yield f"... and {len(changes) - len(listed):,} more"
