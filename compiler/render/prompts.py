"""The files of subagents and commands."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from instructc.compiler.graph.instruction import Instruction
from instructc.compiler.plan.plan import Plan
from instructc.compiler.plan.prompts import PlannedPrompt
from instructc.compiler.render.bodies import Destination
from instructc.compiler.render.defusing import Respelling, defused
from instructc.schemas.diagnostic import Diagnostic, listing, warning
from instructc.schemas.document import Document, PromptFrontMatter
from instructc.schemas.output import Block, MarkdownOutput, frame, with_commented_banner
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.inline import code_span
from instructc.targets.budget import utf16_length
from instructc.targets.registry import AGENTS

PassageOf = Callable[[Instruction, Destination], Sequence[Block]]

_READ_ONLY = "Only read: change no file, and run no command that does.\n"
# A model is not told where the file of a prompt is, so links start at the root.
_OWN_TEXT = Destination("")
_CARRIED_TEXT = Destination("", top_level=2, stands_alone=True)


def outputs(plan: Plan, passage_of: PassageOf, faults: list[Diagnostic]) -> Iterator[MarkdownOutput]:
    tree = plan.project.source.tree
    for instruction, files in plan.prompts.items():
        agents_by_change: dict[Respelling, list[str]] = defaultdict(list)
        for file in files:
            blocks = []
            for block in _body(file, passage_of):
                is_own = block.role == "body" and block.id == instruction.id
                text = block.text
                if not (is_own and file.keeps_syntax):
                    text, changes = defused(text, file.format, tree)
                    for change in changes if is_own else ():
                        agents_by_change[change] += file.readers
                blocks.append(block._replace(text=file.format.with_arguments(text)))
            yield _file(file, blocks, tree)
            faults += _too_long(file, blocks)
            for name, text in file.format.companions.items():
                yield _with_banner(paths.child(paths.parent(file.path), name), [frame(text)])
        for change, agents in agents_by_change.items():
            faults.append(_respelled(instruction.document, change, agents))


def _body(file: PlannedPrompt, passage_of: PassageOf) -> list[Block]:
    """The prompt, then what it carries, then our own lines; with a blank line between each two."""
    blocks = list(passage_of(file.instruction, _OWN_TEXT))
    for required in file.carried:
        blocks += passage_of(required, _CARRIED_TEXT)
    if file.content.is_read_only and not file.format.read_only_keys:
        blocks.append(frame(_READ_ONLY))
    if file.format.reminder:
        blocks.append(frame(f"{file.format.reminder}\n"))
    parted = [each for block in blocks for each in (frame("\n"), block)]
    return parted[1:]


def _too_long(file: PlannedPrompt, body: Sequence[Block]) -> Iterator[Diagnostic]:
    document, used = file.instruction.document, sum(utf16_length(block.text) for block in body)
    for agent in file.readers:
        prompts = AGENTS[agent].prompts
        limit = prompts and prompts.format_of(document.type).max_characters
        if limit and used > limit:
            message = f"{file.path}: {used:,} characters, against a limit of {limit:,} for {agent}"
            fix = "Shorten it, or move a part into a file that it links to."
            yield warning("over-limit", document.at(), message, fix)


def _file(file: PlannedPrompt, body: Sequence[Block], tree: Tree) -> MarkdownOutput:
    meta, content = file.instruction.document.meta, file.content
    assert isinstance(meta, PromptFrontMatter)
    if not (meta.description or meta.summary or file.keeps_syntax):  # The description comes from the body.
        description, _ = defused(content.description, file.format, tree)
        content = content._replace(description=file.format.with_arguments(description))
    framed = file.format.syntax.frame(file.format.keys(content), [block.text for block in body])
    blocks = [frame(framed.head)]
    blocks += [block._replace(text=text) for block, text in zip(body, framed.passages, strict=True)]
    if framed.tail:
        blocks.append(frame(framed.tail))
    return _with_banner(file.path, blocks)


def _with_banner(path: str, blocks: Sequence[Block]) -> MarkdownOutput:
    text = with_commented_banner("".join(block.text for block in blocks))
    return MarkdownOutput(path, text, tuple(blocks))


def _respelled(document: Document, change: Respelling, agents: Sequence[str]) -> Diagnostic:
    at = document.at_text(change.written)
    message = (
        f"{listing(agents)} would take {code_span(change.written)} for {change.meaning}, "
        f"so it is written as {code_span(change.as_text)}"
    )
    fix = f"If you mean that, set `agents: [{agents[0]}]`; `lint: {{ignore: [kept-as-text]}}` accepts this."
    return warning("kept-as-text", at, message, fix)
