"""Cursor's hook input and reply. Observed in its SDK around tools; the other events are from its docs."""

from instructc.targets.hook_call import Answer, Call, Event, Message, as_object
from instructc.targets.shared import hook_protocol

MOST_CHARACTERS = 9_900
"""Its SDK drops a text of over 10,000 characters whole."""
_EVENTS = {
    "sessionStart": Event.SESSION_START,
    "beforeShellExecution": Event.BEFORE_TOOL,
    "preToolUse": Event.BEFORE_TOOL,
    "postToolUse": Event.AFTER_TOOL,
    "postToolUseFailure": Event.AFTER_TOOL,
    "preCompact": Event.COMPACTED,
    "stop": Event.STOP,
}


def is_sender(message: Message) -> bool:
    return "cursor_version" in message or message.get("hook_event_name") in _EVENTS


def read(message: Message) -> Call:
    roots = message.get("workspace_roots") or ()
    event = _EVENTS.get(message.get("hook_event_name", "preToolUse"), "")
    if event == Event.STOP and message.get("status", "completed") != "completed":
        event = ""  # The person stopped it, or it failed.
    if message.get("failure_type") == "permission_denied":
        event = ""  # It never ran.
    call = Call("cursor", [message.get("cwd"), *roots], event)
    call.launch_folder = str(next(iter(roots), ""))
    call.conversation = str(message.get("conversation_id", ""))
    call.is_continuation = bool(message.get("loop_count"))
    call.has_failed = message.get("hook_event_name") == "postToolUseFailure"
    tool = message.get("tool_name")
    tool_input = as_object(message.get("tool_input"))
    if tool is None:
        call.add_script(message)
    elif tool in ("Shell", "Bash"):
        call.add_script(tool_input)
    elif tool in ("Write", "Edit", "Delete"):
        call.add_edit(tool_input, "file_path", "path")
        call.add_text(tool_input, "content", "old_string", "new_string", "replace_all")
    elif tool in ("Grep", "Read"):
        call.add_read(tool_input, "file_path", "path", is_native=tool == "Read")
    return call


def reply(call: Call, answer: Answer) -> Message:
    """On status 2, Cursor would show the JSON itself as the reason."""
    text = hook_protocol.for_model(hook_protocol.with_warning_as_text(call, answer))
    if answer.refusal and call.event == Event.BEFORE_TOOL:
        return {"permission": "deny", "user_message": text, "agent_message": text}
    if answer.refusal and call.event == Event.STOP:
        return {"followup_message": text}
    if text and call.event in (Event.SESSION_START, Event.AFTER_TOOL):
        return {"additional_context": text}
    return {}
