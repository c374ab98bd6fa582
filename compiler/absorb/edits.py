"""Collects what the hand edits of outputs mean for the source tree."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import unified_diff

from instructc.compiler import prose
from instructc.compiler.absorb.bodies import NotInSource, source_edits
from instructc.compiler.absorb.changes import Attributed, attribute
from instructc.compiler.absorb.pending import Pending
from instructc.compiler.disk import markers
from instructc.compiler.disk.alignment import Stretch, align
from instructc.compiler.disk.finding import Found
from instructc.compiler.disk.lock import Mark, digest, record_of, solid_lines
from instructc.compiler.disk.markers import Marker
from instructc.compiler.disk.survey import Survey
from instructc.compiler.onboard.drafts import Draft, Names
from instructc.compiler.onboard.reach import Reach, Reaches, whole
from instructc.compiler.render.links import rebase_all
from instructc.schemas import paths
from instructc.schemas.diagnostic import Diagnostic, Location, error, info
from instructc.schemas.document import Document
from instructc.schemas.markdown import Markdown
from instructc.schemas.output import Block, Output
from instructc.schemas.text import Edit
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
        self._pending = Pending()

    def take(self, path: str) -> None:
        output = self._found.compiled.outputs.get(path)
        if any(mark.role == "file" for mark in self._found.lock.records[path][-1]):
            return self._take_supporting_file(path, output)
        parted = markers.part(self._tree.read_source(path), set(solid_lines(output.text if output else "")))
        self.taken[path], self.written[path] = parted.markers, ""
        stretches = align(self._found.lock.records[path][-1], parted.own)
        blocks = list(self._as_built(path, stretches, output.blocks if output else ()))
        outcomes = self._with_moves(list(attribute(blocks, parted.own)))
        sequence: list[Document | Draft] = []
        bodies = [self._source.ids.exact.get(block.id) for block in blocks if block.role == "body"]
        for block, text in outcomes:
            if block is None:
                previous = next((each for each in reversed(sequence) if isinstance(each, Document)), None)
                sequence += self._new_text(path, text, previous, next(iter(bodies), None))
                continue
            if solid_lines(text) != solid_lines(block.text):
                self._edited(path, block, text)
            if block.role == "body" and text and block.id in self._source.ids.exact:
                sequence.append(self._source.ids.exact[block.id])
        if sequence != [each for each in bodies if each in sequence]:
            self._pending.keep_in_order(sequence)
        return None

    def _take_supporting_file(self, path: str, output: Output | None) -> None:
        _, _, name, inner = path.split("/", 3)
        skill = next((d for d in self._source.documents if d.skill and d.skill.name == name), None)
        new, source = self._tree.read_verbatim(path), f"{paths.parent(skill.path) if skill else ''}/{inner}"
        is_as_built = output and record_of(output) in self._found.lock.records[path]
        if is_as_built and self._pending.copies.setdefault(source, new) == new:
            self.taken[path] = ()
        else:
            texts = map(self._tree.read_leniently, (source, path))
            self._refuse(path, "its source or another copy has changed too", next(texts), next(texts), skill)

    def _with_moves(self, outcomes: list[Attributed]) -> list[Attributed]:
        """Text that is gone from one place and new in another has moved."""
        gone = {tuple(solid_lines(b.text)): b for b, text in outcomes if b and b.role == "body" and not text}
        moved = {
            text: gone[lines] for b, text in outcomes if not b and (lines := tuple(solid_lines(text))) in gone
        }
        kept = (outcome for outcome in outcomes if outcome.block not in moved.values())
        return [Attributed(block or moved.get(text), text) for block, text in kept]

    def _as_built(self, path: str, stretches: Sequence[Stretch], fresh: Sequence[Block]) -> Iterator[Block]:
        """The blocks of the last build. The lock has only hashes, so edited ones come from a fresh one."""
        by_hash = {digest(solid_lines(block.text)): block for block in fresh}
        bodies = {block.id: block for block in fresh if block.role == "body"}
        for stretch in stretches:
            for mark in stretch.marks:
                if mark.role == "link" or mark.role == "file" or mark.role == "setting":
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
        elif block.role == "body":
            self._refuse(path, f"{block.id} was removed or renamed since the last build", "", text, None)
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
        self._pending.bodies[document].update(dict.fromkeys(edits, path))
        self.written[path] += "".join(edit.text for edit in edits)
        return None

    def _edited_setting(self, path: str, block: Block, text: str, document: Document | None) -> bool:
        """A summary, a title or a scope."""
        keys, sheet = self._pending.keys, self._found.compiled.sheets.get(path)
        document = document if document and paths.within(document.path, paths.SOURCE) else None
        start = block.text.removesuffix(f"{document.summary}\n") if document else block.text
        heading = block.text.startswith("#") and re.fullmatch(r"#+ (.+)\n", text)
        if document and start != block.text and text.startswith(start):
            keys[document.path]["summary"] = text.removeprefix(start).strip()
        elif heading and (document or (path == paths.AGENTS_MD and block.text.startswith("# "))):
            keys[document.path if document else paths.CONFIG]["title"] = heading[1].strip()
        elif block.text.startswith("---\n") and sheet and sheet.agent and len(sheet.bodies) == 1:
            found, document = Found(path, "rule", "", sheet.agent.name), sheet.bodies[0].document
            reach = Reaches(self._tree, self._faults).of_rule(found, f"{text}x")
            # A header that could not state the exclusions does not take them back.
            unsaid = [p for p in document.meta.scope or () if p[0] == "!" and "!" not in block.text]
            keys[document.path] |= {
                "scope": [*reach.patterns, *unsaid] if reach.patterns else None,
                "when": reach.when or None,
            }
            keys[document.path] |= {"summary": reach.summary} if reach.summary else {}
        else:
            return False
        return True

    def _new_text(
        self, path: str, text: str, previous: Document | None, first: Document | None
    ) -> list[Draft]:
        self.written[path] += text
        body = Markdown(rebase_all(text, paths.parent(path), ""))
        reach, agents = self._reach_of(path, previous)
        wording = prose.words(body.text)
        # After a run that was interrupted, the source has it already.
        if any(
            d.scope == reach.scope and prose.words(d.body.text) == wording for d in self._source.documents
        ):
            return []
        host = previous or first
        if (
            host
            and not host.meta.template
            and (host.skill or (not body.starts_with_heading and host.scope == reach.scope))
        ):
            self._add_to(host, body.text, path, at_start=previous is None)
            return []
        name = prose.slug(body.headings[0].text if body.headings else body.text[:200])
        id = self._names.free(
            "guides" if host and host.type == "guide" else "rules", reach.scope.folder or "", name
        )
        self._pending.drafts.append(
            Draft(id, {"scope": list(reach.patterns), "when": reach.when, "agents": agents}, body.text)
        )
        return self._pending.drafts[-1:]

    def _add_to(self, host: Document, text: str, path: str, *, at_start: bool) -> None:
        text, end = rebase_all(text, "", paths.parent(host.path)), len(host.body.text)
        if text not in host.body.text:
            self._pending.bodies[host][
                Edit(0, 0, f"{text}\n") if at_start else Edit(end, end, f"\n{text}")
            ] = path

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
        for document, one, other in self._pending.clashes():
            made_in = self._pending.bodies[document]
            self._refuse(
                made_in[other], f"{made_in[one]} has another edit there", one.text, other.text, document
            )
        return self._pending.files(self._tree)
