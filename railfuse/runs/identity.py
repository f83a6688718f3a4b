"""What a trial is identified by, from the objects that run it."""

import dataclasses
import functools
import inspect
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

import numpy as np

from railfuse import sources
from railfuse.arguments import default_arguments
from railfuse.data.pace import Pace
from railfuse.data.samples import Samples
from railfuse.files import digest
from railfuse.methods.base import Method
from railfuse.methods.own.wrapper import Wrapper
from railfuse.results.records import WHOLE, Part
from railfuse.tags import tag_of

HASH_SHOWN = 8  # characters
BY_SPEED = "+speed"  # after the version, where speeds change what a method learns


def part_of(thing: Any) -> Part:
    """For a protocol or a task."""
    return Part(*_tag_and_version(type(thing)), changed(settings_of(thing), default_arguments(type(thing))))


def method_part(method: Method, samples: Samples | None = None) -> Part:
    """The user's own has its import path for a tag, and a hash of its source for a version."""
    tag, version = _tag_and_version(type(method))
    if isinstance(method, Wrapper):
        tag = method_name(method)
        version = digest(version, _code(method.make))
    if samples is not None and method.takes_speed_out and Pace.of(samples):
        version += BY_SPEED
    return Part(tag, version, changed(method.settings(), method.defaults()))


def method_name(method: Method) -> str:
    if isinstance(method, Wrapper) and method.origin:
        return method.origin
    definition = method.definition()
    if tag := tag_of(definition):
        return tag.name
    if isinstance(method, Wrapper) and type(method.make) is definition:  # an estimator that is already made
        steps = [step for _, step in getattr(method.make, "steps", [])] or [method.make]
        return type(steps[-1]).__name__
    return import_path(definition).removeprefix("__main__.") if _is_own(definition) else definition.__name__


def ablation_name(method: Method) -> str:
    settings = method.settings()
    return "+".join(sorted(name for switch, name in method.switches().items() if not settings[switch])) or WHOLE


def settings_of(thing: Any) -> dict[str, Any]:
    fields = dataclasses.fields(thing) if dataclasses.is_dataclass(thing) else ()
    settings = {field.name: getattr(thing, field.name) for field in fields}
    if "__dataclass_fields__" in vars(type(thing)):  # and not only in those of a base
        return settings
    return settings | {name: value for name, value in vars(thing).items() if not name.startswith("_")}


def changed(settings: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that differ from their defaults, as plain values."""
    given = {name: plain(value) for name, value in settings.items()}
    return {name: value for name, value in given.items() if name not in defaults or value != plain(defaults[name])}


def plain(value: Any) -> Any:
    """A setting as JSON can hold it. Anything else becomes text that changes whenever the setting does."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not np.isfinite(value):
        return str(value)
    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, PurePath):
        return str(value)
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, Mapping):
        return {str(name): plain(item) for name, item in value.items()}
    name = value.__qualname__ if inspect.isclass(value) or inspect.isroutine(value) else type(value).__name__
    return f"{name} {digest(_code(value))[:HASH_SHOWN]}"


def import_path(definition: Any) -> str:
    return f"{definition.__module__}.{definition.__qualname__}"


def _tag_and_version(kind: type) -> tuple[str, str]:
    if tag := tag_of(kind):
        return tag.name, str(tag.version)
    bases = [tag_of(base) or sources.source_digest(base) for base in kind.__mro__ if tag_of(base) or _is_own(base)]
    return import_path(kind), digest(sources.source_digest(kind), bases)


def _is_own(kind: Any) -> bool:
    return kind.__module__.partition(".")[0] not in ("railfuse", "sklearn", "builtins")


def _code(value: Any) -> Any:
    """All that decides what a class, a function or an estimator does."""
    if isinstance(value, functools.partial):
        return [_code(value.func), plain(value.args), plain(value.keywords)]
    if inspect.isclass(value):
        return import_path(value) if not _is_own(value) else _tag_and_version(value)
    if inspect.isfunction(value):
        captured = {name: item for name, item in inspect.getclosurevars(value).nonlocals.items() if item is not value}
        place = value.__code__.co_firstlineno  # which tells one lambda from the next
        return [import_path(value), place, value.__code__.co_code.hex(), sources.source_digest(value), plain(captured)]
    if hasattr(value, "get_params"):
        return [_code(type(value)), changed(value.get_params(deep=False), default_arguments(type(value)))]
    return sources.pickle_digest(sorted(map(str, value)) if isinstance(value, set | frozenset) else value)
