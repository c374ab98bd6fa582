"""`explain`."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from instructc.compiler.cli import printing
from instructc.compiler.cli.options import TYPED_PATH, Invocation, agent_names, command
from instructc.compiler.cli.terminal import echo, echo_text, plain, table
from instructc.compiler.workspace.checkout import Checkout
from instructc.schemas.diagnostic import listing
from instructc.schemas.outcome import Outcome

if TYPE_CHECKING:
    from instructc.compiler.delivery.deliveries import Delivery
    from instructc.compiler.delivery.rows import Row
    from instructc.targets.loading import Session

_AFTER_COMPACTION = (
    "After /compact, by its docs: `launch` text is read again; "
    "`on-read` text is lost until the next matching read."
)


@command("explain")
@click.argument("path", type=TYPED_PATH, required=False)
@click.option(
    "--agent",
    "names",
    callback=agent_names,
    multiple=True,
    metavar="A,B",
    help="Show these agents' load order.",
)
@click.option("--cwd", type=TYPED_PATH, metavar="DIR", help="Start the agent in this folder.")
@click.option("--user", is_flag=True, help="Include your personal and managed files, and auto memory.")
@click.option("--text", "shows_text", is_flag=True, help="Print the text that the model gets.")
def explain_command(
    run: Invocation, path: Path | None, names: Sequence[str], cwd: Path | None, user: bool, shows_text: bool
) -> None:
    """Show what each agent loads when it opens PATH.

    It says when, why and at what cost. PATH need not exist; without it, all documents are shown.
    """
    from instructc.compiler.delivery.deliveries import Deliveries

    tree = Checkout(run.workspace)
    session = _session(run, tree, path, cwd, user)
    explainer = Deliveries(tree)
    agents = explainer.agents(names)
    diagnostics = explainer.diagnostics()
    if user:
        from instructc.compiler.commands.explain import WithPersonalFiles

        personal = WithPersonalFiles(explainer)
        deliveries = [personal.deliver(agent, session) for agent in agents]
        diagnostics = [*diagnostics, *personal.diagnostics(deliveries)]
    else:
        deliveries = [explainer.deliver(agent, session) for agent in agents]
    if shows_text:  # A suggestion is only noise beside the text itself.
        diagnostics = [each for each in diagnostics if each.severity != "info"]
    outcome = Outcome(diagnostics)
    if run.style == "json":
        agents_json = {each.agent.name: _as_json(each, with_text=shows_text) for each in deliveries}
        run.finish(outcome, more={"agents": agents_json})
    if shows_text:
        for delivery in deliveries:
            head = f"===== {delivery.agent.name} =====\n" if len(deliveries) > 1 else ""
            echo_text(head + "\n".join(delivery.texts()))
    elif names:
        echo("\n\n".join(map(_in_detail, deliveries)))
    else:
        echo(_overview(deliveries))
    if any(each.servers for each in deliveries) and not shows_text:
        echo(f"\n{_servers(deliveries)}")
    for paragraph in printing.diagnostics_text(tree, outcome.diagnostics):
        echo(f"\n{paragraph}", err=shows_text)
    sys.exit(int(outcome.fails()))


def _session(run: Invocation, tree: Checkout, path: Path | None, cwd: Path | None, user: bool) -> "Session":
    """The agent's session that the options describe."""
    from instructc.compiler.workspace.home.session import personal_session
    from instructc.targets.loading import Session

    start = run.inside(cwd, "--cwd") if cwd else ""
    if tree.kind(start) != "folder":
        raise click.BadParameter(f"{cwd} is not a folder of the repository", param_hint="--cwd")
    session = personal_session(run.workspace) if user else Session(root=run.root.as_posix())
    return replace(session, cwd=start, files=(run.file(path),) if path else ())


def _as_json(delivery: "Delivery", *, with_text: bool) -> dict[str, object]:
    fields: dict[str, object] = {
        "documents": [_row_as_json(delivery, row) for row in delivery.rows],
        "files": [_fields(load, "path", "arrives", "reason") for load in delivery.loads],
        **delivery.cost()._asdict(),
        "at_launch": delivery.cost(at_launch=True)._asdict(),
        "by_hook": [section.id for section in delivery.by_hook],
        "trust": delivery.trust,
    }
    if with_text:
        fields["text"] = "\n".join(delivery.texts())
    fields["servers"] = [_fields(row, "id", "file", "arrives", "reason", "trust") for row in delivery.servers]
    return fields


def _row_as_json(delivery: "Delivery", row: "Row") -> dict[str, object]:
    fields = {**_fields(row, "id", "file", "arrives", "reason", "times"), **row.cost._asdict()}
    if delivery.agent.reader.forgets_scoped_text:
        fields["survives_compact"] = row.arrives == "launch"
    return fields


