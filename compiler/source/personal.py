"""What differs in a person's own source tree: the agents, and the keys that need a repository."""

from collections.abc import Iterator
from dataclasses import replace

from instructc.compiler.source.loading import Source
from instructc.schemas.diagnostic import Diagnostic, Location, listing, warning
from instructc.schemas.repo.home import Home
from instructc.targets.user_level import at_home

_IN_A_REPOSITORY = "Move it into the source tree of each repository that needs it."


def as_personal(source: Source, home: Home, faults: list[Diagnostic]) -> Source:
    faults += _without_effect(source)
    config = replace(source.config, hooks={}, inject=False)
    return source._replace(config=config, agents=at_home(source.agents, home))


def _without_effect(source: Source) -> Iterator[Diagnostic]:
    lacking = [agent.name for agent in source.agents if agent.user_files is None]
    if lacking:
        message = f"nothing is built for {listing(lacking)}: instructc knows no user-level files there"
        fix = "Name only the other agents in `agents`, and use that client's own settings."
        yield warning("not-at-user-level", source.config_at["agents"], message, fix)
    for key in ("hooks", "inject"):
        if getattr(source.config, key):
            yield _needs_the_hook(key, source.config_at[key], "has no effect")
    for document in source.documents:
        if document.meta.enforce:
            yield _needs_the_hook(
                "enforce", document.at("enforce"), "denies nothing, and only the text arrives"
            )


def _needs_the_hook(key: str, at: Location, result: str) -> Diagnostic:
    message = f"the hook runs only in a repository, so here `{key}` {result}"
    return warning("not-at-user-level", at, message, _IN_A_REPOSITORY)
