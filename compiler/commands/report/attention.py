"""What needs attention: the diagnostics of `check` and `lint`, and the limits."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from instructc.compiler.commands.report.prose import without_secrets
from instructc.compiler.delivery.deliveries import Deliveries
from instructc.compiler.lint.checks import inspect
from instructc.compiler.workspace.checking import check
from instructc.compiler.workspace.workspace import Workspace
from instructc.schemas.catalogue.codes import codes
from instructc.schemas.diagnostic import Diagnostic, in_order
from instructc.schemas.output import Block, FileOutput, blocks_of
from instructc.schemas.repo import paths
from instructc.schemas.syntax.text import count_lines
from instructc.targets.budget import Budget
from instructc.targets.shared.rule_header import read_header

_SEVERITIES = ("error", "warning", "info")
_SIZES: dict[str, Callable[[str], int]] = {
    "lines": count_lines,
    "bytes": lambda text: len(text.encode()),
    "characters": len,
}
_LISTINGS = ("skill_characters", "subagent_characters")
"""The limits that count only the description in each file."""


def diagnostics(
    explainer: Deliveries, workspace: Workspace, notes: Sequence[Diagnostic]
) -> Iterator[dict[str, Any]]:
    """Errors first. `notes` are those of `explain`."""
    found = [*explainer.compiled.diagnostics]
    if explainer.tree.kind(paths.SOURCE):
        found += check(workspace, compiled=explainer.compiled).diagnostics
        # `check` has told a hand edit from a changed source, which `explain` does not.
        found += (each for each in notes if each.code != "stale-output")
    # Where two say the same, that of `lint` comes last and has the better fix.
    found += inspect(explainer, workspace).diagnostics
    distinct = {replace(each, fix=""): each for each in found}.values()
    for each in sorted(in_order(distinct), key=lambda each: _SEVERITIES.index(each.severity)):
        yield {
            "severity": each.severity,
            "code": each.code,
            "meaning": codes()[each.code].summary,
            "path": each.path,
            "line": each.line,
            "message": without_secrets(each.message),
            "fix": without_secrets(each.fix),
            "diff": without_secrets(each.diff) if each.code == "suspect-link" else "",
        }


def limit(explainer: Deliveries, budget: Budget) -> dict[str, Any]:
    """With what fills it, by id. Our own headings and lists count for the file that has them."""
    sizes: Counter[str] = Counter()
    for path in budget.files if budget.unit in _SIZES else ():
        blocks = explainer.contents.blocks(path) or [Block("body", path, explainer.tree.read_leniently(path))]
        if budget.key in _LISTINGS:
            description = read_header(explainer.tree.read_leniently(path)).text("description")
            blocks = [block._replace(text=description) for block in blocks if block.role == "body"][:1]
        for block in blocks:
            sizes[block.id or path] += _SIZES[budget.unit](block.text)
    return {**budget._asdict(), "files": (+sizes).most_common(), "isAdvice": budget.is_advisory}


def unbuilt(explainer: Deliveries) -> Iterator[str]:
    """The documents of which the agents' files, or the hook's, have other text than a build would write."""
    tree, outputs = explainer.tree, explainer.compiled.outputs
    for path, output in outputs.items():
        on_disk = {(block.id, block.text.strip()) for block in explainer.contents.blocks(path)}
        yield from (block.id for block in blocks_of(output) if (block.id, block.text.strip()) not in on_disk)
    for document in explainer.documents:
        for path in (paths.guard_rule(document.id), paths.injected_text(document.id)):
            file = outputs.get(path)
            if isinstance(file, FileOutput) and file.content.data.decode() != tree.read_leniently(path):
                yield document.id
