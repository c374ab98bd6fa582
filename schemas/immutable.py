"""Records that nothing changes, for modules that every build imports."""

from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def immutable(cls: type[T]) -> type[T]:
    """A dataclass that mypy holds frozen. With `frozen=True`, it would take twice as long to define."""
    cls.__doc__ = cls.__doc__ or cls.__name__  # Else it makes one from the signature, which is slow too.
    return dataclass(unsafe_hash=True, repr=False)(cls)
