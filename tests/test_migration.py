"""A tree has one meaning. What an earlier release stored is migrated by the first command that writes."""

import pytest

from instructc.schemas.output import RENDERER
from tests.repo import bullets

CONFIG = ".instructions/config.yaml"
LOCK = ".instructions/outputs.lock"


def types(repo):
    return {each["id"]: each["type"] for each in repo.json("list")["documents"]}


@pytest.mark.parametrize("files", [{}, {CONFIG: "agents: [claude]\n"}])
def test_a_new_tree_without_a_version_turns_no_rule_into_a_pointer(repo, files):
    assert repo.write(files).add("long", bullets("long", 300)).error()["code"] == "over-limit"


@pytest.mark.parametrize("config", [None, "# Ours.\r\ntitle: Shop\r\n", "Version: '1'\ntitle: Shop\n"])
def test_a_stored_tree_is_read_as_it_is_and_migrated_once(repo, config):
    repo.config(overflow="fit", **({"title": "Shop"} if config else {})).add("long", bullets("long", 300))
    repo.add("commands/git", "Never force-push.", type="rule").build()
    repo.add("commands/git", "Never force-push.").replace(
        LOCK, f"renderer: {RENDERER}", "renderer: 2"
    ).remove(CONFIG)
    stored = repo.write({CONFIG: config} if config else {}).commit().files()
    assert "older-format" in repo.codes("check", "--strict")
    assert types(repo)["commands/git"] == "rule"
    assert repo.files() == stored
    repo.build()
    assert repo.files()["AGENTS.md"] == stored["AGENTS.md"]
    assert repo.json("diff", "--strict")["deliveries"] == []
    assert "overflow: fit" in repo.read(CONFIG)
    assert ("# Ours.\r\n" in repo.read(CONFIG)) == ("# Ours." in str(config))
    assert repo.json("build")["changes"] == []


def test_a_new_command_in_a_stored_tree_is_a_command_beside_the_old_rules(repo):
    repo.config(version=1).add("commands/git", "Never force-push.").run("new", "command", "Ship it")
    assert types(repo) == {"commands/git": "rule", "commands/ship-it": "command"}


def test_a_pack_of_version_1_keeps_its_rules(repo):
    repo.write({"acme/config.yaml": "version: 1\n", "acme/commands/git.md": "Never force-push.\n"})
    repo.config(packs={"acme": {"source": "acme"}}).run("pack", "update")
    assert "Never force-push." in repo.read("AGENTS.md")
