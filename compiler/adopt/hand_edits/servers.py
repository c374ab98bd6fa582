"""Hand edits of our fields in a server's entry go into `config.yaml`. Added fields stay where they are."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from instructc.compiler.adopt.setup.secret_values import possible_secrets
from instructc.compiler.edit.config import REMOVED, Values, config_with
from instructc.compiler.plan.plan import PlannedServer
from instructc.compiler.source.servers import credential_fix, server_faults
from instructc.compiler.workspace.settings import entries
from instructc.compiler.workspace.settings.members import Member
from instructc.compiler.workspace.survey import Survey
from instructc.schemas.config import Server
from instructc.schemas.diagnostic import Diagnostic, InputError, Location, error
from instructc.schemas.output import SettingsPatch
from instructc.schemas.repo.tree import Content, Overlay, Tree
from instructc.schemas.syntax.credentials import credentials_in
from instructc.schemas.syntax.yaml_text import Parsed
from instructc.targets.registry import SERVER_FILES
from instructc.targets.servers import with_native

_BY_HAND = "Make the change in config.yaml, or undo it; then run `instructc build --force`."


def with_server_edits(
    tree: Tree, found: Survey, sources: dict[str, Content], faults: list[Diagnostic]
) -> dict[str, Content]:
    """The new source files, and config.yaml with the edits. Raises InputError."""
    values: Values = {}
    for path, member in _edited_members(tree, found):
        at = Location(path, entries.open_settings(tree, path).line_of(member.keys))
        try:
            for keys, value in _new_values(found, member, at).items():
                # Under `native`, None is written, and removes the key from the agent's entry.
                new = REMOVED if value is None and keys[0] != "native" else value
                if values.setdefault(("servers", member.name, *keys), new) != new:
                    raise _refusal(member, at, "another agent's file has a different edit of the same key")
        except InputError as fault:
            faults.append(fault.diagnostic)
    return sources | config_with(Overlay(tree, sources), values)


def _edited_members(tree: Tree, found: Survey) -> Iterator[tuple[str, Member]]:
    for change in found.changes:
        if change.state == "edited" and change.path in SERVER_FILES:
            output = found.compiled.outputs.get(change.path)
            patch = output if isinstance(output, SettingsPatch) else None
            for member in entries.members_of(tree, change.path, patch, found.lock):
                if member.is_edited:
                    yield change.path, member


def _new_values(found: Survey, member: Member, at: Location) -> Values:
    """The keys of the server in config.yaml that make a build give the edited entry. Raises InputError."""
    if member.wanted not in member.recorded:
        raise _refusal(member, at, "config.yaml has changed it too since the last build")
    edited = member.our_part
    if not isinstance(edited, dict):
        raise _refusal(member, at, "it is no longer an object")
    for credential in credentials_in(edited):
        message = f"the edit of the server `{member.name}` holds what looks like a credential"
        fix = f"Undo the edit. In config.yaml: {credential_fix(member.name, credential)}"
        raise InputError(error("server-credential", at, message, fix))
    plan = found.compiled.plan
    assert plan
    planned = next(each for each in plan.servers if (each.name, each.file.path) == (member.name, at.path))
    source = plan.project.source
    if source.tree.home or source.tree.is_ignored(at.path):
        old, new = (possible_secrets(*planned.file.format().read(each)) for each in (member.wanted, edited))
        if set(new) - set(old):
            raise _refusal(member, at, "that file is private, and the new value may be a secret")
    pack = source.pack_at(source.config_at[f"servers.{member.name}"].path)
    if pack:
        raise _refusal(member, at, f"it belongs to the pack {pack}")
    server = source.config.servers[member.name]
    values = _shared_values(planned, server, edited)
    changed = _with_values(server, values)
    for fault in server_faults(member.name, changed, Parsed(None, {})):
        raise _refusal(member, at, fault.message)
    return values | _native_values(planned, changed, edited)


def _shared_values(planned: PlannedServer, server: Server, edited: dict[str, Any]) -> Values:
    """The changes to keys that every agent gets. An edit of a key that `native` sets is none of them."""
    format, built = planned.file.format(), dict(planned.entry)
    native_keys = {key for agent in planned.agents for key in server.native.get(agent.name, ())}
    shared = {key: value for key, value in edited.items() if key not in native_keys}
    shared |= {key: value for key, value in built.items() if key in native_keys}
    before, after = format.read(built), format.read(shared)
    if after.native != before.native:  # Not in a form that other agents could be given.
        return {}
    old, new = _flat(before.server), _flat(after.server)
    return {keys: new.get(keys) for keys in old | new if old.get(keys) != new.get(keys)}


def _native_values(planned: PlannedServer, server: Server, edited: dict[str, Any]) -> Values:
    """What the shared keys still do not give."""
    entry = planned.file.format().write(server)
    owners: dict[str, str] = {}
    for agent in planned.agents:
        native = server.native.get(agent.name, {})
        entry = with_native(entry, native)
        owners |= dict.fromkeys(native, agent.name)
    differing = (key for key in entry | edited if entry.get(key) != edited.get(key))
    return {("native", owners.get(key, planned.agents[0].name), key): edited.get(key) for key in differing}


def _flat(server: Server) -> Values:
    values: Values = {(key,): getattr(server, key) or None for key in ("command", "args", "url")}
    for key in ("env", "headers"):
        values |= {(key, name): text for name, text in getattr(server, key).items()}
    return values


def _with_values(server: Server, values: Values) -> Server:
    for (key, *inner), value in values.items():
        if inner:
            value = with_native(dict(getattr(server, key)), {inner[0]: value})
        server = replace(server, **{key: value or getattr(Server(), key)})
    return server


def _refusal(member: Member, at: Location, reason: str) -> InputError:
    message = f"the edit of the server `{member.name}` cannot be carried over: {reason}"
    return InputError(error("server-not-absorbed", at, message, _BY_HAND))
