"""The ways in which a tool says what it will write."""


class Edit:
    """A file that is written whole."""

    def __init__(self, path: str, new: str, old: str = "") -> None:
        self.path = path
        self.source = path
        """The file that it starts from."""
        self.old = old.replace("\r\n", "\n")
        self.new = new.replace("\r\n", "\n")

    def applied_to(self, text: str) -> "str | None":
        """The file's text afterwards; None if the place of the edit is not found in it."""
        return self.new


class Replacement(Edit):
    """The first place of `old`, or each one, becomes `new`."""

    _MOST_ADDED = 10_000_000
    is_everywhere = False

    def applied_to(self, text: str) -> "str | None":
        if not self.old:
            return self.new
        count = text.count(self.old) if self.is_everywhere else int(self.old in text)
        if not count or count * len(self.new) > self._MOST_ADDED:
            return None
        return text.replace(self.old, self.new, count)


class Hunks(Edit):
    """Runs of whole lines, in the order of the file. As in the clients, their indentation may be off."""

    def __init__(self, path: str, source: str, hunks: list[tuple[list[str], list[str]]]) -> None:
        new_lines = [line for _, new in hunks for line in new]
        old_lines = [line for old, _ in hunks for line in old]
        super().__init__(path, "\n".join(new_lines), "\n".join(old_lines))
        self.source = source
        self._hunks = hunks

    def applied_to(self, text: str) -> "str | None":
        lines = text.removesuffix("\n").split("\n") if text else []
        searched = _unindented(lines)
        result: list[str] = []
        appended: list[str] = []
        done = offset = 0
        for old, new in self._hunks:
            if not old:
                appended += new
                continue
            wanted = _unindented(old)
            found = searched.find(wanted, offset)
            if found < 0:
                return None
            start = done + searched.count("\n", offset, found)
            end = start + len(old)
            result += lines[done:end] if old == new else [*lines[done:start], *new]
            done, offset = end, found + len(wanted) - 1
        return "".join(f"{line}\n" for line in (*result, *lines[done:], *appended))


def _unindented(lines: list[str]) -> str:
    return "\n" + "".join(f"{line.strip()}\n" for line in lines)
