"""The words that lead an agent to a section that has left: its situation, and what is in it."""

import re
from collections.abc import Sequence

from instructc.compiler.slim.need import is_about_every_task, is_umbrella, prose_lines
from instructc.compiler.slim.sections import LaunchSection
from instructc.schemas.syntax.inline import one_line

_SITUATIONS = {
    r"((project|repo\w*|monorepo|directory|folder|code|file|high-level) (structure|layout|map"
    r"|organi[sz]ation|locations)"
    r"|key (files|directories))": "looking for code, or choosing where a new file goes",
    r"((code|system|high-level) )?architecture": (
        "a change spans components, or you need to know how they fit together"
    ),
    r"tech(nology)? stack": "you need to know which languages, libraries and tools the project uses",
    r"troubleshooting|faq|common (issues|problems|errors)( (&|and) solutions)?": (
        "something fails and the cause is not plain"
    ),
    r"((development|dev|local|initial|environment|build tools) )?setup|install(ation)?"
    r"|getting started|quick ?start"
    r"|prerequisites": "setting up the project, or a tool is missing",
    r"test(s|ing)?( strategy)?": "writing or running tests",
    r"((development|essential|common|key|build( and development)?) )?commands": (
        "you are about to build, test or run anything"
    ),
    r"(code|coding)( style)?|style": "writing or reviewing code",
    r"(file )?naming": "naming a file or anything in code",
    r"error (handling|pattern)|errors": "raising or handling errors",
    r"(pull requests?|prs?)": "opening or updating a pull request",
    r"commits?|commit messages?|conventional commits": "writing a commit message",
    r"build( system| configuration)?": "building, or changing how the project is built",
    r"git( workflow)?": "committing, branching or pushing",
    r"ci(/cd)?|github workflows": "changing CI, or a CI job fails",
    r"releases?( process| procedure)?": "making a release",
    r"deploy(ment)?( process| procedure)?": "deploying",
    r"doc(s|umentation)": "writing documentation, or making a change that needs some",
    r"environment variables": "reading or setting an environment variable",
    r"dependenc(y|ies)( updates| management| pinning)?": "adding or updating a dependency",
    r"imports?( patterns)?": "writing an import",
    r"glossary|(key )?(domain )?concepts|terminology": "you meet a term of this project that you do not know",
    r"(available |additional )?(resources|links|references)": "looking for further documentation",
    r"security": "touching input, permissions, secrets or anything else that bears on security",
    r"do not|don'?ts?|(important |critical )?(rules|reminders)|conventions": "before you change anything",
}
_KNOWN_TITLES = [(re.compile(title), words) for title, words in _SITUATIONS.items()]
_KIND_OF_TEXT = re.compile(
    r"(?i)^(key|core) (?=conventions)|(?<=\w)( (&|and))? (guidelines?|guides?|conventions?|rules?"
    r"|standards?|references?"
    r"|overview|notes|requirements|best practices|basics|instructions)$"
)
_NO_SUBJECT = re.compile(r"(?i)examples?|overview|notes|details|usage|tips|options|reference|background")
_ACTIVITY = re.compile(
    r"(?i)(add|creat|writ|runn|updat|upgrad|fix|debugg|sett|us|mak|deploy|releas|publish|migrat"
    r"|work|choos|install"
    r"|read|fetch|verify|remov|review|rotat|cutt|go|implement|chang|renam|generat|configur|handl|opt)ing( |$)"
)
_ORDER = re.compile(r"(?i)(add|create|write|run|update|upgrade|fix|make|choose|install|publish|cut|get) ")
_OCCASION = re.compile(r"(?i)(when|before|after|while|if) ")
_NOUN_PHRASE = re.compile(r"(?a)(?!keep |handle |use |be |where |what |why )([\w`./&+-]+ ){0,3}[\w`./+-]+")
_MOST_OCCASIONS = 3
_BOLD_OPENING = re.compile(r"(?m)^(?:[-*] |\d+\. )?\*\*([^*\n]+?)[:.]?\*\*")
_NAME_IN_CODE = re.compile(r"(?<![\w`])`[^`\s]+`(?![\w`])")
_FEWEST_NAMED = 3
_MOST_NAMED = 20
_MOST_EXAMPLES = 8
_LONGEST_NAME = 50


def situation(section: LaunchSection, parts: Sequence[LaunchSection]) -> str:
    """Words that complete "Read this when ...", or that start with "before" or "after"."""
    if is_about_every_task(section):
        return "before you start a task"
    own = _occasion_in_title(section)
    above = next((each for each in section.ancestors() if _is_a_subject(each)), None)
    if above is None and _NO_SUBJECT.fullmatch(_plain_title(section)):
        above = next((each for each in section.ancestors() if each.heading and not is_umbrella(each)), None)
    if above and _subject(above).lower() in section.title.lower():
        above = None
    if own and above:
        return f"{own} ({_subject(above)})"
    if own:
        return own
    if above:  # "Priorities" says little without the "Issue tracking" above it.
        return f"{_occasion_in_title(above) or _involving(above)} ({_subject(section)})"
    occasions = [_occasion_in_title(part) for part in parts if part.parent is section]
    if occasions and len(occasions) <= _MOST_OCCASIONS and all(map(_ACTIVITY.match, occasions)):
        return ", or ".join(occasions)
    return _involving(section)


