"""Writes the files of this project that are made from its code. `make generated` runs it."""

from pathlib import Path

from instructc.schemas.catalogue.codes import as_markdown
from tools.json_schema import schemas
from tools.lint_snapshots import snapshots


def files() -> dict[str, str]:
    return {"docs/codes.md": as_markdown()} | {f"schemas/{name}": text for name, text in schemas().items()}


if __name__ == "__main__":
    for path, text in (files() | snapshots()).items():
        Path(path).write_text(text, "utf-8", newline="\n")
