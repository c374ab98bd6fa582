"""Formatters and linters are kept off our files. The real ones run where `make formatters` has put them."""

import json
import os
import re
import subprocess
import sys

import pytest
import yaml

from tests.repo import PROJECT

IGNORE = ".prettierignore"
PRE_COMMIT = ".pre-commit-config.yaml"
MODULES = PROJECT / "build/formatters/node_modules"
PLUGINS = [f"{MODULES}/@dprint/{name}/plugin.wasm" for name in ("json", "markdown")]
UNTIDY = "Text before any heading.\n\n* Use *tabs*, " + "and then some " * 12 + "\n\n|a|b|\n|-|-|\n|1|2|\n"
TOOLS = {
    "prettier": ({".prettierrc": '{"proseWrap": "always", "useTabs": true}'}, "--write .", "--check ."),
    "biome": ({"biome.json": '{"formatter": {"indentStyle": "tab"}}'}, "check --write .", "check ."),
    "dprint": (
        {"dprint.json": json.dumps({"plugins": PLUGINS, "markdown": {"textWrap": "always"}})},
        "fmt",
        "check",
    ),
    "markdownlint": ({".markdownlint.json": "{}"}, "--dot --fix **/*.md", "--dot **/*.md"),
    "markdownlint-cli2": ({".markdownlint.json": "{}"}, "--fix **/*.md", "**/*.md"),
    "markdownlint-cli2 with YAML": (
        {".markdownlint-cli2.yaml": "# Ours.\nignores:\n  - dist\n"},
        "--fix **/*.md",
        "**/*.md",
    ),
}


def patterns(repo, path=IGNORE):
    return [line for line in repo.read(path).splitlines() if line and not line.startswith("#")]


def test_the_block_follows_the_outputs_and_hides_no_skill_of_a_persons(repo):
    repo.write({"AGENTS.md": "Text.\n", "lib/x": "", ".claude/skills/mine/SKILL.md": "Mine.\n"})
    repo.write({".prettierrc": "{}"}).run("init", "--agents", "claude,codex")
    assert patterns(repo) == ["/.claude/CLAUDE.md", "/.instructions/", "/AGENTS.md", "/CLAUDE.md"]
    repo.add("a", scope="lib/**").add("skills/s/SKILL", name="s", description="Do it.").build()
    assert {"/lib/AGENTS.md", "/.claude/rules/", "/.claude/skills/s/"} < set(patterns(repo))
    assert "/.claude/skills/" not in patterns(repo)
    repo.remove(".instructions/a.md").build()
    assert "/lib/AGENTS.md" not in patterns(repo)


def test_a_persons_lines_keep_their_bytes_also_inside_the_block(repo):
    repo.write({"AGENTS.md": "Text.\n", "lib/x": "", IGNORE: b"caf\xe9\r\n"}).run("init")
    edited = repo.files()[IGNORE].replace(b"/AGENTS.md", b"mine\r\n=======\r\n/AGENTS.md")
    repo.write({IGNORE: edited}).add("a", scope="lib/**").build()
    data = repo.files()[IGNORE]
    assert data.startswith(b"caf\xe9\r\n")
    assert data.endswith(b"/lib/AGENTS.md\r\nmine\r\n# instructc end\r\n")
    assert b"==" not in data


def test_a_package_with_its_own_prettier_gets_its_own_block(repo):
    repo.write({"web/AGENTS.md": "Web.\n", "web/.prettierrc": "{}", "api/AGENTS.md": "API.\n"}).run("init")
    assert patterns(repo, f"web/{IGNORE}") == ["/AGENTS.md"]
    assert not repo.has(f"api/{IGNORE}")


def test_many_entry_files_go_by_their_name(repo):
    repo.write({f"p{number}/AGENTS.md": f"Part {number}.\n" for number in range(12)})
    repo.write({".prettierrc": "{}"}).run("init")
    assert [line for line in patterns(repo) if "AGENTS" in line] == ["AGENTS.md"]


def test_a_build_adds_the_block_to_an_ignore_file_that_lacks_it(repo):
    repo.write({".markdownlintignore": "dist\n"}).add("a").build()
    assert patterns(repo, ".markdownlintignore")[:2] == ["dist", "/.instructions/"]


