"""Gemini CLI's hook input and reply. Observed, but for `/compress` and `read_many_files`."""

import os

from instructc.targets.hook_call import Answer, Call, Event, Message, as_object
from instructc.targets.shared import hook_protocol

MOST_CHARACTERS = 20_000
"""Added text is part of the tool's result, and a command's result is cut to 40,000."""
_SUBAGENT_TOOL = "invoke_agent"
"""A subagent has no id or event of its own: its calls come between the two hooks of this tool."""
_EVENT_NAMES = {
    Event.SESSION_START: "SessionStart",
    Event.BEFORE_TOOL: "BeforeTool",
    Event.AFTER_TOOL: "AfterTool",
    Event.COMPACTED: "PreCompress",
    Event.STOP: "AfterAgent",
}
_EVENTS = {name: event for event, name in _EVENT_NAMES.items()}


def _event(message: Message) -> str:
    event = _EVENTS.get(message["hook_event_name"], "")
    # The automatic kind comes before every request, whether or not anything is compressed.
    if event == Event.COMPACTED and message.get("trigger") != "manual":
        return ""
    if message.get("tool_name") == _SUBAGENT_TOOL:
        return Event.SUBAGENT_START if event == Event.BEFORE_TOOL else Event.SUBAGENT_END
    return event


def read(message: Message) -> Call:
    call = Call("gemini", [message.get("cwd"), os.environ.get("GEMINI_PROJECT_DIR")], _event(message))
    call.loads_only_once = True
    call.conversation = str(message.get("session_id", ""))
    call.is_continuation = bool(message.get("stop_hook_active"))
    call.has_failed = bool(as_object(message.get("tool_response")).get("error"))
    tool = message.get("tool_name")
    tool_input = as_object(message.get("tool_input"))
    if tool == "run_shell_command":
        call.add_script(tool_input)
        hook_protocol.move_to(call, tool_input.get("dir_path"))
    elif tool in ("replace", "write_file"):
        call.add_edit(tool_input, "file_path")
        call.add_text(tool_input, "content", "old_string", "new_string", "allow_multiple")
    elif tool == "read_file":
        call.add_read(tool_input, "file_path", is_native=True)
    elif tool == "read_many_files":
        call.add_read(tool_input, "include", is_native=True)
    elif tool == "grep_search":
        call.add_read(tool_input, "dir_path")
    return call


def reply(call: Call, answer: Answer) -> Message:
    """After a tool, a refusal is added text: a block would replace the result."""
    output: Message = {"systemMessage": answer.warning} if answer.warning else {}
    text = hook_protocol.for_model(answer)
    if answer.refusal and call.event in (Event.BEFORE_TOOL, Event.STOP):
        output.update(decision="block", reason=text)
    elif text:
        output["hookSpecificOutput"] = {"hookEventName": _EVENT_NAMES[call.event], "additionalContext": text}
    return output
