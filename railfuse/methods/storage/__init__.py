"""Fitted objects as safetensors files: arrays as tensors, all else as JSON in the header.

Loading runs no code from the file. It fills in railfuse's own tagged classes and scikit-learn's estimators, and
imports anything else only from modules that the user names as trusted.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from railfuse.errors import UserError, require
from railfuse.files import digest, replacing
from railfuse.methods.storage import format1
from railfuse.methods.storage.decoding import Decoder
from railfuse.methods.storage.encoding import Encoder
from railfuse.methods.storage.trust import Trust

FORMAT = 2


def save(thing: object, path: Path) -> list[str]:
    """Returns the modules that must be trusted to load it."""
    encoder = Encoder()
    state = json.dumps(encoder.encode(thing, "model"))
    outside = sorted(encoder.outside_modules)
    header = {"format_version": str(FORMAT), "state": state, "checksum": _checksum(state, encoder.tensors)}
    header["outside_modules"] = json.dumps(outside)
    with replacing(path) as draft:
        draft.write_bytes(safetensors.numpy.save(encoder.tensors, header))
    return outside


def load(path: Path, trust: Sequence[str] = ()) -> Any:
    """`trust` names the modules, beyond railfuse and scikit-learn, whose code the model may use."""
    try:
        with safetensors.safe_open(path, "numpy") as file:
            header = file.metadata()
            tensors = {name: file.get_tensor(name) for name in list(file.keys())}
        version = int(header["format_version"])
        newer = f"{path} has format {version}, newer than this railfuse's {FORMAT}; upgrade railfuse"
        require(version <= FORMAT, newer)
        if header["checksum"] != _checksum(header["state"], tensors):
            raise ValueError("its checksum is wrong")
        trusted = Trust(path, trust)
        trusted.require_all(json.loads(header.get("outside_modules", "[]")))
        state = json.loads(header["state"])
        return Decoder(tensors, trusted).decode(format1.migrated(state) if version == 1 else state)
    except (safetensors.SafetensorError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise UserError(f"{path} is damaged or no railfuse model ({error}); copy it again, or retrain") from error


def note_threshold(path: Path, threshold: float) -> None:
    """It comes from the run's trials, which end after the model is written, and so lies beside the state."""
    if noted_threshold(path) != threshold:
        with safetensors.safe_open(path, "numpy") as file:
            header = file.metadata() | {"threshold": str(threshold)}
        with replacing(path) as draft:
            draft.write_bytes(safetensors.numpy.save(safetensors.numpy.load_file(path), header))


def noted_threshold(path: Path) -> float | None:
    with safetensors.safe_open(path, "numpy") as file:
        return float(file.metadata().get("threshold", 0)) or None


def _checksum(state: str, tensors: dict[str, np.ndarray]) -> str:
    return digest(state, {name: digest(values) for name, values in tensors.items()})
