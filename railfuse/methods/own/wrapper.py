"""What the two wrappers share: their own settings and the wrapped thing's stand side by side."""

import functools
import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from railfuse.arguments import default_arguments, parameters_of, require_settings
from railfuse.methods.base import Method

WRAPPING = ("make", "arguments", "origin")


@dataclass(kw_only=True, eq=False, repr=False)
class Wrapper(Method):
    """A method around something of the user's.

    Parameters
    ----------
    make : that thing.
    arguments : the settings that are passed on to it.
    origin : its import path, if it was found by one.
    """

    make: Any = None
    arguments: dict[str, Any] = field(default_factory=dict)
    origin: str = ""

    def with_settings(self, settings: Mapping[str, Any]) -> Self:
        """Where a name is both the wrapper's and the wrapped thing's, the setting is the latter's."""
        keywords = self.keywords()
        ours = [name for name in default_arguments(type(self)) if name not in (*WRAPPING, *keywords)]
        theirs = {name: value for name, value in settings.items() if name not in ours}
        own = {name: value for name, value in settings.items() if name in ours}
        changed = super().with_settings(own | {"arguments": self.arguments | theirs})
        require_settings(self.origin or "the method", settings, [*ours, *keywords, *changed.own_defaults()])
        return changed

    def keywords(self) -> list[str]:
        """The names that `make` itself takes."""
        if hasattr(self.make, "fit") and not inspect.isclass(self.make):  # an estimator that is already made
            return []
        parameters = parameters_of(self.make).values()
        return [one.name for one in parameters if one.kind in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY)]

    def own_defaults(self) -> dict[str, Any]:
        """The wrapped thing's settings, before any is changed."""
        defaults = default_arguments(self.make) if self.keywords() else {}
        return {name: value for name, value in defaults.items() if name != "seed"}

    def definition(self) -> Any:
        make = self.make.func if isinstance(self.make, functools.partial) else self.make
        return make if inspect.isclass(make) or inspect.isroutine(make) else type(make)

    def settings(self) -> dict[str, Any]:
        return _without_wrapping(super().settings()) | self.own_defaults() | self.arguments

    def defaults(self) -> dict[str, Any]:
        return _without_wrapping(super().defaults()) | self.own_defaults()

    def switches(self) -> dict[str, str]:
        return {name: f"no_{name}" for name, default in self.own_defaults().items() if default is True}


def _without_wrapping(settings: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if name not in WRAPPING}
