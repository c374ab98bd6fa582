"""What an edit of the file of a subagent or a command means for its document."""

from typing import Any

from instructc.compiler.adopt.hand_edits.bodies import NotInSource, source_edits
from instructc.compiler.plan.prompts import PlannedPrompt
from instructc.compiler.render.defusing import defused
from instructc.schemas.output import MarkdownOutput
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.text import Edit, split_lines, trim
from instructc.targets.prompts import PromptFile


def changed_keys(file: PlannedPrompt, old: PromptFile, new: PromptFile) -> dict[str, Any]:
    """The document's keys that change, but for `native`. None removes one."""
    keys: dict[str, Any] = {}
    if new.name != old.name:
        keys["name"] = new.name
    if new.description != old.description:
        keys["description"] = new.description or None
    if new.is_read_only and not file.content.is_read_only:
        keys["access"] = "read-only"
    return keys


def native_keys(file: PlannedPrompt, new: PromptFile) -> dict[str, Any]:
    """The agent's own keys. A limit that is lifted in one agent's file is lifted for that agent alone."""
    is_read_only = new.is_read_only or file.content.is_read_only
    content = new._replace(is_read_only=is_read_only, servers=file.content.servers)
    return file.format.native_keys(file.format.keys(new), content)


def body_edits(
    tree: Tree, file: PlannedPrompt, built: MarkdownOutput, old: PromptFile, new: PromptFile
) -> list[Edit]:
    """Raises NotInSource if the text of other documents was edited."""
    own_block = next(block for block in built.blocks if block.role == "body")
    own_text = "".join(split_lines(old.body)[: own_block.text.count("\n")])
    appendix = old.body.removeprefix(own_text)
    if appendix not in new.body:
        raise NotInSource
    texts = [own_text, trim(new.body.replace(appendix, "", 1))]
    document = file.instruction.document
    if not file.keeps_syntax:
        for change in reversed(defused(document.body.text, file.format, tree)[1]):
            texts = [text.replace(change.as_text, change.written) for text in texts]
    return list(source_edits(document, texts[0], texts[1], ""))
