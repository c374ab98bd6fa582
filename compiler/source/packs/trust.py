"""What in a pack would run a program, or widen what an agent may do. It is compiled only under `allow`."""

import json
import re
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from instructc.compiler.source.built_in_names import clients_with_its_name
from instructc.compiler.source.packs.declarations import Pack
from instructc.schemas.config import Config
from instructc.schemas.diagnostic import Diagnostic, InputError, Location, error, info, listing, warning
from instructc.schemas.document import Document
from instructc.schemas.repo import paths
from instructc.schemas.syntax.encoding import decode
from instructc.schemas.syntax.inline import code_span
from instructc.schemas.syntax.text import split_front_matter
from instructc.schemas.syntax.yaml_reader import read_yaml
from instructc.targets.registry import AGENTS

_KEY_OF = {"hooks": r"(?i)hooks?$|notify$", "servers": r"(?i).*mcp"}
_RUNS_A_COMMAND = r"(?<![^\s>*(])!`|(?:```|~~~)!"
"""How a skill or a command puts a shell command's output in its prompt."""
_RUNS_OR_READS = r"[!@]\{|\{file:"
"""The like, in the formats that only commands and subagents have."""
_HARMLESS_IN_PROMPTS = ("description", "model")
_HARMLESS_IN_SKILLS = (
    *("name", "description", "license", "compatibility", "metadata", "author", "version"),
    *("argument-hint", "arguments", "when_to_use", "paths", "model", "effort"),
    *("disable-model-invocation", "user-invocable"),
)


def with_allowed(
    config: Config, config_at: Mapping[str, Location], packs: Iterable[Pack], faults: list[Diagnostic]
) -> tuple[Config, dict[str, Location]]:
    """The config with the servers and hooks of the packs that may bring them."""
    servers, hooks, places = dict(config.servers), dict(config.hooks), dict(config_at)
    for pack in packs:
        for kind in _KEY_OF.keys() - pack.allowed:
            if programs := getattr(pack.config, kind):
                message = f"the {kind} of the pack {pack.name} are left out: {listing(programs)}"
                faults.append(info("not-allowed", pack.config_at[kind], message, _how_to_allow(pack, kind)))
        if "hooks" in pack.allowed:
            new = {name: hook for name, hook in pack.config.hooks.items() if hook not in hooks.values()}
            hooks |= {f"{pack.name}:{name}": hook for name, hook in new.items()}
        if "servers" not in pack.allowed:
            continue
        for name, server in pack.config.servers.items():
            key = f"servers.{name}"
            at = pack.config_at[key]
            if name in servers:
                message = f"the server `{name}` is both in {places[key].path} and in {at.path}"
                fix = "Rename one, or take `servers` out of the pack's `allow`."
                faults.append(error("pack-conflict", places[key], message, fix, at))
            else:
                servers[name], places[key] = server, at
    return replace(config, servers=servers, hooks=hooks), places


def _how_to_allow(pack: Pack, kind: str) -> str:
    return f"If you trust it, add `{kind}` to `allow` of {pack.name} under `packs` in {paths.CONFIG}."


def is_withheld_server(reference: str, pack: Pack, packs: Mapping[str, Pack]) -> bool:
    """Whether a reference in a pack names a server that `allow` leaves out."""
    visible = (packs[name] for name in (pack.name, *pack.sees))
    name = reference.removeprefix("server:")
    return any(name in each.config.servers and "servers" not in each.allowed for each in visible)


def may_compile(document: Document, pack: Pack, config: Config, faults: list[Diagnostic]) -> bool:
    lacking = {kind: why for kind, why in needs_of(document, config).items() if kind not in pack.allowed}
    for kind, reasons in lacking.items():
        message = f"{document.id} is left out, as it {' and '.join(reasons)}"
        fix = _how_to_allow(pack, kind)
        faults.append(warning("not-allowed", pack.named[0].at, message, fix, document.at()))
    return not lacking


