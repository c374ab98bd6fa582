"""How much a text is needed in every conversation, as far as its wording tells."""

import re
from enum import IntEnum

from instructc.compiler.edit import prose
from instructc.compiler.slim.sections import LaunchSection
from instructc.schemas.syntax.markdown import Markdown


class Need(IntEnum):
    """The lowest leaves first."""

    LOW_PRIORITY = 0
    REFERENCE = 1
    """Tables, examples and maps, which a task looks up."""
    TOPIC = 2
    """Guidance on one subject."""
    CAUTION = 3
    """Either of those, with a prohibition in passing."""
    GENERAL = 4
    """What bears on every task, and `priority: high`."""
    COMMANDS = 5
    PROHIBITIONS = 6
    """Also security text, and what is marked as mandatory."""


_MARKED = re.compile(r"\b(MANDATORY|CRITICAL|NEVER|MUST NOT|DO NOT|FORBIDDEN|READ THIS)\b|严禁")
_FORBIDS = re.compile(
    r"(?i)(^|[.:;!\u2014\u2013] |\b(and|but|so|you|should) )[\W\d]*(never|do not|don['\u2019]t)\b"
    r"|\b(must not|must never|forbidden|prohibited|not allowed)\b|\u274c|禁止|不要|不得|しないで"
)
_INSISTS = re.compile(r"\b(MUST|ALWAYS|IMPORTANT|REQUIRED)\b|必须|必ず")
_PROTECTS_SECRETS = re.compile(
    r"(?i)\b(never|not|don['\u2019]t|no|avoid)\b.{0,60}\b(secrets?|credentials?|passwords?|api keys?|pii)\b"
    r"|\b(sql injection|xss|csrf|path traversal)\b"
)
_GRAVE_HEADING = re.compile(
    r"(?i)\b(mandatory|critical|read this|must|never|do not|don['\u2019]?ts?|forbidden|prohibit\w+"
    r"|anti-?patterns?|warnings?|boundar\w+|guardrails?|non-negotiables?|security(?! *(options|settings))"
    r"|secrets?|safety|credentials|always|read first)\b|安全|禁止|必须|セキュリティ"
)
_STRESSED_HEADING = re.compile(r"(?i)\b(important|required)\b")
"""Too common to count for the subsections too."""
_COMMAND_HEADING = re.compile(r"(?i)\bcommands?\b|命令|コマンド")
_CHECK_HEADING = re.compile(
    r"(?i)\b(build(ing)?|test(s|ing)?|lint(ing)?|format(ting)?|running|verif\w+|check\w*)\b"
)
_ROUTINE_HEADING = re.compile(
    r"(?i)\b((before|after) (you |every |each |any )?(commit|submit|push|finish|chang|code|edit)\w*"
    r"|pre-commit|every|completion|definition of done|development workflow)\b"
)
_GENERAL_HEADING = re.compile(
    r"(?i)\b(principles?|philosoph\w+|behaviou?r (spec|guidelines|rules)|replies|communication|personality"
    r"|(project|repo\w*|foundational) (overview|context|scope|summary)|what is|general|cross-cutting"
    r"|workflow for|making changes|instruction priority|language support)\b|准则|通用|项目信息|グローバル"
)
_CATCH_ALL_HEADING = re.compile(
    r"(?i)\W*(overview|about|introduction|best practices"
    r"|((key|core|development) )?(rules|guidelines|conventions))\W*"
)
"""It names no subject, but its subsections may."""
_STYLE_HEADING = re.compile(r"(?i)\W*(code|coding) (style|standards|guidelines|conventions|patterns)\b.*")
_REFERENCE_HEADING = re.compile(
    r"(?i)\b(references?|examples?|structure|layout|map|architecture|glossary|faq|troubleshooting|resources"
    r"|common (issues|errors|problems)|key (files|directories)|variables|options|parameters|settings|stack"
    r"|history|background|links|setup|install\w*|quick ?start)\b|结构|参考"
)
_FILE_TITLE = re.compile(
    r"(?i)\b(agents|claude|gemini)\.md\b|\bclaude code entry\b"
    r"|\b(copilot|cursor|agent)( onboarding)? (instructions|rules)\b"
)
_WHOLE_GUIDE = re.compile(r"(?i)\b(instructions|(agent|development|repository|contributor) guide\w*)\b|指南")
_PROGRAM = (
    r"(make|just|task|mise|npm|npx|pnpm|yarn|bun|deno|uv|uvx|pip|poetry|pytest|tox|ruff|mypy"
    r"|python3?|cargo|go|mvn|gradle|dotnet|composer|php|bundle|rake|mix|docker|bazel|cmake|git|gh)"
)
_COMMAND = re.compile(rf"(^\s*(\$ )?|`)({_PROGRAM} [a-z-]|pytest\b|(\./|scripts?/)[\w/-]+(\.sh)?([ `]|$))")
_STEP = re.compile(r"(?im)^(?:#+ +|\*\*)?(?:step )?\d+[.):]\W.*")
_TASK_HEADING = re.compile(r"(?i)\b(steps|runbook|playbook|rotat\w+|rollback|setting up|updating|cutting)\b")
_FEWEST_STEPS = 3
_LINES_TO_A_PROHIBITION = 8
"""With fewer, the prohibitions are what a text is about."""


