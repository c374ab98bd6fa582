"""`dead-command`: targets, recipes and scripts that are gone."""

import json
import re

import pytest


def package(*scripts, **keys):
    return json.dumps({"scripts": dict.fromkeys(scripts, "true"), **keys})


FILES = {
    "package.json": package("build", "db:seed", devDependencies={"@changesets/cli": "2", "oxlint": "1"}),
    "apps/web/package.json": package("dev", name="@acme/web"),
    "apps/api/package.json": package("serve", name="api"),
    "Makefile": "OUT = bin/app\n-include .env\ninclude mk/more.mk\n$(OUT): x\nbuild lint: x\ndocs-%: x\n",
    "mk/more.mk": "release:\n",
    "apps/api/Makefile": "migrate:\n",
    "justfile": 'import "more.just"\nmod db\nport := "1"\nalias b := build\n@build mode="a:b": x\n  go\n',
    "more.just": "[private]\nbench *args:\n",
    "db/mod.just": "reset:\n",
}


def dead(repo, text, files=FILES, path="AGENTS.md"):
    found = repo.write({**files, path: text}).diagnostics("lint")
    return [re.search("`(.*)`", each["message"])[1] for each in found if each["code"] == "dead-command"]


@pytest.mark.parametrize(
    ("command", "names"),
    [
        ("npm run biuld", "biuld"),
        ("npm test", "test"),
        ("npm start -- --port 1", "start"),
        ("CI=1 npm run -s gone", "gone"),
        ("yarn run test", "test"),
        ("yarn lint --fix", "lint"),
        ("pnpm test:unit", "test:unit"),
        ("pnpm run storybook", "storybook"),
        ("bun run typecheck", "typecheck"),
        ("cd apps/web && pnpm run serve", "serve"),
        ("(cd apps/web && npm run build)", "build"),
        ("cd apps/web; npm run build", "build"),
        ("npm --prefix apps/web run serve", "serve"),
        ("npm run serve -w apps/web", "serve"),
        ("pnpm --filter web run serve", "serve"),
        ("yarn workspace @acme/web build", "build"),
        ("pnpm -r test", "test"),
        ("make -j 4 V=1 gone", "gone"),
        ("make lint tidy build vet", "tidy vet"),
        ("make -C apps/api lint", "lint"),
        ("just port", "port"),
        ("just deploy prod", "deploy"),
        ("just cache::wipe", "cache"),
    ],
)
def test_a_task_that_is_gone(repo, command, names):
    assert sorted(dead(repo, f"Run `{command}`.")) == names.split()
    assert sorted(dead(repo, f"```sh\n$ {command}  # Why.\n```")) == names.split()


def test_what_exists_or_is_no_task(repo):
    commands = """
        npm run build; npm run dev; npm ci; npm run gone --if-present; npm run <script>; npm run test:*
        pnpm install; pnpm dlx x; pnpm changeset; pnpm oxlint; pnpm tsc; yarn why x; yarn run eslint .
        bun test; bun run a.ts; pnpm --filter api serve; pnpm --filter <name> dev; pnpm --filter other gone
        pnpm --reporter silent build; yarn workspaces foreach run x; npm run script-name; pnpm wdio run a
        cd ../other && make gone; cd build && make install; cd apps/web/src && npm run dev
        make docs-html; make release; make build/test/lint; make <target>; make sure it works; make -f x y
        make lint   then push; make lint - checks style; echo "a && make gone"
        just b; just build fast; just bench; just db reset; just db::reset; just --list; just use it
    """
    spans = (f"- `{command.strip()}`" for command in re.split("[;\n]", commands.strip()))
    assert dead(repo, "\n".join(spans)) == []


@pytest.mark.parametrize(
    "text",
    [
        "Do not run `npm test`.",
        "There is no `make tidy` here.",
        "Use `npm run build`, not `npm run compile`.",
        "`yarn lint` was removed in March.",
        "`npm test` is not configured.",
        "Run `npm test` if available.",
        "Run `npm test`, or the project's own command.",
        "Name scripts by area, e.g. `npm run api:build`.",
        "Never run these:\n\n- `make nuke`",
        "```sh\ngit clone x\ncd x\nmake install\n```",
        "```python\nmake gone\n```",
    ],
)
def test_a_task_that_the_text_does_not_order(repo, text):
    assert dead(repo, text) == []


@pytest.mark.parametrize(
    "text",
    [
        "Never push without running `npm test`.",
        "Do not guess. Run `npm test`.",
        "Edit the file instead of the lock, then run `npm test`.",
        "See that there are no type errors:\n\n```sh\nnpm test\n```",
        "This is an app, not a library \u2014 run the tests:\n\n```sh\nnpm test\n```",
        "Run these from a package (e.g. `apps/web`):\n\n- `npm test`",
        "## Chat history\n\nRun `npm test`.",
    ],
)
def test_words_that_speak_of_something_else(repo, text):
    assert dead(repo, text) == ["test"]


def test_a_package_has_its_own_scripts_and_the_roots(repo):
    assert dead(repo, "`pnpm dev`, `pnpm build`, `pnpm run serve`", path="apps/web/AGENTS.md") == ["serve"]
    assert dead(repo, "In the api, run `pnpm run serve`.", path="apps/web/AGENTS.md") == []


@pytest.mark.parametrize(
    "files",
    [
        {},
        {"package.json": "{", "Makefile": "include $(X)/a.mk\na:\n", "justfile": "import 'x'\na:\n"},
        {"package.json": "[]", "Makefile": "%:\n"},
        {"CMakeLists.txt": "", "docs/Makefile": "html:\n"},
    ],
)
def test_nothing_is_said_where_the_tasks_cannot_be_known(repo, files):
    assert dead(repo, "`npm run gone`, `make gone`, `just gone`", files) == []
