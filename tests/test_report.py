"""The report, in a real browser."""

import json
import os
import shutil
from itertools import combinations
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

from instructc.compiler.commands.report import lookup
from instructc.targets.registry import AGENTS
from tests.repo import PROJECT, Repo, bullets, document

AXE = PROJECT / "build/axe/node_modules/axe-core/axe.min.js"
AXE_RUN = "options => axe.run({...options, resultTypes: ['violations']}).then(all => all.violations)"
HOSTILE = "</script><!--<img src=x onerror=alert(1)>"
PHONE = {"width": 390, "height": 800}
DESK = {"width": 1280, "height": 800}
HAND_WRITTEN = {
    "AGENTS.md": "# Shop\n\nRead @docs/style.md first.\n",
    "CLAUDE.md": "@AGENTS.md\n",
    "docs/style.md": "Prefer short names.\n",
    "api/AGENTS.md": "Version each endpoint.\n",
    "api/v1/a.py": "",
    "api/v1/a.ts": "",
    "api/GEMINI.md": "Only for one agent.\n",
    "web/A.TSX": "",
    "web/b.tsx": "",
    "web/deep/c.css": "",
    "web/.cursor/rules/css.mdc": "---\nglobs: deep/*.css\n---\nNo ids in selectors.\n",
    ".claude/rules/ui.md": document("Name each prop.", paths=["web/**/*.{tsx,css}", "!web/b.tsx"]),
    ".cursor/rules/other.mdc": "---\nglobs: !**/*.ts\n---\nAll but one language.\n",
    ".github/instructions/py.instructions.md": document("Annotate.", applyTo="*.py"),
    ".claude/skills/ship/SKILL.md": document("Tag it.", name="ship", description="Ships a release."),
    ".claude/agents/critic.md": document("Find faults.", name="critic", description="Reviews."),
}


