"""The agents whose hook input we read. It is apart from `registry`, which the hook has no time to import.

Each module has `read(message)`, `reply(call, answer)` and `MOST_CHARACTERS`, the longest added text or
reason that reaches its model whole, in UTF-16 units. Those of `_UNNAMED` also have `is_sender(message)`.
"""

import sys

from instructc.targets.hook_call import Message

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType


NAMES = ("claude", "codex", "copilot", "cursor", "gemini", "opencode")
"""What `guard --agent` takes. Each is a package of `agents` with a module `hook`."""

_UNNAMED = ("cursor", "copilot", "claude")
"""Those that run Claude Code's entry, or one without `--agent`. As they imitate it, it is last."""
_LENDER = _UNNAMED[-1]


def client_for(message: Message, name: str = "") -> "ModuleType":
    """The module of the named client, or else of the one that sends such a message. Raises ValueError."""
    if name and name not in NAMES:
        raise ValueError(f"no agent with a hook is called {name}")
    if name and name != _LENDER:
        return module_of(name)
    for client in map(module_of, _UNNAMED):
        if client.is_sender(message):
            return client
    raise ValueError("no known client sends this")


def is_borrowed(sender: str, named: str) -> bool:
    """Whether a call came through Claude Code's entry from a client that also runs its own."""
    return sender != named if named else sender == "copilot"  # Cursor's own entry has no `--agent`.


def module_of(name: str) -> "ModuleType":
    path = f"instructc.targets.agents.{name}.hook"
    __import__(path)  # `importlib` is slow to import.
    return sys.modules[path]
