"""The parsers that we wrote, on arbitrary input. FUZZ=50000 runs that many new cases of each."""

import json
import os
from contextlib import suppress

from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from instructc.compiler.hook.commands import read_script
from instructc.compiler.hook.effects import Effects
from instructc.compiler.hook.following import Shell
from instructc.compiler.pipeline import compile_source
from instructc.compiler.source.packs.pins import Pin, digest, format_pins, read_pins
from instructc.compiler.workspace.ownership.lock import format_lock, read_lock, record_of
from instructc.compiler.workspace.settings.entries import editor_for
from instructc.schemas.diagnostic import InputError
from instructc.schemas.output import Block, MarkdownOutput, text_of
from instructc.schemas.patterns.parsing import ScopeError, parse_scope
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Overlay
from instructc.schemas.syntax import json_text
from instructc.schemas.syntax.markdown import Markdown
from instructc.targets.registry import AGENTS
from instructc.targets.shared import patches
from instructc.targets.shared.rule_header import read_header
from tests.rule_files import AGENTS_WITH_RULES, assert_every_agent_loads, loads_of_rule

fuzz = settings(max_examples=int(os.environ.get("FUZZ", 100)), derandomize="FUZZ" not in os.environ)
CONFIG = {paths.CONFIG: f"agents: [{', '.join(AGENTS)}]\n"}


def made_of(pieces, most=20):
    return st.lists(
        st.sampled_from(pieces) | st.sampled_from(pieces) | st.text(max_size=2), max_size=most
    ).map("".join)


KEYS = (
    "scope when id title type agents order date requires template enforce lint name description paths globs"
)
YAML = [
    *(f"\n{key}: " for key in KEYS.split()),
    *"[]{},'\"*&!|>#?:-\\\t\n a1",
    "\n  - ",
    "---",
    "skill",
    "true",
    "&a ",
    "*a",
]
MARKDOWN = [
    *"@[]()<>`*_\\#|-=!\t\n\n ",
    "@x.md",
    "x.md",
    "[[a]]",
    "](",
    "```",
    "<!--",
    "-->",
    "\n# ",
    "\n## a",
    "\n- ",
    "    ",
    "]: ",
]
PATTERN = [*"*?[]{},!^-/\\. #()'\"@+ab", "**", "**/", ".ts", "---"]


def compiles(files):
    """Whatever the input, there are diagnostics or outputs that can be saved."""
    result = compile_source(Overlay(None, CONFIG | files))
    assert bool(result.outputs) != bool(result.errors)
    assert all(text_of(output).encode() or output.content for output in result.outputs.values())
    assert all(diagnostic.line > 0 for diagnostic in result.diagnostics)
    return result


@fuzz
@given(made_of(YAML))
@example("\x85\x85 \nrequires: |")
def test_front_matter_and_config(header):
    compiles({".instructions/a.md": f"---\n{header}\n---\nText.\n"})
    compiles(
        {paths.CONFIG: header.replace("scope", "limits").replace("when", "sources").replace("order", "vars")}
    )


@fuzz
@given(made_of(YAML), st.sampled_from(["", "\n---\nText."]))
def test_other_tools_headers(header, end):
    text = f"---{header}{end}"
    assert text.endswith(read_header(text).body)
    for agent in AGENTS_WITH_RULES:
        assert len(loads_of_rule(agent, text, "a/b.ts")) == 1


@fuzz
@given(made_of(MARKDOWN, 30), st.sampled_from(["", "agents: claude\n", "scope: '*.py'\n"]))
def test_bodies_with_imports_and_links(body, keys):
    result = compiles({".instructions/a.md": f"---\n{keys}---\n{body}\n\nZZ\n", "x.md": "# X\n\nImported.\n"})
    assert result.errors or any("ZZ" in text_of(output) for output in result.outputs.values())


@fuzz
@given(st.lists(made_of(PATTERN, 8), min_size=1, max_size=3))
@example(["a\x85?"])
def test_scope_translation(patterns):
    try:
        scope = parse_scope(patterns)
    except ScopeError:
        return
    examples = (glob.example() for glob in scope.include)
    matching = [path for path in examples if scope.matches(path) and paths.join(path) == path]
    assert_every_agent_loads(scope, matching)


@fuzz
@given(st.text(min_size=1), st.text(), made_of([*'"\\:- \n9', "lines: ", "hash: ", "- body: ", "renderer: "]))
@example("a\rb", "\x85", "")
def test_the_lock(path, id, damage):
    output = MarkdownOutput(path, "x\n", (Block("body", id, "x\n"),))
    lock = read_lock(Overlay(None, {paths.LOCK: f"{damage}\n{format_lock([output])}"}))
    assert lock.records[path][-1] == record_of(output)


PRINTABLE = st.text(min_size=1).filter(str.isprintable) | st.sampled_from(["1.10", "null", "no", " a", "~"])
TRIMMED = PRINTABLE.map(str.strip).filter(bool)


@fuzz
@given(TRIMMED, st.none() | TRIMMED, st.lists(PRINTABLE, max_size=3, unique_by=str.casefold))
def test_the_packs_lock_reads_back(source, version, files):
    pins = {"123": Pin(source, version=version, files=dict.fromkeys(files, digest(b"")))}
    assert read_pins(Overlay(None, {paths.PACKS_LOCK: format_pins(pins)})) == pins


