"""opencode's subagents and commands. Observed."""

from instructc.targets.agent import PromptFolder, Prompts
from instructc.targets.prompts import Expansion, PromptFormat
from instructc.targets.shared.prompt_formats import AFTER_DOLLAR, SHELL_OUTPUT

# opencode has no escape. But it fills in the arguments first, and then the output of `:`, which is nothing.
_ARGUMENT = Expansion(rf"\$({AFTER_DOLLAR})", r"$!`:`\1", "an argument")

PROMPTS = Prompts(
    subagent=PromptFormat(
        place=PromptFolder(".opencode/agents", ".md"),
        has_name=False,
        fixed_keys={"mode": "subagent"},
        read_only_keys={"permission": {"edit": "deny", "bash": "deny"}},
        harmless_keys=("color", "steps", "temperature", "top_p"),
        built_in_names=("build", "compaction", "explore", "general", "plan", "summary", "title"),
        also_reads=(PromptFolder(".opencode/agent", ".md"),),
    ),
    command=PromptFormat(
        place=PromptFolder(".opencode/commands", ".md"),
        has_name=False,
        expansions=(SHELL_OUTPUT, _ARGUMENT),
        built_in_names=("compact", "connect", "exit", "help", "init", "models", "new", "share", "undo"),
        injects_mentions=True,
        also_reads=(PromptFolder(".opencode/command", ".md"),),
    ),
)
