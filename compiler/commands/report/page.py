"""One HTML file that needs nothing else: the content as JSON, and the style and script that show it."""

import json
from base64 import b64encode
from collections.abc import Mapping
from hashlib import sha256
from importlib import resources

import jinja2

from instructc import __version__

GENERATOR = '<meta name="generator" content="instructc'
_ASSETS = resources.files(__package__) / "assets"
_FIRST = ("theme.css", "layout.css", "dom.js", "content.js")
"""The others build on these. The scripts run as one, which starts when the page is loaded."""


def page(content: Mapping[str, object]) -> str:
    style, script = _joined(".css"), _joined(".js")
    data = json.dumps(content, ensure_ascii=False, separators=(",", ":"))
    html: str = jinja2.Template(_joined(".html.j2"), autoescape=True).render(
        title=content["title"],
        version=__version__,
        content=data.replace("<", "\\u003c"),  # Then no text can end the element that holds it.
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
    )
    return html.encode(errors="replace").decode()  # A file's name need not be UTF-8.


def _joined(suffix: str) -> str:
    names = dict.fromkeys([*_FIRST, *sorted(each.name for each in _ASSETS.iterdir())])
    return "\n".join((_ASSETS / name).read_text("utf-8") for name in names if name.endswith(suffix))


def _hash(text: str) -> str:
    return b64encode(sha256(text.encode()).digest()).decode()
