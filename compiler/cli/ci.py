"""An outcome in the forms that CI systems read: GitHub's workflow commands, and SARIF."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import click

from instructc import __version__
from instructc.compiler.cli.terminal import echo, plain
from instructc.schemas.catalogue.codes import codes
from instructc.schemas.diagnostic import Diagnostic, Location
from instructc.schemas.outcome import Outcome, Usage

_MARKDOWN_SIGN = r"[^\w ./-]|_"
_GITHUB_LEVELS = {"error": "error", "warning": "warning", "info": "notice"}
_SARIF_LEVELS = {"error": "error", "warning": "warning", "info": "note"}


def _from_checkout(root: Path, path: str) -> str:
    """The path as CI names it: from the top of the checkout, where the source tree need not be."""
    top = Path(os.environ.get("GITHUB_WORKSPACE") or root).resolve()
    return (root.relative_to(top) / path).as_posix() if root.is_relative_to(top) else path


def _percent_encoded(text: str, special: str = "") -> str:
    return re.sub(f"[%{special}]|(?<=##)\\[", lambda found: f"%{ord(found[0]):02X}", plain(text))


def to_github(root: Path, outcome: Outcome, summary: str) -> None:
    """Prints the annotations, and adds to the job's summary page."""
    # GitHub shows only the first few annotations, so errors go first.
    for diagnostic in reversed(outcome.diagnostics):
        click.echo(_annotation(root, diagnostic))
    echo(summary)
    summary_file = os.environ.get("GITHUB_STEP_SUMMARY")
    if not summary_file:
        return
    try:
        with open(summary_file, "a", encoding="utf-8") as file:
            file.write(f"### instructc\n\n{summary}\n\n{_budget_table(outcome.budgets)}\n")
    except OSError as fault:
        echo(f"The step summary cannot be written: {fault.strerror}", err=True)


def _annotation(root: Path, diagnostic: Diagnostic) -> str:
    level = _GITHUB_LEVELS[diagnostic.severity]
    file = _percent_encoded(_from_checkout(root, diagnostic.path), ":,")
    message = "%0A".join(_percent_encoded(text) for text in (diagnostic.message, diagnostic.fix) if text)
    return f"::{level} file={file},line={diagnostic.line},title={diagnostic.code}::{message}"


def _budget_table(budgets: Sequence[Usage]) -> str:
    if not budgets:
        return ""
    table = "| Agent | Used | Limit | Unit | Fullest |\n|---|--:|--:|---|---|\n"
    for usage in budgets:
        subject = re.sub(_MARKDOWN_SIGN, lambda found: f"&#{ord(found[0])};", plain(usage.subject))
        table += f"| {usage.agent} | {usage.used:,} | {usage.limit:,} | {usage.unit} | {subject} |\n"
    return table


def _sarif_message(text: str) -> dict[str, str]:
    """A message object. A single brace starts a placeholder (SARIF 2.1.0, section 3.11.5)."""
    return {"text": text.replace("{", "{{").replace("}", "}}")}


def _sarif_location(root: Path, at: Location) -> dict[str, Any]:
    uri = quote(os.fsencode(_from_checkout(root, at.path)))
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": max(1, at.line)}}}


def _sarif_result(root: Path, diagnostic: Diagnostic) -> dict[str, Any]:
    # Brackets are escaped, as a SARIF viewer takes `[text](url)` for a link.
    text = re.sub(r"[\[\]]", r"\\\g<0>", f"{diagnostic.message}. {diagnostic.fix}".strip())
    related = [{"id": number, **_sarif_location(root, at)} for number, at in enumerate(diagnostic.related)]
    return {
        "ruleId": diagnostic.code,
        "level": _SARIF_LEVELS[diagnostic.severity],
        "message": _sarif_message(text),
        "locations": [_sarif_location(root, Location(diagnostic.path, diagnostic.line))],
        "relatedLocations": related,
    }


def _sarif_rule(code: str) -> dict[str, Any]:
    summary, help = codes()[code].summary, codes()[code].explained()
    return {"id": code, "shortDescription": _sarif_message(summary), "help": _sarif_message(help)}


def sarif(root: Path, outcome: Outcome) -> dict[str, Any]:
    """The outcome as a SARIF log."""
    results = [_sarif_result(root, diagnostic) for diagnostic in outcome.diagnostics]
    rules = [_sarif_rule(code) for code in sorted({diagnostic.code for diagnostic in outcome.diagnostics})]
    tool = {"driver": {"name": "instructc", "version": __version__, "rules": rules}}
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return {"$schema": schema, "version": "2.1.0", "runs": [{"tool": tool, "results": results}]}
