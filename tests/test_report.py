"""The report, in a real browser."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

HOSTILE = "</script><img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program and not os.environ.get("REQUIRE_BROWSER"):
        pytest.skip("needs chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


def opened(browser, repo, **options):
    repo.run("report")
    page = browser.new_page(**options)
    page.events = []
    for event in ("request", "pageerror", "dialog", "console"):
        page.on(event, lambda happened: page.events.append(happened))
    page.goto((repo.root / "instructc-report.html").as_uri())
    return page


def test_a_hostile_title_stays_text_and_nothing_is_fetched(repo, browser):
    repo.config(title=HOSTILE).add("a", title=HOSTILE, related="b", tags=f'">{HOSTILE}').add(
        "b", when=HOSTILE
    ).build()
    page = opened(browser, repo)
    assert HOSTILE in page.title()
    expect(page.locator("tbody th").first).to_contain_text(HOSTILE)
    assert (page.locator("img").count(), page.locator("script").count(), len(page.events)) == (0, 1, 1)


def test_the_keyboard_searches_and_follows_the_graph_at_a_thousand_documents(repo, browser):
    for number in range(1000):
        repo.add(f"r{number}x", scope=f"p{number % 20}/*.py", related=f"r{number // 2}x" if number else [])
    repo.run("build")
    page = opened(browser, repo)
    page.keyboard.press("/")
    page.keyboard.type("r777x")
    expect(page.locator("tbody tr:visible")).to_have_count(1)
    page.locator(".node").first.focus()
    page.keyboard.press("Enter")
    expect(page.locator("tr:target")).to_be_in_viewport()
    expect(page.locator("#count")).to_have_text("1000 of 1000")


def test_it_follows_the_systems_theme_and_switches(repo, browser):
    page = opened(browser, repo.write({"AGENTS.md": "Text.\n"}), color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(17, 20, 26)")
    page.get_by_role("button").press("Enter")
    expect(page.locator("body")).to_have_css("background-color", "rgb(246, 247, 249)")
    expect(page.get_by_role("meter").first).to_be_visible()


def test_it_replaces_only_a_report(repo):
    repo.add("a").write({"mine.html": "Mine."}).run("report", "-o", "mine.html", status=2)
    repo.run("report")
    assert "Wrote" in repo.run("report")
