"""Compile one source tree into the instruction files of every coding agent.

The names in `__all__` are the public API (docs/api.md). Every submodule is internal.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike

from instructc.schemas.diagnostic import Diagnostic

__version__ = "0.1.0"
__all__ = ["Diagnostic", "Result", "__version__", "compile_tree"]


@dataclass(frozen=True, kw_only=True)
class Result:
    """What a source tree compiles to. Paths start at the repository root and use `/`."""

    outputs: Mapping[str, str]
    """Path to text. Empty when there is an error."""
    symlinks: Mapping[str, str]
    """Path to link target, for the outputs that are symbolic links."""
    diagnostics: tuple[Diagnostic, ...]

    @property
    def ok(self) -> bool:
        """Whether the tree compiled without an error."""
        return not any(diagnostic.is_error for diagnostic in self.diagnostics)


def compile_tree(root: str | PathLike[str]) -> Result:
    """Compile `root/.instructions`. Nothing is written, and bad input raises nothing."""
    # Deferred, so that `instructc --version` loads no heavy library.
    from instructc.compiler.disk.tree import DiskTree
    from instructc.compiler.pipeline import compile_source

    compiled = compile_source(DiskTree(root))
    return Result(
        outputs={path: out.text for path, out in compiled.outputs.items() if not out.link},
        symlinks={path: out.link for path, out in compiled.outputs.items() if out.link},
        diagnostics=tuple(compiled.diagnostics),
    )
