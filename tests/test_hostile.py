"""A hostile tree gets a clear answer, within a cap on processor time and memory."""

import json
import subprocess
import sys

import pytest

from tests.repo import document

resource = pytest.importorskip("resource")
RULE = ".instructions/a.md"
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))


def capped(repo, *args):
    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
        if sys.platform == "linux":
            resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))

    command = [sys.executable, "-m", "instructc", *args, "--format", "json"]
    done = subprocess.run(command, cwd=repo.root, preexec_fn=cap, capture_output=True, text=True)
    assert (done.stderr, done.returncode in (0, 1)) == ("", True)
    return {diagnostic["code"] for diagnostic in json.loads(done.stdout)["diagnostics"]}


@pytest.mark.parametrize(
    "body",
    [
        "{{ ''.__class__.__mro__ }}",
        "{{ range.__globals__ }}",
        "{% include '/etc/passwd' %}",
        "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}",
        "{% macro m(n) %}{{ m(n) }}{{ m(n) }}{% endmacro %}{{ m(1) }}",
        "{{ 'x' * 10 ** 10 }}",
        "{{ 9 ** (9 ** 9) }}",
        "{{ 'x' | center(10 ** 10) }}",
        "{% set n = namespace(s='x') %}{% for _ in range(99) %}{% set n.s = n.s ~ n.s %}{% endfor %}",
        "{{ " + "(" * 5000 + "1" + ")" * 5000 + " }}",
    ],
    ids=lambda body: body[:30],
)
def test_templates(repo, body):
    assert capped(repo.add("a", body, template=True), "build") == {"template-error"}


@pytest.mark.parametrize(
    ("files", "code"),
    [
        ({RULE: f"---\n{BOMB}---\nx"}, "yaml-too-large"),
        ({".instructions/config.yaml": "vars: " + "[" * 900 + "]" * 900}, "yaml-too-large"),
        ({RULE: document(scope="{" * 2000 + "a,b" + "}" * 2000)}, "invalid-scope"),
        ({RULE: document(scope="{1..999999999}")}, "invalid-scope"),
        ({RULE: document(id="../../x", scope="*.py")}, "invalid-id"),
        ({RULE: document(id="x"), ".instructions/b.md": document(id="X")}, "duplicate-id"),
        ({RULE: "@.env", ".env": "KEY=1"}, "not-imported"),
        ({RULE: "@0.md", **{f"{n}.md": f"@{n + 1}.md" for n in range(1500)}}, "import-too-deep"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(repo, files, code):
    assert code in capped(repo.write(files), "build")


@pytest.mark.parametrize("target", ["../../outside.md", "a.md", "/dev/zero"])
def test_links_out_of_the_repository_or_in_a_loop(repo, target):
    assert capped(repo.write({"../outside.md": "x"}).link(RULE, target), "build") == {"unreadable-file"}


def test_patterns_that_backtrack(repo):
    pattern = "*a" * 30 + "*b"
    repo.write(
        {"a" * 200: "", f"{'a' * 200}b/{'a/' * 40}x": "", ".gitignore": f"{pattern}*c\n{'**/a/' * 20}c\n"}
    )
    assert capped(repo.add("a", scope=[f"{pattern}x", "**/a/" * 20 + "b"]), "lint") == {"dead-scope"}


@pytest.mark.parametrize(
    "unit", ["> ", "[", "`", "<!--", "](", "- a\n", "@a ", "\n", " ", "<a ", "---\n", "a. ", "[[a"]
)
@pytest.mark.parametrize("command", ["init", "lint"])
def test_long_runs_of_markup(repo, unit, command):
    assert "line-lost" not in capped(repo.write({"AGENTS.md": f"Text {unit * 30_000}end\n"}), command)
