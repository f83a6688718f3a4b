"""Model files of format 1, which named classes by their modules, brought to today's form."""

import re
from typing import Any

# By the name of the class then. Any other method's tag is its name in snake case.
TAGS = {"Member": "auto_member", "EcarrNet": "ecarrnet", "MiniRocket": "minirocket"}
RENAMED = {"sharpness_": "inverse_temperature_", "powers_": "exponents_", "unit_": "knee_"}
VIEWS = "envelope band_envelope whitened_envelope log_envelope tones spectrum spectral_shape resonances high_resonances"
VIEWS += " cepstrum low_cepstrum bursts pulse wavelets"
OTHER_FEATURES = "spectrogram_plane envelope_plane folded_plane picture_plane pulse_features band_spectrum levels"
OTHER_FEATURES += " band_powers picture_statistics backbone_summary backbone_layers"
FEATURE_VERSIONS = dict.fromkeys([*(f"{view}_view" for view in VIEWS.split()), *OTHER_FEATURES.split()], 1)


def tag_for(class_path: str) -> str:
    name = class_path.rpartition(".")[2]
    return TAGS.get(name) or re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower()


def migrated(node: Any) -> Any:
    match node:
        case [*items]:
            return [migrated(item) for item in items]
        case {"dict": items}:
            return {"dict": {key: migrated(item) for key, item in items.items()}}
        case {"class": class_path, "state": {"dict": state}}:
            if not class_path.startswith("railfuse.methods."):
                raise ValueError(f"it names {class_path}, which is no railfuse method")
            state = {RENAMED.get(name, name): migrated(item) for name, item in state.items()}
            return _part(tag_for(class_path), _reshaped(tag_for(class_path), state))
    return node


def _reshaped(tag: str, state: dict[str, Any]) -> dict[str, Any]:
    versions = {"dict": FEATURE_VERSIONS}
    if "inputs_" in state:
        sensors = {name: _part("sensor", layout["dict"]) for name, layout in state["inputs_"]["dict"].items()}
        return state | {"inputs_": _part("input_spec", {"sensors": {"dict": sensors}}), "feature_versions_": versions}
    if tag == "model":
        inputs = state["method"]["state"]["dict"]["inputs_"]
        inputs["state"]["dict"]["window_s"] = state.pop("window_s")
        return state | {"feature_versions": versions}
    return state


def _part(tag: str, state: dict[str, Any]) -> dict[str, Any]:
    return {"tag": tag, "version": 1, "state": {"dict": state}}
