"""Runs the hook without instructc: the build commits this file as hook.main, beside hook.code.

hook.code holds the modules of `instructc guard`, each below a line with its name.
"""

import gc
import marshal
import os
import sys
from _frozen_importlib import ModuleSpec  # `importlib` is slow to import.

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

_HEADING = b"\n# ==> "
_STATE = b"instructc.compiler.hook.folder"
_LAZY_ANNOTATIONS = 0x1000000
"""The flag of `from __future__ import annotations`, with which Python 3.9 reads newer annotations."""


class _Importer:
    def __init__(self, modules: "dict[str, bytes]") -> None:
        self._modules = modules

    def find_spec(self, name: str, *_: object) -> "ModuleSpec | None":
        if name.partition(".")[0] != "instructc":
            return None
        return ModuleSpec(name, self, is_package=name not in self._modules)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: "ModuleType") -> None:
        if module.__name__ in self._modules:
            exec(marshal.loads(self._modules[module.__name__]), vars(module))


def _sources(code: bytes) -> "dict[str, str]":
    *sections, end = (section.partition(b"\n") for section in code.split(_HEADING)[1:])
    if end[0].strip() != b"end":
        raise ValueError("hook.code is cut short")
    return {name.decode().strip(): source.decode() for name, _, source in sections}


def _compiled(code: bytes) -> "dict[str, bytes]":
    sources = _sources(code).items()
    return {name: marshal.dumps(compile(text, name, "exec", _LAZY_ANNOTATIONS)) for name, text in sources}


def _modules(code: bytes) -> "dict[str, bytes]":
    """The compiled modules. They are kept for the next call, in the hook's private folder."""
    start = code.index(_HEADING + _STATE)
    state: dict = {}  # type: ignore[type-arg]
    exec(code[start : code.index(_HEADING, start + 1)], state)
    try:
        cache = os.path.join(state["state_folder"](), f"code-{sys.hexversion}-{len(code)}")
    except OSError:
        return _compiled(code)
    try:
        with open(cache, "rb") as file:
            cached_code, modules = marshal.loads(file.read())
        if cached_code == code:
            return dict(modules)
    except (OSError, EOFError, ValueError, TypeError):
        pass  # It is missing, or another call is writing it.
    modules = _compiled(code)
    try:
        with open(cache, "wb") as written:
            written.write(marshal.dumps((code, modules)))
    except OSError:
        pass  # The next call compiles them again.
    return dict(modules)


def main() -> None:
    """Status 1 says that this Python cannot run the hook, and has not read its input."""
    gc.disable()
    try:
        if sys.hexversion < 0x03090000:
            raise ValueError("it needs Python 3.9")
        with open(os.path.join(os.path.dirname(__file__), "hook.code"), "rb") as file:
            sys.meta_path.insert(0, _Importer(_modules(file.read())))
        from instructc.compiler.hook.entry import hook
    except Exception as fault:
        sys.exit(f"instructc guard: the hook cannot start, so the call passes: {fault!r:.300}")
    hook(agent=sys.argv[1])  # A refusal is in its reply, whatever the status.
    os._exit(0)  # It has flushed its output. An orderly exit takes a tenth of its time.


if __name__ == "__main__":
    main()
