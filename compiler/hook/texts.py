"""The compiled texts of `inject`: reading their files, and cutting them to a client's size."""

import json

from instructc.compiler.hook.tables import MALFORMED, CompiledScope, Tables, texts
from instructc.schemas.repo import paths


class Text:
    """One section, as one agent is to get it. Raises one of MALFORMED if its file has another shape."""

    def __init__(self, id: str, file: str, agent: str) -> None:
        header, _, body = file.partition("\n\n")
        fields = json.loads(header)
        self.id = id
        self.body = body.rstrip("\n")
        if not self.body:
            raise ValueError("no text")
        self.scope = CompiledScope(fields["scope"])
        self.is_must = bool(fields["must"])
        self.rank = (not self.is_must, [int(number) for number in fields["rank"]], id)
        self.holders = [paths.injected_text(id), *texts(fields["holders"])]
        """The files in which an agent can read it."""
        self.is_for_agent = agent in fields["agents"]
        own_loading = fields["agents"].get(agent, {})
        self.loads_on = texts(own_loading.get("on", []))
        self.folder = str(own_loading.get("folder", ""))
        """That of the AGENTS.md from which the agent loads it, if any."""

    def pieces(self, most_units: int) -> list[str]:
        """The text whole if it fits, and else in pieces that each say so."""
        if units(self.body) <= most_units:
            return [self.body]
        parts = _cut(self.body, max(100, most_units - units(self.id) - 50))
        return [f"({self.id}, part {number} of {len(parts)})\n{part}" for number, part in enumerate(parts, 1)]


def read_texts(tables: Tables, ids: list[str], agent: str) -> list[Text]:
    """Those that are for the agent, the most urgent first. Each unreadable file gets a warning."""
    found = []
    for id in dict.fromkeys(ids):
        path = paths.injected_text(id)
        try:
            text = Text(id, tables.read(path), agent)
        except MALFORMED:
            tables.warn_unreadable(path, "its text is not injected")
            continue
        if text.is_for_agent:
            found.append(text)
    return sorted(found, key=lambda text: text.rank)


def units(text: str) -> int:
    """A text's size in UTF-8, which is no less than any client counts."""
    return len(text.encode(errors="replace"))


def _cut(text: str, most_units: int) -> list[str]:
    """Cuts after a line where it can, else after a word, else anywhere."""
    parts = []
    while text:
        part = text[:most_units].encode()[:most_units].decode(errors="ignore")
        if part != text:
            end = part.rfind("\n", len(part) // 2) + 1 or part.rfind(" ", len(part) // 2) + 1
            part = part[: end or len(part)]
        parts.append(part)
        text = text[len(part) :]
    return parts
