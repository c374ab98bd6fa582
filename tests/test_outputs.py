"""Where text goes, and what it looks like there."""

import re

import pytest

from instructc.compiler.render import templates
from tests.repo import Repo, bullets


def test_a_folder_rule_gets_a_nested_file_a_pointer_and_one_claude_rule(repo):
    repo.write({"lib/x.py": ""}).add("a", "ZZ_A", scope="lib/**").add("b", "ZZ_B", scope="/lib/").build()
    assert repo.holding("ZZ_A") == repo.holding("ZZ_B") == [".claude/rules/lib.md", "lib/AGENTS.md"]
    assert repo.read(".claude/rules/lib.md").startswith('---\npaths:\n  - "/lib/**"\n---\n')
    assert "- Read `lib/AGENTS.md` before working in `lib/`" in repo.read("AGENTS.md")


@pytest.mark.parametrize("scope", ["apps/web/**", "/apps/web/", "./apps/web/**", "apps/web", "apps/web/**/*"])
def test_each_spelling_of_a_whole_folder(repo, scope):
    repo.write({"apps/web/x.ts": ""}).add("a", "ZZ", scope=scope).build()
    assert "apps/web/AGENTS.md" in repo.holding("ZZ")


def test_no_folder_is_made_for_a_scope_and_nested_false_keeps_to_the_root(repo):
    repo.write({"lib/x": ""}).add("a", scope="lib/**").add("b", scope="later/**").config(nested=False).build()
    assert not repo.has("later")
    assert not repo.has("lib/AGENTS.md")
    assert repo.has(".cursor/rules/a.mdc")


def test_a_pointer_stands_in_the_deepest_file_that_covers_its_scope(repo):
    repo.write({"lib/x": ""}).add("a", scope="lib/**").add("b", "Use types.", scope="lib/**/*.py").build()
    assert "- Read `.instructions/b.md` before working on `lib/**/*.py`: Use types.\n" in repo.read(
        "lib/AGENTS.md"
    )


def test_a_situation_is_a_pointer_and_a_cursor_description(repo):
    repo.add("a", "Go slowly.", when="Money: whole cents --- only").build()
    assert 'when your task concerns "Money: whole cents --- only": Go slowly.' in repo.read("AGENTS.md")
    assert repo.read(".cursor/rules/a.mdc").startswith(
        "---\ndescription: Money: whole cents -- only\nalwaysApply"
    )


def test_cursor_globs_are_bare_and_expanded(repo):
    repo.add("a", scope=["**/*.sql", "db/**", "web/**/*.{css,scss}"]).build()
    assert "\nglobs: **/*.sql,db/**,web/**/*.css,web/**/*.scss\n" in repo.read(".cursor/rules/a.mdc")


def test_text_for_one_agent_reaches_no_other_and_both_stay(repo):
    repo.add("a", "ZZ_A", agents="claude").add("b", "ZZ_B", agents="cursor").build()
    assert repo.holding("ZZ_A") == [".claude/rules/claude-only.md"]
    assert repo.holding("ZZ_B") == [".cursor/rules/cursor-only.mdc"]


def test_the_build_names_the_agents_that_cannot_be_kept_from_a_text(repo):
    (leak,) = repo.add("a", agents="codex").build()
    assert leak["message"].startswith("claude, cursor can read a too")


def test_documents_are_ordered_by_order_then_type_then_id(repo):
    repo.add("rules/b", "ZZ_3").add("rules/a", "ZZ_2").add("guides/z", "ZZ_1").add(
        "guides/a", "ZZ_4", order=1
    )
    repo.build()
    assert re.findall(r"ZZ_(\d)", repo.read("AGENTS.md")) == list("1234")


def test_each_claude_entry_replaces_the_one_before(repo):
    repo.add("a", "See [x](../docs/x.md).").config(claude={"entry": "symlink"}).build()
    assert repo.files()["CLAUDE.md"] == "AGENTS.md"
    repo.config(claude={"entry": "inline"}).build()
    assert "See [x](../docs/x.md)." in repo.read(".claude/CLAUDE.md")
    assert not repo.has("CLAUDE.md")
    repo.config().build()
    assert "\n@AGENTS.md\n" in repo.read("CLAUDE.md")
    assert "@AGENTS.md" not in repo.read("AGENTS.md")
    assert not repo.has(".claude")


def test_links_lead_to_the_same_file_from_every_output(repo):
    expected = "[a]({0}s.md#x) ![b]({0}s.md) `[c](../s.md)` [d](https://example.com/a)\n\n[e]: {0}s.md"
    repo.write({"s.md": "", "db/x": ""}).add(
        "rules/x/db", expected.format("../../../"), scope="db/**"
    ).build()
    assert expected.format("../") in repo.read("db/AGENTS.md")
    assert expected.format("../../../") in repo.read(".claude/rules/x/db.md")


