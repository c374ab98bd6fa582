"""Whether a rule of `enforce` refuses a call."""

import os

from instructc.compiler.hook.effects import Effects
from instructc.compiler.hook.tables import Tables, find_roots
from instructc.schemas.repo import paths


def reason_to_refuse(agent: str, effects: Effects, folders: list[str], home: Tables) -> "str | None":
    """The rules of any repository hold that the call runs in or touches. `home` is one of them, or none."""
    # A link may lead into a denied folder, or out of one. Removing a link leaves its target alone.
    written = _with_targets(effects.written)
    read = _with_targets([each.path for each in effects.read])
    removed = [*map(os.path.abspath, effects.removed), *map(_resolve_parent, effects.removed)]
    for root in find_roots([*folders, *written, *read, *removed]):
        tables = home
        if root != home.root:
            tables = Tables(root, home.warnings)
        case = _Case(tables, effects, written, read, removed)
        reason = case.reason_to_refuse(agent) or (tables is home and case.reason_to_spare_the_hook())
        if reason:
            return reason
    return None


class _Case:
    """What a call does to one repository."""

    def __init__(
        self, tables: Tables, effects: Effects, written: list[str], read: list[str], removed: list[str]
    ) -> None:
        self._tables = tables
        self._commands = effects.commands
        self._changed = [*self._with_contents(written), *tables.inside(removed)]
        self._read = self._with_contents(read)
        self._removed_folders = tables.inside(list(filter(_is_folder, removed)))
        self._changed += [paths.child(folder, "*") for folder in self._removed_folders]

    def reason_to_refuse(self, agent: str) -> "str | None":
        ids = self._candidates()
        if not ids:
            return None
        from instructc.compiler.hook.rules import read_rules

        for rule in read_rules(self._tables, ids):
            if not rule.is_for(agent):
                continue
            command = rule.denied_command(self._commands)
            if command:
                return f"This repository does not allow `{command}`.\n\n{rule.reason}"
            changed = list(self._changed)
            for folder in self._removed_folders:  # The folders are not searched.
                changed += rule.named_paths(self._tables.root, folder)
            for path in changed:
                if path and rule.edits.matches(path):
                    return f"This repository does not allow edits of {path}.\n\n{rule.reason}"
            for path in self._read:
                if path and rule.reads.matches(path):
                    return f"This repository does not allow reading {path}.\n\n{rule.reason}"
        return None

    def reason_to_spare_the_hook(self) -> "str | None":
        for own in [paths.GUARDS, *(row[0] for row in self._tables.rows("own"))]:
            is_removed = any(paths.within(own, folder) for folder in self._removed_folders)
            if is_removed or any(paths.within(path.lower(), own) for path in self._changed):
                return (
                    f"{own} holds the hook of this repository, which no agent may edit. "
                    f"Change the rules in {paths.SOURCE}/, and run `instructc build`."
                )
        return None

    def _candidates(self) -> list[str]:
        tables = self._tables
        if not tables.has_index:
            from instructc.compiler.hook.rules import all_ids

            return all_ids(tables)
        ids = {
            *tables.ids_for("deny-edit", self._changed),
            *tables.ids_below("deny-edit", self._removed_folders),
            *tables.ids_for("deny-read", self._read),
        }
        if self._commands:
            from instructc.compiler.hook.arguments import Vocabulary

            vocabulary = Vocabulary(self._commands)
            ids.update(row[-1] for row in tables.rows("deny-command") if vocabulary.may_spell(row[0]))
        return sorted(ids)

    def _with_contents(self, files: list[str]) -> list[str]:
        """Paths from the root, and for a folder one more that stands for what is in it."""
        folders = self._tables.inside(list(filter(_is_folder, files)))
        return [*self._tables.inside(files), *(f"{folder}/*" for folder in folders if folder)]


def _with_targets(files: list[str]) -> list[str]:
    return [*map(os.path.abspath, files), *map(os.path.realpath, files)]


def _resolve_parent(path: str) -> str:
    folder, name = os.path.split(path)
    return os.path.normpath(os.path.join(os.path.realpath(folder), name))


def _is_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)
