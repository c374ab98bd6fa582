"""Where PowerShell differs from sh: its syntax, and its commands that read or write files."""

from instructc.compiler.hook.shell import Command, Parser

_HERE_STRING = r"""@(['"])[ \t\r]*\n(.*?)(?:^\1@|\Z)"""
_ASSIGNMENT = r"\$[\w:]+[ \t]*="
_PROGRAMS = {
    **dict.fromkeys(("remove-item", "rm", "ri", "del", "erase", "rd", "rmdir"), "rm"),
    **dict.fromkeys(("copy-item", "cp", "copy"), "cp"),
    **dict.fromkeys(("move-item", "mv", "move"), "mv"),
    **dict.fromkeys(("set-content", "add-content", "clear-content", "out-file", "tee-object"), "tee"),
    **dict.fromkeys(("new-item", "ni"), "touch"),
    **dict.fromkeys(("set-location", "cd", "sl"), "cd"),
    **dict.fromkeys(("get-content", "gc", "type"), "cat"),
    "push-location": "pushd",
    "pop-location": "popd",
}
_FLAGS = {"-recurse": "-r", "-r": "-r", "-force": "-f", "-fo": "-f", "-rf": "-rf"}
_PATH_PARAMETERS = ("-path", "-literalpath", "-filepath")
_VALUE_PARAMETERS = ("-value", "-encoding", "-itemtype", "-erroraction", "-filter", "-include", "-exclude")


class PowerShellParser(Parser):
    escape = "`"
    escaped_in_quotes = '$`"\n'
    operators = ";&|(){}\n"
    gap = r"(?:[ \t\r]+|`\r?\n|<#.*?(?:#>|\Z))*(?:#[^\n]*)?"

    def read_command(self, piped_from: Command | None) -> Command:
        self.take(self.gap)
        self.take(_ASSIGNMENT)  # What follows `$name =` is a command.
        return super().read_command(piped_from)

    def read_word_part(self) -> str:
        start = self.position
        text = self.take(_HERE_STRING, 2)
        if self.position > start:
            return text
        return super().read_word_part()

    def read_word(self) -> str:
        return super().read_word().replace("\\", "/")


def as_unix(words: list[str]) -> list[str]:
    """The same command for Unix; empty if this is none of the known ones."""
    program = _PROGRAMS.get(words[0].lower())
    if program is None:
        return []
    flags, named, positional, destination = [], [], [], []
    unread = iter(words[1:])
    for word in unread:
        parameter = word.lower()
        if parameter in _FLAGS:
            flags.append(_FLAGS[parameter])
        elif parameter in _PATH_PARAMETERS:
            named.append(next(unread, ""))
        elif parameter == "-destination":
            destination.append(next(unread, ""))
        elif parameter in _VALUE_PARAMETERS:
            next(unread, "")
        elif not word.startswith("-"):
            positional.append(word.rstrip(","))
    paths = [*named, *positional, *destination]
    if program == "tee":
        del paths[1:]  # The rest is the content.
    return [program, *flags, *paths]
