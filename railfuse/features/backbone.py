"""Features from a frozen image network, which comes from a model hub or from a folder."""

import functools
import inspect
import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from railfuse.errors import UserError, require
from railfuse.features.planes import resized
from railfuse.files import digest, file_digest

FILES = ["config.json", "preprocessor_config.json", "*.safetensors", "*.safetensors.index.json"]
USUAL_COLOURS = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}
DEPTHS = (3 / 12, 6 / 12, 7 / 12, 8 / 12, 9 / 12, 10 / 12, 1.0)
SIDE = 224


@functools.cache
def locate(name: str) -> Path:
    """The backbone's folder. The network is used only if this machine has no copy yet."""
    if (folder := Path(name).expanduser()).is_dir():
        require(
            any(folder.glob("*.safetensors")),
            f"{folder} holds no .safetensors weights; save the model with save_pretrained",
        )
        return folder
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import huggingface_hub

    for offline in (True, False):
        if not offline:
            print(f"Downloading the image backbone {name} from huggingface.co, once.", flush=True)
        try:
            folder = Path(huggingface_hub.snapshot_download(name, allow_patterns=FILES, local_files_only=offline))
            if any(folder.glob("*.safetensors")):
                return folder
            problem = "it has no safetensors weights"
        except Exception as error:  # the hub's client has many errors for one cause: no model to be had
            problem = type(error).__name__
    raise UserError(
        f"the backbone {name} is no folder and cannot be downloaded ({problem}); "
        "connect this machine, or copy the model here and give method.backbone=FOLDER"
    )


@functools.cache
def identity(name: str) -> str:
    return digest([file_digest(path) for path in sorted(locate(name).glob("*.safetensors"))])


@functools.lru_cache(maxsize=1)
def _load(name: str, device: str) -> tuple[Any, np.ndarray, np.ndarray]:
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    folder = locate(name)
    model = transformers.AutoModel.from_pretrained(
        folder, use_safetensors=True, trust_remote_code=False, local_files_only=True
    )
    settings = [json.loads(path.read_bytes()) for path in folder.glob("preprocessor_config.json")]
    colours = USUAL_COLOURS | (settings[0] if settings else {})
    mean, spread = (255 * np.array(colours[key], np.float32)[:, None, None] for key in USUAL_COLOURS)
    return model.float().eval().to(device), mean, spread


def _layers(planes: np.ndarray, name: str, device: str) -> list[tuple[Any, Any]]:
    """Each layer's summary token, and its features as (samples, rows, columns, channels)."""
    import torch

    model, mean, spread = _load(name, device)
    resizable = (
        {"interpolate_pos_encoding": True}
        if "interpolate_pos_encoding" in inspect.signature(model.forward).parameters
        else {}
    )
    with torch.inference_mode():
        output = model(torch.tensor((planes - mean) / spread, device=device), output_hidden_states=True, **resizable)
    layers = []
    for state in (*output.hidden_states[1:-1], output.last_hidden_state):
        if state.ndim == 4:
            layers.append((state.mean((2, 3)), state.permute(0, 2, 3, 1)))
        else:
            rows, columns = (side // model.config.patch_size for side in planes.shape[2:])
            require(
                state.shape[1] >= rows * columns,
                f"{name} is no plain vision transformer or convolutional network; choose one",
            )
            layers.append((state[:, 0], state[:, -rows * columns :].unflatten(1, (rows, columns))))
    return layers


def last_layer(images: np.ndarray, name: str, weights: str, device: str) -> np.ndarray:
    """The backbone's own summary of each picture. `weights` only keys the cache."""
    parts = np.array_split(resized(images, SIDE, SIDE, smooth=True), 1 + len(images) // 8)
    return np.concatenate([_layers(part, name, device)[-1][0].cpu().numpy() for part in parts])


def many_layers(images: np.ndarray, name: str, weights: str, device: str) -> np.ndarray:
    """Several depths, each pooled in several ways, averaged over the picture and the picture turned about."""
    import torch

    stretch = np.clip(images.shape[2] / images.shape[1], 0.25, 4) ** 0.5  # keep the shape, up to 4 : 1
    height, width = (14 * round(SIDE * factor / 14) for factor in (1 / stretch, stretch))
    rows = []
    for planes in np.array_split(resized(images, height, width, smooth=True), -(-len(images) // 2)):
        layers = _layers(np.concatenate([planes, planes[..., ::-1, ::-1]]), name, device)
        places = sorted({max(round(depth * len(layers)), 1) - 1 for depth in DEPTHS})
        pooled = torch.cat([_pooled(*layers[place]) for place in places], dim=1)
        rows.append(pooled.unflatten(0, (2, -1)).mean(0).cpu().numpy())
    return np.concatenate(rows)


def _pooled(token: Any, grid: Any) -> Any:
    """The summary token; the mean, maximum and spread; the oddest tenth, wherever it lies; and two centres."""
    import torch

    token, grid = (torch.nn.functional.layer_norm(values, values.shape[-1:]) for values in (token, grid))
    places, (height, width) = grid.flatten(1, 2), grid.shape[1:3]
    mean = places.mean(1, keepdim=True)
    oddest = (places - mean).norm(dim=2).topk(max(height * width // 10, 1), dim=1).indices
    odd = places.take_along_dim(oddest[..., None], dim=1).mean(1)
    margins = [(int(share * height), int(share * width)) for share in (1 / 4, 3 / 8)]
    centres = [grid[:, top : height - top, left : width - left].mean((1, 2)) for top, left in margins]
    return torch.cat([token, mean[:, 0], places.amax(1), places.std(1, correction=0), odd, *centres], dim=1)
