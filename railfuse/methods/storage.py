"""Fitted objects as safetensors files: arrays as tensors, all else as JSON in the header.

Loading runs no code from the file. It can only fill in railfuse's own dataclasses, and the
scikit-learn estimators that skops trusts.
"""

import dataclasses
import importlib
import json
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from railfuse.errors import UserError, require
from railfuse.files import digest, replacing

FORMAT = 1
OURS = "railfuse.methods."


def save(thing: object, path: Path) -> None:
    tensors: dict[str, np.ndarray] = {}
    state = json.dumps(_encode(thing, "model", tensors))
    header = {"format_version": str(FORMAT), "state": state, "checksum": _checksum(state, tensors)}
    with replacing(path) as draft:
        draft.write_bytes(safetensors.numpy.save(tensors, header))


def load(path: Path) -> Any:
    try:
        with safetensors.safe_open(path, "numpy") as file:
            header, tensors = file.metadata(), {name: file.get_tensor(name) for name in list(file.keys())}
        version = int(header["format_version"])
        require(
            version <= FORMAT, f"{path} has format {version}, newer than this railfuse's {FORMAT}; upgrade railfuse"
        )
        if header["checksum"] != _checksum(header["state"], tensors):
            raise ValueError("its checksum is wrong")
        return _decode(json.loads(header["state"]), tensors)
    except (safetensors.SafetensorError, ValueError, KeyError, TypeError, AttributeError, ImportError) as error:
        raise UserError(f"{path} is damaged or no railfuse model ({error}); copy it again, or retrain") from error


def _checksum(state: str, tensors: dict[str, np.ndarray]) -> str:
    return digest(state, {name: digest(values) for name, values in tensors.items()})


def _encode(value: Any, name: str, tensors: dict[str, np.ndarray]) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.ndarray):
        tensors[name] = np.array(value, order="C")
        return {"tensor": name}
    if isinstance(value, list | tuple):
        return [_encode(item, f"{name}.{place}", tensors) for place, item in enumerate(value)]
    if isinstance(value, dict):
        return {"dict": {key: _encode(item, f"{name}.{key}", tensors) for key, item in value.items()}}
    kind = type(value)
    if dataclasses.is_dataclass(value) and kind.__module__.startswith(OURS):
        fields = {field.name for field in dataclasses.fields(value)}
        state = {key: item for key, item in vars(value).items() if key in fields or key.endswith("_")}
        return {"class": f"{kind.__module__}.{kind.__name__}", "state": _encode(state, name, tensors)}
    import skops.io

    return {"skops": _encode(np.frombuffer(skops.io.dumps(value), np.uint8), name, tensors)}


def _decode(node: Any, tensors: dict[str, np.ndarray]) -> Any:
    match node:
        case [*items]:
            return [_decode(item, tensors) for item in items]
        case {"tensor": name}:
            return tensors[name]
        case {"dict": items}:
            return {key: _decode(item, tensors) for key, item in items.items()}
        case {"skops": archive}:
            import skops.io

            return skops.io.loads(_decode(archive, tensors).tobytes())
        case {"class": target, "state": state}:
            module, _, name = target.rpartition(".")
            kind: Any = getattr(importlib.import_module(module), name) if module.startswith(OURS) else None
            if not (isinstance(kind, type) and dataclasses.is_dataclass(kind) and kind.__module__ == module):
                raise ValueError(f"it names {target}, which is no railfuse method")
            thing = object.__new__(kind)
            vars(thing).update(_decode(state, tensors))
            return thing
    return node
