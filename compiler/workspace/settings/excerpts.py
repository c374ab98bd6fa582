"""The part of an agent's own file that is worth a copy. The rest is its state, with its credentials."""

from instructc.compiler.workspace.settings.editor import Editor, Route
from instructc.compiler.workspace.settings.entries import editor_for
from instructc.schemas.repo.tree import Content, Verbatim
from instructc.schemas.syntax.encoding import decode_exactly
from instructc.targets.registry import server_file_at


def changed_servers(path: str, old: Verbatim, new: Content) -> str:
    """The servers that a write changes or removes, as they were written, comments and all."""
    before, after = _servers(path, old), _servers(path, new)
    changed = [text for name, text in before.items() if after.get(name) != text]
    if path.endswith(".toml"):
        return "".join(f"{text}\n\n" for text in changed)
    return "{\n" + "\n,\n".join(changed) + "\n}\n"


def _servers(path: str, content: Content) -> dict[str, str]:
    file = server_file_at(path)
    text = decode_exactly(content.data) if isinstance(content, Verbatim) else content
    if file is None or not isinstance(text, str):
        return {}
    editor = editor_for(text, path)
    servers = editor.get((file.key,))
    names = servers if isinstance(servers, dict) else ()
    return {name: text_of_member(editor, (file.key, name)) for name in names}


def text_of_member(editor: Editor, route: Route) -> str:
    return "\n".join(editor.text[start:end] for start, end in editor.stretches(route))
