"""The programs that print a file's text, and which of their words are those files."""

from instructc.compiler.hook.arguments import Arguments
from instructc.compiler.hook.effects import ALL_LINES
from instructc.compiler.hook.shell import Command

_PRINT_ALL = ("cat", "nl", "bat", "less", "more")
_PRINT_SOME = ("head", "tail", "tac", "cut", "sort", "diff", "strings", "od", "hexdump", "base64")
_PRINT_FIRST_OPERAND = ("uniq", "xxd")
_SEARCHERS = ("grep", "egrep", "fgrep", "rg")
_TAKE_A_SCRIPT = (*_SEARCHERS, "sed", "awk", "gawk", "jq", "yq")
_SCRIPT_OPTIONS = {"-e", "--expression", "--regexp", "-f", "--file"}
_HEAD_LINES = "10"
_PLAIN = ("cd", "echo", "ls", "mkdir", "printf", "pwd", "rm", "tee", "test", "touch", "true", "wc", "which")
_PLAIN_GIT = ("git blame", "git diff", "git log", "git show", "git status")


def files_shown(arguments: Arguments, inputs: list[str]) -> list[str]:
    """The words that may name a file which the command prints. `inputs` are those after a `<`."""
    program, operands = arguments.program, arguments.operands
    if arguments.flags & {"--help", "--in-place", "--files"}:
        return []
    has_script_option = program in _TAKE_A_SCRIPT and arguments.flags & _SCRIPT_OPTIONS
    if program in _PRINT_ALL or program in _PRINT_SOME or has_script_option:
        return [*operands, *inputs]
    if program in _PRINT_FIRST_OPERAND:
        return [*operands[:1], *inputs]
    if program in _TAKE_A_SCRIPT:
        return [*operands[1:], *inputs]
    if arguments.subcommand == "git blame":
        return operands[1:]
    if arguments.subcommand == "git show":
        return [word.partition(":")[2] for word in operands if ":" in word]
    return []


def writes_nothing_else(arguments: Arguments) -> bool:
    """Whether a command is known to write no file that its words do not name."""
    if arguments.program in ("awk", "gawk", "yq") or arguments.flags & {"-i", "--in-place"}:
        return False
    known = (*_PLAIN, *_PRINT_ALL, *_PRINT_SOME, *_TAKE_A_SCRIPT)
    return arguments.program in known or arguments.subcommand in _PLAIN_GIT


def searches_folders(arguments: Arguments) -> bool:
    if arguments.program == "rg":
        return True
    return arguments.program in _SEARCHERS and bool(arguments.flags & {"-r", "-R", "--recursive"})


def lines_shown(arguments: Arguments, command: Command) -> int:
    """How many of the first lines of its input a command is sure to pass on."""
    if any(output != "/dev/null" for output in command.outputs):
        return 0
    if arguments.program in _PRINT_ALL:
        return ALL_LINES
    count = ""
    if arguments.program == "head" and not arguments.flags & {"-c", "--bytes"}:
        bare = (flag[1:] for flag in arguments.flags if flag[1:].isdecimal())
        count = arguments.values.get("-n") or next(bare, _HEAD_LINES)
    elif arguments.program == "sed" and arguments.operands and arguments.operands[0].startswith("1,"):
        count = arguments.operands[0].removeprefix("1,").removesuffix("p")
    return int(count) if count.isdecimal() and len(count) < 10 else 0
