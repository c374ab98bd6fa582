"""A parser for shell scripts: their simple commands, as far as they can be told without running them.

It reads the text once, from left to right, and accepts any text: what is unclosed ends with the script.
"""

import re

EXPANSION = "\0"
"""Stands on both sides of a variable's name in a word. With no name between, the value cannot be known."""
UNKNOWN = EXPANSION + EXPANSION
MAX_DEPTH = 40
"""Parsing stops at deeper nesting than this, and keeps what came before."""

_FLAGS = int(re.DOTALL | re.MULTILINE)
# Compiled on first use, as most scripts need few of them.
_REDIRECTION = r"\d{0,2}(&>>?|>[>|&]?|<<<|<<-?|<[&>]?)(?!\()"
_OPERATOR = r"\|\||\|&|&&|."
_VARIABLE = r"\$(\w+|[@*#?$!-])|\$\{(\w+)\}"
_ANSI_QUOTED = r"\$'((?:[^'\\]|\\.)*)'?"
_BACKQUOTED = r"`((?:[^`\\]|\\.)*)`?"


class Command:
    """A simple command. Its words have lost their quotes."""

    def __init__(self, piped_from: "Command | None" = None) -> None:
        self.words: list[str] = []
        self.outputs: list[str] = []
        """The files that it is redirected to."""
        self.inputs: list[str] = []
        """The files that it is redirected from."""
        self.input = ""
        """Its here-document or here-string."""
        self.piped_from = piped_from


class Script(list["Command | Script"]):
    """Commands in order. A script within it is a subshell, whose `cd` and variables end with it."""


