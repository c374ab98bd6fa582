"""Prints what `lint` finds in other repositories, with the lines, so that each finding can be labelled.

    python -m tools.lint_sample [--guides] [--all] FOLDER...

Instruction files are few. With `--guides`, each folder's README.md and CONTRIBUTING.md stand in for them.
"""

import argparse
import json
import shutil
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from click.testing import CliRunner

from instructc.compiler.cli.group import main

_STAND_INS = {"README.md": "AGENTS.md", "CONTRIBUTING.md": "GEMINI.md"}
_LONGEST_LINE = 300


def sample(folder: Path, *, guides: bool, flags: list[str]) -> Counter[str]:
    """Prints the findings in a copy of one repository, and counts them by code."""
    with TemporaryDirectory() as temporary:
        root = Path(shutil.copytree(folder, Path(temporary, "repo"), symlinks=True))
        originals = _stand_in(root) if guides else {}
        runner = CliRunner(env={"GIT_CEILING_DIRECTORIES": temporary})
        result = runner.invoke(main, ["-C", str(root), "lint", "--format", "json", *flags])
        findings = json.loads(result.stdout)["diagnostics"]
        if guides:
            findings = [finding for finding in findings if finding["path"] in originals]
        for finding in findings:
            path = originals.get(finding["path"], finding["path"])
            print(f"{finding['code']} {folder.name}/{path}:{finding['line']} {finding['message']}")
            if finding["code"] != "possible-secret":
                for place in (finding, *finding.get("related", ())):
                    print(f"    > {_line_at(root, place)}")
    return Counter(finding["code"] for finding in findings)


def _stand_in(root: Path) -> dict[str, str]:
    """Copies each guide to the name of an instruction file. Returns the guide of each copy."""
    originals = {}
    for name, new_name in _STAND_INS.items():
        for guide in sorted(root.rglob(name)):
            if guide.is_file():
                text, copy = guide.read_bytes(), guide.with_name(new_name)
                copy.unlink(missing_ok=True)
                copy.write_bytes(text)
                originals[copy.relative_to(root).as_posix()] = guide.relative_to(root).as_posix()
    return originals


def _line_at(root: Path, place: dict[str, Any]) -> str:
    lines = (root / place["path"]).read_text("utf-8", "replace").split("\n")
    number: int = place["line"] or 1
    return lines[number - 1].strip()[:_LONGEST_LINE]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--guides", action="store_true")
    parser.add_argument("--all", dest="flags", action="store_const", const=["--all"], default=[])
    arguments = parser.parse_args()
    totals: Counter[str] = Counter()
    for each in arguments.folders:
        totals += sample(each, guides=arguments.guides, flags=arguments.flags)
    print(", ".join(f"{code}: {number}" for code, number in totals.most_common()))
