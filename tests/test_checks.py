"""`deny_text`, `run`, `examples` and waivers: in an agent, and in `guard --diff` and `--all`."""

import json
import os
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from instructc.compiler.hook.changes import ChangedFile
from instructc.targets.shared.patches import edits_of
from tests.guarding import claude, is_refused
from tests.packs import Pack
from tests.repo import Repo, by_name

OLD = "import os\nprint(1)\nx = 1\n"
NO_PRINT = {"deny_text": [r"\bprint\("]}
LINTER = """
import json, sys
files = json.load(sys.stdin)["paths"]
found = [f"{path}:{n}:1: T201" for path in files for n, line in enumerate(open(path), 1) if "print(" in line]
print(*found, sep="\\n")
sys.exit(bool(found))
"""
RUN = {"run": f"'{sys.executable}' lint.py"}


def with_rule(repo, enforce):
    repo.add("decisions/0004-logs", "# Structured logs\n\nThey are searched.", status="accepted")
    repo.add("rules/logging", "Use the logger.", scope="src/**/*.py", implements="0004-logs", enforce=enforce)
    repo.write({"src/a.py": OLD, "lint.py": LINTER}).build()
    return repo.commit()


@pytest.fixture
def checked(repo):
    return with_rule(repo, NO_PRINT)


def found(repo, *arguments):
    result = repo.invoke("guard", *(arguments or ("--diff", "HEAD")), "--format", "json")
    diagnostics = json.loads(result.stdout)["diagnostics"]
    assert result.exit_code == bool(diagnostics)
    return [(each["code"], each["path"], each["line"]) for each in diagnostics]


def reply(repo, call, agent=""):
    result = repo.invoke("guard", *(["--agent", agent] if agent else []), input=json.dumps(call))
    return result.stdout


def after(repo, tool, event="PostToolUse", **tool_input):
    return reply(repo, claude(repo, tool, tool_input) | {"hook_event_name": event, "session_id": "s"})


def patch(body):
    return f"*** Begin Patch\n{body}\n*** End Patch\n"


def writes(line):
    """Each client's ways to make `line` the third of src/a.py."""
    file, whole = "src/a.py", OLD.replace("x = 1", line)
    snake = {"file_path": file, "old_string": "x = 1", "new_string": line}
    camel = {"filePath": file, "oldString": "x = 1", "newString": line}
    update = patch(f"*** Update File: {file}\n@@ import os\n print(1)\n-x = 1\n+{line}")
    return [
        ("claude", "Write", {"file_path": file, "content": whole}),
        ("claude", "Edit", snake),
        (
            "claude",
            "MultiEdit",
            {"file_path": file, "edits": [snake | {"new_string": "y"}, snake | {"old_string": "y"}]},
        ),
        ("codex", "apply_patch", {"command": update}),
        ("copilot", "create", {"path": file, "file_text": whole.replace("\n", "\r\n")}),
        ("copilot", "edit", {"path": file, "old_str": "x = 1", "new_str": line}),
        ("copilot", "apply_patch", update),
        ("copilot", "multi_replace_string_in_file", {"replacements": [camel]}),
        ("cursor", "Write", {"file_path": file, "content": whole}),
        ("gemini", "write_file", {"file_path": file, "content": whole}),
        ("gemini", "replace", snake),
        ("opencode", "write", {"filePath": file, "content": whole}),
        ("opencode", "edit", camel),
        ("opencode", "apply_patch", {"patchText": update}),
    ]


def before(repo, agent, tool, tool_input):
    event = {"cursor": "preToolUse", "gemini": "BeforeTool"}.get(agent, "PreToolUse")
    call = claude(repo, tool, tool_input) | {"hook_event_name": event}
    return reply(repo, call | {"event": "before-tool", "tool": tool, "args": tool_input}, agent)


