"""From the files that an agent loads to what becomes of each document."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from instructc.compiler.delivery.contents import POINTING, Contents
from instructc.compiler.graph.instruction import Instruction
from instructc.compiler.pipeline import Compiled
from instructc.schemas.diagnostic import count, listing
from instructc.schemas.output import Block
from instructc.schemas.repo import paths
from instructc.schemas.syntax.text import count_lines
from instructc.targets.agent import Agent
from instructc.targets.loading import Arrival, Load
from instructc.targets.registry import is_prompt_path

UNASKED = ("launch", "on-read")
"""The arrivals for which the model does nothing."""
STEPPED_DOWN = "stepped down"
_BYTES_PER_TOKEN = 4
_SHORTEST_COPY = 20
"""A shorter text can stand in another by chance."""


class TextSize(NamedTuple):
    """The size of some text. The tokens are estimated from the bytes."""

    lines: int = 0
    bytes: int = 0
    tokens: int = 0

    @classmethod
    def of(cls, *texts: str) -> "TextSize":
        size = sum(len(text.encode()) for text in texts)
        return cls(sum(map(count_lines, texts)), size, math.ceil(size / _BYTES_PER_TOKEN))


@dataclass
class Row:
    """What becomes of one document, server or hook for one agent."""

    id: str
    file: str | None
    arrives: Arrival | Literal["pointer"]
    reason: str
    times: int = 0
    texts: list[str] = field(default_factory=list)
    """What it takes up in the model's context."""
    index_pages: int = 0
    """For a pointer that the agent has not loaded: how many pages of links lead to the text."""
    trust: str = ""
    """What a person must do before a server works."""
    settings: Mapping[str, object] = field(default_factory=dict)
    """Of a server or a hook, for comparing only: the values can be secrets."""

    @property
    def cost(self) -> TextSize:
        return TextSize.of(*self.texts)


class _Body(NamedTuple):
    """A document's text, and the files in which it has arrived."""

    text: str
    files: set[str]
    by_scope: bool