def test_a_link_label_with_two_targets_in_one_file_is_reported_once(repo):
    repo.config(claude={"entry": "inline"}).add("a", "[API]\n\n[API]: https://example.com/a")
    (clash,) = repo.add("b", "[api]\n\n[api]: https://example.com/b").build()
    assert (clash["code"], clash["path"], clash["line"]) == ("label-clash", ".instructions/b.md", 3)
    assert repo.add("b", "[api]: https://example.com/b", scope="*.py").build() == []
    assert repo.add("b", "[api]: https://example.com/a\n\n```\n[api]: x\n```").build() == []


def test_headings_shift_and_all_else_keeps_its_bytes(repo):
    rest = "\n\n*  odd   spacing  \n\n\n```sh\n# a comment\n```\n"
    repo.config(title="T").add("a", f"One\n===\n\n## Two{rest}").build()
    assert repo.read("AGENTS.md").endswith(f"# T\n\n## One\n\n### Two{rest}")


def test_an_unclosed_fence_does_not_swallow_the_next_document(repo):
    assert repo.add("a", "```\ncode").add("b", "Prose.").build()[0]["code"] == "unclosed-block"
    assert "```\ncode\n```\n\nProse." in repo.read("AGENTS.md")


def test_words_with_an_at_sign_get_backticks_in_prose_only(repo):
    repo.add("a", "Use @cached and @acme/kit. Mail a@example.com.\n\n```\n@decorator\n```").build()
    assert "Use `@cached` and `@acme/kit`. Mail a@example.com.\n\n```\n@decorator\n" in repo.read("AGENTS.md")


def test_an_import_is_inlined_once_for_readers_that_expand_nothing(repo):
    repo.write({"docs/s.md": "Intro. ZZ_S\n"}).add("a", "@docs/s.md").add(
        "b", "See @docs/s.md", scope="*.py"
    ).build()
    assert "ZZ_S" in repo.read("AGENTS.md")
    assert "See `docs/s.md`\n" in repo.read(".claude/rules/b.md")
    assert "ZZ_S" not in repo.read(".claude/rules/b.md")


def test_claude_only_text_keeps_imports_and_takes_the_fifth_hop_directly(repo):
    repo.write({f"d/{n}.md": f"ZZ_{n}\n" + (f"@{n + 1}.md\n" if n < 6 else "") for n in range(1, 7)})
    repo.add("a", "@d/1.md", agents="claude").build()
    assert re.findall(r"@\S+", repo.read(".claude/rules/claude-only.md")) == [
        "@../../d/1.md",
        "@../../d/5.md",
    ]


def test_an_import_cycle_is_an_error(repo):
    fault = repo.write({"x.md": "@y.md", "y.md": "@x.md"}).add("a", "@x.md").error()
    assert fault["message"].endswith("x.md -> y.md -> x.md")


@pytest.mark.parametrize("name", [".env", "ignored.md", "../../outside.md", "linked.md"])
def test_private_and_outside_files_are_never_inlined(repo, name):
    repo.write({".env": "ZZ", "ignored.md": "ZZ", "../outside.md": "ZZ", ".gitignore": "ignored.md\n"})
    assert (
        repo.link("linked.md", "../outside.md").add("a", f"See @{name}").build()[0]["code"] == "not-imported"
    )
    assert f"See `@{name}`" in repo.read("AGENTS.md")


def test_a_repository_can_override_a_template(repo):
    template = "{{ vars.team }}\n{% for d in documents + sections %}\n\n{{ d.text }}\n{% endfor %}"
    repo.config(vars={"team": "Ours"}).add("a").write(
        {".instructions/templates/AGENTS.md.j2": template}
    ).build()
    assert repo.read("AGENTS.md").endswith("-->\nOurs\n\nText.\n")


def test_a_template_cannot_drop_a_document(repo):
    fault = repo.add("a").write({".instructions/templates/AGENTS.md.j2": "Nothing\n"}).error()
    assert fault["message"] == "this template leaves the text of a out of AGENTS.md"


def test_outputs_do_not_depend_on_the_order_in_which_files_were_made(tmp_path):
    one, other = Repo(tmp_path / "one"), Repo(tmp_path / "other")
    for repo, names in ((one, ["zebra", "apple"]), (other, ["apple", "zebra"])):
        for name in names:
            repo.add(name, bullets(name, 2))
        repo.build()
    assert one.files() == other.files()


@pytest.mark.parametrize("path", [".", ".claude", ".instructions/generated"])
def test_outputs_cannot_be_named_as_sources(repo, path):
    repo.add("a", "See [[b]].", scope="*.py").add("b").build()
    assert repo.config(sources=[{"path": path}]).error()["code"] == "invalid-source"


def test_a_build_goes_through_the_built_in_template(repo, tmp_path, monkeypatch):
    (tmp_path / "AGENTS.md.j2").write_text("Framed.\n\n{{ documents[0].text }}\n")
    monkeypatch.setattr("instructc.targets.templates.__path__", [str(tmp_path)])
    monkeypatch.setattr(templates, "_built_in", templates._built_in.__wrapped__)
    repo.config(agents=["codex"]).add("a").build()
    assert "Framed." in repo.read("AGENTS.md")
