"""Which documents carry the text of each imported file."""

from instructc.compiler.graph.instruction import Instruction
from instructc.compiler.graph.project import Project

MOST_COMPARED = 50


def inliners(project: Project) -> dict[str, list[Instruction]]:
    """A file's importers, widest first, without those whose readers get it from a wider document."""
    imports = project.source.imports
    importers = [each for each in project.live.values() if each.document.path in imports.of]
    importers.sort(key=_widest_first)
    inliners_by_path: dict[str, list[Instruction]] = {}
    for instruction in importers:
        for imported in project.graph.imported_by(instruction.document.path):
            wider = inliners_by_path.setdefault(imported.path, [])
            if not any(_covers(each, instruction) for each in wider[:MOST_COMPARED]):
                wider.append(instruction)
    return inliners_by_path


def _widest_first(instruction: Instruction) -> tuple[bool, bool, int]:
    """A sort key: for all agents before some, a folder before a pattern, a short path before a long one."""
    return instruction.agents is not None, instruction.scope.folder is None, len(instruction.scope.base)


def _covers(wide: Instruction, narrow: Instruction) -> bool:
    """Whether every agent that reads `narrow` has read `wide` too."""
    reaches_its_agents = wide.agents is None or (narrow.agents is not None and narrow.agents <= wide.agents)
    reaches_its_files = wide.scope.is_everywhere or (not narrow.whens and wide.scope.covers(narrow.scope))
    return reaches_its_agents and reaches_its_files