def test_every_way_of_writing_is_refused_with_the_line_the_rule_and_the_decision(checked):
    for write in writes("print(2)"):
        told = before(checked, *write)
        assert "src/a.py:3: rules/logging does not allow this line: print(2)" in told, write
        assert "src/a.py:2" not in told
        assert "Use the logger." in told
        assert "Why: Structured logs" in told
    assert [write for write in writes("pprint(2)") if before(checked, *write)] == []


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("print(1)\nimport os\n", []),
        ("if x:\n    print(1)\n", []),
        ("\ufeff" + OLD.replace("\n", "\r\n"), []),
        ("print(1)\n" + OLD, [1]),
        (OLD + "print(1)\n", [4]),
        (OLD + "print(2)  # instructc-allow logging: a banner\nprint(3)\n", [5]),
        (OLD + "# instructc-allow rules/logging: print( is right\nprint(2)\n", []),
        (OLD + "# instructc-allow logging: a banner\n# instructc-allow other: too\nprint(2)\n", []),
        (OLD + "print(2)  # instructc-allow other: one # instructc-allow logging: two\n", []),
        (OLD + "# instructc-allow logging: too far\n\nprint(2)\n", [6]),
        (OLD + "print(2)  # instructc-allow logging:\n", [4]),
        (OLD + "print(2)  /* instructc-allow logging: */\n", [4]),
        (OLD + "print(2)  # instructc-allow other: a banner\n", [4]),
        (OLD + "print('instructc-allow logging: in no comment')\n", [4]),
    ],
)
def test_the_hook_and_ci_agree_on_what_is_added_and_waived(checked, text, lines):
    told = before(checked, "claude", "Write", {"file_path": "src/a.py", "content": text})
    assert [line for line in range(1, 9) if f"src/a.py:{line}:" in told] == lines
    assert found(checked.write({"src/a.py": text})) == [("denied-text", "src/a.py", line) for line in lines]


def test_an_edit_is_judged_by_its_whole_line(checked):
    checked.write({"src/b.py": "pprint(1)\npprint(2)\n"})
    edit = {"file_path": "src/b.py", "old_string": "pp", "new_string": "p"}
    assert "src/b.py:2" not in before(checked, "claude", "Edit", edit)
    assert "src/b.py:2" in before(checked, "claude", "Edit", edit | {"replace_all": True})
    assert "src/b.py: rules" in before(
        checked, "claude", "Edit", edit | {"old_string": "?", "new_string": "print("}
    )


def test_what_ci_would_pass_is_not_refused(checked):
    checked.write({"src/a.py": "", ".gitignore": "scratch.py\n"})
    for path in ("src/a.py", "src/scratch.py", "docs/a.py"):
        assert not is_refused(checked, "Write", file_path=path, content=OLD)


@pytest.mark.parametrize("is_staged", [False, True])
def test_a_moved_file_adds_no_line(checked, is_staged):
    assert not before(
        checked,
        "codex",
        "apply_patch",
        {"command": patch("*** Update File: src/a.py\n*** Move to: src/b.py")},
    )
    checked.remove("src/a.py").write({"src/b.py": OLD + "print(2)\n"})
    if is_staged:
        checked.git("add", "-A")
    assert found(checked) == [("denied-text", "src/b.py", 4)]


def test_a_command_is_told_afterwards_of_what_it_wrote_and_not_of_a_persons_earlier_edit(checked):
    checked.write({"src/mine.py": "print(0)\n"})
    reply(checked, {"hook_event_name": "SessionStart", "cwd": str(checked.root), "session_id": "s"})
    marker = next(
        iter(checked.root.parent.parent.glob(f"{os.path.basename(os.environ['TMPDIR'])}/*/*/checked"))
    )
    later = (checked.root / "src/mine.py").stat().st_ctime + 1
    os.utime(marker, (later, later))
    os.utime(checked.append("src/a.py", "print(2)\n").root / "src/a.py", (later, later))
    assert after(checked, "Bash", command="ls") == ""
    told = after(checked, "Bash", "PostToolUseFailure", command="python gen.py && false")
    assert json.loads(told)["hookSpecificOutput"]["hookEventName"] == "PostToolUseFailure"
    assert "src/a.py:4" in told
    assert "mine.py" not in told


def test_all_takes_in_old_lines_and_tracked_narrows_it(checked):
    checked.write({"src/b.py": "print(2)\n", "src/c.py": b"\0print(3)"})
    assert found(checked, "--all") == [("denied-text", "src/a.py", 2), ("denied-text", "src/b.py", 1)]
    assert found(checked, "--all", "--tracked") == [("denied-text", "src/a.py", 2)]
    assert "::error file=src/b.py,line=1," in checked.run(
        "guard", "--diff", "HEAD", "--format", "github", status=1
    )
    assert json.loads(checked.run("guard", "--all", "--format", "sarif", status=1))["runs"][0]["results"]


