"""Makes the plan: outlines the files, meets the limits, and gives each agent its rules and skills."""

from dataclasses import replace

from instructc.compiler.graph.instruction import Instruction
from instructc.compiler.graph.project import Project
from instructc.compiler.plan import overflow
from instructc.compiler.plan.files import Move, Moves, Outline, PlannedFile, StepDown
from instructc.compiler.plan.fit import Fitter
from instructc.compiler.plan.layout import Layout, skill_folders
from instructc.compiler.plan.measuring import Measurer, Oversize
from instructc.compiler.plan.plan import Plan
from instructc.compiler.plan.rule_files import rule_outlines
from instructc.compiler.source.ids import how_to_part
from instructc.schemas.diagnostic import Diagnostic, InputError, Location, error, info
from instructc.schemas.repo import paths
from instructc.targets.agent import Agent
from instructc.targets.budget import Budget


def make_plan(project: Project, measurer: Measurer, faults: list[Diagnostic]) -> Plan:
    """Raises InputError for a rule that cannot be made to fit, or for a faulty template."""
    layout = Layout(project)
    moves = Moves(layout.root)
    fitter = Fitter(layout, moves, measurer)
    fitter.fit()
    causes, overruns = moves.causes, list(fitter.overruns())
    faults += (overflow.failure(project.source, overrun) for overrun in overruns)
    if not overruns:
        faults += (overflow.remark(move, budget) for move, budget in causes.items())
    outlines = list(layout.outlines)
    filler = None
    if project.source.in_place:
        from instructc.compiler.plan.gaps import GapFiller  # Deferred: only documents in place need it.

        filler = GapFiller(layout, measurer, list(map(moves.applied_to, outlines)))
        filler.add_links_and_imports()
    for agent in project.source.agents:
        own_file = _with_text_of_others_limits(layout, causes, agent)
        if own_file and fitter.has_room_for(own_file):
            outlines = [*(each for each in outlines if each.path != own_file.path), own_file]
        outlines += rule_outlines(layout, moves, agent)

    def planned(outline: Outline) -> PlannedFile:
        file = moves.applied_to(outline)
        try:
            if outline.trigger:
                measurer.parts(file)
        except Oversize as oversize:
            moves.make([_step_down(project, outline, oversize, faults)], oversize.budget)
            return planned(outline)
        return file

    files = {outline.path: planned(outline) for outline in outlines}
    if filler:
        filler.add_copies(files)
        files |= filler.files
        faults += filler.remarks()
    servers = []
    if project.source.config.servers:
        from instructc.compiler.plan.servers import plan_servers  # Deferred: few trees have any.

        servers = plan_servers(project, faults)
    plan = Plan(project, files, _skills_by_folder(project), causes, overruns, servers)
    if project.prompts:
        from instructc.compiler.plan.prompts import with_prompts  # Deferred: many trees have none.

        return with_prompts(plan, faults)
    return plan


def _with_text_of_others_limits(layout: Layout, causes: dict[Move, Budget], agent: Agent) -> Outline | None:
    """The agent's own file, with the texts that left the root AGENTS.md for another agent's limit."""
    source, path = layout.project.source, agent.private_file
    if source.config.overflow != "low" or not path or path in source.in_place.paths:
        return None
    texts = [
        move.instruction
        for move, budget in causes.items()
        if isinstance(move, StepDown) and move.outline.is_root and budget.agent != agent.name
        if move.instruction.is_for(agent.name)
    ]
    if not texts:
        return None
    outline = layout.private_outline(agent)
    if any(move.outline is outline for move in causes):
        return None  # It has no room even for its own.
    return replace(outline, bodies=layout.project.in_order([*outline.bodies, *texts]))


def _step_down(project: Project, rule: Outline, oversize: Oversize, faults: list[Diagnostic]) -> StepDown:
    """The move for a document with a single block that no rule file can hold. Raises InputError."""
    instruction, budget = project.live.get(oversize.id), oversize.budget
    limit = f"{budget.limit:,} {budget.unit} that {budget.agent} allows a rule file"
    if instruction is None:
        message = f"not even a pointer fits in {rule.path}, within the {limit}"
        fix = "Raise the limit, or shorten the scope."
        raise InputError(error("over-limit", Location(paths.CONFIG), message, fix))
    at, message = instruction.document.at(), f"{instruction.id} has a block that does not fit in the {limit}"
    fix = f"Split the block, or raise `limits.{budget.agent}.{budget.key}`."
    if not project.may_step_down(instruction.carrier or instruction):
        raise InputError(error("over-limit", at, message, fix))
    faults.append(info("stepped-down", at, f"{message}, so a pointer stands there", fix))
    return StepDown(rule, instruction.carrier or instruction)


def _skills_by_folder(project: Project) -> dict[str, Instruction]:
    found: dict[str, Instruction] = {}
    for skill in project.skills:
        for folder in skill_folders(project, skill):
            first = found.setdefault(folder, skill)
            if first is not skill:
                message = f"{first.id} and {skill.id} would both be the skill `{paths.name(folder)}`"
                at, other = skill.document.at(), first.document.at()
                fix = how_to_part(first.document, skill.document)
                raise InputError(error("duplicate-id", at, message, fix, other))
    return found
