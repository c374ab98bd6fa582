"""Collects what the hand edits of outputs mean for the source tree."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from instructc.compiler.adopt.hand_edits import headers
from instructc.compiler.adopt.hand_edits.bodies import NotInSource, moved_back, prompt_edits, source_edits
from instructc.compiler.adopt.hand_edits.conflicts import blocks_as_built, conflict, safeguards
from instructc.compiler.adopt.hand_edits.passages import EditedOutput, follow_moves, resembles
from instructc.compiler.adopt.hand_edits.pending import Pending
from instructc.compiler.adopt.setup.prompt_files import comments_in
from instructc.compiler.adopt.text.drafts import Draft
from instructc.compiler.edit import prose
from instructc.compiler.edit.names import Names
from instructc.compiler.edit.sections import text_key
from instructc.compiler.render.links import rebase_all
from instructc.compiler.source.activation import Activation, whole
from instructc.compiler.source.finding import Found
from instructc.compiler.workspace.ownership import markers
from instructc.compiler.workspace.ownership.lock import digest, first_mismatch, record_of, solid_lines
from instructc.compiler.workspace.ownership.markers import Marker
from instructc.compiler.workspace.survey import Survey
from instructc.schemas.diagnostic import Diagnostic, Location, info, listing, warning
from instructc.schemas.document import Document
from instructc.schemas.output import Block, MarkdownOutput, Output, blocks_of, has_reworded_banner, text_of
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content, Tree
from instructc.schemas.syntax.markdown import Markdown
from instructc.schemas.syntax.text import split_front_matter
from instructc.targets.registry import is_entry_path, is_prompt_path
from instructc.targets.shared.rule_header import read_header


class _Audience(NamedTuple):
    """Where the text of an output applies, and who reads it."""

    activation: Activation
    agents: list[str]
    """Empty for all."""


class Edits:
    """Takes edited outputs one by one, then gives the source files that would build them."""

    def __init__(self, tree: Tree, found: Survey, names: Names, faults: list[Diagnostic]) -> None:
        assert found.compiled.project and found.compiled.plan
        self.taken: dict[str, Sequence[Marker]] = {}
        self.written: dict[str, str] = {}
        """The lines that people added to each output."""
        self._tree = tree
        self._survey = found
        self._source = found.compiled.project.source
        self._names = names
        self._faults = faults
        self._live = found.compiled.project.live
        self._outlines = {path: file.outline for path, file in found.compiled.plan.files.items()}
        self._prompts = {file.path: file for files in found.compiled.plan.prompts.values() for file in files}
        self._personal_roots = {agent.private_file for agent in self._source.agents if tree.home}
        """In a home, each agent's instructions. They stand for a repository's AGENTS.md."""
        self._pending = Pending()
        self._outputs: list[EditedOutput] = []
        self._additions: dict[str, str] = {}
        """Each new text, with the file that it is in."""
        self._destinations: dict[Document, _Audience] = {}
        """The audience of the output that each document was moved to."""

    def take(self, path: str) -> None:
        """Reads an edited output. Its meaning waits for `sources`, as text can move between outputs."""
        output = self._survey.compiled.outputs.get(path)
        if any(mark.role == "file" for mark in self._survey.lock.records[path][-1]):
            return self._take_supporting_file(path, output)
        saved = self._tree.read_source(path)
        if has_reworded_banner(saved):
            self._refuse(path, "instructc words the banner itself", text_of(output), saved, None)
        if is_prompt_path(path):
            return self._take_prompt(path, output, saved)
        file = markers.part(saved, set(solid_lines(text_of(output))))
        self.taken[path], self.written[path] = file.markers, ""
        text = file.own
        blocks = list(blocks_as_built(self._survey, path, text, self._faults))
        header = text.removesuffix(split_front_matter(text).body)
        if blocks and blocks[0].role == "frame" and blocks[0].text.startswith("---\n"):
            built = blocks.pop(0).text
            if headers.is_displaced(built, text):
                why = "its front matter does not start the file, or is not closed"
                return self._refuse(path, why, built, text, None)
            self._take_header_edit(path, built, header)
            text = text.removeprefix(header)
        elif read_header(text).keys and not (blocks and blocks[0].text.startswith("---")):
            self._refuse(path, "instructc writes no front matter in this file", "", header, None)
        self._outputs.append(EditedOutput(path, blocks, text))
        return None

    def _carry_back(self, output: EditedOutput) -> None:
        path, documents = output.path, self._source.ids.exact
        outcomes = list(output.attributed())
        with_text = {block.id for _, block, text in outcomes if block and block.role == "body" and text}
        staying = [documents[id] for id in output.body_ids if id in documents and id in with_text]
        sequence: list[Document | Draft] = []
        previous, first = None, next(iter(staying), None)
        for origin, block, text in outcomes:
            if block is None:
                self._additions[text] = path
                sequence += self._take_new_text(path, text, previous, first)
                continue
            if origin != path:
                text = moved_back(text, block.text, paths.parent(path), paths.parent(origin))
            if solid_lines(text) != solid_lines(block.text):
                self._take_block_edit(path, origin, block, text)
            if block.role == "body" and text and block.id in documents:
                if origin == path:
                    previous = documents[block.id]
                else:
                    self._take_move(documents[block.id], origin, path, previous)
                sequence.append(documents[block.id])
        if sequence != staying:
            self._pending.keep_in_order(sequence)

    def _take_move(self, document: Document, origin: str, path: str, previous: Document | None) -> None:
        """A document that was moved to another output takes that output's scope and readers."""
        activation, agents = destination = self._audience_of(path, previous)
        obstacle = self._obstacle_to_move(document, origin, path)
        if self._destinations.setdefault(document, destination) != destination:
            obstacle = "it was also moved to a file with another scope"
        if obstacle:
            why = f"{document.id} was moved here from {origin}, but {obstacle}"
            self._refuse(path, why, document.body.text, "", document)
            return
        keys: dict[str, Any] = {}
        if activation.scope != document.scope or activation.when != (document.meta.when or ""):
            keys |= {"scope": list(activation.patterns) or None, "when": activation.when or None}
        if agents != self._audience_of(origin, document).agents or (agents and not document.meta.agents):
            keys["agents"] = agents or None
        self._set_keys(path, document.path, keys)
        if document.meta.enforce and keys:
            message = f"{document.id} keeps its `enforce`, and takes the scope and readers of {path}"
            self._faults.append(warning("kept-in-place", document.at("enforce"), message, "Check its keys."))

    def _obstacle_to_move(self, document: Document, origin: str, path: str) -> str:
        """Why no change of the document's keys would move it; else empty."""
        if document.id not in self._live or not paths.within(document.path, paths.SOURCE):
            return "its source is not live, or not in the source tree"
        if self._live[document.id].required_by:
            return "it goes wherever the documents that require it do"
        for each in (origin, path):
            if each not in self._outlines:
                return f"{each} is a skill, a page or a part of a rule"
        return ""

    def _take_prompt(self, path: str, output: Output | None, saved: str) -> None:
        """Carries back the edit of a subagent or a command. Raises InputError if it cannot be parsed."""
        file = self._prompts.get(path)
        if file is None or not isinstance(output, MarkdownOutput):
            return self._refuse(path, "no document gives this text", text_of(output), saved, None)
        document = file.instruction.document
        built = solid_lines("".join(block.text for block in output.blocks))
        is_fresh = not all(first_mismatch(record, built) for record in self._survey.lock.records[path])
        old, new = (file.format.read(text, path, file.content.name) for text in (output.text, saved))
        try:
            body = prompt_edits(self._tree, file, output, old, new)
        except NotInSource:
            why = f"the edit is in text that follows that of {document.path}"
            return self._refuse(path, why, output.text, saved, document)
        if why := _why_read_only(document, is_fresh=is_fresh, in_body=bool(body)):
            return self._refuse(path, why, output.text, saved, document)
        self._set_keys(path, document.path, headers.prompt_keys(file, old, new))
        if (new.is_read_only, new.native) != (old.is_read_only, old.native):
            self._pending.set_native(document, file.readers[0], headers.native_keys(file, new))
        if body:
            self._pending.bodies[document].update(dict.fromkeys(body, path))
        comments = comments_in(saved, file.format.syntax)
        self._pending.comments[document.path] += (each for each in comments if f"{each}\n" not in output.text)
        self.taken[path], self.written[path] = (), ""
        return None

    def _take_supporting_file(self, path: str, output: Output | None) -> None:
        _, _, name, inner = path.split("/", 3)
        skill = next((d for d in self._source.documents if d.skill and d.skill.name == name), None)
        skill_folder = paths.parent(skill.path) if skill else ""
        source = f"{skill_folder}/{inner}"
        new = self._tree.read_verbatim(path)
        is_as_built = output and record_of(output) in self._survey.lock.records[path]
        ours, theirs = self._tree.read_leniently(source), self._tree.read_leniently(path)
        if skill and skill.pack:
            self._refuse(path, _why_read_only(skill), ours, theirs, skill)
        elif is_as_built and self._pending.copies.setdefault(source, new) == new:
            self.taken[path] = ()
        else:
            self._refuse(path, "its source or another copy has changed too", ours, theirs, skill)

    def _refuse(self, path: str, why: str, ours: str, theirs: str, document: Document | None) -> None:
        self._faults.append(conflict(self._source.tree, path, why, ours, theirs, document))

    def _set_keys(self, path: str, source: str, keys: Mapping[str, Any]) -> None:
        """Sets keys of a source file. Refuses a value that the edit of another output contradicts."""
        document = self._source.ids.by_path.get(source)
        why = document and _why_read_only(document)
        for key, value in keys.items():
            if why:
                self._refuse(path, why, "", f"{key}: {value}", document)
            elif (earlier := self._pending.keys[source].setdefault(key, value)) != value:
                clash = f"another edit gives {source} another `{key}`"
                self._refuse(path, clash, f"{key}: {earlier}", f"{key}: {value}", None)

    def _take_block_edit(self, path: str, origin: str, block: Block, text: str) -> None:
        """Carries back the edit of a block that was built into `origin`, and stands in `path` now."""
        document = self._source.ids.exact.get(block.id)
        if block.role == "body" and document:
            self._take_body_edit(path, origin, document, block.text, text)
        elif block.role == "body":
            self._refuse(path, f"{block.id} was removed or renamed since the last build", "", text, None)
        elif set(solid_lines(text)) <= set(solid_lines(block.text)):
            message = f"instructc writes `{block.text.strip().splitlines()[0][:60]}` itself, so it comes back"
            self._faults.append(info("restored-text", Location(path), message))
        elif not self._take_summary_or_title(path, block, text, document):
            self._refuse(path, "instructc words that line itself", block.text, text, document)

    def _take_body_edit(self, path: str, origin: str, document: Document, rendered: str, text: str) -> None:
        is_fresh = (origin, document.id, digest(solid_lines(rendered))) in self._fresh_bodies
        if why := _why_read_only(document, is_fresh=is_fresh, in_body=True):
            return self._refuse(path, why, document.body.text, text, document)
        if document.skill and "\\$" not in document.body.text:  # Then each such escape is the build's.
            rendered, text = rendered.replace("\\$", "$"), text.replace("\\$", "$")
        try:
            edits = list(source_edits(document, rendered, text, self._base_of_links(origin)))
        except NotInSource:
            return self._refuse(path, f"{document.path} imports those lines", rendered, text, document)
        self._pending.bodies[document].update(dict.fromkeys(edits, path))
        added = "".join(edit.text for edit in edits)
        self.written[path] += added
        self._additions[added.lstrip("#")] = path  # An edited heading starts no new section.
        if text and safeguards(document) and not resembles(rendered, text):
            message = f"most of the text of {document.id} is gone; its {safeguards(document)} still applies"
            self._faults.append(warning("kept-in-place", document.at(), message, "Check that they agree."))
        return None

    @cached_property
    def _fresh_bodies(self) -> set[tuple[str, str, str]]:
        """The path, the id and the hash of each body that a build would now write into the edited outputs."""
        outputs = self._survey.compiled.outputs
        blocks = ((path, block) for path in self.taken for block in blocks_of(outputs.get(path)))
        return {
            (path, each.id, digest(solid_lines(each.text))) for path, each in blocks if each.role == "body"
        }

    def _take_header_edit(self, path: str, built: str, edited: str) -> None:
        if solid_lines(edited) == solid_lines(built):
            return
        outline = self._outlines.get(path)
        if not (outline and outline.agent and len(outline.bodies) == 1):
            self._refuse(path, "instructc words this front matter itself", built, edited, None)
            return
        rule, document = Found(path, "rule", "", outline.agent.name), outline.bodies[0].document
        keys = headers.rule_keys(self._tree, rule, document, built, edited, self._faults)
        self._set_keys(path, document.path, keys)
        comments, unknown_keys = headers.additions(built, edited)
        if comments:
            self._pending.comments[document.path] += comments
        if unknown_keys:
            names = listing(f"`{key}`" for key in unknown_keys)
            message = f"{path} cannot carry {names}: the lines are kept as comments in {document.path}"
            fix = "Use a key of instructc there, or put them under `metadata`."
            self._faults.append(warning("unknown-key", Location(path), message, fix))

    def _take_summary_or_title(self, path: str, block: Block, text: str, document: Document | None) -> bool:
        """Carries back an edited summary or title. Returns whether the edit was one."""
        if document and not paths.within(document.path, paths.SOURCE):
            document = None
        if document:
            before_summary = block.text.removesuffix(f"{document.summary}\n")
            if before_summary != block.text and text.startswith(before_summary):
                self._set_keys(path, document.path, {"summary": text.removeprefix(before_summary).strip()})
                return True
        heading = re.fullmatch(r"#+ (.+)\n", text)
        if not (heading and block.text.startswith("#")):
            return False
        if document:
            titled = document.path
        elif path in (paths.AGENTS_MD, *self._personal_roots) and block.text.startswith("# "):
            titled = paths.CONFIG
        else:
            return False
        self._set_keys(path, titled, {"title": heading[1].strip()})
        return True

    def _take_new_text(
        self, path: str, text: str, previous: Document | None, first: Document | None
    ) -> list[Draft]:
        """Adds new text to the document beside it, or else drafts a document. Returns the draft, if any."""
        self.written[path] += text
        body = Markdown(rebase_all(text, self._base_of_links(path), ""))
        activation, agents = self._audience_of(path, previous)
        # The same section in each agent's copy of a rule, or in the source too, is one document.
        identity = activation.scope, tuple(agents), text_key(body.text)
        if self._known_texts.get(identity, path) != path:
            return []
        host = previous or first
        if host and host.pack and host.skill:
            self._refuse(path, _why_read_only(host), "", text, host)
            return []
        if host and _can_join(body, activation, host):
            self._pending.add_to(host, body.text, path, at_start=previous is None)
            return []
        self._known_texts[identity] = path
        name = prose.slug(body.headings[0].text if body.headings else body.text[:200])
        type_folder = "guides" if host and host.type == "guide" else "rules"
        id = self._names.free(type_folder, activation.scope.folder or "", name)
        keys = {"scope": list(activation.patterns), "when": activation.when, "agents": agents}
        draft = Draft(id, keys, body.text)
        self._pending.drafts.append(draft)
        return [draft]

    @cached_property
    def _known_texts(self) -> dict[object, str]:
        """By its scope, readers and wording, the file that each live or new document comes from."""
        found: dict[object, str] = {}
        for document in (each.document for each in self._live.values()):
            text = rebase_all(document.body.text, paths.parent(document.path), "")
            found[document.scope, document.meta.agents or (), text_key(text)] = document.path
        return found

    def _base_of_links(self, path: str) -> str:
        """Where an output's links start. Those of personal rules start at any repository's root."""
        return "" if self._personal_roots and path in self._outlines else paths.parent(path)

    def _audience_of(self, path: str, previous: Document | None) -> _Audience:
        """The audience of text that stands in an output, after the document `previous`."""
        if path in self._personal_roots:
            return _Audience(whole(""), [])
        outline = self._outlines.get(path)
        if outline and outline.agent is None:
            return _Audience(whole(outline.folder), [])
        if paths.name(path) == paths.AGENTS_MD:
            return _Audience(whole(paths.parent(path)), [])
        if outline and outline.agent and outline.loads_at_launch:
            folder = paths.parent(path)
            if not is_entry_path(path) or folder.startswith("."):
                folder = ""
            if outline.entry and (outline.entry.copies_root or not outline.bodies):  # It is only the entry.
                return _Audience(whole(folder), [])
            return _Audience(whole(folder), [outline.agent.name])
        if previous:
            meta = previous.meta
        elif outline and outline.bodies:
            meta = outline.bodies[0].document.meta
        else:
            return _Audience(Activation(), [])
        return _Audience(Activation(meta.scope or (), meta.when or ""), list(meta.agents or ()))

    def sources(self, adopted: Sequence[Draft] = ()) -> dict[str, Content]:
        """The new text of each source file. `adopted` are the new hand-written files. Raises InputError."""
        follow_moves(self._outputs)
        for output in self._outputs:
            self._carry_back(output)
        self._additions |= {f"# {draft.id}\n\n{draft.body}": draft.origin for draft in adopted}
        self._faults += self._pending.faults(self._source.tree, self._additions)
        return self._pending.files(self._tree)


def _why_read_only(document: Document, *, is_fresh: bool = True, in_body: bool = False) -> str:
    """Why its keys, or its body, cannot take an edit; else empty. A fresh one is as it was last built."""
    if not is_fresh:
        return f"{document.path} has changed too"
    if document.pack:
        return f"it belongs to the pack {document.pack}; change it there, or override it"
    if in_body:
        return f"{document.path} is a template" if document.meta.template else ""
    return f"it is a copy of {document.path}; change that file" if document.is_in_place else ""


def _can_join(text: Markdown, activation: Activation, host: Document) -> bool:
    """Whether new text becomes part of the document beside it."""
    if host.meta.template or host.pack:
        return False
    if host.skill:
        return True
    return not text.starts_with_heading and host.scope == activation.scope
