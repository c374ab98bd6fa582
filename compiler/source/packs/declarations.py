"""Which packs a tree names, directly or through others, and whether their copies are the pinned ones."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Any, NamedTuple

from instructc.compiler.source.config import load_config
from instructc.compiler.source.packs import addresses
from instructc.compiler.source.packs.pins import (
    Pin,
    digests_of_copy,
    edited_copy,
    is_pack_name,
    missing_from_copy,
    read_pins,
)
from instructc.schemas.config import Config, PackEntry
from instructc.schemas.diagnostic import Diagnostic, InputError, Location, error, has_errors, in_order
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Overlay, Tree
from instructc.schemas.syntax.yaml_text import with_typed_scalars

UPDATE = "Run `instructc pack update`."


class Declaration(NamedTuple):
    """One entry under `packs`, of the repository or of a pack."""

    name: str
    entry: PackEntry
    at: Location
    by: str = ""
    """The pack that has it; empty for the repository."""
    by_source: str | None = None

    @property
    def source(self) -> str:
        return addresses.resolved(self.entry.source, self.by_source)

    @property
    def identity(self) -> tuple[str, str]:
        return addresses.identity(self.source, self.entry.folder)

    def is_met_by(self, pin: Pin) -> bool:
        return self.identity == addresses.identity(pin.source, pin.folder) and pin.satisfies(self.entry.ref)

    def describe(self) -> str:
        return (
            f"{self.by or 'this repository'} names {self.name} ({self.source}, {self.entry.ref or 'no ref'})"
        )

    def require_valid(self) -> None:
        """Raises InputError."""
        if not is_pack_name(self.name):
            message = f"`{self.name[:60]}` cannot be the name of a pack"
            fix = "Use up to 40 of a-z, 0-9, `-` and `_`, but not file, scope, output, server or tag."
            raise InputError(error("invalid-pack", self.at, message, fix))
        fault = addresses.fault_of(self.entry, self.by_source)
        if fault:
            raise InputError(error("invalid-pack", self.at, f"the pack {self.name} {fault[0]}", fault[1]))


@dataclass
class Pack:
    name: str
    config: Config
    config_at: Mapping[str, Location]
    files: Sequence[str]
    named: list[Declaration]
    """The repository's own entry, if it has one, comes first."""
    gaps: Mapping[str, str]
    allowed: set[str] = field(default_factory=set)
    vars: dict[str, Any] = field(default_factory=dict)
    sees: frozenset[str] = frozenset()

    @property
    def folder(self) -> str:
        return paths.pack_folder(self.name)


def declarations_in(
    config: Config, config_at: Mapping[str, Location], by: str = "", by_source: str | None = None
) -> list[Declaration]:
    entries = sorted(config.packs.items())
    return [Declaration(name, entry, config_at[f"packs.{name}"], by, by_source) for name, entry in entries]


def pack_config(tree: Tree, name: str, faults: list[Diagnostic]) -> tuple[Config, dict[str, Location]]:
    """The config in a pack's copy, and where its keys stand. Raises InputError."""
    path = f"{paths.pack_folder(name)}/{paths.name(paths.CONFIG)}"
    text = tree.read_source(path) if tree.kind(path) else ""
    found: list[Diagnostic] = []
    try:
        config, config_at = load_config(Overlay(None, {paths.CONFIG: text}), found)
    except InputError as fault:
        message = f"the pack {name}: {fault.diagnostic.message}"
        raise InputError(replace(fault.diagnostic, path=path, message=message)) from None
    faults += (replace(fault, path=path) for fault in found if fault.is_error)
    return config, {key: at._replace(path=path) for key, at in config_at.items()}


def declared_packs(
    tree: Tree, config: Config, config_at: Mapping[str, Location], faults: list[Diagnostic]
) -> dict[str, Pack]:
    """Each pack before those that it names. Raises InputError if one is absent, or cannot be told apart."""
    pins = read_pins(tree)
    packs: dict[str, Pack] = {}
    pending = deque(declarations_in(config, config_at))
    while pending:
        declaration = pending.popleft()
        declaration.require_valid()
        name = declaration.name
        if name in packs:
            packs[name].named.append(declaration)
            continue
        pin = _pin_of(declaration, pins)
        files = _checked_files(tree, name, pin, faults)
        packs[name] = Pack(name, *pack_config(tree, name, faults), files, [declaration], pin.gaps)
        pending += declarations_in(packs[name].config, packs[name].config_at, name, pin.source)
    ordered = _in_order(packs)
    _require_one_version(packs, pins)
    if not has_errors(faults):  # Else an entry may only be misspelt.
        faults += _leftovers(tree, pins, packs)
    _hand_down(ordered)
    return ordered


