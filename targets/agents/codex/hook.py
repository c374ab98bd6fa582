"""Codex's hook input and reply. Observed. Its paths are only in commands and patches."""

import os

from instructc.targets.hook_call import Call, Message, as_object
from instructc.targets.shared import hook_protocol

MOST_CHARACTERS = 9_900


def read(message: Message) -> Call:
    call = hook_protocol.start_call("codex", message)
    call.launch_folder = os.getcwd()  # `cwd` is the folder that the model named for the command.
    tool = message.get("tool_name")
    tool_input = as_object(message.get("tool_input"))
    if tool == "Bash":
        call.add_script(tool_input)
    elif tool == "apply_patch":
        call.add_edit(tool_input)
    return call


reply = hook_protocol.output
