"""Works out the copies and the lock that a config asks for."""

from collections import deque
from collections.abc import Container, Iterator, Mapping
from dataclasses import replace

from instructc.compiler.commands.pack.contents import CONFIG
from instructc.compiler.commands.pack.fetching import fetch, is_lower_tag
from instructc.compiler.source.packs import addresses
from instructc.compiler.source.packs.declarations import declarations_in, own_declarations, pack_config
from instructc.compiler.source.packs.pins import Pin, digests_of_copy, edited_copy, format_pins, read_pins
from instructc.compiler.workspace.checkout import Checkout
from instructc.schemas.diagnostic import Diagnostic, InputError, Location, demoted, error, listing, warning
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content, Overlay, Tree, Verbatim

MAX_PACKS = 100
PinChange = tuple[str, Pin | None, Pin | None]
"""A pack's name, and its pin before and after. None is for a side that lacks it."""


class Copies:
    """The edits that bring `packs/` and `packs.lock` in line. Raises InputError."""

    def __init__(self, tree: Checkout) -> None:
        self.accepts_moved_tag = False
        self._tree = tree
        self.old_pins = _readable_pins(tree)
        self.pins: dict[str, Pin] = {}
        self.edits: dict[str, Content] = {}
        self.unaccounted: list[str] = []
        """The files to be replaced of which no lock tells whether a person wrote them."""
        self.faults: list[Diagnostic] = []

    def follow(self, renewed: Container[str] = (), typed: Mapping[str, str] = {}) -> None:
        """Fetches what is missing, and the `renewed` packs with those that they name."""
        pending = deque((each, False) for each in own_declarations(self._edited(paths.CONFIG)))
        while pending:
            declaration, is_due = pending.popleft()
            declaration.require_valid()
            name = declaration.name
            if name in self.pins:  # Compiling reports a cycle or a second version.
                continue
            if len(self.pins) >= MAX_PACKS:
                message = f"there are more than {MAX_PACKS} packs"
                raise InputError(error("invalid-pack", declaration.at, message, "Remove some."))
            is_due = is_due or name in renewed
            pin = self.old_pins.get(name)
            if is_due or not pin or not declaration.is_met_by(pin):
                pin = self._replace(name, *fetch(self._tree, declaration, typed.get(name, "")))
            self.pins[name] = pin
            config, config_at = pack_config(self._edited(f"{paths.pack_folder(name)}/{CONFIG}"), name, [])
            pending += ((each, is_due) for each in declarations_in(config, config_at, name, pin.source))
        for name in sorted(self.old_pins.keys() - self.pins.keys()):
            self._replace(name, Pin(), {})
        if self.pins != self.old_pins or not self.pins:
            self.edits[paths.PACKS_LOCK] = format_pins(self.pins) if self.pins else None

    def moves(self) -> list[PinChange]:
        names = sorted(self.old_pins.keys() | self.pins.keys())
        both = ((name, self.old_pins.get(name), self.pins.get(name)) for name in names)
        return [(name, old, new) for name, old, new in both if old != new]

    def _edited(self, path: str) -> Tree:
        return Overlay(self._tree, {path: self.edits[path]}) if path in self.edits else self._tree

    def _replace(self, name: str, new: Pin, files: Mapping[str, Verbatim]) -> Pin:
        folder, old = paths.pack_folder(name), self.old_pins.get(name)
        present = digests_of_copy(self._tree, name)
        for inner, digest in present.items():
            if digest == new.files.get(inner):
                continue
            if old is None:
                self.unaccounted.append(f"{folder}/{inner}")
            elif digest != old.files.get(inner):
                self.faults.append(edited_copy(name, inner, "has a hand edit, which would be lost"))
            if inner not in new.files:
                self.edits[f"{folder}/{inner}"] = None
        for inner, file in files.items():
            path = f"{folder}/{inner}"
            if present.get(inner) != new.files[inner] or file.is_executable != self._tree.is_executable(path):
                self.edits[path] = file
        self._warn_of_ignored([f"{folder}/{inner}" for inner in files])
        if old and addresses.identity(old.source, None) == addresses.identity(new.source, None):
            self.faults += self._doubts_about_version(name, old, new)
        return new

    def _doubts_about_version(self, name: str, old: Pin, new: Pin) -> Iterator[Diagnostic]:
        at = Location(paths.PACKS_LOCK)
        # A branch of the same name may stand in for a tag that was deleted.
        has_same_name = old.version == (new.version or new.ref)
        if old.version and has_same_name and old.commit != new.commit:
            message = f"the tag {old.version} of the pack {name} now names another commit"
            fix = f"Ask its owners why. `instructc pack update {name} --accept-moved-tag` takes the new one."
            fault = error("moved-tag", at, message, fix)
            yield replace(demoted(fault), fix="") if self.accepts_moved_tag else fault
        elif old.version and new.version and is_lower_tag(new.version, old.version):
            message = f"the pack {name} goes back from {old.version} to {new.version}, which is a downgrade"
            yield warning("pack-downgrade", at, message, "If you did not ask for that, ask its owners why.")

    def _warn_of_ignored(self, files: list[str]) -> None:
        hidden = [path for path in files if self._tree.is_ignored(path)]
        if hidden and not self._tree.is_ignored(paths.SOURCE, is_folder=True):
            message = f".gitignore hides {listing(hidden, 3)}, so `check` will fail in other checkouts"
            fix = f"Add `!/{paths.PACKS}/**` to .gitignore."
            self.faults.append(warning("ignored-output", Location(hidden[0]), message, fix))


def _readable_pins(tree: Tree) -> dict[str, Pin]:
    """A damaged lock counts as none. Raises InputError for one from a newer version."""
    try:
        return read_pins(tree)
    except InputError as fault:
        if fault.diagnostic.code != "stale-pack":
            raise
        return {}