def test_a_branch_cannot_lift_a_check_for_itself_and_diff_calls_that_a_loss(checked):
    checked.add("rules/logging", "Use the logger.", scope="src/**/*.py", implements="0004-logs").build()
    assert found(checked.append("src/a.py", "print(2)\n")) == [("denied-text", "src/a.py", 4)]
    assert "no longer denies what" in checked.run("diff", "--strict", status=1)


def test_a_rule_without_a_scope_does_not_find_itself(repo):
    repo.add("r", "Write no TODO.", enforce={"deny_text": "TODO"}).build()
    assert found(repo.write({"a.txt": "TODO\n"}).commit(), "--all") == [("denied-text", "a.txt", 1)]


def test_run_counts_only_the_added_lines_that_it_names(repo):
    with_rule(repo, RUN).append("src/a.py", "y = 2\nprint(3)  # instructc-allow logging: a banner\n")
    assert (found(repo), after(repo, "Edit", file_path="src/a.py")) == ([], "")
    assert found(repo.append("src/a.py", "print(2)\n")) == [("failed-check", "src/a.py", 6)]
    told = after(repo, "Write", file_path="src/a.py", content="")
    assert "src/a.py:6:1: T201" in told
    assert "Use the logger." in told
    assert len(found(repo, "--all")) == 2


@pytest.mark.parametrize(
    "command",
    [
        "echo No; exit 1",
        "echo src/a.py:1: crash; exit 2",
        "echo lint.py:1: x; exit 1",
        "echo src/a.py:2: old && false",
        "echo src/a.py:2: old; python3 -c 'crash'",
        "yes src/a.py:2: | head -n 300000; false",
    ],
)
def test_any_other_failure_of_run_is_a_violation(repo, command):
    with_rule(repo, {"run": command})
    assert found(repo) == []
    assert found(repo.append("src/a.py", "y = 2\n")) == [("failed-check", "src/a.py", 1)]


@pytest.mark.parametrize(
    "enforce", [{"run": "no-such-program"}, {"run": "python3 gone.py"}, {"deny_text": "^(a+)+$"}]
)
def test_a_check_that_cannot_run_fails_ci_and_lets_the_agent_go_on(repo, enforce):
    with_rule(repo, enforce).append("src/a.py", "a" * 60 + "!\n")
    assert found(repo) == [("check-not-run", "src/a.py", 1)]
    told = json.loads(after(repo, "Bash", command="make"))
    assert list(told) == ["systemMessage"]
    assert "could not be checked" in told["systemMessage"]


def test_a_long_line_is_searched_whole(checked):
    assert found(checked.append("src/a.py", "x" * 50_000 + " print(2)\n")) == [("denied-text", "src/a.py", 4)]


@pytest.mark.parametrize(
    ("enforce", "code", "words"),
    [
        ({"deny_text": "print("}, "invalid-value", "is not valid"),
        ({"deny_text": "\bprint"}, "invalid-value", "control character"),
        ({"deny_text": "a++"}, "invalid-value", "3.9"),
        ({**NO_PRINT, "examples": {"bad": ["print(x)", "print x"]}}, "failed-example", "`print x`"),
        ({"deny_text": "print", "examples": {"good": "pprint(x)"}}, "failed-example", "`pprint(x)`"),
        ({"deny_text": "^(a+)+$", "examples": {"good": "a" * 60 + "!"}}, "failed-example", "took over"),
    ],
)
def test_the_build_refuses_a_pattern_that_is_wrong(repo, enforce, code, words):
    fault = repo.add("r", enforce=enforce).error()
    assert (fault["code"], fault["path"], words in fault["message"]) == (code, ".instructions/r.md", True)


def test_affected_lists_only_the_new_waivers(checked):
    checked.append("src/a.py", "print(2)  # instructc-allow logging: old\n").commit()
    checked.append("src/a.py", "print(3)  # instructc-allow logging: new\n")
    waiver = {"rule": "rules/logging", "path": "src/a.py", "line": 5, "reason": "new"}
    assert checked.json("affected")["waivers"] == [waiver]
    assert "`rules/logging` at `src/a.py`, line 5: `new`" in checked.run("affected", "--format", "markdown")


@pytest.mark.parametrize("is_staged", [False, True])
def test_a_waiver_that_comes_along_with_a_renamed_file_is_not_new(checked, is_staged):
    checked.append("src/a.py", "print(2)  # instructc-allow logging: old\n").commit()
    (checked.root / "src/a.py").rename(checked.root / "src/b.py")
    checked.append("src/b.py", "print(3)  # instructc-allow logging: new\n")
    if is_staged:
        checked.git("add", "--all")
    assert [each["reason"] for each in checked.json("affected")["waivers"]] == ["new"]


