"""A change of one key leaves the other lines of a person's YAML as they were."""

import pytest

SOURCE = "---\nscope:   '*.py'   # Python only\ntags: [ a,b ]\n---\nUse types.\n"
PATH = ".instructions/py.md"
ODD = """\

---\x20
# About this
priority:    high     # why
tags: [ one,
        two ]
related:
    - b
metadata:
      count: 0x10
      none: ~
      yes: True
      text: >
        Folded
        twice.
      list:
      - 1.10
"""


@pytest.fixture
def built(repo):
    repo.write({PATH: SOURCE}).build()
    return repo


@pytest.mark.parametrize("rule", [".claude/rules/py.md", ".cursor/rules/py.mdc"])
def test_a_comment_and_an_unknown_key_in_a_generated_rule_are_kept(built, rule):
    built.replace(rule, "---\n", "---\n# Ask Kim\nowner:\n  - kim\n")
    assert "`owner`" in built.run("absorb")
    assert built.read(PATH) == SOURCE.replace("]\n", "]\n# Ask Kim\n# owner:\n#   - kim\n")
    built.run("check")


def test_a_comment_after_a_pattern_is_kept_and_is_no_pattern(built):
    built.replace(".cursor/rules/py.mdc", "*.py\n", "*.py  # not stubs\n").run("absorb")
    assert built.read(PATH) == SOURCE.replace("]\n", "]\n# not stubs\n")


def test_a_new_description_leaves_the_scope_alone(built):
    built.replace(".claude/rules/py.md", "---\n", "---\ndescription: Typing\n").run("absorb")
    assert built.read(PATH) == SOURCE.replace("]\n", "]\nsummary: Typing\n")


def test_a_new_pattern_leaves_the_spelling_of_the_others(built):
    built.replace(".cursor/rules/py.mdc", "*.py\n", "*.py,bin/**\n").run("absorb")
    assert built.read(PATH).startswith('---\nscope: ["*.py", "bin/**"]')
    assert "# Python only\ntags: [ a,b ]\n" in built.read(PATH)


def test_front_matter_in_a_file_that_had_none_is_refused(built):
    built.write({"AGENTS.md": "---\nowner: kim\n---\n" + built.read("AGENTS.md")})
    assert "+owner: kim" in built.error("absorb")["diff"]


def test_a_new_key_leaves_every_other_line(repo):
    repo.write({".instructions/a.md": f"{ODD}---\nText.\n"}).add("b").add("c").build()
    repo.run("supersede", "c", "a")
    assert repo.read(".instructions/a.md") == f"{ODD}supersedes: c\n---\nText.\n"


def test_a_renamed_item_leaves_every_other_line(repo):
    repo.write({".instructions/a.md": f"{ODD}---\nText.\n"}).add("b").build()
    repo.run("mv", "b", "z")
    assert repo.read(".instructions/a.md") == f"{ODD}---\nText.\n".replace("- b", "- z")


def test_a_removed_key_leaves_the_comments_around_it(repo):
    repo.write({PATH: "---\nscope: '*.py'\n# Why it is high\npriority:  high\n---\nUse types.\n"}).build()
    repo.replace(".cursor/rules/py.mdc", "alwaysApply: false", "alwaysApply: true").run("absorb")
    assert repo.read(PATH) == "---\n# Why it is high\npriority:  high\n---\nUse types.\n"


def test_a_new_title_leaves_the_rest_of_the_config(repo):
    config = "---\nversion:   2\ntitle: Shop\nagents: [ claude,\n  codex ]\nvars:\n    a: {b: ~}\n\n\n# End\n"
    repo.write({".instructions/config.yaml": config}).add("a").build()
    repo.replace("AGENTS.md", "# Shop", "# Store").run("absorb")
    assert repo.read(".instructions/config.yaml") == config.replace("Shop", "Store")