@fuzz
@given(st.integers(0, 200), st.integers(0, 30), made_of([*YAML[-25:], "../", "files: ", "<<<<<<< a\n"], 6))
def test_a_damaged_packs_lock_never_passes_an_edit(start, length, damage):
    lock = format_pins({"acme": Pin("../acme", files={"rules/a.md": digest(b"Theirs.\n")})})
    files = {
        paths.CONFIG: "packs: {acme: {source: ../acme}}\n",
        paths.PACKS_LOCK: lock[:start] + damage + lock[start + length :],
    }
    compiles({**files, f"{paths.PACKS}/acme/rules/a.md": "Theirs.\n"})
    assert compiles({**files, f"{paths.PACKS}/acme/rules/a.md": "Edited.\n"}).errors


SHELL = [
    *"'\"`\\$(){}[]<>|&;#*~=-!@ \t\n\0",
    *("<<E\n", "E\n", "$(", "${", "&&", "2>&1", "case ", "if ", "a", "../"),
    *("cd ", "rm ", "cp ", "sed -i ", "xargs ", "sudo ", "git ", "sh -c ", "eval ", "pwsh -c "),
    *("apply_patch ", "*** Begin Patch\n", "*** Add File: ", "*** Update File: ", "*** Move to: "),
]


@fuzz
@given(made_of(SHELL, 30), st.booleans())
def test_no_text_hides_the_command_before_it(tmp_path, noise, is_powershell):
    effects = Effects()
    Shell(effects, str(tmp_path)).follow(read_script(f"touch first\n{noise}", is_powershell))
    assert effects.written[0] == str(tmp_path / "first")


@fuzz
@given(made_of(SHELL, 30))
def test_a_quoted_here_document_is_only_text(noise):
    cat, after = read_script(f"cat <<'END'\n{noise}\nEND\nls")
    assert (cat.input, after.words) == (noise.replace("\0", ""), ["ls"])


@fuzz
@given(made_of(SHELL, 30))
def test_the_lines_that_a_patch_adds_name_no_file(noise):
    added = noise.replace("\n", "\n+")
    patch = f"*** Begin Patch\n*** Add File: a\n+{added}\n*** Delete File: b\n*** End Patch"
    assert [edit.path for edit in patches.edits_of(patch)] == ["a", "b"]


JSON = [*'{}[],:" \t\n\\1-.e', "\r\n", '"a"', '"b": 1,', "null", "true", "// c\n", "/* c */", "\\u00e9"]
TOML = [
    *"{}[],=.#\"' \t\n\\1a",
    "\r\n",
    '"""',
    "b = 1\n",
    "[c]\n",
    "[[d]]\n",
    "[s.e]\n",
    "s.f = 2\n",
    "# c\n",
]
SETTINGS = {
    "a.json": [
        "{}",
        '{"s":{"m":{"command":"x"}},"n":[1.0,"\\""]}',
        '{\n  // Ours.\n  "s": {\n    "m": {}, // Mine.\n  },\n  "n": []\n}\n',
    ],
    "a.toml": ["", 'n = """\n[s]\n"""\n\n[s.m]\ncommand = "x" # Mine.\n', "s = { m = { a = [1, 2] } }\n"],
}


@st.composite
def damaged_settings(draw, path, pieces):
    text = draw(st.sampled_from(SETTINGS[path]))
    start = draw(st.integers(0, len(text)))
    return text[:start] + draw(made_of(pieces, 4)) + text[start + draw(st.integers(0, 3)) :]


def assert_servers_come_and_go(path, text):
    """A file is refused with a message, or else keeps its values and gets its bytes back."""
    editor, ours = editor_for(text, path), {"x": {"command": "a"}, "y": {"args": ['"']}}
    try:
        editor.require((), dict)
        editor.require(("s",), dict)
        theirs, before = editor.get(()), editor.text
        layout = editor.layout(("s",))
        editor.put({("s", name): entry for name, entry in ours.items()})
    except InputError:
        return
    assume(not ours.keys() & theirs.get("s", {}).keys())
    assert editor.get(()) == theirs | {"s": theirs.get("s", {}) | ours}
    editor.remove([("s", name) for name in ours])
    if editor.is_empty(("s",)):
        editor.restore(("s",), layout)
    assert editor.text == before


@fuzz
@given(damaged_settings("a.json", JSON))
def test_json_settings(text):
    assert_servers_come_and_go("a.json", text)
    with suppress(json.JSONDecodeError):
        assert json.loads(text) == json_text.parse(text, "a.json").value


@fuzz
@given(damaged_settings("a.toml", TOML))
def test_toml_settings(text):
    assert_servers_come_and_go("a.toml", text)


@fuzz
@given(
    made_of(["\n", "\n", "\n\n", "# a", "## a | b", "===", "---", "-|-", "- ", "> ", " ", "    ", "\t", "a"])
)
@example("# a | b\n-|-\nrest\n")
def test_parsing_only_up_to_the_last_heading_finds_what_the_whole_text_has(text):
    assume("\r" not in text)
    whole = Markdown(text)
    found = [heading.line for heading in whole.headings]
    assert found == [block.line for block in whole.blocks if block.kind == "heading"]
