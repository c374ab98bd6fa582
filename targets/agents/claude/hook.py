"""Claude Code's hook input and reply. Observed, but for the tools PowerShell and Monitor."""

import os

from instructc.targets.hook_call import Answer, Call, Event, Message, as_object
from instructc.targets.shared import hook_protocol

MOST_CHARACTERS = 9_900
_SHELL_TOOLS = ("Bash", "Monitor", "PowerShell")
_EDITING_TOOLS = ("Edit", "MultiEdit", "NotebookEdit", "Write", "apply_patch")
_READERS = ("cat", "grep", "head", "nl", "rg", "sed", "tail")
_PLAIN_READ = (
    r"(cat|nl|(head|tail)( -n ?\d+| -\d+)?|sed -n '?[\d,]+p'?|(grep|rg) \w+) "
    r"""([\w./-]+|'[^']+'|"[^"$`]+")"""
)
"""The commands on which Claude loads its own rules: one reader, one file, and nothing around them."""


def is_sender(message: Message) -> bool:
    return "tool_name" in message or "hook_event_name" in message


def read(message: Message) -> Call:
    project_folder = os.environ.get("CLAUDE_PROJECT_DIR", "")
    call = hook_protocol.start_call("claude", message, project_folder)
    call.launch_folder = project_folder
    call.has_failed = message.get("hook_event_name") == hook_protocol.TOOL_FAILED
    if call.event == Event.BEFORE_TOOL:
        # Claude then reads standard error. It reads the JSON where the hook's entry has made the status 0.
        call.refusal_status = 2
    tool = message.get("tool_name")
    tool_input = as_object(message.get("tool_input"))
    if tool in _SHELL_TOOLS:
        call.add_script(tool_input)
        call.is_powershell = tool == "PowerShell"
        if call.event == Event.AFTER_TOOL and _is_plain_read(call.script, message):
            call.native_readers = (call.script.split()[0],)
    elif tool in _EDITING_TOOLS:
        call.add_edit(tool_input, "file_path", "notebook_path", "path")
        for edit in [tool_input, *tool_input.get("edits", ())]:
            call.add_text(edit, "content", "old_string", "new_string", "replace_all")
    elif tool == "Read":
        call.add_read(tool_input, "file_path", is_native=True)
    elif tool == "Grep":
        call.add_read(tool_input, "path")
    return call


def _is_plain_read(script: str, message: Message) -> bool:
    if not script.startswith(_READERS) or not as_object(message.get("tool_response")).get("stdout"):
        return False
    import re  # Deferred: it is slow to import, and most commands are no reads.

    return bool(re.fullmatch(_PLAIN_READ, script))


def reply(call: Call, answer: Answer) -> Message:
    output = hook_protocol.output(call, answer)
    if call.has_failed and "hookSpecificOutput" in output:
        output["hookSpecificOutput"]["hookEventName"] = hook_protocol.TOOL_FAILED
    return output
