"""The same instruction twice, or once each way. Sentences meet by their signatures, not pair by pair."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import chain
from typing import NamedTuple

from instructc.compiler.graph.conflicts import common_path
from instructc.compiler.graph.project import Project
from instructc.compiler.lint.subjects import Finding, Subject
from instructc.schemas.diagnostic import Location, warning
from instructc.schemas.patterns.file_index import FileIndex

_NEGATIVE = re.compile(r"(?i)\b(never|not|no|avoid|dont|cannot|forbidden)\b|n['\u2019]t\b|\u274c")
_NEGATIVE_CONTEXT = re.compile(
    r"(?i)\b(don'?t|do not|never|avoid|bad|wrong|incorrect|anti-?patterns?|mistakes)\b|\u274c"
)
_FILLER = re.compile(
    r"an?|all|always|and|any|are|avoid|be|cannot|do(es)?n?|dont|each|every|forbidden|is|its?|make|mustn?|never"
    r"|not?|of|please|s|shall|shouldn?|sure|t|that|the|this|to|we|your?"
)
_SENTENCE = re.compile(r"(?:`[^`]*`|[^.!?`]|[.!?](?!\s))+")
_ABOUT_ITSELF = re.compile(r"(?i)^\W*(this (file|document|rule)|applies to)\b|\b(agents|claude)\.md\b")
_ABOUT_THE_TOPIC = re.compile(r"\W*(?:This is an?|These are|It(?! is))\b")
"""Such a sentence means something else in each text."""
_SHORTEST_DUPLICATE = 4
_SHORTEST_CONFLICT = 2
_SHORTEST_NEAR_MATCH = 7
_LONGEST_NEAR_MATCH = 40
"""Each in words that carry meaning."""
_MOST_COMPARED = 20


class _Sentence(NamedTuple):
    """An instruction, reduced to the stems of the words that carry meaning."""

    subject: Subject
    line: int
    section: int
    words: tuple[str, ...]
    is_negative: bool

    @property
    def location(self) -> Location:
        return self.subject.at(self.line)


def repetitions(
    subjects: Sequence[Subject], index: FileIndex, project: Project, *, has_generator: bool
) -> Iterator[Finding]:
    """The duplicates and likely conflicts. A generator, such as rulesync, makes a copy for each agent."""
    overriding = {frozenset((each.source, each.target)) for each in project.graph.relations("overrides")}
    shared_path = cache(partial(common_path, index))

    def apply_together(one: Subject, other: Subject) -> bool:
        if one.agents and other.agents and set(one.agents).isdisjoint(other.agents):
            return False
        documents = (project.source.ids.by_path.get(each.path) for each in (one, other))
        if frozenset(documents) in overriding or (has_generator and _are_two_agents_files(one, other)):
            return False
        return shared_path(one.scope, other.scope) is not None

    duplicates = defaultdict(list)
    for code, earlier, later in _pairs(subjects, apply_together):
        if code == "duplicate-text":
            duplicates[earlier.subject, later.subject].append((earlier, later))
            continue
        message = f"this says the opposite of {earlier.subject.path}, and both apply to the same files"
        fix = "Remove one, narrow a scope, or state the exception with `overrides`."
        yield Finding(warning(code, later.location, message, fix, earlier.location))
    for (earlier, later), *more in duplicates.values():
        message = f"this repeats {earlier.subject.path}"
        if more:
            message += f", as do {len(more)} more sentences" if more[1:] else ", as does one more sentence"
        fix = "Keep it in the one that applies more widely."
        if _are_two_agents_files(earlier.subject, later.subject):
            fix = "These are different agents' files. `instructc init` keeps one copy for all."
        yield Finding(warning("duplicate-text", later.location, message, fix, earlier.location))


def _are_two_agents_files(one: Subject, other: Subject) -> bool:
    return one.owner != other.owner and not (one.document or other.document)


def _pairs(
    subjects: Sequence[Subject], apply_together: Callable[[Subject, Subject], bool]
) -> Iterator[tuple[str, _Sentence, _Sentence]]:
    """For each sentence, the first earlier one that it repeats or contradicts, with the code for that."""
    by_signature: dict[tuple[str, ...], list[_Sentence]] = defaultdict(list)
    for sentence in (each for subject in subjects if subject.is_instruction for each in _sentences(subject)):
        groups = [by_signature[signature] for signature in _signatures(sentence.words)]
        for earlier in chain.from_iterable(group[:_MOST_COMPARED] for group in groups):
            code = _code_for(earlier, sentence)
            if code and apply_together(sentence.subject, earlier.subject):
                yield code, earlier, sentence
                break
        for group in groups:
            group.append(sentence)


def _code_for(one: _Sentence, other: _Sentence) -> str | None:
    """The diagnostic's code for two sentences that share a signature, if they deserve one."""
    in_two_files = one.subject is not other.subject
    if one.is_negative != other.is_negative:
        if one.words == other.words and (in_two_files or one.section == other.section):
            return "likely-conflict"
        return None
    # Within one file, a repeated sentence mostly serves parallel sections.
    if in_two_files and min(len(one.words), len(other.words)) >= _SHORTEST_DUPLICATE:
        return "duplicate-text"
    return None


def _signatures(words: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """A sentence's keys. Sentences that differ in one plain word share one; names and numbers must agree."""
    yield words
    if _SHORTEST_NEAR_MATCH <= len(words) <= _LONGEST_NEAR_MATCH:
        yield from ((*words[:at], *words[at + 1 :]) for at, word in enumerate(words) if word.isalpha())


def _sentences(subject: Subject) -> Iterator[_Sentence]:
    headings = {heading.line: heading.text for heading in subject.body.headings}
    section = -1
    previous_line = 0
    is_under_negative = False
    for line, paragraph in subject.body.numbered_paragraphs():
        new_headings = [number for number in range(previous_line, line) if number in headings]
        previous_line = line
        if new_headings:
            section = new_headings[-1]
            is_under_negative = bool(_NEGATIVE_CONTEXT.search(headings[section]))
        if paragraph.rstrip("* ").endswith(":"):  # It introduces what follows, and says little by itself.
            is_under_negative = bool(_NEGATIVE_CONTEXT.search(paragraph))
            continue
        if _ABOUT_ITSELF.search(paragraph):
            continue
        for found in _SENTENCE.finditer(paragraph[:5000]):
            if _ABOUT_THE_TOPIC.match(found[0]):
                continue
            text = re.sub(r"\]\([^()]*\)", "", found[0])  # Without the targets of links.
            is_negative = bool(_NEGATIVE.search(re.sub(r"`[^`]*`", "", text)))
            words = tuple(filter(None, map(_stem, re.findall(r"`[^`]*`|\w+", text.lower()))))
            # Under "Don't", a plain order is an example of a fault.
            is_order = is_negative or not is_under_negative
            if is_order and len(words) >= _SHORTEST_CONFLICT:
                start = found.end() - len(found[0].lstrip())
                yield _Sentence(subject, line + paragraph.count("\n", 0, start), section, words, is_negative)


@cache
def _stem(word: str) -> str:
    """Empty for a word that carries no meaning."""
    if _FILLER.fullmatch(word):
        return ""
    return re.sub(r"(?<=\w\w)(ing|es|e|s)$", "", word) if word.isalpha() else word
