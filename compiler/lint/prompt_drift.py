"""Hand-written subagents and commands whose copies for different agents have drifted apart."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from instructc.compiler.adopt.setup.prompt_drafts import difference
from instructc.compiler.adopt.setup.prompt_files import Copy, hand_written_prompts, read_copy
from instructc.schemas.diagnostic import Diagnostic, InputError, Location, warning
from instructc.schemas.repo.tree import Tree


def drifted_prompts(tree: Tree) -> Iterator[Diagnostic]:
    """Compares text and description. Other keys are each agent's own, and so are expected to differ."""
    by_name: dict[tuple[str, str], list[Copy]] = defaultdict(list)
    for file in hand_written_prompts(tree):
        with suppress(InputError):  # `init --all` says why it cannot be read.
            copy = read_copy(tree, file)
            by_name[file.kind, copy.name].append(copy)
    for (kind, name), (first, *others) in by_name.items():
        for copy in others:
            old, new = first.body, copy.body
            if first.description and copy.description:
                old, new = _with_description(first), _with_description(copy)
            if copy.file.agent != first.file.agent and old.split() != new.split():
                message = f"the {kind} {name} has drifted from its copy in {first.file.path}"
                fix = "Make them agree; `instructc init --all` then keeps one document for both."
                fault = warning("diverged-copy", Location(copy.file.path), message, fix)
                yield replace(fault, diff=difference(old, new))


def _with_description(copy: Copy) -> str:
    return f"description: {copy.description}\n{copy.body}"
