"""From objects to JSON and a flat set of arrays."""

import collections
import dataclasses
import functools
import inspect
import sys
from typing import Any

import numpy as np

from railfuse.errors import UserError
from railfuse.methods.base import Method
from railfuse.methods.storage.trust import BUILDING_BLOCKS, is_always_safe, package_of
from railfuse.tags import tag_of

CONTAINERS: dict[type, str] = {tuple: "tuple", set: "set"}
MAPPINGS: dict[type, str] = {dict: "items", collections.OrderedDict: "ordered"}
NOT_STORED = "not_stored"  # a key of a field's metadata


class NotStorable(UserError):
    """A fitted method holds something that cannot be stored without code."""


class Encoder:
    """Encodes one object.

    Attributes
    ----------
    tensors : the arrays that the JSON refers to by name.
    outside_modules : those that the user will have to trust.
    """

    def __init__(self) -> None:
        self.tensors: dict[str, np.ndarray] = {}
        self._needed: set[str] = set()

    @property
    def outside_modules(self) -> set[str]:
        own = {name for name in self._needed if package_of(name) not in BUILDING_BLOCKS}
        return own or self._needed

    def encode(self, value: Any, name: str) -> Any:
        """`name` says where the value lies, and names its tensors."""
        if isinstance(value, np.generic):
            return value.item()
        if value is None or type(value) in (str, int, float, bool):
            return value
        if isinstance(value, np.ndarray):
            return self._array(value, name)
        if isinstance(value, list):
            return [self.encode(item, f"{name}.{place}") for place, item in enumerate(value)]
        if type(value) in CONTAINERS:
            return {CONTAINERS[type(value)]: self.encode(list(value), name)}
        if type(value) is dict and all(type(key) is str for key in value):
            return {"dict": {key: self.encode(item, f"{name}.{key}") for key, item in value.items()}}
        if isinstance(value, dict):
            pairs = [list(pair) for pair in value.items()]
            return {MAPPINGS.get(type(value), "items"): self.encode(pairs, name)}
        return self._object(value, name)

    def _array(self, values: np.ndarray, name: str) -> Any:
        if values.dtype.kind not in "biuf":
            parts = [values.real, values.imag] if values.dtype.kind == "c" else values.tolist()
            return {"array": self.encode(parts, name), "dtype": values.dtype.str}
        while name in self.tensors:
            name += "'"
        self.tensors[name] = np.array(values, order="C")
        return {"tensor": name}

    def _object(self, value: Any, name: str) -> Any:
        torch = sys.modules.get("torch")
        if torch and isinstance(value, torch.Tensor):
            is_parameter = isinstance(value, torch.nn.Parameter)
            return {"torch": self._array(value.detach().cpu().numpy(), name), "parameter": is_parameter}
        if torch and isinstance(value, torch.device):
            return "cpu"
        if inspect.isclass(value) or inspect.isroutine(value):
            return {"definition": self._reference(value, name)}
        if tag := tag_of(type(value)):
            self._note_origin(value)
            return {"tag": tag.name, "version": tag.version, "state": self.encode(_tagged_state(value), name)}
        is_plain = package_of(type(value).__module__) not in BUILDING_BLOCKS and not hasattr(value, "__sklearn_tags__")
        is_network = torch and isinstance(value, torch.nn.Module)
        if isinstance(value, Method) or is_network or (is_plain and dataclasses.is_dataclass(value)):
            return {"object": self._reference(type(value), name), "state": self.encode(_whole_state(value), name)}
        return self._through_skops(value, name)

    def _note_origin(self, value: Any) -> None:
        origin = getattr(value, "origin", "")
        if origin and package_of(origin) != "sklearn":
            self._needed.add(package_of(origin))

    def _reference(self, definition: Any, name: str) -> list[str]:
        module = definition.__module__
        qualified = definition.__name__ if inspect.isbuiltin(definition) else definition.__qualname__
        found = sys.modules.get(module)
        for part in qualified.split("."):
            found = getattr(found, part, None)
        if found is not definition:
            raise NotStorable(f"{name} is {qualified}, which cannot be imported; define it at the top of a module")
        if not is_always_safe(f"{module}.{qualified}"):
            self._needed.add(package_of(module))
        return [module, qualified]

    def _through_skops(self, value: Any, name: str) -> Any:
        import skops.io

        try:
            archive = skops.io.dumps(value)
        except Exception as error:  # whatever the object's own way of being saved raises
            raise NotStorable(f"{name} is a {type(value).__name__}, which cannot be stored ({error})") from error
        for used in skops.io.get_untrusted_types(data=archive):
            if "<" in used:
                raise NotStorable(f"{name} holds {used}, which cannot be imported; define it at the top of a module")
            if not is_always_safe(used):
                self._needed.add(package_of(used))
        return {"skops": self._array(np.frombuffer(archive, np.uint8), name)}


def _tagged_state(value: Any) -> dict[str, Any]:
    """Its settings and what it has learned."""
    stored = {field.name: not field.metadata.get(NOT_STORED) for field in dataclasses.fields(value)}
    return {name: item for name, item in vars(value).items() if stored.get(name, name.endswith("_"))}


def _whole_state(value: Any) -> dict[str, Any]:
    """All but what it can compute again."""
    cached = {name for name in vars(value) if isinstance(getattr(type(value), name, None), functools.cached_property)}
    return {name: item for name, item in vars(value).items() if name not in cached}
