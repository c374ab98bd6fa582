"""The simple commands in a line of shell, as far as they can be told without running it."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_TOKEN = re.compile(
    r"""[ \t]+|\\\n|\#.*
      | (?P<redirect>\d*(?:&>>?|>[>|&]?|<<<|<<-?|<&?))
      | (?P<end>[;&|()`\n]|\$\()
      | (?P<word>(?:'[^']*'|"(?:[^"\\]|\\[\s\S])*"|\\.|\$(?!\()|[^\s;&|()<>`'"\\$])+)
      | [\s\S]""",
    re.VERBOSE,
)
_HERE_DOCUMENT = re.compile(r"""(?m)^(.*?(?<!<))<<-?[ \t]*['"\\]?(\w+)['"]?(.*\n)([\s\S]*?)^\s*\2$""")
_SHELLS = ("sh", "bash", "zsh", "dash", "ksh")
_KEYWORDS = ("if", "then", "else", "elif", "do", "while", "until", "!", "{")
_WRAPPERS = {
    **dict.fromkeys(("command", "builtin", "exec", "nohup", "time", "npx", "uvx"), ""),
    "sudo": "-u -g -C -D -p",
    "env": "-u -C",
    "nice": "-n",
    "timeout": "-k -s",
    "xargs": "-n -I -P -L -d -a",
}
"""Each with its options that take a value."""
_GIT_OPTIONS = "-C -c --git-dir --work-tree --namespace --config-env"
_MOST_DEPTH = 8


class Command(NamedTuple):
    words: list[str]
    redirected: list[str]


def commands(script: str, depth: int = 0) -> Iterator[Command]:
    def without_text(found: re.Match[str]) -> str:
        is_script = re.search(rf"(^|[\s/|;&])({'|'.join(_SHELLS)})\s", found[1] + found[3])
        return found[1] + found[3] + (found[4] if is_script else "")

    words: list[str] = []
    redirected: list[str] = []
    redirect = ""
    for token in _TOKEN.finditer(
        f"{_HERE_DOCUMENT.sub(without_text, script) if '<<' in script else script}\n"
    ):
        if token["redirect"]:
            redirect = token["redirect"]
        elif token["word"]:
            if not redirect or (">" in redirect and not redirect.endswith("&")):
                (redirected if redirect else words).append(_unquoted(token["word"]))
            redirect = ""
            for quoted in (
                re.findall(r"""'[^']*'|"((?:[^"\\]|\\.)*)""", token["word"]) if depth < _MOST_DEPTH else ()
            ):
                for inner in re.findall(r"(?<!\\)(?:\$\(([^()]*)|`([^`]*)`)", quoted):
                    yield from commands("".join(inner), depth + 1)
        elif token["end"]:
            yield from _unwrapped(Command(words, redirected), depth) if words or redirected else ()
            words, redirected = [], []
            if token["end"][-1] in "()":  # A `cd` ends with its subshell.
                yield Command([token["end"][-1]], [])


def _unquoted(word: str) -> str:
    def plain(part: re.Match[str]) -> str:
        return part[1] or part[3] or re.sub(r'\\([$`"\\])', r"\1", part[2] or "")

    return re.sub(r"""\$?'([^']*)'|"((?:[^"\\]|\\[\s\S])*)"|\\(.)""", plain, word)


def _after_options(words: list[str], with_value: str) -> list[str]:
    at = 0
    while at < len(words) and re.match(r"-|\d+\w?$", words[at]):
        at += 1 + (words[at] in with_value.split())
    return words[at:]


def _unwrapped(command: Command, depth: int) -> Iterator[Command]:
    words = command.words
    while words and (words[0] in _KEYWORDS or re.match(r"\w+=", words[0]) or _name(words[0]) in _WRAPPERS):
        if _name(words[0]) in _WRAPPERS:
            yield Command(words, [])  # A rule may deny `sudo` itself.
        words = _after_options(words[1:], _WRAPPERS.get(_name(words[0]), ""))
    program = _name(words[0]) if words else ""
    yield command._replace(
        words=["git", *_after_options(words[1:], _GIT_OPTIONS)] if program == "git" else words
    )
    flag = next((at for at, word in enumerate(words) if re.fullmatch(r"-[a-z]*c[a-z]*", word)), None)
    if depth < _MOST_DEPTH and program == "eval":
        yield from commands(" ".join(words[1:]), depth + 1)
    elif depth < _MOST_DEPTH and program in _SHELLS and flag:
        yield from commands("".join(_after_options(words[flag:], "")[:1]), depth + 1)


def _name(program: str) -> str:
    return program.rpartition("/")[2]


def _parts(words: Iterable[str]) -> tuple[list[str], set[str]]:
    """The plain words, and the flags: `-rf` is `-r` and `-f`, and `--a=b` is also `--a`."""
    plain: list[str] = []
    flags: set[str] = set()
    for word in words:
        if re.fullmatch(r"-[A-Za-z]+", word):
            flags.update(f"-{letter}" for letter in word[1:])
        elif word.startswith("-"):
            flags.update((word, word.partition("=")[0]))
        else:
            plain.append(word)
    return plain, flags


def starts_with(words: list[str], prefix: str) -> bool:
    """Its flags count wherever they stand."""
    (plain, flags), (wanted, wanted_flags) = _parts(words), _parts(map(_unquoted, prefix.split()))
    is_same = (
        list(map(_name, plain[:1])) == list(map(_name, wanted[:1])) and plain[1 : len(wanted)] == wanted[1:]
    )
    return is_same and wanted_flags <= flags


def written_files(script: Iterable[Command], start: str) -> Iterator[str]:
    """`start` is the folder in which the script starts."""
    folder, before, outer = start, start, []
    for words, redirected in script:
        plain, flags = _parts(words[1:] if words[:2] in (["git", "rm"], ["git", "mv"]) else words)
        program = _name(plain[0]) if plain else ""
        operands, written = (
            [os.path.join(folder, os.path.expanduser(p)) for p in each] for each in (plain[1:], redirected)
        )
        yield from written
        if program == "(":
            outer.append(folder)
        elif program == ")" and outer:
            folder = outer.pop()
        elif program == "cd":
            folder, before = operands[0] if operands else before, folder
        elif program in ("rm", "tee", "touch", "truncate"):
            yield from operands
        elif program == "sed" and any(flag.startswith(("-i", "--in-place")) for flag in flags):
            yield from operands[1:]
        elif program in ("cp", "mv", "ln") and operands:
            target = operands.pop(0 if "-t" in flags else -1)
            inside = [os.path.join(target, os.path.basename(path)) for path in operands]
            yield from (
                *(inside if os.path.isdir(target) else [target]),
                *(operands if program == "mv" else ()),
            )
