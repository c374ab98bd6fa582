"""What the agents' calls and replies share: mostly Claude Code's protocol, which Codex follows too."""

import os

from instructc.targets.hook_call import Answer, Call, Event, Message

_EVENT_NAMES = {
    Event.SESSION_START: "SessionStart",
    Event.BEFORE_TOOL: "PreToolUse",
    Event.AFTER_TOOL: "PostToolUse",
    Event.COMPACTED: "SessionStart",
    Event.STOP: "Stop",
}
TOOL_FAILED = "PostToolUseFailure"
_EVENTS = {name: event for event, name in _EVENT_NAMES.items() if event != Event.COMPACTED}
_EVENTS.update({TOOL_FAILED: Event.AFTER_TOOL, "PreCompact": Event.COMPACTED})


def start_call(agent: str, message: Message, project_folder: str | None = None) -> Call:
    """The call with all but its tool."""
    event = _EVENTS.get(message.get("hook_event_name", "PreToolUse"), "")
    if event == Event.SESSION_START and message.get("source") == "compact":
        event = Event.COMPACTED
    call = Call(agent, [message.get("cwd"), project_folder], event)
    # A subagent has its parent's session.
    call.conversation = "/".join(str(message[key]) for key in ("session_id", "agent_id") if message.get(key))
    call.is_continuation = bool(message.get("stop_hook_active"))
    return call


def for_model(answer: Answer) -> str:
    """The refusal and the added text as one, for a reply that has room for only one."""
    return "\n\n".join(filter(None, (answer.refusal, answer.context)))


def with_warning_as_text(call: Call, answer: Answer) -> Answer:
    """For a client that shows a person nothing of a hook's: at the start, the model passes the warning on."""
    is_told = answer.warning and call.event == Event.SESSION_START
    told = f"Tell the user this: {answer.warning}" if is_told else ""
    return Answer(answer.refusal, "\n\n".join(filter(None, (answer.context, told))))


def output(call: Call, answer: Answer) -> Message:
    """The reply's JSON. After a tool, a refusal is added text: a block would replace the result in Codex."""
    fields: Message = {"systemMessage": answer.warning} if answer.warning else {}
    text = for_model(answer)
    if call.event == Event.STOP:
        if answer.refusal:
            fields.update(decision="block", reason=text)
    elif call.event == Event.BEFORE_TOOL and answer.refusal:
        decision = {"permissionDecision": "deny", "permissionDecisionReason": text}
        fields["hookSpecificOutput"] = {"hookEventName": _EVENT_NAMES[call.event], **decision}
    elif text:
        fields["hookSpecificOutput"] = {"hookEventName": _EVENT_NAMES[call.event], "additionalContext": text}
    return fields


def move_to(call: Call, folder: object) -> None:
    """Makes the call run in `folder`, which may be missing, or relative to the agent's own."""
    if folder and isinstance(folder, str) and call.folders:
        call.launch_folder = call.launch_folder or call.folders[0]
        call.folders.insert(0, os.path.join(call.folders[0], folder))
