"""What a script runs: each command, and the commands behind `sudo`, `sh -c`, `eval` and the like."""

import re

from instructc.compiler.hook.arguments import program_name
from instructc.compiler.hook.shell import EXPANSION, KEYWORDS, Command, Parser, Script

_MAX_WRAPPERS = 8
_DURATION = r"[\d.]+[smhd]?"
_SCRIPT_FLAG = r"-[a-z]*c[a-z]*"
_SHELLS = ("sh", "bash", "zsh", "dash", "ksh")
_WRAPPERS = {
    **dict.fromkeys(("builtin", "bunx", "command", "exec", "nohup", "setsid", "stdbuf", "time"), ""),
    "doas": "-u",
    "env": "-u -C",
    "nice": "-n",
    "npx": "-p --package",
    "sudo": "-u -g -C -D -p",
    "timeout": "-k -s",
    "uvx": "--from --with",
    "watch": "-n",
    "xargs": "-n -I -P -L -d -a",
}
"""The programs that run the rest of their words, each with its options that take a value."""


def read_script(text: str, is_powershell: bool = False) -> Script:
    """All that the text runs. A wrapper is listed before its command, since a rule may deny `sudo` itself."""
    text = text.replace(EXPANSION, "")
    if is_powershell:
        return _read_powershell(text, 0)
    return _unwrap_script(Parser(text).parse(), 0)


def is_assignment(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and name.isidentifier()


def standard_input(command: Command) -> str:
    """The text that a command is given, where the script spells it out."""
    source = command.piped_from
    if command.input or source is None:
        return command.input
    if source.words[:1] in (["echo"], ["printf"]):
        return " ".join(_skip_options(source.words[1:], ""))
    return source.input if source.words == ["cat"] else ""


def _read_powershell(text: str, depth: int) -> Script:
    from instructc.compiler.hook.powershell import PowerShellParser  # Deferred: most scripts are sh.

    return _with_unix_commands(_unwrap_script(PowerShellParser(text).parse(), depth))


def _with_unix_commands(script: Script) -> Script:
    from instructc.compiler.hook.powershell import as_unix

    translated = Script()
    for step in script:
        if isinstance(step, Script):
            step = _with_unix_commands(step)
        elif step.words and (words := as_unix(step.words)):
            if "-" in step.words[0]:  # A rule may name the cmdlet itself.
                translated.append(_with_words(step, step.words))
            step.words = words
        translated.append(step)
    return translated


def _unwrap_script(script: Script, depth: int) -> Script:
    unwrapped = Script()
    for step in script:
        if isinstance(step, Script):
            unwrapped.append(_unwrap_script(step, depth))
        else:
            unwrapped.extend(_unwrap(step, depth))
    return unwrapped


def _unwrap(command: Command, depth: int) -> Script:
    command.words = _skip_prefixes(command.words)
    script = Script([command])
    if not command.words or depth >= _MAX_WRAPPERS:
        return script
    program = program_name(command.words[0])
    arguments = command.words[1:]
    if program == "eval":
        script.extend(_unwrap_script(Parser(" ".join(arguments)).parse(), depth + 1))
    elif program in _SHELLS:
        script.append(_unwrap_script(_shell_script(command), depth + 1))
    elif program in ("pwsh", "powershell"):
        script.append(_read_powershell(" ".join(_words_after(arguments, "-command", "-c")), depth + 1))
    elif program == "cmd":
        script.append(_read_powershell(" ".join(_words_after(arguments, "/c", "//c")), depth + 1))
    elif wrapped := _wrapped_words(program, arguments):
        script.extend(_unwrap(_with_words(command, wrapped), depth + 1))
    return script


def _wrapped_words(program: str, arguments: list[str]) -> list[str]:
    if program == "command" and arguments[:1] in (["-v"], ["-V"]):
        return []
    if program in _WRAPPERS:
        return _skip_options(arguments, _WRAPPERS[program])
    if program == "find":
        return _words_after(arguments, "-exec", "-execdir")
    if program in ("python", "py") and arguments[:2] == ["-m", "pip"]:
        return arguments[1:]
    return []


def _shell_script(command: Command) -> Script:
    """What a shell is told to run: the text after `-c`, a file, or its input."""
    arguments = command.words[1:]
    operands = _skip_options(arguments, "-o -eo -euo -O")
    options = arguments[: len(arguments) - len(operands)]
    if "-n" in options:
        return Script()
    if operands and any(re.fullmatch(_SCRIPT_FLAG, option) for option in options):
        return Parser(operands[0]).parse()
    if operands and "-s" not in options:
        return Script([_with_words(command, operands)])
    return Parser(standard_input(command)).parse()


def _with_words(command: Command, words: list[str]) -> Command:
    inner = Command(command.piped_from)
    inner.words = words
    inner.input = command.input
    inner.inputs = command.inputs
    return inner


def _skip_prefixes(words: list[str]) -> list[str]:
    """Without the keywords and assignments before the program. Assignments alone are a command."""
    for position, word in enumerate(words):
        if word not in KEYWORDS and not is_assignment(word):
            return words[position:]
    return [word for word in words if word not in KEYWORDS]


def _skip_options(words: list[str], value_options: str) -> list[str]:
    position = 0
    while position < len(words):
        word = words[position]
        if word in value_options.split():
            position += 2
        elif word.startswith("-") or re.fullmatch(_DURATION, word):
            position += 1
        else:
            break
    return words[position:]


def _words_after(words: list[str], *options: str) -> list[str]:
    for position, word in enumerate(words, 1):
        if word.lower() in options:
            return words[position:]
    return []
