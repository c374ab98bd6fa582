"""`inject`: the scoped texts that a conversation has not got yet.

Its markers, each for one text:

    given-N   piece N has reached the model, from us or by the agent's own loading
    due       it applies, but did not all fit in a reply
    held      a write was refused for it; the marker is empty until the agent has tried again
    refused   one for each path whose write was refused
    loaded    the agent has loaded it by itself, and will not do so again; this one is never forgotten
    parent-…  any of the first four, set aside while a subagent shares the conversation
"""

import os
import time

from instructc.compiler.hook.effects import ALL_LINES, Effects, Read
from instructc.compiler.hook.state import Memory, digest
from instructc.compiler.hook.tables import Tables
from instructc.compiler.hook.texts import Text, read_texts, units
from instructc.schemas.repo import paths
from instructc.targets.hook_call import Call

_BATCH_SECONDS = 3
"""A write this soon after a refusal was sent along with the refused one, before the model saw the text."""
_RESERVED = 800
"""Of a reply's size, for our own sentences."""
_NAMED_FILES_SIZE = 350
_TRY_AGAIN = "Nothing was written. Follow the instructions for this file, and try again: it will then pass."
_Touch = tuple[str, set[str]]
"""A file of a call, and what the agent may have done to it with a tool of its own: nothing, for a shell."""


