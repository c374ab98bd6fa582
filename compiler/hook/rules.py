"""The compiled rules of `enforce`: reading their files, and what each one denies."""

import json
import os

from instructc.compiler.hook.tables import MALFORMED, CompiledScope, Tables, texts
from instructc.schemas.repo import paths
from instructc.targets.hook_call import Message

TYPE_CHECKING = False
if TYPE_CHECKING:
    from instructc.compiler.hook.arguments import Arguments


class CompiledRule:
    """One rule's file. Raises one of MALFORMED if it has another shape."""

    def __init__(self, id: str, fields: Message) -> None:
        self.id = id
        self.agents = texts(fields["agents"])
        self.commands = texts(fields["deny_command"])
        self.reason = "".join(fields["reason"])
        self.reads = CompiledScope(fields.get("deny_read", []))
        self.scope = CompiledScope(fields.get("scope", []))
        """The files that its checks are for."""
        self.patterns = texts(fields.get("deny_text", []))
        self.run, self.script = texts([fields.get("run", ""), fields.get("script", "")])
        clauses = [fields, *fields.get("deny_again", ())]
        self.edits = CompiledScope(
            [{"include": clause["deny_edit"], "exclude": clause["allow_edit"]} for clause in clauses]
        )

    def is_for(self, agent: str) -> bool:
        return not self.agents or agent in self.agents

    def denied_command(self, commands: "list[Arguments]") -> "str | None":
        """The first of this rule's commands that is among those given."""
        if not commands:
            return None
        from instructc.compiler.hook.arguments import Arguments
        from instructc.compiler.hook.shell import Command, Parser

        for text in self.commands:
            for step in Parser(text).parse():
                if isinstance(step, Command) and step.words:
                    prefix = Arguments(step.words)
                    if any(command.starts_with(prefix) for command in commands):
                        return text
        return None

    def named_paths(self, root: str, folder: str) -> list[str]:
        """What the patterns of `deny_edit` name below a folder, where it exists."""
        from instructc.schemas.patterns.globs import Glob

        found = []
        for denied, _ in self.edits.clauses:
            for glob in map(Glob, denied):
                named = glob.literal or glob.base
                if named and paths.within(named, folder) and os.path.lexists(os.path.join(root, named)):
                    found.append(glob.literal or f"{glob.base}/{glob.segments[-1]}")
        return found


def read_rules(tables: Tables, ids: list[str]) -> list[CompiledRule]:
    """The rules that can be read. Each other file gets a warning."""
    rules = []
    for id in ids:
        path = paths.guard_rule(id)
        try:
            rules.append(CompiledRule(id, json.loads(tables.read(path))))
        except MALFORMED:
            tables.warn_unreadable(path, "its rule is not enforced")
    return rules


def all_ids(tables: Tables) -> list[str]:
    """The rules that have a file, found without the index."""
    top = os.path.join(tables.root, paths.GUARDS)
    ids = []
    for folder, _, names in os.walk(top):
        for name in names:
            if name.endswith(".json"):
                ids.append(os.path.relpath(os.path.join(folder, name), top).removesuffix(".json"))
    return sorted(map(paths.path_as_id, ids))