def test_an_agent_cannot_edit_the_hook(checked):
    assert is_refused(checked, "Write", file_path=".instructions/generated/guard/hook.code", content="")
    assert is_refused(checked, "Bash", command="rm -rf .instructions/generated")
    assert not is_refused(checked, "Write", file_path=".instructions/rules/logging.md", content="print(")


def test_a_teams_hook_whose_script_is_missing_refuses_nothing(repo):
    repo.config(hooks=by_name([{"event": "before-command", "run": "python3 check.py"}]))
    assert [each["code"] for each in repo.build()] == ["not-enforced"]
    assert list(json.loads(reply(repo, claude(repo, "Bash", {"command": "ls"})))) == ["systemMessage"]


def test_the_build_says_when_an_exception_is_still_refused(repo):
    repo.add("wide", scope="src/**", enforce=NO_PRINT).add("cli", scope="src/cli/**", overrides="wide")
    assert [each["code"] for each in repo.build()] == ["still-enforced"]
    assert not repo.add("wide", scope=["src/**", "!src/cli/**"], enforce=NO_PRINT).build()


def test_cursor_is_not_asked_for_more_after_a_person_stopped_it(repo):
    repo.config(hooks=by_name([{"event": "stop", "run": "exit 2"}])).build()
    stop = {"hook_event_name": "stop", "workspace_roots": [str(repo.root)], "conversation_id": "c"}
    assert reply(repo, stop | {"status": "aborted"}) == ""
    assert "followup_message" in reply(repo, stop | {"status": "completed"})


LINES = st.text("ab +-@*\t", max_size=4)


@settings(max_examples=int(os.environ.get("FUZZ", 150)), derandomize="FUZZ" not in os.environ)
@given(st.lists(st.tuples(st.sampled_from(" +-"), LINES), min_size=1, max_size=12), st.booleans())
def test_a_patch_gives_its_new_text_and_adds_only_its_plus_lines(rows, is_split):
    # A number makes each place in the file unique.
    rows = [(sign, f"{line}{number}") for number, (sign, line) in enumerate([(" ", ""), *rows])]
    body = [sign + line for sign, line in rows]
    if is_split:
        body = [f"@@\n{line}" if line.startswith(" ") else line for line in body]
    old, new = ("".join(f"{line}\n" for sign, line in rows if sign != other) for other in "+-")
    [edit] = edits_of(patch("\n".join(["*** Update File: a", *body])))
    assert edit.applied_to(old) == new
    file = ChangedFile("a", new, lambda: [old])
    added = file.added(lambda lines: set(range(len(lines))))
    assert [file.lines[index] for index in added] == [line for sign, line in rows if sign == "+"]


@settings(max_examples=int(os.environ.get("FUZZ", 150)), derandomize="FUZZ" not in os.environ)
@given(
    st.lists(LINES | st.sampled_from(["*** Update File: a", "*** Add File: b", "*** Move to: c"])),
    st.lists(LINES),
)
def test_any_patch_is_read_and_adds_no_line_that_the_file_had_as_often(body, lines):
    old = "".join(f"{line}\n" for line in lines)
    for edit in edits_of(patch("\n".join(body))):
        file = ChangedFile(edit.path, edit.applied_to(old) or "", lambda: [old])
        added = [file.lines[index].strip() for index in file.added(lambda each: set(range(len(each))))]
        was, now = [line.strip() for line in lines], [line.strip() for line in file.lines]
        assert all(added.count(line) == max(0, now.count(line) - was.count(line)) for line in now)


def test_a_packs_run_needs_leave_to_bring_hooks(repo):
    pack = Pack(repo).add("rules/lint", enforce={"run": "exit 1"}).release("v1.0.0")
    assert "not-allowed" in repo.config().codes("pack", "add", "acme", pack.root.as_uri())
    assert found(repo.write({"a.py": ""}), "--all") == []
    repo.config(packs={"acme": {"source": pack.root.as_uri(), "allow": ["hooks"]}}).run("pack", "update")
    assert [code for code, *_ in found(repo, "--all")] == ["failed-check"]


def test_a_deleted_file_excuses_no_line_of_an_unrelated_one(checked):
    checked.remove("src/a.py").write({"src/new.py": "print(1)\n"})
    assert found(checked) == [("denied-text", "src/new.py", 1)]


