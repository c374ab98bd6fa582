"""The recipes of justfiles."""

import re
from collections.abc import Iterator

from instructc.compiler.lint.commands.calls import NAME, Call, is_prose, split_options
from instructc.compiler.lint.commands.runner import Missing, Runner
from instructc.compiler.lint.subjects import Subject
from instructc.schemas.repo import paths

_RECIPE = re.compile(r"(?m)^@?([A-Za-z_][\w-]*+)[^:\n]*+(?::(?!=)|(?<=\\)$)")
_ALIAS = re.compile(r"(?m)^alias[ \t]++([\w-]++)")
_IMPORT = re.compile(r"""(?m)^import\??[ \t]++['"]([^'"\n]++)""")
_MODULE = re.compile(r"""(?m)^mod\??[ \t]++([\w-]++)(?:[ \t]++['"]([^'"\n]++))?""")


class Just(Runner):
    file_names = ("justfile", "Justfile", ".justfile", "JUSTFILE")
    noun = "recipe"

    def missing(self, subject: Subject, call: Call) -> Iterator[Missing]:
        """Only the first recipe is judged: the words after it may be its arguments."""
        _, words = split_options(call.arguments, ())
        words = [word for word in words if "=" not in word]
        if call.arguments[0].startswith("-") or not words or any(map(is_prose, words[:2])):
            return
        name = words[0]
        files = self._files_for(subject, call)
        known = self._names(files)
        if not known or not NAME.fullmatch(name) or re.search("[./]", name):
            return
        is_module = any(each.startswith(f"{name}::") for each in known)
        if is_module and words[1:] and NAME.fullmatch(words[1]):
            name = f"{name}::{words[1]}"
        module, *rest = name.split("::")
        if "::".join([module, *rest[:1]]) not in known and f"{module}::*" not in known:
            yield Missing(name, files, known)

    def _read_names(self, path: str) -> set[str] | None:
        """With aliases and modules, and `module::recipe` for one level."""
        texts = self._with_imports(path)
        if texts is None:
            return None
        names = _own_names(texts)
        for file, text in texts.items():
            for module, place in _MODULE.findall(text):
                names.update(f"{module}::{name}" for name in self._module_names(file, module, place))
        return names

    def _module_names(self, file: str, module: str, place: str) -> set[str]:
        start = paths.join(paths.parent(file), place or module)
        for path in (start, f"{start}.just", *(f"{start}/{name}" for name in ("mod.just", *self.file_names))):
            if self._tree.file(path):
                return _own_names(self._with_imports(path) or {}) or {"*"}
        return {"*"}

    def _with_imports(self, path: str) -> dict[str, str] | None:
        """None if a file that it imports is not here."""
        texts: dict[str, str] = {}
        pending = [path]
        while pending:
            file = self._tree.file(pending.pop())
            if file is None:
                return None
            if file not in texts:
                texts[file] = self._tree.read_leniently(file)
                pending += (paths.join(paths.parent(file), name) for name in _IMPORT.findall(texts[file]))
        return texts


def _own_names(texts: dict[str, str]) -> set[str]:
    text = "\n".join(texts.values())
    return {*_RECIPE.findall(text), *_ALIAS.findall(text), *(name for name, _ in _MODULE.findall(text))}