def summary(section: LaunchSection, parts: Sequence[LaunchSection], occasion: str) -> str:
    """A sentence that names what a section holds, to follow the words of its `occasion`."""
    title, names = _plain_title(section), _contents(section, parts)
    if not names:
        return f'It has the section "{title}".'
    if len(names) > _MOST_NAMED:
        names[_MOST_NAMED - 1 :] = [f"{len(names) - _MOST_NAMED + 1} others"]
    covered = " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
    if title.lower() in occasion.lower():
        return f"It covers {covered}."
    return f'"{title}" covers {covered}.'


def _contents(section: LaunchSection, parts: Sequence[LaunchSection]) -> list[str]:
    """Its subheadings; else the bold words that start its lines; else the names that it has as code."""
    subheadings = [_plain_title(part) for part in parts if part.parent is section and part.lines]
    if subheadings:
        return subheadings
    text = "".join(prose_lines(section.body))
    for pattern in (_BOLD_OPENING, _NAME_IN_CODE):
        names = [
            one_line(name) for name in dict.fromkeys(pattern.findall(text)) if len(name) <= _LONGEST_NAME
        ]
        if len(names) >= _FEWEST_NAMED:
            return names[:_MOST_EXAMPLES]
    return []


def description(section: LaunchSection, parts: Sequence[LaunchSection]) -> str:
    """Of a skill: what it does, and when to use it."""
    occasion = situation(section, parts)
    if not _OCCASION.match(occasion):
        occasion = f"when {occasion}"
    return f"{_plain_title(section)}: this repository's steps, in order. Use {occasion}."[:1000]


def _occasion_in_title(section: LaunchSection) -> str:
    """Empty if the title only names a subject."""
    subject = _subject(section)
    known = _known_situation(section)
    if known:
        return known
    if subject.lower().startswith("how to "):
        return f"you need to {subject[7:]}"
    if _OCCASION.match(subject) and not subject.lower().startswith("when to "):
        return re.sub(r"(?i)^when ", "", subject)
    if _ACTIVITY.match(subject):
        return subject
    if _ORDER.match(subject):
        return f"you need to {subject}"
    return ""


def _involving(section: LaunchSection) -> str:
    """A title that would not read as part of the sentence is quoted."""
    subject, title = _subject(section), _plain_title(section)
    is_whole = len(subject) == len(title) or subject.endswith(("s", "ing", "ion", "ment"))
    is_a_kind_of_text = _KIND_OF_TEXT.search(f"the {subject}")
    if is_whole and not is_a_kind_of_text and _NOUN_PHRASE.fullmatch(subject):
        return f"your task involves {subject}"
    return f'your task falls under "{title}"'


def _known_situation(section: LaunchSection) -> str:
    for wording in (_plain_title(section).lower(), _subject(section).lower()):
        for pattern, known in _KNOWN_TITLES:
            if pattern.fullmatch(wording.partition(" (")[0]):
                return known
    return ""


def _is_a_subject(section: LaunchSection) -> bool:
    """Whether its title narrows what those below it mean."""
    if section.heading is None or is_umbrella(section) or _known_situation(section):
        return False
    return not re.search(
        r"(?i)\b(development|workflows?|implementation|code|common|project)\b", section.title
    )


def _plain_title(section: LaunchSection) -> str:
    """Without numbering, emphasis and pictures."""
    title = re.sub(r"^[^\w`.@]*((\d+(\.\d+)*|[A-Z])[.)]\s+)?", "", section.title.replace("**", ""))
    return title.rstrip(" :.") or section.document.topic


def _subject(section: LaunchSection) -> str:
    """The title as it would stand within a sentence."""
    title = _KIND_OF_TEXT.sub("", _plain_title(section))
    text = "".join(each.body.text for each in section.walk())

    # A name keeps its capital: the text has it within a sentence, and never in lower case.
    capitalised = set(re.findall(r"(?<=[a-z,] )[A-Z][a-z]+\b(?! [A-Z])", text))
    names = {word for word in capitalised if f" {word.lower()}" not in text}

    def as_in_a_sentence(word: re.Match[str]) -> str:
        return word[0] if word[0] in names else word[0].lower()

    return re.sub(r"(?<![`\w./])[A-Z][a-z]+\b(?![`.]\w)", as_in_a_sentence, title)
