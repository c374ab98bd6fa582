"""Copilot's hook input and reply. The CLI is observed; VS Code is from docs.

The CLI sends camelCase keys to our own entries. To Claude Code's, which it runs too, it sends Claude's keys,
as VS Code does to all.
"""

import os

from instructc.targets.hook_call import Answer, Call, Event, Message, as_object
from instructc.targets.shared import hook_protocol

MOST_CHARACTERS = 9_900
_SHELL_TOOLS = ("bash", "powershell", "run_in_terminal")
# VS Code ignores the hook's matcher, so all its tools come here.
_EDITING_TOOLS = (
    *("apply_patch", "create", "edit", "write"),
    *("create_file", "edit_notebook_file", "insert_edit_into_file"),
    *("multi_replace_string_in_file", "replace_string_in_file"),
)
_READING_TOOLS = ("read", "read_file", "view")
_TEXT_KEYS = (
    ("file_text", "old_str", "new_str"),
    ("content", "oldString", "newString"),  # VS Code's.
    ("", "old_string", "new_string"),
)
_EVENT_BY_KEY = {
    "toolResult": Event.AFTER_TOOL,
    "toolName": Event.BEFORE_TOOL,
    "stopReason": Event.STOP,
    "trigger": Event.COMPACTED,
    "source": Event.SESSION_START,
}
"""A camelCase message does not name its event. The first of these keys that it has does."""


def is_sender(message: Message) -> bool:
    return "toolName" in message or (_has_claudes_keys(message) and "timestamp" in message)


def _has_claudes_keys(message: Message) -> bool:
    return "tool_name" in message or "hook_event_name" in message


def read(message: Message) -> Call:
    call = hook_protocol.start_call("copilot", message, os.environ.get("COPILOT_PROJECT_DIR"))
    if not _has_claudes_keys(message):
        call.event = next((event for key, event in _EVENT_BY_KEY.items() if key in message), "")
        call.conversation = str(message.get("sessionId", ""))
    call.loads_only_once = True
    if call.event == Event.STOP and "parentAgentId" in message:
        call.event = ""  # Only a subagent has finished.
    tool = str(message.get("tool_name", message.get("toolName"))).lower()
    tool_input = as_object(message.get("tool_input", message.get("toolArgs")))
    if tool in _SHELL_TOOLS:
        call.add_script(tool_input)
        call.is_powershell |= tool == "powershell"
    elif tool in _EDITING_TOOLS:
        for edit in [tool_input, *tool_input.get("replacements", ())]:
            call.add_edit(edit, "path", "file_path", "filePath")
            for keys in _TEXT_KEYS:
                call.add_text(edit, *keys)
    elif tool in ("grep", "rg") and call.event == Event.BEFORE_TOOL:
        call.add_read(tool_input, "path", "paths")
    elif tool in _READING_TOOLS:
        call.add_read(tool_input, "path", "file_path", "filePath", is_native=True)
    return call


def reply(call: Call, answer: Answer) -> Message:
    """Any status but 0 loses the reason. The CLI mostly reads the outer keys, and VS Code the inner."""
    output = hook_protocol.output(call, hook_protocol.with_warning_as_text(call, answer))
    for key, value in output.get("hookSpecificOutput", {}).items():
        if key != "hookEventName":
            output[key] = value
    if "decision" in output:
        output["hookSpecificOutput"] = {"hookEventName": "Stop", **output}
    return output
