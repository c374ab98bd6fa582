"""Follows a script, to find the commands that it runs and the paths that it reads, writes or removes."""

import os
from itertools import islice

from instructc.compiler.hook import readers
from instructc.compiler.hook.arguments import Arguments
from instructc.compiler.hook.commands import is_assignment, standard_input
from instructc.compiler.hook.effects import Effects, Read
from instructc.compiler.hook.shell import EXPANSION, UNKNOWN, Command, Script

_MAX_MATCHES = 1000
_MAX_PATH = 4096
_KNOWN_VARIABLES = ("HOME", "CLAUDE_PROJECT_DIR")
"""Those that the agent's shell has as the hook does."""


class Shell:
    """Follows a script's folder and variables, and adds what the script does to `effects`."""

    def __init__(self, effects: Effects, folder: str, outer: "Shell | None" = None) -> None:
        self.effects = effects
        self.outer = outer
        self.folder = folder
        """Empty when it cannot be known."""
        self.previous_folder = ""
        self.pushed_folders: list[str] = []
        self.variables: dict[str, str] = {}
        self.in_pipe: list[Read] = []
        """The reads whose text the last command printed."""

    def follow(self, script: Script) -> None:
        for step in script:
            if isinstance(step, Script):
                Shell(self.effects, self.folder, self).follow(step)
            else:
                self._run(step)

    def _run(self, command: Command) -> None:
        self._write(command.outputs)
        if not command.words:
            return
        if is_assignment(command.words[0]) or command.words[0] in ("export", "local"):
            self._assign(command.words)
        elif command.words[0] == "for" and len(command.words) > 1:
            self.variables[command.words[1]] = UNKNOWN
        arguments = Arguments(command.words)
        self.effects.commands.append(arguments)
        self._read(command, arguments)
        if arguments.program in ("cd", "pushd", "popd"):
            self._change_folder(arguments)
        elif arguments.program in ("apply_patch", "applypatch"):
            from instructc.targets.shared import patches

            patch = "\n".join([*arguments.operands, standard_input(command)])
            self._write([edit.path for edit in patches.edits_of(patch)])
        elif arguments.program == "git":
            self._run_git(arguments)
        else:
            self._change_files(arguments.program, arguments.operands, arguments)

    def _read(self, command: Command, arguments: Arguments) -> None:
        if command.piped_from is None:
            self.in_pipe = []
        folder = arguments.values.get("-C", "") if arguments.program == "git" else ""
        for word in readers.files_shown(arguments, command.inputs):
            for path in self._paths(os.path.join(folder, word)):
                # A word that names nothing was a pattern or an option's value.
                if os.path.isfile(path) or (os.path.isdir(path) and readers.searches_folders(arguments)):
                    self.in_pipe.append(Read(path, arguments.program))
                    self.effects.read.append(self.in_pipe[-1])
        for read in self.in_pipe:
            read.lines = min(read.lines, readers.lines_shown(arguments, command))

    def _change_files(self, program: str, operands: list[str], arguments: Arguments) -> None:
        if program in ("rm", "unlink"):
            self._remove(operands)
        elif program in ("tee", "touch", "truncate"):
            self._write(operands)
        elif program in ("cp", "mv", "ln", "install"):
            self._copy(program, operands, arguments)
        elif program == "dd":
            self._write([word.removeprefix("of=") for word in operands if word.startswith("of=")])
        elif program in ("sed", "perl") and arguments.flags & {"-i", "--in-place"}:
            files = [word for word in operands if word]  # BSD sed is given `-i ''`.
            if not arguments.flags & {"-e", "--expression", "-f", "--file"}:
                del files[:1]  # The script.
            self._write(files)

    def _run_git(self, arguments: Arguments) -> None:
        if not arguments.operands or arguments.flags & {"--cached", "-n", "--dry-run"}:
            return
        subcommand, *operands = arguments.operands
        if subcommand in ("rm", "mv"):
            folder = self._path(arguments.values.get("-C", "."))
            Shell(self.effects, folder, self)._change_files(subcommand, operands, arguments)

    def _copy(self, program: str, operands: list[str], arguments: Arguments) -> None:
        sources = list(operands)
        target = arguments.values.get("-t") or arguments.values.get("--target-directory")
        is_folder = target is not None
        if target is None:
            if len(sources) < 2:
                return
            target = sources.pop()
        if is_folder or target.endswith("/") or os.path.isdir(self._path(target)):
            names = [os.path.basename(source.rstrip("/")) for source in sources]
            self._write([os.path.join(target, name) for name in names])
        else:
            self._write([target])
        if program == "mv":
            self._remove(sources)

    def _write(self, words: list[str]) -> None:
        for word in words:
            self.effects.written.extend(self._paths(word))

    def _remove(self, words: list[str]) -> None:
        for word in words:
            self.effects.removed.extend(self._paths(word))

    def _change_folder(self, arguments: Arguments) -> None:
        if arguments.program == "popd":
            if self.pushed_folders:
                self.folder = self.pushed_folders.pop()
            return
        if arguments.program == "pushd":
            self.pushed_folders.append(self.folder)
        target = next(iter(arguments.operands), "~")
        folder = self.previous_folder if target == "-" else self._path(target)
        self.previous_folder, self.folder = self.folder, folder

    def _assign(self, words: list[str]) -> None:
        for word in words:
            if is_assignment(word):
                name, _, value = word.partition("=")
                self.variables[name] = self._expand(value)

    def _variable(self, name: str) -> str:
        if name == "PWD":
            return self.folder or UNKNOWN
        if name in self.variables:
            return self.variables[name]
        if self.outer:
            return self.outer._variable(name)
        return os.environ.get(name, UNKNOWN) if name in _KNOWN_VARIABLES else UNKNOWN

    def _expand(self, word: str) -> str:
        parts = word.split(EXPANSION)
        for position in range(1, len(parts), 2):
            parts[position] = self._variable(parts[position])
        return "".join(parts) if sum(map(len, parts)) <= _MAX_PATH else UNKNOWN

    def _path(self, word: str) -> str:
        """The absolute path; empty if the folder that it starts from cannot be known."""
        path = self._expand(word)
        if not path or path.startswith(EXPANSION):
            return ""
        path = os.path.expanduser(path.replace(UNKNOWN, "$_").replace(EXPANSION, ""))
        path = os.path.join(self.folder, path)
        return path if os.path.isabs(path) and len(path) <= _MAX_PATH else ""

    def _paths(self, word: str) -> list[str]:
        """The files that a word with wildcards matches, or else the one that it names."""
        path = self._path(word)
        if not path:
            return []
        if "*" not in word and "?" not in word:
            return [path]
        import glob  # Deferred: few calls need it.

        return list(islice(glob.iglob(path), _MAX_MATCHES)) or [path]
