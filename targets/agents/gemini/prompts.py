"""Gemini CLI's subagents and commands. Observed."""

from instructc.targets.agent import PromptFolder, Prompts
from instructc.targets.prompts import Expansion, PromptFormat
from instructc.targets.shared.prompt_syntax import TomlSyntax

_SUBAGENT_KEYS = (
    "kind",
    "name",
    "description",
    "display_name",
    "tools",
    "mcp_servers",
    "model",
    "temperature",
    "max_turns",
    "timeout_mins",
)

PROMPTS = Prompts(
    subagent=PromptFormat(
        place=PromptFolder(".gemini/agents", ".md"),
        read_only_keys={"tools": ["read_file", "grep_search", "glob", "list_directory"]},
        server_tools="mcp_{}_*",
        server_name_pattern="[^_]+",
        known_keys=_SUBAGENT_KEYS,
        harmless_keys=("display_name", "max_turns", "temperature", "timeout_mins", "tools"),
        built_in_names=("browser_agent", "cli_help", "codebase_investigator", "generalist"),
        expansions=(Expansion(r"\$\{(\w+)\}", r"${ \1 }", "an input"),),
        trust="the folder must be trusted, and the file accepted again after each change",
    ),
    command=PromptFormat(
        place=PromptFolder(".gemini/commands", ".toml"),
        syntax=TomlSyntax("prompt"),
        has_name=False,
        arguments="{{args}}",
        built_in_names=(
            "auth",
            "clear",
            "compress",
            "help",
            "init",
            "mcp",
            "memory",
            "quit",
            "settings",
            "tools",
        ),
        expansions=(
            Expansion(r"!(\{|\$ARGUMENTS)", r"! \1", "a shell call"),
            Expansion(r"@(\{|\$ARGUMENTS)", r"@ \1", "a file to bring in"),
            Expansion(r"\{\{args\}\}", "{{ args }}", "the arguments"),
        ),
        trust="the folder must be trusted",
    ),
)
