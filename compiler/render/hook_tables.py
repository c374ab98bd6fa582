"""All that the hook needs: the tables that it reads, and each agent's entries that run it.

A rule's text has a file of its own, so that branches merge.
"""

import json
from collections.abc import Iterator, Sequence

from instructc.compiler.plan.injection import Injection
from instructc.compiler.plan.plan import Plan
from instructc.compiler.render.check_faults import faults_of, missing_script
from instructc.compiler.render.enforcement import Enforced, enforced, rule_file, scope_fields, script_of
from instructc.compiler.render.hook_code import code_files
from instructc.compiler.render.hook_index import Index
from instructc.compiler.render.renderer import Renderer
from instructc.compiler.source.loading import Source
from instructc.schemas.config import HookEvent, TeamHook
from instructc.schemas.diagnostic import Diagnostic
from instructc.schemas.output import FileOutput, Output
from instructc.schemas.patterns.parsing import parse_scope
from instructc.schemas.patterns.scope import EVERYWHERE
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Verbatim
from instructc.targets.agent import Agent
from instructc.targets.hooks import HookNeeds


def outputs(plan: Plan, renderer: Renderer, faults: list[Diagnostic]) -> Iterator[Output]:
    source = plan.project.source
    rules = list(enforced(plan.project, faults))
    faults += faults_of(plan.project, rules)
    for hook in source.config.hooks.values():
        faults += missing_script(source.tree, hook.run, source.config_at["hooks"])
    if source.config.enforce == "ci":
        rules = []
    if not (rules or plan.injections or source.config.hooks):
        return
    yield from code_files()
    index = Index()
    for rule in rules:
        _index_rule(index, rule)
        yield rule_file(rule)
    for injection in plan.injections.values():
        holders = [renderer.pointer_target(injection.instruction), *injection.files]
        _index_injection(index, injection, holders)
        yield _text_file(injection, holders, renderer.for_hook(injection.instruction))
    for number, hook in enumerate(source.config.hooks.values()):
        index.add("hooks", hook.event, json.dumps(_hook_fields(hook, source)), f"{number:03}")
    yield from _entries(plan, rules, index)
    yield index.output()


def _entries(plan: Plan, rules: Sequence[Enforced], index: Index) -> Iterator[Output]:
    source = plan.project.source
    for agent in source.agents:
        needs = needs_of(agent, plan, rules)
        if agent.hooks and any(needs):
            index.add("agents", agent.name)
            for path in agent.hooks.whole_files:
                index.add("own", path)
            yield agent.hooks.emit(needs)
            folders = source.config.start_folders or ()
            for patch in (each for folder in folders for each in agent.hooks.in_package(folder, needs)):
                # A person's link or file in place of the agent's folder stays.
                is_free = source.tree.kind(paths.parent(patch.path)) in (None, "folder")
                if is_free and not source.skipped.matches(patch.path):
                    yield patch


def needs_of(agent: Agent, plan: Plan, rules: Sequence[Enforced]) -> HookNeeds:
    own = [rule for rule in rules if rule.instruction.is_for(agent.name)]
    injected = [each for each in plan.injections.values() if agent.name in each.agents]
    seconds: dict[HookEvent, int] = {}
    for hook in plan.project.source.config.hooks.values():
        if runs_in(hook, agent):
            seconds[hook.event] = seconds.get(hook.event, 0) + hook.timeout
    return HookNeeds(
        deny_edit=[rule.edits for rule in own if rule.edits],
        deny_read=[rule.reads for rule in own if rule.reads],
        deny_command=[command for rule in own for command in rule.commands],
        injects=bool(injected),
        checks=any(rule.checked for rule in own),
        events=sorted(seconds),
        timeout=max(seconds.values(), default=0),
    )


def text_in(file: str) -> str:
    """What the hook gives of one of its text files."""
    return file.partition("\n\n")[2]


def runs_in(hook: TeamHook, agent: Agent) -> bool:
    return agent.hooks is not None and hook.is_for(agent.name)


def _holds_writes(injection: Injection) -> bool:
    section = injection.instruction
    return any(each.priority == "must" for each in (section, *section.parts))


def _index_rule(index: Index, rule: Enforced) -> None:
    id = rule.instruction.id
    index.add_scope("deny-edit", id, rule.edits)
    index.add_scope("deny-read", id, rule.reads)
    index.add_scope("checks", id, rule.checked)
    for command in rule.commands:
        index.add("deny-command", command, id)


def _index_injection(index: Index, injection: Injection, holders: Sequence[str]) -> None:
    id = injection.instruction.id
    index.add_scope("inject", id, injection.instruction.scope)
    for loading in injection.agents.values():
        if loading.folder:
            index.add_path("inject", id, loading.folder)
    for path in holders:
        index.add_path("holders", id, path)


def _text_file(injection: Injection, holders: Sequence[str], text: str) -> Output:
    """A line of JSON, a blank line, and the text under a line that says what it is."""
    instruction = injection.instruction
    fields = {
        "scope": scope_fields(instruction.scope),
        "must": _holds_writes(injection),
        "rank": [-instruction.depth, instruction.document.meta.order],
        "holders": holders,
        "agents": {
            name: {"on": sorted(set(loading.on)), "folder": loading.folder}
            for name, loading in injection.agents.items()
        },
    }
    heading = f"This repository's instructions for {instruction.scope.describe()} ({instruction.id}):"
    content = f"{json.dumps(fields)}\n\n{heading}\n\n{text}"
    return FileOutput(paths.injected_text(instruction.id), Verbatim(content.encode()))


def _hook_fields(hook: TeamHook, source: Source) -> dict[str, object]:
    scope = EVERYWHERE
    if hook.scope:
        scope = parse_scope(hook.scope)
    return {
        "run": hook.run,
        "script": script_of(hook.run),
        "scope": scope_fields(scope),
        "agents": [agent.name for agent in source.agents if runs_in(hook, agent)],
        "timeout": hook.timeout,
    }
