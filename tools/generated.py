"""Writes the files of this project that are made from its code. `make generated` runs it."""

from pathlib import Path

from instructc.schemas.catalogue.codes import of_file
from tools.json_schema import schemas
from tools.lint_snapshots import snapshots


def codes_page() -> str:
    """The page of the docs that lists the codes."""

    def table(name: str) -> str:
        rows = [f"| `{code.name}` | {code.summary} |\n" for code in of_file(name).values()]
        return "| Code | Meaning |\n|---|---|\n" + "".join(rows)

    return (
        "# Codes\n\n<!-- Written by `make generated` from schemas/catalogue. -->\n\n"
        "`instructc help CODE` explains one. `lint: {ignore: [CODE]}`, in `config.yaml` or in a document,\n"
        "silences any that is no error.\n\n"
        f"## Of lint\n\n{table('lint.txt')}\n## Of the other commands\n\n{table('commands.txt')}"
    )


def files() -> dict[str, str]:
    return {"docs/codes.md": codes_page()} | {f"schemas/{name}": text for name, text in schemas().items()}


if __name__ == "__main__":
    for path, text in (files() | snapshots()).items():
        Path(path).write_text(text, "utf-8", newline="\n")
