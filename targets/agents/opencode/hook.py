"""What our opencode plugin sends, and the reply that it takes. Observed."""

from instructc.targets.hook_call import Answer, Call, Event, Message, as_object
from instructc.targets.shared import hook_protocol

MOST_CHARACTERS = 40_000
"""Our own bound: opencode was not seen to cut added text."""
_EVENTS = (Event.SESSION_START, Event.BEFORE_TOOL, Event.AFTER_TOOL, Event.COMPACTED, Event.STOP)


def read(message: Message) -> Call:
    event = message["event"] if message["event"] in _EVENTS else ""
    call = Call("opencode", [message.get("cwd")], event)
    call.conversation = str(message.get("session", ""))
    call.is_continuation = bool(message.get("is_continuation"))
    tool = message.get("tool")
    tool_input = as_object(message.get("args"))
    if tool == "bash":
        call.add_script(tool_input)
        hook_protocol.move_to(call, tool_input.get("workdir"))
    elif tool in ("apply_patch", "edit", "write"):
        call.add_edit(tool_input, "filePath")
        call.add_text(tool_input, "content", "oldString", "newString", "replaceAll")
    elif tool == "read":
        call.add_read(tool_input, "filePath", is_native=True)
    elif tool == "grep" and event == Event.BEFORE_TOOL:
        call.add_read(tool_input, "path")
    return call


def reply(call: Call, answer: Answer) -> Message:
    text = hook_protocol.for_model(answer)
    return {"refuses": bool(answer.refusal), "text": text, "warning": answer.warning}
