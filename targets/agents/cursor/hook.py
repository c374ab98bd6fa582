"""Cursor's hook input and reply. Observed in its SDK around tools; the other events are from its docs."""

import sys

from instructc.targets.hook_call import (
    AFTER_TOOL,
    BEFORE_TOOL,
    COMPACTED,
    SESSION_START,
    STOP,
    Answer,
    Call,
    Message,
    Reply,
    as_object,
)
from instructc.targets.shared import hook_protocol

MOST_CHARACTERS = 9_900
"""Its SDK drops a text of over 10,000 characters whole."""
_EVENTS = {
    "sessionStart": SESSION_START,
    "beforeShellExecution": BEFORE_TOOL,
    "preToolUse": BEFORE_TOOL,
    "postToolUse": AFTER_TOOL,
    "postToolUseFailure": AFTER_TOOL,
    "preCompact": COMPACTED,
    "stop": STOP,
}


def is_sender(message: Message) -> bool:
    return "cursor_version" in message or message.get("hook_event_name") in _EVENTS


def read(message: Message) -> Call:
    roots = message.get("workspace_roots") or ()
    event = _EVENTS.get(message.get("hook_event_name", "preToolUse"), "")
    if event == STOP and message.get("status", "completed") != "completed":
        event = ""  # The person stopped it, or it failed.
    if message.get("failure_type") == "permission_denied":
        event = ""  # It never ran.
    call = Call("cursor", [message.get("cwd"), *roots], event)
    call.launch_folder = str(next(iter(roots), ""))
    call.conversation = str(message.get("conversation_id", ""))
    call.is_continuation = bool(message.get("loop_count"))
    call.has_failed = message.get("hook_event_name") == "postToolUseFailure"
    call.is_powershell = sys.platform == "win32"
    tool = message.get("tool_name")
    tool_input = as_object(message.get("tool_input"))
    if tool is None:
        call.add_script(message.get("command"))
    elif tool in ("Shell", "Bash"):
        call.add_script(tool_input.get("command"))
    elif tool in ("Write", "Edit", "Delete"):
        call.add_edit(tool_input, "file_path", "path")
        call.add_text(tool_input, "content", "old_string", "new_string", "replace_all")
    elif tool == "Grep":
        call.add_read(tool_input, "file_path", "path")
    elif tool == "Read":
        call.add_read(tool_input, "file_path", "path")
        call.is_native_read = True
    return call


def reply(call: Call, answer: Answer) -> Reply:
    """On status 2, Cursor would show the JSON itself as the reason."""
    text = hook_protocol.for_model(hook_protocol.with_warning_as_text(call, answer))
    if answer.refusal and call.event == BEFORE_TOOL:
        return Reply({"permission": "deny", "user_message": text, "agent_message": text})
    if answer.refusal and call.event == STOP:
        return Reply({"followup_message": text})
    if text and call.event in (SESSION_START, AFTER_TOOL):
        return Reply({"additional_context": text})
    return Reply()
