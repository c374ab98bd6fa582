"""Compiling: a pure function from a view of the repository to outputs and diagnostics."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import field, replace
from functools import cached_property

from instructc.compiler.graph.network import Graph
from instructc.compiler.graph.project import Project
from instructc.compiler.plan.overflow import Overrun
from instructc.compiler.plan.plan import Plan
from instructc.compiler.plan.planner import make_plan
from instructc.compiler.render.renderer import Renderer
from instructc.compiler.source.loading import Source, load_source
from instructc.compiler.verify.delivery import check_delivery
from instructc.schemas.diagnostic import Diagnostic, InputError, has_errors, in_order
from instructc.schemas.immutable import immutable
from instructc.schemas.output import Output, with_personal_banner
from instructc.schemas.repo.tree import Tree

PACK_ADVICE = " Make any edit in the pack's source, not in this copy, and run `instructc pack update`."


@immutable
class Compiled:
    diagnostics: list[Diagnostic]
    project: Project | None = None
    """None if the source tree cannot be read at all."""
    plan: Plan | None = None
    """None if there is an error."""
    outputs: Mapping[str, Output] = field(default_factory=dict)
    """Empty if there is an error."""
    overruns: Sequence[Overrun] = ()
    """The limits that are among the errors."""

    @property
    def errors(self) -> list[Diagnostic]:
        return [diagnostic for diagnostic in self.diagnostics if diagnostic.is_error]

    def readable_project(self) -> Project:
        """Raises InputError if the source tree cannot be read at all."""
        if self.project is None:
            raise InputError(self.diagnostics[-1])
        return self.project

    @cached_property
    def graph(self) -> Graph:
        """The project's graph, with the scopes and the outputs. Raises InputError."""
        project = self.readable_project()
        scopes = {each.id: each.scope for each in project.instructions if each.scope}
        project.graph.add_delivery(scopes, self.outputs)
        return project.graph


def load_project(tree: Tree, faults: list[Diagnostic], earlier: Source | None = None) -> Project:
    """The first two stages. Documents that have not changed come from `earlier`. Raises InputError."""
    source = load_source(tree, faults, earlier)
    if tree.home:
        from instructc.compiler.source.personal import as_personal  # Deferred: a repository needs none of it.

        source = as_personal(source, tree.home, faults)
    return Project(source, faults)


def compile_source(tree: Tree) -> Compiled:
    faults: list[Diagnostic] = []
    try:
        project = load_project(tree, faults)
    except InputError as fault:
        return Compiled(in_order([*faults, fault.diagnostic]))
    overruns: Sequence[Overrun] = ()
    try:
        renderer = Renderer(project, faults)
        plan = make_plan(project, renderer, faults)
        overruns = plan.overruns
        outputs: list[Output] = []
        has_rules = any(each.document.meta.enforce for each in project.live.values())
        if not tree.home and (has_rules or plan.injections or project.source.config.hooks):
            from instructc.compiler.render import hook_tables  # Deferred: most trees have no hook.

            outputs += hook_tables.outputs(plan, renderer, faults)
        outputs += renderer.outputs(plan)  # Last, as the pages that the hook's texts link to are among them.
        if plan.servers:
            from instructc.compiler.render.servers import with_servers  # Deferred: few trees have any.

            outputs = with_servers(outputs, plan.servers)
    except InputError as fault:
        faults.append(fault.diagnostic)
    faults += tree.gaps()
    if has_errors(faults):
        # What the limits would do to a tree that is still faulty is only noise.
        serious = (fault for fault in faults if fault.severity != "info")
        return Compiled(reportable(project.source, serious), project, overruns=overruns)
    if tree.home:
        outputs = list(map(with_personal_banner, outputs))
    by_path = {output.path: output for output in sorted(outputs, key=lambda output: output.path)}
    faults += check_delivery(plan, by_path)
    return Compiled(reportable(project.source, faults), project, plan, by_path)


def reportable(source: Source, diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    """The diagnostics in order, without those that `lint.ignore` silences. No error can be silenced."""

    def is_silenced(diagnostic: Diagnostic) -> bool:
        document = source.ids.by_path.get(diagnostic.path)
        if document and document.meta.lint and diagnostic.code in document.meta.lint.ignore:
            return True
        return diagnostic.code in source.config.lint.ignore

    kept = (each for each in diagnostics if each.is_error or not is_silenced(each))
    return in_order(_with_pack_advice(source, each) for each in kept)


def _with_pack_advice(source: Source, diagnostic: Diagnostic) -> Diagnostic:
    """A check advises an edit of the file that it names, but an edit of a pack's copy fails `check`."""
    if diagnostic.is_error or not diagnostic.fix or not source.pack_at(diagnostic.path):
        return diagnostic
    return replace(diagnostic, fix=diagnostic.fix.removesuffix(PACK_ADVICE) + PACK_ADVICE)
