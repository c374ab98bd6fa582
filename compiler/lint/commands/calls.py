"""The calls of task runners in a text's code spans and shell blocks."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from instructc.schemas.syntax.markdown import Markdown

_RUNNERS = ("make", "just", "npm", "pnpm", "yarn", "bun")
_SHELL_LANGUAGES = ("", "sh", "bash", "shell", "zsh", "console", "powershell")
_FENCE = re.compile(r"[\s>]*+(?:`{3,}|~{3,})\s*(\w*)")
_REMARK = re.compile(r"(?:^|\s)(?:#|//)")
_PREFIX = re.compile(r"\w+=.*")
_PROSE = re.compile(
    r"a|an|the|it|its|this|that|these|them|sure|to|of|in|on|for|with|is|are|was|or|and|as|if|be|you|your|one|no"
    r"|not|like|use|changes|sense|only|instead|v?\d.*"
)
_LONGEST_LINE = 1000
ANY_PACKAGE = "*"


class Call(NamedTuple):
    """A runner with its arguments. `start` and `end` are the offsets of its code span or line."""

    runner: str
    arguments: Sequence[str]
    folder: str | None
    """Where a `cd` on the same line leads."""
    earlier_folder: str | None
    """Where a `cd` on an earlier line of the block leads. Later lines often ignore it."""
    start: int
    end: int


class Order(NamedTuple):
    """The tasks that a call surely asks for, and the folder or package that its options name."""

    tasks: Sequence[str] = ()
    folder: str | None = None
    package: str = ""


def calls_in(body: Markdown) -> Iterator[Call]:
    for span in body.spans:
        if span.kind == "code":
            yield from _calls(span.text.strip("` "), None, span.start, span.end)
    language, folder = "", None
    for number in sorted(body.code_lines):
        line = body.lines[number]
        fence = _FENCE.match(line)
        if fence:
            language, folder = fence[1].lower(), None
        elif language in _SHELL_LANGUAGES:
            yield from _calls(line, folder, body.offsets[number], body.offsets[number])
            for words in _commands(line):
                if words[0] == "cd" and words[1:]:
                    folder = words[1]


def _calls(line: str, earlier_folder: str | None, start: int, end: int) -> Iterator[Call]:
    folder = None
    for program, *arguments in _commands(line):
        if program == "cd" and arguments:
            folder = arguments[0] if folder is None else f"{folder}/{arguments[0]}"
        elif program in _RUNNERS and arguments:
            yield Call(program, arguments, folder, earlier_folder, start, end)


def _commands(line: str) -> Iterator[list[str]]:
    """The words of each command. A shell's parser would not do: these lines hold `<name>` and remarks."""
    code = _REMARK.split(line[:_LONGEST_LINE].strip().removeprefix("$ "))[0]
    code = re.sub(r"\"[^\"]*\s[^\"]*\"|'[^']*\s[^']*'", "''", code)
    for command in re.split(r"&&|;", code):
        command = re.split(r"  |\t", command.strip())[0]  # A description may follow, in a column.
        if command.count(")") != command.count("("):  # It opens or closes a subshell.
            command = command.strip("()")
        words = [word.strip("\"'") or "''" for word in command.split()]
        words = words[len(list(takewhile(_PREFIX.fullmatch, words))) :]
        if words:
            yield words


def is_task(word: str) -> bool:
    """Not a placeholder, a pattern, a file, or a word that starts a sentence."""
    return bool(re.fullmatch(r"[a-z_][\w:-]{0,79}(?<![:-])", word))


def is_prose(word: str) -> bool:
    """Whether a word after `make` or `just` shows that this is a sentence."""
    return bool(_PROSE.fullmatch(word))


def split_options(arguments: Sequence[str], with_value: Sequence[str]) -> tuple[dict[str, str], list[str]]:
    """The options with their values, and the other words. It stops at `--`."""
    options, words = {}, []
    rest = iter(takewhile(lambda argument: argument != "--", arguments))
    for argument in rest:
        name, has_value, value = argument.partition("=")
        if not argument.startswith("-") or argument == "-":
            words.append(argument)
        elif name in with_value and not has_value:
            options[name] = next(rest, "")
        else:
            options[name] = value
    return options, words
