"""Every diagnostic code, explained. `help`, the docs and the tests' fixtures all come from these files."""

import re
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

_ENTRY_START = r"(?m)^# (?=[a-z0-9-]+$)"
_EXAMPLE_START = r"(?m)^(?=(?:bad|good): .*\n)"
_START_OF_FILLED_LINE = r"(?m)^(?=.)"


class Code(NamedTuple):
    """A diagnostic code, with its explanation and an example."""

    name: str
    summary: str
    details: str
    bad: Mapping[str, str]
    good: Mapping[str, str]
    """Files by path. The good ones replace those bad ones that have their path."""

    def explained(self) -> str:
        """The text that `instructc help CODE` prints."""
        parts = [f"{self.name}: {self.summary}"]
        if self.details:
            parts.append(self.details)
        if self.bad:
            parts.append(f"Bad:\n{_listed(self.bad)}")
        if self.good:
            parts.append(f"Good:\n{_listed(self.good)}")
        return "\n\n".join(parts)


def _listed(files: Mapping[str, str]) -> str:
    listing = ""
    for path, text in files.items():
        indented = re.sub(_START_OF_FILLED_LINE, "    ", text)
        listing += f"  {path}:\n{indented}"
    return listing.rstrip()


@cache
def of_file(name: str) -> Mapping[str, Code]:
    """The codes that one file of the catalogue explains, by name."""
    _preamble, *entries = re.split(_ENTRY_START, catalogue_file(name))
    return {code.name: code for code in map(_parse_entry, entries)}


def _parse_entry(entry: str) -> Code:
    """Reads a name, a summary line, details, then files that each start with `bad: PATH` or `good: PATH`."""
    explanation, *examples = re.split(_EXAMPLE_START, entry)
    name, _, rest = explanation.strip().partition("\n")
    summary, _, details = rest.partition("\n")
    files: dict[str, dict[str, str]] = {"bad": {}, "good": {}}
    for example in examples:
        first_line, _, content = example.partition("\n")
        label, _, path = first_line.partition(": ")
        content = content.rstrip("\n")
        files[label][path] = f"{content}\n" if content.strip() else content
    return Code(name, summary, details.strip(), files["bad"], files["good"])


@cache
def codes() -> Mapping[str, Code]:
    """Every code, by name."""
    return {**of_file("lint.txt"), **of_file("commands.txt")}


def catalogue_file(name: str) -> str:
    from importlib import resources  # Deferred: slow to import.

    return resources.files(__package__).joinpath(name).read_text("utf-8")
