"""Laws that hold for every source tree."""

import random
import re
from collections import Counter

from hypothesis import assume, given, settings
from hypothesis import strategies as st
from pathspec import GitIgnoreSpec

from instructc.compiler.delivery.deliveries import Deliveries
from instructc.compiler.pipeline import compile_source
from instructc.schemas.patterns.parsing import parse_scope
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Overlay
from instructc.targets.loading import Session
from instructc.targets.registry import AGENTS
from tests.rule_files import assert_every_agent_loads
from tests.trees import FILES, trees


def compiled(files):
    result = compile_source(Overlay(None, files))
    assert [d for d in result.diagnostics if d.is_error] == []
    return result


@given(trees())
@settings(max_examples=60)
def test_limits_hold(tree):
    outputs = {path: output.text for path, output in compiled(tree.files).outputs.items()}
    at_launch = ("AGENTS.md", "CLAUDE.md", ".claude/rules/claude-only.md")
    assert sum(outputs.get(path, "").count("\n") for path in at_launch) <= tree.launch_lines
    for file in FILES:
        chain = (
            outputs.get(paths.child(folder, "AGENTS.md"), "") for folder in paths.chain(paths.parent(file))
        )
        assert len("".join(chain).encode()) <= tree.chain_bytes
    assert all(text.count("\n") <= 40 for path, text in outputs.items() if path.startswith(".claude/rules/r"))


@given(trees())
@settings(max_examples=60)
def test_live_documents_are_within_four_reads_and_dead_ones_nowhere(tree):
    outputs = {path: output.text for path, output in compiled(tree.files).outputs.items()}
    texts, reached = tree.files | outputs, {"AGENTS.md"}
    for _ in range(4):
        for path in list(reached):
            reached.update(re.findall(r"`([^`]+\.md)`", texts[path]))
            reached.update(
                paths.join(paths.parent(path), to) for to in re.findall(r"\]\((.*?)\)", texts[path])
            )
    for each in tree.documents:
        if not each.is_live:
            assert not any(each.marker in text or each.id in text for text in outputs.values())
        elif "agents" not in each.keys:
            assert any(each.marker in texts[path] for path in reached)


@given(trees(), st.sampled_from(FILES))
@settings(max_examples=60)
def test_claude_gets_each_rule_at_most_once_and_only_in_scope(tree, file):
    result = compiled(tree.files)
    built = Overlay(None, tree.files | {path: output.text for path, output in result.outputs.items()})
    loads = AGENTS["claude"].reader.load(built, Session(files=(file,)))
    times = Counter(re.findall(r"ZZ_\d+_", "".join(load.text for load in loads if load.arrives != "never")))
    stepped_down = {d.message.split()[0] for d in result.diagnostics if d.code == "stepped-down"}
    for each in tree.documents:
        if each.is_live and each.id.startswith("rules/"):
            scope = result.project.live[each.id].scope
            if scope.is_everywhere and each.id in stepped_down:
                assert times[each.marker] == 0
            else:
                assert times[each.marker] == int(scope.matches(file))


@given(trees())
@settings(max_examples=25)
def test_the_plan_says_what_each_agents_reader_model_finds(tree):
    config = tree.files[paths.CONFIG].replace("limits:", f"agents: [{', '.join(AGENTS)}]\nlimits:")
    # Beside Copilot, Claude's private text stands in its entry, which must have room.
    files = tree.files | {paths.CONFIG: config.replace(f": {tree.launch_lines},", ": 130,")}
    files[".aider.conf.yml"] = "read: AGENTS.md\n"  # The plan takes it that this advice is followed.
    result = compiled(files)
    built = Overlay(None, files | {path: output.content for path, output in result.outputs.items()})
    explainer = Deliveries(built, result)
    for agent in result.project.source.agents:
        found = {row.id: row.arrives for row in explainer.deliver(agent, Session()).rows}
        for each in result.project.instructions:
            arrives = found[each.id]
            assert (arrives == "launch") == result.plan.has_at_launch(each, agent), (agent.name, each.id)
            assert arrives != "never" or not each.is_for(agent.name), (agent.name, each.id)


@given(trees(), st.integers())
@settings(max_examples=25)
def test_the_output_does_not_depend_on_file_order(tree, seed):
    shuffled = dict(random.Random(seed).sample(sorted(tree.files.items()), len(tree.files)))
    assert compiled(shuffled).outputs == compiled(tree.files).outputs


NAMES = ["a", "B", "a.ts", "a.test.ts", "[id]", "x y", "(g)", "a,b", "#c", "!d", "{e}", "f---g"]
SEGMENTS = ["*", "**", "*.ts", "*.test.*", "?", "[a-b]", "[!a]", "{a,B}"] + [
    re.sub(r"[\[\]{},!#]", r"\\\g<0>", name) for name in NAMES
]
file_paths = st.lists(st.sampled_from(NAMES), min_size=1, max_size=4).map("/".join)
patterns = st.builds(
    lambda start, segments, end: start + "/".join(segments) + end,
    st.sampled_from(["", "/"]),
    st.lists(st.sampled_from(SEGMENTS), min_size=1, max_size=3),
    st.sampled_from(["", "", "/"]),
)


@given(st.lists(patterns, min_size=1, max_size=2), st.lists(patterns, max_size=2), st.lists(file_paths))
@settings(max_examples=250)
def test_a_translated_scope_never_matches_less_than_its_source(include, exclude, others):
    scope = parse_scope([*include, *(f"!{pattern}" for pattern in exclude)])
    assume(not scope.is_everywhere)
    matching = [
        path for path in [*others, *(glob.example() for glob in scope.include)] if scope.matches(path)
    ]
    assert_every_agent_loads(scope, matching)


@given(patterns, st.lists(file_paths, min_size=5))
@settings(max_examples=250)
def test_a_pattern_means_what_it_does_in_gitignore(pattern, files):
    assume("{a,B}" not in pattern and "**/" not in pattern[-3:])
    scope, spec = parse_scope([pattern]), GitIgnoreSpec.from_lines([pattern])
    # A name with a wildcard and an extension is taken for files, not folders.
    for path in (path for path in files if "." not in paths.parent(path)):
        steps = [*(f"{folder}/" for folder in paths.chain(paths.parent(path))[1:]), path]
        assert scope.matches(path) == any(map(spec.match_file, steps)) or pattern.endswith("**")
