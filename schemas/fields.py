"""What the front matter and config models share: forgiving spelling, strict keys."""

from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, model_validator

T = TypeVar("T")


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _listed(value: object) -> object:
    return [value] if isinstance(value, str | dict) else value


AnyCase = Annotated[T, BeforeValidator(_lower)]
OneOrMany = Annotated[tuple[T, ...], BeforeValidator(_listed)]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _tidy_keys(cls, data: Any) -> Any:
        """Keys are read in any letter case, and a known key without a value takes its default."""
        if not isinstance(data, dict):
            return data
        lowered = {key.lower(): value for key, value in data.items()}
        return {
            key: value for key, value in lowered.items() if value is not None or key not in cls.model_fields
        }


class Lint(Model):
    ignore: OneOrMany[AnyCase[Text]] = Field(
        default=(), description="Codes of warnings and remarks to silence."
    )