class Injector:
    """Raises OSError if the memory cannot be used."""

    def __init__(
        self, call: Call, effects: Effects, tables: Tables, launch_folder: str, most_characters: int
    ) -> None:
        self._call = call
        self._effects = effects
        self._tables = tables
        self._launch_folder = tables.inside([launch_folder])[0]
        self._most_units = most_characters - _RESERVED
        self._memory = Memory(tables.root, call.agent, call.conversation)

    def forget(self) -> None:
        for name in self._own_markers():
            self._memory.drop(name)

    def start_subagent(self) -> None:
        """Sets the parent's markers aside. Beside another subagent, both start afresh."""
        if self._memory.claim("parent-waits"):
            for name in self._own_markers():
                self._memory.rename(name, f"parent-{name}")
        self.forget()

    def end_subagent(self) -> None:
        self.forget()
        self._memory.drop("parent-waits")
        for name in self._memory.names("parent-"):
            self._memory.rename(name, name.removeprefix("parent-"))

    def _own_markers(self) -> list[str]:
        return [name for name in self._memory.names("") if not name.startswith(("loaded-", "parent-"))]

    def reason_to_hold(self) -> str:
        """Before a write: the `must` rules that the model has not seen."""
        written = [path for path, _ in self._writes()]
        musts = (text for text in self._texts(self._tables.ids_for("inject", written)) if text.is_must)
        held = [text for text in musts if self._holds(text, list(filter(text.scope.matches, written)))]
        if not held:
            return ""
        given = self._give(held, self._most_units)
        if not given:
            return f"The instructions for this file are in the reply to another of these calls. {_TRY_AGAIN}"
        return f"Read this before you write here.\n\n{given}\n\n{_TRY_AGAIN}"

    def text_due(self, room: int) -> str:
        """After a tool: what earlier replies had no room for, and the texts for this call's files."""
        self._note_opened_holders()
        touches = [*self._reads(), *self._writes()]
        due = self._texts([self._memory.read(name) for name in self._memory.names("due-")])
        touched = [path for path, _ in touches]
        for text in self._texts(self._tables.ids_for("inject", touched)):
            if self._arrives_natively(text, touches):
                self._mark_given(text)
            elif any(map(text.scope.matches, touched)):
                due.append(text)
        return self._give(list({text.id: text for text in due}.values()), room - _RESERVED)

    def _texts(self, ids: list[str]) -> list[Text]:
        """Without those that the agent got at launch."""
        found = read_texts(self._tables, list(filter(None, ids)), self._call.agent)
        launch = self._launch_folder
        return [text for text in found if not (text.folder and paths.within(launch, text.folder))]

    def _reads(self) -> list[_Touch]:
        call, touches = self._call, []
        for read in self._effects.read:
            if os.path.isdir(read.path) or (call.has_failed and not read.program):
                continue
            is_native = read.program in call.native_readers if read.program else call.is_native_read
            touches += [(path, {"read"} if is_native else set()) for path in self._tables.names_of(read.path)]
        return touches

    def _writes(self) -> list[_Touch]:
        if self._call.has_failed and not self._call.script:
            return []
        # Afterwards, a new file looks like an edited one.
        kinds = set() if self._call.script else {"edit", "create"}
        return [(path, kinds) for file in self._effects.written for path in self._tables.names_of(file)]

    def _arrives_natively(self, text: Text, touches: list[_Touch]) -> bool:
        if not any(self._loads_natively(text, *touch) for touch in touches):
            return False
        return not self._call.loads_only_once or self._memory.claim(f"loaded-{digest(text.id)}")

    def _loads_natively(self, text: Text, path: str, kinds: set[str]) -> bool:
        if not kinds or not kinds.issubset(text.loads_on):
            return False
        if text.folder:
            return paths.within(path, text.folder) and paths.within(text.folder, self._launch_folder)
        return text.scope.matches(path)

    def _note_opened_holders(self) -> None:
        """An agent that has followed a pointer has the text."""
        if self._call.has_failed:
            return
        for read in self._effects.read:
            if not read.path.lower().endswith((".md", ".mdc", ".txt")):
                continue
            names = self._tables.names_of(read.path)
            ids = self._tables.ids_for("holders", names)
            for name in names:
                if paths.within(name, paths.GUARDS) and name.endswith(".txt") and os.path.isfile(read.path):
                    ids.append(paths.path_as_id(paths.relative(name, paths.GUARDS).removesuffix(".txt")))
            for text in self._texts(ids):
                if set(names) & set(text.holders) and _shows_all(read):
                    self._mark_given(text)

    def _mark_given(self, text: Text) -> None:
        for number, _ in enumerate(text.pieces(self._most_units)):
            self._memory.claim(_given(text, number))

    def _holds(self, text: Text, written: list[str]) -> bool:
        """Whether to refuse these paths for this text. No path is refused twice for it."""
        if not written:
            return False
        memory, held = self._memory, f"held-{digest(text.id)}"
        refused = [f"refused-{digest(text.id, path)}" for path in written]
        if any(map(memory.has, refused)):
            memory.write(held, "tried again")
            return False
        # In this order: a parallel call marks the text as held before it marks it as given.
        is_given = memory.has(_given(text, 0))
        if memory.has(held):
            if memory.read(held) or time.time() - memory.written_at(held) > _BATCH_SECONDS:
                return False
        elif is_given:
            return False
        memory.write(held, "")
        for name in refused:
            memory.claim(name)
        return True

    def _give(self, texts: list[Text], room: int) -> str:
        """The pieces that fit and that no other call has claimed, and a line that says where the rest is."""
        given, waiting = [], []
        for text in texts:
            due = f"due-{digest(text.id)}"
            for number, piece in enumerate(text.pieces(self._most_units)):
                if self._memory.has(_given(text, number)):
                    continue
                if units(piece) > room:
                    self._memory.write(due, text.id)
                    waiting.append(text)
                    break
                if self._memory.claim(_given(text, number)):
                    given.append(piece)
                    room -= units(piece) + 2
            else:
                self._memory.drop(due)
        if waiting and room + _RESERVED > _NAMED_FILES_SIZE + 150:
            given.append(_where_the_rest_is(waiting))
        return "\n\n".join(given)


def _given(text: Text, number: int) -> str:
    return f"given-{number}-{digest(text.id)}"


def _shows_all(read: Read) -> bool:
    if read.lines == ALL_LINES:
        return True
    with open(read.path, "rb") as file:
        return sum(1 for _ in file) <= read.lines


def _where_the_rest_is(waiting: list[Text]) -> str:
    files: list[str] = []
    for text in waiting:
        file = paths.injected_text(text.id)
        if units(", ".join([*files, file])) > _NAMED_FILES_SIZE:
            files.append(f"{len(waiting) - len(files)} more")
            break
        files.append(file)
    named = ", ".join(files)
    return f"More instructions apply than fit here. They follow your next calls, and are in: {named}"
