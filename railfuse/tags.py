"""Stable names for what stored files refer to, so that code can move without breaking them."""

import importlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

PACKAGE = Path(__file__).parent.resolve()


class Tag(NamedTuple):
    """A name that never changes, and the version of what bears it."""

    name: str
    version: int


_bearers: dict[str, dict[int, Any]] = {}
_tags: dict[int, Tag] = {}  # by id, which lasts since every bearer is held


def tagged[Thing](name: str, version: int = 1) -> Callable[[Thing], Thing]:
    """Give a class or a feature function its tag.

    Raise a method's version whenever it would learn something else from the same data, so that its new trials are
    not pooled with its old ones. A changed feature is a second function with the same name and the next version; the
    first stays, for the models that use it.
    """

    def register(thing: Thing) -> Thing:
        _bearers.setdefault(name, {})[version] = thing
        _tags[id(thing)] = Tag(name, version)
        return thing

    return register


def tag_of(thing: Any) -> Tag | None:
    """A subclass or a wrapper does not inherit a tag."""
    return _tags.get(id(thing))


def bearers(name: str) -> dict[int, Any]:
    """What bears a tag, by version. Only the modules that declare it are imported, since some take seconds."""
    if name not in _bearers:
        for path in PACKAGE.rglob("*.py"):
            if f'@tagged("{name}"' in path.read_text(encoding="utf-8"):
                importlib.import_module(".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts))
    return _bearers.get(name, {})


def newest(name: str) -> Any | None:
    found = bearers(name)
    return found[max(found)] if found else None