def test_a_merge_adds_no_line_of_the_other_side(checked):
    checked.git("switch", "-c", "other")
    checked.write({"src/theirs.py": "print(0)\n"}).commit().git("switch", "main")
    checked.git("merge", "--no-ff", "--no-commit", "other")
    assert (found(checked), after(checked, "Bash", command="git merge other")) == ([], "")


def test_a_persons_lines_count_in_the_files_that_we_share(repo):
    repo.write({"AGENTS.md": "Mine.\n"}).config(in_place=["AGENTS.md"])
    repo.add("r", "Write no TODO.", enforce={"deny_text": "TODO|exit 0"}).build()
    repo.replace(".claude/settings.json", "{", '{"env": {"A": "TODO"},').replace("AGENTS.md", "Mine", "TODO")
    assert [(path, line) for _, path, line in found(repo.commit(), "--all")] == [
        (".claude/settings.json", 1),
        ("AGENTS.md", 1),
    ]


def test_the_last_check_cannot_be_lifted_in_a_shallow_clone(checked, tmp_path):
    checked.add("rules/logging").append("src/a.py", "print(2)\n").build()
    checked.commit().git("clone", "--depth=2", checked.root.as_uri(), str(tmp_path / "clone"))
    assert "as the base has it" in Repo(tmp_path / "clone").run(
        "guard", "--diff", "HEAD^", "--only-checks", status=1
    )


@pytest.mark.parametrize("command", ["sed -i s/a/b/ $(ls src/*)", "awk -f fix.awk", "echo x > $FILE"])
def test_a_write_that_the_words_do_not_show_is_found_also_in_a_worktree_entered_later(checked, command):
    checked.git("worktree", "add", "inner")
    inner = Repo(checked.root / "inner").append("src/a.py", "print(2)\n")
    call = claude(inner, "Bash", {"command": command}) | {"hook_event_name": "PostToolUse"}
    told = checked.invoke("guard", input=json.dumps(call), env={"CLAUDE_PROJECT_DIR": str(checked.root)})
    assert "src/a.py:4" in told.stdout


def test_a_rule_file_in_place_can_have_a_check(repo):
    rule = "---\nglobs: *.py\nenforce:\n  deny_text: TODO\nalwaysApply: false\n---\nFinish it.\n"
    repo.write({".cursor/rules/a.mdc": rule, "a.py": "TODO\n", "a.txt": "TODO\n"}).config(
        in_place=[".cursor/"]
    ).build()
    assert found(repo.commit(), "--all") == [("denied-text", "a.py", 1)]
    assert is_refused(repo, "Write", file_path="b.py", content="TODO")
    assert repo.replace(".cursor/rules/a.mdc", "deny_text", "deny_txt").error()["line"] == 4


def test_a_branch_cannot_lift_the_check_of_a_rule_file_in_place(repo):
    repo.write({".cursor/rules/a.mdc": "---\nglobs: *.py\nenforce: {deny_text: TODO}\n---\nFinish it.\n"})
    repo.config(agents=["cursor"], enforce="ci", in_place=[".cursor/"]).build()
    repo.commit().replace(".cursor/rules/a.mdc", "enforce: {deny_text: TODO}\n", "")
    assert found(repo.write({"a.py": "TODO\n"})) == [("denied-text", "a.py", 1)]


def test_a_rule_that_is_renamed_with_its_waivers_is_not_lifted(repo):
    repo.config().add("rules/old", scope="src/**", enforce=NO_PRINT).build()
    repo.write({"src/a.py": "print(1)  # instructc-allow old: a banner\n"}).commit().run("mv", "old", "new")
    repo.replace("src/a.py", "allow old", "allow new").run("guard", "--diff", "HEAD")
    assert repo.append("src/a.py", "print(2)\n").codes("guard", "--diff", "HEAD", status=1) == ["denied-text"]


def test_a_build_mends_a_merge_conflict_in_a_plugin(repo):
    plugin = ".opencode/plugins/instructc.js"
    repo.config(agents=["opencode"]).add("rules/a", enforce=NO_PRINT).build()
    built = repo.read(plugin)
    repo.write({plugin: f"<<<<<<< HEAD\n{built}=======\nother\n>>>>>>> branch\n"}).build()
    assert repo.read(plugin) == built
    assert repo.backups()
