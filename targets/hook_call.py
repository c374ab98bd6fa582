"""A call of the hook in terms that no client owns, and the answer to it."""

import json
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from instructc.targets.shared.edits import Edit

Message = dict[str, "Any"]
"""A JSON object from or to a client."""

RUNNING = "INSTRUCTC_HOOK"
"""Set for the commands that the hook runs, so that an agent which one starts does not run them again."""
CHECK_SECONDS = 50
"""What the commands of all the rules' checks may take after one tool."""


class Event:
    """The moments at which the hook runs. It is no Enum, as `enum` is slow to import."""

    SESSION_START = "session-start"
    COMPACTED = "compacted"
    BEFORE_TOOL = "before-tool"
    AFTER_TOOL = "after-tool"
    STOP = "stop"
    SUBAGENT_START = "subagent-start"
    SUBAGENT_END = "subagent-end"
    """These two are for an agent whose subagents have their parent's `conversation`."""


class Call:
    """What an agent tells its hook. After a tool, it has the same paths and script as before it."""

    def __init__(self, agent: str, folders: list[object], event: str = Event.BEFORE_TOOL) -> None:
        self.agent = agent
        self.event = event
        """Empty for one to ignore."""
        self.folders = [folder for folder in folders if folder and isinstance(folder, str)]
        """Where it runs, then other folders that may be in the repository."""
        self.launch_folder = ""
        """Where the agent was started. Empty stands for the first of `folders`."""
        self.conversation = ""
        """Differs between a parent and each of its subagents. Empty if unknown."""
        self.is_borrowed = False
        """Whether it came through another agent's entry, so that an entry of its own would repeat it."""
        self.script = ""
        self.is_powershell = sys.platform == "win32"
        self.edited: list[str] = []
        self.edits: list[Edit] = []
        """What it writes in those files, where the tool shows that."""
        self.read: list[str] = []
        """The files that a reading tool opens."""
        self.is_native_read = False
        """Whether the tool is one on which the agent loads its own scoped text."""
        self.native_readers: tuple[str, ...] = ()
        """The programs in a script on whose files the agent does so too."""
        self.loads_only_once = False
        """Whether it does not load a text again after compaction, nor for a subagent of this conversation."""
        self.has_failed = False
        """After a tool that did not succeed."""
        self.is_continuation = False
        """On a stop that follows work which a stop hook asked for."""
        self.refusal_status = 0
        """What the hook exits with if it refuses."""

    def add_read(self, tool_input: Message, *path_keys: str, is_native: bool = False) -> None:
        """Each key may have a path, or a list of paths."""
        self.is_native_read = is_native
        for value in map(tool_input.get, path_keys):
            listed = value if isinstance(value, list) else [value]
            self.read.extend(path for path in listed if isinstance(path, str))

    def add_script(self, tool_input: Message) -> None:
        if isinstance(tool_input.get("command"), str):
            self.script = tool_input["command"]

    def add_edit(self, tool_input: Message, *path_keys: str) -> None:
        """Takes the files of an editing tool: the one that it names, or else those of its patch."""
        named = [tool_input[key] for key in path_keys if isinstance(tool_input.get(key), str)]
        self.edited.extend(named)
        if named:
            return
        from instructc.targets.shared import patches  # Deferred: few calls need it.

        for value in tool_input.values():
            if isinstance(value, str):
                self.edits.extend(patches.edits_of(value))
        self.edited.extend(edit.path for edit in self.edits)

    def add_text(
        self, tool_input: Message, whole: str, old: str = "", new: str = "", every: str = ""
    ) -> None:
        """Takes what is written in the last file, given the keys for all its text and for a replacement."""
        if not self.edited:
            return
        from instructc.targets.shared.edits import Edit, Replacement

        if isinstance(tool_input.get(whole), str):
            self.edits.append(Edit(self.edited[-1], tool_input[whole]))
        elif isinstance(tool_input.get(old), str) and isinstance(tool_input.get(new), str):
            replacement = Replacement(self.edited[-1], tool_input[new], tool_input[old])
            replacement.is_everywhere = bool(tool_input.get(every))
            self.edits.append(replacement)


class Answer:
    """What the hook has to say. An empty one gets no reply."""

    def __init__(self, refusal: str = "", context: str = "", warning: str = "") -> None:
        self.refusal = refusal
        """Before a tool, why it is refused. After a tool or on a stop, the work that is still to do."""
        self.context = context
        """Text for the model."""
        self.warning = warning
        """Text for the person."""


def as_object(tool_input: object) -> Message:
    """A tool's input, which may come as an object, as an object in a string, or as bare text."""
    if isinstance(tool_input, dict):
        return tool_input
    if isinstance(tool_input, str) and tool_input.startswith("{"):
        return dict(json.loads(tool_input))
    return {"input": tool_input}
