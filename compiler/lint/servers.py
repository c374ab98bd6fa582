"""MCP set-ups, kept by hand for several agents, that have drifted apart."""

from collections.abc import Container, Iterator

from instructc.compiler.delivery.server_files import ListedServer, find_servers
from instructc.schemas.diagnostic import Diagnostic, listing, warning
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.secrets import masked

_FIX = "Make the files agree, or keep the server once: `instructc init --all` moves it into config.yaml."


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
