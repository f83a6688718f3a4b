"""From JSON and arrays back to objects."""

import collections
import dataclasses
from dataclasses import dataclass
from typing import Any

import numpy as np

from railfuse import tags
from railfuse.arguments import default_arguments
from railfuse.errors import require
from railfuse.importing import find
from railfuse.methods.storage.trust import Trust


@dataclass
class Decoder:
    """Decodes one file.

    Parameters
    ----------
    tensors : its arrays, by name.
    trust : whose code it may call on.
    """

    tensors: dict[str, np.ndarray]
    trust: Trust

    def decode(self, node: Any) -> Any:
        match node:
            case [*items]:
                return [self.decode(item) for item in items]
            case {"tensor": name}:
                return self.tensors[name]
            case {"array": parts, "dtype": dtype} if np.dtype(dtype).kind == "c":
                real, imaginary = self.decode(parts)
                return (real + 1j * imaginary).astype(dtype)
            case {"array": items, "dtype": dtype}:
                return np.array(self.decode(items), dtype)
            case {"dict": items}:
                return {key: self.decode(item) for key, item in items.items()}
            case {"items": pairs}:
                return dict(self.decode(pairs))
            case {"ordered": pairs}:
                return collections.OrderedDict(self.decode(pairs))
            case {"tuple": items}:
                return tuple(self.decode(items))
            case {"set": items}:
                return set(self.decode(items))
            case {"tag": name, "version": version, "state": state}:
                return _filled(self._tagged_class(name, version), self.decode(state))
            case {"object": [module, name], "state": state}:
                return _filled(self._definition(module, name), self.decode(state))
            case {"definition": [module, name]}:
                return self._definition(module, name)
            case {"torch": values, "parameter": is_parameter}:
                import torch

                tensor = torch.tensor(self.decode(values))
                return torch.nn.Parameter(tensor, requires_grad=False) if is_parameter else tensor
            case {"skops": archive}:
                return self._through_skops(self.decode(archive).tobytes())
            case dict():
                raise ValueError(f"it holds an unknown kind of entry, {sorted(node)}")
        return node

    def _tagged_class(self, name: str, version: int) -> type:
        """A class's later versions read the state of its earlier ones."""
        known = tags.bearers(name)
        newer = f"{self.trust.path} needs version {version} of {name}, which this railfuse lacks; upgrade railfuse"
        require(version <= max(known, default=0), newer)
        kind = known[max(known)]
        if not (isinstance(kind, type) and dataclasses.is_dataclass(kind)):
            raise ValueError(f"it names {name}, which is no part of a model")
        return kind

    def _definition(self, module: str, name: str) -> Any:
        self.trust.require_all([f"{module}.{name}"])
        definition = find(f"{module}.{name}")
        if getattr(definition, "__module__", None) != module:  # something that the module merely imported
            self.trust.require_all([f"{getattr(definition, '__module__', 'elsewhere')}.{name}"])
        return definition

    def _through_skops(self, archive: bytes) -> Any:
        import skops.io

        used = skops.io.get_untrusted_types(data=archive)
        self.trust.require_all(used)
        for name in used:
            self._definition(*name.rsplit(".", 1))
        return skops.io.loads(archive, trusted=used)


def _filled(kind: type, state: dict[str, Any]) -> Any:
    """An instance with this state. A setting that was added since the model was stored takes its default."""
    thing: Any = object.__new__(kind)
    if dataclasses.is_dataclass(kind):
        vars(thing).update(default_arguments(kind))
    vars(thing).update(state)
    return thing
