"""Where another tool's rule applies, said as a scope or a situation."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from instructc.compiler.source.finding import Found
from instructc.schemas.diagnostic import Diagnostic, Location, info, warning
from instructc.schemas.patterns import globs
from instructc.schemas.patterns.file_index import FileIndex
from instructc.schemas.patterns.parsing import ScopeError, parse_scope
from instructc.schemas.patterns.scope import EVERYWHERE, NOWHERE, Scope
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.inline import one_line
from instructc.schemas.syntax.markdown import Markdown
from instructc.targets.emitters import Rules
from instructc.targets.registry import AGENTS
from instructc.targets.shared import rule_keys
from instructc.targets.shared.rule_header import RuleHeader, read_header

_PLAINLY_MORE = 5
"""A root-only `*.ts` was meant for all depths if that takes in this many times the files."""
_MOST_COUNTED = 100


class Activation(NamedTuple):
    """The keys of a new document that say when it applies. Without patterns or `when`, it always does."""

    patterns: tuple[str, ...] = ()
    when: str = ""
    summary: str = ""

    @property
    def scope(self) -> Scope:
        if self.when:
            return NOWHERE
        if self.patterns:
            return parse_scope(self.patterns)
        return EVERYWHERE


def whole(folder: str) -> Activation:
    """For all the files of a folder."""
    if not folder:
        return Activation()
    return Activation((f"{globs.escape(folder)}/**",))


@dataclass(eq=False, repr=False)
class ActivationReader:
    """Reads an activation from another tool's front matter."""

    tree: Tree
    faults: list[Diagnostic]
    widens: bool = True
    """Whether a pattern that misses its mark takes the meaning that its author must have had."""

    @cached_property
    def _index(self) -> FileIndex:
        return FileIndex(self.tree.walk())

    def of_rule(self, found: Found, text: str) -> Activation:
        rules = AGENTS[found.agent].rules or Rules()
        mode = rules.read(text).mode
        header, is_misread = self._intended_header(found, text, rules)
        patterns = rule_keys.patterns_of(header)
        if is_misread:
            patterns = [each for pattern in patterns for each in re.split(r"\s+(?=\*)", pattern)]
        description = header.text("description")
        is_always = mode == "always" and not (is_misread and patterns)
        says_always = rule_keys.says_always(header) and (mode != "scoped" or rules.has_when)
        if is_always or says_always:
            return whole(found.folder)._replace(summary=description)
        if patterns and not rule_keys.says_on_request(header):
            return self.of_patterns(patterns, rules, found)._replace(summary=description)
        if description:
            return Activation(when=description)
        if is_misread:
            topic = "".join(one_line(heading.text) for heading in Markdown(header.body).headings[:1])
            return Activation(when=f"working on: {topic or found.name}")
        return Activation(when=f"asked for the rule {found.name}")

    def _intended_header(self, found: Found, text: str, rules: Rules) -> tuple[RuleHeader, bool]:
        """The front matter as its author meant it, and whether the agent misreads it. That is a warning."""
        rule, header = rules.read(text), read_header(text)
        at, cause = Location(found.path), rule.misread
        stray = None if header.keys else rule_keys.stray_header(text)
        if stray:
            line, keys = stray
            header, at = read_header(f"---\n{keys}---\n"), Location(found.path, line)
            cause = "its front matter does not start the file, or is not closed"
        if rules.title_first and not found.path.endswith(rules.files.suffix):
            cause = f"{found.agent} reads only {rules.files.suffix} files"
        if cause:
            today = "always loaded" if rule.mode == "always" else "inactive"
            message = f"this rule is probably {today} today: {cause}. Its text is kept"
            fix = "Check its new `scope` or `when`."
            self.faults.append(warning("misread-front-matter", at, message, fix))
        return header, bool(cause)

    def of_rulesync(self, found: Found, header: RuleHeader) -> Activation:
        description, patterns = header.text("description"), header.patterns("globs")
        subproject = header.text("agentsmd.subprojectpath").strip("/")
        if subproject and not patterns:
            patterns = [f"{subproject}/**"]
        if header.word("root") != "true":
            if patterns:
                return self.of_patterns(patterns, Rules(), found)._replace(summary=description)
            if re.match(r"(?i)when\b", description):
                return Activation(when=description)
        return whole(found.folder)._replace(summary=description)

    def of_patterns(self, patterns: Sequence[str], rules: Rules | None, found: Found) -> Activation:
        """For patterns in an agent's format. Without one, they are already ours."""
        # Our own forms of an exclusion for Claude Code come back as plain ones.
        ours = [re.sub(r"^\{(!.*)\}$", r"\1", pattern) for pattern in patterns if pattern != "!*/"]
        try:
            if rules:
                ours = [self._translate(pattern, rules, found) for pattern in ours]
            if all(pattern.startswith("!") for pattern in ours):
                ours.insert(0, "**")
            activation = Activation(tuple(dict.fromkeys(ours)))
            if activation.scope.is_everywhere:
                return Activation()
        except ScopeError as fault:
            message = f"{fault}, so the rule gets a `when` in place of a scope"
            self.faults.append(warning("invalid-scope", Location(found.path), message, fault.fix))
            return Activation(when=f"working on {', '.join(patterns)}")
        return activation

    def _translate(self, written: str, rules: Rules, found: Found) -> str:
        pattern = written.removeprefix("!").removeprefix("./")
        pattern = re.sub(r"\\(?=[\w*])", "/", pattern)
        literal = _inside(found.folder, rules.as_scope(pattern))
        if written.startswith("!"):
            return f"!{literal}"
        if not self.widens:
            return literal
        matched = self._count(literal, _MOST_COUNTED)
        for wider in _wider(pattern, found.folder):
            is_any_depth = "/" not in pattern and "*" in pattern and wider == _inside(found.folder, pattern)
            if wider != literal and self._was_meant(wider, matched, is_any_depth=is_any_depth):
                shown = wider if "/" in wider else f"**/{wider}"
                files = f"only {matched} of the many such files" if matched else "no file"
                message = f"`{written}` matched {files}, so it is taken to mean `{shown}`"
                fix = "Correct `scope` in the new document if that is not what was meant."
                self.faults.append(info("widened-scope", Location(found.path), message, fix))
                return wider
        return literal

    def _was_meant(self, wider: str, matched: int, *, is_any_depth: bool) -> bool:
        """Whether a wider pattern is plainly what was meant by one that matched so many files."""
        if not matched:
            return is_any_depth or self._count(wider, 1) > 0
        enough = matched * _PLAINLY_MORE + 1
        return is_any_depth and self._count(wider, enough) >= enough

    def _count(self, pattern: str, most: int) -> int:
        return sum(1 for _ in islice(self._index.matching(parse_scope([pattern])), most))


def _inside(folder: str, pattern: str) -> str:
    """A scope pattern that starts at a folder, from the root."""
    if not folder:
        has_needless_anchor = pattern.startswith("/") and "/" in pattern[1:].rstrip("/")
        return pattern[1:] if has_needless_anchor else pattern
    is_anchored = "/" in pattern.rstrip("/") or pattern == "**"
    if is_anchored:
        return f"{globs.escape(folder)}/{pattern.lstrip('/')}"
    return f"{globs.escape(folder)}/**/{pattern}"


def _wider(pattern: str, folder: str) -> Iterator[str]:
    """What may have been meant: any depth, from the root, literal brackets, subfolders, any start."""
    yield _inside(folder, pattern)
    yield pattern
    yield _inside(folder, re.sub(r"(?<!\\)[\[\]]", r"\\\g<0>", pattern))
    yield _inside(folder, re.sub(r"(?<!\*\*)/(\*[^/]*)$", r"/**/\1", pattern))
    yield _inside(folder, f"**/{pattern.lstrip('/')}")
