"""The published schemas, and the package as it installs."""

import ast
import json
import os
import shutil
import subprocess
import sys

import jsonschema
import pytest
import yaml

from tests.repo import PROJECT, Repo
from tools import generated
from tools.json_schema import schemas


def test_the_json_schemas_and_the_list_of_codes_are_current():
    assert {path: (PROJECT / path).read_text("utf-8") for path in generated.files()} == generated.files()


def test_the_schemas_accept_the_example_and_refuse_a_typo():
    def validate(name, text):
        data = json.loads(json.dumps(yaml.safe_load(text), default=str))
        jsonschema.validate(data, json.loads(schemas()[f"{name}.schema.json"]))

    source = PROJECT / "examples/monorepo/.instructions"
    validate("config", (source / "config.yaml").read_text("utf-8"))
    for path in (source / "rules").rglob("*.md"):
        validate("front-matter", path.read_text("utf-8").split("---\n")[1])
    with pytest.raises(jsonschema.ValidationError):
        validate("front-matter", "scpoe: x")


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installed_copy_builds_an_example(tmp_path, route):
    def run(*args, **options):
        subprocess.run([sys.executable, *map(str, args)], check=True, cwd=tmp_path, **options)

    checkout, site = Repo(tmp_path / "checkout"), tmp_path / "site"
    for name in ("compiler", "instructc", "schemas", "targets"):
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(PROJECT / name, checkout.root / name, symlinks=True, ignore=ignore)
    checkout.write({name: (PROJECT / name).read_bytes() for name in ("pyproject.toml", "README.md")}).commit()
    package = f"git+{checkout.root.as_uri()}"
    if route == "wheel":
        run("-m", "build", "--no-isolation", "--outdir", "dist", checkout.root)
        (package,) = (tmp_path / "dist").glob("*.whl")
    run("-m", "pip", "install", "--no-index", "--no-deps", "--no-build-isolation", "--target", site, package)
    assert {path.name.split("-")[0] for path in site.iterdir()} - {"bin"} == {"instructc"}

    def listing(top):
        return {
            p.relative_to(top)
            for p in top.rglob("*")
            if p.suffix in (".py", ".j2", ".txt", ".json", ".css", ".js")
        }

    assert all(
        listing(site / "instructc" / n) == listing(PROJECT / n) for n in ("compiler", "schemas", "targets")
    )
    example = Repo(shutil.copytree(PROJECT / "examples/minimal", tmp_path / "example"))
    expected = example.files()
    example.remove("AGENTS.md")
    run("-m", "instructc", "build", "-C", example.root, env={**os.environ, "PYTHONPATH": str(site)})
    assert example.files() == expected


def test_no_init_file_holds_logic():
    files = [
        path for top in ("compiler", "schemas", "targets") for path in (PROJECT / top).rglob("__init__.py")
    ]
    logic = (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)
    assert [
        path for path in files if any(isinstance(node, logic) for node in ast.parse(path.read_bytes()).body)
    ] == []
