"""Collects what the hand edits of outputs mean for the source tree."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import unified_diff
from itertools import pairwise
from typing import Any

from instructc.compiler import editing, prose
from instructc.compiler.absorb.bodies import NotInSource, source_edits
from instructc.compiler.absorb.changes import attribute
from instructc.compiler.disk import markers
from instructc.compiler.disk.alignment import Stretch, align
from instructc.compiler.disk.lock import Mark, digest, solid_lines
from instructc.compiler.disk.markers import Marker
from instructc.compiler.disk.survey import Survey
from instructc.compiler.onboard.drafts import Draft, Names
from instructc.compiler.onboard.finding import Found
from instructc.compiler.onboard.reach import Reach, Reaches, whole
from instructc.compiler.render.links import rebase_all
from instructc.schemas import paths
from instructc.schemas.diagnostic import Diagnostic, Location, error, info
from instructc.schemas.document import Document
from instructc.schemas.markdown import Edit, Markdown, apply_edits, trim
from instructc.schemas.output import Block
from instructc.schemas.tree import Content, Tree

_BY_HAND = "Make the change in the source by hand. Then `instructc build --force` saves a copy of the output."


class Edits:
    def __init__(self, tree: Tree, found: Survey, names: Names, faults: list[Diagnostic]) -> None:
        assert found.compiled.layout
        self.taken: dict[str, Sequence[Marker]] = {}
        self.written: dict[str, str] = {}
        """The lines that people added to each output."""
        self._tree = tree
        self._found = found
        self._source = found.compiled.layout.source
        self._names = names
        self._faults = faults
        self._bodies: dict[Document, dict[Edit, str]] = {}
        self._keys: dict[str, dict[str, Any]] = {}
        self._drafts: list[Draft] = []

    def take(self, path: str) -> None:
        output = self._found.compiled.outputs.get(path)
        parted = markers.part(self._tree.read_source(path), set(solid_lines(output.text if output else "")))
        self.taken[path], self.written[path] = parted.markers, ""
        stretches = align(self._found.lock.records[path][-1], parted.own)
        blocks = list(self._as_built(path, stretches, output.blocks if output else ()))
        previous = None
        for block, text in attribute(blocks, parted.own):
            if block is None:
                self._new_text(path, text, previous)
                continue
            previous = self._source.ids.exact.get(block.id) if block.role in ("body", "note") else previous
            if solid_lines(text) != solid_lines(block.text):
                self._edited(path, block, text)

    def _as_built(self, path: str, stretches: Sequence[Stretch], fresh: Sequence[Block]) -> Iterator[Block]:
        """The blocks of the last build. The lock has only hashes, so edited ones come from a fresh one."""
        by_hash = {digest(solid_lines(block.text)): block for block in fresh}
        bodies = {block.id: block for block in fresh if block.role == "body"}
        for stretch in stretches:
            for mark in stretch.marks:
                if mark.role == "link":
                    continue
                if not stretch.is_edited or mark.hash in by_hash:
                    yield Block(
                        mark.role, mark.id, by_hash[mark.hash].text if stretch.is_edited else stretch.text
                    )
                elif mark.id in bodies and bodies[mark.id].text in stretch.text:
                    yield bodies[mark.id]  # Both sides made the same change.
                elif stretch.text:
                    self._both_changed(path, mark, stretch.text, bodies.get(mark.id))

    def _both_changed(self, path: str, mark: Mark, text: str, fresh: Block | None) -> None:
        document = self._source.ids.exact.get(mark.id)
        why = f"{document.path if document else 'the source'} has changed too since the last build"
        self._refuse(path, why, fresh.text if fresh else "", text, document)

    def _refuse(self, path: str, why: str, ours: str, theirs: str, document: Document | None) -> None:
        diff = unified_diff(ours.splitlines(), theirs.splitlines(), "source", path, lineterm="")
        saved = self._tree.read_leniently(path)
        first = next((line for line in solid_lines(theirs) if line not in ours), "")
        at = Location(path, saved.count("\n", 0, max(0, saved.find(first))) + 1)
        message = f"the edit of {path} (+) cannot replace the source's text (-): {why}"
        fault = error("absorb-conflict", at, message, _BY_HAND, *([document.at()] if document else []))
        self._faults.append(replace(fault, diff="".join(f"{line}\n" for line in diff)))

    def _edited(self, path: str, block: Block, text: str) -> None:
        document = self._source.ids.exact.get(block.id)
        if block.role == "body" and document:
            self._edited_body(path, document, block.text, text)
        elif set(solid_lines(text)) <= set(solid_lines(block.text)) and not block.text.startswith("---\n"):
            message = f"instructc writes `{block.text.strip().splitlines()[0][:60]}` itself, so it comes back"
            self._faults.append(info("restored-text", Location(path), message))
        elif not self._edited_setting(path, block, text, document):
            self._refuse(path, "instructc words that line itself", block.text, text, document)

    def _edited_body(self, path: str, document: Document, rendered: str, text: str) -> None:
        output = self._found.compiled.outputs.get(path)
        fresh = [
            solid_lines(block.text) for block in (output.blocks if output else ()) if block.id == document.id
        ]
        if solid_lines(rendered) not in fresh:
            return self._refuse(path, f"{document.path} has changed too", document.body.text, text, document)
        if document.meta.template:
            return self._refuse(path, f"{document.path} is a template", document.body.text, text, document)
        try:
            edits = list(source_edits(document, rendered, text, paths.parent(path)))
        except NotInSource:
            return self._refuse(path, f"{document.path} imports those lines", rendered, text, document)
        self._bodies.setdefault(document, {}).update(dict.fromkeys(edits, path))
        self.written[path] += "".join(edit.text for edit in edits)
        return None

    def _edited_setting(self, path: str, block: Block, text: str, document: Document | None) -> bool:
        """A summary, the title or a scope."""
        start = block.text.removesuffix(f"{document.summary}\n") if document else block.text
        sheet = self._found.compiled.sheets.get(path)
        if document and start != block.text and text.startswith(start) and self._is_own(document):
            self._keys.setdefault(document.path, {})["summary"] = text.removeprefix(start).strip()
        elif (
            path == paths.AGENTS_MD
            and block.text.startswith("# ")
            and text.startswith("# ")
            and text.count("\n") == 1
        ):
            self._keys[paths.CONFIG] = {"title": text[2:].strip()}
        elif block.text.startswith("---\n") and sheet and sheet.agent and len(sheet.bodies) == 1:
            reach = Reaches(self._tree, self._faults).of_rule(
                Found(path, "rule", "", sheet.agent.name), f"{text}x"
            )
            document = sheet.bodies[0].document
            unsaid = [
                p
                for p in document.meta.scope or ()
                if p[0] == "!" and "!" not in block.text and reach.patterns
            ]
            keys = {"scope": [*reach.patterns, *unsaid] or None, "when": reach.when or None}
            self._keys.setdefault(document.path, {}).update(
                keys | ({"summary": reach.summary} if reach.summary else {})
            )
        else:
            return False
        return True

    def _is_own(self, document: Document) -> bool:
        return paths.within(document.path, paths.SOURCE)

    def _new_text(self, path: str, text: str, previous: Document | None) -> None:
        self.written[path] += text
        body = rebase_all(text, paths.parent(path), "")
        reach, agents = self._reach_of(path, previous)
        scope = reach.scope
        for known in self._source.documents:  # As after a run that was interrupted.
            if known.scope == scope and prose.words(known.body.text) == prose.words(body):
                return
        markdown = Markdown(body)
        name = prose.slug(markdown.headings[0].text if markdown.headings else body[:200])
        is_guide = previous is not None and previous.type == "guide"
        id = self._names.free("guides" if is_guide else "rules", scope.folder or "", name)
        keys = {"scope": list(reach.patterns), "when": reach.when, "agents": agents}
        self._drafts.append(Draft(id, keys | {"order": previous.meta.order + 1 if previous else 0}, body))

    def _reach_of(self, path: str, previous: Document | None) -> tuple[Reach, list[str]]:
        sheet = self._found.compiled.sheets.get(path)
        if paths.name(path) == paths.AGENTS_MD:
            return whole(paths.parent(path)), []
        if sheet and sheet.agent and (sheet.trigger is None or sheet.trigger.is_always):
            folder = paths.parent(path) if paths.name(path) in sheet.agent.entry_names else ""
            is_copy = sheet.entry and sheet.entry.copies_root
            return whole("" if folder.startswith(".") else folder), [] if is_copy else [sheet.agent.name]
        beside = previous or (sheet.bodies[0].document if sheet and sheet.bodies else None)
        if beside is None:
            return Reach(), []
        return Reach(beside.meta.scope or (), beside.meta.when or ""), list(beside.meta.agents or ())

    def sources(self) -> dict[str, Content]:
        """The new text of each source file. Raises InputError."""
        texts = {}
        for document, edits in self._bodies.items():
            for one, other in pairwise(sorted(edits)):
                if other.start < one.end or one[:2] == other[:2]:
                    self._refuse(
                        edits[other], f"{edits[one]} has another edit there", one.text, other.text, document
                    )
            if body := trim(apply_edits(document.body.text, edits)):
                texts[document.path] = editing.with_body(self._tree.read_source(document.path), body)
            else:
                self._keys.setdefault(document.path, {})["status"] = "deprecated"
        for path, keys in self._keys.items():
            text, change = texts.get(path) or self._tree.read_leniently(path), editing.setting(keys)
            is_config = path == paths.CONFIG
            texts[path] = (
                editing.edit_yaml(text, change, Location(path))
                if is_config
                else editing.edit_front_matter(text, change, path)
            )
        real = {self._tree.file(path) or path: text for path, text in texts.items()}
        saved: dict[str, Content] = {
            path: editing.as_saved(self._tree, path, text) for path, text in real.items()
        }
        return saved | {draft.path: draft.text({}) for draft in self._drafts}
