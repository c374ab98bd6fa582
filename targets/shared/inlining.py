"""For agents that put an imported file's text in place of its `@path`, each time that they meet one."""

from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.text import Edit, apply_edits
from instructc.targets.loading import Load, Session
from instructc.targets.reader import Reader

_MOST_IMPORTS = 500
"""Files that import each other many times over would never finish."""


class InliningReader(Reader):
    """A subclass writes `mentions`. The defaults are those of Gemini CLI and its forks."""

    max_hops = 5

    def in_place_of(self, written: str, absolute: str, text: str) -> str:
        """What replaces the mention of a file with this text."""
        return f"<!-- Imported from: {written} -->\n{text}\n<!-- End of import from: {written} -->"

    def in_place_of_missing(self, written: str, absolute: str) -> str:
        return f"@{written}"

    def expand(self, tree: Tree, session: Session, load: Load) -> list[Load]:
        """The file with its imports in place, then each file that it imports."""
        imported: list[Load] = []

        def inline(importer: Load, chain: tuple[str | None, ...]) -> str:
            edits = []
            for start, written in self.mentions(importer.text):
                path, end = paths.join(paths.parent(importer.path), written), start + 1 + len(written)
                real, absolute = tree.file(path), f"{session.root}/{path}"
                if real is None:
                    edits.append(Edit(start, end, self.in_place_of_missing(written, absolute)))
                if real is None or real in chain or len(imported) >= _MOST_IMPORTS:
                    continue
                reason, text = f"imported by {importer.path}", tree.read_leniently(real)
                inner = Load(path, importer.arrives, reason, text, hop=len(chain), sent="")
                if inner.hop > self.max_hops:
                    reason = f"past hop {self.max_hops} of the imports"
                    imported.append(inner._replace(arrives="never", reason=reason, fault="import-too-deep"))
                else:
                    imported.append(inner)
                    text = inline(inner, (*chain, real))
                    edits.append(Edit(start, end, self.in_place_of(written, absolute, text)))
            return apply_edits(importer.text, edits)

        return [load._replace(sent=inline(load, (tree.file(load.path),))), *imported]
