"""Words an outcome of `--global`: with the places that files have in the home, and the flag in commands."""

import re
from dataclasses import replace

from instructc.compiler.workspace.home.places import HomeWorkspace
from instructc.schemas.diagnostic import Diagnostic
from instructc.schemas.outcome import Outcome

_PATH = re.compile(r"(?<![\w./~-])(?:\.|opencode\.)\w(?:[\w./-]*\w)?")
_COMMAND = re.compile(r"`instructc (init|build|check|absorb|pack \w+)")
_ONLY_IN_A_REPOSITORY = {
    ", and commit the result": "",
    "Restore the lock from git, or: ": "",
    ", or run `instructc slim`": "",
    "`instructc slim` drops repeats.": "Remove the repeats from the source.",
    "`instructc explain`": "In a repository, `instructc explain --user`",
    "this repository names": "your config.yaml names",
}


def in_persons_terms(home: HomeWorkspace, outcome: Outcome) -> Outcome:
    return replace(
        outcome,
        diagnostics=[_diagnostic(home, each) for each in outcome.diagnostics],
        changes=[each._replace(path=home.shown(each.path)) for each in outcome.changes],
        budgets=[each._replace(subject=_reworded(home, each.subject)) for each in outcome.budgets],
    )


def _reworded(home: HomeWorkspace, text: str) -> str:
    for old, new in _ONLY_IN_A_REPOSITORY.items():
        text = text.replace(old, new)
    return _PATH.sub(lambda found: home.shown(found[0]), _COMMAND.sub(r"\g<0> --global", text))


def _diagnostic(home: HomeWorkspace, diagnostic: Diagnostic) -> Diagnostic:
    return replace(
        diagnostic,
        path=home.shown(diagnostic.path),
        message=_reworded(home, diagnostic.message),
        fix=_reworded(home, diagnostic.fix),
        related=tuple(at._replace(path=home.shown(at.path)) for at in diagnostic.related),
    )
