"""From found files to new documents, with proof that no line is lost. `init` and `absorb` share it."""

from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping, Sequence

from instructc.compiler.adopt.text.drafts import Drafter
from instructc.compiler.adopt.text.merging import merge
from instructc.compiler.adopt.text.reading import Original, OriginalReader
from instructc.compiler.adopt.text.references import imports_in
from instructc.compiler.edit.changeset import Preview
from instructc.compiler.edit.names import Names
from instructc.compiler.source.finding import Found
from instructc.compiler.source.lines import words_of
from instructc.compiler.workspace.ownership.markers import Marker
from instructc.schemas.diagnostic import Diagnostic, InputError, Location, error, info
from instructc.schemas.document import Document
from instructc.schemas.output import text_of
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.targets.shared.rule_header import read_header

_ORDERS_BEFORE = 1010
"""Room for a hundred sections ahead of a document."""
_CLAIM_TO_LEAD = {"rulesync": 0, "ruler": 0, "entry": 1, "launch": 2, "rule": 2}


class Adoption:
    """The originals, read and merged, and the drafts that they become."""

    def __init__(
        self,
        tree: Tree,
        everything: Sequence[Found],
        documents: Sequence[Document],
        agents: Collection[str],
        faults: list[Diagnostic],
        *,
        audiences: Callable[[Sequence[Original]], None] | None = None,
        in_place: Container[str] = (),
        may_set_title: bool = False,
    ) -> None:
        """`audiences` may set the `agents` of the originals. The text of a file `in_place` stays first."""
        self._tree = tree
        self._faults = faults
        self.names = Names(tree)
        self.originals = list(self._read(everything))
        first = {each.folder for each in everything if each.path in in_place and each.kind == "entry"}
        self._assign_readers(agents, {each.scope.folder for each in documents if not each.is_record} - first)
        if audiences:
            audiences(self.originals)
        merge(self.originals, documents, faults)
        self.written = {each.found.path: each.written for each in self.originals}
        own_files = {found.path for found in everything}
        for each in self.originals:
            if each.text and each.real not in own_files:
                message = f"{each.found.path} led to {each.real}, which stays; agents now get a copy of it"
                faults.append(info("kept-in-place", Location(each.found.path), message))
        orders = {each.scope.folder: each.meta.order for each in documents if each.scope.folder is not None}
        for document in documents:
            if (folder := document.scope.folder) in first:
                orders[folder] = min(orders[folder], document.meta.order - _ORDERS_BEFORE)
        drafter = Drafter(self.names, orders, may_set_title=may_set_title)
        self.drafts = drafter.drafts_of(self.originals)
        self.title = drafter.title

    def _read(self, everything: Sequence[Found]) -> Iterator[Original]:
        reader = OriginalReader(self._tree, everything, self._faults)
        for found in everything:
            if reason := _why_left_alone(self._tree, found):
                message = f"{found.path} is left alone, since {reason}"
                self._faults.append(info("kept-in-place", Location(found.path), message))
                continue
            try:
                original = reader.read(found)
            except InputError as fault:
                self._faults.append(fault.diagnostic)
                continue
            if found.is_hidden and original.text:
                message = f"git ignores {found.path}, so it may be personal, and an output needs its place"
                fix = "To keep it private, rename it to `*.local.md`. To share it, stop ignoring it."
                self._faults.append(error("ignored-source", Location(found.path), message, fix))
            yield original

    def _assign_readers(self, agents: Collection[str], led: set[str | None]) -> None:
        """Picks the original that leads each folder. Another agent's entry beside it stays that agent's."""
        for original in sorted(self.originals, key=lambda each: _CLAIM_TO_LEAD[each.found.kind]):
            found = original.found
            can_lead = found.kind in ("entry", "launch") or _is_root_source(self._tree, found)
            is_own_entry = found.kind in ("entry", "launch") and found.agent
            is_private_output = original.is_generated and found.name == f"{found.agent}-only"
            if can_lead and original.text and found.folder not in led and not original.agents:
                original.is_primary = True
                led.add(found.folder)
            elif is_own_entry or is_private_output:
                original.agents = (found.agent,)
            if not set(original.agents).intersection(agents):
                original.agents = ()

    @property
    def taken(self) -> dict[str, Sequence[Marker]]:
        """The files to replace or remove. A link's blocks stay with the first file that had them."""
        with_text = {each.found.folder for each in self.originals if each.text or words_of(each.written)}
        taken: dict[str, Sequence[Marker]] = {}
        keepers: dict[str | None, str] = {}
        for original in self.originals:
            found = original.found
            # A nested AGENTS.md with no text for us stays, and so do the stubs that import it.
            has_shared_file = found.folder and self._tree.kind(paths.child(found.folder, paths.AGENTS_MD))
            stays = has_shared_file and found.kind == "entry" and found.folder not in with_text
            if not (stays or found.is_other_source) and self._tree.kind(found.path):
                keeps_the_blocks = keepers.setdefault(original.real, found.path) == found.path
                taken[found.path] = original.markers if keeps_the_blocks else ()
        return taken

    def moved(self, preview: Preview) -> dict[str, str]:
        """For each file that is gone, where its text is."""
        first = {draft.origin: draft.path for draft in reversed(self.drafts)}
        gone = (o.found for o in self.originals if preview.changes.edits.get(o.found.path, "") is None)
        return {found.path: first.get(found.path, paths.AGENTS_MD) for found in gone}


def _why_left_alone(tree: Tree, found: Found) -> str:
    if found.is_for_review(tree):
        return "it is for code review only"
    imports = imports_in(tree, found.path, tree.read_leniently(found.path))
    if found.kind == "rule" and any(each.is_personal for each in imports):  # Only an entry can keep those.
        return "it imports a personal file"
    return ""


def _is_root_source(tree: Tree, found: Found) -> bool:
    if not found.is_other_source:
        return False
    is_marked = read_header(tree.read_leniently(found.path)).word("root") == "true"
    return is_marked or found.name in ("AGENTS", "instructions")


def lost_lines(preview: Preview, written: Mapping[str, str]) -> Iterator[Diagnostic]:
    """Checked on the documents as they will be read back, not on what we meant to write."""
    plan = preview.compiled.plan
    if plan is None:
        return
    project = plan.project
    texts: Iterable[str] = (
        *(instruction.document.body.text for instruction in (*project.instructions, *project.skills)),
        *(file.text for file in project.source.imports.files.values()),
        *(text_of(preview.compiled.outputs[file.outline.path]) for file in plan.shared),
    )
    kept = [words_of(line) for text in texts for line in text.split("\n")]
    lines, joined = set(kept), " ".join(filter(None, kept))
    for path, text in written.items():
        for line in text.split("\n"):
            if (wording := words_of(line)) not in lines and wording not in joined:
                saved = preview.changes.tree.read_leniently(path)
                at = Location(path, saved.count("\n", 0, max(0, saved.find(line))) + 1)
                fix = "Move this file's text into .instructions/ by hand, then run the command again."
                yield error("line-lost", at, "this line would be in no document, so nothing is changed", fix)
                break
