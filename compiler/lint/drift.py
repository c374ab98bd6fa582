"""Hand-written subagents, commands and servers whose copies for different agents have drifted apart."""

from collections import defaultdict
from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import replace

from instructc.compiler.adopt.setup.prompt_drafts import difference
from instructc.compiler.adopt.setup.prompt_files import Copy, hand_written_prompts, read_copy
from instructc.compiler.delivery.server_files import ListedServer, find_servers
from instructc.schemas.diagnostic import Diagnostic, InputError, Location, listing, warning
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.secrets import masked

_FIX = "Make the files agree, or keep the server once: `instructc init --all` moves it into config.yaml."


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


def drifted_servers(tree: Tree, compiled: Container[str]) -> Iterator[Diagnostic]:
    """`compiled` are the names in config.yaml, whose differences are meant."""
    copies = [copy for copy in find_servers(tree, []) if not (copy.is_source or copy.name in compiled)]
    by_name: dict[str, list[ListedServer]] = {}
    for copy in copies:
        by_name.setdefault(copy.name, []).append(copy)
    files = {copy.file.path: set(copy.agents) for copy in copies}
    for name, (first, *others) in by_name.items():
        subject = f"the server `{masked(name)[:80]}` of {first.file.path}"
        differing = [copy for copy in others if copy.meaning != first.meaning]
        if differing:
            message = f"{subject} differs in {listing(copy.file.path for copy in differing)}"
            yield warning("server-drift", first.at, message, _FIX, *(copy.at for copy in differing))
        reached = {agent for copy in (first, *others) for agent in copy.agents}
        lacking = [path for path, agents in files.items() if not agents <= reached]
        if lacking:
            yield warning("server-drift", first.at, f"{subject} is missing from {listing(lacking)}", _FIX)
