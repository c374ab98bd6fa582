"""What an `apply_patch` text does to each file."""

from instructc.targets.shared.edits import Edit, Hunks

_BEGIN, _END = "*** Begin Patch", "*** End Patch"
_UPDATE, _MOVE = "*** Update File:", "*** Move to:"
_HEADERS = ("*** Add File:", "*** Delete File:", _MOVE, _UPDATE)


def edits_of(patch: str) -> list[Edit]:
    """None if the text is no patch. A deleted file is written empty."""
    edits: list[Edit] = []
    source = ""
    for header, lines in _sections(patch):
        path = header.partition(":")[2].strip()
        if not header.startswith(_MOVE):
            source = path
        if header.startswith((_UPDATE, _MOVE)):
            edits.append(Hunks(path, source or path, _hunks(lines)))
        else:
            edits.append(Edit(path, "".join(f"{line[1:]}\n" for line in lines if line.startswith("+"))))
    return [edit for edit in edits if edit.path]


def _sections(patch: str) -> list[tuple[str, list[str]]]:
    """Each header, with the lines below it."""
    sections: list[tuple[str, list[str]]] = [("", [])]
    for line in patch.partition(_BEGIN)[2].replace("\r\n", "\n").split("\n"):
        # In an update, an indented line is the file's own text.
        bare = line if sections[-1][0].startswith((_UPDATE, _MOVE)) else line.lstrip()
        if bare.startswith(_HEADERS):
            sections.append((bare, []))
        elif bare.startswith(_END):
            sections.append(("", []))
        else:
            sections[-1][1].append(line)
    return [section for section in sections if section[0]]


def _hunks(lines: list[str]) -> list[tuple[list[str], list[str]]]:
    """The old and the new lines of each. The line after `@@` is a hunk that changes nothing."""
    hunks: list[tuple[list[str], list[str]]] = [([], [])]
    for line in "\n".join(lines).rstrip("\n").split("\n") if any(lines) else ():
        old, new = hunks[-1]
        if line.startswith("@@"):
            place = [line[2:]] if line[2:].strip() else []
            hunks += [(place, place), ([], [])]
        elif line.startswith("-"):
            old.append(line[1:])
        elif line.startswith("+"):
            new.append(line[1:])
        elif not line.startswith("***"):
            old.append(line[1:])
            new.append(line[1:])
    return hunks
