"""Links from one file of the repository to another."""

import re
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import quote, unquote

from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.inline import one_line
from instructc.schemas.syntax.markdown import Markdown
from instructc.schemas.syntax.text import Edit, apply_edits
from instructc.targets.registry import is_output_path

_NOT_RELATIVE = r"^([a-zA-Z][\w+.-]*:|[/#?]|www\.)|[{<$]"
_ABSOLUTE = r"/|[A-Za-z]:/"


class RelativeHref(NamedTuple):
    path: str
    suffix: str
    """The query and the fragment."""


def link(label: str, path: str, folder: str) -> str:
    """A Markdown link for a file in `folder`."""
    # A bare bracket is escaped. A code span or an escape stays as it is.
    text = re.sub(
        r"`[^`]*`|\\.|([\[\]])", lambda found: f"\\{found[1]}" if found[1] else found[0], one_line(label)
    )
    if not re.match(_ABSOLUTE, path):
        path = paths.relative(path, folder)
    return f"[{text}]({encoded(path)})"


def encoded(path: str) -> str:
    """The path, with the characters percent-encoded that would end or change a link."""
    return re.sub(r"[\s()<>#?%\\]", lambda character: quote(character[0]), path)


def split_href(href: str) -> RelativeHref | None:
    """The path and what follows it, if the link is a relative one."""
    path = re.split(r"[#?]", href)[0]
    if not path or re.search(_NOT_RELATIVE, path):
        return None
    return RelativeHref(path, href[len(path) :])


def rebase(href: str, old_folder: str, new_folder: str, *, reversibly: bool = False) -> str:
    """The same target from another folder. `reversibly` keeps a leading `./` even before `../`."""
    parts = split_href(href)
    if parts is None or old_folder == new_folder:
        return href
    moved = paths.relative(paths.join(encoded(old_folder), parts.path), encoded(new_folder))
    if parts.path.startswith("./") and (reversibly or moved.split("/")[0] not in (".", "..")):
        moved = f"./{moved}"
    if parts.path.endswith("/"):
        moved += "/"
    return moved + parts.suffix


def from_anywhere(tree: Tree, href: str, folder: str) -> str:
    """A link of a personal file, for a reader in any repository.

    One that leads to a file gets the whole path. Any other is about the repository, and starts at its root.
    """
    parts = split_href(href)
    if parts is None:
        return href
    home = tree.home
    assert home
    target = paths.join(folder, unquote(parts.path))
    is_in_source = paths.within(target, paths.SOURCE)
    if is_in_source:  # The tree has edits that the disk lacks. A pack's link is never about the repository.
        is_found = bool(paths.pack_at(target) or tree.kind(target))
    else:
        is_found = bool(home.find(unquote(parts.path), folder))
    if is_found:
        return paths.join(encoded(home.place(folder)), parts.path) + parts.suffix
    if paths.within(folder, paths.SOURCE) and not is_in_source:
        return rebase(href, folder, "")
    return href


def for_reader(tree: Tree, path: str) -> str:
    """How an output names a file. A personal one is read in any repository, and needs the whole path."""
    return tree.home.place(path) if tree.home else path


def base_of(tree: Tree, href: str, folder: str) -> str:
    """The folder that a link starts from: its own, unless it leads somewhere only from the root."""

    def exists(path: str) -> bool:
        # The answer must not depend on an earlier build, nor on ignored files.
        is_beside_a_rule = is_output_path(folder) and paths.within(path, folder)
        if is_output_path(path) and not is_beside_a_rule:
            return not paths.within(path, paths.SOURCE)
        return tree.resolve(path) is not None and not tree.is_ignored(path)

    parts = split_href(href)
    if parts is None or parts.path.startswith(("./", "../")):
        return folder
    path = unquote(parts.path)
    if not exists(paths.join(folder, path)) and exists(paths.join(path)):
        return ""
    return folder


def with_links(text: str, new_href: Callable[[str], str]) -> str:
    """The text with the target of each link outside code put through `new_href`."""
    links = (span for span in Markdown(text).references if span.kind == "href")
    return apply_edits(text, (Edit(span.start, span.end, new_href(span.text)) for span in links))


def rebase_all(text: str, old_folder: str, new_folder: str, *, with_folder: bool = False) -> str:
    """A text that moves to another folder, with links that lead to the same files.

    `with_folder` says that the files beside it move too, so that links to them stay.
    """

    def rebased(href: str) -> str:
        if with_folder and paths.within(target_of(href, old_folder) or "", old_folder):
            return href
        return rebase(href, old_folder, new_folder, reversibly=True)

    return with_links(text, rebased)


def target_of(href: str, folder: str) -> str | None:
    """The path from the root, if the link is a relative one."""
    parts = split_href(href)
    return paths.join(folder, unquote(parts.path)) if parts else None


def leaves(href: str, folder: str, top: str) -> bool:
    """Whether a link from `folder` could name a file outside `top`. A URL names none."""
    path = unquote(re.split(r"[#?]", href)[0]).replace("\\", "/").removeprefix("<")
    if re.match(r"(?i)file:|/(?!/)|~|[a-z]:/", path):
        return True
    if re.match(r"[a-zA-Z][\w+.-]*:|//", path):
        return False
    if split_href(href) is None:  # It is not rebased, so it starts from wherever the output is.
        return ".." in path
    return not paths.within(paths.join(folder, path), top)


def retarget(href: str, folder: str, path: str) -> str:
    """A link to another file, with the same fragment."""
    parts = split_href(href)
    return encoded(paths.relative(path, folder)) + (parts.suffix if parts else "")
