"""The user's own classifiers and networks as methods."""

import inspect
from collections.abc import Mapping
from typing import Any

from railfuse import tags
from railfuse.arguments import parameters_of, require_settings
from railfuse.errors import UserError
from railfuse.importing import find, own_code
from railfuse.methods.base import Method
from railfuse.methods.own.wrapper import Wrapper


def as_method(thing: Any, settings: Mapping[str, Any] | None = None) -> Method:
    """Whatever `method=` or `evaluate` may be given, as a `Method` with these settings.

    That is a `Method` or a scikit-learn classifier, each as a class, an instance or a function that returns one; a
    function or class that builds a torch module from the input shapes and the number of classes; an import path of
    any of those; or the name of one of railfuse's methods.
    """
    settings = dict(settings or {})
    origin = ""
    if isinstance(thing, str):
        origin = thing
        thing = find(thing) if "." in thing or ":" in thing else _ours(thing)
    name = origin or getattr(thing, "__qualname__", type(thing).__name__)
    if isinstance(thing, Method):
        return thing.with_settings(settings) if settings else thing
    if inspect.isclass(thing) and issubclass(thing, Method):
        require_settings(name, settings, parameters_of(thing))
        with own_code(f"making {name}"):
            return thing(**settings)
    return _wrapper_for(thing, name)(make=thing, origin=origin).with_settings(settings)


def _ours(name: str) -> Any:
    kind = tags.newest(name)
    if not (inspect.isclass(kind) and issubclass(kind, Method)):
        raise UserError(f"railfuse has no method called {name!r}; `railfuse train --help` lists them")
    return kind


def _wrapper_for(thing: Any, name: str) -> type[Wrapper]:
    from railfuse.methods.own.estimator import Estimator

    if hasattr(thing, "fit"):
        return Estimator
    if inspect.isroutine(thing) or inspect.isclass(thing) or hasattr(thing, "func"):
        parameters = parameters_of(thing).values()
        required = [one for one in parameters if one.default is one.empty and one.kind < one.VAR_POSITIONAL]
        if len(required) == 2:
            from railfuse.methods.own.module import TorchModule

            return TorchModule
        if not inspect.isclass(thing):
            return Estimator
    raise UserError(
        f"{name} is no method; give a railfuse.Method, a scikit-learn classifier or a function that returns one, "
        "or a function of (shapes, classes) that returns a torch module"
    )