def require(is_there, what):
    if not is_there:
        assert not os.environ.get("REQUIRE_BROWSER"), f"needs {what}"
        pytest.skip(f"needs {what}")


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    require(program, "chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def opened(browser):
    """Opens a repository's report. It must request nothing but itself, and raise or log nothing."""
    pages, events = [], []

    def open_report(repo, **options):
        repo.run("report")
        page = browser.new_page(**options)
        pages.append(page)
        for event in ("request", "pageerror", "dialog", "console"):
            page.on(event, lambda happened: events.append(happened))
        page.goto((repo.root / "instructc-report.html").as_uri())
        return page

    yield open_report
    for page in pages:
        page.close()
    assert len(events) == len(pages), events


def example(repo, name):
    shutil.copytree(PROJECT / "examples" / name, repo.root, dirs_exist_ok=True, symlinks=True)
    return repo


def go(page, view, **parameters):
    script = """hash => location.hash === hash || new Promise(done => {
        addEventListener('hashchange', () => done(), {once: true});
        location.hash = hash;
    })"""
    page.evaluate(script, f"#/{view}?{urlencode(parameters)}")
    return page.locator("main")


def titles(page):
    return page.locator("tbody th a").all_inner_texts()


def test_it_opens_with_errors_then_limits_then_remarks_and_knows_a_hand_edit(repo, opened):
    repo.add("big", bullets("Rule", 175)).add("small").add("other", agents=["gemini"]).build()
    page = opened(repo.append("AGENTS.md", "Added by hand.\n"))
    attention = page.locator(".attention")
    labels = list(dict.fromkeys(attention.locator(".pill").all_inner_texts()))
    assert [label for label in labels if label != "warning"] == ["error", "near limit", "remark"]
    expect(attention).to_contain_text("instructc absorb")
    expect(attention).not_to_contain_text("Run instructc build")
    expect(page.locator(".ranking a").first).to_have_text("Big")


def test_a_source_tree_with_errors_still_gives_a_report(repo, opened):
    page = opened(repo.add("a", "Still readable.", requires="missing"))
    expect(page.locator(".finding").first).to_contain_text("unknown-id")
    expect(go(page, "document", id="a")).to_contain_text("Still readable.")
    page = opened(repo.write({".instructions/config.yaml": "version: ["}))
    expect(page.locator(".pill.error").first).to_be_visible()


def test_documents_are_searched_by_their_words_sorted_and_read(repo, opened):
    repo.add("a", "Use **whole** cents.\n\n| x |\n|---|\n| y |\n\nSee [that](b.md).", title="Money")
    page = opened(repo.add("b", bullets("Point", 30), title="Zebra").add("c", title="Apple"))
    go(page, "documents", sort="size")
    assert titles(page) == ["Zebra", "Money", "Apple"]
    page.get_by_label("Sort by").select_option("title")
    assert titles(page) == ["Apple", "Money", "Zebra"]
    page.get_by_role("searchbox").fill("CENTS whole")
    assert titles(page) == ["Money"]
    page.get_by_role("link", name="Money").click()
    expect(page.locator(".prose strong")).to_have_text("whole")
    expect(page.locator(".prose td")).to_have_text("y")
    page.get_by_role("link", name="that").click()
    expect(page.locator("h1")).to_have_text("Zebra")
    page.go_back()
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("CENTS whole")
    assert titles(page) == ["Money"]


def test_a_document_says_where_it_applies_and_why_it_reaches_each_agent(repo, opened):
    repo.add("a", scope="api/*.py", requires="b").add("b", scope="web/*.ts").add("c", status="draft").build()
    page = opened(repo)
    go(page, "document", id="b")
    expect(page.locator(".facts")).to_contain_text("api/*.py")
    expect(page.locator(".reach li", has_text="claude")).to_contain_text("when the agent opens a file")
    expect(page.locator(".reach li", has_text="codex")).to_contain_text("does not load by itself")
    expect(page.locator(".reach")).to_contain_text("required by a")
    expect(go(page, "document", id="c")).to_contain_text("Why: draft")


def test_skills_subagents_commands_and_servers_are_there(repo, opened):
    page = opened(example(repo, "setup").add("skills/ship/SKILL", name="ship", description="Ships."))
    for type in ("skill", "subagent", "command", "server"):
        go(page, "").locator(".inventory a", has_text=type).click()
        page.locator("tbody th a").first.click()
        expect(page.locator(".facts dd").first).to_have_text(type)
        expect(page.locator(".reach")).to_contain_text("claude")


def test_hand_written_files_have_types_text_and_relations(repo, opened):
    page = opened(repo.write(HAND_WRITTEN))
    go(page, "documents", type="rule")
    assert "web/.cursor/rules/css.mdc" in titles(page)
    expect(go(page, "document", id=".claude/agents/critic.md")).to_contain_text("subagent")
    expect(go(page, "document", id="docs/style.md")).to_contain_text("Prefer short names.")
    expect(page.locator(".incoming")).to_contain_text("AGENTS.md")
    expect(page.locator(".arrow")).to_have_text("imports")


def test_hand_written_files_say_where_they_apply_and_how_they_nest(repo, opened):
    page = opened(repo.write({**HAND_WRITTEN, ".github/copilot-instructions.md": "Be brief.\n"}))
    for id, applies in {
        "AGENTS.md": "everywhere",
        ".github/copilot-instructions.md": "everywhere",
        ".github/instructions/py.instructions.md": "*.py",
        "web/.cursor/rules/css.mdc": "web/deep/*.css",
        ".claude/skills/ship/SKILL.md": "when called",
        "api/AGENTS.md": "api/**",
    }.items():
        expect(go(page, "document", id=id).locator("dt:text-is('Applies') + dd")).to_have_text(applies)
    expect(page.locator(".outgoing .arrow")).to_have_text("is nested in")
    expect(page.locator(".outgoing .node b")).to_have_text("AGENTS.md")


def test_a_pack_is_listed_with_its_source_and_its_documents(repo, opened):
    page = opened(example(repo, "packs/shop"))
    expect(page.locator(".packs")).to_contain_text("../company")
    page.locator(".packs").get_by_role("link", name="4 documents").click()
    expect(page.get_by_role("status")).to_have_text("4 of 5 documents")
    page.get_by_role("link", name="Secrets").click()
    expect(page.locator(".facts")).to_contain_text("Sealed")
    page = opened(repo.write({".instructions/packs.lock": "<<<<<<<"}))
    expect(page.locator(".finding").first).to_contain_text("stale-pack")


def test_an_imported_file_reaches_the_agents_that_its_importer_does(repo, opened):
    repo.write({"docs/outer.md": "Outer.\n\n@inner.md\n", "docs/inner.md": "Inner.\n"})
    repo.add("a", "@docs/outer.md", agents=["claude"], scope="*.py").build()
    page = opened(repo)
    go(page, "document", id="docs/inner.md")
    expect(page.locator(".reach li", has_text="claude")).to_contain_text("On read")
    expect(page.locator(".reach li", has_text="claude")).to_contain_text("imported by a")
    expect(page.locator(".reach li", has_text="codex").locator(".pill")).to_have_text("Never")


def test_a_wikilink_leads_to_its_document(repo, opened):
    page = opened(repo.add("a", "See [[b|the other]], not [[nothing]].").add("b", title="Second"))
    expect(go(page, "document", id="a").locator(".prose")).to_have_text("See the other, not [[nothing]].")
    page.get_by_role("link", name="the other").click()
    expect(page.locator("h1")).to_have_text("Second")
    expect(page.locator(".incoming .node b")).to_have_text("A")


def test_going_back_returns_to_the_same_place_in_a_list(repo, opened):
    for number in range(30):
        repo.add(f"r{number}")
    page = opened(repo)
    last = go(page, "documents").locator("tbody th a").last
    last.click()
    expect(page.locator(".prose")).to_be_in_viewport()
    page.go_back()
    expect(last).to_be_in_viewport()


def test_going_back_keeps_the_rows_that_were_added_and_the_header_stays_in_view(repo, opened):
    for number in range(60):
        repo.add(f"r{number}")
    page = opened(repo)
    go(page, "documents").get_by_role("button", name="Show more").click()
    last = page.locator("tbody th a").nth(59)
    last.click()
    expect(page.locator(".prose")).to_be_visible()
    page.go_back()
    expect(last).to_be_in_viewport()
    expect(page.locator("thead th", has_text="claude")).to_be_in_viewport()


def test_a_search_has_phrases_puts_a_title_first_and_marks_what_it_found(repo, opened):
    filler = "The catalog is long. " * 9
    repo.add("a", f"{filler}A level above the log.\n\n{bullets('More', 9)}", title="Apart")
    repo.add("b", f"{filler}Set the log\nlevel once.", title="Together")
    page = opened(repo.add("c", "Be **quiet**.", title="Log level").add("d", "Other."))
    go(page, "documents", q="log level")
    assert titles(page) == ["Log level", "Together", "Apart"]
    expect(page.locator(".excerpt strong")).to_have_text("quiet")
    expect(page.locator(".excerpt mark")).to_have_text(["log level", "level", "log"])
    page.get_by_role("searchbox").fill('once "LOG level"')
    assert titles(page) == ["Together"]
    page.get_by_role("link", name="Together").click()
    expect(page.locator(".prose mark")).to_have_text(["log level", "once"])


def test_hooks_are_listed_without_their_arguments(repo, opened):
    mine = {"Stop": [{"hooks": [{"type": "command", "command": "./notify.sh --key hunter"}]}]}
    repo.write({".claude/settings.json": json.dumps({"hooks": mine})})
    repo.config(hooks={"tests": {"event": "stop", "run": "make test", "agents": ["codex"]}}).add("a").build()
    page = opened(repo)
    go(page, "documents", type="hook")
    assert titles(page) == ["instructc guard", "tests", "Stop in .claude/settings.json"]
    expect(page.locator(".excerpt")).to_contain_text(["checks", "make test on stop", "./notify.sh …"])
    assert page.locator("td[data-label=codex]").all_inner_texts() == ["At launch", "At launch", "Never"]
    assert page.locator("td[data-label=claude]").all_inner_texts() == ["Never", "Never", "At launch"]
    assert "hunter" not in repo.read("instructc-report.html")


def test_servers_of_one_name_show_what_each_file_has(repo, opened):
    for path, host in ((".mcp.json", "one.example"), (".cursor/mcp.json", "two.example")):
        repo.write({path: json.dumps({"mcpServers": {"docs": {"type": "http", "url": f"https://{host}/x"}}})})
    main = go(opened(repo), "document", id="server:docs")
    expect(main.locator("dt:has-text('In .mcp.json') + dd")).to_have_text("host one.example")
    expect(main.locator("dt:has-text('In .cursor/mcp.json') + dd")).to_have_text("host two.example")
    expect(main.locator(".reach li", has_text="cursor")).to_contain_text(".cursor/mcp.json")


def test_the_cost_at_launch_counts_pointers(repo, opened):
    repo.config(agents=["codex"]).add("a", when="deploying").build()
    tokens = repo.json("explain")["agents"]["codex"]["documents"][0]["tokens"]
    page = opened(repo)
    expect(page.locator("article.card")).to_contain_text(f"About {tokens} of them are pointers")
    expect(go(page, "documents").locator("td[data-label='Launch cost']")).to_have_text(str(tokens))


def test_an_index_is_told_from_a_pointer_and_a_limit_lists_what_fills_it(repo, opened):
    for number in range(30):
        repo.add(f"r{number}", scope=f"*.e{number}")
    repo.config(limits={"claude": {"launch_lines": 30}}).add("big", bullets("Rule", 18)).build()
    page = opened(repo)
    page.locator(".tight").get_by_text("What fills it").click()
    expect(page.locator(".tight li").first).to_have_text("Big18 lines")
    codex = go(page, "document", id="r7").locator(".reach li", has_text="codex")
    expect(codex.locator(".pill")).to_have_text("In an index")
    expect(codex).to_contain_text("behind 1 index page")


def test_each_view_says_when_agents_do_not_have_the_source_as_it_is(repo, opened):
    repo.add("a", "One.\n\nTwo.").add("b", "Other.", enforce={"deny_edit": "x"})
    repo.add("c", "Third.", enforce={"deny_edit": "y"}).build()
    expect(opened(repo).locator(".doubt")).to_have_count(0)
    page = opened(repo.add("a", "One.").add("c", "Third.", enforce={"deny_edit": "z"}))
    expect(go(page, "document", id="c").locator(".unbuilt")).to_be_visible()
    expect(go(page, "paths").locator(".doubt")).to_contain_text("a build would change")
    expect(go(page, "document", id="a").locator(".unbuilt")).to_be_visible()
    expect(go(page, "document", id="b").locator(".unbuilt")).to_have_count(0)
    page = opened(repo.add("b", related="typo"))
    expect(go(page, "document", id="a").locator(".doubt")).to_contain_text("The source has errors")


def test_documents_in_place_specs_suspect_links_and_coverage_are_shown(repo, opened):
    repo.config(in_place=["web/AGENTS.md"]).write({"web/AGENTS.md": "Name each prop.\n"})
    repo.add("specs/cart", "It holds ten items.").add("decisions/idle", "Unused.")
    repo.add("a", "Refuse the eleventh.", implements="cart").add("b", "No reason.").build()
    page = opened(repo.commit().add("specs/cart", f"It holds {HOSTILE} items."))
    page.get_by_role("link", name="In place: 1").click()
    expect(page.locator("tbody th")).to_contain_text("in place · web/**")
    go(page, "").locator(".coverage li", has_text="no reason").get_by_role("link").click()
    expect(page.locator("tbody th a")).to_have_text(["B"])
    main = go(page, "document", id="a")
    expect(main.locator(".finding", has_text="suspect-link").locator("ins")).to_contain_text(HOSTILE)
    expect(main.locator(".outgoing .node")).to_contain_text("spec")


def test_a_rule_shows_its_checks_and_the_waivers_in_files_that_git_does_not_ignore(repo, opened):
    checks = {"deny_text": [r"\bprint\("], "run": "tools/check", "examples": {"bad": ["print(x)"]}}
    repo.write({"cli.py": f"x = 1\nprint(x)  # instructc-allow a: {HOSTILE} is shown\n"})
    repo.write({".gitignore": "mine.py\n", "mine.py": "print(x)  # instructc-allow a: hunter\n"})
    page = opened(repo.add("a", scope="*.py", enforce=checks).add("b"))
    page.get_by_role("link", name="Rules with waivers: 1").click()
    page.locator("tbody th a").click()
    expect(page.locator(".checks code")).to_have_text([r"\bprint\(", "print(x)", "tools/check"])
    expect(page.locator(".waivers li")).to_have_text([f"cli.py:2{HOSTILE} is shown"])


def hand_written(repo):
    return repo.write(HAND_WRITTEN).link("linked", "api").link("linked.py", "web/b.tsx")


def with_a_hook(repo):
    repo.write({"api/a.py": "", "api/a.sql": "", "api/old/b.py": "", "c.py": ""})
    repo.config(inject=True, agents=["claude", "codex", "cursor", "gemini", "copilot"])
    repo.add("a", scope=["*.py", "!api/old/"], requires="b").add("b", "More.", scope="api/*.sql")
    repo.add("c", "In a folder.", scope="api/").build()
    return repo


def with_rules_for_every_agent(repo):
    """A path's answer is worked out without the rule files that miss it, unless they import."""
    repo.write({"api/a.py": "", "b.ts": "", "shared.md": "Imported by a rule.\n"})
    repo.write({".claude/rules/mine.md": document("@../../shared.md", paths=["*.ts"])})
    repo.config(agents=list(AGENTS)).add("a", scope="*.py").add("b", "More.", scope="*.ts")
    repo.add("c", "Nearly all.", scope=["**", "!*.py"]).build()
    return repo


@pytest.mark.parametrize(
    "make", [hand_written, with_a_hook, with_rules_for_every_agent, lambda repo: example(repo, "monorepo")]
)
def test_the_figures_for_every_path_are_those_of_explain(repo, opened, make):
    paths = [path.relative_to(repo.root).as_posix() for path in sorted(make(repo).root.rglob("*"))]
    page = opened(repo)
    for path in [".", *(path for path in paths if not path.startswith("."))]:
        explained = repo.json("explain", str(repo.root / path))["agents"]
        go(page, "paths", path=path)
        cards = [" ".join(text.split()) for text in page.locator(".totals a").all_inner_texts()]
        assert len(cards) == len(explained)
        for card, (name, agent) in zip(cards, explained.items(), strict=True):
            totals = f"{agent['tokens']:,} tokens {agent['at_launch']['tokens']:,} at launch"
            assert card.startswith(f"{name} {totals} {agent['lines']:,} line"), path
            assert card.endswith(f" {agent['bytes']:,} bytes"), path
        shown = page.evaluate("path => agents.map((_, index) => rowsFor(knownPath(path), index))", path)
        for rows, agent in zip(shown, explained.values(), strict=True):
            keys = ("id", "arrives", "reason", "times", "tokens")
            expected = {row["id"]: {key: row[key] for key in keys} for row in agent["documents"]}
            assert {row["id"]: {key: row[key] for key in keys} for row in rows} == expected, path


def test_a_path_that_does_not_exist_gets_no_figures(repo, opened):
    page = opened(repo.write(HAND_WRITTEN))
    expect(go(page, "paths", path="api/v1/new.py")).to_contain_text("is not in the repository")
    expect(page.locator(".totals")).to_have_count(0)
    page.get_by_role("link", name="api/v1/").click()
    page.get_by_role("link", name="a.py").click()
    page.get_by_role("link", name="copilot").click()
    expect(page.locator(".loaded details[open]").first).to_contain_text("py.instructions.md")


def test_part_of_a_path_finds_it(repo, opened):
    page = opened(repo.write(HAND_WRITTEN))
    go(page, "paths", agent="cursor").get_by_role("searchbox").fill("DEEP")
    expect(page.locator(".rows a")).to_have_text(["web/deep/", "web/deep/c.css"])
    page.keyboard.press("Enter")
    expect(page.get_by_role("searchbox")).to_have_value("web/deep/")
    expect(page.locator(".totals [aria-current]")).to_contain_text("cursor")


def test_past_the_limit_on_work_a_path_says_so(repo, opened, monkeypatch):
    monkeypatch.setattr(lookup, "MOST_ANSWERS", 0)
    page = opened(repo.write(HAND_WRITTEN))
    expect(go(page, "paths", path="web/b.tsx")).to_contain_text("instructc explain PATH")
    expect(page.locator(".totals")).to_have_count(0)


@pytest.mark.parametrize("viewport", [DESK, PHONE])
def test_the_graph_has_whole_titles_and_nothing_overprints(repo, opened, viewport):
    long = "A title that goes on for much longer than any box is wide, and differs only at its end: "
    for name in ("r1", "r2", "r3", "old", "wide", "other"):
        repo.add(name, title=long + name)
    repo.add("decisions/d").add("user", title="x" * 120, requires="hub", related="hub")
    relations = {"supersedes": "old", "implements": "d", "overrides": "wide", "related": "other"}
    page = opened(repo.add("hub", requires=["r1", "r2", "r3"], **relations), viewport=viewport)
    go(page, "graph")
    labels = page.locator(".arrow").all_inner_texts()
    assert set(labels) == {"requires", "supersedes", "implements", "overrides", "relates to"}
    assert long + "r3" in page.locator(".node b").all_inner_texts()
    assert page.locator(".node").evaluate_all("all => all.every(n => n.scrollWidth <= n.clientWidth)")
    boxes = page.locator(".node, .arrow span").evaluate_all("all => all.map(n => n.getBoundingClientRect())")
    assert all(box["left"] >= 0 and box["right"] <= viewport["width"] for box in boxes)
    for a, b in combinations(boxes, 2):
        is_beside = a["right"] <= b["left"] or b["right"] <= a["left"]
        assert is_beside or a["bottom"] <= b["top"] or b["bottom"] <= a["top"]
    page.get_by_role("link", name=long + "old").first.click()
    expect(page.locator(".centre")).to_contain_text("superseded by hub")


def test_a_repositorys_text_stays_text(repo, opened):
    body = (
        f"{HOSTILE}\n\n<script>alert(1)</script>\n\n![picture](picture.png) <iframe src=x></iframe>\n\n"
        "[a](javascript:alert(1)) [b](JaVa&#115;cript:alert(1)) [c](data:text/html,x) [d](other.html)\n\n"
        f"{'*' * 3000}deep{'*' * 3000}"
    )
    path = "a'&amp;#?%20 {{x}}" if os.name == "nt" else '"><img src=x onerror=alert(1)>#?%20'
    repo.config(title=HOSTILE).write({f"{path}/AGENTS.md": body, "__proto__/constructor": ""})
    repo.add("a", body, title=HOSTILE, related="b", tags=f'">{HOSTILE}').add("b", when=HOSTILE).run("build")
    page = opened(repo)
    assert HOSTILE in page.title()
    for view, parameters, text in [
        ("", {}, path),
        ("documents", {"q": "<img"}, "<img src=x"),
        ("document", {"id": "a"}, "<script>alert(1)</script>"),
        ("document", {"id": f"{path}/AGENTS.md"}, "[image: picture]"),
        ("document", {"id": "__proto__"}, "Not in this report"),
        ("graph", {}, "<img src=x"),
        ("paths", {"path": path}, path),
        ("paths", {"path": HOSTILE}, HOSTILE),
        ("paths", {"path": "__proto__/constructor"}, "tokens"),
    ]:
        main = go(page, view, **parameters)
        expect(main).to_contain_text(text)
        assert main.locator("img, script, iframe, [href]:not([href^='#/'])").count() == 0


def test_no_secret_is_in_the_file(repo):
    token = "ghp_" + "a1B2c3D4e5" * 4
    servers = """{"mcpServers": {
        "local": {"command": "run", "args": ["--key", "hunter-one"], "env": {"DB_KEY": "hunter-two"}},
        "far": {"type": "http", "url": "https://me:hunter-3@example.com/hunter-4?k=hunter-5",
                "headers": {"X-Key": "hunter-six"}}}}"""
    key = "-----BEGIN PRIVATE KEY-----\nhunter-seven\n-----END PRIVATE KEY-----"
    repo.write({"CLAUDE.md": f"# {token}\n\n{key}\n\n@.mcp.json @mine.md\n", ".mcp.json": servers})
    repo.write({".gitignore": "mine.md\n", "mine.md": "hunter-eight\n"}).run("report")
    html = repo.read("instructc-report.html")
    assert "DB_KEY" in html and "example.com" in html
    assert "hunter" not in html and token not in html


def test_the_same_files_give_the_same_bytes_in_any_folder(repo, tmp_path):
    example(repo, "monorepo").run("report")
    first = repo.read("instructc-report.html")
    repo.run("report")
    other = example(Repo(tmp_path / "another name"), "monorepo")
    other.run("report")
    assert first == repo.read("instructc-report.html") == other.read("instructc-report.html")


def test_the_keyboard_finds_and_opens_one_of_more_documents_than_a_list_shows(repo, opened):
    for number in range(210):
        repo.add(
            f"r{number}", f"Word{number}x.", scope=f"p{number % 20}/*.py", related="r0" if number else []
        )
    page = opened(repo)
    page.keyboard.press("/")
    assert len(titles(page)) < 100
    page.keyboard.type("word177x")
    expect(page.get_by_role("status")).to_have_text("1 of 210 documents")
    while page.locator("tbody a:focus").count() == 0:
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("h1:focus")).to_have_text("R177")
    go(page, "graph", id="r0")
    page.locator(".graph .more").press("Enter")
    expect(page.locator(".incoming .node")).to_have_count(206)


