"""From a config node to the object that it names, and from that object to its settings' defaults."""

import functools
import inspect
import typing
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import pydantic

from railfuse.arguments import default_arguments, parameters_of, require_settings
from railfuse.data.manifest import Manifest
from railfuse.errors import UserError, require
from railfuse.importing import find, own_code
from railfuse.protocols import Protocol
from railfuse.tasks import Task

if TYPE_CHECKING:
    from railfuse.methods.base import Method
    from railfuse.methods.tuning import Tuning

TARGET = "_target_"
BASES = {"dataset": Manifest, "split": Protocol, "task": Task}


def build(group: str, node: Mapping[str, Any]) -> Any:
    """The dataset, protocol or task that a node names. Each setting is checked against its annotation."""
    kind = _class(group, node)
    settings = _settings(node)
    require_settings(group, settings, parameters_of(kind))
    with own_code(f"making {node[TARGET]}"):
        return kind(**_checked_all(group, settings, kind))


def build_method(node: Mapping[str, Any]) -> Method:
    """A node with `_args_` is called with those first, as for a pipeline that is spelt out in YAML."""
    from railfuse.methods.own import as_method
    from railfuse.methods.own.wrapper import Wrapper

    require(TARGET in node, "the method's file has no _target_; give its import path there")
    if "_args_" in node:
        call = {name: value for name, value in node.items() if name in (TARGET, "_args_")}
        return as_method(_instantiated(call), _settings({k: v for k, v in node.items() if k != "_args_"}))
    settings = _settings(node)
    target = find(node[TARGET])
    settings = _checked_all("method", settings, target)
    method = as_method(node[TARGET], settings)
    if isinstance(method, Wrapper):
        ours = {name: value for name, value in settings.items() if name not in method.arguments}
        defaults = method.own_defaults()
        tuples = {
            name: tuple(value) for name, value in method.arguments.items() if _is_tuple(value, defaults.get(name))
        }
        method = method.with_settings(_checked_all("method", ours, type(method)) | tuples)
    return method


def build_tuning(space: Mapping[str, Any], budget: int | None, node: Mapping[str, Any]) -> Tuning:
    """Each listed value is checked and converted as it would be in the method's own `node`."""
    from railfuse.methods.tuning import Range, Tuning

    tuning = Tuning.of(space, budget)
    for name, choices in tuning.for_method(build_method(node)).space.items() if tuning else ():
        if not isinstance(choices, Range):
            tuning.space[name] = [build_method({**node, name: value}).settings()[name] for value in choices]
    return tuning


def defaults(group: str, node: Mapping[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """The defaults of whatever a node names, as far as a command line can give them; and a method's switches."""
    switches = []
    if group == "method":
        method = build_method(node)
        found = {name: value for name, value in method.defaults().items() if name not in method.ablations}
        switches = list(method.switches())
    else:
        found = default_arguments(_class(group, node))
    return {name: value for name, value in found.items() if _is_plain(value)}, switches


def checked(name: str, value: Any, kind: Any) -> Any:
    try:
        return _checker(kind).validate_python(value)
    except pydantic.ValidationError as error:
        raise UserError(f"{name} is {value!r}, but {error.errors()[0]['msg'].replace('Input', 'it')}") from None


@functools.cache
def _checker(kind: Any) -> pydantic.TypeAdapter:
    return pydantic.TypeAdapter(kind)


def _checked_all(group: str, settings: dict[str, Any], definition: Any) -> dict[str, Any]:
    """Only plain values are checked, and only where the annotation can be understood."""
    try:
        hints = typing.get_type_hints(definition)
    except NameError, TypeError:
        return settings
    result = dict(settings)
    for name, value in settings.items():
        if name in hints and _is_plain(value):
            with suppress(pydantic.PydanticUserError):
                result[name] = checked(f"{group}.{name}", value, hints[name])
    return result


def _class(group: str, node: Mapping[str, Any]) -> type:
    require(TARGET in node, f"the {group}'s file has no _target_; give its import path there")
    kind = find(node[TARGET])
    base = BASES[group]
    is_one = inspect.isclass(kind) and issubclass(kind, base)
    require(is_one, f"{node[TARGET]} is no {group}; name a subclass of {base.__module__}.{base.__name__}")
    return kind


def _settings(node: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _instantiated(value) for name, value in node.items() if name != TARGET}


def _instantiated(value: Any) -> Any:
    """With any nodes inside it that have a `_target_` of their own made into objects."""
    if isinstance(value, list):
        return [_instantiated(item) for item in value]
    if not isinstance(value, dict):
        return value
    if TARGET not in value:
        return {name: _instantiated(item) for name, item in value.items()}
    settings = _settings(value)
    call = find(value[TARGET])
    with own_code(f"making {value[TARGET]}"):
        make = functools.partial(call, *settings.pop("_args_", ()))
        return functools.partial(make, **settings) if settings.pop("_partial_", False) else make(**settings)


def _is_plain(value: Any) -> bool:
    if type(value) in (list, tuple):
        return all(map(_is_plain, value))
    if type(value) is dict:
        return all(type(name) is str for name in value) and _is_plain(list(value.values()))
    return value is None or type(value) in (bool, int, float, str)


def _is_tuple(value: Any, default: Any) -> bool:
    """YAML has only lists, but some estimators insist on tuples."""
    return isinstance(value, list) and isinstance(default, tuple)
