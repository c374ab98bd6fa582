"""Generated source trees."""

from typing import NamedTuple

from hypothesis import strategies as st

from tests.repo import document

FILES = ["main.py", "a/x.py", "a/b/x.ts", "a/b/c/x.py", "a/b/c/d/e/x.test.ts", "lib/a/x.py"]
_FOLDERS = ["a/**", "a/b/", "/a/b/c", "a/b/c/d/**", "a/b/c/d/e/**", "lib/**"]
_REACHES = [
    *[{}] * 6,
    *({"scope": folder} for folder in _FOLDERS),
    {"scope": "*.py"},
    {"scope": ["a/**/*.{ts,py}", "!*.test.ts"]},
    {"scope": ["a/**", "!a/b/c/**"]},
    {"when": "releasing"},
    {"agents": "claude"},
]


class Generated(NamedTuple):
    id: str
    marker: str
    keys: dict
    is_live: bool


class Tree(NamedTuple):
    files: dict
    documents: list
    launch_lines: int
    chain_bytes: int


@st.composite
def trees(draw, *, has_limits=True):
    files, documents = dict.fromkeys(FILES, ""), []
    for number in range(draw(st.integers(1, 30))):
        folder = draw(st.sampled_from(["rules"] * 4 + ["guides", "decisions", "specs", "memory"]))
        keys = {
            "priority": draw(st.sampled_from(["low", "normal", "high"])),
            **draw(st.sampled_from(_REACHES)),
        }
        is_live = draw(st.integers(0, 5)) < 5
        earlier = [each.id for each in documents if each.is_live and each.id.startswith("rules/")]
        if not is_live:
            keys["status"] = "deprecated"
        elif earlier and "scope" not in keys and draw(st.integers(0, 4)) == 4:
            keys["requires"] = draw(st.sampled_from(earlier))
        each = Generated(f"{folder}/r{number:02}", f"ZZ_{number}_", keys, is_live)
        filler = "".join(f"- Point {number}.{line} \u20ac\n" for line in range(draw(st.integers(0, 50))))
        body = f"# Topic {number}\n\nAbout {number}.\n\n{filler}- {each.marker}"
        files[f".instructions/{each.id}.md"] = document(body, **keys)
        documents.append(each)
    lines, size = (draw(st.integers(45, 120)), draw(st.integers(5000, 7000))) if has_limits else (9999, 32768)
    claude = f"{{launch_lines: {lines}, rule_lines: {40 if has_limits else 9999}}}"
    files[".instructions/config.yaml"] = (
        f"overflow: fit\nlimits: {{claude: {claude}, codex: {{chain_bytes: {size}}}}}\n"
    )
    return Tree(files, documents, lines, size)
