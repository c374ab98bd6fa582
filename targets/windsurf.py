"""Devin Desktop, formerly Windsurf: AGENTS.md beside its own rules. From users' reports; not run."""

from collections.abc import Iterator
from dataclasses import replace

from instructc.schemas import paths
from instructc.schemas.tree import Tree
from instructc.schemas.yaml_text import quote
from instructc.targets import dialect
from instructc.targets.base import Agent, Header, Rule, RuleFiles, Trigger
from instructc.targets.loading import Load, Session, load_file
from instructc.targets.rule_header import read_header

_CHARACTERS = 12_000
# Both generations read the older folder, but the newer one only as a fallback.
_RULES = RuleFiles(".windsurf/rules", ".md", has_when=True, has_subfolders=False, max_characters=_CHARACTERS)
_NEWER = replace(_RULES, folder=".devin/rules")


class Windsurf(Agent):
    name = "windsurf"
    rules = _RULES
    other_rules = (_NEWER,)
    launch_file = ".windsurfrules"
    reads_nested = True

    def header(self, trigger: Trigger) -> Header:
        patterns, is_exact = dialect.plain_globs(trigger.scope)
        keys = "always_on"
        if patterns:
            keys = f"glob\nglobs:{dialect.yaml_list(patterns)}"
        elif trigger.when:
            keys = f"model_decision\ndescription: {quote(dialect.description(trigger.when))}"
        return Header(f"---\ntrigger: {keys}\n---\n", is_exact)

    def caveats(self) -> Iterator[str]:
        if "cursor" in self.config.agents:
            yield (
                "by its docs, Devin CLI also reads .cursor/rules, so scoped rules reach it twice unless its "
                "`read_config_from` leaves Cursor out"
            )

    def hidden_by(self, tree: Tree, path: str) -> str | None:
        return next(iter(_NEWER.paths_in(tree)), None) if paths.within(path, _RULES.folder) else None

    def load(self, tree: Tree, session: Session) -> Iterator[Load]:
        yield from load_file(tree, self.launch_file, "launch", "read at launch")
        newer = [
            Load(path, "launch", "always applies", tree.read_leniently(path))
            for path in _NEWER.paths_in(tree)
        ]
        for load in (
            *(self.triggered(n, self.read_rule(n.text), session, "") for n in newer),
            *super().load(tree, session),
        ):
            if newer and paths.within(load.path, _RULES.folder):
                yield load._replace(arrives="never", reason=f"hidden by {_NEWER.folder}", fault="hidden-file")
            elif paths.name(load.path) == paths.AGENTS_MD:
                yield load
            else:
                yield load._replace(text=load.text[:_CHARACTERS], lost=load.text[_CHARACTERS:])

    def read_rule(self, text: str) -> Rule:
        header = read_header(text)
        match header.text("trigger"):
            case "glob":
                return Rule("scoped", header.patterns("globs"))
            case "model_decision":
                return Rule("described")
        return Rule("manual" if header.text("trigger") == "manual" else "always")
