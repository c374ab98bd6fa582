"""What `lint` prints for the bad example of each of its codes."""

from pathlib import Path
from tempfile import TemporaryDirectory

from click.testing import CliRunner

from instructc.compiler.cli.group import main
from instructc.compiler.lint.checks import OPT_IN
from instructc.schemas.catalogue.codes import codes, of_file


def snapshots() -> dict[str, str]:
    """The content of each file in tests/snapshots."""
    with_example = [code.name for code in of_file("lint.txt").values() if code.bad]
    return {f"tests/snapshots/{code}.txt": _output_for(code) for code in with_example}


def _output_for(code: str) -> str:
    with TemporaryDirectory() as folder:
        root = Path(folder, "repo")
        for path, text in codes()[code].bad.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(text.replace("{U+200B}", "\u200b").encode())
        flags = ["--all"] if code in OPT_IN else []
        runner = CliRunner(env={"GIT_CEILING_DIRECTORIES": folder})
        return runner.invoke(main, ["-C", str(root), "lint", *flags], catch_exceptions=False).output
