"""The scripts of package.json, as npm, pnpm, yarn and bun run them."""

import re
from collections.abc import Mapping, Sequence

from instructc.compiler.lint.commands.calls import ANY_PACKAGE, Call, Order, is_prose, is_task, split_options
from instructc.compiler.lint.flattening import flattened
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree

FILE_NAMES: Sequence[str] = ("package.json",)
NOUN = "script"
_FOLDER_OPTIONS = ("--prefix", "--cwd", "--dir", "-C")
_PACKAGE_OPTIONS = ("--filter", "-F", "--workspace")
_ALL_PACKAGES = ("-r", "--recursive", "--workspaces", "-ws", "--ws", "--parallel", "-w", "--workspace-root")
_USUAL_SCRIPT = re.compile(r".*:.*|build|test|lint|dev|start|format|fmt|type-?check|e2e|coverage|preview")
_PLACEHOLDER = re.compile(
    r"(?i)x+|foo|bar|(?:my|your|some)[-_].*|(?:script|command|task|cmd)(?:[-_]?name)?|name|env"
)


def order_of(call: Call) -> Order:
    with_value = (*_FOLDER_OPTIONS, *_PACKAGE_OPTIONS, *(["-w"] if call.runner == "npm" else []))
    options, words = split_options(call.arguments, with_value)
    if call.runner == "yarn" and words[:1] == ["workspace"] and words[2:]:
        options["--workspace"], words = words[1], words[2:]
    is_run = words[:1] in (["run"], ["run-script"])
    name = next(iter(words[1:] if is_run else words), "")
    if not _is_script(call.runner, name, is_run) or "--if-present" in options:
        return Order()
    if call.runner == "yarn" and ":" in name:  # Any workspace may define such a script for all.
        return Order([name], package=ANY_PACKAGE)
    folder = next((options[each] for each in _FOLDER_OPTIONS if each in options), None)
    return Order([name], folder, _package(options))


def _is_script(runner: str, name: str, is_run: bool) -> bool:
    """Only `npm run` and `pnpm run` take nothing but scripts. Elsewhere, a rare name may be a program's."""
    if not is_task(name) or is_prose(name) or _PLACEHOLDER.fullmatch(name):
        return False
    if is_run and runner in ("npm", "pnpm"):
        return True
    if runner == "npm":
        return name in ("test", "start")
    is_buns_own = runner == "bun" and not is_run and name in ("test", "build")
    return bool(_USUAL_SCRIPT.fullmatch(name)) and not is_buns_own


def _package(options: Mapping[str, str]) -> str:
    wanted = next((options[name] for name in (*_PACKAGE_OPTIONS, "-w") if options.get(name)), "")
    if re.fullmatch(r"[\w@./-]+", wanted) and "..." not in wanted:
        return paths.join(wanted)
    return ANY_PACKAGE if wanted or any(name in options for name in _ALL_PACKAGES) else ""


def tasks_in(tree: Tree, path: str) -> set[str]:
    text = flattened(tree, path)
    scripts = set(re.findall(r"(?m)^/scripts/(\S+)", text))
    if tree.file(paths.child(paths.parent(path), "server.js")):  # npm's default.
        scripts.add("start")
    return scripts if text else {"*"}


def names_of(tree: Tree, path: str) -> list[str]:
    """What selects a package: its name, with or without its scope, or its folder."""
    name = "".join(re.findall(r"(?m)^/name (.*)", flattened(tree, path)))
    return [name, paths.name(name), paths.parent(path)]
