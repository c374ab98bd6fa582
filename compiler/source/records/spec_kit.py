"""spec-kit: `specs/NNN-name/spec.md`, with a plan and tasks beside it."""

import re

from instructc.compiler.source.records.decisions import status_for, written_status
from instructc.compiler.source.records.features import Feature, progress, text_in
from instructc.compiler.source.records.statuses import read_status
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.inline import first_sentence

_TITLE = re.compile(r"(?im)^# +(?P<label>(?:feature )?spec(?:ification)?\b[ \d]*[:\u2014-] *)?(?P<title>.*)")
_REQUEST = re.compile(r'(?im)^\W*input\W*user description\W*?"?([^\s:"].{30,})')
_SHIPPED = re.compile(r"(?i)\W*(implemented|completed?|done|shipped|released|merged|ga)\b")


def is_home(tree: Tree, folder: str) -> bool:
    """Whether most of the folder's subfolders are features."""
    subfolders = [
        paths.child(folder, name) for name, kind in tree.entries(folder).items() if kind == "folder"
    ]
    return 2 * sum(is_feature(tree, each) for each in subfolders) > len(subfolders)


def is_feature(tree: Tree, folder: str) -> bool:
    names = {name.lower() for name in tree.entries(folder)}
    if "spec.md" not in names:
        return False
    if paths.name(folder)[:1].isdigit() or names & {"plan.md", "tasks.md"}:
        return True
    return "# feature specification" in text_in(tree, folder, "spec.md").lower()


def read(tree: Tree, folder: str) -> Feature:
    """Nothing advances the written status from Draft, so the tasks tell how far the work is."""
    text = text_in(tree, folder, "spec.md")
    written = written_status(text)
    said = status_for("spec", read_status(written).status or "proposed")
    status = progress(text_in(tree, folder, "tasks.md"))
    if said in ("deprecated", "superseded"):
        status = said
    elif _SHIPPED.match(written):
        status = "implemented"
    elif status == "draft":
        status = said
    title, request = _TITLE.search(text), _REQUEST.search(text)
    summary = first_sentence(request[1].rstrip('"')) if request else ""
    return Feature(
        ("spec.md", "plan.md", "tasks.md"), status, title["title"].strip() if title else "", summary
    )