def _pin_of(declaration: Declaration, pins: Mapping[str, Pin]) -> Pin:
    pin = pins.get(declaration.name)
    if pin and declaration.is_met_by(pin):
        return pin
    message = f"the pack {declaration.name} is not fetched yet"
    if pin:
        message = f"the copy of the pack {declaration.name} is of another `source`, `ref` or `folder`"
    raise InputError(error("stale-pack", declaration.at, message, UPDATE))


def _checked_files(tree: Tree, name: str, pin: Pin, faults: list[Diagnostic]) -> list[str]:
    found = digests_of_copy(tree, name)
    if pin.files and not found:
        message = f"the copy of the pack {name} is missing"
        raise InputError(error("stale-pack", Location(paths.PACKS_LOCK), message, UPDATE))
    faults += (missing_from_copy(tree, name, inner) for inner in pin.files.keys() - found.keys())
    for inner, digest in found.items():
        if inner not in pin.files:
            faults.append(edited_copy(name, inner, "was added by hand"))
        elif digest != pin.files[inner]:
            faults.append(edited_copy(name, inner))
    return [f"{paths.pack_folder(name)}/{inner}" for inner, digest in found.items() if digest]


def _in_order(packs: Mapping[str, Pack]) -> dict[str, Pack]:
    namers = {name: [each.by for each in pack.named if each.by] for name, pack in packs.items()}
    try:
        return {name: packs[name] for name in TopologicalSorter(namers).static_order()}
    except CycleError as failure:
        cycle = failure.args[1]
    places = [packs[namer].config_at[f"packs.{named}"] for namer, named in pairwise(cycle)]
    message = f"the packs form a cycle: {' -> '.join(cycle)}"
    raise InputError(error("cycle", places[0], message, "Remove one of these entries.", *places[1:]))


def _require_one_version(packs: Mapping[str, Pack], pins: Mapping[str, Pin]) -> None:
    by_identity: dict[tuple[str, str], Declaration] = {}
    for name, pack in packs.items():
        first, *others = pack.named
        for other in others:
            if not other.is_met_by(pins[name]):
                fix = "Make both name one source and ref."
                raise _conflict("two versions of one pack", first, other, fix)
        namesake = by_identity.setdefault(first.identity, first)
        if namesake is not first:
            fix = "Give it one name, or remove one entry if the packs form a cycle."
            raise _conflict("one pack under two names", namesake, first, fix)


def _conflict(what: str, first: Declaration, other: Declaration, fix: str) -> InputError:
    message = f"there would be {what}: {first.describe()}, and {other.describe()}"
    return InputError(error("pack-conflict", first.at, message, fix, other.at))


def _leftovers(tree: Tree, pins: Mapping[str, Pin], packs: Mapping[str, Pack]) -> Iterator[Diagnostic]:
    for name in pins.keys() - packs.keys():
        message = f"the pack {name} is pinned, but no config.yaml names it"
        yield error("stale-pack", Location(paths.PACKS_LOCK), message, UPDATE)
    for name, kind in tree.entries(paths.PACKS).items():
        path = paths.pack_folder(name)
        is_stray = name not in pins and not name.startswith(".")
        if is_stray and (kind != "folder" or digests_of_copy(tree, name)):
            message = f"{path} is no pack, and {paths.PACKS}/ holds only those"
            yield error("stale-pack", Location(path), message, "Move it to another folder, or delete it.")


def _hand_down(packs: Mapping[str, Pack]) -> None:
    """A pack passes on only what it was allowed itself. The repository's own entry has the last word."""
    for pack in packs.values():
        for declaration in reversed(pack.named):
            given = with_typed_scalars(dict(declaration.entry.vars), as_written=True)
            if declaration.by:
                namer = packs[declaration.by]
                pack.allowed |= namer.allowed.intersection(declaration.entry.allow)
                pack.vars |= namer.vars | given
            else:
                pack.allowed = set(declaration.entry.allow)
                pack.vars |= given
    for pack in reversed(list(packs.values())):
        pack.sees = frozenset(pack.config.packs).union(*(packs[name].sees for name in pack.config.packs))


def own_declarations(tree: Tree) -> list[Declaration]:
    """Raises InputError for a faulty config, where a misspelt entry would pass for a removed one."""
    faults: list[Diagnostic] = []
    config, config_at = load_config(tree, faults)
    if has_errors(faults):
        raise InputError(in_order(faults)[-1])
    return declarations_in(config, config_at)