class Rows:
    """One agent's rows. A hand-written file counts as one document, with its path for an id."""

    def __init__(
        self, contents: Contents, compiled: Compiled, agent: Agent, path: str | None, no_hook: str
    ) -> None:
        """`no_hook` says why the agent does not run our hook, if it does not."""
        self._no_hook = no_hook
        self._contents = contents
        self._project = compiled.project
        self._documents = compiled.project.source.ids.exact if compiled.project else {}
        self._plan = compiled.plan
        self._agent = agent
        self._path = path
        # A document can be in each of these four. The first that has it gives its row.
        self._arrived: dict[str, Row] = {}
        self._pointers: dict[str, Row] = {}
        self._linked: dict[str, tuple[str, ...]] = {}
        """By arrival, so that all sessions share what is linked at launch."""
        self._skipped: dict[str, Row] = {}
        self._bodies: dict[str, _Body] = {}

    def add(self, loads: Sequence[Load], by_hook: Mapping[Instruction, str]) -> None:
        for load in loads:
            if blocks := self._contents.blocks(load.path):
                self._add_generated(load, blocks)
            else:
                self._add_text(load, load.path, load.text + load.lost)
        for section, text in by_hook.items():
            self._add_given(section, text)
        self._count_copies(loads)

    def of(self, ids: Iterable[str]) -> list[Row]:
        """A row for each of these documents of the source tree, then one for each other text that was met."""
        removed = {id: row for id, row in self._pointers.items() if id not in self._documents}
        met = self._skipped | removed | self._arrived
        ids = dict.fromkeys([*(id for id in ids if id in self._documents), *met])
        return [self._row_for(id) if id in self._documents else met[id] for id in ids]

    def _add_given(self, section: Instruction, text: str) -> None:
        """The text counts for its section, and its parts arrive with it."""
        file, reason = paths.injected_text(section.id), f"scope {section.scope.describe()}, by hook"
        if section.document.is_record:
            self._pointers[section.id] = Row(section.id, file, "pointer", reason="", texts=[text])
            return
        for each in (section, *section.parts):
            self._arrived[each.id] = Row(each.id, file, "on-read", reason, times=1)
        self._arrived[section.id].texts.append(text)

    def _add_generated(self, load: Load, blocks: Sequence[Block]) -> None:
        if is_prompt_path(load.path):
            # The rules that a prompt carries reach it alone, and not the session.
            blocks = [block for block in blocks if block.role == "body"][:1]
        hidden = self._commented_out(load, blocks)
        blocks = [block for block in blocks if block not in hidden]
        for block in hidden:
            self._skip(load, block.id, f"it stands inside a comment in {load.path}")
        for block in blocks:
            if block.role == "body":
                self._add_text(load, block.id, block.text)
            elif block.role == "note" and block.id in self._arrived and load.arrives in UNASKED:
                self._arrived[block.id].texts.append(block.text)
        if load.arrives == "never":
            return
        for block in blocks:
            if load.lost and block.text not in load.text:
                continue
            if block.leads_to:
                self._linked[load.arrives] = self._linked.get(load.arrives, ()) + block.leads_to
            if block.role in POINTING:
                self._pointers.setdefault(block.id, Row(block.id, load.path, "pointer", "", 0, [block.text]))

    def _commented_out(self, load: Load, blocks: Sequence[Block]) -> set[Block]:
        """The documents' blocks that a template has put in a comment, if this agent drops comments."""
        if not any(block.role == "frame" and "<!--" in block.text for block in blocks):
            return set()

        def as_sent(text: str) -> str:
            return self._agent.reader.as_sent(load._replace(text=text, sent=None)).strip()

        whole = as_sent(load.text + load.lost)
        return {block for block in blocks if block.id and as_sent(block.text) not in whole}

    def _add_text(self, load: Load, id: str, text: str) -> None:
        """Records what becomes of a document's text in one loaded file."""
        reason = load.reason
        if load.lost and text not in load.text:
            start = (load.text + load.lost).find(text)
            text = load.text[start:]
            reason = f"cut off: {load.path} is too long for {self._agent.name}"
            if text:
                reason = f"partly {reason}"
        if load.arrives == "never":
            self._skip(load, id, reason)
            return
        is_whole = reason == load.reason
        sent = self._agent.reader.as_sent(load._replace(text=text, sent=None))
        if not sent.strip():
            self._skip(load, id, "it has no text but comments or front matter" if is_whole else reason)
            return
        row = self._arrived.setdefault(id, Row(id, load.path, load.arrives, reason))
        if load.arrives == "on-request":
            return
        body = self._bodies.setdefault(id, _Body(text.strip(), set(), load.by_scope and is_whole))
        # The parts of a long rule are one copy.
        is_further_part = row.times > 0 and ".part" in paths.name(load.path) and load.path not in body.files
        if not is_further_part:
            row.times += 1
        row.texts.append(sent)
        body.files.add(load.path)

    def _skip(self, load: Load, id: str, reason: str) -> None:
        self._skipped.setdefault(id, Row(id, load.path, "never", reason))

    def _count_copies(self, loads: Sequence[Load]) -> None:
        """Counts each hand-written file that repeats a document's text as one more arrival."""
        arriving = [load for load in loads if load.arrives in UNASKED]
        hand_written = [load for load in arriving if not self._contents.blocks(load.path)]
        with_word: dict[str, list[Load]] = defaultdict(list)
        for load in hand_written:
            for word in set(load.text.split()):
                with_word[word].append(load)
        for id, body in self._bodies.items():
            if len(body.text) < _SHORTEST_COPY or not hand_written:
                continue
            # Only files with a rare word of its start are searched. Its ends may be parts of words there.
            inner_words = body.text.split(maxsplit=50)[1:-1]
            for load in min((with_word[word] for word in inner_words), key=len, default=hand_written):
                if load.path not in body.files and body.text in load.text:
                    self._arrived[id].times += 1
                    self._arrived[id].reason += f"; {load.path} holds a copy"

    def _row_for(self, id: str) -> Row:
        assert self._project
        instruction, arrived = self._project.live.get(id), self._arrived.get(id)
        if instruction is None:
            return arrived or Row(id, None, "never", self._project.describe_status(self._documents[id]))
        misses_path = bool(self._path and not instruction.scope.matches(self._path))
        if arrived:
            reason = arrived.reason
            if arrived.times == 1 and id in self._bodies and self._bodies[id].by_scope:
                reason = f"scope {instruction.scope.describe()}"
                if misses_path:
                    reason += "; this agent's patterns cannot leave this file out"
            reason += self._remarks(instruction)
            return arrived if reason == arrived.reason else replace(arrived, reason=reason)
        is_out_of_scope = misses_path and instruction.scope and not instruction.whens
        pointer = None if is_out_of_scope else self._pointer_to(instruction)
        if pointer:
            reason = self._why_a_pointer(instruction)
            if pointer.index_pages:
                reason += f"; the link is behind {count(pointer.index_pages, 'index page')}"
            return replace(pointer, reason=reason + self._remarks(instruction))
        if not instruction.is_for(self._agent.name):
            return Row(id, None, "never", f"only for {listing(sorted(instruction.agents or ()))}")
        if is_out_of_scope:
            return Row(id, None, "never", f"out of scope {instruction.scope.describe()}")
        row = self._skipped.get(id) or Row(id, None, "never", "in no file that this agent reads")
        return replace(row, reason=row.reason + self._remarks(instruction))

    def _pointer_to(self, instruction: Instruction) -> Row | None:
        """The nearest line that leads to it, or else to its section."""
        id = instruction.id
        if id in self._pointers:
            return self._pointers[id]
        listings = (self._contents.linked(files).get(id) for files in self._linked.values())
        if nearest := min(filter(None, listings), key=lambda each: each[0], default=None):
            index_pages, path = nearest
            return Row(id, path, "pointer", "", index_pages=index_pages)
        section = self._pointer_to(instruction.carrier) if instruction.carrier else None
        return replace(section, id=id, texts=[]) if section else None

    def _remarks(self, instruction: Instruction) -> str:
        """The clauses that follow a reason: how the rule is enforced, and what requires it."""
        remarks = ""
        if instruction.document.meta.enforce:
            if self._no_hook:
                remarks += f"; not enforced, as {self._no_hook}"
            elif instruction.is_for(self._agent.name):
                remarks += "; enforced by a hook"
            else:
                remarks += "; not enforced, as it is for other agents"
        prompt, prompts = instruction.document.prompt, self._agent.prompts
        if prompt and prompt.is_read_only and prompts and not prompts.format_of("subagent").read_only_keys:
            remarks += "; read-only by request alone"
        if instruction.required_by:
            remarks += f"; required by {listing((each.id for each in instruction.required_by), 3)}"
        return remarks

    def _why_a_pointer(self, instruction: Instruction) -> str:
        if instruction.document.is_record:
            return f"a {instruction.document.type} is one line with a link"
        if not instruction.scope:
            return f"when {', or '.join(instruction.whens)}"
        limit = self._plan and self._plan.limit_on(instruction, self._agent)
        if limit:
            return f"{STEPPED_DOWN} for {limit.agent}'s limit of {limit.limit:,} {limit.unit}"
        return f"scope {instruction.scope.describe()}, which this agent does not load by itself"
