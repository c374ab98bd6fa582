"""The keys and the name of a subagent or a command."""

from dataclasses import replace

from instructc.compiler.source.ids import is_safe
from instructc.compiler.source.validation import unknown_agents
from instructc.schemas.diagnostic import Diagnostic, Location, error, warning
from instructc.schemas.document import Document, Prompt, PromptFrontMatter
from instructc.schemas.kinds import FOLDERS
from instructc.schemas.patterns.scope import NOWHERE
from instructc.schemas.syntax.yaml_text import Parsed, with_typed_scalars

_MAX_DESCRIPTION = 1024
_SAY_WHEN = "Say in `description` when to use it."
_MISPLACED_KEYS = {
    "scope": _SAY_WHEN,
    "when": _SAY_WHEN,
    "part_of": "Use `requires` to bring another document's text into it.",
    "enforce": "Move it to a rule, where it holds for the whole session.",
}
_AGENTS_KEYS = ("model", "tools", "allowed-tools", "argument-hint", "color", "mode", "permission")
"""Those that come along when a person pastes an agent's own file."""


def without_misplaced_keys(parsed: Parsed, kind: str, path: str, faults: list[Diagnostic]) -> Parsed:
    """The front matter without the keys that make no sense for this type, each of which is reported."""
    if not isinstance(parsed.value, dict):
        return parsed
    fixes = dict(_MISPLACED_KEYS)
    for key in _AGENTS_KEYS:
        fixes[key] = f"Give it to the agent that knows it: `native: {{AGENT: {{{key}: ...}}}}`."
    if kind == "command":
        fixes["access"] = "A command runs with the session's rights. Remove it, or write a subagent."
    kept = {}
    for key, value in parsed.value.items():
        if key.lower() in fixes:
            at = Location(path, parsed.line_of((key,)))
            faults.append(error("invalid-prompt", at, f"a {kind} takes no `{key}`", fixes[key.lower()]))
        else:
            kept[key] = value
    return Parsed(kept, parsed.lines)


def _default_name(id: str) -> str:
    """`qa-run` for `commands/qa/run`: not every agent has subfolders."""
    top, _, rest = id.partition("/")
    if rest and top.lower() in FOLDERS.values():
        id = rest
    return id.replace("/", "-")


def complete(document: Document, meta: PromptFrontMatter, faults: list[Diagnostic]) -> Document:
    """The document with its `prompt` filled in."""
    description = meta.description or meta.summary or ""
    if not description and document.type == "subagent":
        message = "a subagent needs a `description`, by which the model chooses it"
        faults.append(error("invalid-prompt", document.at("description"), message, _SAY_WHEN))
    if len(description) > _MAX_DESCRIPTION and document.type == "command":
        message = f"the description of a command has at most {_MAX_DESCRIPTION:,} characters"
        faults.append(error("invalid-prompt", document.at("description"), message, "Shorten it."))
    unknown = unknown_agents(meta.native, document.at("native"))
    faults += unknown
    for agent in meta.native:
        if meta.agents and agent not in meta.agents and not unknown:
            message = f"`native` has keys for {agent}, which `agents` leaves out"
            fix = "Add it, or remove them."
            faults.append(warning("invalid-prompt", document.at("native"), message, fix))
    prompt = Prompt(
        name=meta.name or _default_name(document.id),
        description=description or document.summary,
        is_read_only=meta.access == "read-only",
        native=with_typed_scalars(meta.native),
    )
    if meta.name and "/" not in meta.name and not is_safe(meta.name):
        message = f"`{meta.name[:80]}` cannot name a file on every system"
        faults.append(error("invalid-prompt", document.at("name"), message, "Choose another name."))
    return replace(document, scope=NOWHERE, prompt=prompt)
