"""The JSON Schemas in `schemas/`, made from the models."""

import json
from typing import Any

from pydantic import TypeAdapter

from instructc.schemas.config import VERSION, Config
from instructc.schemas.document import FrontMatter
from instructc.targets import AGENTS


def schemas() -> dict[str, str]:
    """Each file's name and text."""
    front_matter, config = (TypeAdapter[Any](model).json_schema() for model in (FrontMatter, Config))
    for model in (front_matter, config, *front_matter["$defs"].values(), *config["$defs"].values()):
        model["additionalProperties"] = False
    front_matter["properties"]["agents"]["anyOf"][0]["items"] = {"enum": list(AGENTS)}
    front_matter["not"] = {"required": ["scope", "when"]}
    config["properties"]["agents"]["items"] = {"enum": list(AGENTS)}
    config["properties"]["version"]["enum"] = [VERSION]
    config["properties"]["limits"] |= _closed(
        {
            name: _closed(
                {
                    key: {"type": "integer", "minimum": min(n, 1), "default": n}
                    for key, n in agent.default_limits.items()
                }
            )
            for name, agent in AGENTS.items()
            if agent.default_limits
        }
    )
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {
        f"{name}.schema.json": json.dumps(dialect | _one_or_many(schema), indent=2) + "\n"
        for name, schema in (("front-matter", front_matter), ("config", config))
    }


def _closed(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "additionalProperties": False}


def _one_or_many(node: Any) -> Any:
    """One value may stand for a list."""
    if isinstance(node, list):
        return [_one_or_many(item) for item in node]
    if not isinstance(node, dict):
        return node
    if node.get("type") == "array":
        rest = {key: value for key, value in node.items() if key not in ("type", "items")}
        return {**rest, "anyOf": [node["items"], {"type": "array", "items": node["items"]}]}
    return {key: _one_or_many(value) for key, value in node.items()}