def run(repo, *command):
    done = subprocess.run(command, cwd=repo.root, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def grow(repo):
    enforce = {"deny_edit": "*.lock"}
    repo.add("rules/web", UNTIDY, scope="web/**", enforce=enforce).add("rules/css", UNTIDY, scope="*.css")
    repo.add("commands/note", UNTIDY).add(
        "skills/ship/SKILL", UNTIDY, name="ship", description="Ship."
    ).build()


@pytest.mark.parametrize("case", TOOLS)
def test_the_real_tool_and_check_both_pass(repo, case):
    files, fix, check = TOOLS[case]
    program = MODULES / ".bin" / case.split()[0]
    if not program.exists() and not os.environ.get("REQUIRE_FORMATTERS"):
        pytest.skip("needs the real tools: `make formatters`")
    repo.write({"AGENTS.md": UNTIDY, "README.md": "# Shop\n", "web/a.js": "export const a = 1;\n", **files})
    repo.run("init", "--agents", "claude,codex,cursor,opencode")
    run(repo, program, *fix.split())
    repo.run("check")
    grow(repo)
    run(repo, program, *check.split())


@pytest.mark.parametrize(
    "exclude",
    ["", "exclude: ^\\.claude/", "exclude: |\n          (?x)^(\n            \\.claude/\n          )"],
)
def test_mdformat_under_pre_commit_and_check_both_pass(repo, exclude):
    hook = (
        f"repos:\n  - repo: local  # Ours.\n    hooks:\n      - id: mdformat\n        {exclude}".rstrip()
        + "\n"
    )
    rule = '---\npaths: ["web/**"]\n---\nUse tabs.\n'
    repo.write(
        {"AGENTS.md": UNTIDY, "README.md": UNTIDY, ".claude/rules/a.md": rule, "web/a": "", PRE_COMMIT: hook}
    )
    repo.run("init")
    grow(repo)
    excluded = yaml.safe_load(repo.read(PRE_COMMIT))["repos"][0]["hooks"][0]["exclude"]
    covered = [name for name in repo.files() if name.endswith(".md") and not re.search(excluded, name)]
    assert covered == ["README.md"]
    run(repo, sys.executable, "-m", "mdformat", *covered)
    repo.run("check")
    repo.run("eject")
    assert repo.read(PRE_COMMIT) == hook


def test_front_matter_that_mdformat_has_wrecked_is_an_error(repo):
    repo.config().add("a", "Use tabs.", scope="web/**", priority="high").build()
    run(repo, sys.executable, "-m", "mdformat", ".instructions/a.md")
    assert repo.error()["code"] == "misplaced-front-matter"


@pytest.mark.parametrize(
    "text", ['***\n\n## scope: "a/**"\n\nText.', "* * *\n\nscope:\n\n- a\n\n* * *\n\nText."]
)
def test_so_is_what_other_formatters_make_of_it(repo, text):
    assert repo.config().add("a", text).error()["code"] == "misplaced-front-matter"


def test_nothing_is_written_for_a_tool_that_is_not_in_use(repo):
    repo.write({"AGENTS.md": "Text.\n"}).run("init", "--no-makefile")
    assert [name for name in repo.files() if "/" not in name] == ["AGENTS.md", "CLAUDE.md"]


@pytest.mark.parametrize(
    "files",
    [
        {"dprint.json": '{\n  // Ours.\n  "excludes": ["AGENTS.md", "dist"]\n}\n'},
        {"biome.jsonc": '{"overrides": [{"includes": [".instructions/**", "a"]}]}'},
        {".mdformat.toml": 'exclude = ["dist/**"]\n'},
        {"package.json": '{"devDependencies": {"markdownlint-cli2": "1", "prettier": "3"}}'},
    ],
)
def test_a_build_adds_the_exclusions_and_eject_takes_them_out(repo, files):
    repo.config().add("a").build()
    before = repo.write(files).files()
    repo.build()
    assert any(b"CLAUDE.md" in data for name, data in repo.files().items() if data != before.get(name))
    repo.run("eject")
    assert {
        name: data.decode() for name, data in repo.files().items() if "/" not in name and name[-3:] != ".md"
    } == files


def test_skip_leaves_a_tools_settings_alone(repo):
    repo.write({"dprint.json": "{}"}).config(skip=["dprint.json"]).add("a").build()
    assert repo.read("dprint.json") == "{}"


def test_init_names_a_tool_that_it_cannot_keep_off(repo):
    assert "formatter" in repo.write({"AGENTS.md": "Text.\n", ".mdformat.toml": "wrap = 80\n"}).codes("init")
    assert repo.read(".mdformat.toml") == "wrap = 80\n"


def test_biome_gets_the_keys_of_the_version_in_package_json(repo):
    repo.write({"package.json": '{"devDependencies": {"@biomejs/biome": "^1.9.4"}}'}).add("a").build()
    assert '"include"' in repo.read("biome.jsonc")
    repo.run("eject")
    assert not repo.has("biome.jsonc")


@pytest.mark.parametrize(
    "files",
    [
        {"pyproject.toml": '[project]\ndescription = "A prettier traceback for biome simulations"\n'},
        {"Makefile": "# biome and prettier were removed\n"},
        {"package.json": '{"markdownlint-cli2": {"ignores": ["vendor/**"]}}'},
    ],
)
def test_no_file_is_made_for_a_mere_word_or_where_it_would_hide_settings(repo, files):
    repo.write(files).add("a").build()
    assert not [name for name in repo.files() if re.match(r"biome|\.prettier|\.markdownlint", name)]


def test_eject_keeps_an_empty_config_of_the_owners(repo):
    repo.write({"biome.json": "{}\n"}).add("a").build()
    repo.run("eject")
    assert json.loads(repo.read("biome.json")) == {}


def test_a_build_mends_a_conflict_in_our_list(repo):
    repo.write({"dprint.json": "{}\n", "m1/x": "", "m2/x": ""}).add("a").build()
    repo.commit().git("checkout", "-b", "other")
    repo.add("one", scope="m1/**").build()
    repo.commit().git("checkout", "-")
    repo.add("two", scope="m2/**").build()
    repo.commit().git("merge", "other", check=False)
    assert "<<<<<<<" in repo.read("dprint.json")
    repo.run("build")
    assert {"m1/AGENTS.md", "m2/AGENTS.md"} < set(json.loads(repo.read("dprint.json"))["excludes"])


def test_init_names_a_prettier_that_reads_another_ignore_file(repo):
    repo.write({"package.json": '{"scripts": {"f": "prettier --ignore-path .gitignore -w ."}}'})
    assert "formatter" in repo.codes("init")
