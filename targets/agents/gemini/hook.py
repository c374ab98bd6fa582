"""Gemini CLI's hook input and reply. Observed, but for `/compress` and `read_many_files`."""

import os
import sys

from instructc.targets.agents.gemini.events import EVENT_NAMES, SUBAGENT_TOOL
from instructc.targets.hook_call import (
    BEFORE_TOOL,
    COMPACTED,
    STOP,
    SUBAGENT_END,
    SUBAGENT_START,
    Answer,
    Call,
    Message,
    Reply,
    as_object,
)
from instructc.targets.shared import hook_protocol, working_folder

MOST_CHARACTERS = 20_000
"""Added text is part of the tool's result, and a command's result is cut to 40,000."""
_EVENTS = {name: event for event, name in EVENT_NAMES.items()}


def _event(message: Message) -> str:
    event = _EVENTS.get(message["hook_event_name"], "")
    # The automatic kind comes before every request, whether or not anything is compressed.
    if event == COMPACTED and message.get("trigger") != "manual":
        return ""
    if message.get("tool_name") == SUBAGENT_TOOL:
        return SUBAGENT_START if event == BEFORE_TOOL else SUBAGENT_END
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
        call.add_script(tool_input.get("command"))
        call.is_powershell = sys.platform == "win32"
        working_folder.move_to(call, tool_input.get("dir_path"))
    elif tool in ("replace", "write_file"):
        call.add_edit(tool_input, "file_path")
        call.add_text(tool_input, "content", "old_string", "new_string", "allow_multiple")
    elif tool == "read_file":
        call.add_read(tool_input, "file_path")
        call.is_native_read = True
    elif tool == "read_many_files":
        call.add_read(tool_input, "include")
        call.is_native_read = True
    elif tool == "grep_search":
        call.add_read(tool_input, "dir_path")
    return call


def reply(call: Call, answer: Answer) -> Reply:
    """After a tool, a refusal is added text: a block would replace the result."""
    output: Message = {}
    if answer.warning:
        output["systemMessage"] = answer.warning
    text = hook_protocol.for_model(answer)
    if answer.refusal and call.event in (BEFORE_TOOL, STOP):
        output.update(decision="block", reason=text)
    elif text:
        output["hookSpecificOutput"] = {"hookEventName": EVENT_NAMES[call.event], "additionalContext": text}
    return Reply(output)
