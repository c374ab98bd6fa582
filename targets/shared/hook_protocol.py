"""Claude Code's hook protocol, which Codex follows, and others in part."""

from instructc.targets.hook_call import (
    AFTER_TOOL,
    BEFORE_TOOL,
    COMPACTED,
    SESSION_START,
    STOP,
    Answer,
    Call,
    Message,
)

EVENT_NAMES = {
    SESSION_START: "SessionStart",
    BEFORE_TOOL: "PreToolUse",
    AFTER_TOOL: "PostToolUse",
    COMPACTED: "SessionStart",
    STOP: "Stop",
}
TOOL_FAILED = "PostToolUseFailure"
_EVENTS = {
    TOOL_FAILED: AFTER_TOOL,
    "SessionStart": SESSION_START,
    "PreToolUse": BEFORE_TOOL,
    "PostToolUse": AFTER_TOOL,
    "PreCompact": COMPACTED,
    "Stop": STOP,
}


def start_call(agent: str, message: Message, project_folder: str | None = None) -> Call:
    """The call with all but its tool."""
    event = _EVENTS.get(message.get("hook_event_name", "PreToolUse"), "")
    if event == SESSION_START and message.get("source") == "compact":
        event = COMPACTED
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
    told = f"Tell the user this: {answer.warning}" if answer.warning and call.event == SESSION_START else ""
    return Answer(answer.refusal, "\n\n".join(filter(None, (answer.context, told))))


def output(call: Call, answer: Answer) -> Message:
    """The reply's JSON. After a tool, a refusal is added text: a block would replace the result in Codex."""
    fields: Message = {}
    if answer.warning:
        fields["systemMessage"] = answer.warning
    text = for_model(answer)
    if call.event == STOP:
        if answer.refusal:
            fields.update(decision="block", reason=text)
    elif call.event == BEFORE_TOOL and answer.refusal:
        fields["hookSpecificOutput"] = {"hookEventName": EVENT_NAMES[call.event], **denial(text)}
    elif text:
        fields["hookSpecificOutput"] = {"hookEventName": EVENT_NAMES[call.event], "additionalContext": text}
    return fields


def denial(reason: str) -> Message:
    return {"permissionDecision": "deny", "permissionDecisionReason": reason}