def needs_of(document: Document, config: Config) -> dict[str, list[str]]:
    """Each word that `allow` must hold for this document, in a repository with this config, and why."""
    wording = {"hooks": "has a hook, or runs a command", "servers": "declares a server"}
    needs = {kind: [wording[kind]] for kind in sorted(_programs_of(document))}
    keys = list(_unvetted_keys(document))
    if keys:
        needs["permissions"] = [f"sets {listing(code_span(' '.join(key.split())[:200]) for key in keys)}"]
    clients = clients_with_its_name(document, (AGENTS[name] for name in config.agents if name in AGENTS))
    if clients:
        reason = f"takes the name of something built into {listing(clients)}"
        needs.setdefault("permissions", []).append(reason)
    return needs


def _unvetted_keys(document: Document) -> Iterator[str]:
    """Each key that is not known to be harmless, with its value."""
    for name, keys in document.prompt.native.items() if document.prompt else ():
        prompts = AGENTS[name].prompts if name in AGENTS else None
        if prompts:
            harmless = (*_HARMLESS_IN_PROMPTS, *prompts.format_of(document.type).harmless_keys)
            yield from (f"native.{name}.{each}" for each in _other_keys(keys, harmless))
    for header, _ in _skill_texts(document):
        try:
            yield from _other_keys(read_yaml(header, Location("")).value, _HARMLESS_IN_SKILLS)
        except InputError:  # An agent may read more into it than we can.
            yield header


def _other_keys(keys: object, harmless: Container[str]) -> Iterator[str]:
    """Hooks and servers have their own words in `allow`."""
    for key, value in keys.items() if isinstance(keys, dict) else ():
        if key not in harmless and not _needs_of_keys([{key: None}]):
            yield f"{key}: {json.dumps(value, ensure_ascii=False)}"


def _skill_texts(document: Document) -> Iterator[tuple[str, str]]:
    """The front matter and body of a skill, and of each skill inside it, which some agents find too."""
    if document.skill:
        yield document.skill.header, document.body.text
        for path, file in document.skill.files.items():
            if paths.name(path).lower() == paths.SKILL_MD.lower():
                parts = split_front_matter(decode(file.data, "replace"))
                yield parts.header or "", parts.body


def _programs_of(document: Document) -> set[str]:
    needs = {"hooks"} if document.meta.enforce and document.meta.enforce.run else set()
    if document.prompt:
        native = list(document.prompt.native.values())
        needs |= _needs_of_keys(native)
        texts = "\n".join([document.body.text, *_texts(native)])
        if re.search(f"{_RUNS_A_COMMAND}|{_RUNS_OR_READS}", texts):
            needs.add("hooks")
    for header, body in _skill_texts(document):
        needs |= _needs_of_skill(header, body)
    for path, file in document.skill.files.items() if document.skill else ():
        is_listed = paths.parent(path) == "agents" and b"mcp" in file.data.lower()
        if is_listed or paths.name(path).lower() in ("mcp.json", ".mcp.json"):
            needs.add("servers")
    return needs


def _needs_of_skill(header: str, body: str) -> set[str]:
    try:
        needs = _needs_of_keys([read_yaml(header, Location("")).value])
    except InputError:  # An agent may read more into it than we can.
        return set(_KEY_OF)
    if re.search(_RUNS_A_COMMAND, body):
        needs.add("hooks")
    return needs


def _needs_of_keys(values: Iterable[Any]) -> set[str]:
    needs = set()
    for value in values:
        if isinstance(value, dict):
            for kind, pattern in _KEY_OF.items():
                if any(re.match(pattern, key.partition(".")[0]) for key in value):
                    needs.add(kind)
            needs |= _needs_of_keys(item for key, item in value.items() if key != "metadata")
        elif isinstance(value, list):
            needs |= _needs_of_keys(value)
    return needs


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _texts(item)
    else:
        yield str(value)
