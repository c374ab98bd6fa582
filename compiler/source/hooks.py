"""Checks the `hooks` of `config.yaml`."""

from collections.abc import Iterator
from dataclasses import replace

from instructc.compiler.source.validation import unknown_agents
from instructc.schemas.config import Config, TeamHook
from instructc.schemas.diagnostic import Diagnostic, Location, error, has_errors, listing, warning
from instructc.schemas.patterns.parsing import ScopeError, parse_scope
from instructc.schemas.repo import paths
from instructc.schemas.syntax.yaml_text import Parsed
from instructc.targets.registry import AGENTS

_LONGEST_TIMEOUT = 3600


def with_valid_hooks(config: Config, parsed: Parsed, faults: list[Diagnostic]) -> Config:
    """The config without the hooks that are at fault."""
    valid: dict[str, TeamHook] = {}
    for name, hook in config.hooks.items():
        at = {key: Location(paths.CONFIG, parsed.line_of(("hooks", name, key))) for key in vars(hook)}
        found = [*_errors(hook, at), *_missing_event(hook, config, at["event"])]
        if hook in valid.values():
            found.append(error("invalid-value", at["run"], "this hook is listed twice", "Remove one."))
        faults += found
        if not has_errors(found):
            valid[name] = hook
    return replace(config, hooks=valid)


def _errors(hook: TeamHook, at: dict[str, Location]) -> Iterator[Diagnostic]:
    yield from unknown_agents(hook.agents, at["agents"])
    if not 0 < hook.timeout <= _LONGEST_TIMEOUT:
        message = f"`hooks.timeout` must be from 1 to {_LONGEST_TIMEOUT:,}"
        yield error("invalid-value", at["timeout"], message, "Write it in seconds.")
    if hook.scope and hook.event != "after-edit":
        message = f"`scope` picks edited files, and `{hook.event}` has none"
        yield error("invalid-value", at["scope"], message, "Remove it, or write `event: after-edit`.")
    elif hook.scope:
        try:
            parse_scope(hook.scope)
        except ScopeError as fault:
            yield error("invalid-scope", at["scope"], str(fault), fault.fix)


def _missing_event(hook: TeamHook, config: Config, at: Location) -> Iterator[Diagnostic]:
    without_hooks = (name for name, agent in AGENTS.items() if not agent.hooks)
    lacking = [name for name in without_hooks if name in config.agents and hook.is_for(name)]
    if lacking:
        message = f"this hook does not run in {listing(lacking)}, for lack of a `{hook.event}` event"
        yield warning("missing-event", at, message, "Name the other agents in the hook's `agents`.")
