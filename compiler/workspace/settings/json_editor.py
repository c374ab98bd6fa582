"""Edits JSON text in place. What is added follows the style around it, and removing it restores the bytes."""

import json
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, NamedTuple

from instructc.compiler.workspace.settings.comments import Stretch
from instructc.compiler.workspace.settings.editor import PLAIN, Editor, Route
from instructc.schemas.syntax.json_text import COMMENT, LINE_END, Node, line_at, parse
from instructc.schemas.syntax.text import Edit, apply_edits, end_of_match

_SPACES = re.compile(r"[ \t]*")
_REST_OF_LINE = re.compile(rf"(?:[ \t]++|{COMMENT})*+")
_INDENTED_KEY = re.compile(r'[\r\n]([ \t]+)"')

# The layouts of a container, as the lock names them.
_ABSENT = "absent"
"""The file has no value yet."""
_OPEN = "open"
"""Empty, with white space between its brackets."""


class _Style(NamedTuple):
    """How to write a new child of a container."""

    gap: str
    """What comes before it: a line end and indentation, a space, or nothing."""
    indent: str | None = None
    """One level of indentation inside it. None keeps it on one line."""


class JsonEditor(Editor):
    """JSON, with or without comments."""

    def get(self, route: Route) -> Any:
        node = self._find(route)
        return node.value if node else None

    def places(self, route: Route) -> list[Stretch]:
        node = self._find(route)
        return [(node.key_start, node.end)] if node else []

    def require(self, route: Route, kind: type) -> None:
        if not route and self._find(()) is None:
            self._splice(0, 0, "{}" + self._line_end(0))
        elif self._find(route) is None:
            self.put({route: kind()})
        super().require(route, kind)

    def put(self, values: Mapping[Route, Any]) -> None:
        edits = []
        added: dict[Route, dict[int | str, Any]] = {}
        for route, value in values.items():
            node = self._find(route)
            if node:
                edits.append(Edit(node.start, node.end, self._written(value, self._style(route[:-1]))))
            else:
                added.setdefault(route[:-1], {})[route[-1]] = value
        for route, children in added.items():
            edits += self._additions(route, children)
        self.text = apply_edits(self.text, edits)

    def remove(self, routes: Collection[Route]) -> None:
        leaving = set(routes)
        cuts: list[tuple[Node, Callable[[Node], None]]] = []
        for route in {route[:-1] for route in leaving}:
            if any(route[:length] in leaving for length in range(len(route) + 1)):
                continue  # The container itself goes.
            children = self._node(route).children
            staying = [child for child in children if (*route, child.step) not in leaving]
            cuts += ((child, self._cut) for child in children if (*route, child.step) in leaving)
            if staying and children[-1].comma is None:
                cuts.append((staying[-1], self._cut_comma))
        # From the end, so that the offsets of the others hold.
        for child, cut in sorted(cuts, key=lambda each: -each[0].end):
            cut(child)

    def is_empty(self, route: Route) -> bool:
        node = self._find(route)
        return node is not None and node.value in ([], {}) and not self._inside(node).strip()

    def layout(self, route: Route) -> str:
        node = self._find(route)
        if node is None:
            return _ABSENT
        if self.is_empty(route) and self._inside(node):
            return _OPEN
        return PLAIN

    def restore(self, route: Route, layout: str) -> None:
        node = self._node(route)
        if layout == PLAIN:
            self._splice(node.start + 1, node.end - 1, "")
        elif layout == _ABSENT and not route:
            line_end = LINE_END.match(self.text, node.end)
            self._splice(node.start, line_end.end() if line_end else node.end, "")

    def _find(self, route: Route) -> Node | None:
        node = parse(self.text, self.path)
        for step in route:
            if node is None:
                return None
            matches = node.by_step.get(step, [])
            if len(matches) > 1:
                message = f"`{step}` is set twice, and an agent reads only one of the values"
                raise self._invalid(line_at(self.text, matches[1].key_start), message, "Join the two.")
            node = matches[0] if matches else None
        return node

    def _node(self, route: Route) -> Node:
        node = self._find(route)
        assert node is not None
        return node

    def _additions(self, route: Route, children: Mapping[int | str, Any]) -> Iterator[Edit]:
        container, style = self._node(route), self._style(route)
        added = f",{style.gap}".join(self._member(step, value, style) for step, value in children.items())
        if not container.children:
            yield self._filling(container, added, style)
            return
        last = container.children[-1]
        offset = last.end
        if last.comma:
            offset = last.comma + 1
            added += ","
        else:
            yield Edit(offset, offset, ",")
        if LINE_END.match(style.gap):
            # A comment at the end of the line stays with its own entry.
            offset = end_of_match(_REST_OF_LINE, self.text, offset)
        yield Edit(offset, offset, style.gap + added)

    def _filling(self, container: Node, added: str, style: _Style) -> Edit:
        offset = container.start + 1
        inside = self._inside(container)
        if LINE_END.match(style.gap):
            offset = end_of_match(_REST_OF_LINE, self.text, offset)
            added = style.gap + added
            if not inside:
                added += self._line_end(offset) + self._indentation(container.start)
        elif inside.startswith((" ", "\t")):
            added = " " + added
        return Edit(offset, offset, added)

    def _cut_comma(self, child: Node) -> None:
        if child.comma:
            self._splice(child.comma, child.comma + 1, "")

    def _cut(self, child: Node) -> None:
        """Removes a child, its comma, and the white space that set it apart. Comments beside it stay."""
        self._cut_comma(child)
        start, end = child.key_start, child.end
        gap = self.text[child.gap_start : start]
        before_spaces = gap.rstrip(" \t")
        after_spaces = end_of_match(_SPACES, self.text, end)
        following = self.text[after_spaces]
        has_line_comment = any(comment.startswith("//") for comment in re.findall(COMMENT, gap))
        if not before_spaces.endswith(("\r", "\n")):
            is_first = self.text[child.gap_start - 1] != ","
            if is_first and following not in "]}/\r\n":
                end = after_spaces
            else:
                start = child.gap_start + len(before_spaces)
        elif following in "\r\n" or (following in "]}" and not has_line_comment):
            start = child.gap_start + len(before_spaces.removesuffix("\n").removesuffix("\r"))
        else:
            end = after_spaces
        self._splice(start, end, "")

    def _style(self, route: Route) -> _Style:
        container = self._node(route)
        line_end = self._line_end(container.end)
        if not container.children:
            if not self._opens_onto_lines(route):
                return _Style(self._space())
            level = self._level()
            return _Style(line_end + self._indentation(container.start) + level, level)
        last = container.children[-1]
        if not LINE_END.search(self.text, last.gap_start, last.key_start):
            return _Style(self._space())
        gap = line_end + self._indentation(last.key_start)
        if last.children and not LINE_END.search(self.text, last.start, last.end):
            return _Style(gap)
        return _Style(gap, self._level())

    def _opens_onto_lines(self, route: Route) -> bool:
        """Whether the children of an empty container get a line each."""
        container = self._node(route)
        if self._inside(container):
            return bool(
                LINE_END.match(self.text, end_of_match(_REST_OF_LINE, self.text, container.start + 1))
            )
        return not route or bool(LINE_END.match(self._style(route[:-1]).gap))

    def _member(self, step: int | str, value: Any, style: _Style) -> str:
        name = "" if isinstance(step, int) else f"{self._written(step, style)}:{self._space()}"
        return name + self._written(value, style)

    def _written(self, value: Any, style: _Style) -> str:
        comma, colon = ",", ":" + self._space()
        if style.indent is None:
            comma += self._space()
        text = json.dumps(value, indent=style.indent, separators=(comma, colon), ensure_ascii=False)
        return text.replace("\n", style.gap)

    def _space(self) -> str:
        """What follows a colon or a comma: nothing in a minified file."""
        members = self._node(()).children
        if members and self.text[members[0].start - 1] == ":":
            return ""
        return " "

    def _level(self) -> str:
        """One level of the file's indentation."""
        root = self._node(())
        indented = _INDENTED_KEY.search(self.text, root.start, root.end)
        if indented is None:
            return "  "
        return indented[1]

    def _indentation(self, offset: int) -> str:
        line_start = max(self.text.rfind("\n", 0, offset), self.text.rfind("\r", 0, offset)) + 1
        return self.text[line_start : end_of_match(_SPACES, self.text, line_start)]

    def _inside(self, container: Node) -> str:
        return self.text[container.start + 1 : container.end - 1]

    def _splice(self, start: int, end: int, new: str) -> None:
        self.text = self.text[:start] + new + self.text[end:]
