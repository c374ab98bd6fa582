"""Helpers with which an agent says where its user-level files are."""

from collections.abc import Mapping

from instructc.schemas.repo import paths
from instructc.targets.emitters import SHARED_SKILLS

SHARED_PLACES = {
    paths.parent(SHARED_SKILLS): "~/.agents",
    SHARED_SKILLS: "~/.agents/skills",
    ".agents/.skill-lock.json": "~/.agents/.skill-lock.json",
}


def folder_with(top: str, place: str, *names: str) -> dict[str, str]:
    """The places of a folder, and of the entries in it that concern instructc."""
    return {top: place, **{f"{top}/{name}": f"{place}/{name}" for name in names}}


def base_folder(environment: Mapping[str, str], variable: str, default: str) -> str:
    """One of the XDG base folders, whose standard says to ignore a relative path."""
    value = environment.get(variable, "")
    is_absolute = value.startswith(("/", "~")) or value[1:2] == ":"
    return value if is_absolute else default


def config_home(environment: Mapping[str, str]) -> str:
    return base_folder(environment, "XDG_CONFIG_HOME", "~/.config")
