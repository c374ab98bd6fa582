"""Reads `config.yaml`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from instructc.compiler.source import migration
from instructc.compiler.source.hooks import with_valid_hooks
from instructc.compiler.source.validation import keys_of, top_level, unknown_agents, validate
from instructc.schemas.config import Config
from instructc.schemas.diagnostic import Diagnostic, InputError, Location, error, suggest
from instructc.schemas.patterns.parsing import ScopeError, parse_gitignore_scope
from instructc.schemas.patterns.scope import NOWHERE, Scope
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.yaml_reader import read_yaml
from instructc.schemas.syntax.yaml_text import Parsed, with_typed_scalars
from instructc.targets.registry import AGENTS
from instructc.version import __version__

_START = Location(paths.CONFIG)


def load_config(tree: Tree, faults: list[Diagnostic]) -> tuple[Config, dict[str, Location]]:
    """The config, and where its keys stand. Raises InputError if the tree must not be read at all."""
    _require_source_folder(tree)
    faults += _misnamed_configs(tree)
    text, parsed = "", Parsed(None, {})
    if tree.kind(paths.CONFIG):
        try:
            text = tree.read_source(paths.CONFIG)
            parsed = read_yaml(text, _START)
        except InputError as fault:
            faults.append(fault.diagnostic)
    at_key = {key: _at(parsed, key) for key in keys_of(Config)}
    _check_requirement(top_level(parsed).get("requires_instructc"), at_key["requires_instructc"])
    migration.require_known(top_level(parsed).get("version"), at_key["version"])
    config = validate(Config, parsed, _START, text, faults)
    at_key |= {f"packs.{name}": _at(parsed, "packs", name) for name in config.packs}
    faults += unknown_agents(config.agents, at_key["agents"])
    config = with_valid_hooks(config, parsed, faults)
    if config.servers:
        from instructc.compiler.source.servers import with_checked_servers  # Deferred: few trees have any.

        config = with_checked_servers(config, parsed, faults)
        at_key |= {f"servers.{name}": _at(parsed, "servers", name) for name in config.servers}
    limit_faults = list(_check_limits(config, parsed))
    if limit_faults:
        faults += limit_faults
        config = replace(config, limits={})
    return replace(config, vars=with_typed_scalars(config.vars, as_written=True)), at_key


def _at(parsed: Parsed, *keys: str) -> Location:
    return Location(paths.CONFIG, parsed.line_of(keys))


def files_named(patterns: Sequence[str], at: Location, faults: list[Diagnostic], key: str = "") -> Scope:
    """The files that patterns name as in .gitignore. A fault names the `key`, where its line does not."""
    if not patterns:
        return NOWHERE
    try:
        return parse_gitignore_scope(patterns)
    except ScopeError as fault:
        faults.append(error("invalid-scope", at, f"in `{key}`, {fault}" if key else str(fault), fault.fix))
        return NOWHERE


def _require_source_folder(tree: Tree) -> None:
    kind = tree.kind(paths.SOURCE)
    if kind == "folder":
        return
    if tree.home:
        message = f"there is no personal source tree in {paths.SOURCE}/"
        fix = "`instructc init` makes one from the files that your agents have."
    elif kind == "link":
        message = f"{paths.SOURCE}/ is a link, not a folder"
        fix = "Put the folder itself here."
    else:
        message = f"{paths.SOURCE}/ is not here, nor in a folder above"
        fix = "Run `instructc init` at the repository root."
        if "folder" in (tree.kind("rules"), tree.kind("skills")):
            fix += " A pack needs only `check` and `lint`, which know it by a config.yaml with `version: 2`."
    raise InputError(error("no-source", Location(paths.SOURCE), message, fix))


def _misnamed_configs(tree: Tree) -> Iterator[Diagnostic]:
    for name in tree.entries(paths.SOURCE):
        if name != paths.name(paths.CONFIG) and name.lower() in ("config.yml", "config.yaml"):
            at = Location(paths.child(paths.SOURCE, name))
            yield error("misnamed-file", at, "this file is not read", f"Rename it to {paths.CONFIG}.")


def _check_requirement(written: object, at: Location) -> None:
    """Comes before all else: what a newer version added would be reported as unknown. Raises InputError."""
    if written is None:
        return
    from packaging.specifiers import InvalidSpecifier, SpecifierSet  # Deferred: few trees ask.

    wanted = str(written).strip()[:80]
    if wanted[:1].isdigit():
        wanted = f">={wanted}"
    try:
        is_met = SpecifierSet(wanted).contains(__version__, prereleases=True)
    except InvalidSpecifier:
        message = f"`requires_instructc` cannot be `{wanted}`"
        raise InputError(error("invalid-value", at, message, 'Write a range such as `">=0.2"`.')) from None
    if not is_met:
        message = f"this needs instructc {wanted}, and this is version {__version__}"
        fix = "Upgrade instructc: run the command that installed it again, with `--upgrade`."
        raise InputError(error("unknown-version", at, message, fix))


def _check_limits(config: Config, parsed: Parsed) -> Iterator[Diagnostic]:
    for agent, limits in config.limits.items():
        yield from unknown_agents([agent], _at(parsed, "limits", agent))
        known = AGENTS[agent].limits if agent in AGENTS else limits
        for key, value in limits.items():
            at = _at(parsed, "limits", agent, key)
            if key not in known:
                yield error("unknown-key", at, f"{agent} has no limit `{key}`", suggest(key, known))
            elif known[key] and not value:
                yield error("invalid-value", at, f"`{key}` must be above 0", "Raise it, or remove it.")
