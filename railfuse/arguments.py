"""The settings that a class or function takes."""

import dataclasses
import inspect
from annotationlib import Format
from collections.abc import Collection, Mapping
from typing import Any

from railfuse.errors import UserError, suggest


def parameters_of(definition: Any) -> Mapping[str, inspect.Parameter]:
    """Their annotations may name what is imported for type checkers alone."""
    return inspect.signature(definition, annotation_format=Format.FORWARDREF).parameters


def default_arguments(definition: Any) -> dict[str, Any]:
    """The keywords of a class or function that have a default, with that default."""
    parameters = parameters_of(definition)
    defaults = {name: one.default for name, one in parameters.items() if one.default is not one.empty}
    for setting in dataclasses.fields(definition) if dataclasses.is_dataclass(definition) else ():
        if setting.name in defaults and setting.default_factory is not dataclasses.MISSING:
            defaults[setting.name] = setting.default_factory()
    return defaults


def require_settings(owner: str, given: Collection[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            raise UserError(f"{owner} has no setting {name!r}; {suggest(name, known)}")