def _fields(record: object, *names: str) -> dict[str, object]:
    return {name: getattr(record, name) for name in names}


def _overview(deliveries: Sequence["Delivery"]) -> str:
    """A table with a row for each document and a column for each agent."""
    by_id: dict[str, dict[str, Row]] = {}
    for delivery in deliveries:
        for row in delivery.rows:
            by_id.setdefault(row.id, {})[delivery.agent.name] = row
    if not by_id:
        return "No agent finds an instruction file here."
    names = [delivery.agent.name for delivery in deliveries]
    lines = [["Document", *names, "Why"]]
    for id, rows in by_id.items():
        lines.append([id, *(_arrival_cell(rows.get(name)) for name in names), _most_notable_reason(rows)])
    lines.append([""] * len(lines[0]))
    notes = "\n".join(filter(None, map(_hook_note, deliveries)))
    return "\n\n".join(filter(None, [table(lines + _totals(deliveries)), notes]))


def _hook_note(delivery: "Delivery") -> str:
    """What comes by hook, and what must be trusted first. Empty for an agent without one."""
    if not delivery.trust:
        return ""
    name = delivery.agent.name
    if not delivery.by_hook:
        return f"{name} has a hook. {delivery.trust}"
    ids = listing((section.id for section in delivery.by_hook), 3)
    return plain(f"{name} gets {ids} by hook. {delivery.trust}")


def _servers(deliveries: Sequence["Delivery"]) -> str:
    """A table of the MCP servers, and one of the step that each agent needs."""
    rows = [(each.agent.name, row) for each in deliveries for row in each.servers]
    lines = [(row.id, agent, row.file or "-", row.reason) for agent, row in rows]
    steps = {agent: row.trust for agent, row in rows if row.trust}
    text = table([("Server", "Agent", "File", "Why"), *sorted(lines, key=lambda line: line[0])])
    if steps:
        text += "\n\n" + table([("Agent", "Before a server works"), *steps.items()])
    return text


def _arrival_cell(row: "Row | None") -> str:
    if row is None or row.arrives == "never":
        return "-"
    return f"{row.arrives} x{row.times}" if row.times > 1 else row.arrives


def _most_notable_reason(rows: Mapping[str, "Row"]) -> str:
    """Why some agent gets the document twice or never; else the first agent's reason."""
    for agent, row in rows.items():
        if row.times > 1 or row.arrives == "never":
            return row.reason.replace("this agent", agent)
    return next(iter(rows.values())).reason


def _totals(deliveries: Sequence["Delivery"]) -> list[list[str]]:
    costs = [delivery.cost() for delivery in deliveries]
    label = "Total" if deliveries[0].path else "At launch"
    return [
        [f"{label}, lines", *(f"{cost.lines:,}" for cost in costs), ""],
        [f"{label}, bytes", *(f"{cost.bytes:,}" for cost in costs), ""],
        [f"{label}, estimated tokens", *(f"{cost.tokens:,}" for cost in costs), ""],
    ]


def _in_detail(delivery: "Delivery") -> str:
    """One agent's load order, documents and total."""
    agent, cost = delivery.agent, delivery.cost()
    basis = "observed with the real client" if agent.is_observed else "from its docs; the client was not run"
    label = "In all" if delivery.path else "At launch"
    paragraphs = [
        f"{click.style(agent.name, bold=True)} ({basis})",
        _load_order_table(delivery),
        _document_table(delivery),
        f"{label}: {cost.lines:,} lines, {cost.bytes:,} bytes, about {cost.tokens:,} tokens.",
        _hook_note(delivery),
        _AFTER_COMPACTION if agent.reader.forgets_scoped_text else "",
    ]
    return "\n\n".join(filter(None, paragraphs))


def _load_order_table(delivery: "Delivery") -> str:
    arriving = [load for load in delivery.loads if load.arrives != "never"]
    rows = [(str(number), load.path, load.arrives, load.reason) for number, load in enumerate(arriving, 1)]
    return table([("#", "Load order", "Arrives", "Why"), *rows], right=(0,))


def _document_table(delivery: "Delivery") -> str:
    lines = [["Document", "Arrives", "Times", "Lines", "Bytes", "Tokens", "File", "Why"]]
    for row in delivery.rows:
        figures = [f"{each:,}" for each in (row.times, row.cost.lines, row.cost.bytes, row.cost.tokens)]
        lines.append([row.id, row.arrives, *figures, row.file or "", row.reason])
    return table(lines, right=range(2, 6))