class Parser:
    """Reads the language of sh, bash and zsh."""

    escape = "\\"
    escaped_in_quotes = '$`"\\\n'
    operators = ";&|()\n"
    gap = r"(?:[ \t\r]+|\\\r?\n)*(?:#[^\n]*)?"
    """Between words: blanks, escaped line ends and a comment."""

    def __init__(self, text: str, depth: int = 0) -> None:
        self.text = text
        self.position = 0
        self.depth = depth
        self.script = Script()
        self.here_documents: list[tuple[Command, str, bool]] = []
        """Those still to read: the command, the delimiter, and whether that is quoted."""

    def parse(self) -> Script:
        self.read_commands(is_nested=False)
        return self.script

    def peek(self) -> str:
        return self.text[self.position : self.position + 1]

    def at(self, *starts: str) -> bool:
        return self.text.startswith(starts, self.position)

    def take(self, pattern: str, group: int = 0) -> str:
        """Moves past the pattern, if it stands here, and returns its text."""
        found = re.compile(pattern, _FLAGS).match(self.text, self.position)
        if found is None:
            return ""
        self.position = found.end()
        return found[group]

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            self.position = len(self.text)

    def read_commands(self, is_nested: bool) -> None:
        """Reads to the end, or past the `)` that closes a nested script."""
        open_cases = 0
        piped_from = None
        while self.peek():
            command = self.read_command(piped_from)
            operator = self.take(_OPERATOR)
            if _first_word(command) == "case":
                open_cases += 1
            elif _first_word(command) == "esac" and open_cases:
                open_cases -= 1
            if operator == ")" and open_cases:
                self.drop_case_pattern(command)
                piped_from = None
                continue
            if command.words or command.outputs:
                self.script.append(command)
                piped_from = None
            if operator in ("|", "|&"):
                piped_from = command
            elif operator == "\n":
                self.read_here_documents()
            elif operator == "(":
                self.read_parentheses(command)
            elif operator == ")" and is_nested:
                return

    def drop_case_pattern(self, last: Command) -> None:
        """Takes back the alternatives of `a|b)`, which were read as a pipeline."""
        alternative = last.piped_from
        while alternative and self.script and self.script[-1] is alternative:
            self.script.pop()
            alternative = alternative.piped_from

    def read_command(self, piped_from: Command | None) -> Command:
        command = Command(piped_from)
        while True:
            self.take(self.gap)
            if self.peek() in "<>&0123456789" and (operator := self.take(_REDIRECTION, 1)):
                self.read_redirection(command, operator)
            elif self.at("<(", ">("):
                self.position += 2
                self.script.append(self.read_subshell())
                command.words.append(UNKNOWN)
            elif not self.peek() or self.peek() in self.operators:
                return command
            else:
                command.words.append(self.read_word())

    def read_redirection(self, command: Command, operator: str) -> None:
        self.take(r"[ \t\r]*")
        start = self.position
        target = self.read_word()
        if operator in ("<<", "<<-"):
            is_quoted = target != self.text[start : self.position]
            self.here_documents.append((command, target, is_quoted))
        elif operator == "<<<":
            command.input = target
        elif operator == ">&" and (target.isdigit() or target == "-"):
            return
        elif ">" in operator and target and _first_word(command) != "[[":
            command.outputs.append(target)
        elif operator == "<" and target:
            command.inputs.append(target)

    def read_here_documents(self) -> None:
        documents, self.here_documents = self.here_documents, []
        for command, delimiter, is_quoted in documents:
            body = self.read_lines_until(delimiter)
            if not is_quoted:
                parser = Parser(body, self.depth + 1)
                body = parser.read_expanding(closer="")
                self.script.extend(parser.script)
            command.input = body

    def read_lines_until(self, delimiter: str) -> str:
        lines = []
        while self.peek():
            start = self.position
            line = self.take(r"[^\n]*")
            if self.depth and line.startswith(f"{delimiter})"):
                self.position = start + len(delimiter)
                break
            self.position += 1
            if line.lstrip("\t").rstrip("\r") == delimiter:
                break
            lines.append(line)
        return "\n".join(lines)

    def read_parentheses(self, before: Command) -> None:
        """Reads what follows a `(`: arithmetic, an array's values, or a subshell."""
        if self.at("("):
            self.skip_arithmetic()
        elif before.words and before.words[-1].endswith("="):
            values = self.read_subshell()
            self.script.extend(value for value in values if isinstance(value, Script))
        else:
            self.script.append(self.read_subshell())

    def read_subshell(self) -> Script:
        outer, self.script = self.script, Script()
        self.descend()
        self.read_commands(is_nested=True)
        self.depth -= 1
        inner, self.script = self.script, outer
        return inner

    def skip_arithmetic(self) -> None:
        """Moves past the `)` that closes the `(` just read."""
        unclosed = 1
        while unclosed and self.peek():
            unclosed += {"(": 1, ")": -1}.get(self.peek(), 0)
            self.position += 1

    def read_word(self) -> str:
        ends = f" \t\r<>{self.operators}"
        parts = []
        while self.peek() and self.peek() not in ends:
            parts.append(self.read_word_part())
        return "".join(parts)

    def read_word_part(self) -> str:
        if self.at("'"):
            return self.take(r"'([^']*)'?", 1)
        if self.at("$'"):
            return self.take(_ANSI_QUOTED, 1).replace("\\n", "\n").replace("\\'", "'")
        if self.at('"'):
            self.position += 1
            return self.read_expanding(closer='"')
        if self.at(self.escape):
            return self.read_escape()
        return self.read_expansion_or_text()

    def read_escape(self) -> str:
        self.position += 2
        return self.text[self.position - 1 : self.position].replace("\n", "")

    def read_expanding(self, closer: str) -> str:
        """Reads text in which only expansions are special, as between double quotes."""
        escapes = [self.escape + character for character in self.escaped_in_quotes]
        parts = []
        while self.peek() and self.peek() != closer:
            if self.at(*escapes):
                parts.append(self.read_escape())
            else:
                parts.append(self.read_expansion_or_text())
        self.position += 1
        return "".join(parts)

    def read_expansion_or_text(self) -> str:
        if self.at("$(("):
            self.position += 2
            self.skip_arithmetic()
            return UNKNOWN
        if self.at("$("):
            self.position += 2
            return self.add_substitution(self.read_subshell())
        if self.at("`") and self.escape != "`":
            text = re.sub(r"\\([`$\\])", r"\1", self.take(_BACKQUOTED, 1))
            return self.add_substitution(Parser(text, self.depth + 1).parse())
        variable = self.at("$") and self.take(_VARIABLE)
        if variable:
            return EXPANSION + variable[1:].strip("{}") + EXPANSION
        if self.at("${"):
            self.position += 2
            self.descend()
            self.read_expanding(closer="}")
            self.depth -= 1
            return UNKNOWN
        return self.take(r"\w+|.")

    def add_substitution(self, inner: Script) -> str:
        """Keeps the commands of a `$(...)`, and returns what stands for its output."""
        self.script.append(inner)
        if len(inner) == 1 and isinstance(inner[0], Command) and inner[0].words == ["pwd"]:
            return f"{EXPANSION}PWD{EXPANSION}"
        return UNKNOWN


KEYWORDS = frozenset(("if", "then", "else", "elif", "do", "while", "until", "!", "{"))
"""The words after which a command begins."""


def _first_word(command: Command) -> str:
    # A few keywords may stand before it, as in `then if ! [[`.
    return next((word for word in command.words[:4] if word not in KEYWORDS), "")
