"""From a config node to the object that it names."""

import dataclasses
import functools
import typing
from typing import Any

import hydra.utils
import pydantic
from hydra.errors import InstantiationException

from railfuse.errors import NotApplicable, UserError, listing

_checker = functools.cache(pydantic.TypeAdapter)


def build(group: str, node: dict[str, Any], **extra: Any) -> Any:
    """Instantiate a dataclass through its `_target_`, and check each setting against its annotation."""
    try:
        thing = hydra.utils.instantiate(node | extra, _convert_="all")
    except InstantiationException as error:
        raise UserError(f"{group}: {error.__cause__ or error}; check its file in conf/{group}") from error
    hints = typing.get_type_hints(type(thing))
    for name in node.keys() & hints.keys():
        setattr(thing, name, checked(f"{group}.{name}", getattr(thing, name), hints[name]))
    return thing


def checked(name: str, value: Any, kind: Any) -> Any:
    try:
        return _checker(kind).validate_python(value)
    except pydantic.ValidationError as error:
        raise UserError(f"{name} is {value!r}, but {error.errors()[0]['msg'].replace('Input', 'it')}") from None


def build_method(settings: dict[str, Any], **extra: Any) -> Any:
    """The method, with the ablation's toggles that are off."""
    off = {name: False for name, on in settings["ablation"].items() if not checked(f"ablation.{name}", on, bool)}
    fields = {field.name for field in dataclasses.fields(build("method", settings["method"]))}
    if foreign := off.keys() - fields:
        raise NotApplicable(f"has no part called {listing(sorted(foreign))} to switch off; use ablation=none")
    return build("method", settings["method"], **off, **extra)