@pytest.mark.parametrize("viewport", [DESK, PHONE])
def test_axe_finds_nothing_and_no_view_is_wider_than_the_screen(repo, opened, viewport):
    require(AXE.exists(), "axe-core: `make axe`")
    example(repo, "monorepo").append("AGENTS.md", bullets("By hand", 150))
    repo.add("a", "#### Deep\n\n| a |\n|---|\n| `b` |\n\n> [c](https://example.com)\n\n    d", scope="gone/")
    page = opened(repo, viewport=viewport)
    page.evaluate(AXE.read_text("utf-8"))
    for view, parameters in [
        ("", {}),
        ("documents", {"q": "e"}),
        ("document", {"id": "a"}),
        ("graph", {}),
        ("paths", {}),
        ("paths", {"path": "a"}),
    ]:
        go(page, view, **parameters).locator("details").evaluate_all("all => all.forEach(d => d.open = true)")
        # The theme changes only colours.
        for scheme, options in (
            ("light", {}),
            ("dark", {"runOnly": ["color-contrast", "link-in-text-block"]}),
        ):
            page.emulate_media(color_scheme=scheme)
            violations = page.evaluate(AXE_RUN, options)
            assert [(each["id"], each["nodes"][0]["html"]) for each in violations] == [], (view, scheme)
        assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"]


def test_on_a_phone_each_agent_is_in_view(repo, opened):
    page = opened(example(repo, "setup"), viewport=PHONE)
    cells = go(page, "documents").locator("tbody tr").first.locator(".pill").all()
    assert len(cells) == 6
    for cell in cells:
        expect(cell).to_be_in_viewport()


def test_it_follows_the_systems_theme_and_switches(repo, opened):
    page = opened(repo.write({"AGENTS.md": "Text.\n"}), color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(17, 20, 26)")
    page.get_by_role("button", name="Switch theme").press("Enter")
    expect(page.locator("body")).to_have_css("background-color", "rgb(246, 247, 249)")


def test_it_replaces_only_a_report(repo):
    repo.add("a").write({"mine.html": "Mine."}).run("report", "-o", "mine.html", status=2)
    repo.run("report")
    assert "Wrote" in repo.run("report")
