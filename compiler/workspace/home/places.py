"""A person's home as a workspace: the source tree, each agent's folder and the state lie apart."""

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from instructc.compiler.workspace.workspace import Workspace
from instructc.schemas.repo import paths
from instructc.schemas.repo.paths import FORMER
from instructc.targets.registry import AGENTS
from instructc.targets.shared.user_places import SHARED_PLACES, base_folder, config_home

_PLACES_LINE = re.compile(r"(?m)^# places: (.*)$")


class HomeWorkspace(Workspace):
    """It shows only the files that the agents name, and follows every link, so a write goes through one.

    The lock and the generated pages describe this machine, so they are kept with the state.
    """

    is_home = True

    def __init__(self) -> None:
        environment = dict(os.environ)
        self.environment: Mapping[str, str] = environment
        state = _absolute(base_folder(environment, "XDG_STATE_HOME", "~/.local/state") + "/instructc")
        super().__init__(_absolute("~"))
        places = dict(SHARED_PLACES)
        for agent in AGENTS.values():
            if agent.user_files:
                places |= agent.user_files(environment).places
        self.agents_places = {path: _absolute(place) for path, place in places.items()}
        self._own_places = {
            paths.SOURCE: _absolute(f"{config_home(environment)}/instructc"),
            paths.STATE: state,
            **{path: f"{state}/{paths.name(path)}" for path in (paths.LOCK, paths.GENERATED)},
        }

    def place(self, path: str) -> str:
        for above in reversed(paths.chain(path)):
            if above in self._places:
                return self._places[above] + path.removeprefix(above)
        if path in ("", FORMER):
            return self.root
        return f"{self._own_places[paths.STATE]}/unplaced/{path}"  # Never among a person's files.

    def locate(self, path: str) -> str:
        return os.path.realpath(self.place(path))

    def find(self, written: str, folder: str) -> str | None:
        if written.startswith("~/"):
            written = self.root + written[1:]
        place = os.path.normpath(os.path.join(self.place(folder), written))
        return os.path.realpath(place) if os.path.exists(place) else None

    def shown(self, path: str) -> str:
        is_placed = any(above in self._places for above in paths.chain(path))
        return self._from_home(self.place(path)) if is_placed else path

    def path_shown_as(self, shown: str) -> str:
        """The inverse of `shown`."""
        for path in sorted(self._places, key=lambda path: -len(self._places[path])):
            if paths.within(shown, self.shown(path)):
                return path + shown.removeprefix(self.shown(path))
        return shown

    def is_link(self, path: str) -> bool:
        return os.path.islink(self.place(path))

    def must_stay(self, folder: str) -> bool:
        return not paths.parent(folder) or folder == paths.STATE or self.is_link(folder)

    def listing(self, folder: str) -> dict[str, str]:
        names = {paths.name(path) for path in self._places if paths.parent(path) == folder}
        if folder == paths.SOURCE or not (names or folder == FORMER):
            names.update(os.listdir(self.locate(folder)))
        if folder.count("/") < 2:
            names.discard(".git")  # People keep these folders in git, and they are still theirs to build in.
        kinds = {name: self._kind(paths.child(folder, name)) for name in sorted(names)}
        if not folder and self._former:
            kinds[FORMER] = "folder"
        return {name: kind for name, kind in kinds.items() if kind}

    def _kind(self, path: str) -> str:
        place = self.place(path)
        if os.path.isfile(place):
            return "file"
        if os.path.isdir(place):
            return "special" if self._leads_back(path) else "folder"
        return "special" if os.path.exists(place) else ""

    def _leads_back(self, folder: str) -> bool:
        """Whether this is a link to a folder that holds it, which a walk would never leave."""
        if folder in self._places or not self.is_link(folder):
            return False
        real = Path(self.locate(folder))
        return any(Path(self.locate(above)).is_relative_to(real) for above in paths.chain(folder)[:-1])

    @cached_property
    def moved(self) -> dict[str, str]:
        """The old place of each path that lay elsewhere at the last build."""
        before = self._recorded.get("now", {})
        return {path: old for path, old in before.items() if os.path.realpath(old) != self._real_now(path)}

    def _real_now(self, path: str) -> str:
        return os.path.realpath(self.agents_places[path]) if path in self.agents_places else ""

    @property
    def places_line(self) -> str:
        """For the lock. It keeps the former places, as the journal of an interrupted move names them."""
        record = {"now": self.agents_places, "former": self._former}
        shown = {key: {path: self._from_home(each[path]) for path in each} for key, each in record.items()}
        return f"# places: {json.dumps(shown)}\n"

    @cached_property
    def _former(self) -> Mapping[str, str]:
        return self.moved or self._recorded.get("former", {})

    @cached_property
    def _places(self) -> dict[str, str]:
        former = {f"{FORMER}/{path}": place for path, place in self._former.items()}
        return {**self.agents_places, **self._own_places, **former}

    @cached_property
    def _recorded(self) -> dict[str, dict[str, str]]:
        """What `places_line` said at the last build. Empty if that cannot be read."""
        with suppress(OSError, ValueError, TypeError, AttributeError):
            line = _PLACES_LINE.search(Path(self._own_places[paths.LOCK]).read_text("utf-8"))
            record = json.loads(line[1]) if line else {}
            return {key: {path: _absolute(each[path]) for path in each} for key, each in record.items()}
        return {}

    def _from_home(self, place: str) -> str:
        if paths.within(place, self.root):
            return "~" + place.removeprefix(self.root)
        return place


def _absolute(place: str) -> str:
    return os.path.abspath(os.path.expanduser(place)).replace(os.sep, "/")
