"""`pack list`: each pack's version, and all that this repository makes of it, for an audit."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from instructc.compiler.commands.pack import fetching
from instructc.compiler.graph.project import Project
from instructc.compiler.pipeline import load_project
from instructc.compiler.source.config import load_config
from instructc.compiler.source.packs import trust
from instructc.compiler.source.packs.declarations import Declaration, declared_packs, own_declarations
from instructc.compiler.source.packs.pins import Pin, digests_of_copy, read_pins
from instructc.compiler.workspace.checkout import Checkout
from instructc.compiler.workspace.disk.transaction import transaction
from instructc.compiler.workspace.workspace import Workspace
from instructc.schemas.config import PackEntry
from instructc.schemas.diagnostic import InputError, Location
from instructc.schemas.repo import paths


def listed(workspace: Workspace, *, outdated: bool) -> list[dict[str, Any]]:
    """A row for each pack, with those that other packs name. Raises InputError."""
    with transaction(workspace, read_only=True):
        tree = Checkout(workspace)
        declarations = {each.name: each for each in own_declarations(tree)}
        pins = read_pins(tree)
        project = None
        with suppress(InputError):  # Such as a pack that is not fetched yet.
            project = load_project(tree, [])
    for name, pinned in pins.items():
        entry = PackEntry(pinned.source, pinned.ref, pinned.folder)
        declarations.setdefault(name, Declaration(name, entry, Location(paths.CONFIG)))
    rows = []
    for name, declaration in sorted(declarations.items()):
        declaration.require_valid()
        entry, pin = declaration.entry, pins.get(name, Pin())
        row: dict[str, Any] = {"name": name, "source": declaration.source, "ref": entry.ref}
        row |= {"version": pin.version, "commit": pin.commit}
        row |= {"only": entry.only, "exclude": entry.exclude}
        row |= _departures(project, name)
        if outdated:
            row |= _against_source(tree, declaration, pin)
        rows.append(row)
    return rows


def _departures(project: Project | None, name: str) -> dict[str, Any]:
    """Null where the source tree cannot be read."""
    if project is None:
        return dict.fromkeys(("allow", "excluded", "held_back", "overridden"))
    source = project.source
    pack = declared_packs(source.tree, *load_config(source.tree, []), [])[name]
    absent = [each for each in source.left_out.documents if each.pack == name]
    held_back = [each.id for each in absent if trust.needs_of(each, source.config).keys() - pack.allowed]
    programs = [
        f"{kind[:-1]}:{each}"
        for kind in ("servers", "hooks")
        if kind not in pack.allowed
        for each in getattr(pack.config, kind)
    ]
    edges = project.graph.relations("overrides", "supersedes")
    return {
        "allow": sorted(pack.allowed),
        "excluded": [each.id for each in absent if each.id not in held_back],
        "held_back": [*held_back, *programs],
        "overridden": [
            {"id": edge.target.id, "by": edge.source.id, "relation": edge.relation}
            for edge in edges
            if edge.target.pack == name != edge.source.pack and edge.source.id in project.live
        ],
    }


def _against_source(tree: Checkout, declaration: Declaration, pin: Pin) -> dict[str, Any]:
    """The lock can be edited along with the copy, so only the source can vouch for either."""
    facts = fetching.upstream(tree, declaration, pin)._asdict()
    copy = digests_of_copy(tree, declaration.name)
    pinned = declaration._replace(entry=replace(declaration.entry, ref=pin.commit))
    try:
        true = fetching.fetch(tree, pinned)[0].files
    except InputError:  # The source no longer has that commit, or the pack was never fetched.
        return facts | {"differs": None}
    return facts | {"differs": sorted(path for path in {*copy, *true} if copy.get(path) != true.get(path))}
