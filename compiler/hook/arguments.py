"""A command's words as its program reads them: flags and operands, each in one spelling."""

_WINDOWS_SUFFIXES = (".exe", ".cmd", ".bat")

_SEARCH_OPTIONS = "-e --regexp -f --file -m --max-count -A -B -C"
_VALUE_OPTIONS = {
    "git": "-C -c --git-dir --work-tree --namespace --config-env",
    "git commit": "-m --message -F --file -C -c --author --date",
    "git tag": "-m --message -F --file",
    "git merge": "-m --message -s -X",
    "git stash": "-m --message",
    "git push": "-o --push-option",
    "git clean": "-e --exclude",
    "git checkout": "-b -B",
    "git restore": "-s --source",
    "gh": "-R --repo --body --title",
    "npm": "--prefix -w --workspace --registry --loglevel",
    "pnpm": "-C --dir -F --filter",
    "yarn": "--cwd",
    "make": "-C -f --directory --file",
    "docker": "-H --host --context",
    "docker compose": "-f --file -p --project-name",
    "kubectl": "-n --namespace --context --kubeconfig",
    "helm": "-n --namespace --kube-context",
    "sed": "-e --expression -f --file",
    "perl": "-e -E -I -M",
    **dict.fromkeys(("cp", "mv", "ln"), "-t --target-directory"),
    "install": "-t --target-directory -m --mode -o -g",
    "touch": "-r --reference -d --date -t",
    "truncate": "-s --size -r --reference",
    **dict.fromkeys(("head", "tail"), "-n --lines -c --bytes"),
    **dict.fromkeys(("grep", "egrep", "fgrep"), f"{_SEARCH_OPTIONS} -d -D --include --exclude --exclude-dir"),
    "rg": f"{_SEARCH_OPTIONS} -g --glob --iglob -t --type -T --type-not -r --replace -j -M --ignore-file",
    **dict.fromkeys(("awk", "gawk"), "-F -v -f"),
    "cut": "-d -f -c -b",
    "sort": "-o --output -k -t",
    "diff": "-x --exclude -X -I",
    "base64": "-o --output",
}
"""The options whose value is neither a flag nor an operand."""

_WHOLE_WORD_OPTIONS = ("find", "go", "java", "terraform", "tofu", "xcodebuild")
"""The programs for which `-name` is one option."""

_SAME_COMMAND = {
    "npm i": "install",
    "npm add": "install",
    "npm un": "uninstall",
    "npm rm": "uninstall",
    "npm remove": "uninstall",
    "npm run-script": "run",
    "npm t": "test",
    "pnpm i": "install",
    "bun i": "install",
}

_INSTALL_FLAGS = {"-g": "--global", "-D": "--save-dev"}
_SAME_FLAG = {
    "rm": {"-r": "--recursive", "-R": "--recursive", "-f": "--force"},
    "chmod": {"-R": "--recursive"},
    "chown": {"-R": "--recursive"},
    "sed": {"-i": "--in-place"},
    "git push": {"-f": "--force", "-d": "--delete"},
    "git commit": {"-n": "--no-verify", "-a": "--all"},
    "git add": {"-A": "--all", "-f": "--force"},
    "git branch": {"-d": "--delete", "-f": "--force", "-D": "--delete --force"},
    "git checkout": {"-f": "--force"},
    "git clean": {"-f": "--force"},
    "git rebase": {"-i": "--interactive"},
    "git tag": {"-d": "--delete", "-f": "--force"},
    "npm install": _INSTALL_FLAGS,
    "pnpm add": _INSTALL_FLAGS,
}


def program_name(word: str) -> str:
    """`git` for `/usr/bin/git` and for `C:\\Git\\Git.exe`."""
    name = word.replace("\\", "/").rpartition("/")[2]
    if name.lower().endswith(_WINDOWS_SUFFIXES):
        name = name.lower().rpartition(".")[0]
    unversioned = name.rstrip("0123456789.")
    return unversioned if unversioned in ("pip", "python") else name