def need_of(section: LaunchSection) -> Need:
    """Of its own text. A heading above it can raise that."""
    body = Markdown(section.body.text + section.imported)
    titles = [each.title for each in (section, *section.ancestors()) if not is_umbrella(each)]
    sentences = prose_lines(body)
    prohibitions = sum(bool(_FORBIDS.search(line) or _INSISTS.search(line)) for line in sentences)
    is_marked = any(_MARKED.search(line) or _PROTECTS_SECRETS.search(line) for line in sentences)
    is_dense = prohibitions > 1 and prohibitions * _LINES_TO_A_PROHIBITION > len(body.lines)
    is_grave = any(map(_GRAVE_HEADING.search, [section.title, *titles]))
    if is_marked or is_dense or is_grave or _STRESSED_HEADING.search(section.title):
        return Need.PROHIBITIONS
    if _gives_commands(section, body, titles):
        return Need.COMMANDS
    if section.instruction.priority == "low":
        return Need.LOW_PRIORITY
    if _is_general(section, titles):
        return Need.GENERAL
    if prohibitions:
        return Need.CAUTION
    rows = sum(line.lstrip().startswith("|") for line in sentences)
    is_mostly_data = (len(body.code_lines) + rows) * 2 > len(body.lines)
    if is_mostly_data or any(map(_REFERENCE_HEADING.search, titles)) or not sentences:
        return Need.REFERENCE
    return Need.TOPIC


def is_umbrella(section: LaunchSection) -> bool:
    """Whether its title names a whole file of instructions, and so no subject."""
    if _FILE_TITLE.search(section.title):
        return True
    is_title = section.heading is None or section.heading.level == 1
    return is_title and bool(_WHOLE_GUIDE.search(section.title) or len(section.children) >= 5)


def is_about_every_task(section: LaunchSection) -> bool:
    """Whether its title names no subject that a task could have."""
    headed = (each for each in (section, *section.ancestors()) if each is section or each.heading)
    return is_umbrella(section) or all(map(_names_no_subject, headed))


def _names_no_subject(section: LaunchSection) -> bool:
    title = section.title
    return is_umbrella(section) or bool(_GENERAL_HEADING.search(title) or _CATCH_ALL_HEADING.fullmatch(title))


def is_procedure(section: LaunchSection) -> bool:
    """Whether it gives the steps of a task that comes up now and then."""
    if section.heading is None or is_umbrella(section) or _ROUTINE_HEADING.search(section.title):
        return False
    steps = [child.title for child in section.children if _STEP.match(child.title)]
    steps += _STEP.findall(section.body.text)
    if len(steps) < _FEWEST_STEPS:
        return False
    return bool(_TASK_HEADING.search(section.title)) or prose.is_procedure(Markdown(section.text), steps)


def prose_lines(body: Markdown) -> list[str]:
    """The lines that have text, outside code blocks."""
    return [line for number, line in enumerate(body.lines) if line.strip() and number not in body.code_lines]


def count_commands(body: Markdown) -> int:
    """The number of lines that give a shell command."""
    return sum(bool(_COMMAND.search(line)) for line in body.lines)


def _gives_commands(section: LaunchSection, body: Markdown, titles: list[str]) -> bool:
    if any(map(_COMMAND_HEADING.search, titles)) and ("`" in body.text or body.code_lines):
        return True
    commands = count_commands(body)
    if not commands or any(map(is_procedure, (section, *section.ancestors()))):
        return False
    if _CHECK_HEADING.search(section.title) or any(map(_ROUTINE_HEADING.search, titles)):
        return True
    is_looked_up = any(map(_REFERENCE_HEADING.search, titles))
    return commands * 3 >= len(body.lines) and not is_looked_up


def _is_general(section: LaunchSection, titles: list[str]) -> bool:
    if section.instruction.priority == "high" or is_about_every_task(section):
        return True
    if _ROUTINE_HEADING.search(section.title) or _STYLE_HEADING.fullmatch(section.title):
        return True
    # "Overview" under a subject is that subject's.
    is_under_general = bool(titles and _GENERAL_HEADING.search(titles[-1]))
    return is_under_general and not _REFERENCE_HEADING.search(section.title)
