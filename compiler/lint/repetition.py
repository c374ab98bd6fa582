"""The same instruction twice, or once each way. Sentences meet by their signatures, not pair by pair."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from instructc.compiler.graph.conflicts import common_path
from instructc.compiler.lint.subjects import Finding, Subject
from instructc.schemas.diagnostic import Diagnostic, Location, warning
from instructc.schemas.patterns.file_index import FileIndex

_NEGATIVE = re.compile(r"(?i)\b(never|not|no|avoid|dont|cannot|forbidden)\b|n['\u2019]t\b")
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

Excuse = Callable[[Subject, Subject], bool]
"""Whether two texts are meant to repeat or contradict each other."""
_Signature = tuple[str, ...]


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


class _Repetition(NamedTuple):
    """A sentence that repeats or contradicts an earlier one."""

    code: str
    earlier: _Sentence
    later: _Sentence


def repetitions(subjects: Sequence[Subject], index: FileIndex, is_excused: Excuse) -> Iterator[Finding]:
    """The duplicates and likely conflicts."""
    earlier_sentences = _SentenceIndex(index, is_excused)
    groups: dict[tuple[str, Subject, Subject], list[_Repetition]] = {}
    for subject in subjects:
        if not subject.is_instruction:
            continue
        for sentence in _sentences(subject):
            signatures = list(_signatures(sentence.words))
            repetition = earlier_sentences.find(sentence, signatures)
            if repetition:
                key = (repetition.code, subject, repetition.earlier.subject)
                groups.setdefault(key, []).append(repetition)
            earlier_sentences.add(sentence, signatures)
    for group in groups.values():
        if group[0].code == "duplicate-text":
            yield Finding(_duplicate_warning(group[0], more=len(group) - 1))
        else:
            yield from (Finding(_conflict_warning(repetition)) for repetition in group)


class _SentenceIndex:
    """The sentences read so far, by their signatures."""

    def __init__(self, files: FileIndex, is_excused: Excuse) -> None:
        self._is_excused = is_excused
        self._common_path = cache(partial(common_path, files))
        self._by_signature: dict[_Signature, list[_Sentence]] = {}

    def add(self, sentence: _Sentence, signatures: Sequence[_Signature]) -> None:
        for signature in signatures:
            sentences = self._by_signature.setdefault(signature, [])
            if len(sentences) < _MOST_COMPARED:
                sentences.append(sentence)

    def find(self, sentence: _Sentence, signatures: Sequence[_Signature]) -> _Repetition | None:
        for signature in signatures:
            for earlier in self._by_signature.get(signature, ()):
                code = _code_for(earlier, sentence)
                if code and self._apply_together(sentence.subject, earlier.subject):
                    return _Repetition(code, earlier, sentence)
        return None

    def _apply_together(self, one: Subject, other: Subject) -> bool:
        """Whether some agent gets both for the same file, and they have no excuse."""
        if one.agents and other.agents and set(one.agents).isdisjoint(other.agents):
            return False
        if self._is_excused(one, other):
            return False
        return self._common_path(one.scope, other.scope) is not None


def _conflict_warning(repetition: _Repetition) -> Diagnostic:
    earlier = repetition.earlier.location
    message = f"this says the opposite of {earlier.path}, and both apply to the same files"
    fix = "Remove one, narrow a scope, or state the exception with `overrides`."
    return warning(repetition.code, repetition.later.location, message, fix, earlier)


def _duplicate_warning(repetition: _Repetition, more: int) -> Diagnostic:
    earlier = repetition.earlier.location
    message = f"this repeats {earlier.path}"
    if more == 1:
        message += ", as does one more sentence"
    elif more > 1:
        message += f", as do {more} more sentences"
    fix = "Keep it in the one that applies more widely."
    one, other = repetition.earlier.subject, repetition.later.subject
    if one.owner != other.owner and not (one.document or other.document):
        fix = "These are different agents' files. `instructc init` keeps one copy for all."
    return warning(repetition.code, repetition.later.location, message, fix, earlier)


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


def _signatures(words: tuple[str, ...]) -> Iterator[_Signature]:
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
            is_negative = _is_negative(text)
            words = _meaningful_words(text)
            # Under "Don't", a plain order is an example of a fault.
            is_order = is_negative or not is_under_negative
            if is_order and len(words) >= _SHORTEST_CONFLICT:
                start = found.end() - len(found[0].lstrip())
                yield _Sentence(subject, line + paragraph.count("\n", 0, start), section, words, is_negative)


def _is_negative(sentence: str) -> bool:
    without_code = re.sub(r"`[^`]*`", "", sentence)
    return bool(_NEGATIVE.search(without_code)) or "\u274c" in sentence


def _meaningful_words(sentence: str) -> tuple[str, ...]:
    words = re.findall(r"`[^`]*`|\w+", sentence.lower())
    return tuple(_stem(word) for word in words if not _FILLER.fullmatch(word))


@cache
def _stem(word: str) -> str:
    if not word.isalpha():
        return word
    return re.sub(r"(?<=\w\w)(ing|es|e|s)$", "", word)