class Arguments:
    """`-rf` is the flags `-r` and `-f`, and `--a=b` is also the flag `--a`."""

    def __init__(self, words: list[str]) -> None:
        self.program = program_name(words[0])
        self.operands: list[str] = []
        self.flags: set[str] = set()
        self.values: dict[str, str] = {}
        self._unread = list(reversed(words[1:]))
        while self._unread:
            self._read(self._unread.pop())
        self._respell()

    @property
    def subcommand(self) -> str:
        """The program with its first operand, such as `git push`."""
        return " ".join([self.program, *self.operands[:1]])

    def starts_with(self, prefix: "Arguments") -> bool:
        """Whether this is the command that `prefix` describes. Flags count wherever they stand."""
        if self.program != prefix.program or not prefix.flags <= self.flags:
            return False
        if self._asks_for_help() and not prefix._asks_for_help():
            return False
        if any(self.values.get(option) != value for option, value in prefix.values.items()):
            return False
        return self.operands[: len(prefix.operands)] == prefix.operands

    def _asks_for_help(self) -> bool:
        return "--help" in self.flags or (self.program in ("git", "npm") and "-h" in self.flags)

    def _read(self, word: str) -> None:
        if word == "--":
            self.flags.add(word)
            self.operands.extend(reversed(self._unread))
            self._unread.clear()
        elif word == "-" or not word.startswith("-"):
            self.operands.append(word)
        elif word[1].isalpha() and self.program not in _WHOLE_WORD_OPTIONS:
            self._read_short_flags(word)
        else:
            option, equals, value = word.partition("=")
            self.flags.add(option)
            if equals:
                self.values[option] = value
            elif self._takes_value(option):
                self._read_value(option, "")

    def _read_short_flags(self, word: str) -> None:
        for end, letter in enumerate(word[1:], 2):
            if not letter.isalnum():
                return
            self.flags.add(f"-{letter}")
            if self._takes_value(f"-{letter}"):
                self._read_value(f"-{letter}", word[end:])
                return

    def _takes_value(self, option: str) -> bool:
        if self.program == "git":  # Its own options end at the subcommand.
            return option in _VALUE_OPTIONS.get(self.subcommand, "").split()
        options = _VALUE_OPTIONS.get(self.subcommand) or _VALUE_OPTIONS.get(self.program, "")
        return option in options.split()

    def _read_value(self, option: str, attached: str) -> None:
        if attached:
            self.values[option] = attached
        elif self._unread:
            self.values[option] = self._unread.pop()

    def _respell(self) -> None:
        if self.subcommand in _SAME_COMMAND:
            self.operands[0] = _SAME_COMMAND[self.subcommand]
        spellings = _SAME_FLAG.get(self.subcommand) or _SAME_FLAG.get(self.program, {})
        for flag in self.flags.intersection(spellings):
            self.flags.remove(flag)
            self.flags.update(spellings[flag].split())
        if self.subcommand == "git push" and any(ref.startswith("+") for ref in self.operands):
            self.flags.add("--force")
            self.operands = [ref.removeprefix("+") for ref in self.operands]


class Vocabulary:
    """The words of some commands. It tells most prefixes that none starts with, without parsing them."""

    def __init__(self, commands: list[Arguments]) -> None:
        self._programs = {command.program for command in commands}
        self._words = {spelling.partition(" ")[2] for spelling in _SAME_COMMAND}
        for command in commands:
            self._words.update(command.operands, command.values.values())

    def may_spell(self, prefix: str) -> bool:
        """False is certain; True is not."""
        if "'" in prefix or '"' in prefix or "\\" in prefix or "#" in prefix or "(" in prefix:
            return True
        program, *words = prefix.split(" ")
        for word in reversed(words):  # The last word tells most rules apart.
            if word not in self._words and word[:1] not in "-+":
                return False
        return program_name(program) in self._programs
